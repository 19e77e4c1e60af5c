"""Lists a workshop's files and tells from their names what each is. Only zips are opened."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from tinkertrace.errors import Problem, UnreadableError
from tinkertrace.names import printable
from tinkertrace.sources.files import SCORES_NAME, RawFile, any_of, is_system_name, raw_file
from tinkertrace.sources.recordings.settings import PATTERNS
from tinkertrace.sources.recordings.vision.formats import EXTENSIONS
from tinkertrace.sources.settings import SETTINGS_NAMES
from tinkertrace.sources.zips import MAX_DEPTH, entries, is_too_much
from tinkertrace_schemas.problems import Code, Skip
from tinkertrace_schemas.vocabulary import PEOPLE_FILE, PROJECT_EXTENSIONS, FileKind

Patterns = Mapping[str, list[str]]

STREAMS = {FileKind.EVENT_LOG: "event log", FileKind.SNAPSHOT: "snapshots", FileKind.SCREENSHOT: "screenshots"}
STREAM_COUNTS = dict(zip(STREAMS, ("event_count", "snapshot_count", "screenshot_count"), strict=True))
"""Each stream's column in `recordings`."""
TIMED = (FileKind.SNAPSHOT, FileKind.SCREENSHOT)
"""The kinds whose names hold the moment of recording."""

_BY_PATTERN = dict(
    zip(PATTERNS, (FileKind.OTHER, *STREAMS, FileKind.TASK_LOG, FileKind.SCORES), strict=True),
)
_BY_EXTENSION = dict.fromkeys(EXTENSIONS, FileKind.SCREENSHOT)
_BY_EXTENSION |= dict.fromkeys(PROJECT_EXTENSIONS, FileKind.SNAPSHOT)
_LOSSES = {Skip.LINK_OUTSIDE: Code.LINK_OUTSIDE, Skip.BAD_ZIP: Code.BAD_ZIP}
_HOLDS_TIME = re.compile(r"\d{10}|\d\d\D\d\d\D\d\d|\d{8}\D\d{6}")
_PROJECT_PARTS = ("project.json", "scratch.sb3", "projectbody.json")
_ROWS = ("csv", "tsv", "jsonl", "ndjson")
_TABLES = (*_ROWS, "txt", "log", "xlsx", "xls", "json", "parquet")
_NAMED = {
    FileKind.SCORES: SCORES_NAME,
    FileKind.TASK_LOG: re.compile(r"(?:^|[\W_])(?:tasks|task[ _-]?(?:log|times)|zadat?ci)(?:$|[\W\d_])|^task$"),
    FileKind.EVENT_LOG: re.compile(r"event|mouse|keyboard|keylog|(?:^|[\W_])(?:keys?|inputs?)(?:$|[\W\d_])|^log$"),
}


def problems_of(files: Iterable[RawFile]) -> list[Problem]:
    return [
        Problem(_LOSSES[file.reason], f"it is {file.reason.words}", file.file)
        for file in files
        if file.reason in _LOSSES
    ]


def list_folder(workshop: Path, folder: str, patterns: Patterns, *, reason: Skip | None = None) -> list[RawFile]:
    """The files at any depth of a student's folder. With a `reason`, none of them is to be read."""
    kinds = _Kinds(patterns, is_shared=False)
    files = []
    start = len(printable(folder)) + 1
    pending = [(os.path.join(workshop, folder), printable(folder), reason)]
    while pending:
        path, prefix, skip = pending.pop()
        with os.scandir(path) as entries:
            for entry in entries:
                file = f"{prefix}/{printable(entry.name)}"
                why = skip or _system_reason(entry.name)
                if entry.is_dir(follow_symlinks=False):
                    pending.append((entry.path, file, why))
                else:
                    found = _listed(workshop, entry, file, *kinds.of(file[start:], why))
                    files += _unpacked(found, kinds, start) if found.reason else [found]
    return sorted(files)


def kinds_in_folder(patterns: Patterns) -> Callable[[str], tuple[FileKind, Skip | None]]:
    """What `list_folder` takes a plain file for, by its path below the student's folder."""
    return partial(_Kinds(patterns, is_shared=False).of, reason=None)


def list_zip(file: RawFile, patterns: Patterns) -> list[RawFile]:
    """A loose file, then what it holds if it is a zip of a recording."""
    return _unpacked(file, _Kinds(patterns, is_shared=False), len(file.file) + 1)


