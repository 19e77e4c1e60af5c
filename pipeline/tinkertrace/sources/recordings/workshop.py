"""Opens a workshop's folder: its settings, its students and their files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from tinkertrace.errors import TinkertraceError
from tinkertrace.names import printable, student_key, without_copy_mark, word_key
from tinkertrace.settings_file import load_settings
from tinkertrace.sources.files import RawFile, is_system_name
from tinkertrace.sources.given_scores import with_given_scores
from tinkertrace.sources.recordings.listing import TIMED, list_folder, list_loose, list_zip
from tinkertrace.sources.recordings.settings import Settings, StudentSettings
from tinkertrace.sources.recordings.vision.profiles import is_picture, read_picture
from tinkertrace.sources.settings import SETTINGS_FILE, refuse_differing
from tinkertrace.sources.source import Given, Workshop
from tinkertrace.sources.zips import reading_zips
from tinkertrace_schemas.problems import Skip
from tinkertrace_schemas.vocabulary import FileKind

_WRAPPERS = ("students", "recordings", "participants", "data", "raw")
_STREAM_FOLDERS = ("screenshots", "snapshots", "legoworkshop")
SOLUTIONS_FOLDER = "solutions"
_ONE_STUDENT = "looks like one student's folder. Name the folder above it. A workshop has a folder for each student."
_NO_STUDENT = (
    "holds no student's folder. A workshop has a folder or a zip for each student; check its drive is mounted. "
    f'For a folder of event tables, set source = "log" in {SETTINGS_FILE}.'
)


class Picture(NamedTuple):
    path: Path
    content: bytes


@dataclass(frozen=True)
class Folder(Workshop):
    settings: Settings
    """With the date from the folder's name and the caller's time zone, where workshop.toml gives none."""
    students: dict[str, str]
    """Each student's folder, relative to the workshop's. Empty for one who has only zips."""
    zips: dict[str, list[RawFile]]
    """The zips that lie beside the folders, by student."""
    levels: tuple[str, ...]
    """The folders that lead down to the students', which may hold the workshop's own files."""
    passed_over: dict[str, Skip]
    """The other folders among the students', with the reason."""
    pictures: dict[str, Picture]
    """Those of run buttons, by the setting that names each."""

    def profile_of(self, student: str) -> str | bytes:
        """The student's run button: a profile, or the content of its picture."""
        profile = self.settings.of(student).button or self.settings.button
        return self.pictures[profile].content if profile in self.pictures else profile


@reading_zips()
def open_folder(path: Path, given: Given) -> Folder | None:
    folder = path.resolve()
    if not folder.is_dir():
        return None
    label = printable(folder.name)
    levels = _levels(folder)
    settings, home = _settings(folder, levels)
    pictures = {profile: _picture(folder, home, profile) for profile in settings.buttons if is_picture(profile)}
    settings = settings.completed(label, given.timezone)
    students, passed_over = _students(folder, levels, settings, {picture.path for picture in pictures.values()})
    zips = _zips(folder, levels[-1], settings, students)
    students = dict.fromkeys(zips, "") | students
    if not students or any(word_key(student) in _STREAM_FOLDERS for student in students):
        raise TinkertraceError(f"{label} {_ONE_STUDENT if students else _NO_STUDENT}")
    return Folder(folder, settings.name or label, settings, given.scores, students, zips, levels, passed_over, pictures)


@reading_zips()
def list_student(workshop: Folder, student: str) -> list[RawFile]:
    folder, patterns = workshop.students[student], workshop.settings.patterns
    packed = [file for archive in workshop.zips.get(student, ()) for file in list_zip(archive, patterns)]
    return _with_pictures(workshop, packed + (list_folder(workshop.path, folder, patterns) if folder else []))


def list_shared(workshop: Folder) -> list[RawFile]:
    """Every file that is in no student's folder."""
    folder, patterns = workshop.path, workshop.settings.patterns
    taken = {archive.file for archives in workshop.zips.values() for archive in archives}
    files = [
        file for level in workshop.levels for file in list_loose(folder, level, patterns) if file.file not in taken
    ]
    for other, reason in workshop.passed_over.items():
        if reason is Skip.SOLUTION:
            files += map(_as_solution, list_folder(folder, other, {"ignore": patterns.get("ignore", [])}))
        elif os.access(folder / other, os.R_OK | os.X_OK):
            files += list_folder(folder, other, patterns, reason=reason)
    return _with_pictures(workshop, with_given_scores(workshop, files))


def _as_solution(file: RawFile) -> RawFile:
    if file.kind is FileKind.SNAPSHOT:
        return file._replace(kind=FileKind.SOLUTION)
    is_settled = file.kind is FileKind.OTHER and file.reason not in (None, Skip.UNKNOWN_KIND)
    return file if is_settled else file._replace(kind=FileKind.OTHER, reason=Skip.SOLUTION)


def _with_pictures(workshop: Folder, files: list[RawFile]) -> list[RawFile]:
    """The files in order. A button's picture is used, but is no screenshot."""
    paths = {str(picture.path) for picture in workshop.pictures.values()}
    return sorted(file._replace(kind=FileKind.OTHER, reason=None) if file.path in paths else file for file in files)


