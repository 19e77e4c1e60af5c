"""Turns a log into a workshop's tables."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from tinkertrace.errors import TinkertraceError
from tinkertrace.names import Names, suggestion
from tinkertrace.sources.accounting import file_rows, problem_rows, workshop_row
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.logs.doubts import find_doubts
from tinkertrace.sources.logs.events import Events, read_events
from tinkertrace.sources.logs.labels import PART_MARK, distinct, first_parts
from tinkertrace.sources.logs.moments import ANY_DAY
from tinkertrace.sources.logs.order import changes
from tinkertrace.sources.logs.scores import scores_of, with_workshops_as_classes
from tinkertrace.sources.logs.settings import LogSettings
from tinkertrace.sources.logs.workshop import Log, list_files
from tinkertrace.sources.settings import SETTINGS_FILE
from tinkertrace.sources.source import Tables, Terms
from tinkertrace.tables.scores import scored_students
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.problems import Skip
from tinkertrace_schemas.recordings import FILES, PROBLEMS, RECORDINGS, SCORES, WORKSHOPS
from tinkertrace_schemas.vocabulary import FileKind, Status, Times

CHUNK_ROWS = 100_000
_UTC = pl.Datetime("us", "UTC")


@dataclass(frozen=True)
class Assembled:
    workshop: str
    tables: Tables
    """All but `actions`."""
    events: Events
    notes: Sequence[str]

    def actions(self) -> Iterator[pl.DataFrame]:
        """In chunks of whole students: as text, the columns of `actions` take ten times the memory of the events."""
        rows, start = self.events.rows, 0
        for end in (*rows.select(changes().arg_true()).to_series(), rows.height):
            if end - start >= CHUNK_ROWS or end == rows.height:
                yield _as_actions(rows[start:end], self.workshop)
                start = end


def assemble(log: Log, terms: Terms, *, is_one_workshop: bool = True) -> Assembled:
    """`is_one_workshop` is false if the caller will part the students by `events.origins`."""
    files = list_files(log)
    logs = [file for file in files if file.kind is FileKind.EVENT_LOG]
    for file in files:
        if file.reason == Skip.LINK_OUTSIDE:
            raise TinkertraceError(f"{log.name}/{file.file} is {Skip.LINK_OUTSIDE.words}")
    if not logs:
        raise TinkertraceError(
            f"{log.name} holds no table of events. Put one there, or name it under `events` in [patterns] of "
            f"{SETTINGS_FILE}."
        )
    events = read_events(log, logs, terms)
    scores = scores_of(log, files, events, log.name if is_one_workshop else None, terms)
    excluded = _excluded(log, events.students, terms)
    included = events.rows.remove(pl.col("student").is_in(excluded)) if excluded else events.rows
    problems = problem_rows([*events.problems, *find_doubts(included, events.times, log.settings), *scores.problems])
    recordings = _recordings(events, problems, scores.tables[SCORES], excluded)
    unread = {problem.file for _, problem in scores.problems if problem.file and problem.line is None}
    tables = {
        **scores.tables,
        RECORDINGS: recordings,
        PROBLEMS: problems,
        FILES: _files([file for file in files if file.file not in events.emptied], unread, events.rows),
        WORKSHOPS: workshop_row(log.settings, _date(log.settings, events.times, recordings), events.times),
    }
    if is_one_workshop:
        tables[SCORES] = with_workshops_as_classes(tables[SCORES], events.origins)
    named = {table: table.conform(rows, workshop=log.name) for table, rows in tables.items()}
    return Assembled(log.name, named, events, scores.notes)


def _excluded(log: Log, students: list[str], terms: Terms) -> list[str]:
    """A slip in a name would leave the student in."""
    names = Names(students)
    for name in log.settings.exclude:
        if not names.matches(name) and not terms.is_forgotten(name):
            raise TinkertraceError(
                f"{log.name}/{SETTINGS_FILE} excludes the student {name}, who is not in the log."
                f"{suggestion(name, students)} Mend or remove the name."
            )
    return [student for name in log.settings.exclude for student in names.matches(name)]


def _recordings(events: Events, problems: pl.DataFrame, scores: pl.DataFrame, excluded: list[str]) -> pl.DataFrame:
    """Nothing marks a gap or a missed task: in a log, people come and go."""
    time = pl.col("timestamp") if "timestamp" in events.rows.columns else pl.lit(None, pl.Int64)
    counts = (
        events.rows.lazy()
        .group_by("student")
        .agg(start=time.min(), end=time.max(), action_count=pl.len(), done=pl.col("task").drop_nulls().n_unique())
    )
    student, scored = pl.col("student"), scored_students(scores)
    lacks = [
        pl.when(student.is_in(events.damaged)).then(pl.lit("some rows cannot be read")),
        pl.when(~student.is_in(scored) & bool(scored)).then(pl.lit("no score")),
    ]
    exclusion = pl.when(student.is_in(excluded)).then(pl.lit(f"excluded in {SETTINGS_FILE}"))
    rows = pl.DataFrame({"student": events.students}, {"student": pl.String})
    for more in (counts.collect(engine="streaming"), problems.group_by("student").len("problem_count")):
        rows = rows.join(more.cast({"student": pl.String}), on="student", how="left")
    rows = rows.sort("student").select(
        "student",
        pl.col("start", "end").cast(_UTC),
        pl.col("action_count", "problem_count").fill_null(0),
        status=pl.when(pl.coalesce(lacks).is_null())
        .then(pl.lit(Status.COMPLETE.value))
        .otherwise(pl.lit(Status.PARTIAL.value)),
        reason=pl.concat_str(exclusion, *lacks, separator="; ", ignore_nulls=True).replace("", None),
        is_excluded=student.is_in(excluded),
        missed_task_count=len(distinct(events.rows["task"])) - pl.col("done").fill_null(0),
    )
    none = dict.fromkeys(("event_count", "snapshot_count", "screenshot_count", "unknown_click_count"), 0)
    return RECORDINGS.conform(rows, has_gap=False, is_misaligned=False, **none)


def _files(files: Sequence[RawFile], unread: set[str], events: pl.DataFrame) -> pl.DataFrame:
    """A file with one student's rows may bear their name, so it is theirs, and goes when they are forgotten."""
    holders = events.lazy().select("file", "student").unique().collect(engine="streaming").cast(pl.String)
    owners = holders.filter(pl.col("file").is_unique())
    return file_rows(files, unread, {}).drop("student").join(owners, on="file", how="left", maintain_order="left")


def _date(settings: LogSettings, times: Times, recordings: pl.DataFrame) -> dt.date | None:
    first: dt.date | None = recordings.select(
        pl.min("start").dt.convert_time_zone(settings.timezone or "UTC").dt.date()
    ).item()
    return settings.date or (None if times == Times.RELATIVE or first == ANY_DAY else first)


def _as_actions(events: pl.DataFrame, workshop: str) -> pl.DataFrame:
    rows = events.rename({"file": "log_file", "line": "log_line"}).with_columns(
        first_parts(events["action"]),
        seq=pl.int_range(pl.len()).over("student"),
    )
    if distinct(events["action"]).str.contains(PART_MARK).any():
        parts = events["action"].cast(pl.String).str.split(PART_MARK)
        rows = rows.with_columns(states=pl.when(parts.list.len() > 1).then(parts))
    return ACTIONS.conform(rows, workshop=workshop, block_ids=[], categories=[], block_count=0, is_inferred=False)
