"""The recorder beside the real editor engine, on a virtual screen."""

import csv
import io
import json
import runpy
import signal
import sys
import time
import zipfile

import numpy as np
import polars as pl
import pytest
from PIL import Image

import tinkertrace
from tests.recorder.pupil import HUB, PROJECT_TITLE, TITLE, editor, install_rig, project_file
from tests.recorder.screen import virtual_screen
from tests.waiting import wait_for

pytestmark = pytest.mark.services

RECORDER = (sys.executable, "-m", "tinkertrace_recorder")
PAUSE, STOP, NEXT_TASK = (40, 20), (120, 20), (120, 52)
PASSWORD, SECRET_COLOUR = "hunter2zq", (1, 254, 129)
OTHER_WINDOW = f"""
import tkinter as tk
root = tk.Tk()
root.title("Mail")
root.geometry("600x400+500+350")
root.attributes("-topmost", True)
typed = tk.Text(root, background="#{bytes(SECRET_COLOUR).hex()}")
typed.pack(fill="both", expand=True)
typed.bind("<Return>", lambda _: print(typed.get("1.0", "end").strip(), flush=True))
root.mainloop()
"""


@pytest.fixture(scope="module")
def rig(shared, tmp_path_factory):
    return install_rig(shared, tmp_path_factory.mktemp("rig"))


def start_recorder(screen, *arguments, **options):
    process = screen.start(*RECORDER, *arguments, **options)
    window = screen.window("tinkertrace-recorder")
    time.sleep(1.5)
    return process, window


def press(screen, window, place):
    """A button of the recorder's window, held until the window has shown that the editor lost the focus."""
    left, top, _, _ = screen.box(window)
    screen.click(left + place[0], top + place[1], hold=0.8)
    time.sleep(0.6)


def contents(data):
    """The bytes, and those of all that they hold if they are a zip."""
    yield data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from contents(archive.read(name))


