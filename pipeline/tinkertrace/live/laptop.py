"""One laptop: its recording, and when it was last heard from. Only this computer's clock times a silence."""

import math
import os
import time
from contextlib import suppress
from typing import NamedTuple

from polars.exceptions import PanicException

from tinkertrace.errors import describe_error
from tinkertrace.live.recording import Recording
from tinkertrace.live.watch import Watch
from tinkertrace.names import printable
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.workshop import Folder, student_settings
from tinkertrace_schemas.vocabulary import HEARTBEAT_FILE, Beat, FileKind

# A gesture's files come one by one, and are read together: at the first look that finds no more, or after this long.
_GATHER_SECONDS = 1.5
_RETRY_SECONDS, _POINTER_SECONDS = 3, 30
_HEARTBEAT_BYTES = 64
_LONG_AGO = 1e9
FAULTS = (Exception, PanicException)
"""Whatever a file may cause. None of it may end a lesson's view."""


class Heartbeat(NamedTuple):
    beat: Beat
    since_s: float
    now_s: float
    """Both by the recording's clock."""


class Laptop:
    def __init__(self, workshop: Folder, student: str, *, is_from_before: bool) -> None:
        """`is_from_before` if its first files may have lain there for long."""
        self.recording = Recording(workshop, student)
        self.heartbeat: Heartbeat | None = None
        self.heard_at = self.input_at = self.stirred_at = self.settled_at = self._followed_at = -_LONG_AGO
        self.is_in_reach = True
        self.fault: str | None = None
        """Why the recording cannot be read."""
        self._due_at = self._looked_at = -_LONG_AGO
        self._is_from_before, self._is_new = is_from_before, True
        folder = workshop.students[student]
        self._path = os.path.join(workshop.path, folder)
        self._watch = Watch(self._path, printable(folder), workshop.settings.patterns) if folder else None

    @property
    def is_recording(self) -> bool:
        return self.heartbeat is not None and self.heartbeat.beat is Beat.RECORDING

    def stays_in(self, workshop: Folder, now: float) -> bool:
        """Whether what has been read still holds in the workshop as it is now."""
        earlier, student = self.recording.workshop, self.recording.student
        if earlier.students[student] != workshop.students[student]:
            return False
        if earlier.zips.get(student) != workshop.zips.get(student):
            self.recording.reopen(workshop)
            self._due_at = self.heard_at = now
        return student_settings(earlier, student) == student_settings(workshop, student)

    def look(self, now: float) -> None:
        """Take in what has arrived."""
        # The heartbeat first: then all input that was sent before it is found too.
        self._read_heartbeat(now)
        try:
            changed = self._watch.look(now, self.recording.memory.unfinished) if self._watch else []
        except OSError:
            self.is_in_reach = False
            return
        self.is_in_reach, looked_at, self._looked_at = True, self._looked_at, now
        arrived = [file for file in changed if file.size >= 0]
        if not self._is_new:
            self.input_at = now if any(file.kind is FileKind.EVENT_LOG for file in arrived) else self.input_at
        if arrived:
            self.stirred_at = now
            self._hear(now, max(max(file.mtime_ns, file.ctime_ns) for file in arrived))
        self._is_new = False
        try:
            is_news = self.recording.take(changed) or self.input_at - self._followed_at > _POINTER_SECONDS
            self._due_at = min(self._due_at, looked_at + _GATHER_SECONDS) if is_news else self._due_at
            if self._due_at <= now or (self._due_at < math.inf and not is_news and not self.fault):
                self._due_at, self._followed_at = math.inf, now
                self.recording.follow()
                self.fault = None
        except FAULTS:
            # Only what the whole recording cannot bear is a fault, as in ingestion.
            self.settle(now)

    def settle(self, now: float) -> None:
        self.settled_at = now
        try:
            self.recording.settle()
            self.fault = None
        except FAULTS as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        """One laptop's fault never stops the others. The system's refusal may pass with no new file."""
        self.recording.reopen(self.recording.workshop)
        self.recording.is_settled = True
        self.fault = printable(describe_error(error))
        self._due_at = self._looked_at + _RETRY_SECONDS if isinstance(error, OSError) else math.inf

    def _hear(self, now: float, changed_ns: int) -> None:
        age = max(0.0, time.time() - changed_ns / 1e9) if self._is_new and self._is_from_before else 0.0
        self.heard_at = max(self.heard_at, now - age)

    def _read_heartbeat(self, now: float) -> None:
        with suppress(OSError, ValueError, OverflowError):
            path = os.path.join(self._path, HEARTBEAT_FILE)
            if not self._watch or not os.path.isfile(path):
                return
            with open(path, "rb") as file:
                beat, *times_ms = file.read(_HEARTBEAT_BYTES).decode().split()
            offset = Clock.of(self.recording.workshop.settings, self.recording.student).offset_seconds
            since_s, now_s = (int(time_ms) / 1000 + offset for time_ms in times_ms)
            if (heartbeat := Heartbeat(Beat(beat), since_s, now_s)) != self.heartbeat:
                self.heartbeat = heartbeat
                self._hear(now, os.stat(path).st_mtime_ns)
