"""Writes files so that a reader finds the old one or the new one, never a part, and only those who may read it."""

import os
import shutil
import stat
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock

from tinkertrace.windows import keep_to_owner, refuse_open
from tinkertrace_schemas.catalogue import FORMAT_VERSION
from tinkertrace_schemas.declare import Table

VERSION_KEY = "tinkertrace.format_version"
PATIENCE_SECONDS = 10

Guard = Callable[[Path], None]
"""Sets who may use a file that was just made."""


def make_private_folder(folder: Path) -> None:
    """Make a folder that only its owner can enter. One that is there already keeps its permissions."""
    if not folder.is_dir():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        keep_to_owner(folder)  # Python does that only since 3.11.10 and 3.12.4.


def make_private(file: Path) -> None:
    keep_to_owner(file)
    with suppress(OSError):  # A memory stick or a Windows share has no such permissions.
        file.chmod(0o600)


def inherit(path: Path) -> None:
    """Give a file, or a folder with all in it, the group and permissions of the folder that it is in."""
    if sys.platform == "win32":  # Windows does that itself for what is made in the folder.
        return
    parent, is_folder = path.parent.stat(), path.is_dir()
    # Where all may write but only to their own files, as in /tmp, all must not be able to write to ours.
    mode = parent.st_mode & (0o2775 if parent.st_mode & stat.S_ISVTX else 0o2777)
    with suppress(OSError):  # We may be no member of that group.
        os.chown(path, parent.st_uid if os.geteuid() == 0 else -1, parent.st_gid)
    with suppress(OSError):
        path.chmod(mode if is_folder else mode & 0o666)
    for child in path.iterdir() if is_folder else ():
        with suppress(FileNotFoundError):  # Another process may be at work in a new folder already.
            inherit(child)


def make_folder(folder: Path) -> None:
    """Make the folder and those above it, each with the permissions of the one that it is in."""
    if not folder.is_dir():
        make_folder(folder.parent)
        with suppress(FileExistsError):
            folder.mkdir()
            inherit(folder)


def lock(path: Path) -> BaseFileLock:
    """A lock that whoever may write to its folder can take. It may be nested."""
    make_folder(path.parent)
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        inherit(path)
    return FileLock(path, is_singleton=True)


def rename(source: Path, target: Path) -> None:
    _patiently(os.replace, source, target)


def remove(path: Path) -> None:
    """Delete a file, or a folder with all in it, if it is there."""
    if os.path.lexists(path):
        with suppress(FileNotFoundError):
            _patiently(shutil.rmtree if path.is_dir() else os.unlink, path)


def await_closed(file: Path) -> None:
    """Raises PermissionError if the file could not be replaced, since a program keeps it open."""
    _patiently(refuse_open, file)


def _patiently(change: Callable[..., None], *paths: Path) -> None:
    """Windows denies a change to a file for as long as a virus scanner or a reader has it open."""
    import tenacity  # Slow to import, and a run with nothing to write does not need it.

    tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        wait=tenacity.wait_exponential(0.02, max=1),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        reraise=True,
    )(change, *paths)


@contextmanager
def replacing(path: Path, *, scratch: Path | None = None, guard: Guard | None = None) -> Iterator[Path]:
    """Yields a temporary path, in `scratch` or beside `path`, that becomes `path` if the block succeeds."""
    folder = scratch or path.parent
    if guard is inherit:
        make_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    temporary = folder / f".{uuid.uuid4().hex}.part"
    try:
        if guard:
            temporary.touch()
            guard(temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        rename(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def write_table(frame: pl.DataFrame, table: Table, path: Path) -> None:
    """Write Parquet that carries the format version and the columns' descriptions."""
    write_chunks([frame], table, path, guard=None)


def write_chunks(
    chunks: Iterable[pl.DataFrame],
    table: Table,
    path: Path,
    metadata: Mapping[str, str] | None = None,
    *,
    guard: Guard | None = inherit,
) -> None:
    """`write_table` for a table too large to hold at once. Each chunk is one row group."""
    described = table.arrow_schema
    schema = described.with_metadata({**described.metadata, VERSION_KEY: str(FORMAT_VERSION), **(metadata or {})})
    with (
        replacing(path, guard=guard) as temporary,
        temporary.open("wb") as file,
        pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for chunk in chunks:
            if not chunk.is_empty():
                writer.write_table(chunk.to_arrow().cast(schema), row_group_size=chunk.height)
