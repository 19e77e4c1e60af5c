"""Tells whether a path is a log, and lists its files."""

import datetime as dt
import filecmp
import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tinkertrace.names import printable, without_copy_mark, word_key
from tinkertrace.settings_file import convert_settings, read_toml
from tinkertrace.sources.files import SCORES_NAME, RawFile, any_of, is_system_name, raw_file
from tinkertrace.sources.given_scores import with_given_scores
from tinkertrace.sources.logs import progsnap2
from tinkertrace.sources.logs.settings import LogSettings
from tinkertrace.sources.settings import SETTINGS_NAMES, refuse_differing
from tinkertrace.sources.source import Given, Workshop
from tinkertrace_schemas.problems import Skip
from tinkertrace_schemas.vocabulary import FileKind, SourceName

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".ndjson")
_BY_PATTERN = {"ignore": FileKind.OTHER, "scores": FileKind.SCORES, "events": FileKind.EVENT_LOG}


@dataclass(frozen=True)
class Log(Workshop):
    settings: LogSettings
    main_table: str | None = None
    """For ProgSnap2, its place in the folder or archive."""
    preferred: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Headers that go before a column's other usual ones."""
    may_lack_action: bool = False
    """True if another layer will do. Among loose files, a table of scores with an `outcome` must not pass for a log."""

    def place_of(self, file: RawFile) -> Path | zipfile.Path:
        is_member = self.main_table and file.path == str(self.path)
        return zipfile.Path(self.path, file.file) if is_member else Path(file.path)


def open_log(path: Path, given: Given, settings: LogSettings | None = None) -> Log | None:
    """None for a folder of another source. Any file is taken for a table. `settings` stand in for workshop.toml."""
    is_folder = path.is_dir()
    label = printable(path.resolve().name if is_folder else path.stem)
    path = path.resolve()
    main_table = progsnap2.find_main_table(path)
    if settings is None and is_folder:
        path = path if main_table else _unwrapped(path)
        settings = _read_settings(path, is_log=main_table is not None)
    elif settings is None:
        settings = LogSettings()
    if settings is None:
        return None
    settings = settings.completed(label, given.timezone)
    if main_table:
        main = path / main_table if is_folder else zipfile.Path(path, main_table)
        settings = progsnap2.with_its_order(settings, main)
    return Log(path, settings.name or label, settings, given.scores, {}, main_table)


def date_of(log: Log) -> dt.date | None:
    return log.settings.date


def list_files(log: Log) -> list[RawFile]:
    if log.path.is_dir():
        files = [_listed(log, path) for path in _walk(log)]
    else:
        files = [
            raw_file(printable(log.main_table or log.path.name), str(log.path), log.path.stat(), FileKind.EVENT_LOG)
        ]
    return with_given_scores(log, files)


def _unwrapped(folder: Path) -> Path:
    """Unzipping often puts a folder inside another, with nothing beside it."""
    children = [child for child in folder.iterdir() if not is_system_name(child.name)]
    is_wrapper = len(children) == 1 and children[0].is_dir() and not children[0].is_symlink()
    return _unwrapped(children[0]) if is_wrapper else folder


def _read_settings(folder: Path, *, is_log: bool) -> LogSettings | None:
    found = sorted(path for path in folder.iterdir() if path.name.lower() in SETTINGS_NAMES and path.is_file())
    if not found:
        return LogSettings() if is_log else None
    name = printable(f"{folder.name}/{found[0].name}")
    typed, *others = (read_toml(path, name) for path in found)
    said = [word_key(str(value)) for key, value in typed.items() if word_key(key) == "source"]
    if not (said == [SourceName.LOG] if said else is_log):
        return None
    refuse_differing([typed, *others], folder)
    return convert_settings(typed, LogSettings, name)


def _walk(log: Log) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    paths = []
    for folder, children, names in os.walk(log.path, onerror=refuse):
        children[:] = [child for child in children if not (is_system_name(child) or child == progsnap2.CODE_STATES)]
        paths += [
            Path(folder, name) for name in (*names, *(child for child in children if Path(folder, child).is_symlink()))
        ]
    # Paths themselves sort without regard to case on Windows, and the files' order is that of equal times.
    return sorted(paths, key=lambda path: path.parts)


def _listed(log: Log, path: Path) -> RawFile:
    file = path.relative_to(log.path).as_posix()
    kind, reason = (FileKind.OTHER, Skip.SYSTEM_FILE) if is_system_name(path.name) else _kind(log, file)
    if not (path.resolve().is_relative_to(log.path) and path.is_file()):
        is_needed = not reason or (path.is_dir() and reason == Skip.NOT_A_LOG)
        return RawFile(printable(file), str(path), 0, 0, 0, FileKind.OTHER, Skip.LINK_OUTSIDE if is_needed else reason)
    original = path.with_name(without_copy_mark(path.stem) + path.suffix)
    if not reason and original != path and original.is_file() and filecmp.cmp(original, path, shallow=False):
        kind, reason = FileKind.OTHER, Skip.COPY
    return raw_file(printable(file), str(path), path.stat(), kind, reason)


def _kind(log: Log, file: str) -> tuple[FileKind, Skip | None]:
    patterns = {_BY_PATTERN[key]: globs for key, globs in log.settings.patterns.items()}
    if file.lower() in SETTINGS_NAMES:
        return FileKind.SETTINGS, None
    for kind in _BY_PATTERN.values():
        if patterns.get(kind) and any_of(patterns[kind]).match(file):
            return kind, Skip.IGNORED if kind is FileKind.OTHER else None
    is_table = file.lower().endswith(_TABLES)
    if is_table and SCORES_NAME.search(Path(file).stem):
        kind = FileKind.SCORES
    elif (file == log.main_table) if log.main_table else is_table:
        kind = FileKind.EVENT_LOG
    elif log.main_table and progsnap2.SIDE_TABLES.search(file):
        return FileKind.OTHER, None
    else:
        return FileKind.OTHER, Skip.NOT_A_LOG
    return (FileKind.OTHER, Skip.OTHER_PATTERN) if kind in patterns else (kind, None)
