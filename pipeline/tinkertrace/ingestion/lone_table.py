"""One table as `markov`, `cluster` and `classify` take it: with flags for settings, and no store to list its faults."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import polars as pl

from tinkertrace.errors import TinkertraceError, UsageError
from tinkertrace.ingestion.outcome import describe_problems
from tinkertrace.ingestion.unstored import gathered, validation_of
from tinkertrace.quality.validation import Validation
from tinkertrace.settings_file import convert_settings
from tinkertrace.sources.accounting import problem_lines
from tinkertrace.sources.logs.assemble import assemble
from tinkertrace.sources.logs.settings import EventColumn, LogSettings
from tinkertrace.sources.logs.vocabulary import EVENTS
from tinkertrace.sources.logs.workshop import open_log
from tinkertrace.sources.source import Given, Tables, Terms
from tinkertrace.tables.coding import coded
from tinkertrace.tables.score_cells import own_headers
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.columns import OUTCOMES
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.problems import Code, Effect, codes_with
from tinkertrace_schemas.recordings import PROBLEMS, SCORES, WORKSHOPS

Place = str | PathLike[str]
Named = dict[str, list[str]]

TIME_DOUBTS = (Code.AMBIGUOUS_TIME, Code.TIME_UNIT)
"""What an analysis of pauses cannot pass over."""
_SHOWN_PROBLEMS = 10


@dataclass(frozen=True)
class LoneTable:
    tables: Tables
    """Those of a store, with a workshop for each value of the table's column `workshop`, or else its stem.

    Of the actions it holds what the analyses read, `coded`.
    """
    validation: Validation
    """Get its `results` before anything is shown or written."""
    notes: list[str]
    """How the scores were read, and what may spoil an analysis."""
    names_workshops: bool

    def as_given(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        """Results name no workshop that the table did not, where they need not."""
        is_optional = any(column.name == "workshop" and column.nullable for column in table.columns)
        return rows.with_columns(workshop=pl.lit(None, pl.String)) if is_optional and not self.names_workshops else rows


def as_named(columns: Mapping[str, str | Sequence[str]] | None, synonyms: Mapping[str, str] = {}) -> Named:
    """Each column that the caller names, with its headers. One with none is ignored."""
    named = {}
    for written, headers in (columns or {}).items():
        if (column := synonyms.get(written, written)) not in get_args(EventColumn):
            raise UsageError(f"There is no column `{written}` to name. Choose from {', '.join(get_args(EventColumn))}.")
        named[column] = [header for header in ([headers] if isinstance(headers, str) else headers) if header.strip()]
    return named


def read_lone_table(
    path: Place,
    named: Named,
    scores: Place | None = None,
    *,
    refused: Collection[Code] = (),
    preferred: Mapping[str, Sequence[str]] = {},
    **settings: Any,
) -> LoneTable:
    """Raises at a row or score that cannot be read, and at the problems in `refused`. `settings` are a log's."""
    for file in (Path(file) for file in (path, scores) if file is not None):
        if not file.is_file():
            raise UsageError(f"There is no file {file.name}. Name one table: CSV, .xlsx, Parquet or JSON Lines.")
    given = Given(scores=None if scores is None else Path(scores).resolve())
    log = open_log(Path(path), given, _settings(named, settings, has_scores=scores is not None))
    assert log, "any file is taken for a table"
    log = replace(log, preferred=preferred, may_lack_action="action" not in preferred)
    assembled = assemble(log, Terms(), is_one_workshop=False)
    problems = assembled.tables[PROBLEMS]
    strangers = problems.filter(code=Code.UNMATCHED_SCORE)["student"].drop_nulls().n_unique()
    problems = problems.remove(code=Code.UNMATCHED_SCORE)
    is_refused = pl.col("code").is_in([*codes_with(Effect.LOSS), *refused])
    if refusals := problem_lines(problems.filter(is_refused).head(1)):
        raise TinkertraceError(refusals[0])
    notes = [
        *assembled.notes,
        *map(str.strip, describe_problems(problems.remove(pl.col("student").is_not_null()), _SHOWN_PROBLEMS)),
    ]
    if given.scores and strangers:
        if (
            assembled.tables[SCORES].select(pl.coalesce("score", "post", "group", "class", "person").count()).item()
            == 0
        ):
            raise TinkertraceError(f"No student of {given.scores.name} is in {log.path.name}. Name them alike in both.")
        notes.append(f"{given.scores.name} names {strangers:,} student(s) that {log.path.name} lacks.")
    origins = assembled.events.origins

    def kept(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        rows = _by_workshop(table, rows, origins) if origins.height else rows
        return coded(rows.select(EVENTS.columns)) if table == ACTIONS else rows

    validation = validation_of(log)
    tables = gathered({**assembled.tables, ACTIONS: assembled.actions()}, validation, kept)
    return LoneTable(tables, validation, notes, names_workshops=origins.height > 0)


def _settings(named: Named, others: Mapping[str, Any], *, has_scores: bool) -> LogSettings:
    # An outcome that the caller names is not displaced by the other, which merely has a usual header.
    if any(map(named.get, OUTCOMES)):
        named = {column: [] for column in OUTCOMES} | named
    of_scores = {column: headers for column, headers in named.items() if has_scores and column in own_headers()}
    of_events = {column: headers for column, headers in named.items() if not of_scores.get(column)}
    given = {key: value for key, value in others.items() if value is not None}
    try:
        return convert_settings(given | {"columns": {"events": of_events, "scores": of_scores}}, LogSettings, "Options")
    except TinkertraceError as error:
        raise UsageError(str(error)) from None


def _by_workshop(table: Table, rows: pl.DataFrame, origins: pl.DataFrame) -> pl.DataFrame:
    workshops = origins.select(pl.col("workshop").unique().sort())
    if table == WORKSHOPS:
        return table.conform(workshops.join(rows.drop("workshop"), how="cross"))
    rows = rows.with_columns(workshop=pl.lit(workshops.item(0, 0)))
    if table == PROBLEMS:
        # A study reads from this problem whether a workshop's times are seconds, and it holds for all of them.
        doubts = workshops.slice(1).join(rows.filter(code=Code.TIME_UNIT).drop("workshop"), how="cross")
        rows = pl.concat([rows, table.conform(doubts)])
    if "student" not in rows.columns:
        return rows
    places = {column: dict(origins["student", column].rows()) for column in ("workshop", "id")}
    student = pl.col("student")
    return rows.with_columns(
        student.replace(places["id"]), workshop=student.replace_strict(places["workshop"], default=pl.col("workshop"))
    )
