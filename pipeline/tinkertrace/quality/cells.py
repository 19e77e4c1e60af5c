"""Picks from a table the few cells that decide its expectations, which derive from its declaration and rules.

Great Expectations handles each cell as a Python object, and would take minutes over millions of rows.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from tinkertrace_schemas.declare import Table

_PLACE_COLUMNS = ("student", "seq", "file", "line")


@dataclass(frozen=True)
class OneOf:
    values: tuple[str | bool, ...]


@dataclass(frozen=True)
class Between:
    minimum: float | None
    maximum: float | None


@dataclass(frozen=True)
class Distinct:
    """No two cells are equal."""


Test = OneOf | Between | Distinct
_HOLDS = OneOf((True,))


@dataclass(frozen=True)
class Cell:
    table: str
    expectation: str
    """In words."""
    test: Test
    value: object
    place: str
    """Of its row."""


def expected_of(table: Table, rules: Mapping[str, pl.Expr]) -> list[str]:
    """The table's expectations, in words."""
    return [*(words for words, _, _ in _declared(table)), *_with_presence(table, rules)]


def telling_cells(chunk: pl.DataFrame, table: Table, rules: Mapping[str, pl.Expr]) -> list[Cell]:
    """Cells that fail every test that the chunk fails, which has rows."""
    places = chunk.select(name for name in _PLACE_COLUMNS if name in chunk.columns)

    def place(row: int) -> str:
        return ", ".join(f"{column.name} {column[row]}" for column in places if column[row] is not None)

    verdicts = chunk.select(**{words: rule.fill_null(False) for words, rule in _with_presence(table, rules).items()})
    found = [(verdict.name, _HOLDS, verdict.all(), verdict.arg_min() or 0) for verdict in verdicts]
    declared = (
        (words, *telling)
        for words, test, columns in _declared(table)
        for telling in _telling(chunk.select(columns), test, table)
    )
    return [Cell(table.name, words, test, value, place(row)) for words, test, value, row in (*declared, *found)]


def _declared(table: Table) -> Iterator[tuple[str, Test, tuple[str, ...]]]:
    for column in table.columns:
        name = column.name
        if column.values is not None and not column.kind.endswith("list"):
            yield f"{name} is one of its declared values", OneOf(tuple(map(str, column.values))), (name,)
        if column.minimum is not None or column.maximum is not None:
            yield f"{name} is within its declared range", Between(column.minimum, column.maximum), (name,)
    if table.key:
        yield f"no two rows share {', '.join(table.key)}", Distinct(), table.key


def _with_presence(table: Table, rules: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    required = (column.name for column in table.columns if not column.nullable)
    return {f"{name} is never null": pl.col(name).is_not_null() for name in required} | dict(rules)


def _telling(columns: pl.DataFrame, test: Test, table: Table) -> Iterator[tuple[Test, object, int]]:
    """The first of each listed value; the extremes; or the first key and two that are equal. Each with its row."""
    cells = columns.to_series()
    match test:
        case OneOf():
            yield from ((test, cells[row], row) for row in cells.arg_unique())
        case Between():
            yield from ((test, cells[row], row) for row in (cells.arg_min(), cells.arg_max()) if row is not None)
            # To pandas, NaN is a missing value.
            if cells.dtype.is_float() and (is_nan := cells.is_nan()).any():
                yield _HOLDS, False, is_nan.arg_true()[0]
        case Distinct():
            rows = {0}
            if columns.n_unique() < columns.height:
                keys = columns.to_struct().rank("dense")
                rows.update((keys == keys.filter(keys.is_duplicated())[0]).arg_true().head(2))
            yield from ((test, repr((table.name, *columns.row(row))), row) for row in sorted(rows))
