"""Genetic k-means (Krishna and Murty 1999).

A population of partitions evolves by selection, distance-based mutation and one k-means step a generation. Only the
points' Gram matrix is used, so features cost nothing. A study needs hundreds of small searches, in which numpy's calls
would cost more than the arithmetic. So problems of one shape evolve in step, each with its own random numbers.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tinkertrace.clustering.arrays import Booleans, Floats, Integers, one_hot, sample_of

MOST_GENERATIONS = 60
MUTATION_RATE = 0.05
RESTARTS = 10
TRIAL_STEPS = 5
MOST_STEPS = 300


# Problems x partitions x points. Bytes compare and copy fastest.
Population = NDArray[np.int8]


@dataclass(frozen=True)
class Effort:
    """`patience` is the generations without a better partition that end the search; the best `polished` are refined."""

    population: int
    patience: int
    polished: int


QUICK = Effort(population=10, patience=2, polished=2)
THOROUGH = Effort(population=200, patience=5, polished=100)


@dataclass(frozen=True)
class Problem:
    """A search for each of the rising `ks`. `gram = points @ points.T`, of k or more distinct points.

    With `subsets`, each search sees only the points of its row, and its labels of the others mean nothing.
    """

    gram: Floats
    ks: tuple[int, ...]
    rng: np.random.Generator
    effort: Effort = THOROUGH
    subsets: Booleans | None = None


# For each k, the best labels found and their inertia.
Solution = tuple[Integers, Floats]


def genetic_kmeans(problems: Sequence[Problem]) -> list[Solution]:
    """For problems with the same number of points, `ks` and `effort`."""
    ks, effort, grams = np.array(problems[0].ks), problems[0].effort, np.stack([each.gram for each in problems])
    everyone = np.ones((len(ks), grams.shape[1]), bool)
    subsets = np.stack([everyone if each.subsets is None else each.subsets for each in problems])
    searches = _Searches(grams, ks, subsets, [each.rng for each in problems])
    finalists = _evolve(searches.repeated(effort.population), effort)
    labels, inertia = searches.repeated(1 + effort.polished).polish(finalists)
    winners = inertia.reshape(*subsets.shape[:2], -1).argmin(axis=2) + np.arange(len(ks)) * (1 + effort.polished)
    return [(own[best], np.maximum(least[best], 0)) for own, least, best in zip(labels, inertia, winners, strict=True)]


@dataclass(frozen=True)
class _Searches:
    """For each problem a Gram matrix and a random stream, and for each partition its k and its points."""

    grams: Floats
    ks: Integers
    subsets: Booleans
    rngs: Sequence[np.random.Generator]

    def repeated(self, times: int) -> "_Searches":
        return replace(self, ks=self.ks.repeat(times), subsets=self.subsets.repeat(times, axis=1))

    def of(self, problems: Integers) -> "_Searches":
        return _Searches(self.grams[problems], self.ks, self.subsets[problems], [self.rngs[own] for own in problems])

    @cached_property
    def squares(self) -> Floats:
        return self.grams.diagonal(axis1=1, axis2=2).copy()

    @cached_property
    def has_cluster(self) -> Booleans:
        """Cluster numbers x partitions. Its true entries, in order, are the clusters that there are."""
        return np.arange(self.ks[-1])[:, None] < self.ks

    @cached_property
    def sizes(self) -> list[int]:
        """For each cluster number, how many partitions have it. They are the last, as k rises."""
        return list(self.has_cluster.sum(axis=1).tolist())

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(np.matvec(self.subsets, self.squares))

    @cached_property
    def _single(self) -> Floats:
        """Single precision is enough to evolve. The finalists are polished and compared in double."""
        return self.grams.astype(np.float32)

    def random(self, counts: Iterable[int]) -> Floats:
        return np.concatenate([rng.random(count) for rng, count in zip(self.rngs, counts, strict=True)])

    def seed(self) -> Population:
        """Each partition around k-means++ centres."""
        squared, shape = squared_distances(self._single), self.subsets.shape

        def to_centres(weights: Floats) -> Floats:
            chances = self.random([shape[1]] * shape[0]).reshape(shape[:2])
            return np.asarray(squared[np.arange(shape[0])[:, None], _draw(np.moveaxis(weights, 2, 0), chances)])

        nearest, population = to_centres(self.subsets.astype(np.float64)), np.zeros(shape, np.int8)
        for cluster in range(1, self.ks[-1]):
            to_centre = to_centres(nearest * self.subsets)
            is_nearer = (to_centre < nearest) & self.has_cluster[cluster, :, None]
            np.maximum(population, is_nearer * np.int8(cluster), out=population)
            np.minimum(nearest, to_centre, out=nearest)
        return population

    def centres(self, population: Population) -> "_Centres":
        """An empty cluster has its centre at the origin. It explains nothing, so such a partition is merely unfit."""
        labels = population | (self.subsets.view(np.int8) - 1)
        blocks = [labels[:, -size:] == cluster for cluster, size in enumerate(self.sizes)]
        members = np.concatenate(blocks, axis=1, dtype=np.float32)
        shares = 1 / np.maximum(members @ np.ones(labels.shape[2], np.float32), 1)
        products = members @ self._single
        return _Centres(products, shares, np.einsum("bcn,bcn->bc", products, members) * shares)

    def inertia(self, centres: "_Centres") -> Floats:
        explained = np.zeros((len(self.grams), *self.has_cluster.shape))
        explained[:, self.has_cluster] = centres.explained
        return np.asarray(self.totals - explained.sum(axis=1))

    def step(self, centres: "_Centres") -> Population:
        """Each point's nearest centre. It uses up `centres`, and is several times faster than `argmin` would be."""
        distances = centres.products
        distances *= -2 * centres.shares[..., None]
        distances += (centres.explained * centres.shares)[..., None]
        population, end = np.zeros(self.subsets.shape, np.int8), len(self.ks)
        for cluster, size in enumerate(self.sizes[1:], 1):
            own, least = distances[:, end : end + size], distances[:, len(self.ks) - size : len(self.ks)]
            np.maximum(population[:, -size:], (own < least) * np.int8(cluster), out=population[:, -size:])
            np.minimum(least, own, out=least)
            end += size
        return population

    def offspring(self, population: Population, parents: Integers, centres: "_Centres") -> Population:
        """Copies of `parents`, in which a few points have a random cluster, the nearer the likelier."""
        children = population[np.arange(len(parents))[:, None], parents]
        mutated = np.flatnonzero(self.random([children[0].size] * len(children)) < MUTATION_RATE)
        problem, child, point = np.unravel_index(mutated, children.shape)
        parent = parents[problem, child]
        numbers = self.has_cluster.cumsum().reshape(self.has_cluster.shape) - 1
        cluster = numbers.take(parent, axis=1) + problem * centres.shares.shape[1]
        products = centres.products.take(cluster * children.shape[2] + point)
        squared = products * (-2 * centres.shares).take(cluster) + (centres.explained * centres.shares).take(cluster)
        exists = self.has_cluster.take(parent, axis=1)
        away = np.sqrt(np.maximum(squared + self.squares[problem, point], 0)) * exists
        chances = self.random(np.bincount(problem, minlength=len(children)))
        children.put(mutated, _draw((1.5 * away.max(axis=0) - away) * exists, chances))
        return children

    def polish(self, population: Population) -> Solution:
        """Move single points while that lowers inertia (Hartigan).

        With more features than students, each point pulls its own centre so near that k-means steps alone stall.
        """
        labels, size = population.astype(np.int64), population.shape[2]
        members = one_hot(labels, self.ks[-1]) * self.subsets[:, :, None]
        products = (members.reshape(len(labels), -1, size) @ self.grams).reshape(members.shape)
        sizes, inner = members.sum(axis=3), np.vecdot(members, products)
        barred = np.where(self.has_cluster.T, 0, np.inf)
        problem, partition = np.indices(labels.shape[:2]).reshape(2, -1)
        while len(problem):
            at, each = (problem, partition), np.arange(len(problem))
            counts, squares = sizes[at], self.squares[problem]
            shares = 1 / np.maximum(counts, 1)
            change = products[at] * (-2 * shares)[..., None]
            change += (inner[at] * shares**2 + barred[partition])[..., None]
            change += squares[:, None]
            own = (each[:, None], labels[at], np.arange(size))
            leaving = (counts / np.maximum(counts - 1, 1) * (counts > 1))[own[:2]] * change[own] * self.subsets[at]
            change *= np.maximum(counts / (counts + 1), np.finfo(float).eps)[..., None]
            change -= leaving[:, None]
            change[own] = 0
            cluster, point = np.divmod(change.reshape(len(each), -1).argmin(axis=1), size)
            helps = change[each, cluster, point] < -1e-12 * squares.sum(axis=1)
            problem, partition, cluster, point = problem[helps], partition[helps], cluster[helps], point[helps]
            moves = np.eye(self.ks[-1])[[cluster, labels[problem, partition, point]]]
            at, moved = (problem, partition), moves[0] - moves[1]
            inner[at] += moved * (2 * products[*at, :, point] + moved * self.squares[problem, point, None])
            products[at] += moved[..., None] * self.grams[problem, point, None]
            sizes[at] += moved
            labels[*at, point] = cluster
        return labels, self.totals - (inner / np.maximum(sizes, 1)).sum(axis=2)


