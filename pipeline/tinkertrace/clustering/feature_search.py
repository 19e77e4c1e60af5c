"""The search over feature sets: cluster with each, test each against the outcome, and rank them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from tinkertrace.ancova import Ancova
from tinkertrace.clustering.arrays import Floats, Integers, one_hot
from tinkertrace.clustering.events import Events
from tinkertrace.clustering.features import Features, FeatureSet, Representation, informative, scale
from tinkertrace.clustering.length import unexplained_by_behaviour
from tinkertrace.clustering.like_for_like import like_for_like
from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.clustering.outcomes import Outcomes, ancova_p_values
from tinkertrace.clustering.partition import Partition, find_partition
from tinkertrace.clustering.structure import Structure, judge_structure
from tinkertrace.clustering.together import Solving
from tinkertrace_schemas.markov import ALPHA, SIDE_ALPHA

# The share of the variance in log length from which cuts through a continuum, and distinct groups, are put down to it.
LENGTH_SHARE_OF_CUTS = 0.05
LENGTH_SHARE_OF_GROUPS = 0.25


@dataclass(frozen=True)
class Candidate:
    """A feature set that gave clusters. `p_search` is `ancova`'s p, corrected for the search.

    `length_share` is how far the clusters differ in the length of their logs for no reason in behaviour. It is
    measured by `with_length`.
    """

    feature_set: FeatureSet
    columns: Integers
    partition: Partition
    structure: Structure
    length_share: float = 0.0
    ancova: Ancova | None = None
    p_search: float | None = None
    p_like_for_like: float | None = None
    agreement: float = 0.0

    @property
    def p_value(self) -> float | None:
        return None if self.p_search is None else max(self.p_search, self.p_like_for_like or 0)

    def is_supported(self, level: float = ALPHA) -> bool:
        return self.p_value is not None and self.p_value <= level

    @property
    def standing(self) -> int:
        """2 if the clusters go with the outcome at the stricter level too, 1 if only at the usual one."""
        return self.is_supported(SIDE_ALPHA) + self.is_supported()

    @property
    def is_by_length(self) -> bool:
        """Whether length made the clusters or their outcomes, and nothing goes with the outcome like for like."""
        if self.length_share and self.p_like_for_like is not None:
            return not self.is_supported()
        least = LENGTH_SHARE_OF_GROUPS if self.structure.is_clear else LENGTH_SHARE_OF_CUTS
        return self.length_share >= least


def cluster(
    features: Features, sets_searched: int, options: BehaviourOptions, *, is_thorough: bool = True
) -> Solving[Candidate | None]:
    """None if the feature set gives no clusters. No outcome plays a part."""
    rng, columns = _stream(features.feature_set, options.seed), informative(features)
    points = scale(features, columns)
    if not len(columns) or not (
        partition := (yield from find_partition(points, options, rng, is_thorough=is_thorough))
    ):
        return None
    structure = judge_structure(points, partition.classes, features.units, sets_searched, rng)
    return Candidate(features.feature_set, columns, partition, structure)


def with_length(candidate: Candidate, features: Features, seed: int) -> Candidate:
    rng = _stream(candidate.feature_set, seed)
    return replace(candidate, length_share=unexplained_by_behaviour(features, candidate.partition.classes, rng))


def _stream(feature_set: FeatureSet, seed: int) -> np.random.Generator:
    """Each set has its own, so its clusters do not depend on which other sets are tried."""
    return np.random.default_rng([seed, *feature_set.name.encode()])


def with_outcomes(candidates: list[Candidate], outcomes: Outcomes, seed: int) -> list[Candidate]:
    if outcomes.null.reason:
        return candidates
    tests = {i: Ancova(outcomes.null, each.partition.classes[outcomes.scored]) for i, each in enumerate(candidates)}
    if not (tests := {i: test for i, test in tests.items() if test.is_testable}):
        return candidates
    p_values = dict(zip(tests, ancova_p_values(outcomes.null, list(tests.values()), seed).tolist(), strict=True))
    return [replace(each, ancova=tests.get(i), p_search=p_values.get(i)) for i, each in enumerate(candidates)]


def with_phases(
    candidates: list[Candidate],
    events: Events,
    representations: Mapping[FeatureSet, Representation],
    outcomes: Outcomes,
    seed: int,
) -> list[Candidate]:
    """Test like for like those whose clusters differ in outcome."""
    if not (sets := {each.feature_set: each.partition.usable for each in candidates if each.is_supported()}):
        return candidates
    found = like_for_like(events, outcomes, [(representations[each], k) for each, k in sets.items()], seed)
    p_values = dict(zip(sets, found.tolist(), strict=True))
    return [replace(each, p_like_for_like=p_values.get(each.feature_set)) for each in candidates]


def rank(candidates: list[Candidate]) -> list[Candidate]:
    """First the sets whose clusters differ in outcome, and of those first the ones with distinct groups.

    Among distinct groups the largest effect would pick the set whose mistakes happen to flatter it, so agreement
    decides. Cuts through a continuum have no truth to agree on, and there the strength of the outcome test does.
    Ties keep their order.
    """

    def key(each: Candidate) -> tuple[int, bool, float]:
        is_cut = not each.structure.is_clear
        tie = each.ancova.p_of_f if each.ancova and each.is_supported() and is_cut else -each.agreement
        return -each.standing, is_cut, tie

    return sorted(_with_agreement(candidates), key=key)


def _with_agreement(candidates: list[Candidate]) -> list[Candidate]:
    """Score each partition by its mean mutual information with those that show structure, or else with all.

    The true groups tell the most about every version of them that is blurred or has two of them merged.
    """
    if not candidates:
        return []
    is_clear = np.array([each.structure.is_clear for each in candidates])
    bits = _shared_bits([each.partition for each in candidates])[:, is_clear | ~is_clear.any()]
    return [replace(each, agreement=round(float(own.mean()), 9)) for each, own in zip(candidates, bits, strict=True)]


def _shared_bits(partitions: list[Partition]) -> Floats:
    """For each pair: mutual information less what chance gives (Miller and Madow). Those left out count nothing."""
    usable = np.array([each.usable for each in partitions])
    members = one_hot(np.array([each.classes for each in partitions]), usable.max())
    tables = np.tensordot(members, members, (2, 2)).transpose(0, 2, 1, 3)

    def information(*summed: int) -> Floats:
        counts = tables.sum(axis=summed, keepdims=True)
        return np.asarray(xlogy(counts, counts).sum(axis=(2, 3)))

    nats = information() + information(2, 3) - information(2) - information(3)
    return np.asarray((nats - np.outer(usable - 1, usable - 1) / 2) / members.shape[2] / np.log(2))
