"""Follows every laptop of a workshop. It only reads."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import polars as pl

from tinkertrace.errors import UsageError, describe_error
from tinkertrace.live.laptop import FAULTS, Laptop
from tinkertrace.live.share import Share
from tinkertrace.live.states import LEAD_SECONDS, State, last_stretch, state_of, time_on
from tinkertrace.live.tasks import Tasks, read_tasks_of_class
from tinkertrace.live.work import Work, WorkMeter
from tinkertrace.names import printable
from tinkertrace.program.stretches import Rule, Stretch
from tinkertrace.program.tolerance import Tolerance
from tinkertrace.sources.recordings.actions.sequence import with_tasks
from tinkertrace.sources.recordings.workshop import Folder, list_shared
from tinkertrace.sources.source import Given
from tinkertrace.study.progress.options import ProgressOptions
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.recordings import TASK_PERIODS

POLL_SECONDS = 0.5
# Aligning whole recordings gets this share of a core, and as much as it needs once the class has fallen quiet.
_SETTLING_SHARE, _MOST_SETTLING_SECONDS = 0.02, 0.5
# While a recorder says that it goes on, a short quiet is only a pause between two actions.
_QUIET_SECONDS, _RECORDING_QUIET_SECONDS = 4, 20


@dataclass(frozen=True)
class Status:
    """One laptop at one moment. Nothing in it changes afterwards, so another thread may read it."""

    student: str
    state: State
    reason: str
    work: Work
    time_s: float
    """Now, by the laptop's clock."""
    extracted: pl.DataFrame
    periods: pl.DataFrame

    @property
    def action_count(self) -> int:
        return self.extracted.height

    def actions(self, workshop: str) -> pl.DataFrame:
        """As rows of `actions`."""
        rows = ACTIONS.conform(self.extracted, workshop=workshop, student=self.student)
        return with_tasks(rows, self.periods.with_columns(student=pl.lit(self.student)))


class Classroom:
    def __init__(
        self,
        path: Path,
        options: ProgressOptions | None = None,
        *,
        timezone: str | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        if not path.is_dir():
            raise UsageError(f"{printable(path.name)} is not a folder. Name the one that the recorders write to.")
        # The regions of screenshots are too small to gain from threads.
        cv2.setNumThreads(0)
        options = options or ProgressOptions()
        self.path, self.clock = path.resolve(), clock
        self.name = printable(self.path.name)
        self.laptops: dict[str, Laptop] = {}
        self.share = Share(self.path, Given(timezone=timezone))
        idle_seconds = max(options.idle_seconds - LEAD_SECONDS, options.idle_seconds / 2)
        self._rule = Rule(idle_seconds, options.stuck_seconds, options.stuck_actions)
        self._tolerance = Tolerance(options.tolerance, options.margins, options.ignore)
        self._tasks = Tasks({}, {}, [])
        self._meters: dict[str, WorkMeter] = {}
        self._stretches: dict[str, tuple[Work, object, Stretch | None]] = {}
        self._tasks_key: object = None
        self._polled_at = clock()
        self._credit, self._is_new = 0.0, True

    @property
    def notices(self) -> list[str]:
        """What the teacher can mend."""
        return [*self.share.notices, *self._tasks.notices]

    def poll(self) -> Iterator[Status]:
        """Look once at every laptop that may be shown. Each status is given as soon as it is known."""
        is_from_before, self._is_new = self._is_new, False
        if workshop := self.share.look(self.clock()):
            try:
                self._enrol(workshop, is_from_before=is_from_before)
            except FAULTS as error:
                self.share.fail(error)
        for student, laptop in self.shown.items():
            periods = laptop.recording.periods
            laptop.look(self.clock())
            if laptop.recording.periods is not periods:
                self._read_tasks(is_listed=False)
            yield self._status(student)
        yield from map(self._status, self._settle())

    @property
    def shown(self) -> dict[str, Laptop]:
        """From a copy, as the server's thread asks too."""
        return {student: laptop for student, laptop in self.laptops.copy().items() if self.share.shows(student)}

    def _enrol(self, workshop: Folder, *, is_from_before: bool) -> None:
        for student in sorted({*workshop.students, *self.laptops}):
            known = self.laptops.get(student)
            if self.share.is_excluded(student):
                for kept in (self.laptops, self._meters, self._stretches):
                    kept.pop(student, None)
            elif student in workshop.students and not (known and known.stays_in(workshop, self.clock())):
                self.laptops[student] = Laptop(workshop, student, is_from_before=is_from_before or bool(known))
        self._read_tasks(is_listed=True)

    def _read_tasks(self, *, is_listed: bool) -> None:
        """Unless `is_listed`, only if the laptops have something new to say of them."""
        recordings = [laptop.recording for laptop in self.laptops.values()]
        named = {task for recording in recordings for task in recording.periods["task"].to_list()}
        told = named, any(recording.is_zoned for recording in recordings)
        workshop = self.share.workshop
        if not workshop or (not is_listed and isinstance(self._tasks_key, tuple) and self._tasks_key[0] == told):
            return
        try:
            files = list_shared(workshop)
            if (key := (told, files, workshop.settings, list(workshop.students))) != self._tasks_key:
                self._tasks = read_tasks_of_class(workshop, files, named, self._tolerance, has_zone=told[1])
                self._tasks_key = key
        except OSError as error:
            self.share.fail(error)
        except FAULTS as error:
            notice = f"The tasks or their solutions cannot be read. {describe_error(error)}"
            self._tasks, self._tasks_key = self._tasks._replace(notices=[notice]), None

    def _settle(self) -> Iterator[str]:
        now = self.clock()
        self._credit = min(_MOST_SETTLING_SECONDS, self._credit + _SETTLING_SHARE * (now - self._polled_at))
        self._polled_at = now
        waiting = {name: one for name, one in self.shown.items() if one.is_in_reach and not one.recording.is_settled}
        if waiting and all(
            now - one.stirred_at >= (_RECORDING_QUIET_SECONDS if one.is_recording else _QUIET_SECONDS)
            for one in waiting.values()
        ):
            self._credit = _MOST_SETTLING_SECONDS
        for student in sorted(waiting, key=lambda student: waiting[student].settled_at):
            if self._credit <= 0:
                return
            began = time.process_time()
            waiting[student].settle(now)
            self._credit -= time.process_time() - began
            self._read_tasks(is_listed=False)
            yield student

    def _status(self, student: str) -> Status:
        try:
            return self._judge(student)
        except FAULTS as error:
            reason, actions = (
                f"The work cannot be judged. {describe_error(error)}",
                self.laptops[student].recording.actions,
            )
            return Status(student, State.NO_SIGNAL, reason, Work(None), 0, actions, TASK_PERIODS.empty())

    def _judge(self, student: str) -> Status:
        laptop, now = self.laptops[student], self.clock()
        recording, meter = laptop.recording, self._meters.get(student)
        if not meter or not meter.holds_for(recording, self._tasks):
            meter = self._meters[student] = WorkMeter(recording, self._tasks)
        work, known = meter.at(time_on(laptop)), self._stretches.get(student)
        if not known or known[0] is not work or known[1] != laptop.heartbeat:
            known = self._stretches[student] = work, laptop.heartbeat, last_stretch(laptop, work, self._rule)
        state, reason = state_of(laptop, work, known[2], now, self._rule)
        time_s = time_on(laptop) + now - laptop.heard_at
        return Status(student, state, reason, work, time_s, recording.actions, meter.periods)
