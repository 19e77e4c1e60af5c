"""Turns one student's raw files into tables."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError
from tinkertrace.sources.accounting import file_rows, of_student, problem_rows
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.actions.alibis import Alibis, find_alibis
from tinkertrace.sources.recordings.actions.contradictions import find_contradictions
from tinkertrace.sources.recordings.actions.edits import Edits, find_edits
from tinkertrace.sources.recordings.actions.gaps import find_blindness, find_gaps, find_pauses
from tinkertrace.sources.recordings.actions.gestures import find_gestures
from tinkertrace.sources.recordings.actions.lost_button import check_edit_screens
from tinkertrace.sources.recordings.actions.runs import Runs, find_runs
from tinkertrace.sources.recordings.actions.saves import read_saves
from tinkertrace.sources.recordings.actions.sequence import in_order
from tinkertrace.sources.recordings.listing import TIMED
from tinkertrace.sources.recordings.mixed_recordings import refuse_unrelated_parts
from tinkertrace.sources.recordings.streams import Streams, read_streams
from tinkertrace.sources.recordings.workshop import Folder
from tinkertrace.sources.source import Tables
from tinkertrace.sources.zips import reading_zips
from tinkertrace_schemas.actions import ACTIONS, CLICKS, PROGRAMS, SNAPSHOTS
from tinkertrace_schemas.recordings import FILES, INPUT_EVENTS, PROBLEMS, RECORDINGS, TASK_PERIODS
from tinkertrace_schemas.vocabulary import Status, Verdict


@reading_zips()
def extract(workshop: Folder, student: str, files: Sequence[RawFile]) -> Tables:
    """What depends on the rest of the workshop, such as tasks and status, is left to `assemble`."""
    streams = read_streams(workshop.settings, student, files)
    saves = read_saves(streams.snapshots)
    alibis = find_alibis(saves.changed, find_gestures(streams.events))
    runs = runs_of(workshop, student, streams.events, streams, alibis)
    run_times_us = runs.actions["timestamp"].dt.epoch("us")
    edits = find_edits(saves, streams.events, merge=workshop.settings.merge, run_times_us=run_times_us)
    refuse_unrelated_parts(streams.events, edits.snapshots)
    doubts = find_contradictions(streams.events, runs.presses, edits.snapshots, edits.actions)
    if runs.is_button_expected:
        actions = in_order(edits.actions, runs.actions)
        doubts += check_edit_screens(actions, streams.screenshots, runs.button, runs.place)
    return tabulate(workshop, student, files, streams, replace(edits, problems=edits.problems + doubts), runs)


def runs_of(
    workshop: Folder, student: str, events: pl.DataFrame, streams: Streams, alibis: Alibis | None = None
) -> Runs:
    scale, offset = workshop.settings.pixels_of(student)
    return find_runs(
        events, streams.screenshots, button=workshop.profile_of(student), scale=scale, offset=offset, alibis=alibis
    )


def tabulate(
    workshop: Folder, student: str, files: Sequence[RawFile], streams: Streams, edits: Edits, runs: Runs
) -> Tables:
    problems = [*streams.problems, *edits.problems, *runs.problems]
    if streams.events.is_empty() and edits.snapshots.is_empty():
        raise TinkertraceError(_why_nothing(problems))
    actions = in_order(edits.actions, runs.actions)
    problems += find_gaps(
        replace(streams, screenshots=[]) if runs.is_from_log else streams,
        runs.presses,
        edits.snapshots,
        actions,
        workshop.settings.gap_minutes,
    )
    problems += find_blindness(streams, runs.clicks) + find_pauses(streams)
    recording = {
        "status": Status.COMPLETE.value,
        "start": streams.start,
        "end": streams.end,
        "is_misaligned": runs.is_misaligned,
        "event_count": streams.events.height,
        "snapshot_count": edits.snapshots.height,
        "screenshot_count": len(streams.screenshots),
        "action_count": actions.height,
        "unseen_share": edits.unseen_share,
        "unknown_click_count": (runs.clicks["verdict"] == Verdict.UNKNOWN.value).sum(),
    }
    unread = {file.file for file in files if file.kind in TIMED} & {problem.file for problem in problems}
    tables = {
        ACTIONS: actions,
        RECORDINGS: RECORDINGS.from_rows([recording]),
        PROBLEMS: problem_rows((student, problem) for problem in problems),
        INPUT_EVENTS: streams.events,
        SNAPSHOTS: edits.snapshots,
        PROGRAMS: edits.programs,
        CLICKS: runs.clicks,
        TASK_PERIODS: streams.periods,
        FILES: file_rows(files, unread | streams.unread, streams.skipped),
    }
    return of_student(workshop.name, student, tables)


def _why_nothing(problems: Sequence[Problem]) -> str:
    if problems:
        return f"It has no readable event log or snapshot. {problems[0].describe()}"
    return (
        "It has no event log and no snapshot. If they have other names, give [patterns] in workshop.toml; "
        "if the folder is no student's, list it there under `ignore`."
    )
