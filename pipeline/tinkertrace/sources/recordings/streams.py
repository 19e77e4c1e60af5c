"""Reads what a student's folder holds, short of opening any snapshot or screenshot."""

import datetime as dt
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError, UnreadableError
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.events import merge_logs, read_log
from tinkertrace.sources.recordings.listing import TIMED, problems_of
from tinkertrace.sources.recordings.mixed_recordings import refuse_several_people
from tinkertrace.sources.recordings.settings import Settings
from tinkertrace.sources.recordings.tasks import read_tasks, superseded, task_periods
from tinkertrace.sources.recordings.timed_files import TimedFile, read_timed_files
from tinkertrace.sources.recordings.vision.formats import FORMATS, UNREAD_EXTENSIONS
from tinkertrace.sources.recordings.workshop import Folder, list_student
from tinkertrace.sources.zips import reading_zips
from tinkertrace_schemas.problems import Code, Skip
from tinkertrace_schemas.recordings import TASK_PERIODS
from tinkertrace_schemas.vocabulary import FileKind

T = TypeVar("T")
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_DATING_STUDENTS = 5
_NIGHT_US = 12 * 3600 * 10**6
_MOST_LEFTOVERS = 0.2


@dataclass(frozen=True)
class Streams:
    events: pl.DataFrame
    snapshots: list[TimedFile]
    screenshots: list[TimedFile]
    periods: pl.DataFrame
    """From the student's own task log, if there is one."""
    start: dt.datetime | None
    end: dt.datetime | None
    problems: list[Problem]
    skipped: dict[str, Skip]
    """The files that add nothing, with the reason."""
    unread: set[str]
    """The logs of which nothing could be used."""


def read_streams(settings: Settings, student: str, files: Sequence[RawFile]) -> Streams:
    clock = Clock.of(settings, student)
    snapshots, screenshots = (read_timed_files(of_kind(files, kind), clock) for kind in TIMED)
    timed = snapshots.kept + screenshots.kept
    problems = [*problems_of(files), *snapshots.problems, *screenshots.problems]
    problems += _unread_pictures(files, len(screenshots.kept))
    clock.day = settings.date or _middle_day([file.time_us for file in timed], clock)
    # The fullest first, so that lines which two logs share are traced to it.
    event_logs = sorted(of_kind(files, FileKind.EVENT_LOG), key=lambda log: (-log.size, len(log.file)))
    logs = read_each(event_logs, lambda log: read_log(log, clock), problems)
    refuse_several_people(files, list(logs.values()), snapshots.kept + snapshots.copies)
    events = merge_logs(list(logs.values()))
    logged = events["timestamp"].dt.epoch("us")
    leftovers = _leftovers(snapshots.kept, logged)
    saves = snapshots.kept[len(leftovers) :]
    timed = saves + screenshots.kept
    moments = [*(file.time_us for file in timed), *logged.head(1), *logged.tail(1)]
    start, end = (_moment(min(moments)), _moment(max(moments))) if moments else (None, None)
    clock.day = clock.day or _middle_day(moments, clock)

    skipped = {file.file: Skip.COPY for file in snapshots.copies + screenshots.copies}
    skipped |= {save.file: Skip.EARLIER_DAY for save in leftovers}
    skipped |= dict.fromkeys(logs.keys() - set(events["file"].unique()), Skip.COPY)
    skipped |= dict.fromkeys(superseded(of_kind(files, FileKind.TASK_LOG)), Skip.CLEANED)
    task_logs = [log for log in of_kind(files, FileKind.TASK_LOG) if log.file not in skipped]
    tasks = read_each(task_logs, lambda log: read_tasks(log, clock), problems)
    problems += clock.check()
    try:
        periods = task_periods([row for rows in tasks.values() for row in rows], end)
    except UnreadableError as error:
        periods, tasks = TASK_PERIODS.empty(), {}
        problems += [error.in_file(log.file) for log in task_logs]
    unread = {log.file for log in event_logs + task_logs} - logs.keys() - tasks.keys()
    return Streams(events, saves, screenshots.kept, periods, start, end, problems, skipped, unread)


@reading_zips()
def workshop_date(workshop: Folder) -> dt.date | None:
    """From workshop.toml, else the folder's name, else the middle one of the first few recordings."""
    if workshop.settings.date:
        return workshop.settings.date
    days: list[dt.date] = []
    for student in sorted(workshop.students):
        with suppress(TinkertraceError, OSError):
            days += filter(None, [_day_of(workshop, student)])
        if len(days) == _DATING_STUDENTS:
            break
    return sorted(days)[(len(days) - 1) // 2] if days else None


def of_kind(files: Sequence[RawFile], kind: FileKind) -> list[RawFile]:
    return [file for file in files if file.kind is kind and not file.reason]


def read_each(
    files: Sequence[RawFile], read: Callable[[RawFile], tuple[T, list[Problem]]], problems: list[Problem]
) -> dict[str, T]:
    """What was read from each readable file. Faults are added to `problems`."""
    results = {}
    for file in files:
        try:
            results[file.file], found = read(file)
        except UnreadableError as error:
            found = [error.in_file(file.file)]
        problems += found
    return results


def _unread_pictures(files: Sequence[RawFile], screenshot_count: int) -> list[Problem]:
    """Windows saves an HDR capture twice, and then the PNG will do."""
    unread = [file.file for file in files if file.reason == Skip.UNKNOWN_KIND]
    unread = [file for file in unread if file.rpartition(".")[2].lower() in UNREAD_EXTENSIONS]
    if len(unread) <= screenshot_count:
        return []
    cause = f"{len(unread)} picture(s) are {unread[0].rpartition('.')[2].upper()} files, which are not read"
    return [Problem.remedied(Code.PICTURE_FORMAT, cause, f"Convert them to {FORMATS}.")]


def _leftovers(saves: Sequence[TimedFile], logged_us: pl.Series) -> Sequence[TimedFile]:
    """A few saves that an earlier class left on the laptop. Many would be a day whose log is lost."""
    old = [save for save in saves if save.time_us < logged_us[0] - _NIGHT_US] if len(logged_us) else []
    return old if len(old) <= _MOST_LEFTOVERS * len(saves) else []


def _day_of(workshop: Folder, student: str) -> dt.date | None:
    files = list_student(workshop, student)
    clock = Clock.of(workshop.settings, student)
    for kind in TIMED:
        if times := [file.time_us for file in read_timed_files(of_kind(files, kind), clock).kept]:
            return _middle_day(times, clock)
    logs = read_each(of_kind(files, FileKind.EVENT_LOG), lambda log: read_log(log, clock), [])
    return _middle_day([log["timestamp"].dt.epoch("us")[0] for log in logs.values()], clock)


def _middle_day(times_us: Sequence[int], clock: Clock) -> dt.date | None:
    return clock.date_of(_moment(sorted(times_us)[len(times_us) // 2])) if times_us else None


def _moment(time_us: int) -> dt.datetime:
    return EPOCH + dt.timedelta(microseconds=time_us)