@dataclass(frozen=True)
class _Centres:
    """Problems x clusters: the members' summed `products` with each point, 1 / their number, and what they explain."""

    products: Floats
    shares: Floats
    explained: Floats


def _evolve(searches: _Searches, effort: Effort) -> Population:
    """For each search, the best partition of any generation, then the fittest distinct ones of the last."""
    population, count = searches.seed(), len(searches.ks) // effort.population
    finalists = np.zeros((len(population), count, 1 + effort.polished, population.shape[2]), np.int8)
    least, idle = np.full(finalists.shape[:2], np.inf), np.zeros(finalists.shape[:2])
    problems, tolerance = np.arange(len(population)), 1e-6 * searches.squares.sum(axis=1, keepdims=True)
    for generation in range(MOST_GENERATIONS + 1):
        centres = searches.centres(population)
        inertia = searches.inertia(centres).reshape(len(problems), count, -1)
        partitions, lowest = population.reshape(*inertia.shape, -1), inertia.min(axis=2)
        is_better = lowest < least - tolerance[problems]
        better = np.nonzero(is_better)
        finalists[problems[better[0]], better[1], 0] = partitions[*better, inertia[better].argmin(axis=1)]
        least[better] = lowest[better]
        # A search that has run out of patience goes on with its problem's others, but does not hold them up.
        is_over = (idle >= effort.patience) & (generation > 2 * effort.patience)
        idle = np.where(is_better & ~is_over, 0, idle + 1)
        is_done = (idle.min(axis=1) >= effort.patience) & (generation >= 2 * effort.patience)
        if (is_done := is_done | (generation == MOST_GENERATIONS)).any():
            for done, search in product(np.flatnonzero(is_done), range(count)):
                distinct = np.unique(inertia[done, search], return_index=True)[1]
                ranks = distinct.take(np.arange(effort.polished), mode="clip")
                finalists[problems[done], search, 1:] = partitions[done, search, ranks]
            if not len(left := np.flatnonzero(~is_done)):
                break
            searches, centres = searches.of(left), _Centres(*(own[left] for own in vars(centres).values()))
            problems, population, inertia = problems[left], population[left], inertia[left]
            least, idle = least[left], idle[left]
        # Selection starts late: before the seeds have settled, inertia says little about where they will end.
        if generation >= effort.patience:
            centres = searches.centres(searches.offspring(population, _select(inertia, searches.rngs), centres))
        population = searches.step(centres)
    return finalists.reshape(len(finalists), -1, finalists.shape[3])


