"""Joins the students' extractions with the workshop's own files: tasks, scores, and each recording's status."""

import datetime as dt

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError
from tinkertrace.names import one_spelling
from tinkertrace.sources.accounting import file_rows, problem_rows, workshop_row
from tinkertrace.sources.chunks import in_chunks
from tinkertrace.sources.recordings.actions.class_checks import against_class
from tinkertrace.sources.recordings.actions.sequence import with_tasks
from tinkertrace.sources.recordings.class_files import ClassFiles
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.status import with_status
from tinkertrace.sources.recordings.streams import of_kind, workshop_date
from tinkertrace.sources.recordings.workshop import Folder, list_shared
from tinkertrace.sources.source import Assembly, Extracted, Tables, Terms
from tinkertrace_schemas.actions import ACTIONS, CLICKS, PROGRAMS, SNAPSHOTS, SOLUTIONS
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.recordings import (
    FILES,
    INPUT_EVENTS,
    PROBLEMS,
    RECORDINGS,
    TASK_PERIODS,
    WORKSHOPS,
)
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK, FileKind, FileOutcome, Status, Times

# The tables that the workshop's scores and tasks bear on. The others go from extraction to store in chunks.
ASSEMBLED = (ACTIONS, RECORDINGS, PROBLEMS, TASK_PERIODS, FILES)
_PASSED_ON = (INPUT_EVENTS, SNAPSHOTS, PROGRAMS, CLICKS)

_NO_TASK_LOG = Problem.remedied(
    Code.NO_TASK_LOG, "no task log, unlike others of the class", "The actions count for none of its tasks."
)


def assemble(workshop: Folder, students: Extracted, terms: Terms) -> Assembly:
    extracted = {table: pl.concat([table.empty(), *students(table)], rechunk=True) for table in ASSEMBLED}
    _refuse_if_all_failed(workshop.name, extracted)
    passed_on = {table: in_chunks(students(table), table) for table in _PASSED_ON}
    return {**with_class_files(workshop, extracted, terms), **passed_on}


def _refuse_if_all_failed(workshop: str, extracted: Tables) -> None:
    recordings = extracted[RECORDINGS]
    failed = recordings.filter(status=Status.FAILED.value)
    # In a folder of workshops, one that has a single student would pass for that student.
    is_mostly_workshops = 2 * extracted[PROBLEMS].filter(code=Code.SEVERAL_PEOPLE).height > recordings.height
    if failed.height == recordings.height or is_mostly_workshops:
        reasons = failed.unique("reason", maintain_order=True).select("student", "reason").head(3)
        listed = "".join(f"\n  {student}: {reason}" for student, reason in reasons.iter_rows())
        raise TinkertraceError(f"{workshop}: {failed.height} of its {recordings.height} recording(s) failed.{listed}")


def with_class_files(workshop: Folder, extracted: Tables, terms: Terms) -> Tables:
    """`extracted` holds every student's rows, in the students' order."""
    date = workshop_date(workshop)
    shared = _class_files(workshop, extracted, terms)
    periods, on_class_table = _periods(shared, extracted, date)
    periods = periods.with_columns(one_spelling(periods["task"]))
    lists = extracted[FILES].filter(kind=FileKind.PEOPLE.value)
    scores = shared.scores(periods["task"].unique(maintain_order=True), lists["student"].unique(maintain_order=True))
    solutions = shared.solutions(periods["task"].unique(maintain_order=True))
    outcome = pl.when(pl.col("file").is_in(shared.unread)).then(pl.lit(FileOutcome.PROBLEM.value)).otherwise("outcome")
    tables = {
        **extracted,
        **scores,
        ACTIONS: with_tasks(extracted[ACTIONS], periods),
        TASK_PERIODS: periods,
        SOLUTIONS: solutions,
        FILES: pl.concat([file_rows(shared.files, shared.unread, {}), extracted[FILES].with_columns(outcome=outcome)]),
    }
    tables[PROBLEMS] = pl.concat(
        [problem_rows(shared.problems), against_class(tables, workshop.settings, on_class_table)]
    )
    tables[RECORDINGS] = with_status(tables, workshop.settings)
    times = Times.LOCAL if Code.NO_TIMEZONE in tables[PROBLEMS]["code"] else Times.UTC
    tables[WORKSHOPS] = workshop_row(workshop.settings, date, times, is_merged=workshop.settings.merge)
    return {table: table.conform(rows, workshop=workshop.name) for table, rows in tables.items()}


def _class_files(workshop: Folder, extracted: Tables, terms: Terms) -> ClassFiles:
    shared = ClassFiles(workshop, list_shared(workshop), extracted[RECORDINGS]["student"].to_list(), terms)
    shared.check_settings()
    shared.check_unread()
    return shared


def _periods(shared: ClassFiles, extracted: Tables, date: dt.date | None) -> tuple[pl.DataFrame, set[str]]:
    """Each student's periods: from their own task log, else the class's table, else one for the whole recording.

    Also the students who go by the class's times.
    """
    recorded = extracted[RECORDINGS].drop_nulls("start")
    own_logs = extracted[FILES].filter(pl.col("outcome") != FileOutcome.SKIPPED.value, kind=FileKind.TASK_LOG.value)
    others = recorded.join(own_logs, on="student", how="anti", maintain_order="left")
    unzoned = extracted[PROBLEMS].filter(code=Code.NO_TIMEZONE)["student"]
    clock = Clock(shared.workshop.settings, day=date, has_zone=len(unzoned) < recorded.height)
    clock.unzoned = f"The recording {unzoned[0]}" if len(unzoned) else None
    from_table = shared.periods(clock, dict(others.select("student", "end").iter_rows()))
    clock.check()
    has_table = bool(of_kind(shared.files, FileKind.TASK_LOG))
    if has_table:
        added = [TASK_PERIODS.conform(periods, student=student) for student, periods in from_table.items()]
    else:
        added = [TASK_PERIODS.conform(others.select("student", "start", "end"), task=WHOLE_RECORDING_TASK, visit=1)]
        shared.problems += [(student, _NO_TASK_LOG) for student in others["student"] if own_logs.height]
    periods = pl.concat([extracted[TASK_PERIODS], *added]).sort("student", "visit")
    return periods, from_table.keys() - shared.on_own_times if has_table else set()
