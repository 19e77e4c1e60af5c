"""Replaces names and typed text with keyed codes: the same for one key, and not to be guessed without it."""

import base64
import hmac
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache, lru_cache, partial

import msgspec
import polars as pl

from tinkertrace.export.mentions import Mentions
from tinkertrace.export.typed import is_typed
from tinkertrace.names import name_parts, spellings, student_key
from tinkertrace.program.blocks import CALL_OPCODE, MY_BLOCK_TEXT
from tinkertrace.store.erasure.striking import distinct
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Column, Holds, Table

WITHHELD = "(withheld)"
_REMEMBERED = 20_000
_decode_blocks = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_LINES = {"file": "line", "log_file": "log_line"}


class Pseudonyms:
    def __init__(self, key: bytes, workshops: Collection[str], names: Collection[str], labels: Iterable[str]) -> None:
        """`names` are those of all students and persons, the forgotten too, and `labels` all its labels."""
        self._keyed = hmac.new(key, digestmod="sha256")
        self._workshops = set(workshops)
        self._names = Mentions(form for name in names for form in (*spellings(name), *name_parts(name)))
        # Only a name that some label holds is looked for, so that a student called Max or Run changes no word of ours.
        quoted = {name for label in labels for name in self._names.find(label)}
        self._words = cache(partial(Mentions({*workshops, *quoted}).replace, substitute=partial(self._code, "n")))
        # From one save to the next, most blocks and nearly all values stay the same.
        self._block = lru_cache(_REMEMBERED)(self._new_block)
        self._value = lru_cache(_REMEMBERED)(self._new_value)
        # Up to six columns name the same file.
        self._path = lru_cache(10 * _REMEMBERED)(partial(self._code, "f"))

    def workshop(self, name: str) -> str:
        return self._code("w", name)

    def student(self, workshop: str, name: str) -> str:
        return self._code("s", workshop, name)

    def person(self, name: str) -> str:
        return self._code("p", student_key(name))

    def lookup(self, people: pl.DataFrame) -> pl.DataFrame:
        """Each `workshop`, `student` and any `person` beside their pseudonyms."""
        listed = people.select(
            *RECORDING,
            workshop_pseudonym=_mapped(people.select("workshop"), self.workshop),
            student_pseudonym=_mapped(people.select(RECORDING), self.student),
        )
        if not people["person"].count():
            return listed
        return listed.with_columns(people["person"], person_pseudonym=_mapped(people.select("person"), self.person))

    def apply(self, frame: pl.DataFrame, table: Table) -> pl.DataFrame:
        """Any columns of `table`, sorted by pseudonym: the store's order would give away that of the names."""
        texts = [column for column in table.columns if column.kind.startswith("text") and column.name in frame]
        frame = frame.with_columns(
            self._column(frame, column) for column in texts if not column.values and column.holds is not Holds.IDS
        )
        if "student" not in frame:
            return frame.sort("stratum", maintain_order=True) if "stratum" in frame else frame
        # So would the lines of a file that holds the whole class.
        frame = frame.with_columns(
            pl.when(_is_own(file)).then(line) for file, line in _LINES.items() if {file, line} <= {*frame.columns}
        )
        return frame.sort(*RECORDING, *(name for name in ("file", "person") if name in table.key), maintain_order=True)

    def _column(self, frame: pl.DataFrame, column: Column) -> pl.Series:
        # What is done to each kind, and the other columns that it depends on.
        changes: dict[Holds, tuple[Callable[..., str], list[str]]] = {
            Holds.WORDS: (self._words, []),
            Holds.LABEL: (self._words, []),
            Holds.JSON: (self._json, []),
            Holds.WORKSHOP: (self.workshop, []),
            Holds.STUDENT: (self.student, ["workshop"]),
            Holds.PERSON: (self.person, []),
            Holds.CLASS: (self._class, []),
            # All of it, since a file's name may hold a project's title, or a name that no folder has.
            Holds.PATH: (self._path, ["workshop"]),
            Holds.MESSAGE: (lambda _: WITHHELD, []),
            Holds.PARAMETER: (self._parameter, ["root_opcode"]),
            Holds.VALUE: (self._value, ["root_opcode", "field"]),
            Holds.PROGRAM: (self._program, []),
        }
        change, context = changes[column.holds]
        cells = frame[column.name]
        if isinstance(cells.dtype, pl.List):
            return cells.list.eval(pl.element().replace({item: change(item) for item in distinct(cells)}))
        return _mapped(frame.select(pl.col(context).fill_null(""), cells), change)

    def _json(self, text: str) -> str:
        """String by string, since the letter of an escape, as for a line break, would join the name after it."""
        decode, encode = msgspec.json.decode, msgspec.json.encode
        return re.sub(r'"(?:[^"\\]|\\.)*"', lambda string: encode(self._words(decode(string[0]))).decode(), text)

    def _class(self, name: str) -> str:
        return self.workshop(name) if name in self._workshops else self._code("c", name)

    def _parameter(self, opcode: str, name: str) -> str:
        """The students name the arguments of their own blocks."""
        return self._code("t", name) if opcode == CALL_OPCODE and name != MY_BLOCK_TEXT else name

    def _new_value(self, opcode: str, parameter: str, value: str) -> str:
        is_an_id = value.isdecimal() and any(self._names.find(value))
        return self._code("t", value) if is_an_id or is_typed(opcode, parameter, value) else value

    def _program(self, program: str) -> str:
        blocks = {name: self._block(bytes(block)) for name, block in _decode_blocks(program).items()}
        return msgspec.json.encode(blocks).decode()

    def _new_block(self, stored: bytes) -> msgspec.Raw:
        block = msgspec.json.decode(stored)
        if values := block.get("values"):
            block["values"] = {name: self._value(block["opcode"], name, value) for name, value in values.items()}
        if "reference" in block:
            # The editor ends a variable's id with the name that it was first given.
            block["reference"][1] = self._code("v", block["reference"][1])
        return msgspec.Raw(msgspec.json.encode(block))

    def _code(self, kind: str, *names: str) -> str:
        """60 bits, or 80 for files: among 10,000 students or ten million files, a clash has odds under 1e-10."""
        keyed = self._keyed.copy()
        keyed.update(msgspec.json.encode([kind, *names]))
        return f"{kind}-{base64.b32encode(keyed.digest()[:10]).decode().lower()[: 16 if kind == 'f' else 12]}"


def _is_own(file: str) -> pl.Expr:
    return (pl.col("student").n_unique().over(file) == 1) & pl.col("student").is_not_null()


def _mapped(columns: pl.DataFrame, change: Callable[..., str]) -> pl.Series:
    """The last column, changed by one call for each distinct row. Nulls stay."""
    rows = columns.drop_nulls().unique()
    new = pl.Series("_new", [change(*row) for row in rows.iter_rows()], pl.String)
    joined = columns.join(rows.with_columns(new), on=columns.columns, how="left", maintain_order="left")
    return joined["_new"].alias(columns.columns[-1])
