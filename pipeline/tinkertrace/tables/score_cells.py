"""Finds the cells that hold scores, in a file of scores or among a log's own columns."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from tinkertrace.errors import UnreadableError
from tinkertrace.names import word_key
from tinkertrace.tables.headers import Headers
from tinkertrace.tables.limits import MAX_CLASS_ROWS, MAX_SCORE_CELLS
from tinkertrace.tables.numbers import is_blank, is_missing, parse_numbers
from tinkertrace.tables.reader import read_table, rows_of_workshop
from tinkertrace.tables.spellings import STUDENT_HEADERS, TASK_HEADERS, words
from tinkertrace.tables.text import File
from tinkertrace_schemas.columns import SCORE_NUMBERS
from tinkertrace_schemas.problems import Code

LABELS = ("group", "class")
COVARIATE = "covariate:"
SCORE_COLUMNS = {
    "student": (*STUDENT_HEADERS, "person"),
    "task": TASK_HEADERS,
    "person": words("person person_id"),
    "score": words("score total_score points total mark marks result bodovi"),
    "pre": words("pre pretest pre_score pretest_score score_pre"),
    "post": words("post posttest post_score posttest_score score_post"),
    "group": words("group condition grupa"),
    "class": words("class classroom class_name class_id razred"),
    "workshop": ("workshop",),
}
CELLS = pl.Schema(
    dict.fromkeys(("student", "person", "task", "column", "text"), pl.String())
    | {"number": pl.Float64(), "file": pl.String(), "line": pl.Int64()}
)
"""A row for each cell, with `text` null for a blank. A row's `student` is a cell too, so that no row is lost."""
_MOST_VALUES = 10


def read_scores(
    file: File,
    *,
    name: str,
    workshop: str | None = None,
    named: Mapping[str, str | Sequence[str]] | None = None,
    also: Headers | None = None,
    covariates: Iterable[str] = (),
) -> pl.DataFrame:
    """The `CELLS` of a file of scores.

    A column that the user `named` must be there: several headers are joined, as in `7a/12`, and none ignores it.
    The headers in `also` are tried before the usual ones.
    """
    listed = {column: [own] if isinstance(own, str) else own for column, own in (named or {}).items()}
    given = {column: [*filter(str.strip, own)] for column, own in listed.items() if column in SCORE_COLUMNS}
    single = {column: own for column, own in given.items() if len(own) == 1}
    parts = {f"{column}:{part}": [part] for column, own in given.items() if len(own) > 1 for part in own}
    usual = {
        column: [*(also or {}).get(column, ()), *own] for column, own in SCORE_COLUMNS.items() if column not in given
    }
    required = [*single, *parts, *usual.keys() & {"student"}]
    table = read_table(
        file, single | parts | usual | _covariate_headers(covariates), required, name=name, max_rows=MAX_CLASS_ROWS
    )
    joined = {
        column: pl.concat_str([pl.nth(table.columns.index(f"{column}:{part}")) for part in own], separator="/")
        for column, own in given.items()
        if len(own) > 1
    }
    table = table.with_columns(**joined)
    if "person" not in table.columns and not _value_columns(table):
        raise UnreadableError(
            Code.MISSING_COLUMN,
            f"{name} has no column headed score, pre, post, group, class or person. With a score for each task, "
            "give the columns student, task and score.",
        )
    table = rows_of_workshop(table, workshop, name)
    if table.is_empty():
        raise UnreadableError(Code.EMPTY_TABLE, f"{name} has a header but no rows. Fill it in, or remove it.")
    columns = ["student", *_value_columns(table)]
    _refuse_many(table.height * len(columns), name)
    return pl.concat(_cells(table, column, name) for column in columns)


def read_people(file: File, student: str, *, name: str) -> pl.DataFrame:
    """The `CELLS` of a list of those who sat at one laptop."""
    table = read_table(file, {"person": SCORE_COLUMNS["person"]}, ["person"], name=name, max_rows=MAX_CLASS_ROWS)
    return _cells(table.with_columns(student=pl.lit(student)), "student", name).drop_nulls("person")


def own_headers(covariates: Iterable[str] = ()) -> dict[str, Sequence[str]]:
    """The columns of the scores, as a log may hold them. Among actions, `result` or `points` is rarely the score."""
    plain = {column: (column,) for column in ("person", "score", *LABELS)}
    return {**plain, "pre": SCORE_COLUMNS["pre"], "post": SCORE_COLUMNS["post"], **_covariate_headers(covariates)}


def own_scores(log: pl.DataFrame, name: str) -> pl.DataFrame:
    """The `CELLS` of a log's `own_headers`, each value once. It may stand on one of a student's rows, or on all."""
    found = [CELLS.to_frame()]
    for column in [*({"person"} & {*log.columns}), *_value_columns(log)]:
        keys = [key for key in ("student", "person", *["task"] * (column == "score")) if key in log.columns]
        rows = log.select(*dict.fromkeys([*keys, column]), "line").lazy().filter(pl.nth(-2).is_not_null())
        distinct = rows.group_by(pl.exclude("line")).agg(pl.min("line")).collect(engine="streaming")
        # A few are enough to show that a child has several, and a column may change with every action.
        distinct = distinct.filter(pl.col("line").rank("ordinal").over(keys) <= _MOST_VALUES).sort("line")
        _refuse_many(distinct.height + sum(map(len, found)), name)
        cells = _cells(distinct.cast({pl.Categorical: pl.String}), "student" if column == "person" else column, name)
        cells = cells.drop_nulls("person" if column == "person" else "text")
        # A score that is the same in every task is the student's overall score.
        is_by_task = (pl.struct("number").n_unique().over("student", "person") > 1).any()
        found.append(cells.with_columns(task=pl.when(is_by_task).then("task")))
    return pl.concat(found)


def _covariate_headers(covariates: Iterable[str]) -> dict[str, Sequence[str]]:
    """`pre` as a covariate is the pre-test, whichever of its usual headers it has."""
    return {COVARIATE + name: (name, *SCORE_COLUMNS.get(word_key(name), ())) for name in covariates}


def _refuse_many(count: int, name: str) -> None:
    if count > MAX_SCORE_CELLS:
        raise UnreadableError(
            Code.FILE_TOO_LARGE, f"{name} has more than {MAX_SCORE_CELLS:,} cells of scores. Split it."
        )


def _value_columns(table: pl.DataFrame) -> list[str]:
    return [column for column in table.columns if column in (*SCORE_NUMBERS, *LABELS) or column.startswith(COVARIATE)]


def _cells(table: pl.DataFrame, column: str, name: str) -> pl.DataFrame:
    def label(key: str) -> pl.Series | None:
        return table[key].set(is_missing(table[key]), None) if key in table.columns else None

    text = table[column].alias(column.removeprefix(COVARIATE))
    is_number = column in SCORE_NUMBERS or column.startswith(COVARIATE)
    return table.select(
        "student",
        person=label("person"),
        task=label("task"),
        column=pl.lit(column),
        text=text.set(is_blank(text), None) if column in SCORE_NUMBERS else label(column),
        number=parse_numbers(text, name=name) if is_number else None,
        file=pl.lit(name),
        line="line",
    ).cast(CELLS)
