"""Whether the same clusters come out when some of the units are left out (Hennig 2007)."""

from dataclasses import dataclass

import numpy as np

from tinkertrace.clustering.arrays import OUTLIER, Floats, one_hot, sample_of
from tinkertrace.clustering.events import Events
from tinkertrace.clustering.features import Representation, informative, scale
from tinkertrace.clustering.kmeans import QUICK, Problem
from tinkertrace.clustering.partition import Partition
from tinkertrace.clustering.together import Solving

RESAMPLES = 20
RESAMPLED_SHARE = 0.8


@dataclass(frozen=True)
class Stability:
    """Means over resamples: the adjusted Rand index, and each cluster's Jaccard overlap with its best match."""

    rand: float
    jaccard: Floats


def resample(partition: Partition, representation: Representation, events: Events, seed: int) -> Solving[Stability]:
    rng = np.random.default_rng(seed)
    clustered = np.flatnonzero(partition.labels != OUTLIER)
    sample = clustered[sample_of(len(clustered), rng)]
    features = representation.whole(events.of(sample))
    points = scale(features, informative(features))
    gram, k = points @ points.T, partition.k
    rand, jaccard, seen = 0.0, np.zeros(k), np.zeros(k)
    units = np.unique(features.units, return_inverse=True)[1]
    turns = np.array([rng.permutation(units.max() + 1)[units] for _ in range(RESAMPLES)])
    parts = turns <= np.sort(turns)[:, round(RESAMPLED_SHARE * len(sample)) - 1, None]
    found, _ = yield Problem(gram, (k,) * RESAMPLES, rng, QUICK, parts)
    for part, labels in zip(parts, found, strict=True):
        shared = one_hot(partition.labels[sample[part]], k) @ one_hot(labels[part], k).T
        sizes = shared.sum(axis=1)
        rand += adjusted_rand(shared)
        jaccard += (shared / np.maximum(sizes[:, None] + shared.sum(axis=0) - shared, 1)).max(axis=1)
        seen += sizes > 0
    return Stability(rand / RESAMPLES, jaccard / np.maximum(seen, 1))


def adjusted_rand(shared: Floats) -> float:
    """From the contingency table that Jaccard needs anyway."""
    both, first, second, total = (
        float((counts * (counts - 1)).sum())
        for counts in (shared, shared.sum(axis=0), shared.sum(axis=1), shared.sum())
    )
    by_chance, most = first * second / total, (first + second) / 2
    return (both - by_chance) / (most - by_chance) if most > by_chance else 1.0
