"""Looks at a store from outside, as an analyst or an auditor would."""

import zipfile

import polars as pl
from polars.testing import assert_frame_equal

from tinkertrace_schemas.catalogue import WORKSHOP_TABLES


def read(store, table):
    return pl.read_parquet(store / table / "*.parquet")


def assert_same_tables(store, expected):
    for table in WORKSHOP_TABLES:
        assert_frame_equal(read(store, table.name), read(expected, table.name))


def everything_in(store):
    """All names and contents below `store` as one text, with Parquet and work files decoded."""
    parts = []
    for path in sorted(store.rglob("*")):
        parts.append(path.relative_to(store).as_posix())
        if path.is_dir():
            continue
        content = path.read_bytes()
        if content.startswith(b"PAR1"):
            parts += [pl.read_parquet(content).write_json(), str(pl.read_parquet_metadata(path))]
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts += [pl.read_ipc_stream(archive.read(name)).write_json() for name in archive.namelist()]
        else:
            parts.append(content.decode())
    return "\n".join(parts)
