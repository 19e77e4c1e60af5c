"""The bare command line, beside a plain Tk window on a virtual screen."""

import sys
import time
from pathlib import Path

import pytest

import tinkertrace
from tests.recorder.screen import virtual_screen
from tests.recorder.test_files import saved
from tests.sources.recordings.vision.scenes import Scene
from tests.waiting import wait_for

pytestmark = pytest.mark.services

RECORDER = (sys.executable, "-m", "tinkertrace_recorder", "--student", "k17", "--window", "Editor")
RUN = (200, 100)


def test_it_records_with_no_lesson_file_and_a_folder_that_comes_later(tmp_path):
    projects, workshop = tmp_path / "projects", tmp_path / "spring"
    Scene().run(*RUN).save(tmp_path / "editor.png")
    with virtual_screen("1280x720") as screen:
        screen.start(sys.executable, Path(__file__).with_name("stand_in.py"), tmp_path / "editor.png", "+50+300")
        screen.window("Editor")
        recorder = screen.start(*RECORDER, "--out", workshop, "--projects", projects, cwd=tmp_path)
        screen.window("tinkertrace-recorder")
        wait_for((workshop / "k17/.heartbeat").exists, "the recording")
        time.sleep(1)
        left, top, *_ = screen.box(screen.window("Editor"))
        projects.mkdir()
        for speed in (1, 2, 3):
            screen.click(left + RUN[0], top + RUN[1])
            time.sleep(0.5)
            (projects / "p.llsp3").write_bytes(saved(speed))
        recorder.terminate()
        assert recorder.wait(60) == 0
    tinkertrace.ingest(workshop, tmp_path / "store", workers=0)
    store = tinkertrace.open_store(tmp_path / "store")
    assert store.table("recordings").select("student", "snapshot_count").rows() == [("k17", 3)]
    assert sorted(store.table("actions")["action"]) == ["MODIFIED"] * 2 + ["RUN"] * 3


def test_a_signal_during_the_imports_ends_it_cleanly(tmp_path):
    with virtual_screen("640x480") as screen:
        recorder = screen.start(*RECORDER, "--out", tmp_path, cwd=tmp_path)
        wait_for(lambda: "_tkinter" in Path(f"/proc/{recorder.pid}/maps").read_text() or any(tmp_path.iterdir()), "Tk")
        recorder.terminate()
        assert recorder.wait(60) == 0
