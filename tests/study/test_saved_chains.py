"""A study's saved chains, on new students whose true group is known."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.markov.simulated import MIDNIGHT, frame_of, vary, walk
from tests.study.test_chains import fitted, small
from tinkertrace import markov
from tinkertrace.clustering import Model
from tinkertrace.errors import TinkertraceError
from tinkertrace.sources.logs.vocabulary import EVENTS
from tinkertrace.steps.classify import Models, classify_source
from tinkertrace.study.chains.early_warning import _warned
from tinkertrace.study.chains.saved import SavedChains, score_study, warn
from tinkertrace.study.chains.sequences import first_minutes, task_sequences
from tinkertrace.study.cohort import make_study
from tinkertrace_schemas import markov as tables
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.recordings import SCORES

STUDENTS = 48
WEAK = [f"s{student:02}" for student in range(STUDENTS // 4)]


def lesson(seed, differs_from=0):
    """Twelve minutes, with an action every 5 s. From minute `differs_from`, the weakest quarter repeat themselves."""
    random, chains = np.random.default_rng(seed), np.full((STUDENTS, 3, 3), 1 / 3)
    alike = walk(random, chains, [144] * STUDENTS)
    chains[: len(WEAK)] = 0.1 + 0.7 * np.eye(3)
    state = (
        pl.when(pl.col("order") < 12 * differs_from)
        .then("state")
        .otherwise(walk(random, chains, [144] * STUDENTS)["state"])
    )
    name = pl.format("s{}", pl.col("sequence_id").cast(pl.String).str.zfill(2))
    actions = alike.select(
        student=name,
        seq="order",
        action=state.cast(pl.String),
        timestamp=MIDNIGHT + pl.duration(seconds=5 * pl.col("order")),
    )
    scores = actions.select(pl.col("student").unique().sort()).with_columns(score=pl.int_range(STUDENTS))
    return make_study(
        "s", {ACTIONS: ACTIONS.conform(actions, workshop="w"), SCORES: SCORES.conform(scores, workshop="w")}
    )


def saved_by(results):
    return SavedChains.from_json(results[tables.SAVED_CHAINS]["model"].item())


@pytest.fixture(scope="module")
def saved():
    return saved_by(fitted(lesson(0, differs_from=5), max_clusters=1))


def test_the_warning_holds_only_for_times_at_which_the_groups_differ(saved):
    assert saved.reliable_minutes == (10, 20)


def test_times_in_a_doubtful_unit_are_refused_where_they_decide_a_warning(saved, tmp_path, quick):
    events = lesson(1, differs_from=5).actions.select("student", "action", timestamp=5000 * pl.col("seq"))
    events.write_csv(tmp_path / "new.csv")
    with pytest.raises(TinkertraceError, match="--time-unit"):
        classify_source(Models(chains=saved), tmp_path / "new.csv")
    scores = classify_source(Models(chains=saved), tmp_path / "new.csv", time_unit="ms").scores
    assert set(scores["warning_minutes"]) == {10}


def test_the_chains_score_a_table_that_lacks_what_the_clusters_need(saved, tmp_path, quick):
    clusters = Model.from_json((Path(__file__).parents[1] / "clustering/model-0.1.0.json").read_bytes())
    lesson(1, differs_from=5).actions.select("student", "seq", "action").write_csv(tmp_path / "new.csv")
    with pytest.raises(TinkertraceError, match="these have none"):
        classify_source(Models(clusters), tmp_path / "new.csv")
    found = classify_source(Models(clusters, saved), tmp_path / "new.csv", is_finished=True)
    assert found.students["reason"].str.contains("these have none").sum() == STUDENTS
    assert found.scores.filter(closest="low")["student"].to_list() == WEAK


def test_new_students_are_warned_of_from_the_minutes_that_were_tested_alone(saved):
    actions = lesson(1, differs_from=5).actions
    assert warn(saved, actions.filter(pl.col("seq") < 110), vocabulary=EVENTS).is_empty()
    found = warn(saved, actions, vocabulary=EVENTS)
    assert set(found["minutes"]) == {10} and found.height == STUDENTS
    assert len(set(found.filter("is_warned")["student"]) ^ set(WEAK)) <= 2
    assert found.equals(warn(saved, actions.filter(pl.col("seq") <= 120), vocabulary=EVENTS))
    assert set(warn(saved, actions, MIDNIGHT + timedelta(minutes=20), EVENTS)["minutes"]) == {20}


def test_a_score_is_reliable_only_for_finished_work_in_known_words(saved):
    new = lesson(1, differs_from=5)
    scores = score_study(saved, new, is_finished=True)
    assert scores["is_reliable"].all() and scores.filter(closest="low")["student"].to_list() == WEAK
    assert score_study(saved, new, is_finished=False)["reason"].str.contains("may still be").all(ignore_nulls=False)
    renamed = replace(new, actions=new.actions.with_columns(pl.col("action").replace("0", "zero")))
    doubted = score_study(saved, renamed, is_finished=True).tail(20)
    assert doubted["reason"].str.contains("never seen").all(ignore_nulls=False) and not doubted["is_warned"].count()
    other = score_study(saved, replace(new, actions=new.actions.with_columns(task=pl.lit("7"))), is_finished=True)
    assert other["reason"].str.contains("no chains for this task").all(ignore_nulls=False)


@pytest.mark.parametrize(("hours", "seen"), [((48, 24), "cd"), ((24, 48), "ab"), ((0.1, 0), "ab")])
def test_the_first_minutes_are_those_of_the_earliest_lesson_whatever_its_name(hours, seen):
    times = [MIDNIGHT + timedelta(hours=start, minutes=minute) for start in hours for minute in (0, 1)]
    steps = pl.DataFrame({"recording": [0, 0, 1, 1], "timestamp": times, "action": list("abcd")})
    steps = steps.with_columns(visit="recording").with_row_index("order")
    first = first_minutes(task_sequences(steps, pl.Series([0] * 4), EVENTS), 5)
    assert "".join(first.names(first.codes)) == seen


def test_no_pair_that_points_away_from_the_closest_of_three_groups_is_reliable():
    random, pairs = np.random.default_rng(0), (("x", "y"), ("x", "z"), ("y", "z"))
    texts = ["".join(random.choice(list("abcd"), 12)) for _ in range(106)]
    chains = markov.fit_groups(frame_of(*texts[:6], groups="xxyyzz"))
    actions = frame_of(*texts[6:]).select(student=pl.col("sequence_id").cast(str), seq="order", action="state")
    new = make_study("s", {ACTIONS: ACTIONS.conform(actions, workshop="w")})
    saved = SavedChains(tasks={"all": chains}, warning_task="all", told_apart=pairs)
    own = score_study(saved, new, is_finished=True).filter(
        (pl.col("group_a") == pl.col("closest")) | (pl.col("group_b") == pl.col("closest"))
    )
    assert own["is_reliable"].to_list() == own["assigned"].eq_missing(own["closest"]).to_list()
    assert 0 < own["reason"].str.contains("too close").sum() < 20


def test_the_habits_of_weak_classes_do_not_make_a_warning_look_right():
    random, student = np.random.default_rng(0), pl.col("sequence_id")
    habits = vary(random, np.full((12, 6, 6), 1 / 6), 20)[np.arange(120) % 12]
    is_low = (student % 12 < 4) == (student >= 12)
    frame = walk(random, habits, [100] * 120).with_columns(
        group=pl.when(is_low).then(pl.lit("low")).otherwise(pl.lit("high")), school=student % 12
    )
    as_one, by_class = (_warned(markov.read_sequences(frame, group="group", strata=name)) for name in (None, "school"))
    assert by_class["share_low"] < by_class["baseline"] + 0.15 < as_one["share_low"]


def test_without_a_link_nothing_is_reliable():
    results = fitted(lesson(2, differs_from=12), max_clusters=1)
    assert results[tables.WARNING_MINUTES].is_empty() and not saved_by(results).reliable_minutes
    assert not score_study(saved_by(results), lesson(1), is_finished=True)["is_reliable"].any()


def test_only_students_who_did_every_analysed_task_are_kept_and_the_groups_are_formed_of_them():
    whole = "1: RUN, RUN; 2: RUN, RUN"
    study = small(["1: RUN, RUN", "1: RUN, RUN; 2: RUN; 1: RUN; 2: RUN", *[whole] * 4], score=range(6))
    results = fitted(study, complete_only=True)
    assert results[tables.GROUPS]["student", "group"].rows() == [
        ("s02", "low"),
        ("s03", "middle"),
        ("s04", "middle"),
        ("s05", "high"),
    ]
    assert set(results[tables.VERDICTS]["students_incomplete"]) == {2}
    assert results[tables.TRANSITIONS].filter(pl.col("group").is_null(), task="1")["count"].to_list() == [4, 4]
    assert fitted(study, complete_only=True, tasks=("1",))[tables.GROUPS].height == 6
    nobody = fitted(small(["1: RUN, RUN", "2: RUN, RUN"]), complete_only=True)
    assert "Nobody did every" in nobody[tables.VERDICTS]["reason"][0]


def test_own_matrices_of_a_large_study_are_a_setting(monkeypatch):
    monkeypatch.setattr("tinkertrace.study.chains.fit.MOST_FOR_MATRICES", 3)
    study = small(["1: RUN, RUN, ADDED Motor, RUN"])
    assert fitted(study)[tables.STUDENT_TRANSITIONS].is_empty()
    own = fitted(study, student_matrices=True)[tables.STUDENT_TRANSITIONS]
    assert own["student", "to_state", "probability"].rows() == [
        ("s00", "Run", 1),
        ("s00", "Added Motor", 0.5),
        ("s00", "Run", 0.5),
    ]
