import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

from tests.clustering.planted import events_of, plant, ranked_sets
from tinkertrace.clustering import BehaviourOptions, Model, classify, discover
from tinkertrace.clustering.partition import find_partition
from tinkertrace.clustering.together import together
from tinkertrace.errors import UsageError
from tinkertrace.study.behaviours.answers import on_prediction
from tinkertrace_schemas.clustering import CLUSTERING_TABLES

ACTIONS = BehaviourOptions(feature_sets=("A_f",))


def answers(found):
    return dict(found["cluster_status"].select("question", "answer").rows())


def test_planted_styles_are_found_and_named_by_their_outcome(planted, found):
    assert found.clusters["label"].to_list() == [("high", "low")[style] for style in planted.styles[:48]]
    assert set(answers(found).values()) == {"yes"}
    assert found["feature_sets"].filter("is_chosen")["feature_set"].to_list() == ["FOAC_f"]
    assert found["cluster_summary"]["jaccard"].min() > 0.9


def test_the_rules_name_the_planted_behaviours(found):
    signs = {"high": {".measure.": ">", ".move.": "<="}, "low": {".measure.": "<=", ".move.": ">"}}
    rules = found["cluster_rules"].filter(length=1)
    assert set(rules["label"]) == {"high", "low"}
    for label, conditions in rules.select("label", "conditions").rows():
        feature, sign, _ = conditions.split()
        assert [expected for action, expected in signs[label].items() if action in feature] == [sign]


def test_accuracy_is_reported_for_each_tenth_beside_the_baseline(planted, found):
    accuracy = found["cluster_accuracy"].filter(feature_set="FOAC_f", slicing="percent")
    assert accuracy["percent"].to_list() == list(range(10, 101, 10))
    assert set(accuracy["baseline"]) == {np.bincount(planted.styles[:48]).max() / 48}
    assert accuracy["accuracy"][0] < accuracy["accuracy"][-1] >= 0.9
    assert set(found["cluster_confusion"].group_by("feature_set", "percent").agg(pl.sum("students"))["students"]) == {
        48
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"sizes": (20, 16, 12), "favours": ("measure", "move", "remove"), "boost": 4},
        {"sizes": (40, 8)},
        {"sizes": (20, 20), "boost": 1, "tempos": (2, 6)},
    ],
    ids=["three", "uneven", "pace only"],
)
def test_the_search_recovers_styles_without_scores(settings):
    planted = plant(1, **settings)
    best = ranked_sets(planted.events.drop("family", "component"))[0]
    assert adjusted_rand_score(planted.styles, best.partition.labels) >= 0.9
    assert best.structure.is_clear


def test_without_scores_or_structure_clusters_are_unnamed_and_called_doubtful():
    found = discover(plant(sizes=(20, 20), boost=1).events, options=ACTIONS)
    assert found.clusters["cluster"].n_unique() >= 2
    assert found.clusters["label"].is_null().all()
    assert found["cluster_rules"].height
    assert found["cluster_hints"].is_empty()
    assert "no cluster structure" in found.findings[1]
    assert answers(found)["outcome"] == answers(found)["prediction"] == "untested"


def test_a_singleton_is_an_outlier_and_a_tiny_cluster_stays_out_of_later_steps():
    rng = np.random.default_rng(0)
    centres = np.repeat([[0, 0], [30, 0], [0, 60], [500, 500]], [20, 15, 3, 1], axis=0)
    (partition,) = together([find_partition(centres + rng.normal(size=centres.shape), BehaviourOptions(), rng)], 1)
    assert partition.labels.tolist() == [0] * 20 + [1] * 15 + [2] * 3 + [-1]
    assert partition.classes.tolist() == [0] * 20 + [1] * 15 + [-1] * 4


def test_more_students_than_the_sample_are_all_clustered():
    rng = np.random.default_rng(0)
    styles = rng.integers(2, size=1000)
    (partition,) = together(
        [find_partition(rng.normal(10 * styles[:, None], 1, (1000, 3)), BehaviourOptions(k=2), rng)], 1
    )
    assert adjusted_rand_score(styles, partition.labels) == 1