def student_settings(workshop: Folder, student: str) -> bytes:
    """The settings on which the student's extraction depends."""
    own = msgspec.structs.replace(workshop.settings.of(student), exclude=False)
    students = {} if own == StudentSettings() else {student: own}
    bearing = msgspec.structs.replace(workshop.settings, study="", max_score=None, exclude=[], students=students)
    return msgspec.msgpack.encode((bearing, workshop.profile_of(student)))


def _picture(folder: Path, home: Path, profile: str) -> Picture:
    """It may lie outside the workshop if the setting says so, but no link leads there."""
    named = Path(os.path.normpath(home / profile.strip().replace("\\", "/")))
    if named.is_relative_to(folder) and not named.resolve().is_relative_to(folder):
        raise TinkertraceError(f"The button's picture {named.name} is {Skip.LINK_OUTSIDE.words}")
    return Picture(named.resolve(), read_picture(named))


def _folders(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))


def _levels(folder: Path) -> tuple[str, ...]:
    """Unzipping often puts a workshop inside a folder of the same name."""
    levels = [""]
    while True:
        children = [
            child
            for child in _folders(folder / levels[-1])
            if not is_system_name(child) and word_key(child) != SOLUTIONS_FOLDER
        ]
        wrappers = (word_key(without_copy_mark(folder.name)), *_WRAPPERS)
        if len(children) != 1 or word_key(children[0]) not in wrappers:
            return tuple(levels)
        levels.append(Path(levels[-1], children[0]).as_posix())


def _settings(folder: Path, levels: tuple[str, ...]) -> tuple[Settings, Path]:
    """Also the folder that holds them."""
    found, home = [], folder
    for file in (file for level in levels for file in list_loose(folder, level, {})):
        name = f"{printable(folder.name)}/{file.file}"
        if file.kind is FileKind.SETTINGS:
            found.append(load_settings(Path(file.path), Settings, name))
            home = Path(file.path).parent
        elif file.reason == Skip.LINK_OUTSIDE and file.file.lower().endswith(SETTINGS_FILE):
            raise TinkertraceError(f"{name} is {Skip.LINK_OUTSIDE.words}")
    refuse_differing(found, folder)
    return found[0] if found else Settings(), home


def _students(
    folder: Path, levels: tuple[str, ...], settings: Settings, pictures: set[Path]
) -> tuple[dict[str, str], dict[str, Skip]]:
    students, passed_over = {}, {}
    ignored = [student_key(glob.removesuffix("*").rstrip("/")) for glob in settings.patterns.get("ignore", [])]
    for level in levels:
        for child in _folders(folder / level):
            path, original = Path(level, child).as_posix(), without_copy_mark(child)
            if is_system_name(child):
                passed_over[path] = Skip.IN_SYSTEM_FOLDER
            elif word_key(child) == SOLUTIONS_FOLDER:
                passed_over[path] = Skip.SOLUTION
            elif student_key(child) in ignored or _holds_only(folder / path, pictures):
                passed_over[path] = Skip.IGNORED
            elif original not in (child, "") and _is_copy(folder, path, Path(level, original).as_posix()):
                passed_over[path] = Skip.IN_COPY
            elif level == levels[-1]:
                students[printable(child)] = path
    return students, passed_over


def _zips(folder: Path, level: str, settings: Settings, students: Mapping[str, str]) -> dict[str, list[RawFile]]:
    """A zip of a recording is a student. One named like a folder is that student, as is a second download."""
    archives = {
        file.file.rpartition("/")[2].rpartition(".")[0]: file
        for file in sorted(list_loose(folder, level, settings.patterns))
        if file.file.lower().endswith(".zip")
    }
    others = (word_key(without_copy_mark(folder.name)), SOLUTIONS_FOLDER, *_WRAPPERS)
    known = {student_key(name): name for name in (*archives, *students)}

    def saved(files: Iterable[RawFile]) -> set[tuple[str, int]]:
        return {(file.file.rpartition("/")[2], file.size) for file in files if file.kind in TIMED}

    def files_of(student: str) -> list[RawFile]:
        if student in students:
            return list_folder(folder, students[student], settings.patterns)
        return list_zip(archives[student], settings.patterns)

    zips = defaultdict(list)
    for name, archive in archives.items():
        original = without_copy_mark(name)
        if word_key(original) not in others and len(files := list_zip(archive, settings.patterns)) > 1:
            student = known[student_key(name)]
            first = known.get(student_key(original), student)
            is_copy = student not in (first, *students) and saved(files) & saved(files_of(first))
            zips[first if is_copy else student].append(archive)
    return dict(zips)


def _holds_only(folder: Path, pictures: set[Path]) -> bool:
    if not any(picture.parent == folder for picture in pictures):
        return False
    return all(path in pictures or is_system_name(path.name) for path in folder.iterdir())


def _is_copy(folder: Path, copy: str, original: str) -> bool:
    """A copy that was taken during the lesson has fewer files and a shorter log."""

    def contents(child: str) -> dict[str, RawFile]:
        files = list_folder(folder, child, {})
        return {file.file.removeprefix(printable(child)): file for file in files if not file.reason}

    if not (folder / original).is_dir():
        return False
    ours, theirs = contents(copy), contents(original)
    is_timed = any(file.kind in TIMED for file in ours.values())
    sizes = [(file.size, theirs[name].size if name in theirs else -1) for name, file in ours.items()]
    return all(size == other or (is_timed and size < other) for size, other in sizes)
