"""One test of whether any of many features goes with the outcome, and of which do, on the same flips of signs.

Features come in two families, such as steps and habits. The statistics are listed in docs/methods/markov.md.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import gammaincc

from tinkertrace.markov.arrays import Floats, Ints, is_first, ratio
from tinkertrace.markov.surplus import Features, class_means
from tinkertrace.null import BATCH_NUMBERS, Flips, Null, by_code, jackknife, p_of
from tinkertrace_schemas.markov import ALPHA

# The students from whom the features' covariance is estimated.
MOST_FOR_COVARIANCE = 160
# What a well-observed feature's z-score is expected to gain in variance if it is linked, and how many are.
PRIOR_VARIANCE, LINKED_SHARE = 4.0, 0.01
# For each family, in mean eigenvalues of its covariance.
RIDGES = (3.0, 1.0)
# Of the statistics for many steps, for few steps, and for habits, which the first two partly see as well.
WEIGHTS = (2.0, 1.0, 0.25)
KNOTS = 128
# No one feature counts for more, which single precision can hold.
LARGEST_FACTOR = LINKED_SHARE * math.exp(80)


@dataclass(frozen=True)
class Tested:
    """Each p-value is the largest over the phasings. From `p_own` on, the arrays are contrasts x
    features, the last three being `slopes` of whole logs. A feature whose sign differs between phasings has p = 1.
    """

    p_value: float
    p_parts: Floats
    p_parts_familywise: Floats
    p_own: Floats
    p_familywise: Floats
    slope: Floats
    error: Floats
    excess: Floats


def run_tests(features: Features, part: Ints, null: Null, flips: Flips) -> Tested:
    """The first features each belong to a `part`, such as a task, in order; the rest are the second family."""
    found = []
    for phasing in features.phasings:
        surplus = features.surplus(phasing, null)
        if not phasing:
            slope, error, excess = slopes(features, surplus, null)
        p_values = _p_values(surplus, part, null, flips)
        is_reversed = np.sign(null.contrasts.T.astype(np.float32) @ surplus) != np.sign(slope)
        del surplus
        found.append((*p_values[:-2], *(np.where(is_reversed, 1, p) for p in p_values[-2:])))
    p_value, p_parts, p_parts_familywise, p_own, p_familywise = (np.max(p, axis=0) for p in zip(*found, strict=True))
    return Tested(float(p_value), p_parts, p_parts_familywise, p_own, p_familywise, slope, error, excess)


def is_significant(features: Features, part: Ints, null: Null, flips: Flips) -> bool:
    """Whether `run_tests` would give a significant `p_value`. The first phasing that fails settles it."""
    tests = (_p_values(features.surplus(phasing, null), part, null, flips) for phasing in reversed(features.phasings))
    return all(p_values[0] <= ALPHA for p_values in tests)


def slopes(features: Features, surplus: Floats, null: Null) -> tuple[Floats, Floats, Floats]:
    """Contrasts x features: the change in log-odds for a change of 1 in the contrast, its standard error, and the
    feature's chi-square beyond chance.
    """
    # A few features at a time, as this takes ten copies of them.
    width = max(4 * BATCH_NUMBERS // len(surplus), 1)
    parts = [slice(start, start + width) for start in range(0, len(features), width)]
    found = [
        np.hstack([_slopes(contrast, surplus[:, own], features.exposure[:, own], null) for own in parts])
        for contrast in null.contrasts.T.astype(np.float32)
    ]
    slope, error, excess = np.stack(found, axis=1).astype(float)
    return slope, error, excess * ratio(features.variance, features.exposure.sum(axis=0))


def _slopes(contrast: Floats, surplus: Floats, exposure: Floats, null: Null) -> Floats:
    centred = contrast[:, None] - class_means(contrast[:, None] * exposure, exposure, null)
    top, bottom = centred * surplus, centred**2 * exposure
    tops = by_code(null.unit).astype(np.float32) @ top
    excess = ratio(tops.sum(axis=0) ** 2 - (tops**2).sum(axis=0), bottom.sum(axis=0))
    return np.vstack([jackknife(null.unit, np.ones_like(contrast), top, bottom), excess])


def _p_values(surplus: Floats, part: Ints, null: Null, flips: Flips) -> tuple[Floats, ...]:
    split, shares = len(part), null.shares.astype(np.float32)
    parts = [slice(*ends) for ends in pairwise([*np.flatnonzero(is_first(part)), split])]
    gain, cost = evidence_of(surplus, split)
    sums = flips.sums(surplus)
    families = zip(np.split(sums, [split], axis=1), np.hsplit(surplus, [split]), RIDGES, strict=True)
    whitened = np.concatenate([_whitened(*family) for family in families], axis=1)
    # A part's sum of products with its whitened self is a quadratic form in the signs.
    forms = [_form(sums[:, own], whitened[:, own]) for own in (*parts, slice(split, None))]
    sums = sums * np.sqrt(gain)[:, None]
    # A hair smaller, so that rounding cannot break a tie with a draw.
    observed = (sums.sum(axis=2) * flips.scale[:, :1]) ** 2 * np.float32(1 - 1e-4)
    odds = max(len(shares) - 1, 1) * cost[:split, None] + np.float32(np.log(LINKED_SHARE))
    ridge, few, largest, hits = [], [], [], np.zeros(observed.shape, int)
    for signs in flips.batches(surplus.shape[1]):
        ridge.append([shares @ form(signs) for form in forms])
        plain = sums @ signs
        plain *= plain
        hits += np.bitwise_count(np.packbits(plain >= observed[..., None], axis=2)).sum(axis=2, dtype=int)
        largest.append((plain + cost[:, None]).max(axis=(0, 1)))
        evidence = plain[0, :split] if len(shares) == 1 else np.tensordot(shares, plain[:, :split], 1)
        evidence += odds
        few.append(_log_bayes_factors(evidence, parts))
    ridges = np.hstack(ridge)
    by_part = ridges[:-1], np.hstack(few)
    study = _combined(*(values.sum(axis=0, keepdims=True) for values in by_part), ridges[-1:])[0]
    each = study[None] if len(parts) == 1 else _combined(*by_part)
    return (
        p_of(study[0], study),
        (each >= each[:, :1] * (1 - 1e-5)).mean(axis=1),
        p_of(each[:, 0], each.max(axis=0, initial=0)),
        hits / len(study),
        p_of(observed + cost, np.concatenate(largest)),
    )


def _form(left: Floats, right: Floats) -> Callable[[Floats], Floats]:
    """From signs to the sum, over features, of their products with `left` times those with `right`."""
    if 2 * left.shape[1] < left.shape[2]:
        return lambda signs: np.einsum("cfd,cfd->cd", left @ signs, right @ signs)
    matrix = left.mT @ right
    return lambda signs: np.einsum("cbd,cbd->cd", matrix @ signs, signs)


def _log_bayes_factors(evidence: Floats, parts: Sequence[slice]) -> Floats:
    """Parts x draws: the sum of ln(1 + e^evidence). One logarithm of the product will do, unless that is huge."""
    totals = np.empty((len(parts), evidence.shape[1]), np.float32)
    with np.errstate(over="ignore"):
        factors = np.exp(evidence, out=evidence)
        factors += 1
        for total, own in zip(totals, parts, strict=True):
            np.log(factors[own].prod(axis=0), out=total)
            if (is_huge := total > np.log(LARGEST_FACTOR)).any():
                total[is_huge] = np.log(np.minimum(factors[own, is_huge], LARGEST_FACTOR)).sum(axis=0)
    return totals


def _whitened(sums: Floats, surplus: Floats, ridge: float) -> Floats:
    """As in ridge regression: directions in which students differ much anyway, such as their styles, count less."""
    sample = surplus[:: -(-len(surplus) // MOST_FOR_COVARIANCE)]
    # Both forms give the same, and the smaller matrix is the cheaper one to invert.
    is_narrow = sample.shape[1] < len(sample)
    kernel = (sample.T @ sample if is_narrow else sample @ sample.T).astype(float)
    if not kernel.any():
        return sums
    added = ridge * np.trace(kernel) / len(kernel)
    kernel[np.diag_indices_from(kernel)] += added
    inverse = np.linalg.inv(kernel).astype(np.float32)
    return np.asarray(
        np.float32(added) * inverse @ sums if is_narrow else sums - sample.T @ (inverse @ (sample @ sums))
    )


def evidence_of(surplus: Floats, split: int) -> tuple[Floats, Floats]:
    """A feature's log Bayes factor is gain x its squared product + cost, which trusts well-observed features more."""
    information = np.einsum("sf,sf->f", surplus, surplus)
    families = [own for own in np.split(information, [split]) if len(own)]
    typical = [np.full(len(own), np.sort(own)[len(own) * 19 // 20]) for own in families]
    prior = PRIOR_VARIANCE * np.minimum(ratio(information, np.concatenate([[], *typical]), 1), 4)
    gain, cost = ratio(0.5 * prior / (1 + prior), information), -0.5 * np.log1p(prior)
    # What nobody varies in must never be the largest.
    return gain.astype(np.float32), np.where(information > 0, cost, -50).astype(np.float32)


def _combined(*statistics: Floats) -> Floats:
    """The weighted sum of 1 / p over statistics that are tests x draws. The gamma fit only puts them on one scale."""
    values = np.array(statistics, float)
    centred = values - values.mean(axis=2, keepdims=True)
    spread = centred.std(axis=2, keepdims=True)
    z = centred * ratio(spread > 1e-5 * np.abs(values).max(axis=2, keepdims=True), spread)
    shape = 4 / np.maximum((z * z * z).mean(axis=2, keepdims=True), 0.2) ** 2
    surprise = _gamma_surprise(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    return np.asarray(np.tensordot(WEIGHTS[: len(values)], np.exp(surprise), 1))


def _gamma_surprise(shape: Floats, x: Floats) -> Floats:
    """-ln of the upper tail. It is interpolated over the draws, as its exact value costs more than a draw does."""
    roots = np.sqrt(x)
    least, width = roots.min(axis=2, keepdims=True), np.ptp(roots, axis=2, keepdims=True) / KNOTS
    knots = -np.log(np.maximum(gammaincc(shape, (least + width * np.arange(KNOTS + 2)) ** 2), 1e-200))
    place = (roots - least) * ratio(np.ones(1), width)
    knot = place.astype(int)
    place -= knot
    knot += np.arange(0, knots.size, KNOTS + 2).reshape(least.shape)
    return np.asarray(knots.take(knot) + place * np.diff(knots.ravel()).take(knot))