def _unpacked(file: RawFile, kinds: "_Kinds", start: int) -> list[RawFile]:
    """The patterns see each name from `start` on."""
    if file.reason != Skip.UNKNOWN_KIND or not file.file.lower().endswith(".zip"):
        return [file]
    if len(file.members) == MAX_DEPTH:
        return [file._replace(reason=Skip.BAD_ZIP)]
    try:
        listed = entries(file.path, file.members)
    except UnreadableError:
        return [file._replace(reason=Skip.BAD_ZIP)]
    # Some versions of PowerShell write backslashes.
    paths = [printable(entry.filename).replace("\\", "/").split("/") for entry in listed]
    # A project is a zip too, and its pictures have long numbers for names.
    if any(len(path) <= 2 and path[-1] in _PROJECT_PARTS for path in paths):
        return [file]
    inner: dict[str, RawFile] = {}
    size = 0
    for entry, path in zip(listed, paths, strict=True):
        name = "/".join([file.file, *(part for part in path if part not in ("", ".", ".."))])
        why = next(filter(None, (_system_reason(part) for part in path if part not in (".", ".."))), None)
        kind, reason = kinds.of(name[start:], why)
        member = file._replace(
            file=name, size=entry.file_size, kind=kind, reason=reason, members=(*file.members, entry.filename)
        )
        for one in _unpacked(member, kinds, start):
            inner[one.file] = one
            size += one.size
        if is_too_much(len(inner), size):
            return [file._replace(reason=Skip.BAD_ZIP)]
    return [file._replace(reason=None), *inner.values()] if any(map(_is_recorded, inner.values())) else [file]


def _is_recorded(file: RawFile) -> bool:
    """Whether a recorder must have written it. Any folder may hold pictures, projects and tables."""
    name = file.file.rpartition("/")[2].lower()
    if file.kind is FileKind.EVENT_LOG:
        return bool(_NAMED[FileKind.EVENT_LOG].search(name.rpartition(".")[0]))
    return file.kind in TIMED and bool(_HOLDS_TIME.search(name))


def list_loose(workshop: Path, folder: str, patterns: Patterns) -> Iterator[RawFile]:
    """The files beside the students' folders."""
    kinds = _Kinds(patterns, is_shared=True)
    with os.scandir(workshop / folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                name = printable(entry.name)
                file = f"{printable(folder)}/{name}" if folder else name
                yield _listed(workshop, entry, file, *kinds.of(name, _system_reason(name)))


def _system_reason(name: str) -> Skip | None:
    return Skip.SYSTEM_FILE if is_system_name(name) else None


def _listed(workshop: Path, entry: os.DirEntry[str], file: str, kind: FileKind, reason: Skip | None) -> RawFile:
    is_plain = entry.is_file(follow_symlinks=False)
    if not is_plain and entry.is_symlink():
        target = Path(os.path.realpath(entry.path))
        if not (target.is_relative_to(workshop) and target.exists()):
            return RawFile(file, entry.path, 0, 0, 0, FileKind.OTHER, Skip.LINK_OUTSIDE)
    if not (is_plain or entry.is_file()):
        return RawFile(file, entry.path, 0, 0, 0, FileKind.OTHER, Skip.NOT_PLAIN)
    return raw_file(file, entry.path, entry.stat(), kind, reason)


class _Kinds:
    def __init__(self, patterns: Patterns, *, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._patterns = {kind: any_of(patterns[key]) for key, kind in _BY_PATTERN.items() if patterns.get(key)}
        # Nearly all files are told by their extension alone.
        self._usual = {} if self._patterns else {end: self._placed(kind) for end, kind in _BY_EXTENSION.items()}

    def of(self, file: str, reason: Skip | None) -> tuple[FileKind, Skip | None]:
        """What a file is, and why it is not read if it is not."""
        if reason:
            return FileKind.OTHER, reason
        if usual := self._usual.get(file.rpartition(".")[2]):
            return usual
        for kind, pattern in self._patterns.items():
            if pattern.match(file):
                return (kind, Skip.IGNORED) if kind is FileKind.OTHER else self._placed(kind)
        kind = self._by_name(file.rpartition("/")[2].lower())
        if kind in self._patterns and kind is not FileKind.OTHER:
            return FileKind.OTHER, Skip.OTHER_PATTERN
        return self._placed(kind)

    def _placed(self, kind: FileKind) -> tuple[FileKind, Skip | None]:
        if kind is FileKind.OTHER:
            return kind, Skip.UNKNOWN_KIND
        if self._is_shared:
            return (FileKind.OTHER, Skip.IN_NO_FOLDER) if kind in (*STREAMS, FileKind.PEOPLE) else (kind, None)
        is_shared_kind = kind in (FileKind.SCORES, FileKind.SETTINGS)
        return kind, Skip.IN_STUDENT_FOLDER if is_shared_kind else None

    def _by_name(self, name: str) -> FileKind:
        stem, _, extension = name.rpartition(".")
        if kind := _BY_EXTENSION.get(extension):
            return kind
        # Notepad adds .txt, and Windows hides it.
        if name in SETTINGS_NAMES:
            return FileKind.SETTINGS
        if name == PEOPLE_FILE:
            return FileKind.PEOPLE
        if extension not in _TABLES:
            return FileKind.OTHER
        usual = FileKind.EVENT_LOG if extension in _ROWS else FileKind.SNAPSHOT if extension == "json" else None
        # A project saved as JSON has a time in its name, and may be titled anything.
        if extension == "json" and _HOLDS_TIME.search(stem):
            return FileKind.SNAPSHOT
        return next((kind for kind, words in _NAMED.items() if words.search(stem)), usual or FileKind.OTHER)
