"""Finds what is new in a laptop's folder by polling, since network folders give no events."""

import os
import stat
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from tinkertrace.names import printable
from tinkertrace.sources.files import RawFile, is_system_name, raw_file
from tinkertrace.sources.recordings.listing import TIMED, Patterns, kinds_in_folder

Stamp = tuple[int, int]
"""A file's size and time of change, which are compared and never believed."""

# A folder's time of change may be coarse or cached, so it is listed once more after a change, and now and then without.
_SETTLE_SECONDS, _RELIST_SECONDS = 2, 5
# A long folder is listed less often, unless its time has been seen to miss a change.
_RELISTED_NAMES_PER_SECOND = 25
_YOUNG_FILES, _SWEPT_FILES = 8, 20


def stamp_of(file: RawFile) -> Stamp:
    return file.size, file.mtime_ns


@dataclass
class _Listed:
    prefix: str
    names: set[str] = field(default_factory=set)
    mtime_ns: int = -1
    due_at: float = 0
    is_settled: bool = False
    is_trusted: bool = True

    def note(self, names: set[str], now: float, *, has_new_time: bool) -> None:
        self.is_trusted &= has_new_time or not self.is_settled or names == self.names
        self.names, self.is_settled = names, not has_new_time
        rest = max(_RELIST_SECONDS, len(names) / _RELISTED_NAMES_PER_SECOND)
        self.due_at = now + (rest if self.is_settled and self.is_trusted else _SETTLE_SECONDS)


class Watch:
    """A look lists only the folders that have changed. Of the old files, it takes only a few in turn."""

    def __init__(self, path: str, prefix: str, patterns: Patterns) -> None:
        self._path, self._start, self._kind_of = path, len(prefix) + 1, kinds_in_folder(patterns)
        self._folders = {path: _Listed(prefix)}
        self._files: dict[str, RawFile] = {}
        self._growing: dict[str, None] = {}
        self._young: deque[str] = deque(maxlen=_YOUNG_FILES)
        self._turn: list[str] = []
        self._changed: dict[str, RawFile] = {}

    def look(self, now: float, unfinished: Iterable[str] = ()) -> list[RawFile]:
        """The files that are new or changed, and with a size of -1 those that are gone.

        Raises OSError if the folder is out of reach. Nothing is lost by that: the next look tells it.
        """
        os.stat(self._path)
        self._turn = self._turn or list(self._files)
        swept, self._turn[-_SWEPT_FILES:] = self._turn[-_SWEPT_FILES:], []
        for path in dict.fromkeys([*self._growing, *self._young, *unfinished, *swept]):
            if path in self._files:
                self._check(path, self._files[path].file)
        for path in list(self._folders):
            self._list(path, now)
        changed, self._changed = list(self._changed.values()), {}
        return changed

    def _list(self, path: str, now: float) -> None:
        folder, names, known_ns = self._folders[path], set[str](), self._folders[path].mtime_ns
        with suppress(FileNotFoundError):
            if (mtime_ns := os.stat(path).st_mtime_ns) == known_ns and now < folder.due_at:
                return
            names, folder.mtime_ns = set(os.listdir(path)), mtime_ns
        for name in sorted(names ^ folder.names):
            if not is_system_name(name):
                inner = os.path.join(path, name)
                self._check(inner, f"{folder.prefix}/{printable(name)}")
                if inner in self._folders:
                    self._list(inner, now)
        folder.note(names, now, has_new_time=folder.mtime_ns != known_ns)

    def _check(self, path: str, file: str) -> None:
        known = self._files.get(path)
        try:
            state = os.lstat(path)
        except FileNotFoundError:
            if known:
                self._changed[path] = self._files.pop(path)._replace(size=-1)
                self._folders[os.path.dirname(path)].names.discard(os.path.basename(path))
            return
        if stat.S_ISDIR(state.st_mode):
            self._folders.setdefault(path, _Listed(file))
        elif stat.S_ISREG(state.st_mode) and (not known or stamp_of(known) != (state.st_size, state.st_mtime_ns)):
            kind, reason = self._kind_of(file[self._start :])
            self._files[path] = self._changed[path] = raw_file(file, path, state, kind, reason)
            if kind in TIMED:
                self._young.append(path)
            elif not reason:
                self._growing[path] = None
