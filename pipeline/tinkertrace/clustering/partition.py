"""One feature set's clusters: the choice of k, outliers and tiny clusters."""

from dataclasses import dataclass

import numpy as np

from tinkertrace.clustering.arrays import OUTLIER, Floats, Integers, one_hot, sample_of
from tinkertrace.clustering.indices import Geometry, Indices, lowest_suggested
from tinkertrace.clustering.kmeans import QUICK, THOROUGH, Effort, Problem, extend
from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.clustering.structure import is_beyond_doubt
from tinkertrace.clustering.together import Solving

SMALLEST_CLUSTER = 4
MOST_OUTLIERS = 0.2


@dataclass(frozen=True)
class Partition:
    """`labels` count from 0 by falling size, so the `usable` clusters that are not tiny come first."""

    labels: Integers
    k: int
    usable: int
    tried: list[Indices]

    @property
    def classes(self) -> Integers:
        """The labels for later steps, in which a tiny cluster's members are outliers too."""
        return np.where(self.labels < self.usable, self.labels, OUTLIER)

    @property
    def silhouette(self) -> float:
        return next(indices.silhouette for indices in self.tried if indices.k == self.k)


def find_partition(
    points: Floats, options: BehaviourOptions, rng: np.random.Generator, *, is_thorough: bool = True
) -> Solving[Partition | None]:
    """Cluster, dropping singletons and starting again until there are none. None if no two clusters remain.

    Where one cluster and tiny ones are all there is, the tiny ones are dropped as singletons are.
    """
    sample = sample_of(len(points), rng)
    # Equal points are told by one random projection, which is far quicker than comparing rows.
    places = (points[sample] @ rng.normal(size=points.shape[1])).round(9)
    inside = np.arange(len(sample))
    while len(inside) >= (1 - MOST_OUTLIERS) * len(sample):
        most = min(len(inside) // SMALLEST_CLUSTER, len(np.unique(places[inside])))
        ks = [k for k in ([options.k] if options.k else range(2, options.max_k + 1)) if k <= most]
        if not ks:
            break
        labels, tried = yield from _cluster(points[sample[inside]], ks, not options.lowest_k, rng, is_thorough)
        sizes = np.bincount(labels)
        k = len(sizes)
        too_small = 1 if (sizes >= SMALLEST_CLUSTER).sum() >= 2 else SMALLEST_CLUSTER - 1
        if sizes.min() > too_small:
            everyone = np.zeros(len(points), dtype=np.int64)
            everyone[sample] = OUTLIER
            everyone[sample[inside]] = labels
            if len(sample) < len(points):
                members = one_hot(labels, k)
                centres = members @ points[sample[inside]] / members.sum(axis=1, keepdims=True)
                everyone[everyone != OUTLIER] = extend(points[everyone != OUTLIER], centres, rng)
            return _by_size(everyone, k, tried)
        inside = inside[sizes[labels] > too_small]
    return None


def _cluster(
    points: Floats, ks: list[int], may_split: bool, rng: np.random.Generator, is_thorough: bool
) -> Solving[tuple[Integers, list[Indices]]]:
    gram = points @ points.T
    geometry = Geometry(gram)

    def search(ks: list[int], effort: Effort) -> Solving[dict[int, tuple[Integers, float]]]:
        labels, inertia = yield Problem(gram, tuple(ks), rng, effort)
        return {k: (labels[i], float(inertia[i])) for i, k in enumerate(ks)}

    found = yield from search(ks, QUICK)
    tried = {k: geometry.indices(labels, k, inertia) for k, (labels, inertia) in found.items()}
    searched = set()
    while True:
        k = lowest_suggested(list(tried.values()))
        if may_split:
            k = _unmerge(points, {each: labels for each, (labels, _) in found.items() if each >= k}, rng)
        if k in searched or not is_thorough:
            return found[k][0], list(tried.values())
        # A better partition has other indices, which may then suggest another k.
        searched.add(k)
        labels, inertia = found[k] = min(found[k], (yield from search([k], THOROUGH))[k], key=lambda fit: fit[1])
        tried[k] = geometry.indices(labels, k, inertia)


def _unmerge(points: Floats, partitions: dict[int, Integers], rng: np.random.Generator) -> int:
    """The lowest k of these, unless a higher one has more clusters and all of them are distinct beyond doubt.

    The lowest suggestion merges two real groups whenever a third lies much further off.
    """
    chosen, most = min(partitions), 1
    for k, labels in partitions.items():
        is_large = np.bincount(labels, minlength=k) >= SMALLEST_CLUSTER
        classes = np.where(is_large[labels], labels, OUTLIER)
        if is_large.sum() > most and (k == chosen or is_beyond_doubt(points, classes, rng)):
            chosen, most = k, int(is_large.sum())
    return chosen


def _by_size(labels: Integers, k: int, tried: list[Indices]) -> Partition:
    sizes = np.bincount(labels[labels != OUTLIER], minlength=k)
    first_members = (labels == np.arange(k)[:, None]).argmax(axis=1)
    number = np.append(np.argsort(np.lexsort((first_members, -sizes))), OUTLIER)
    return Partition(number[labels], k, int((sizes >= SMALLEST_CLUSTER).sum()), tried)
