"""Values from R, Weka, scikit-learn and scipy."""

import json
import re

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine

from tests.clustering.planted import plant
from tinkertrace.ancova import Ancova
from tinkertrace.clustering.bins import SortedFeatures
from tinkertrace.clustering.cross_validation import CrossValidation, accuracy_of, cross_validate
from tinkertrace.clustering.events import index_events
from tinkertrace.clustering.features import FeatureSet, common_kinds, informative, measure, scale
from tinkertrace.clustering.hotspot import Parameters, hotspot
from tinkertrace.clustering.indices import Geometry
from tinkertrace.clustering.kmeans import QUICK, THOROUGH, Problem, extend, genetic_kmeans
from tinkertrace.clustering.rules import GRID, Learner
from tinkertrace.clustering.stability import adjusted_rand
from tinkertrace.clustering.together import together
from tinkertrace.null import Null


def test_the_ancova_is_that_of_r(shared):
    data = pl.read_csv(shared / "oracles/data/ancova_anorexia.csv")
    expected = json.loads((shared / "oracles/expected/ancova_anorexia.json").read_text())
    outcomes = Null.of(data["Postwt"], covariates=data.select("Prewt"))
    test = Ancova(outcomes, data["Treat"].rank("dense").to_numpy().astype(int) - 1)
    assert [test.df, test.df_error] == expected["df"]
    assert [test.f, test.p, test.partial_eta_squared] == pytest.approx(
        [expected["F"], expected["p"], expected["partial_eta2"]], rel=1e-9
    )


def test_contrasts_and_adjusted_means_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    clusters, strata, pre = rng.integers(3, size=60), rng.integers(2, size=60), rng.normal(size=60)
    post = pre + clusters + 2 * strata + rng.normal(size=60)
    design = np.column_stack([np.eye(3)[clusters], pre - pre.mean(), strata - strata.mean()])
    weights, (squares,), *_ = np.linalg.lstsq(design, post)
    covariance = np.linalg.inv(design.T @ design) * squares / 55
    test = Ancova(Null.of(pl.Series(post), strata=pl.Series(strata), covariates=pl.DataFrame({"pre": pre})), clusters)
    means, margins = test.adjusted_means()
    assert means == pytest.approx(weights[:3])
    assert margins == pytest.approx(stats.t.ppf(0.975, 55) * np.sqrt(covariance.diagonal()[:3]))
    for contrast in test.contrasts():
        signs = np.eye(5)[contrast.group] - np.eye(5)[contrast.other]
        assert contrast.t == pytest.approx(signs @ weights / np.sqrt(signs @ covariance @ signs))
    ordered = sorted(test.contrasts(), key=lambda contrast: contrast.p_uncorrected)
    holm = np.maximum.accumulate([contrast.p_uncorrected * (3 - i) for i, contrast in enumerate(ordered)])
    assert [contrast.p_holm for contrast in ordered] == pytest.approx(holm)


def test_without_a_pre_test_it_is_an_anova():
    rng = np.random.default_rng(1)
    clusters, score = rng.integers(3, size=40), rng.normal(size=40)
    expected = stats.f_oneway(*(score[clusters == cluster] for cluster in range(3)))
    test = Ancova(Null.of(pl.Series(score)), clusters)
    assert [test.f, test.p] == pytest.approx([expected.statistic, expected.pvalue])


