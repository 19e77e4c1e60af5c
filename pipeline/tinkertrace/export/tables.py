"""The store's tables as CSV files or as one workbook, with a dictionary of their columns."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.export.cells import write_csv
from tinkertrace.export.source import Source
from tinkertrace.export.workbook import SHEET_ROWS, Sheet, write_sheets
from tinkertrace_schemas.actions import PROGRAMS, SNAPSHOTS, SOLUTIONS
from tinkertrace_schemas.clustering import CLUSTER_MODEL
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.recordings import FILES, INPUT_EVENTS

WORKBOOK_NAME = "tinkertrace.xlsx"
_DICTIONARY = "dictionary"
# A row for each raw file or log line, or cells of JSON: they would make a workbook slow and be of no use in it.
_NOT_FOR_SHEETS = (INPUT_EVENTS, FILES, SNAPSHOTS, PROGRAMS, SOLUTIONS, CLUSTER_MODEL)


def write_csv_files(source: Source, folder: Path, names: Sequence[str] | None = None) -> None:
    tables = _named(source, names) if names else source.tables
    write_csv([_dictionary(tables)], folder / f"{_DICTIONARY}.csv")
    for table in tables:
        write_csv(source.chunks(table), folder / f"{table.name}.csv")


def write_workbook(source: Source, folder: Path, names: Sequence[str] | None = None) -> None:
    tables = _named(source, names) if names else [table for table in source.tables if table not in _NOT_FOR_SHEETS]
    sheets = [Sheet(table.name, _sheet(source, table)) for table in tables]
    write_sheets([Sheet(_DICTIONARY, _dictionary(tables)), *sheets], folder / WORKBOOK_NAME)


def _named(source: Source, names: Sequence[str]) -> list[Table]:
    tables = {table.name: table for table in source.tables}
    if unknown := set(names) - tables.keys():
        raise UsageError(f"The store has no current table {min(unknown)}. It has: {', '.join(tables)}.")
    return [tables[name] for name in dict.fromkeys(names)]


def _sheet(source: Source, table: Table) -> pl.DataFrame:
    chunks = []
    for chunk in source.chunks(table):
        chunks.append(chunk)
        if sum(map(len, chunks)) > SHEET_ROWS:
            raise UsageError(
                f"{table.name} has more than the {SHEET_ROWS:,} rows that a sheet holds. "
                "Use --format csv, or choose less with --study or --table."
            )
    return pl.concat(chunks)


def _dictionary(tables: Sequence[Table]) -> pl.DataFrame:
    rows: list[tuple[str, str | None, str | None, str]] = []
    for table in tables:
        rows.append((table.name, None, None, table.description))
        rows += [(table.name, column.name, column.kind, column.description) for column in table.columns]
    return pl.DataFrame(rows, dict.fromkeys(["table", "column", "type", "meaning"], pl.String), orient="row")
