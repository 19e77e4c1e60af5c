"""How often behaviour discovery is right, on simulated students and on public logs."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from tests.benchmarks.measure import Figure
from tests.clustering.planted import align_outcomes, plant, ranked_sets, shuffled
from tinkertrace.clustering import BehaviourOptions
from tinkertrace.clustering.events import index_events
from tinkertrace.clustering.feature_search import with_outcomes
from tinkertrace.clustering.features import (
    FeatureSet,
    Representation,
    all_feature_sets,
    common_kinds,
    informative,
    measure,
    scale,
)
from tinkertrace.clustering.partition import find_partition
from tinkertrace.clustering.prediction import predict_outcomes
from tinkertrace.clustering.together import together
from tinkertrace_schemas.markov import ALPHA, SIDE_ALPHA

LOGS = Path(__file__).resolve().parents[3] / "shared" / "logs"
THREE = ("measure", "move", "remove")
STYLES = {
    "two styles": {},
    "two faint styles": {"boost": 2},
    "two styles of 80 and 16": {"sizes": (80, 16)},
    "two styles, 24 students": {"sizes": (12, 12)},
    "two styles, 80 events each": {"events": 80, "boost": 4},
    "two styles that differ in pace only": {"boost": 1, "tempos": (2, 6)},
    "three styles": {"sizes": (40, 32, 24), "favours": THREE},
    "four styles": {"sizes": (24,) * 4, "favours": (*THREE, "add"), "boost": 4},
}
NO_STYLES = {
    "students who are alike": {"boost": 1},
    "a bell-shaped continuum": {"leaning": lambda rng, size: rng.normal(0, 0.5, size)},
    "an even continuum": {"leaning": lambda rng, size: rng.uniform(-1, 1, size)},
}


def inertia(trials):
    worse = []
    for seed in range(trials):
        events = index_events(plant(seed, boost=1 + seed % 3).events)
        for feature_set in all_feature_sets(events.layers, ()):
            features = measure(events, feature_set, common_kinds(events, feature_set), 15)
            points, k = scale(features, informative(features)), 2 + len(worse) % 5
            (found,) = together([find_partition(points, BehaviourOptions(k=k), np.random.default_rng(seed))], 1)
            if found:
                peer = KMeans(k, n_init=10, random_state=seed).fit(points[found.labels >= 0])
                worse.append(found.tried[0].inertia > peer.inertia_ * (1 + 1e-9))
    work = f"Inertia above that of scikit-learn's 10 restarts, of {len(worse)} fits"
    yield Figure(work, 100 * np.mean(worse), "%", target="never")


def recovery(trials):
    for name, settings in STYLES.items():
        rands = []
        for seed in range(trials):
            planted = plant(seed, **settings)
            best = ranked_sets(planted.events, planted.scores if seed % 2 else None)[0]
            rands.append(adjusted_rand_score(planted.styles, best.partition.labels))
        yield Figure(f"Adjusted Rand, {name}: mean of {trials}", np.mean(rands), "", target="at least 0.9")
        yield Figure(f"Adjusted Rand, {name}: lowest", min(rands), "")
    for name, settings in NO_STYLES.items():
        claims = [ranked_sets(plant(seed, **settings).events)[0].structure.is_clear for seed in range(2 * trials)]
        yield Figure(f"Called distinct groups, of {len(claims)}: {name}", 100 * np.mean(claims), "%")


def false_names(studies, shuffles):
    for name, settings in (("two styles", {}), ("students who are alike", {"boost": 1})):
        named, uncorrected = [], []
        for seed in range(studies):
            planted = plant(seed, **settings)
            ranked, students = ranked_sets(planted.events), index_events(planted.events).students
            for shuffle in range(seed * shuffles, (seed + 1) * shuffles):
                outcomes = align_outcomes(students, shuffled(planted.scores, shuffle))
                tested = [each for each in with_outcomes(ranked, outcomes, shuffle) if each.ancova]
                named.append(any(each.p_search <= ALPHA for each in tested))
                uncorrected.append(any(each.ancova.p < ALPHA for each in tested))
        work = f"Shuffled scores, {name}, {len(named)} trials: the clusters differ"
        yield Figure(work, 100 * np.mean(named), "%", target="at most 7%")
        yield Figure(f"{work} without the correction for the search", 100 * np.mean(uncorrected), "%")


def leaks(trials):
    """Many weak feature sets and few students are where a choice made outside the folds would show most."""
    layers = [
        ("family", "outcome", "action", "component"),
        ("outcome", "component"),
        ("outcome",),
        ("component",),
        ("action",),
    ]
    sets = [*(FeatureSet(each, False) for each in layers), FeatureSet(("family",), True)]
    ends = []
    for seed in range(trials):
        planted = plant(seed, sizes=(24, 24), boost=1 + seed % 2, events=100)
        events = index_events(planted.events)
        representations = {each: Representation(each, common_kinds(events, each), 15) for each in sets}
        outcomes = align_outcomes(events.students, shuffled(planted.scores, seed))
        ends.append(predict_outcomes(events, representations, outcomes, BehaviourOptions())[-1])
    ends, work = pl.concat(ends), f"Shuffled scores, {trials} trials"
    yield Figure(f"{work}: outcomes rightly predicted", 100 * ends["accuracy"].mean(), "%", target="chance, 50%")
    yield Figure(f"{work}: prediction's p under 0.05", 100 * (ends["p_value"] < ALPHA).mean(), "%", target="at most 7%")


def less_active(trials):
    """A coin decides who scores 1. They work as they did, but less of it is kept."""
    step = pl.int_range(pl.len()).over("student")
    ways = {
        "all is kept": pl.lit(True),
        "the first half of their actions": 2 * step < pl.len().over("student"),
        "what came before half-time": (step < 5) | (pl.col("timestamp") < pl.median("timestamp")),
    }
    for name, file in (("Moodle", "moodle/events.parquet"), ("JUSThink", "justhink/events.csv")):
        if not (path := LOGS / file).exists():
            continue
        log = (pl.read_csv if path.suffix == ".csv" else pl.read_parquet)(path)
        log = log.select("student", "timestamp", "action").with_row_index("seq")
        students = log.select(pl.col("student").unique().sort())
        for way, is_kept in ways.items():
            found = []
            for seed in range(trials):
                scores = students.with_columns(score=np.random.default_rng(seed).permutation(students.height) % 2)
                kept = log.join(scores, on="student", maintain_order="left").filter(is_kept | (pl.col("score") == 0))
                found.append(ranked_sets(kept, scores))
            yield from _rates(f"{name} with scores by coin flip, {way}", found, "at most 7.5%")


def power(trials):
    studies = (plant(seed, sizes=(24, 24), events=120, gain=1.0) for seed in range(trials))
    found = [ranked_sets(each.events.drop("family", "outcome"), each.scores) for each in studies]
    yield from _rates("Two styles of 24 students, one SD apart in outcome", found, "")


def _rates(work, found, target):
    for test, column, level in (
        ("the ANCOVA alone", "p_search", ALPHA),
        ("both tests", "p_value", ALPHA),
        ("both tests", "p_value", SIDE_ALPHA),
    ):
        count = sum(any((getattr(each, column) or 1) <= level for each in ranked) for ranked in found)
        label = f"{work}: {test} at {level}, {count} of {len(found)}"
        yield Figure(label, 100 * count / len(found), "%", target=target * (column == "p_value"))


def run(scratch, quick):
    yield from less_active(1 if quick else 50)
    yield from power(1 if quick else 50)
    yield from false_names(*((1, 5) if quick else (4, 50)))
    yield from leaks(2 if quick else 30)
    yield from recovery(1 if quick else 2)
    yield from inertia(1 if quick else 20)
