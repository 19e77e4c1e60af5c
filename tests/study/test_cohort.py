from tests.study.logs import QUICK
from tinkertrace.steps.ingest import ingest
from tinkertrace.store.store import Store
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.cohort import load_study, make_study
from tinkertrace.study.fitting import analyze_study
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.markov import VERDICTS
from tinkertrace_schemas.recordings import RECORDINGS, SCORES, WORKSHOPS
from tinkertrace_schemas.timing import STEP_TIMES

SOUND = {
    "workshop": "w",
    "status": "complete",
    **dict.fromkeys(["is_excluded", "has_gap", "is_misaligned"], False),
    **dict.fromkeys(["event_count", "snapshot_count", "screenshot_count", "action_count"], 1),
}


def cohort(recordings, scores=(), moments=None):
    """Each student acts once, at a moment of their own unless `moments` says otherwise."""
    moments = {student: index for index, student in enumerate(recordings)} | (moments or {})
    tables = {
        WORKSHOPS: WORKSHOPS.from_rows([{"workshop": "w", "source": "recordings"}]),
        RECORDINGS: RECORDINGS.from_rows(SOUND | {"student": name} | changes for name, changes in recordings.items()),
        ACTIONS: ACTIONS.from_rows(
            {"workshop": "w", "student": s, "action": "ADDED", "timestamp": at} for s, at in moments.items()
        ),
        SCORES: SCORES.from_rows({"workshop": "w"} | row for row in scores),
    }
    rows = make_study("study", tables).cohort
    return {row["student"]: row for row in rows.iter_rows(named=True)}


def test_each_student_is_left_out_at_the_first_check_that_they_fail():
    recordings = {
        "in": {},
        "failed": {"status": "failed", "reason": "why", "event_count": 0},
        "by hand": {"is_excluded": True, "has_gap": True},
        "blind": {"screenshot_count": 0},
        "askew": {"is_misaligned": True},
        "gap": {"has_gap": True},
        "idle": {"action_count": 0},
        "unscored": {},
    }
    found = cohort(recordings, [{"student": "in", "score": 0.0}])
    assert {student: row["stage"] for student, row in found.items()} == {
        "in": None,
        "failed": "failed",
        "by hand": "excluded by hand",
        "blind": "missing stream",
        "askew": "streams disagree",
        "gap": "long gap",
        "idle": "no actions",
        "unscored": "no score",
    }
    assert [student for student, row in found.items() if row["is_included"]] == ["in", "unscored"]
    assert found["blind"]["reason"].startswith("no screenshots")


def test_a_stream_that_nobody_in_the_study_has_leaves_nobody_out():
    found = cohort({"a": {"screenshot_count": 0}, "b": {"screenshot_count": 0}, "teacher": {"is_excluded": True}})
    assert found["a"]["is_included"] and found["b"]["is_included"]


def test_a_copied_recording_counts_once_and_the_scored_copy_stays():
    found = cohort({"a - Copy": {}, "z": {}}, [{"student": "z", "score": 1.0}], {"a - Copy": 5, "z": 5})
    assert found["z"]["is_included"]
    assert (found["a - Copy"]["stage"], "w/z" in found["a - Copy"]["reason"]) == ("duplicate", True)


def test_task_scores_are_summed_but_a_blank_is_never_zero():
    marks = [("a", "1", 2.0), ("a", "2", 3.0), ("b", "1", 4.0), ("b", "2", None), ("c", "1", None)]
    found = cohort({"a": {}, "b": {}, "c": {}}, [{"student": s, "task": t, "score": v} for s, t, v in marks])
    assert [row["score"] for row in found.values()] == [5, None, None]
    assert found["b"]["reason"].startswith("scored on 1 of 2 tasks")


def test_the_post_test_stands_in_only_where_the_study_has_no_scores():
    post = [{"student": "a", "post": 80.0}]
    assert cohort({"a": {}}, post)["a"]["score"] == 80
    assert cohort({"a": {}, "b": {}}, [*post, {"student": "b", "score": 4.0}])["a"]["score"] is None


def test_the_stratum_is_the_class_if_given_else_the_workshop():
    found = cohort({"a": {}, "b": {}}, [{"student": "a", "class": "7a"}])
    assert [row["stratum"] for row in found.values()] == ["7a", "w"]


def test_a_copy_shares_its_originals_exclusion_and_a_stray_screenshot_excludes_nobody_else():
    blind = {"screenshot_count": 0}
    recordings = {"a": blind | {"is_excluded": True}, "copy": blind, "b": blind, "stray": {"has_gap": True}}
    found = cohort(recordings, moments={"copy": 0})
    assert [student for student, row in found.items() if row["is_included"]] == ["b"]


def test_a_stored_log_whose_times_have_a_doubtful_unit_adds_no_seconds_to_its_study(tmp_path, quick):
    for name, step in (("seconds", 4), ("milliseconds", 700)):
        rows = (f"{name}{n // 10},{n % 10 * step},{'abc'[n % 3]},{n // 10}" for n in range(80))
        (tmp_path / f"{name}.csv").write_text("\n".join(["student,time,action,score", *rows]), encoding="utf-8")
    ingest(tmp_path.glob("*.csv"), tmp_path / "store", workers=0)
    study = load_study(Store.open(tmp_path / "store"), "default")
    results = analyze_study(study, ChainOptions(**QUICK), families=["markov"])
    assert set(results[STEP_TIMES]["mean"]) == {4}
    assert results[VERDICTS]["students"][0] == 16
