"""What the store holds of one student, for a replay."""

from dataclasses import dataclass

import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.replay.moments import Row, in_order, with_drawn_saves
from tinkertrace.sources.recordings.actions.sequence import with_tasks
from tinkertrace.store.store import Store
from tinkertrace.store.students import require_task
from tinkertrace_schemas.actions import ACTIONS, CLICKS, PROGRAMS
from tinkertrace_schemas.progress import PROGRESS
from tinkertrace_schemas.recordings import FILES, RECORDINGS, TASK_PERIODS
from tinkertrace_schemas.vocabulary import SourceName, Status


@dataclass(frozen=True)
class Recording:
    workshop: Row
    student: str
    is_complete: bool
    rows: list[Row]
    """Its actions in order, in the chosen task if any, and any clicks among them."""
    programs: dict[str, str]
    files: set[str]

    @property
    def is_log(self) -> bool:
        return bool(self.workshop["source"] == SourceName.LOG)


def read_recording(store: Store, workshop: str, student: str, task: str | None, *, with_clicks: bool) -> Recording:
    recordings, actions, clicks, periods, programs, files = (
        store.read(table, [workshop]).filter(student=student)
        for table in (RECORDINGS, ACTIONS, CLICKS, TASK_PERIODS, PROGRAMS, FILES)
    )
    about = store.about(workshop)
    if actions.is_empty():
        raise UsageError(f"{student} has no action to replay. `tinkertrace show` gives the state of the recording.")
    if with_clicks and about["source"] == SourceName.LOG:
        raise UsageError(f"{workshop} is a log, which has no screenshots. Leave out --raw.")
    require_task(student, actions, task)
    clicks = clicks.sort("timestamp") if with_clicks else clicks.clear()
    clicks = with_tasks(clicks.with_columns(task=None, visit=None), periods)
    actions = actions.join(_progress(store, workshop, student), on="seq", how="left")
    rows = with_drawn_saves(in_order(actions, clicks, about["timezone"] or "UTC"))
    shown = (rows if task is None else rows.filter(task=task)).to_dicts()
    saves = dict(programs.select("file", "program").iter_rows())
    return Recording(about, student, recordings["status"][0] == Status.COMPLETE, shown, saves, set(files["file"]))


def _progress(store: Store, workshop: str, student: str) -> pl.DataFrame:
    """Nothing if the stored one is out of date, since it would then be put beside the wrong actions."""
    study = store.study_of(workshop)
    rows = store.read_models(PROGRESS, study) if store.has_current_models("progress", study) else PROGRESS.empty()
    return rows.filter(workshop=workshop, student=student).select("seq", "similarity", "is_solved", "differences")
