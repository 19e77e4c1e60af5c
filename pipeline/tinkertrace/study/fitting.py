"""Fits analyses to a study in memory."""

import platform
from collections.abc import Collection, Iterator
from importlib.metadata import version

import msgspec
import polars as pl
from msgspec import Struct
from threadpoolctl import threadpool_limits

from tinkertrace.garbage import release_memory
from tinkertrace.store.publication import Provenance
from tinkertrace.study.analyses import Analysis
from tinkertrace.study.results import Results
from tinkertrace.study.settings import chosen_analyses, read_options
from tinkertrace.study.study import Study
from tinkertrace_schemas.declare import Table

LIBRARIES = ("tinkertrace", "polars", "numpy", "scipy")
_ROUNDING = 1e-9


def analyze_study(study: Study, *options: Struct, families: Collection[str] | None = None) -> Results:
    """The results of every analysis, or of those named. One whose options are not given has its defaults."""
    chosen = read_options(None, {}, options)
    tables: dict[Table, pl.DataFrame] = {}
    provenance = {}
    for analysis in chosen_analyses(families):
        tables |= fit_analysis(analysis, study, chosen[analysis.name])
        provenance[analysis.name] = provenance_of("", chosen[analysis.name], study.covariates.values())
    return Results(study, tables.get, provenance, {})


def fit_analysis(analysis: Analysis, study: Study, options: Struct) -> dict[Table, pl.DataFrame]:
    # Sums split over threads round differently, and the same seed must give the same tables everywhere.
    # The limit binds only libraries that are loaded.
    __import__(analysis.module("fit"))
    release_memory()
    with threadpool_limits(1):
        tables = analysis.fit(study, options)
    release_memory()
    return {table: checked(table, tables[table]) for table in analysis.tables}


def provenance_of(data_version: str, options: Struct | None, covariates: Collection[str]) -> Provenance:
    versions = {"Python": platform.python_version(), **{library: version(library) for library in LIBRARIES}}
    settings = {} if options is None else msgspec.to_builtins(options)
    return Provenance(data_version, settings | {"covariates": list(covariates)}, versions)


def checked(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame, if it is as its table declares. One that is not is our own fault, and is never published."""
    if frame.schema != table.polars_schema:
        raise ValueError(f"{table.name} does not have its declared columns")
    broken = frame.select(rule.not_().any().alias(name) for name, rule in _rules(table))
    if names := [column.name for column in broken if column.item()]:
        raise ValueError(f"{table.name} breaks its declaration: {'; '.join(names)}")
    return frame


def _rules(table: Table) -> Iterator[tuple[str, pl.Expr]]:
    if table.key:
        yield "its key is unique", pl.struct(table.key).is_unique()
    for column in table.columns:
        value = pl.col(column.name)
        if not column.nullable:
            yield f"{column.name} is not null", value.is_not_null()
        if column.values is not None and column.kind == "text":
            yield f"{column.name} is a known value", value.is_in([str(known) for known in column.values])
        if column.minimum is not None:
            yield f"{column.name} is at least {column.minimum}", value >= column.minimum - _ROUNDING
        if column.maximum is not None:
            yield f"{column.name} is at most {column.maximum}", value <= column.maximum + _ROUNDING
