"""How well discovery predicts the outcomes of students it has never seen.

Each fold repeats everything on the other folds: scaling, clustering, the choice of k and of a feature set, the
ANCOVA, bins and rules. A held-out student is then classified, and predicted to score as their cluster did.
"""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import polars as pl
from scipy.special import stdtr

from tinkertrace.clustering.arrays import OUTLIER, SAMPLE_SIZE, Floats, Integers, sum_by
from tinkertrace.clustering.bins import SortedFeatures
from tinkertrace.clustering.cross_validation import FOLDS, PERCENTS, can_fold, deal_folds
from tinkertrace.clustering.events import Events
from tinkertrace.clustering.feature_search import cluster, rank, with_length, with_outcomes
from tinkertrace.clustering.features import FeatureSet, Representation
from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.clustering.outcomes import Outcomes
from tinkertrace.clustering.rules import GRID, Learner
from tinkertrace.clustering.together import together
from tinkertrace.holm import holm

FEWEST_PREDICTED = 2 * FOLDS


def predict_outcomes(
    events: Events, representations: Mapping[FeatureSet, Representation], outcomes: Outcomes, options: BehaviourOptions
) -> pl.DataFrame | None:
    """A row for each slice of time, or None with too few outcomes."""
    rng = np.random.default_rng(options.seed)
    # Where there are too many students, those with an outcome go first.
    students = np.sort(np.lexsort((rng.random(events.size), np.isnan(outcomes.values)))[:SAMPLE_SIZE])
    events, outcomes = events.of(students), outcomes.of(students)
    is_scored = ~np.isnan(outcomes.values)
    if (
        is_scored.sum() < FEWEST_PREDICTED
        or not can_fold(events.units[is_scored])
        or not np.ptp(outcomes.values[is_scored])
    ):
        return None
    folds = deal_folds(np.where(is_scored, outcomes.strata, -1), events.units, rng)
    baseline, predicted = held_out_predictions(events, representations, outcomes, folds, options)
    rows = [
        {
            "percent": percent,
            **_assess(outcomes.values[is_scored], baseline[is_scored], values[is_scored], events.units[is_scored]),
        }
        for percent, values in zip(PERCENTS, predicted, strict=True)
    ]
    return pl.DataFrame(rows).with_columns(p_holm=holm(pl.col("p_value")))


def held_out_predictions(
    events: Events,
    representations: Mapping[FeatureSet, Representation],
    outcomes: Outcomes,
    folds: Integers,
    options: BehaviourOptions,
) -> tuple[Floats, Floats]:
    """Each student's outcome as predicted without clusters, and, by slice and student, with them."""
    whole = {each: representation.whole(events) for each, representation in representations.items()}
    is_scored = ~np.isnan(outcomes.values)
    baseline, predicted = np.full(events.size, np.nan), np.full((len(PERCENTS), events.size), np.nan)

    @lru_cache(1)
    def beginnings(feature_set: FeatureSet) -> list[Floats]:
        return [representations[feature_set].first_percent(events, percent).values for percent in PERCENTS]

    for fold in range(FOLDS):
        training, tested = np.flatnonzero(folds != fold), np.flatnonzero((folds == fold) & is_scored)
        known = outcomes.of(training)
        fitted = training[known.scored]
        predicted[:, tested] = baseline[tested] = outcomes.expected(fitted, outcomes.values[fitted])[tested]
        found = (cluster(each.of(training), len(whole), options, is_thorough=False) for each in whole.values())
        candidates = list(filter(None, together(found, events.size)))
        usable = [each for each in with_outcomes(candidates, known, options.seed) if each.ancova]
        judged = (with_length(each, whole[each.feature_set].of(training), options.seed) for each in rank(usable))
        best = next((each for each in judged if each.is_supported() or not each.is_by_length), None)
        if best is None or (test := best.ancova) is None:
            continue
        effects = np.zeros(best.partition.usable)
        effects[test.groups] = test.effects()
        rest = outcomes.expected(fitted[test.rows], test.values - test.effects()[test.member_of])[tested]
        classes = np.full(events.size, OUTLIER)
        classes[training] = best.partition.classes
        learners = [
            Learner(SortedFeatures(values[:, best.columns], classes), (classes != OUTLIER)[None])
            for values in beginnings(best.feature_set)
        ]
        predicted[:, tested] = rest + effects[Learner.joined(learners).predict(GRID[:1])[:, 0, tested]]
    return baseline, predicted


def _assess(actual: Floats, baseline: Floats, predicted: Floats, units: Integers) -> dict[str, float]:
    # Clark and West's test for nested models: does the cluster move the prediction the way the baseline errs?
    gains = (actual - baseline) * (predicted - baseline)
    totals = sum_by(units, gains)
    error = totals.std(ddof=1) / np.sqrt(len(totals))
    return {
        "students": len(actual),
        "r_squared": float(1 - np.mean((actual - predicted) ** 2) / actual.var()),
        "baseline_r_squared": float(1 - np.mean((actual - baseline) ** 2) / actual.var()),
        "accuracy": float(np.mean(np.sign(gains) + 1) / 2),
        "p_value": float(stdtr(len(totals) - 1, -totals.mean() / error)) if error else 1.0,
    }
