"""How a table is declared. Its polars and Arrow schemas, expectations and dictionary entry derive from that."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

Kind = Literal["text", "integer", "number", "boolean", "timestamp", "date", "text list", "number list"]


class Holds(Enum):
    """How a column's text could identify a child. That decides what an export with pseudonyms does to it."""

    WORDS = auto()
    """Our own, which may quote a label."""
    JSON = auto()
    """Whose strings are such words."""
    IDS = auto()
    """What a program made up, and no person wrote."""
    LABEL = auto()
    """What a teacher or another tool calls something."""
    WORKSHOP = auto()
    STUDENT = auto()
    PERSON = auto()
    CLASS = auto()
    PATH = auto()
    MESSAGE = auto()
    """It may quote any name in a raw file."""
    PARAMETER = auto()
    VALUE = auto()
    PROGRAM = auto()


@dataclass(frozen=True)
class Column:
    """A named quantity with the constraints that hold wherever it appears."""

    name: str
    kind: Kind
    description: str
    nullable: bool = False
    values: tuple[str, ...] | None = None
    minimum: float | None = None
    maximum: float | None = None
    holds: Holds = Holds.WORDS

    def optional(self, description: str | None = None) -> Column:
        """The same column, for a table in which it may be null."""
        return replace(self, nullable=True, description=description or self.description)

    @property
    def polars_type(self) -> pl.DataType:
        import polars as pl

        types: dict[Kind, pl.DataType] = {
            "text": pl.String(),
            "integer": pl.Int64(),
            "number": pl.Float64(),
            "boolean": pl.Boolean(),
            "timestamp": pl.Datetime("us", "UTC"),
            "date": pl.Date(),
            "text list": pl.List(pl.String()),
            "number list": pl.List(pl.Float64()),
        }
        return types[self.kind]


@dataclass(frozen=True)
class Table:
    """A table's columns in order. No two rows share the columns of `key`, if it names any."""

    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    since: int = 1
    """For a workshop's table, the first store format that has it."""

    @cached_property
    def polars_schema(self) -> pl.Schema:
        import polars as pl

        return pl.Schema({column.name: column.polars_type for column in self.columns})

    @cached_property
    def arrow_schema(self) -> pa.Schema:
        """The Arrow schema, with each description as metadata."""
        import pyarrow as pa

        fields = zip(self.empty().to_arrow().schema, self.columns, strict=True)
        described = [field.with_metadata({"description": column.description}) for field, column in fields]
        return pa.schema(described, metadata={"description": self.description})

    @cached_property
    def _empty(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(schema=self.polars_schema)

    def empty(self) -> pl.DataFrame:
        return self._empty.clone()

    def from_rows(self, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
        """A frame of this table. Columns that a row leaves out are null; an int timestamp is Unix microseconds."""
        import polars as pl

        listed = list(rows)
        self._refuse_unknown(set().union(*listed))
        return pl.DataFrame(
            [pl.Series(name, [row.get(name) for row in listed], dtype) for name, dtype in self.polars_schema.items()]
        )

    def conform(self, frame: pl.DataFrame, **constants: Any) -> pl.DataFrame:
        """`frame` in this table's column order and types, with `constants` as columns and absent columns null."""
        import polars as pl

        self._refuse_unknown({*frame.columns, *constants})
        if frame.is_empty():
            return self.empty()
        given = set(frame.columns) - constants.keys()
        return pl.DataFrame(
            [
                frame.get_column(name).cast(dtype)
                if name in given
                else pl.Series(name, [constants.get(name)], dtype).new_from_index(0, frame.height)
                for name, dtype in self.polars_schema.items()
            ]
        )

    def _refuse_unknown(self, names: set[str]) -> None:
        if unknown := names - self.polars_schema.keys():
            raise ValueError(f"{self.name} declares no column {sorted(unknown)}")
