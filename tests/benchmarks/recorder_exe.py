"""Builds the recorder's .exe under Wine, records with it there, and ingests the result. Needs root."""

import os
import subprocess
import time
from pathlib import Path

import polars as pl

import tinkertrace
from tests.benchmarks.measure import Figure
from tests.conftest import SHARED
from tests.recorder import stand_in
from tests.recorder.screen import virtual_screen
from tests.waiting import wait_for

WINDOWS = SHARED / "tools/windows"
PUPIL = SHARED / "recordings/studio-a/a01"
RUN_BUTTON, BLOCK, CANVAS = (1308, 710), (100, 110), (700, 500)


def run(scratch, quick):
    work = scratch / "work"
    (work / "projects").mkdir(parents=True)
    recorder = Path(__file__).parents[2] / "recorder"
    subprocess.run(["uv", "build", "-q", "--wheel", "--out-dir", work, recorder], check=True)
    wheel = next(work.glob("*.whl"))
    subprocess.run(
        [WINDOWS, "install", "-q", "--reinstall-package", "tinkertrace-recorder", f"{wheel}[exe]"], check=True
    )
    # As in an activated conda environment.
    activated = {**os.environ, "WINEPATH": r"Z:\opt\python\Library\bin"}
    subprocess.run(
        [WINDOWS, "python", "-m", "tinkertrace_recorder.build", "built"], cwd=work, env=activated, check=True
    )
    yield Figure("The folder with the .exe", sum(path.stat().st_size for path in work.glob("built/**/*.*")) / 1e6, "MB")
    # Wine keeps the screen that it started with.
    subprocess.run([WINDOWS, "stop"], cwd=work, check=False)
    yield from _record(work)


def _record(work):
    (work / "stand_in.py").write_bytes(Path(stand_in.__file__).read_bytes())
    (work / "editor.png").write_bytes(min(PUPIL.glob("screenshots/*")).read_bytes())
    (work / "built/tinkertrace-recorder/lesson.toml").write_text(
        "out = '../../spring'\nprojects = '../../projects'\nwindow = 'Editor'\ncodes = ['k17']\ntasks = ['maze']"
    )
    saves = iter(sorted(PUPIL.glob("snapshots/*")))
    (work / "projects/p.llsp3").write_bytes(next(saves).read_bytes())
    launch = "import subprocess; subprocess.run('built/tinkertrace-recorder/tinkertrace-recorder.exe --student k17')"
    with virtual_screen() as screen:
        screen.start(WINDOWS, "python", "stand_in.py", "editor.png", "+200+200", cwd=work)
        left, top, *_ = screen.box(screen.window("Editor"))
        screen.start(WINDOWS, "python", "-c", launch, cwd=work)
        window = screen.window("tinkertrace-recorder")
        wait_for((work / "spring/k17/people.csv").exists, "the recording")
        time.sleep(5)
        for _ in range(3):
            for place, is_down in ((BLOCK, True), (CANVAS, False)):
                screen.move(left + place[0], top + place[1])
                time.sleep(0.4)
                screen.button("left", is_down)
                time.sleep(0.2)
            (work / "projects/p.llsp3").write_bytes(next(saves).read_bytes())
            time.sleep(2)
            screen.click(left + RUN_BUTTON[0], top + RUN_BUTTON[1])
            time.sleep(1)
        screen.keys("Control", "z")
        time.sleep(1)
        x, y, _, height = screen.box(window)
        screen.click(x + 90, y + height - 48)
        try:
            wait_for((work / "spring/k17.zip").exists, "the zip", 30)
        finally:
            subprocess.run([WINDOWS, "stop"], cwd=work, check=False)
    (outcome,) = tinkertrace.ingest(work / "spring", work / "store", workers=0)
    assert not outcome.has_failed, outcome.describe()
    store = tinkertrace.open_store(work / "store")
    is_run = store.table("actions").select(pl.col("action") == "RUN").to_series()
    yield Figure("Runs ingested, of 3", is_run.sum(), "")
    yield Figure("Edits ingested, of 3 saves", (~is_run).sum(), "")
    yield Figure("Undo shortcuts, of 1", (store.table("input_events")["key"] == "ctrl+z").sum(), "")
