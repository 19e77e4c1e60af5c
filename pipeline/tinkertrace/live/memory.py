"""What has been read of one laptop's files, so that each is opened once."""

from dataclasses import dataclass, replace

from tinkertrace.errors import Problem, UnreadableError
from tinkertrace.live.watch import Stamp, stamp_of
from tinkertrace.program.blocks import Program
from tinkertrace.program.project import Project
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.actions.clicks import Click, Judgement
from tinkertrace.sources.recordings.actions.runs import judge_click
from tinkertrace.sources.recordings.actions.saves import read_save
from tinkertrace.sources.recordings.timed_files import TimedFile
from tinkertrace.sources.recordings.vision.places import Button
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Event

MAX_LOG_BYTES = 100_000_000
_OVERLAP_BYTES, _HEADER_BYTES = 256, 2**16


class Held(RawFile):
    """A file whose content is in memory."""

    data: bytes

    @property
    def content(self) -> bytes:
        return self.data


def held(file: RawFile, data: bytes) -> Held:
    copy = Held(*file)
    copy.data = data
    return copy


@dataclass
class GrowingLog:
    file: RawFile
    data: bytearray
    header: bytes | None = None
    """None until it is known, and for a log that cannot be read line by line."""
    read_end: int = 0

    def mark_read(self, first_line: int) -> None:
        """All of it has been read, and its first event was on that line."""
        *above, rest = bytes(self.data[:_HEADER_BYTES]).split(b"\n", first_line - 1)
        is_plain = b"\n" in rest and b"\0" not in rest and not self.data.startswith(b"[")
        self.header = b"".join(line + b"\n" for line in above) if is_plain else None
        self.read_end = self.data.rfind(b"\n") + 1

    def unread(self) -> Held | None:
        """The whole lines that have come since, under the header."""
        start, self.read_end = self.read_end, self.data.rfind(b"\n") + 1
        if self.header is None or start == self.read_end:
            return None
        return held(self.file, self.header + self.data[start : self.read_end])

    def ends_pressed(self) -> bool:
        down, up = (self.data.rfind(event.encode(), self.read_end) for event in (Event.MOUSE_DOWN, Event.MOUSE_UP))
        return down > up


class Memory:
    def __init__(self, button: Button) -> None:
        self.logs: dict[str, GrowingLog] = {}
        self.stamps: dict[str, Stamp] = {}
        """Of the snapshots and screenshots, as last listed. What was read under another stamp is read again."""
        self.unfinished: set[str] = set()
        """The paths of those that could not be read, and may still be being written."""
        self._button = button
        self._projects: dict[str, tuple[Stamp, Project]] = {}
        self._judgements: dict[tuple[int, int, str], tuple[Stamp, Judgement]] = {}
        self._latest: Project | None = None

    def catch_up(self, file: RawFile) -> bytes | None:
        """Read a log from where it ended. Returns what was added, or None if the log must be parsed whole."""
        log = self.logs.get(file.file)
        if log and stamp_of(log.file) == stamp_of(file):
            return b""
        if file.size > MAX_LOG_BYTES:
            raise UnreadableError(
                Code.FILE_TOO_LARGE, f"{file.file} is over {MAX_LOG_BYTES // 10**6} MB, too much to follow."
            )
        with open(file.path, "rb") as stream:
            if log and file.size > len(log.data):
                end = log.data[-_OVERLAP_BYTES:]
                stream.seek(len(log.data) - len(end))
                if stream.read(len(end)) == end:
                    added = stream.read(file.size - len(log.data))
                    log.file = file
                    log.data += added
                    return None if log.header is None else added
                stream.seek(0)
            self.logs[file.file] = GrowingLog(file, bytearray(stream.read(file.size)))
        return None

    def read_save(self, snapshot: TimedFile, _: Project | None) -> Project:
        stamp, known = self.stamps[snapshot.file], self._projects.get(snapshot.file)
        if not known or known[0] != stamp:
            self.unfinished.add(snapshot.path)
            self._latest = read_save(snapshot, self._latest)
            self.unfinished.discard(snapshot.path)
            known = self._projects[snapshot.file] = stamp, replace(self._latest, sprites=())
        return known[1]

    def program(self, file: str) -> Program:
        return self._projects[file][1].program

    def judge(self, click: Click, shot: TimedFile) -> Judgement:
        key, stamp = (click.down_us, click.up_us, shot.file), self.stamps[shot.file]
        if (known := self._judgements.get(key)) and known[0] == stamp:
            # A click's line is counted from where the reading began.
            return known[1] if known[1].click.log_line == click.log_line else replace(known[1], click=click)
        faults: dict[str, Problem] = {}
        judgement = judge_click(click, shot, self._button, faults)
        if faults:
            self.unfinished.add(shot.path)
        else:
            self.unfinished.discard(shot.path)
            self._judgements[key] = stamp, judgement
        return judgement