def test_row_order_and_pandas_change_nothing_and_a_student_with_few_events_gets_a_reason():
    planted = plant(sizes=(7, 7), events=60, boost=6)
    events = pl.concat([planted.events, planted.events[:2].with_columns(student=pl.lit("visitor"))])
    first = discover(events, planted.scores, ACTIONS)
    second = discover(events.sample(fraction=1, shuffle=True, seed=0).to_pandas(), planted.scores.reverse(), ACTIONS)
    for table in CLUSTERING_TABLES:
        assert_frame_equal(first.tables[table], second.tables[table], check_exact=True)
    assert first.clusters.select("student", "cluster", "reason").row(-1) == ("visitor", None, "Fewer than 5 events.")


@pytest.mark.parametrize(("students", "reason"), [(0, "needs 8"), (3, "needs 8"), (12, "no cluster structure")])
def test_too_few_or_identical_students_give_a_reason_and_no_model(students, reason):
    same = [(second, "add") for second in range(10)]
    found = discover(events_of(**{f"s{i}": same for i in range(students)}))
    assert found.model is None
    assert found.clusters["cluster"].to_list() == [None] * students
    assert reason in found.findings[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop("timestamp"), "no column `timestamp`"),
        (lambda frame: frame.select("student", "timestamp"), "at least one of the columns"),
        (lambda frame: frame.cast({"timestamp": pl.String}), "Convert it to a datetime"),
        (lambda frame: frame.with_columns(student=None), "no `student`"),
        (lambda frame: frame.with_row_index("score"), "more than one `score`"),
        (lambda frame: frame.drop("action"), "no feature set A_f"),
    ],
)
def test_unusable_events_are_refused_with_the_cause(planted, spoil, message):
    with pytest.raises(UsageError, match=message):
        discover(spoil(planted.events), options=ACTIONS)


def test_an_exact_fit_is_called_so():
    planted = plant(sizes=(7, 7), events=60, boost=6)
    found = discover(planted.events, planted.scores.select("student", score=planted.styles), ACTIONS)
    assert "F(1, 12) is infinite as the fit is exact" in found.findings[2]
    assert found["feature_sets"]["f"].to_list() == [None]


@pytest.mark.parametrize(
    ("r_squared", "is_named", "reason"), [(-0.1, True, "errors no smaller"), (0.3, False, "amount of work")]
)
def test_a_small_p_that_is_no_prediction_has_its_reason(r_squared, is_named, reason):
    prediction = pl.DataFrame({"r_squared": r_squared, "baseline_r_squared": 0.0, "p_value": 0.017})
    answer, text = on_prediction(prediction, is_named, "student")
    assert answer == "no"
    assert reason in text


def test_a_log_without_times_is_clustered_by_its_mix_and_says_what_it_cannot_do(found):
    planted = plant(sizes=(7, 7), events=60, boost=6, gain=3)
    events = planted.events.select("student", "action").with_row_index("seq")
    untimed = discover(events, planted.scores)
    assert untimed.clusters["label"].to_list() == [("high", "low")[style] for style in planted.styles]
    assert untimed["feature_sets"]["feature_set"].to_list() == ["A_f"]
    assert "no times" in untimed.findings[0]
    assert "minutes" not in " ".join(untimed.findings) and "pause_f" not in untimed["cluster_profiles"]["feature"]
    model = Model.from_json(untimed.model.to_json())
    finished = classify(model, events, is_finished=True).students
    assert finished["label"].equals(untimed.clusters["label"]) and finished["minutes"].is_null().all()
    assert not classify(model, events).students["is_reliable"].any()
    with pytest.raises(UsageError, match="these have none"):
        classify(found.model, planted.events.drop("timestamp").with_row_index("seq"))
    with pytest.raises(UsageError, match="which have no times"):
        discover(events, options=BehaviourOptions(feature_sets=("A_fms",)))
