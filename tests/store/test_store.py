import json
import os

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from tinkertrace.errors import TinkertraceError, UsageError
from tinkertrace.store import files
from tinkertrace.store.publication import DamagedError
from tinkertrace.store.store import Store
from tinkertrace_schemas.catalogue import FORMAT_VERSION, WORKSHOP_TABLES
from tinkertrace_schemas.recordings import SCORES, WORKSHOPS


def publish(store, workshop, score=1.0, study="default"):
    tables = {
        SCORES: SCORES.from_rows([{"workshop": workshop, "student": "007", "score": score}]),
        WORKSHOPS: WORKSHOPS.from_rows([{"workshop": workshop, "study": study}]),
    }
    publication = store.workshop(workshop)
    with publication.locked():
        with publication.staging("fingerprint") as write:
            for table in WORKSHOP_TABLES:
                write(table, [tables.get(table, table.empty())])
        publication.publish()


@pytest.fixture
def store(tmp_path):
    made = Store.create(tmp_path / "store")
    publish(made, "2026")
    return made


def test_analysts_tools_read_a_table_of_several_workshops(store):
    publish(store, "Čakovec [b] v1.2")
    folder = store.path / "scores"
    expected = [("2026", "007"), ("Čakovec [b] v1.2", "007")]
    assert store.read(SCORES).select("workshop", "student").rows() == expected
    assert pl.read_parquet(folder / "*.parquet").select("workshop", "student").rows() == expected
    assert list(pd.read_parquet(folder)[["workshop", "student"]].itertuples(index=False)) == expected
    assert duckdb.read_parquet(str(folder / "*.parquet")).select("workshop", "student").fetchall() == expected
    assert pq.read_schema(folder / "2026.parquet").field("pre").metadata[b"description"] == b"The pre-test score."


def test_a_file_of_another_generation_is_never_read(store):
    old = (store.path / "scores/2026.parquet").read_bytes()
    publish(store, "2026", score=2.0)
    (store.path / "scores/2026.parquet").write_bytes(old)
    with pytest.raises(DamagedError, match="Ingest that workshop again"):
        store.read(SCORES)


def test_reading_starts_over_when_a_workshop_is_published_meanwhile(store):
    def read_twice():
        first = store.read(SCORES)["score"].item()
        if first == 1:
            publish(store, "2026", score=2.0)
        return first, store.read(SCORES)["score"].item()

    assert store.steadily(read_twice) == (2, 2)


def test_a_change_is_seen_though_the_file_keeps_its_size_and_times(store):
    path = store.path / "workshops/2026.parquet"
    assert store.studies() == {"default": ["2026"]}
    before, state, old = store.data_version(["2026"]), path.stat(), store.workshop("2026").stamp().generation
    path.write_bytes(path.read_bytes().replace(old.encode(), b"0" * len(old)))
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
    assert store.data_version(["2026"]) != before
    assert not store.workshop("2026").is_whole()
    publish(store, "2026", study="pilot")
    assert store.studies() == {"pilot": ["2026"]}


@pytest.mark.parametrize("kept", [0, 3, 100, -1])
def test_a_file_that_is_cut_short_is_damaged(store, kept):
    path = store.path / "workshops/2026.parquet"
    assert store.studies()
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(DamagedError, match="Ingest that workshop again"):
        store.studies()


def test_a_changed_byte_is_not_read_as_data(store):
    path = store.path / "scores/2026.parquet"
    path.write_bytes(path.read_bytes().replace(b"\3\0\0\x00007", b"\3\0\0\x00008", 1))
    with pytest.raises(DamagedError, match="--force"):
        store.read(SCORES)


def test_a_newer_format_is_refused(store, monkeypatch):
    monkeypatch.setattr(files, "FORMAT_VERSION", FORMAT_VERSION + 1)
    publish(store, "later")
    with pytest.raises(TinkertraceError, match="Upgrade tinkertrace"):
        store.read(SCORES)
    (store.path / "store.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1, "salt": []}))
    with pytest.raises(TinkertraceError, match="Upgrade tinkertrace"):
        Store.create(store.path)


def test_a_folder_with_someone_elses_report_is_not_taken_for_a_store(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(UsageError, match="is not a store"):
        Store.create(tmp_path)
