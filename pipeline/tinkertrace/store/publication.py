"""Tables that are replaced together: a workshop's, or one family of a study's models.

A new generation is written into `partial`, which is renamed `staged` once whole and valid, and `publishing` once it is
to go out. From then on the outcome is decided: whoever next holds the lock moves the remaining files into place.
"""

import io
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tinkertrace.errors import TinkertraceError
from tinkertrace.store.files import VERSION_KEY, await_closed, lock, make_folder, remove, rename, write_chunks
from tinkertrace.store.manifest import refuse_newer
from tinkertrace_schemas.catalogue import FORMAT_VERSION
from tinkertrace_schemas.declare import Table

STAMP_KEY = "tinkertrace.stamp"
# A Parquet file ends with its footer, the footer's length in four bytes, and PAR1.
_TRAILER_BYTES = 8

Write = Callable[[Table, Iterable[pl.DataFrame]], None]


class DamagedError(TinkertraceError):
    """A published file is missing, unreadable or of another generation than the rest."""


class Provenance(msgspec.Struct, frozen=True):
    """What models were fitted to, and how."""

    data_version: str
    options: dict[str, Any]
    versions: dict[str, str]


class Stamp(msgspec.Struct, frozen=True):
    """What every file of one generation carries."""

    generation: str
    fingerprint: str
    """Of the input, settings and code that gave these tables."""
    provenance: Provenance | None = None


class Header(NamedTuple):
    version: int
    stamp: Stamp


@dataclass(frozen=True)
class Publication:
    name: str
    tables: Sequence[Table]
    """In order of publication. The last one's presence says that the rest are there."""
    folder: Path
    work: Path
    remedy: str

    def path(self, table: Table) -> Path:
        return self.folder / table.name / f"{self.name}.parquet"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Exclude other writers, and complete a publication that was interrupted. May be nested."""
        with lock(self.work / "lock"):
            self._move_into_place()
            yield

    def stamp(self) -> Stamp | None:
        """The stamp of the published generation, if there is one."""
        if (self.work / "publishing").exists():
            with self.locked():
                pass
        return _stamp_at(self.path(self.tables[-1]))

    def is_whole(self) -> bool:
        stamp = self.stamp()
        return stamp is not None and all(_stamp_at(self.path(table)) == stamp for table in self.tables)

    def is_current(self, fingerprint: str) -> bool:
        stamp = self.stamp()
        return stamp is not None and stamp.fingerprint == fingerprint and self.is_whole()

    def read(self, table: Table, columns: Sequence[str] | None = None) -> pl.DataFrame:
        chunks = list(self.chunks(table, columns))
        return pl.concat(chunks) if chunks else table.empty().select(columns or pl.all())

    def chunks(self, table: Table, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """The table in the chunks in which it was written, checked to be of the published generation."""
        content = self._content(table)
        if content is None:
            with self.locked():
                content = self._content(table)
        damaged = f"{table.name}/{self.name}.parquet is missing or damaged. {self.remedy}"
        if content is None:
            raise DamagedError(damaged)
        try:
            yield from row_groups(content, columns)
        except DamagedError:
            # Its stamp is whole, so it would pass for up to date.
            raise DamagedError(f"{damaged} Add --force.") from None

    @contextmanager
    def staging(self, fingerprint: str, provenance: Provenance | None = None) -> Iterator[Write]:
        """Yields the function that writes each table of a new generation. Hold the lock."""
        self.unstage()
        partial = self.work / "partial"
        metadata = stamp_metadata(Stamp(uuid.uuid4().hex, fingerprint, provenance))
        try:
            yield lambda table, chunks: write_chunks(chunks, table, partial / table.name, metadata)
            if missing := [table.name for table in self.tables if not (partial / table.name).exists()]:
                raise ValueError(f"tables not staged: {missing}")
            rename(partial, self.work / "staged")
        finally:
            remove(partial)

    def is_staged(self, fingerprint: str) -> bool:
        stamps = {_stamp_at(self.work / "staged" / table.name) for table in self.tables}
        return all(stamp is not None and stamp.fingerprint == fingerprint for stamp in stamps)

    def staged_chunks(self, table: Table, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """`chunks` of the staged generation. Hold the lock."""
        return row_groups((self.work / "staged" / table.name).read_bytes(), columns)

    def unstage(self) -> None:
        for name in ("partial", "staged"):
            remove(self.work / name)

    def publish(self) -> None:
        """Replace the published generation with the staged one. Hold the lock."""
        # A full disk, or a table that is open in another program, must stop us before the first file moves.
        for table in self.tables:
            make_folder(self.path(table).parent)
            await_closed(self.path(table))
        rename(self.work / "staged", self.work / "publishing")
        self._move_into_place()

    def remove(self) -> None:
        with self.locked():
            self.unstage()
            for table in self.tables:
                await_closed(self.path(table))
            for table in reversed(self.tables):
                remove(self.path(table))

    def _move_into_place(self) -> None:
        publishing = self.work / "publishing"
        if publishing.exists():
            for table in self.tables:
                if (publishing / table.name).exists():
                    make_folder(self.path(table).parent)
                    rename(publishing / table.name, self.path(table))
            remove(publishing)

    def _content(self, table: Table) -> bytes | None:
        """None unless the file is of the published generation."""
        path = self.path(table)
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return None
        header = _header_in(io.BytesIO(content), path)
        return content if header and header == (FORMAT_VERSION, self.stamp()) else None


def row_groups(content: bytes, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
    """From memory, since a reader that is slow or stops halfway would keep Windows from replacing the file."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        for group in range(file.num_row_groups):
            yield pl.DataFrame(file.read_row_group(group, columns=columns, use_threads=False))
    except (OSError, pa.ArrowInvalid):
        raise DamagedError("A table of the store is damaged. Run this again.") from None


def stamp_metadata(stamp: Stamp) -> dict[str, str]:
    return {STAMP_KEY: msgspec.json.encode(stamp).decode()}


def read_header(path: Path) -> Header | None:
    """None if the file is missing, or is no whole table of ours."""
    try:
        with path.open("rb") as file:
            return _header_in(file, path)
    except FileNotFoundError:
        return None


def _stamp_at(path: Path) -> Stamp | None:
    header = read_header(path)
    return header.stamp if header else None


def _header_in(file: IO[bytes], path: Path) -> Header | None:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _TRAILER_BYTES))
    file.seek(max(0, size - _TRAILER_BYTES - int.from_bytes(file.read(4), "little")))
    try:
        version, stamp = _version_and_stamp(file.read())
    except (OSError, KeyError, pa.ArrowInvalid):
        return None
    refuse_newer(version, f"{path.parent.name}/{path.name}")
    return Header(version, msgspec.json.decode(stamp, type=Stamp))


# Stamps are asked for all the time. Known by its bytes, unlike by a file's times, a footer can never be out of date.
@lru_cache(maxsize=2048)
def _version_and_stamp(footer: bytes) -> tuple[int, bytes]:
    metadata = pq.read_metadata(pa.BufferReader(footer)).metadata or {}
    return int(metadata[VERSION_KEY.encode()]), metadata[STAMP_KEY.encode()]
