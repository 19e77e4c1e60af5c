"""A raw file as a listing finds it."""

import fnmatch
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from tinkertrace.sources.zips import Members, content
from tinkertrace_schemas.problems import Skip
from tinkertrace_schemas.vocabulary import FileKind

LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini", "Icon\r"})
"""What a file manager leaves in any folder that it shows."""
_SYSTEM = {name.lower() for name in (*LITTER, "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")}
SCORES_NAME = re.compile(r"(?i)(?:^|[\W_])scores?(?:$|[\W\d_])")


class RawFile(NamedTuple):
    file: str
    """Relative to the workshop's folder, with forward slashes: the only form that may be stored or shown."""
    path: str
    size: int
    mtime_ns: int
    ctime_ns: int
    kind: FileKind
    reason: Skip | None = None
    """Why it is not read, if its name or place settles that."""
    members: Members = ()
    """For a file in a zip. Then `path` is the zip's."""

    @property
    def content(self) -> str | bytes:
        return content(self.path, self.members)


def is_system_name(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM


def raw_file(file: str, path: str, state: os.stat_result, kind: FileKind, reason: Skip | None = None) -> RawFile:
    return RawFile(file, path, state.st_size, state.st_mtime_ns, state.st_ctime_ns, kind, reason)


def any_of(globs: Iterable[str]) -> re.Pattern[str]:
    """Matches the files that these patterns of workshop.toml name, at any depth. There must be one."""
    return re.compile("|".join(f"(?:.*/)?{fnmatch.translate(glob)}" for glob in globs), re.IGNORECASE)
