"""Extracts a recording while it grows, with ingestion's own code.

Aligning saves with gestures learns from the whole recording, and costs more as that grows. So a new file is read with
only the latest saves around it (`follow`), and the whole is aligned again when there is time (`settle`).
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from tinkertrace.errors import UnreadableError
from tinkertrace.live.memory import Memory, held
from tinkertrace.live.watch import stamp_of
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.actions.alibis import Alibis, find_alibis
from tinkertrace.sources.recordings.actions.edits import Edits, find_edits
from tinkertrace.sources.recordings.actions.gestures import find_gestures
from tinkertrace.sources.recordings.actions.runs import run_actions
from tinkertrace.sources.recordings.actions.saves import Saves, read_saves
from tinkertrace.sources.recordings.actions.sequence import in_order
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.events import merge_logs, read_log
from tinkertrace.sources.recordings.listing import TIMED
from tinkertrace.sources.recordings.streams import of_kind, read_streams
from tinkertrace.sources.recordings.tasks import read_tasks, superseded, task_periods
from tinkertrace.sources.recordings.timed_files import TimedFile, read_timed_files
from tinkertrace.sources.recordings.vision.buttons import button_of
from tinkertrace.sources.recordings.vision.familiar_button import FamiliarButton
from tinkertrace.sources.recordings.vision.pixel_mapping import PixelMapping
from tinkertrace.sources.recordings.workshop import Folder, list_student
from tinkertrace.sources.zips import reading_zips
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.recordings import TASK_PERIODS
from tinkertrace_schemas.vocabulary import Event, FileKind

_LOGS = (FileKind.EVENT_LOG, FileKind.TASK_LOG)
# The latest saves may yet be explained otherwise. Those before them show how this laptop saves.
_OPEN_SAVES, _CONTEXT_SAVES, _SLACK_SAVES = 3, 9, 4
_INPUT_BUCKET_US = 5_000_000
_TIME_US = pl.col("timestamp").dt.epoch("us")
# A line that may end a gesture. One in another recorder's words is taken for that too.
_ENDING = re.compile(
    rf"(?m)^(?!.*(?:{Event.MOUSE_MOVE}|{Event.MOUSE_DOWN}|{Event.KEY_DOWN}|{Event.KEY_UP})).+".encode()
)


@dataclass
class _Window:
    """What `follow` reads. The actions up to `cut_us` stand until the next `settle`."""

    clock: Clock
    events: pl.DataFrame
    timed: dict[FileKind, dict[str, TimedFile]]
    edits: pl.DataFrame
    runs: pl.DataFrame
    cut_us: int = 0
    fresh: dict[str, RawFile] = field(default_factory=dict)

    def of(self, kind: FileKind) -> list[TimedFile]:
        return sorted(self.timed[kind].values())


class Recording:
    def __init__(self, workshop: Folder, student: str) -> None:
        self.workshop, self.student = workshop, student
        self.memory = Memory(FamiliarButton(button_of(workshop.profile_of(student))))
        self.actions = ACTIONS.empty().drop("workshop", "student", "task", "visit")
        self.periods = TASK_PERIODS.empty()
        """From the laptop's own task log."""
        self.inputs_us: list[int] = []
        """The first and last moment of input in every few seconds."""
        self.start_us = self.end_us = 0
        self.last_save: str | None = None
        self.is_zoned = self.is_settled = False
        self._window: _Window | None = None
        self._is_pressed = False

    def take(self, changed: Sequence[RawFile]) -> bool:
        """Note changed files. Returns whether they may hold an action, as a gesture that has only begun does not."""
        is_news = has_screenshot = False
        for file in changed:
            if file.reason and not file.file.lower().endswith(".zip"):
                continue
            self.is_settled, is_there = False, file.size >= 0
            if is_there and self._window and file.kind in TIMED:
                self._window.fresh[file.file], self.memory.stamps[file.file] = file, stamp_of(file)
                is_news |= file.kind is FileKind.SNAPSHOT
                has_screenshot |= file.kind is FileKind.SCREENSHOT
            elif is_there and self._window and file.kind is FileKind.TASK_LOG:
                self._window.fresh[file.file], is_news = file, True
            elif is_there and file.kind is FileKind.EVENT_LOG and (added := self.memory.catch_up(file)) is not None:
                is_news |= bool(_ENDING.search(added))
                self._is_pressed = self.memory.logs[file.file].ends_pressed()
            else:
                self._window, is_news = None, True
        return is_news or (has_screenshot and not self._is_pressed)

    def reopen(self, workshop: Folder) -> None:
        """For a change in the zips beside the folder."""
        self.workshop, self._window, self.is_settled = workshop, None, False

    @reading_zips()
    def follow(self) -> None:
        if not (window := self._window):
            self.settle()
            return
        has_save = any(file.kind is FileKind.SNAPSHOT for file in window.fresh.values())
        self._read_fresh(window)
        runs = self._runs(window, {}).filter(window.cut_us < _TIME_US)
        if not has_save:
            edits_so_far = self.actions.drop("seq").filter(pl.col("snapshot_after").is_not_null())
            self.actions = in_order(edits_so_far, pl.concat([window.runs, runs]))
            return
        edits = self._edits(window, self._saves(window), runs)
        later = [save.file for save in window.of(FileKind.SNAPSHOT) if save.time_us > window.cut_us]
        own = pl.concat([window.edits, edits.actions.filter(pl.col("snapshot_after").is_in(later))])
        runs = pl.concat([window.runs, runs])
        self.actions = in_order(own, runs)
        if len(later) > _OPEN_SAVES + _SLACK_SAVES:
            _slide(window, edits.snapshots, own, runs)

    @reading_zips()
    def settle(self) -> None:
        """After this, the actions are ingestion's."""
        self._window, self.is_settled = None, True
        settings, files = self.workshop.settings, list_student(self.workshop, self.student)
        logs = [file for file in files if file.kind in _LOGS and not file.reason and not file.members]
        for log in logs:
            self.memory.catch_up(log)
        self.memory.logs = {log.file: self.memory.logs[log.file] for log in logs}
        self.memory.stamps = {file.file: stamp_of(file) for file in files if file.kind in TIMED}
        in_memory = {name: held(log.file, bytes(log.data)) for name, log in self.memory.logs.items()}
        streams = read_streams(settings, self.student, [in_memory.get(file.file, file) for file in files])
        clock = Clock.of(settings, self.student)
        clock.day = settings.date or (streams.start and clock.date_of(streams.start))
        timed = {FileKind.SNAPSHOT: streams.snapshots, FileKind.SCREENSHOT: streams.screenshots}
        none = self.actions.clear().drop("seq")
        window = _Window(
            clock, streams.events, {kind: {one.file: one for one in timed[kind]} for kind in TIMED}, none, none
        )
        saves = self._saves(window)
        runs = self._runs(window, find_alibis(saves.changed, find_gestures(streams.events)))
        edits = self._edits(window, saves, runs)
        self.actions, self.periods = in_order(edits.actions, runs), streams.periods
        self.inputs_us = _inputs(streams.events)
        self.start_us, self.end_us = (round(at.timestamp() * 1e6) if at else 0 for at in (streams.start, streams.end))
        self.is_zoned = all(problem.code is not Code.NO_TIMEZONE for problem in streams.problems)
        for file, first_line in streams.events.group_by("file").agg(pl.min("line")).iter_rows():
            if file in self.memory.logs:
                self.memory.logs[file].mark_read(first_line)
        _slide(window, edits.snapshots, edits.actions, runs)
        self._window = window

    def _read_fresh(self, window: _Window) -> None:
        files, window.fresh = window.fresh, {}
        if task_logs := of_kind(list(files.values()), FileKind.TASK_LOG):
            self._read_periods(task_logs, window.clock)
        for found in read_timed_files([file for file in files.values() if file.kind in TIMED], window.clock).kept:
            window.timed[files[found.file].kind][found.file] = found
            self.end_us = max(self.end_us, found.time_us)
        for log in self.memory.logs.values():
            if lines := log.unread():
                # What is wrong with a few lines is for `settle` to judge.
                with suppress(UnreadableError):
                    events = merge_logs([read_log(lines, window.clock)[0]])
                    window.events = pl.concat([window.events, events], rechunk=True)
                    self.inputs_us += _inputs(events)
                    self.end_us = max(self.end_us, self.inputs_us[-1])

    def _read_periods(self, changed: list[RawFile], clock: Clock) -> None:
        """A whole class may turn to the next task at once, which is no time to read every recording again."""
        for log in changed:
            self.memory.catch_up(log)
        logs = [
            held(log.file, bytes(log.data)) for log in self.memory.logs.values() if log.file.kind is FileKind.TASK_LOG
        ]
        rows = [row for log in logs if log.file not in superseded(logs) for row in read_tasks(log, clock)[0]]
        self.periods = task_periods(rows, None)

    def _runs(self, window: _Window, alibis: Alibis) -> pl.DataFrame:
        scale, offset = self.workshop.settings.pixels_of(self.student)
        mapping = PixelMapping(scale, complex(*offset))
        return run_actions(window.events, window.of(FileKind.SCREENSHOT), mapping, self.memory.judge, alibis)

    def _saves(self, window: _Window) -> Saves:
        return read_saves(window.of(FileKind.SNAPSHOT), self.memory.read_save)

    def _edits(self, window: _Window, saves: Saves, runs: pl.DataFrame) -> Edits:
        edits = find_edits(
            saves,
            window.events,
            merge=self.workshop.settings.merge,
            run_times_us=pl.concat([window.runs, runs])["timestamp"].dt.epoch("us"),
        )
        self.last_save = edits.snapshots["file"][-1] if edits.snapshots.height else None
        return edits


