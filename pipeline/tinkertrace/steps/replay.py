"""Writes the page that replays one student's work."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.replay.choice import Choice, choose
from tinkertrace.replay.moments import Moment, show_programs, tell
from tinkertrace.replay.page import PAGE_SUFFIXES, write_page
from tinkertrace.replay.raw import MOST_PICTURES, Picture, RawFolder, open_album
from tinkertrace.replay.recording import Recording, read_recording
from tinkertrace.store.store import Store


@dataclass(frozen=True)
class Replay:
    path: Path
    workshop: str
    student: str
    actions: int
    screenshots: int
    missing_screenshots: int
    """Those that the store names, but that are gone from `raw` or unreadable."""
    examples: pl.DataFrame
    """Of `step`: the `workshop`, `student`, `task` and `seq` of each action that begins one."""


def write_replay(
    path: str | PathLike[str],
    student: str | None = None,
    *,
    out: str | PathLike[str],
    workshop: str | None = None,
    raw: str | PathLike[str] | None = None,
    task: str | None = None,
    at: int | None = None,
    step: str | None = None,
    study: str | None = None,
) -> Replay:
    """The page opens at action number `at`, or at the first example of `step`.

    With a `step` and no `student`, it shows the analysed student who took that step most often.
    """
    store, page = Store.open(path), Path(out)
    if page.suffix.lower() not in PAGE_SUFFIXES or page.is_dir():
        raise UsageError(f"{page.name} must be a file whose name ends in .html.")
    store.require_outside(page)

    def read() -> tuple[Choice, Recording]:
        choice = choose(store, student, workshop=workshop, study=study, task=task, step=step)
        return choice, read_recording(store, choice.workshop, choice.student, task, with_clicks=raw is not None)

    choice, recording = store.steadily(read)
    moments = tell(recording.rows, recording.workshop)
    changes = [] if recording.is_log else show_programs(moments, recording.rows, recording.programs)
    numbers = [moment.seq for moment in moments if moment.seq is not None]
    if at is not None and at not in numbers:
        raise UsageError(f"The replay has no action {at}. Its numbers go from {numbers[0]} to {numbers[-1]}.")
    pictures, missing = ({}, 0) if raw is None else _add_screenshots(moments, recording, raw)
    own = choice.examples.filter(workshop=choice.workshop, student=choice.student)["seq"].to_list()
    data = {"moments": moments, "changes": changes, "examples": own, "at": next(iter(own), None) if at is None else at}
    write_page(page, "replay/templates/replay.html", data, pictures, recording=recording, step=step)
    return Replay(page, choice.workshop, choice.student, len(numbers), len(pictures), missing, choice.examples)


def _add_screenshots(
    moments: Sequence[Moment], recording: Recording, raw: str | PathLike[str]
) -> tuple[dict[int, Picture], int]:
    """Also returns how many are missing."""
    wanted = {row["screenshot"] for row in recording.rows} - {None}
    if len(wanted) > MOST_PICTURES:
        raise UsageError(f"A page holds at most {MOST_PICTURES:,} screenshots. Choose a --task, or leave out --raw.")
    with open_album() as album:
        _, files = RawFolder([raw], recording.workshop).recording(recording.student, recording.files)
        numbers = [album.order(files.get(row["screenshot"])) for row in recording.rows]
        pictures = album.pictures()
    for moment, row, number in zip(moments, recording.rows, numbers, strict=True):
        moment.picture = number if number in pictures else None
        moment.click = None if row["x"] is None else (row["x"], row["y"])
    return pictures, len(wanted) - len(pictures)
