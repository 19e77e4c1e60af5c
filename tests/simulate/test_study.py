"""The simulator is checked by reading its files with the standard library and OpenCV, not the product's readers."""

import csv
import io
import json
import math
import subprocess
import sys
import zipfile
from bisect import bisect
from datetime import datetime
from itertools import pairwise

import cv2
import polars as pl
import pytest

from tinkertrace import markov
from tinkertrace.errors import UsageError
from tinkertrace.simulate import Plan, planted_transitions, simulate_study, true_tables
from tinkertrace.simulate.screen import RUN, RUN_RADIUS, ZOOM
from tinkertrace.simulate.study import written_paths
from tinkertrace.sources.recordings.vocabulary import BLOCKS
from tinkertrace.study.sequences import with_states
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.recordings import SCORES

PLAN = Plan(students=2, tasks=6, minutes=60, workshops=1, seed=3)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    simulate_study(folder, PLAN)
    return folder


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [{**row, "ms": round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000)} for row in rows]


def recordings(study):
    for workshop in (study / "raw").iterdir():
        truth = read_csv(study / "truth" / f"{workshop.name}.csv")
        for folder in filter(lambda path: path.is_dir(), workshop.iterdir()):
            yield folder, [row for row in truth if row["student"] == folder.name]


def read_blocks(path):
    with zipfile.ZipFile(path) as outer, zipfile.ZipFile(io.BytesIO(outer.read("scratch.sb3"))) as inner:
        return json.loads(inner.read("project.json"))["targets"][1]["blocks"]


def edits_with_their_saves(folder, truth):
    saves = sorted((folder / "snapshots").iterdir())
    times, programs = [int(path.stem) for path in saves], [read_blocks(path) for path in saves]
    for edit in (row for row in truth if row["action"] != "RUN"):
        after = bisect(times, edit["ms"])
        yield edit, programs[after - 1], programs[after]


def test_each_true_edit_is_what_its_two_snapshots_show(study):
    seen = set()
    for folder, truth in recordings(study):
        for edit, before, after in edits_with_their_saves(folder, truth):
            ids, root = set(json.loads(edit["block_ids"])), edit["root_block_id"]
            old, new = ({key for key, block in blocks.items() if not block["shadow"]} for blocks in (before, after))
            assert new - old == (ids if edit["action"] == "ADDED" else set())
            assert old - new == (ids if edit["action"] == "REMOVED" else set())
            assert before != after
            if edit["action"] == "MODIFIED":
                (changed,) = (key for key in after if after[key] != before[key])
                assert root == (after[changed]["parent"] if after[changed]["shadow"] else changed)
            seen.add(edit["action"])
    assert seen == {"ADDED", "REMOVED", "MOVED", "MODIFIED"}


def test_a_stack_moves_as_far_as_the_mouse_dragged_it(study):
    errors = []
    for folder, truth in recordings(study):
        buttons = [event for event in read_csv(folder / "events.csv") if event["button"]]
        drags = {up["ms"]: (down, up) for down, up in pairwise(buttons)}
        for edit, before, after in edits_with_their_saves(folder, truth):
            old, new = (blocks.get(edit["root_block_id"], {}) for blocks in (before, after))
            if edit["action"] == "MOVED" and old["topLevel"] and new["topLevel"]:
                down, up = drags[edit["ms"]]
                errors += [abs(int(up[axis]) - int(down[axis]) - ZOOM * (new[axis] - old[axis])) for axis in "xy"]
    assert len(errors) > 20
    assert max(errors) <= 1


def test_runs_are_exactly_the_clicks_on_the_button_and_other_clicks_land_on_yellow_too(study):
    look_alikes = 0
    for folder, truth in recordings(study):
        events = read_csv(folder / "events.csv")
        assert all(first["ms"] < second["ms"] for first, second in pairwise(events))
        screenshots = sorted((folder / "screenshots").iterdir())
        buttons = [{**event, "at": (int(event["x"]), int(event["y"]))} for event in events if event["button"]]
        runs = []
        for down, up, screenshot in zip(buttons[::2], buttons[1::2], screenshots[::2], strict=True):
            if max(math.dist(down["at"], RUN), math.dist(up["at"], RUN)) < RUN_RADIUS:
                runs.append(up["ms"])
            elif down["at"] == up["at"] and look_alikes < 3:
                x, y = down["at"]
                around = cv2.imread(str(screenshot))[y - 6 : y + 6, x - 6 : x + 6]
                look_alikes += cv2.inRange(around, (0, 190, 240), (10, 220, 255)).any()
        assert runs == [row["ms"] for row in truth if row["action"] == "RUN"]
    assert look_alikes == 3


def test_the_true_tables_are_the_same_with_and_without_files(study):
    written = [(row["student"], row["ms"], row["action"]) for _, truth in recordings(study) for row in truth]
    unwritten = true_tables(PLAN)[ACTIONS].select("student", pl.col("timestamp").dt.epoch("ms"), "action")
    assert unwritten.rows() == sorted(written)


def test_the_demo_knows_which_paths_are_the_simulators(study):
    found = {path for path in study.rglob("*") if path.suffix not in (".png", ".llsp3")}
    assert {path.relative_to(study).as_posix() for path in found} == written_paths(PLAN)


def test_a_seed_fixes_every_byte(tmp_path):
    def contents(name, seed):
        simulate_study(tmp_path / name, students=2, tasks=1, minutes=2, seed=seed)
        files = (path for path in (tmp_path / name).rglob("*") if path.is_file())
        return {path.relative_to(tmp_path / name): path.read_bytes() for path in files}

    assert contents("a", 1) == contents("b", 1) != contents("c", 2)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_planted_transitions_are_notable_in_a_study_of_the_demos_size(seed):
    plan = Plan(seed=seed)
    tables = true_tables(plan)
    groups = tables[SCORES].select("student", group=markov.split_by_score(tables[SCORES]["score"], 0.25))
    for task, _, source, target, group in planted_transitions(plan).rows():
        actions = tables[ACTIONS].filter(task=task).join(groups, on="student").with_columns(sequence_id="student")
        frame = with_states(actions, BLOCKS).rename({"seq": "order"})
        compared = markov.compare(
            frame, state=list(BLOCKS.states), groups=["high", "low"], strata="workshop", permutations=999
        )
        cell = compared.residuals.filter(from_state=source, to_state=target).row(0, named=True)
        assert cell["p_familywise"] <= 0.05 / plan.tasks
        assert (cell["residual_diff"] > 0) == (group == "high")


def test_the_simulator_shares_no_code_with_the_extraction():
    code = "import sys, tinkertrace.simulate.study; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[1] for name in loaded if name.startswith("tinkertrace.")} == {
        "simulate",
        "errors",
        "workers",
        "garbage",
    }


@pytest.mark.parametrize(
    "size", [{"students": 0}, {"students": 1}, {"tasks": 0}, {"minutes": 2}, {"minutes": 1e9}, {"minutes": math.nan}]
)
def test_an_impossible_size_is_refused(size):
    with pytest.raises(UsageError):
        Plan(**size)


def test_existing_recordings_are_not_written_over(study):
    with pytest.raises(UsageError, match="already holds"):
        simulate_study(study, PLAN)