def scored(shared, store, truth, student, folder):
    with (folder / "spring.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["student", "timestamp", "action", "root_block_id", "root_opcode", "block_ids", "gesture"])
        for row in truth:
            when, ids = row["timestamp"].isoformat(), json.dumps(row["ids"])
            rows.writerow([student, when, row["action"], row["root"], row["opcode"], ids, row["gesture"]])
    return runpy.run_path(str(shared / "tools/score_actions.py"))["score"](store, folder / "spring.csv")


def test_a_lesson_with_a_second_window_and_a_crash(shared, rig, tmp_path):
    projects, workshop, share = (tmp_path / name for name in ("projects", "spring", "share"))
    projects.mkdir()
    (tmp_path / "lesson.toml").write_text(
        f"out = 'spring'\nmirror = 'share'\nprojects = 'projects'\nwindow = '{TITLE}'\n"
        "codes = ['k17', 'k18']\ntasks = ['maze', 'lift']\n"
    )
    arguments = ["--lesson", tmp_path / "lesson.toml", "--student", "K18", "--student", "k17"]
    classmate = {"targets": [{"blocks": {"a": {"opcode": "a_classmates_block", "topLevel": True, "x": 0, "y": 0}}}]}
    (projects / "Other.llsp3").write_bytes(project_file(json.dumps(classmate), "2026-01-01"))

    with virtual_screen() as screen, editor(screen, rig, projects, seed=5) as pupil:
        recorder, window = start_recorder(screen, *arguments)
        (projects / "Other.llsp3").write_bytes(project_file(json.dumps(classmate, indent=1), "2026-01-01"))
        pupil.run()
        pupil.work(35)

        mail = screen.start(sys.executable, "-c", OTHER_WINDOW, stdout=-1, text=True)
        screen.window("Mail")
        time.sleep(1)
        away_from = time.time()
        screen.click(800, 500)
        for key in (*PASSWORD, "Enter"):
            screen.keys(key)
        screen.click(700, 600, "right")
        assert mail.stdout.readline().strip() == PASSWORD
        time.sleep(0.3)
        away_until = time.time()
        pupil.run()
        mail.kill()
        pupil.run()

        time.sleep(1)
        recorder.kill()
        recorder.wait()
        share.mkdir()
        recorder, window = start_recorder(screen, *arguments)
        press(screen, window, NEXT_TASK)
        pupil.work(35)
        pupil.run()
        recorder.send_signal(signal.SIGTERM)
        assert recorder.wait(60) == 0

    store = tmp_path / "store"
    (outcome,) = tinkertrace.ingest(workshop, store, workers=0)
    assert (outcome.student_count, outcome.partial_count, outcome.failed_count) == (1, 0, 0), outcome.describe()
    score = scored(shared, store, pupil.truth, "k17+k18", tmp_path)
    print(score)
    assert score["edit_f1"] >= 0.98 and score["run_f1"] == 1, score
    tables = tinkertrace.open_store(store)
    assert tables.table("people")["person"].to_list() == ["k17", "k18"]
    assert tables.table("actions")["task"].unique(maintain_order=True).to_list() == ["maze", "lift"]

    seconds = pl.col("timestamp").dt.epoch("ms") / 1000
    events = tables.table("input_events").filter(pl.col("event") != "mouse_move")
    assert events.filter(seconds.is_between(away_from, away_until)).is_empty()
    files = [path for path in workshop.rglob("*") if path.is_file() and not path.name.startswith(".")]
    secrets = [text.encode() for text in (PASSWORD, HUB, PROJECT_TITLE, "classmates", "voice", str(tmp_path))]
    assert not [
        secret for path in files for data in contents(path.read_bytes()) for secret in secrets if secret in data
    ]
    pictures = (np.asarray(Image.open(path).convert("RGB"), int) for path in workshop.glob("*/screenshots/*"))
    assert not any((abs(picture - SECRET_COLOUR).max(axis=2) < 12).any() for picture in pictures)

    own = {path.relative_to(workshop).as_posix(): path.read_bytes() for path in files if path.suffix != ".zip"}
    copied = {path.relative_to(share).as_posix(): path.read_bytes() for path in share.rglob("*.*")}
    assert copied.pop("k17+k18/.heartbeat").startswith(b"stopped ")
    assert copied == own
    with zipfile.ZipFile(workshop / "k17+k18.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == own


def test_the_window_starts_pauses_and_cannot_be_put_away(rig, tmp_path):
    def clicks():
        time.sleep(1.5)
        return sum(log.read_text().count("mouse_down") for log in tmp_path.glob("out/*/events-*.csv"))

    (tmp_path / "lesson.toml").write_text(f"out = 'out'\nprojects = '.'\nwindow = '{TITLE}'\ncodes = ['k17']")
    with virtual_screen() as screen, editor(screen, rig, tmp_path, seed=1) as pupil:
        _, window = start_recorder(screen, cwd=tmp_path)
        for key in ("k", "1", "Enter"):
            screen.keys(key)
        time.sleep(1)
        assert not (tmp_path / "out").exists()
        for key in ("7", "Enter"):
            screen.keys(key)
        wait_for((tmp_path / "out/k17/people.csv").exists, "the recording")
        time.sleep(1.5)
        pupil.run()
        assert clicks() == 1
        press(screen, window, PAUSE)
        pupil.run()
        assert clicks() == 1
        press(screen, window, PAUSE)
        screen.xdotool("windowminimize", window)
        time.sleep(1.5)
        assert screen.window("tinkertrace-recorder") == window
        pupil.run()
        assert clicks() == 2
        assert next(tmp_path.glob("out/*/events-*.csv")).read_text().count(",pause,") == 1
        press(screen, window, STOP)
        wait_for((tmp_path / "out/k17.zip").exists, "the zip")


@pytest.mark.parametrize("clicks_run", [True, False])
def test_the_self_test_passes_only_once_all_is_seen(rig, tmp_path, clicks_run):
    with virtual_screen() as screen, editor(screen, rig, tmp_path, seed=1) as pupil:
        test, _ = start_recorder(screen, "--self-test", "--projects", tmp_path, "--window", TITLE, stdout=-1, text=True)
        pupil.do({"intent": "edit", "at": {"x": 900, "y": 500}})
        pupil.keys("5")
        while not pupil.truth:
            if (plan := pupil.ask("plan", False))["intent"].startswith("add_"):
                pupil.do(plan)
        if clicks_run:
            pupil.run()
        time.sleep(1.5)
        test.terminate()
        assert ("NOT SEEN: Click the run button" in test.communicate(timeout=60)[0]) != clicks_run
        assert (test.returncode == 0) == clicks_run
