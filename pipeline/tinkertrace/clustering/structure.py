"""Whether clusters are distinct groups. K-means cuts any cloud into k parts, and the indices cannot suggest one.

Two clusters are laid along their joint first principal axis, which is found without their labels. Their separation
is the share of variance on that axis that lies between them. Cutting one normal population gives about 0.64 and
an even spread 0.75; two real groups give more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy.linalg.lapack import dsyevr
from scipy.special import logit, ndtr

from tinkertrace.clustering.arrays import OUTLIER, Floats, Integers, sample_of
from tinkertrace.clustering.kmeans import squared_distances
from tinkertrace_schemas.markov import ALPHA

REFERENCE_DRAWS = 1000
BEYOND_DOUBT = 0.001
FEWEST_IN_PAIR = 4


@dataclass(frozen=True)
class Structure:
    """`separation` is that of the closest pair; `p_value` is that of the clearest, corrected for pairs and sets."""

    separation: float
    p_value: float
    is_clear: bool


def judge_structure(
    points: Floats, classes: Integers, units: Integers, sets_searched: int, rng: np.random.Generator
) -> Structure:
    """Clear if some pair is too far apart for one normal population, and no pair could be an even spread cut in two."""
    # A child's lessons, or partners, lie close together and count once.
    pairs = [
        (each, max(len(set(units[members].tolist())), FEWEST_IN_PAIR))
        for each, members in _separations(points, classes, rng)
    ]
    p_value = min(min(_p_value(*pair, "normal") for pair in pairs) * len(pairs) * sets_searched, 1.0)
    is_clear = p_value < ALPHA and all(_p_value(*pair, "uniform") < ALPHA for pair in pairs)
    return Structure(min(separation for separation, _ in pairs), p_value, is_clear)


def is_beyond_doubt(points: Floats, classes: Integers, rng: np.random.Generator) -> bool:
    """Whether every pair of clusters is so far apart that merging any would hide a real group."""
    pairs = _separations(points, classes, rng)
    return all(_p_value(each, len(members), "uniform") < BEYOND_DOUBT for each, members in pairs)


def _separations(points: Floats, classes: Integers, rng: np.random.Generator) -> Iterator[tuple[float, Integers]]:
    """Each pair's separation and members, the pair with the closest centres first."""
    members = classes == np.flatnonzero(np.bincount(classes[classes != OUTLIER]))[:, None]
    centres = members @ points / members.sum(axis=1, keepdims=True)
    apart = squared_distances(centres @ centres.T).tolist()
    for first, second in sorted(combinations(range(len(members)), 2), key=lambda pair: apart[pair[0]][pair[1]]):
        both = np.flatnonzero(members[first] | members[second])
        both = both[sample_of(len(both), rng)]
        place, side = _places(points[both], 1)[:, 0], members[first, both]
        side = side - np.count_nonzero(side) / len(side)
        yield min(float((place @ side) ** 2 / max((place @ place) * (side @ side), 1e-300)), 1.0), both


def principal_components(points: Floats, count: int) -> Floats:
    """The points' places on their first `count` principal axes; zero on axes that they do not have."""
    places = _places(points, count)
    # An axis has no sign of its own, and linear algebra libraries differ in the one they give.
    places = places * np.sign((places * places * places).sum(axis=0) + np.finfo(float).tiny)
    return np.hstack([places, np.zeros((len(places), count - places.shape[1]))])


def _places(points: Floats, count: int) -> Floats:
    centred = points - points.sum(axis=0) / len(points)
    is_wide = centred.shape[1] > len(centred)
    product = centred @ centred.T if is_wide else centred.T @ centred
    # What `eigh` calls, without the checks that take longer than these small matrices do.
    values, vectors, found, _, failure = dsyevr(
        product, range="I", lower=1, il=max(len(product) - count, 0) + 1, iu=len(product)
    )
    if failure:
        raise np.linalg.LinAlgError("The principal axes were not found.")
    values, vectors = values[:found], vectors[:, :found]
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)) if is_wide else centred @ vectors)[:, ::-1]


def _p_value(separation: float, size: int, population: str) -> float:
    mean, deviation = _reference(size, population)
    return float(ndtr((mean - logit(separation)) / deviation))


@cache
def _reference(size: int, population: str) -> tuple[float, float]:
    """The mean and SD of the logit of the separation that the best cut gives in samples of one population."""
    draws = np.sort(getattr(np.random.default_rng(0), population)(size=(REFERENCE_DRAWS, size)))
    draws -= draws.mean(axis=1, keepdims=True)
    below = np.arange(1, size)
    between = draws.cumsum(axis=1)[:, :-1] ** 2 * size / (below * (size - below))
    logits = logit(between.max(axis=1) / (draws**2).sum(axis=1))
    return float(logits.mean()), float(logits.std())
