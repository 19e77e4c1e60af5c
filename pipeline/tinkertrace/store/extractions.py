"""Each student's extracted tables, kept so that only students who changed are extracted again."""

import zipfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import BaseFileLock

from tinkertrace.store.files import inherit, lock, remove, replacing
from tinkertrace.store.publication import DamagedError
from tinkertrace_schemas.declare import Table


@dataclass(frozen=True)
class Extractions:
    """One workshop's extractions: a zip of Arrow streams for each student, named by the fingerprint of its input."""

    folder: Path

    def locked(self) -> BaseFileLock:
        return lock(self.folder.with_suffix(".lock"))

    def has(self, fingerprint: str) -> bool:
        return zipfile.is_zipfile(self.folder / fingerprint)

    def save(self, fingerprint: str, tables: Mapping[Table, pl.DataFrame]) -> None:
        with (
            replacing(self.folder / fingerprint, guard=inherit) as temporary,
            zipfile.ZipFile(temporary, "w") as archive,
        ):
            for table, frame in tables.items():
                archive.writestr(table.name, frame.write_ipc_stream(None, compression="zstd").getvalue())

    def load(self, fingerprint: str, table: Table) -> pl.DataFrame:
        try:
            with zipfile.ZipFile(self.folder / fingerprint) as archive:
                is_held = table.name in archive.namelist()
                return pl.read_ipc_stream(archive.read(table.name)) if is_held else table.empty()
        except zipfile.BadZipFile:
            remove(self.folder / fingerprint)
            raise DamagedError("A work file of the store was damaged and has been deleted. Run this again.") from None

    def chunks(self, table: Table, columns: Sequence[str] | None = None) -> list[pl.DataFrame]:
        """One table of each whole extraction."""
        with self.locked():
            names = [path.name for path in self.folder.glob("*") if self.has(path.name)]
            return [self.load(name, table).select(columns or pl.all()) for name in names]

    def keep_only(self, fingerprints: Collection[str]) -> None:
        """Delete the other extractions, and what killed processes left half written."""
        with self.locked():
            for path in self.folder.glob("*"):
                if path.name not in fingerprints:
                    remove(path)
