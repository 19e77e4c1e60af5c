"""Takes the forgotten out of rows: their own rows go, and their names are struck from everybody else's."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TypeVar

import polars as pl

from tinkertrace.names import fold, name_parts, name_words
from tinkertrace.store.manifest import MIN_SPELLING, Manifest
from tinkertrace_schemas.declare import Holds, Table
from tinkertrace_schemas.recordings import FILES
from tinkertrace_schemas.vocabulary import FileOutcome

STRUCK = "(forgotten)"

_MAX_WORDS = 6
_MAX_NUMBERS = 3
_BETWEEN = re.compile(r"[\s_.,'’+&-]{0,3}")
_ID = re.compile(r"\w[\w@.-]*\w")
_MOMENT = re.compile(r"(\d{13,}|\d{4}-?\d\d-?\d\d[T_ -]\d\d[\d_.:-]*\d)")
_PROSE = re.compile(r"(?<= )[a-z]+[.,:;]?(?: |$)")
_LITERAL = r'"(?:[^"\\]|\\.)*"'
_TYPED = rf'"values":\{{(?:{_LITERAL}|[^"}}])*\}}|"reference":\[(?:{_LITERAL}|[^"\]])*\]'

T = TypeVar("T")
Test = Callable[[str], bool]


def _is_name(written: str) -> bool:
    """A word such as `a`, or a number such as 7, names nobody."""
    key = fold(written)
    return len(key) > 2 or (len(key) == 2 and not key.isdecimal() and not (key.isalpha() and key.isascii()))


def _is_long(written: str) -> bool:
    """A parameter of 100 stays, though a student was called that."""
    return len(fold(written)) >= MIN_SPELLING


def _is_full(written: str) -> bool:
    """A group labelled Team 1 stays, though a student was called that."""
    return sum(len(word[0]) > 2 and word[0].isalpha() for word in name_words(written)) > 1


class Striker:
    def __init__(self, manifest: Manifest, workshop: str, kept: Iterable[str]) -> None:
        """`kept` are the names of the workshop's students and persons, which stay even if a forgotten one had them."""
        self._manifest = manifest
        self._is_barred = cache(partial(manifest.is_forgotten, workshop))
        self._has_marks = bool(manifest.marked_scopes(workshop))
        self.is_idle = not (self._has_marks or manifest.spellings)
        kept = [] if self.is_idle else [name for name in kept if not self._is_barred(name)]
        self._kept = set(map(fold, kept))
        self._kept_parts = {fold(part) for name in kept for part in name_parts(name)}
        self._is_forgotten = cache(self._find)
        self.message = cache(partial(self._struck, _is_name, with_parts=self._has_marks))
        value, label = partial(self._struck, _is_long), partial(self._struck, _is_full)
        self._changes: dict[Holds, Callable[[str], str | None]] = {
            Holds.MESSAGE: self.message,
            Holds.PATH: self._path,
            Holds.VALUE: value,
            Holds.LABEL: label,
            Holds.CLASS: label,
            # A row of the scores that met no recording is listed under the name that it gives.
            Holds.STUDENT: lambda name: name if self.message(name) == name or fold(name) in self._kept else None,
        }
        self._typed = partial(re.compile(rf"({_LITERAL})(:?)").sub, lambda at: at[0] if at[2] else value(at[0]))

    @classmethod
    def of(cls, manifest: Manifest, workshop: str, recordings: pl.DataFrame, people: pl.DataFrame) -> "Striker":
        members = people.select("student", "person").iter_rows()
        persons = [person for student, person in members if not manifest.is_forgotten(workshop, student)]
        return cls(manifest, workshop, [*recordings["student"], *persons])

    def rows(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        if self.is_idle or rows.is_empty():
            return rows
        if "student" in rows:
            barred = [name for name in distinct(rows["student"]) if self._is_barred(name)]
            rows = rows.remove(pl.col("student").is_in(barred))
        if table == FILES:
            loose = rows.filter(pl.col("student").is_null(), pl.col("outcome") != FileOutcome.USED.value)["file"]
            rows = rows.remove(pl.col("file").is_in(self._naming(loose).implode()))
        changed = {}
        # The study's name is also that of its models' files.
        for column in (column for column in table.columns if not column.values and column.name != "study"):
            texts, cell = rows[column.name], pl.col(column.name)
            texts = self._naming(texts) if column.holds is Holds.PATH else texts
            if column.holds is Holds.PROGRAM and (typed := _changes(texts.str.extract_all(_TYPED), self._typed)):
                changed[column.name] = cell.str.replace_many(typed)
            elif column.holds in self._changes and (new := _changes(texts, self._changes[column.holds])):
                is_list = column.kind == "text list"
                changed[column.name] = cell.list.eval(pl.element().replace(new)) if is_list else cell.replace(new)
        rows = rows.with_columns(**changed)
        return rows.unique(table.key, maintain_order=True, keep="first") if changed.keys() & table.key else rows

    def _naming(self, files: pl.Series) -> pl.Series:
        """Those that name somebody forgotten. Thousands of files differ only in their moment, and are tried as one."""
        shapes = files.str.replace_all(_MOMENT.pattern, "\0")
        struck = _changes(shapes, lambda shape: "\0".join(map(self.message, shape.split("\0"))))
        return files.filter(shapes.is_in(list(struck)))

    def _path(self, file: str) -> str:
        return "".join(part if at % 2 else self.message(part) for at, part in enumerate(_MOMENT.split(file)))

    def _struck(self, is_telling: Test, text: str, *, with_parts: bool = False) -> str:
        if self.is_idle:
            return text
        composed = unicodedata.normalize("NFC", text)
        parts, done, passed = [], 0, 0
        for start, end in name_spans(composed):
            written = composed[start:end]
            if start >= passed and fold(written) in self._kept:
                passed = end
            elif (
                start >= passed
                and is_telling(written)
                and (self._is_forgotten(written) or (with_parts and self._is_part(composed, start, end)))
            ):
                parts += [composed[done:start], STRUCK]
                done = passed = end
        return "".join([*parts, composed[done:]]) if parts else text

    def _is_part(self, text: str, start: int, end: int) -> bool:
        """A first name alone, unless a classmate has it. A folder `Ana and Ivo` takes no word from our sentences."""
        word = text[start:end]
        is_free = word.isalpha() and fold(word) not in self._kept_parts and not _PROSE.match(text, start)
        return is_free and self._manifest.is_name_part(word)

    def _find(self, written: str) -> bool:
        words = [word[0] for word in name_words(written)]
        orders = [words, words[::-1]] if all(map(str.isalpha, words)) else [words]
        if any(self._manifest.is_spelling("".join(order)) for order in orders):
            return True
        # A short name, and any that format 1 marked, is known only in its workshop and as its folder spelled it.
        joined = (mark.join(order) for order in orders for mark in ("", "-", "_", "."))
        return self._has_marks and any(map(self._is_barred, {written, *joined}))


def name_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where a name could stand: from each word on, the longest first."""
    words = name_words(text)
    ids = dict(found.span() for found in _ID.finditer(text))
    for at, first in enumerate(words):
        ends, numbers = {ids.get(first.start(), first.end())}, 0
        for word, after in zip(words[at : at + _MAX_WORDS], [*words[at + 1 : at + _MAX_WORDS], None], strict=True):
            numbers += word[0].isdecimal()
            ends.add(word.end())
            is_last = after is None or (numbers == _MAX_NUMBERS and after[0].isdecimal())
            if is_last or not _BETWEEN.fullmatch(text, word.end(), after.start() if after else 0):
                break
        yield from ((first.start(), end) for end in sorted(ends, reverse=True))


def distinct(cells: pl.Series) -> pl.Series:
    """Each text once, of a column of texts or of lists of them."""
    return (cells.explode() if cells.dtype == pl.List else cells).drop_nulls().unique()


def _changes(texts: pl.Series, change: Callable[[str], T]) -> dict[str, T]:
    return {text: new for text in distinct(texts) if (new := change(text)) != text}
