"""Most screenshots stay shut, and no run is lost by that, whatever becomes of the window."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import polars as pl
import pytest

from tests.ingestion.test_classrooms import tables_of
from tests.sources.recordings.test_sound_pupils import Pupil
from tests.sources.recordings.vision.scenes import Scene
from tinkertrace.ingestion.opening import open_workshop
from tinkertrace.simulate import simulate_study
from tinkertrace.sources.recordings.actions import runs
from tinkertrace.sources.recordings.actions.alibis import find_alibis
from tinkertrace.sources.recordings.actions.clicks import find_presses
from tinkertrace.sources.recordings.actions.gestures import find_gestures
from tinkertrace.sources.recordings.actions.saves import read_saves
from tinkertrace.sources.recordings.streams import read_streams
from tinkertrace.sources.recordings.workshop import list_student

TIME_US = pl.col("timestamp").dt.epoch("us")


class Lesson:
    def __init__(self, folder):
        (raw,) = simulate_study(folder, students=1, workshops=1, tasks=1, minutes=10)
        workshop = open_workshop(raw, None)
        (student,) = workshop.students
        self.streams = read_streams(workshop.settings, student, list_student(workshop, student))
        self.saves = read_saves(self.streams.snapshots).changed
        truth = pl.read_csv(folder / f"truth/{raw.name}.csv", try_parse_dates=True)
        self.runs_us = truth.filter(action="RUN").select(TIME_US).to_series().to_list()

    def found(self, streams):
        alibis = find_alibis(self.saves, find_gestures(streams.events))
        return runs.find_runs(streams.events, streams.screenshots, alibis=alibis)

    def repainted(self, folder, start_us, end_us, paint):
        """The streams, with the screenshots of that time painted anew."""
        shots, painted = [], {}
        for shot in self.streams.screenshots:
            if start_us <= shot.time_us <= end_us + 50_000:
                if (content := Path(shot.path).read_bytes()) not in painted:
                    painted[content] = str(folder / f"{start_us}-{len(painted)}.jpg")
                    cv2.imwrite(painted[content], paint(cv2.imread(shot.path)))
                shot = shot._replace(path=painted[content])
            shots.append(shot)
        return replace(self.streams, screenshots=shots)

    def moved(self, folder, start_us, end_us, zoom, shift):
        matrix = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]], float)
        streams = self.repainted(folder, start_us, end_us, lambda pixels: cv2.warpAffine(pixels, matrix, (1366, 768)))
        is_moved = TIME_US.is_between(start_us, end_us)
        placed = (pl.when(is_moved).then(pl.col(a) * zoom + by).otherwise(a) for a, by in zip("xy", shift, strict=True))
        return replace(streams, events=streams.events.with_columns(placed))


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    return Lesson(tmp_path_factory.mktemp("lesson"))


def times(found):
    return found.actions.select(TIME_US).to_series().to_list()


def test_most_other_clicks_need_no_screenshot_and_the_verdicts_are_the_same(lesson, monkeypatch):
    everything = runs.find_runs(lesson.streams.events, lesson.streams.screenshots)
    opened, screenshot = [], runs.Screenshot
    monkeypatch.setattr(runs, "Screenshot", lambda file: opened.append(file) or screenshot(file))
    found = lesson.found(lesson.streams)
    assert found.clicks.equals(everything.clicks)
    assert times(found) == lesson.runs_us
    assert len(opened) - len(lesson.runs_us) < (found.clicks.height - len(lesson.runs_us)) / 2


def test_any_single_run_is_found_in_a_window_that_moved_for_it_alone(lesson, tmp_path):
    assert len(lesson.runs_us) >= 6
    for run_us in lesson.runs_us[:8]:
        moved = lesson.moved(tmp_path, run_us - 700_000, run_us, 1, (-700, -400))
        assert times(lesson.found(moved)) == lesson.runs_us


@pytest.mark.parametrize(("zoom", "shift"), [(1, (-40, -30)), (0.6, (20, 30))])
def test_runs_are_found_in_a_window_that_was_moved_or_zoomed_for_a_while(lesson, tmp_path, zoom, shift):
    moved = lesson.moved(tmp_path, lesson.runs_us[1] + 100_000, lesson.runs_us[3], zoom, shift)
    assert times(lesson.found(moved)) == lesson.runs_us


def found_runs(pupil):
    (pupil.folder / "events.csv").write_text("\n".join(pupil.lines))
    return tables_of(pupil.folder.parent)["actions"].filter(action="RUN").height


def test_a_run_is_found_in_a_window_that_lay_beyond_the_palette_just_before_a_block_was_added(tmp_path):
    pupil = Pupil(tmp_path)
    for _ in range(3):
        pupil.run()
    pupil.press((40, 50), (40, 50), 3, Scene().run(40, 50, way=-1))
    pupil.press((90, 20), (300, 180), 3)
    pupil.count += 1
    pupil.save()
    assert found_runs(pupil) == 4


def test_a_shaky_run_in_a_moved_window_is_not_taken_for_the_drag_of_a_late_save(tmp_path):
    pupil = Pupil(tmp_path)
    for _ in range(3):
        pupil.run()
    pupil.add(is_saved=False)
    pupil.press((10, 10), (300, 180), 2)
    pupil.save()
    pupil.press((100, 50), (108, 50), 2, Scene().run(100, 50))
    pupil.count, pupil.time_ms = 2, pupil.time_ms + 1000
    pupil.save()
    assert found_runs(pupil) == 4


def test_clicks_on_a_button_that_is_hidden_for_a_while_are_unknown(lesson, tmp_path):
    first, last = lesson.runs_us[2], lesson.runs_us[4]
    hidden = lesson.repainted(
        tmp_path,
        first - 700_000,
        last,
        lambda pixels: cv2.rectangle(pixels, (1200, 660), (1366, 768), (90, 90, 90), -1),
    )
    found = lesson.found(hidden)
    assert found.clicks.filter(verdict="unknown").select(TIME_US).to_series().to_list() == lesson.runs_us[2:5]
    assert times(found) == lesson.runs_us[:2] + lesson.runs_us[5:]


@pytest.mark.parametrize("quarters", [(0, 2), (1, 3), (2, 4)])
def test_a_display_scaling_that_holds_for_half_of_the_lesson_is_reported(lesson, quarters):
    bounds = [0, *lesson.runs_us[1:-1], 2**62]
    is_scaled = TIME_US.is_between(*(bounds[quarter * (len(bounds) - 1) // 4] + 100_000 for quarter in quarters))
    scaled = (pl.when(is_scaled).then(pl.col(axis) / 1.25).otherwise(axis) for axis in "xy")
    found = lesson.found(replace(lesson.streams, events=lesson.streams.events.with_columns(scaled)))
    assert found.is_misaligned and "scale = 1.25" in found.problems[0].message


def test_with_several_screenshots_damaged_none_is_taken_on_trust(lesson, tmp_path):
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    shots = lesson.streams.screenshots
    shots = [
        *shots[: len(shots) // 2],
        *(shot._replace(path=tmp_path / "cut.png") for shot in shots[len(shots) // 2 :]),
    ]
    found = lesson.found(replace(lesson.streams, screenshots=shots))
    assert found.problems == runs.find_runs(lesson.streams.events, shots).problems
    assert "damaged_screenshot" in [problem.code for problem in found.problems]


@pytest.mark.parametrize("name", ["messy-a", "scratch-a"])
def test_no_true_run_of_the_real_editor_has_an_alibi_however_late_the_saves(shared, name):
    workshop = open_workshop(shared / "recordings" / name, None)
    truth = pl.read_csv(shared / f"recordings/truth/{name}.csv", try_parse_dates=True).filter(action="RUN")
    for student in workshop.students:
        streams = read_streams(workshop.settings, student, list_student(workshop, student))
        true_us = truth.filter(student=student).select(up_us=TIME_US)
        presses = set(find_presses(streams.events).join(true_us, on="up_us")["down_us"])
        assert len(presses) == true_us.height
        for late_us in (0, 400_000, 3_000_000):
            saves = read_saves([save._replace(time_us=save.time_us + late_us) for save in streams.snapshots])
            alibis = find_alibis(saves.changed, find_gestures(streams.events))
            assert not [press for press in presses & alibis.keys() if presses.issuperset(alibis[press])]
