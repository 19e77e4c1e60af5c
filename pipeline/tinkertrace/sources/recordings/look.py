"""Tells in seconds what ingestion would find in a folder of recordings. It opens only a sample of the files."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError, UnreadableError, describe_os_error
from tinkertrace.program.project import read_project
from tinkertrace.sources.accounting import failed
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.actions.edits import Edits, find_edits
from tinkertrace.sources.recordings.actions.runs import Runs
from tinkertrace.sources.recordings.actions.saves import Saves
from tinkertrace.sources.recordings.assemble import ASSEMBLED, with_class_files
from tinkertrace.sources.recordings.extract import runs_of, tabulate
from tinkertrace.sources.recordings.streams import Streams, read_streams
from tinkertrace.sources.recordings.workshop import Folder, list_student
from tinkertrace.sources.source import Tables, Terms
from tinkertrace.sources.zips import reading_zips
from tinkertrace.workers import Progress, results, start_workers
from tinkertrace_schemas.actions import ACTIONS, SNAPSHOTS
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Event

OPENED_SNAPSHOTS = 8
STUDENTS_WITH_CLICKS = 2
JUDGED_PRESSES, GLANCED_PRESSES = 150, 3
# Starting workers takes as long as a look at half this many students.
_WORTH_WORKERS = 16


@reading_zips()
def look(workshop: Folder, progress: Progress) -> Tables:
    names = sorted(workshop.students)
    with start_workers(None if len(names) >= _WORTH_WORKERS else 0) as pool:
        futures = [pool.submit(_look_at, workshop, name, name in names[:STUDENTS_WITH_CLICKS]) for name in names]
        students = results(futures, f"Checking {workshop.name}", progress)
    extracted = {table: pl.concat(tables.get(table, table.empty()) for tables in students) for table in ASSEMBLED}
    return {table: rows for table, rows in with_class_files(workshop, extracted, Terms()).items() if table != ACTIONS}


@reading_zips()
def _look_at(workshop: Folder, student: str, with_clicks: bool) -> Tables:
    files: list[RawFile] = []
    try:
        files = list_student(workshop, student)
        streams = read_streams(workshop.settings, student, files)
        runs = _sampled_runs(workshop, student, streams, is_thorough=with_clicks)
        tables = tabulate(workshop, student, files, streams, _sampled_saves(streams, files), runs)
    except OSError as error:
        return failed(workshop.name, student, files, describe_os_error(error))
    except TinkertraceError as error:
        return failed(workshop.name, student, files, error)
    # Presses, or else saves, stand in for the actions when tasks and clocks are checked.
    presses = streams.events.filter(event=Event.MOUSE_UP.value)
    moments = (tables[SNAPSHOTS] if presses.is_empty() else presses).select("timestamp")
    logged_runs = runs.actions.filter(pl.col("screenshot").is_null()).select("timestamp", "action")
    stand_ins = pl.concat([moments, logged_runs], how="diagonal").sort("timestamp")
    return tables | {ACTIONS: ACTIONS.conform(stand_ins, student=student)}


def _sampled_saves(streams: Streams, files: Sequence[RawFile]) -> Edits:
    """The smallest snapshots are opened, since a save that was cut short is small."""
    sizes = {file.file: file.size for file in files}
    problems: list[Problem] = []
    for index, snapshot in enumerate(sorted(streams.snapshots, key=lambda snapshot: sizes[snapshot.file])):
        if index >= len(problems) + OPENED_SNAPSHOTS:
            break
        try:
            read_project(snapshot.content)
        except UnreadableError as error:
            problems.append(error.in_file(snapshot.file))
    unread = {problem.file for problem in problems}
    saves = SNAPSHOTS.from_rows({"timestamp": save.time_us} for save in streams.snapshots if save.file not in unread)
    return replace(find_edits(Saves(), streams.events.clear()), snapshots=saves, problems=problems)


def _sampled_runs(workshop: Folder, student: str, streams: Streams, *, is_thorough: bool) -> Runs:
    """Enough clicks to tell whether the settings fit the screenshots, but not that there is no run at all.

    Unless `is_thorough`, only enough to tell which app's button the student had.
    """
    press = (streams.events["event"] == Event.MOUSE_DOWN.value).cum_sum()
    first = 0 if is_thorough else max(press.tail(1), default=0) // 2
    is_sampled = press.is_between(first, first + (JUDGED_PRESSES if is_thorough else GLANCED_PRESSES))
    sample = streams.events.filter(is_sampled & bool(streams.screenshots) | (pl.col("event") == Event.RUN.value))
    runs = runs_of(workshop, student, sample, streams)
    if is_thorough:
        return replace(runs, problems=[problem for problem in runs.problems if problem.code != Code.NO_RUNS])
    problems = [problem for problem in runs.problems if problem.code == Code.BUTTON_MISMATCH]
    return replace(runs, clicks=runs.clicks.clear(), problems=problems)
