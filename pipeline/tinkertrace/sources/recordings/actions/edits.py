"""Turns a student's snapshots and input log into edits, one for each gesture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import polars as pl

from tinkertrace.errors import Problem, UnreadableError
from tinkertrace.program.evidence import Gesture
from tinkertrace.sources.recordings.actions.gestures import find_gestures, has_input
from tinkertrace.sources.recordings.actions.project_walk import ProjectWalk, Row
from tinkertrace.sources.recordings.actions.saves import Saves, Span
from tinkertrace.sources.recordings.actions.spans import find_spans
from tinkertrace.sources.recordings.actions.unseen import unseen_edits
from tinkertrace_schemas.actions import ACTIONS, PROGRAMS, SNAPSHOTS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.problems import Code

_ADDED_LATER = ("workshop", "student", "task", "visit", "seq")
_NO_LOG = Problem(
    Code.EDITS_WITHOUT_LOG,
    "there is no input log, so edits come from the snapshots alone: they carry their snapshot's time, and undone "
    "moves and saves that span several gestures may be misread. Add the student's event log if there is one.",
)


@dataclass(frozen=True)
class Edits:
    """Rows of `actions` (in time order), `snapshots` and `programs`, less the columns that the caller knows."""

    actions: pl.DataFrame
    snapshots: pl.DataFrame
    programs: pl.DataFrame
    problems: list[Problem]
    unseen_share: float | None
    """None without a log, or without an edit."""


def find_edits(saves: Saves, events: pl.DataFrame, *, merge: bool = True, run_times_us: Iterable[int] = ()) -> Edits:
    """One student's edits. Unless `merge`, every consecutive pair of saves is diffed on its own.

    `run_times_us` are the releases of clicks on the run button, which therefore edited nothing.
    """
    problems = [*saves.problems]
    last_saves = {save.project: save for save in saves.changed}
    rows: list[Row] = []
    evidence: dict[str, str] = {}
    walks = {project: ProjectWalk(program, evidence) for project, program in saves.baselines.items()}
    gestures = find_gestures(events, run_times_us)
    spans = find_spans(saves.changed, gestures, merge=merge)
    for span in spans:
        last = span.saves[-1]
        try:
            rows += walks[last.project].advance(span, merge=merge, is_last=last is last_saves[last.project])
        except UnreadableError as error:
            problems.append(error.in_file(last.snapshot.file))
    _keep_order(rows)
    if rows and not has_input(events):
        problems.append(_NO_LOG)
    names = ("timestamp", "file", "project", "block_count")
    return Edits(
        _actions(rows),
        _frame(SNAPSHOTS, (dict(zip(names, row, strict=True)) for row in saves.rows)),
        _frame(PROGRAMS, ({"file": file, "program": program} for file, program in evidence.items())),
        problems,
        _unseen_share(saves, gestures, spans, rows),
    )


def _unseen_share(
    saves: Saves, gestures: Sequence[Gesture], spans: Sequence[Span], rows: Sequence[Row]
) -> float | None:
    if not rows or not gestures:
        return None
    covered = [gesture for gesture in gestures if saves.rows[0][0] < gesture.end_us < saves.rows[-1][0]]
    unseen = unseen_edits(covered, spans, {row["timestamp"] for row in rows})
    return round(unseen / (unseen + len(rows)), 4)


def _keep_order(rows: list[Row]) -> None:
    """An edit that has only its snapshot's time happened no later than the edit after it."""
    for index in range(len(rows) - 2, -1, -1):
        rows[index]["timestamp"] = min(rows[index]["timestamp"], rows[index + 1]["timestamp"])


def _actions(rows: list[Row]) -> pl.DataFrame:
    # Through JSON, since polars builds a column of Python lists ten times more slowly.
    schema = ACTIONS.empty().drop(_ADDED_LATER).schema
    return pl.read_json(msgspec.json.encode(rows), schema={**schema, "timestamp": pl.Int64}).cast(schema)


def _frame(table: Table, rows: Iterable[Row]) -> pl.DataFrame:
    return table.from_rows(rows).drop(_ADDED_LATER, strict=False)
