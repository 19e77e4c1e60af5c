"""Whatever breaks, readers never see a broken file, and the next run gives the clean result."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl
import psutil
import pytest
from loky import wrap_non_picklable_objects

from tests.stores import assert_same_tables, read
from tests.waiting import wait_for
from tinkertrace.ingestion.outcome import State
from tinkertrace.steps import ingest as ingest_module
from tinkertrace.steps.ingest import ingest
from tinkertrace.store.store import Store
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.recordings import RECORDINGS

pytestmark = pytest.mark.usefixtures("quick")
posix = pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")


def start(*arguments):
    command = [sys.executable, "-m", "tinkertrace", *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


wait_until = partial(wait_for, pause=0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_kill_at_any_moment_leaves_whole_files_of_one_generation(spring, store, tmp_path, monkeypatch):
    shutil.rmtree(spring / "cleo-marsh")
    stops = []

    def stopping(change):
        """A copy made just before each change to the store is what `kill -9` would have left at that moment."""

        def changing(*arguments, **options):
            stops.append(shutil.copytree(store, tmp_path / f"stop{len(stops)}"))
            return change(*arguments, **options)

        return changing

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "rmdir"):
            patch.setattr(os, name, stopping(getattr(os, name)))
        ingest(spring, store, replace=True, workers=0)

    student_counts = []
    for stop in stops:
        assert all(pl.read_parquet(path).width for path in stop.glob("*/*.parquet"))
        opened = Store.open(shutil.copytree(stop, stop.with_suffix(".read")))
        students = set(opened.read(ACTIONS)["student"])
        assert students == set(opened.read(RECORDINGS)["student"])
        student_counts.append(len(students))
    assert [count for count, _ in itertools.groupby(student_counts)] == [3, 2]

    for stop in stops[::7]:
        ingest(spring, stop, replace=True, workers=0)
        assert_same_tables(stop, store)
        assert not list(stop.rglob("*.part"))


@pytest.mark.parametrize("stop", ["kill", pytest.param("interrupt", marks=[pytest.mark.services, posix])])
def test_a_stopped_run_leaves_no_worker_and_the_next_run_converges(original, clean, tmp_path, stop):
    process = start("ingest", original, "--out", tmp_path / "new")
    wait_until(lambda: list(tmp_path.glob("new/_work/workshops/*/extractions/*")))
    workers = process.children(recursive=True)
    process.kill() if stop == "kill" else process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[0]
    assert workers
    wait_until(lambda: all(map(has_ended, workers)))
    ingest(original, tmp_path / "new", workers=0)
    assert_same_tables(tmp_path / "new", clean)


@pytest.mark.parametrize("files_that_fit", [0, 4, 14])
def test_a_full_disk_keeps_the_stored_data(original, store, clean, monkeypatch, files_that_fit):
    written = itertools.count()

    def fsync(descriptor):
        if next(written) >= files_that_fit:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        (outcome,) = ingest(original, store, force=True, workers=0)
    assert "No space" in outcome.error
    assert_same_tables(store, clean)
    assert not list(store.rglob("*.part"))
    assert not ingest(original, store, workers=0)[0].has_failed


def test_a_crashed_worker_fails_only_the_student_that_crashes_it_every_time(original, clean, tmp_path, monkeypatch):
    extract_student = ingest_module.extract_student

    def crashing(store, workshop, recording):
        has_crashed = Path(tmp_path, recording.student)
        if recording.student == "ben-okafor" or (recording.student == "ana-horvat" and not has_crashed.exists()):
            has_crashed.touch()
            os._exit(139)
        return extract_student(store, workshop, recording)

    with monkeypatch.context() as patch:
        patch.setattr(ingest_module, "extract_student", wrap_non_picklable_objects(crashing))
        (outcome,) = ingest(original, tmp_path / "new", workers=2)
    assert outcome.failed_count == 1 and "died" in outcome.failures[0]
    assert set(read(tmp_path / "new", "actions")["student"]) == {"ana-horvat", "cleo-marsh"}
    ingest(original, tmp_path / "new", workers=0)
    assert_same_tables(tmp_path / "new", clean)


def test_a_passing_fault_never_takes_the_place_of_stored_rows(spring, store, clean, tamper):
    def drop_the_share(tables):
        raise OSError(errno.EIO, "Input/output error", str(spring / "ben-okafor/events.csv"))

    tamper("ben-okafor", drop_the_share)
    (outcome,) = ingest(spring, store, workers=0)
    assert outcome.state == State.REFUSED
    assert "events.csv: Input/output error" in outcome.error
    assert_same_tables(store, clean)


@pytest.mark.services
def test_two_runs_on_one_store_give_the_clean_result(original, clean, tmp_path):
    runs = [start("ingest", original, "--out", tmp_path / "new", "--force", "--workers", 1) for _ in range(2)]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    assert_same_tables(tmp_path / "new", clean)
    assert Store.open(tmp_path / "new").workshop("spring").is_whole()
