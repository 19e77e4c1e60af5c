"""Every gesture of the input logs, whether or not an edit was found for it, with the saves on either side."""

from collections.abc import Iterator

import polars as pl

from tinkertrace.program.evidence import Means
from tinkertrace.sources.recordings.actions.gestures import find_gestures
from tinkertrace.store.store import Store
from tinkertrace_schemas.actions import ACTIONS, SNAPSHOTS
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.recordings import INPUT_EVENTS
from tinkertrace_schemas.vocabulary import Action

ENDS = ("press", "release")
_NEIGHBOURS = 3
_SECOND_US = 1_000_000
_WORDS = {
    Means.DRAG: "a drag",
    Means.CLICK: "a click",
    Means.PICK: "a click",
    Means.MENU: "a click after a right click",
    Means.DROP: "a right click and two clicks",
    Means.TYPING: "typing",
    Means.DELETE: "Delete or Cut",
    Means.PASTE: "Paste",
    Means.UNDO: "Undo or Redo",
}
_SCHEMA = pl.Schema(
    {
        "student": pl.String(),
        "gesture": pl.String(),
        "start_us": pl.Int64(),
        "end_us": pl.Int64(),
        **{f"{end}_{axis}": pl.Float64() for end in ENDS for axis in "xy"},
        "log_file": pl.String(),
        "log_line": pl.Int64(),
        "is_edit": pl.Boolean(),
    }
)


def read_gestures(store: Store, workshop: str) -> pl.DataFrame:
    """`is_edit` says whether the store has an edit for it. `earlier` and `later` are others that its save follows."""
    actions = store.read(ACTIONS, [workshop], columns=["student", "timestamp", "action", "log_file", "log_line"])
    logs = (log for chunk in store.workshop(workshop).chunks(INPUT_EVENTS) for log in chunk.partition_by("student"))
    rows = [row for log in logs for row in _rows(log, actions)]
    gestures = pl.DataFrame(rows, _SCHEMA, orient="row").with_columns(workshop=pl.lit(workshop))
    gestures = _between_saves(gestures, store.read(SNAPSHOTS, [workshop]))
    save, near = [*RECORDING, "snapshot_after"], range(1, _NEIGHBOURS + 1)
    return gestures.with_columns(
        timestamp=pl.col("end_us").cast(actions.schema["timestamp"]),
        earlier=pl.concat_list(pl.col("gesture").shift(n).over(save) for n in reversed(near)).list.drop_nulls(),
        later=pl.concat_list(pl.col("gesture").shift(-n).over(save) for n in near).list.drop_nulls(),
    )


def _rows(events: pl.DataFrame, actions: pl.DataFrame) -> Iterator[tuple[object, ...]]:
    student = events["student"][0]
    actions = actions.filter(student=student)
    edited = set(actions.remove(action=Action.RUN.value).select("log_file", "log_line").rows())
    gestures = find_gestures(events, actions.filter(action=Action.RUN.value)["timestamp"].dt.epoch("us"))
    for place, last in enumerate(gestures):
        # Duplicating takes a choice from the menu and then a click, and nobody could say which of them made the edit.
        if last.is_dropped:
            continue
        first = gestures[place - 1] if last.means is Means.DROP else last
        is_edit = any((one.file, one.line) in edited for one in (first, last))
        points = (*(first.press or (None, None)), *(last.release or (None, None)))
        yield student, _WORDS[last.means], first.start_us, last.end_us, *points, last.file, last.line, is_edit


def _between_saves(gestures: pl.DataFrame, snapshots: pl.DataFrame) -> pl.DataFrame:
    """Adds the first save after each gesture, and that project's last save before it. Where there is none, null."""
    saves = snapshots.select("student", "project", "file", saved_us=pl.col("timestamp").dt.epoch("us")).sort("saved_us")
    # A name in whole seconds is up to a second earlier than its save.
    latest = pl.col("saved_us") + _SECOND_US * (pl.col("saved_us") % _SECOND_US == 0).all().over("student")
    afters = saves.rename({"file": "snapshot_after"})
    befores = saves.select("student", "project", snapshot_before="file", latest_us=latest).sort("latest_us")
    return (
        gestures.sort("end_us")
        .join_asof(
            afters, left_on="end_us", right_on="saved_us", by="student", strategy="forward", check_sortedness=False
        )
        .sort("start_us")
        .join_asof(befores, left_on="start_us", right_on="latest_us", by=["student", "project"], check_sortedness=False)
        .sort("student", "end_us")
    )