def extend(points: Floats, centres: Floats, rng: np.random.Generator) -> Integers:
    """K-means for too many points for a Gram matrix: from a sample's `centres`, and from the best of some restarts."""
    k, sample = len(centres), points[sample_of(len(points), rng)]
    restarts = _Searches((sample @ sample.T)[None], np.array([k]), np.ones((1, 1, len(sample)), bool), [rng])
    seeds = one_hot(restarts.repeated(RESTARTS).seed()[0].astype(np.int64), k)
    restart = _lloyd(points, seeds @ sample / np.maximum(seeds.sum(axis=2, keepdims=True), 1), TRIAL_STEPS)[1]
    return _lloyd(points, np.stack([centres, restart]), MOST_STEPS)[0]


def _lloyd(points: Floats, starts: Floats, most_steps: int) -> tuple[Integers, Floats]:
    """K-means steps from several sets of centres at once; the labels and centres of the best."""
    centres, labels, k = starts, np.zeros((len(starts), len(points)), dtype=np.int64), starts.shape[1]
    for _ in range(most_steps):
        products = (centres.reshape(-1, points.shape[1]) @ points.T).reshape(len(starts), k, -1)
        before, labels = labels, ((centres**2).sum(axis=2, keepdims=True) - 2 * products).argmin(axis=1)
        members = one_hot(labels, k)
        sizes = members.sum(axis=2, keepdims=True)
        centres = (members.reshape(-1, len(points)) @ points).reshape(starts.shape) / np.maximum(sizes, 1)
        if np.array_equal(before, labels):
            break
    best = (sizes * centres**2).sum(axis=(1, 2)).argmax()
    return labels[best], centres[best]


def squared_distances(gram: Floats) -> Floats:
    norms = gram.diagonal(axis1=-2, axis2=-1)
    squared: Floats = np.maximum(norms[..., None] + norms[..., None, :] - 2 * gram, 0)
    return squared


def _draw(weights: Floats, chances: Floats) -> Integers:
    """Places on the first axis, in proportion to the weights, for `chances` that are uniform from 0 to 1."""
    cumulative = weights.cumsum(axis=0)
    drawn: Integers = (cumulative < chances * cumulative[-1]).sum(axis=0)
    return drawn


def _select(inertia: Floats, rngs: Sequence[np.random.Generator]) -> Integers:
    """Each problem's parents, from a roulette wheel for each search on fitness with sigma truncation."""
    bar = inertia.mean(axis=2, keepdims=True) + 2 * inertia.std(axis=2, keepdims=True)
    fitness = np.maximum(bar - inertia, 0) + np.finfo(float).tiny
    fitness /= fitness.sum(axis=2, keepdims=True)
    offspring = [rng.multinomial(inertia.shape[2], own) for rng, own in zip(rngs, fitness, strict=True)]
    return np.arange(inertia.size).repeat(np.ravel(offspring)).reshape(len(rngs), -1) % math.prod(inertia.shape[1:])