def both_trees(shared, name):
    """Weka's tree and ours, as (depth, attribute, sign, value, members, size). Every observed value is a border."""
    text = (shared / f"oracles/expected/hotspot/{name}.txt").read_text()
    nodes = re.findall(r"^  ((?:\|   )*)(\w+) (<=|>) ([\d.]+) \(.*\[(\d+)/(\d+)\]", text, re.MULTILINE)
    theirs = [(len(bars) // 4, *test, float(value), int(part), int(whole)) for bars, *test, value, part, whole in nodes]
    data = pl.read_csv(shared / f"oracles/data/weka_{name.split('_')[0]}.csv")
    tests = [(c, sign, v) for c in data.columns[:-1] for v in data[c].unique().sort() for sign in ("<=", ">")]
    passes = np.array([(data[c].to_numpy() > v) == (sign == ">") for c, sign, v in tests])
    support, branching, length, improvement = re.findall(r"_[SMLI]([\d.]+)", name)
    is_target = (data["class"] == re.search(r"Target value: (\S+)", text)[1]).to_numpy()
    found = hotspot(
        passes[None],
        np.array([[data.columns.index(column) for column, *_ in tests]]),
        np.ones((1, data.height), bool),
        is_target[None],
        [Parameters(float(support), int(branching), int(length), float(improvement))],
    )
    assert theirs
    return theirs, [
        (node.tests.size - 1, *tests[node.tests.flat[-1]], (node.passed & is_target).sum(), node.passed.sum())
        for node in found
    ]


@pytest.mark.parametrize("settings", ["V1_S0.33_M2_L3_I0.01", "V2_S0.2_M3_L3_I0.05", "V2_S0.33_M2_L3_I0.01"])
def test_hotspot_gives_the_rules_of_weka(shared, settings):
    theirs, ours = both_trees(shared, f"diabetes_{settings}")
    assert ours == theirs


@pytest.mark.parametrize(
    "settings", ["V1_S0.33_M2_L3_I0.01", "V2_S0.33_M2_L3_I0.01", "V2_S0.5_M3_L4_I0.05", "V3_S0.33_M2_L3_I0.01"]
)
def test_where_tests_tie_hotspot_finds_the_segments_of_weka(shared, settings):
    theirs, ours = ([(node[0], *node[-2:]) for node in tree] for tree in both_trees(shared, f"iris_{settings}"))
    assert sorted(ours) == sorted(theirs)


def test_iris_has_the_well_known_entropy_bins():
    values, classes = load_iris(return_X_y=True)
    cuts = SortedFeatures(values, classes).cut(np.ones((1, 150), bool))
    found = [cuts.thresholds[cuts.columns == column].round(2).tolist() for column in range(4)]
    assert found == [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]


@pytest.mark.parametrize("seed", range(4))
def test_training_sets_learnt_together_give_what_each_gives_without_the_others_students(seed):
    rng = np.random.default_rng(seed)
    classes = np.arange(60) % 3
    values = abs(rng.normal(size=(60, 12)) + classes[:, None] * rng.uniform(0, 2, 12)).round(seed % 2)
    values[rng.random(values.shape) < 0.1] = np.nan
    trainings = rng.random((5, 60)) < 0.8
    in_step = Learner(SortedFeatures(values, classes), trainings).predict(GRID)
    for training, predicted in zip(trainings, in_step, strict=True):
        alone = Learner(SortedFeatures(values[training], classes[training]), np.ones((1, training.sum()), bool))
        assert (predicted[:, training] == alone.predict(GRID)[0]).all()
    assert (in_step == classes).mean() > 0.6


@pytest.mark.parametrize(
    "values",
    [np.empty((24, 0)), np.full((24, 2), np.nan), np.zeros((24, 2)), np.arange(24)[:, None] % 2.0],
    ids=["no feature", "never seen", "always zero", "unrelated"],
)
def test_features_that_tell_nothing_give_no_rules_and_the_largest_cluster(values):
    classes = np.repeat([0, 1], [16, 8])
    learner = Learner(SortedFeatures(values, classes), np.ones((1, 24), bool))
    assert learner.rules(Parameters(), np.arange(values.shape[1])) == [[], []]
    assert not cross_validate(values, classes, np.arange(24) % 8).predicted.any()


def test_a_training_set_of_one_cluster_or_of_nobody_does_not_disturb_the_others():
    classes = np.repeat([0, 1], [16, 8])
    values = np.column_stack([np.full(24, np.nan), classes, np.zeros(24)])
    trainings = np.array([classes == 1, classes < 0, classes >= 0])
    one, nobody, everybody = Learner(SortedFeatures(values, classes), trainings).predict(GRID)
    assert not one.any() and not nobody.any() and (everybody == classes).all()


def point_clouds():
    yield load_wine().data
    yield np.random.default_rng(0).normal(size=(96, 10))
    events = index_events(plant(boost=1.5, events=100).events)
    for feature_set in (FeatureSet(events.layers, True), FeatureSet(("action",), False)):
        features = measure(events, feature_set, common_kinds(events, feature_set), 15)
        yield scale(features, informative(features))


@pytest.mark.parametrize("k", [2, 3, 6])
def test_genetic_kmeans_is_no_worse_than_ten_restarts(k):
    for points in point_clouds():
        [((labels,), (inertia,))] = genetic_kmeans([Problem(points @ points.T, (k,), np.random.default_rng(0))])
        assert inertia == pytest.approx(sum(points[labels == i].var(axis=0).sum() * sum(labels == i) for i in range(k)))
        assert inertia <= KMeans(k, n_init=10, random_state=0).fit(points).inertia_ * (1 + 1e-9)


def test_problems_solved_in_step_get_what_each_gets_alone():
    def work(seed):
        rng = np.random.default_rng(seed)
        points = rng.normal(size=(30 + seed % 2, 6))
        for ks in [(2, 3, 4), (3,)][: 1 + seed % 3]:
            labels, _ = yield Problem(points @ points.T, ks, rng, QUICK)
        return labels.tolist(), rng.random()

    assert list(together(map(work, range(8)), students=30)) == list(together(map(work, range(8)), students=10**6))


def test_searches_made_together_keep_to_their_own_k_and_points():
    points, ks, rng = load_wine().data, (2, 3, 5), np.random.default_rng(0)
    subsets = rng.random((3, len(points))) < 0.7
    for k, own, labels, inertia in zip(
        ks, subsets, *genetic_kmeans([Problem(points @ points.T, ks, rng, THOROUGH, subsets)])[0], strict=True
    ):
        best = KMeans(k, n_init=50, random_state=0).fit(points[own])
        assert inertia == pytest.approx(best.inertia_)
        assert metrics.adjusted_rand_score(labels[own], best.labels_) == 1


def test_many_points_are_clustered_as_well_as_by_ten_restarts_even_from_poor_centres():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 4, (4, 8))[rng.integers(4, size=2000)] + rng.normal(size=(2000, 8))
    labels = extend(points, points[:1] + rng.normal(0, 0.01, (4, 8)), rng)
    assert metrics.adjusted_rand_score(labels, KMeans(4, n_init=10, random_state=0).fit(points).labels_) == 1


def test_accuracy_has_wilsons_interval_and_mcnemars_test():
    classes = np.repeat([0, 1], [30, 20])
    predicted = np.repeat([0, 1, 0], [26, 19, 5])
    row = accuracy_of([CrossValidation(classes, predicted, Parameters())], np.arange(50)).row(0, named=True)
    interval = stats.binomtest(41, 50).proportion_ci(method="wilson")
    assert (row["accuracy_low"], row["accuracy_high"]) == pytest.approx(tuple(interval))
    assert row["p_value"] == pytest.approx(stats.binomtest(15, 19, alternative="greater").pvalue)


def test_the_indices_are_the_textbook_ones():
    points = load_iris().data
    fitted = KMeans(4, n_init=1, random_state=0).fit(points)
    labels = fitted.labels_
    indices = Geometry(points @ points.T).indices(labels, 4, fitted.inertia_)
    assert indices.silhouette == pytest.approx(metrics.silhouette_score(points, labels))
    assert indices.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(points, labels))
    first, second = np.triu_indices(150, 1)
    distances = np.linalg.norm(points[first] - points[second], axis=1)
    within = distances[labels[first] == labels[second]]
    least, most = np.sort(distances)[: len(within)].sum(), np.sort(distances)[-len(within) :].sum()
    assert indices.c_index == pytest.approx((within.sum() - least) / (most - least))


def test_kappa_and_adjusted_rand_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    classes = rng.integers(3, size=80)
    validation = CrossValidation(classes, np.where(rng.random(80) < 0.6, classes, 0), Parameters())
    assert accuracy_of([validation], np.arange(80))["kappa"][0] == pytest.approx(
        metrics.cohen_kappa_score(classes, validation.predicted)
    )
    assert adjusted_rand(validation.confusion) == pytest.approx(
        metrics.adjusted_rand_score(classes, validation.predicted)
    )