def _slide(window: _Window, saves: pl.DataFrame, edits: pl.DataFrame, runs: pl.DataFrame) -> None:
    """Leave only the latest saves open, and forget what came well before them."""
    if saves.height <= _OPEN_SAVES + _CONTEXT_SAVES:
        return
    times = saves["timestamp"].dt.epoch("us")
    window.cut_us, start_us = times[-_OPEN_SAVES - 1], times[-_OPEN_SAVES - _CONTEXT_SAVES]
    window.edits = edits.remove(pl.col("snapshot_after").is_in(saves.filter(times > window.cut_us)["file"].to_list()))
    window.edits, window.runs = window.edits.rechunk(), runs.filter(window.cut_us >= _TIME_US).rechunk()
    window.events = window.events.filter(start_us <= _TIME_US)
    # A pupil may return to any project, and its last save is then the one to compare with.
    baselines = set(saves.filter(times < start_us).unique("project", keep="last")["file"])
    for kind, files in window.timed.items():
        window.timed[kind] = {name: one for name, one in files.items() if one.time_us >= start_us or name in baselines}


def _inputs(events: pl.DataFrame) -> list[int]:
    times = events["timestamp"].dt.epoch("us")
    bucket = times // _INPUT_BUCKET_US
    return times.filter(bucket.ne_missing(bucket.shift(1)) | bucket.ne_missing(bucket.shift(-1))).to_list()
