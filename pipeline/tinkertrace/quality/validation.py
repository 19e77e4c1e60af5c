"""The gate before publication: passes a workshop's tables on, or says which expectation failed and where."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from tinkertrace.errors import TinkertraceError
from tinkertrace.quality.cells import Cell, expected_of, telling_cells
from tinkertrace.quality.rules import RULES, Rules
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.validations import VALIDATIONS

TYPES_EXPECTATION = "columns and types are as declared"


class ValidationError(TinkertraceError):
    """A table broke an expectation."""


@dataclass
class Validation:
    """Checks one workshop's tables, and remembers what was checked."""

    workshop: str
    rules: Rules
    """Those of the workshop's source."""
    row_counts: dict[Table, int] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)

    def checked(self, table: Table, chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Yields the chunks, which hold whole students. They have passed only once `results` has returned."""
        for chunk in chunks:
            if chunk.schema != table.polars_schema:
                raise self._error(table.name, {TYPES_EXPECTATION: ""})
            if chunk.height:
                self.cells += telling_cells(chunk, table, self._rules_of(table))
            self.row_counts[table] = self.row_counts.get(table, 0) + chunk.height
            yield chunk

    def results(self) -> pl.DataFrame:
        """The rows of `validations`. Raises ValidationError for the first table that broke an expectation."""
        # Great Expectations takes seconds and 150 MB to import, which a large log needs while it is read.
        from tinkertrace.quality.suites import find_unexpected

        if self.cells and (unexpected := find_unexpected(self.cells)):
            places: dict[str, str] = {}
            for cell in unexpected:
                if cell.table == unexpected[0].table:
                    places.setdefault(cell.expectation, cell.place)
            raise self._error(unexpected[0].table, places)
        return VALIDATIONS.from_rows(
            {
                "workshop": self.workshop,
                "table": table.name,
                "expectation": words,
                "row_count": row_count,
                "unexpected_count": 0,
            }
            for table, row_count in self.row_counts.items()
            for words in (TYPES_EXPECTATION, *expected_of(table, self._rules_of(table)))
        )

    def _rules_of(self, table: Table) -> dict[str, pl.Expr]:
        return {**RULES.get(table, {}), **self.rules.get(table, {})}

    def _error(self, table: str, places: Mapping[str, str]) -> ValidationError:
        failures = "".join(
            f"\n  expected that {words}{place and f', but not at {place}'}" for words, place in places.items()
        )
        return ValidationError(
            f"{self.workshop}: table {table} failed validation, so the workshop was not published.{failures}\n"
            "Please report this as a fault of tinkertrace. To go on, take that student out of the workshop."
        )
