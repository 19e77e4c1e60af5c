"""The raw files behind a store's rows, and screenshots as pictures for a page."""

import base64
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import simplejpeg

from tinkertrace.errors import UnreadableError, UsageError
from tinkertrace.names import student_key
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.listing import TIMED
from tinkertrace.sources.recordings.vision.screenshot import Screenshot
from tinkertrace.sources.recordings.workshop import Folder, list_student, open_folder
from tinkertrace.sources.source import Given
from tinkertrace.sources.zips import reading_zips

MOST_PICTURES = 3000
_PIXELS = 1366 * 768
_QUALITY = 60
_THREADS = 4
# Opening uses the shared zips and Python's filters of warnings. Decoding, which takes the time, shares nothing.
_opening = threading.Lock()

Files = Mapping[str, RawFile]
"""One student's, by the names that the store has for them."""


@dataclass(frozen=True)
class Picture:
    url: str
    width: int
    height: int
    """Of the screenshot, in whose pixels clicks are given. The picture may be smaller."""


class RawFolder:
    """Where a workshop's raw files are now. Its folder may have been renamed since."""

    def __init__(self, raw: Sequence[str | PathLike[str]], workshop: Mapping[str, Any]) -> None:
        """`raw` holds workshops' folders, or the folder above them. `workshop` is a row of `workshops`."""
        self._name = name = workshop["workshop"]
        paths = [Path(path, name) if Path(path, name).is_dir() else Path(path) for path in raw]
        self._paths = sorted(paths, key=lambda path: student_key(path.name) != student_key(name))
        self._open = cache(partial(open_folder, given=Given(workshop["timezone"])))

    def recording(self, student: str, known: set[str]) -> tuple[Folder, Files]:
        """The folder in which the student has some of the `known` snapshots or screenshots."""
        for path in self._paths:
            folder = self._open(path)
            if folder is None:
                raise UsageError(f"{path.name} is not a folder. Give --raw the workshop's folder, as it was ingested.")
            files = {file.file: file for file in list_student(folder, student)} if student in folder.students else {}
            if any(file.kind in TIMED and file.file in known for file in files.values()):
                return folder, files
        raise UsageError(f"--raw holds no recording of {student} in {self._name}. Give it that workshop's folder.")


class Album:
    """The pictures of one page, each once. They are made in threads, while the caller goes on."""

    def __init__(self, threads: ThreadPoolExecutor) -> None:
        self._threads = threads
        self._ordered: dict[RawFile, tuple[int, Future[Picture | None]]] = {}

    def order(self, file: RawFile | None) -> int | None:
        """Its number in `pictures`."""
        if file and file not in self._ordered:
            self._ordered[file] = len(self._ordered), self._threads.submit(_picture, file)
        return self._ordered[file][0] if file else None

    def pictures(self) -> dict[int, Picture]:
        """Those that could be read."""
        return {number: picture for number, made in self._ordered.values() if (picture := made.result())}


@contextmanager
def open_album() -> Iterator[Album]:
    with reading_zips():
        threads = ThreadPoolExecutor(_THREADS)
        try:
            yield Album(threads)
        finally:
            threads.shutdown(cancel_futures=True)


def _picture(file: RawFile) -> Picture | None:
    try:
        with _opening:
            screenshot = Screenshot(file.content)
        pixels = screenshot.region(screenshot.box)
    except UnreadableError:
        return None
    scale = math.sqrt(_PIXELS / (screenshot.width * screenshot.height))
    size = max(1, round(screenshot.width * scale)), max(1, round(screenshot.height * scale))
    # Down to half the size, the quicker way passes over no pixel.
    way = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    shrunk = cv2.resize(pixels, size, interpolation=way) if scale < 1 else pixels
    jpeg = simplejpeg.encode_jpeg(shrunk, _QUALITY, "BGR", "420")
    return Picture(f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}", screenshot.width, screenshot.height)
