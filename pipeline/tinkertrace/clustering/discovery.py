"""Behaviour discovery from end to end, after the FUMELE framework (Fratamico, Conati, Kardan and Roll 2017)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tinkertrace.clustering import rows
from tinkertrace.clustering.arrays import Floats
from tinkertrace.clustering.classification import classify_events, too_few_events
from tinkertrace.clustering.cross_validation import accuracy_of
from tinkertrace.clustering.events import Events
from tinkertrace.clustering.feature_search import Candidate, cluster, rank, with_length, with_outcomes, with_phases
from tinkertrace.clustering.features import FeatureSet, Representation, all_feature_sets, common_kinds, scale
from tinkertrace.clustering.like_for_like import directions
from tinkertrace.clustering.model import Model, build_model
from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.clustering.outcomes import Outcomes, outcomes_of
from tinkertrace.clustering.partition import SMALLEST_CLUSTER
from tinkertrace.clustering.phrases import Phrasing, Wording
from tinkertrace.clustering.prediction import predict_outcomes
from tinkertrace.clustering.selection import KEPT_SETS, Kept, choose, validate
from tinkertrace.clustering.stability import resample
from tinkertrace.clustering.together import Solving, together
from tinkertrace.errors import UsageError
from tinkertrace.garbage import release_memory
from tinkertrace_schemas import clustering as schemas
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table


@dataclass(frozen=True)
class Search:
    """`events` are those of the students who have enough.

    `ranked` are the sets that give clusters, best first; those of `by_length` only reflect the length of the logs.
    """

    everyone: pl.DataFrame
    events: Events
    outcomes: Outcomes | None
    options: BehaviourOptions
    representations: Mapping[FeatureSet, Representation]
    ranked: Sequence[Candidate] = ()
    by_length: Sequence[FeatureSet] = ()

    @property
    def fewest_students(self) -> int:
        return (self.options.k or 2) * SMALLEST_CLUSTER


@dataclass(frozen=True)
class Behaviours:
    """The chosen clusters, their model, and the tables that describe them."""

    chosen: Kept
    model: Model
    is_named: bool
    tables: Mapping[Table, pl.DataFrame]


# The matrices are small: threads would only cost time, and their number would change the last digits.
@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def search_clusters(
    everyone: Events,
    roster: pl.DataFrame,
    covariates: Mapping[str, str],
    options: BehaviourOptions,
    raw_layers: Sequence[str],
) -> Search:
    """Cluster with every feature set, and test each against the outcome.

    `roster` has a row for each student, in their order; see `outcomes_of`. `raw_layers` are those nobody engineered.
    """
    sets = _wanted(all_feature_sets(everyone.layers, raw_layers, everyone.has_times), options.feature_sets, everyone)
    positions = np.flatnonzero(everyone.counts() >= options.min_events)
    events = replace(everyone, units=roster["unit"].rank("dense").cast(pl.Int64).to_numpy()).of(positions)
    outcomes = outcomes_of(roster[positions], covariates)
    representations = {each: Representation(each, common_kinds(events, each), options.pause_seconds) for each in sets}
    counted = everyone.students.with_columns(events=everyone.counts())
    search = Search(counted, events, outcomes, options, representations)
    if events.size < search.fewest_students:
        return search

    def candidate_of(representation: Representation) -> Solving[Candidate | None]:
        features = representation.whole(events)
        candidate = yield from cluster(features, len(sets), options)
        return candidate and with_length(candidate, features, options.seed)

    found = list(filter(None, together(map(candidate_of, representations.values()), events.size)))
    if outcomes:
        found = with_phases(
            with_outcomes(found, outcomes, options.seed), events, representations, outcomes, options.seed
        )
    ranked = rank([each for each in found if not each.is_by_length])
    return replace(search, ranked=ranked, by_length=[each.feature_set for each in found if each.is_by_length])


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def explain_clusters(search: Search, phrasing: Phrasing, is_named: bool) -> Behaviours:
    """Learn rules for the best clusters of a search that found some. `phrasing` puts events into words.

    Clusters get names and give hints only if `is_named`.
    """
    events, outcomes, options, representations = search.events, search.outcomes, search.options, search.representations
    best_few = search.ranked[: options.validated_sets]
    kept = [validate(each, representations[each.feature_set], events, options.seed) for each in best_few]
    # Validating more sets for comparison must not change the result.
    chosen = choose(kept[:KEPT_SETS])
    best, representation = chosen.candidate, chosen.training.representation
    wording = Wording(best.feature_set, representation.kinds, phrasing)
    slices = [*chosen.training.by_minutes(), chosen.whole]
    by_minutes = accuracy_of([each.validation for each in slices], chosen.training.events.units)
    release_memory()
    links = directions(events, outcomes, representation) if outcomes and is_named else None
    model = build_model(best, slices, by_minutes, wording, options, links)
    resampled = (
        resample(each.partition, representations[each.feature_set], events, options.seed) for each in search.ranked
    )
    stable = dict(zip((each.feature_set for each in search.ranked), together(resampled, events.size), strict=True))

    release_memory()
    features = representation.whole(events)
    points = scale(features, best.columns)
    placed = search.everyone.join(
        events.students.hstack(rows.student_columns(best, model, points)),
        on=RECORDING, how="left", nulls_equal=True, maintain_order="left",
    )  # fmt: skip
    is_short = pl.col("events") < options.min_events
    profiles = schemas.CLUSTER_PROFILES.from_rows(rows.profile_rows(best, features, points, wording)).fill_nan(None)
    jaccard = stable[best.feature_set].jaccard
    listed = {
        schemas.CLUSTER_SUMMARY: rows.summary_rows(best, model, jaccard, profiles, wording, outcomes),
        schemas.FEATURE_SETS: rows.feature_set_rows(
            list(representations), search.ranked, search.by_length, outcomes, kept, chosen, stable
        ),
        schemas.FEATURE_SET_CLUSTERS: [row for each in kept for row in rows.set_rows(each, outcomes, is_named)],
        schemas.FEATURE_SET_PATTERNS: [row for each in kept for row in rows.pattern_rows(each, phrasing, is_named)],
        schemas.CLUSTER_INDICES: rows.index_rows(search.ranked),
        schemas.CLUSTER_CONTRASTS: rows.contrast_rows(best),
        schemas.CLUSTER_RULES: rows.rule_rows(model, features.values, best.partition.classes),
        schemas.CLUSTER_ACCURACY: rows.accuracy_rows(kept, model, by_minutes),
        schemas.CLUSTER_CONFUSION: rows.confusion_rows(kept),
        schemas.CLUSTER_MODEL: [{"model": model.to_json()}],
    }
    tables = {table: table.from_rows(own) for table, own in listed.items()} | {
        schemas.CLUSTERS: placed.with_columns(
            feature_set=pl.lit(best.feature_set.name),
            reason=pl.when(is_short).then(pl.lit(too_few_events(options.min_events))).otherwise("reason"),
        ),
        schemas.CLUSTER_PROFILES: profiles,
        schemas.CLUSTER_FEATURES: events.students.with_columns(
            values=_lists(features.values.take(best.columns, axis=1)), scaled=_lists(points)
        ),
        schemas.CLUSTER_HINTS: classify_events(model, events, is_finished=True).hints,
    }
    if outcomes and (prediction := predict_outcomes(events, representations, outcomes, options)) is not None:
        tables[schemas.CLUSTER_PREDICTION] = prediction
    return Behaviours(chosen, model, is_named, tables)


def _lists(values: Floats) -> pl.Series:
    """A list for each row, with null for NaN. At 10,000 students each copy of these can take 100 MB."""
    return pl.Series(values.ravel(), nan_to_null=True).reshape(values.shape).arr.to_list()


def _wanted(feature_sets: list[FeatureSet], names: Sequence[str], events: Events) -> list[FeatureSet]:
    known = [each.name.lower() for each in feature_sets]
    if unknown := [name for name in names if name.lower() not in known]:
        choices = ", ".join(each.name for each in feature_sets)
        without = "" if events.has_times else ", which have no times,"
        raise UsageError(f"These events{without} have no feature set {unknown[0]}. Choose from {choices}.")
    return [each for each in feature_sets if not names or each.name.lower() in map(str.lower, names)]
