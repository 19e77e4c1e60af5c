"""The null that every test shares: take out strata and covariates, then flip signs, one for each independent unit.

Outcomes may differ inside a unit, such as one child's lessons, so its label cannot be moved; its sign can be flipped.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri, stdtrit

from tinkertrace.linked import Ints as Ints
from tinkertrace.linked import linked
from tinkertrace_schemas.markov import ALPHA, FEWEST_UNITS, MIN_GROUP_SIZE

Floats = NDArray[np.floating[Any]]

# Beyond this many units, several share a sign. That is as valid, and bounds the cost of a draw.
MAX_SIGNS = 160
# Resampling works on this many numbers at a time: enough to hide Python's overhead, few enough to stay in cache.
BATCH_NUMBERS = 1 << 18
TINY = 1e-9


@dataclass(frozen=True)
class Flips:
    """Patterns of signs, the first being the data as they are. `signs` is blocks x draws, `scale` contrasts x draws.

    `weights` holds, for each contrast, blocks x rows: its value in the row, where the row belongs to the block.
    """

    signs: Floats
    scale: Floats
    weights: tuple[sparse.csr_array, ...]

    @property
    def draws(self) -> int:
        return int(self.signs.shape[1])

    def sums(self, residuals: Floats) -> Floats:
        """Contrasts x columns x blocks: what each block adds to the product of a contrast and a column."""
        return np.stack([(weights.astype(residuals.dtype) @ residuals).T for weights in self.weights])

    def batches(self, columns: int) -> Iterator[Floats]:
        """Contrasts x blocks x draws: the signs, scaled to give each flipped contrast unit variance.

        A batch is as large as keeps its products with so many `columns` in the cache.
        """
        size = max(BATCH_NUMBERS // (columns * len(self.scale)), 64)
        for start in range(0, self.draws, size):
            yield self.signs[:, start : start + size] * self.scale[:, None, start : start + size]

    def products(self, residuals: Floats) -> Floats:
        """Contrasts x columns x draws: each flipped contrast, at unit variance, times each of a few columns."""
        products: Floats = self.sums(residuals) @ self.signs
        products *= self.scale[:, None]
        return products


@dataclass(frozen=True)
class Null:
    """Rows are recordings. `tested` has a column for numbers, for the first of two labels, or for each of more."""

    labels: tuple[str, ...]
    tested: Floats
    unit: Ints
    stratum: Ints
    covariates: Floats
    is_by_stratum: bool

    @classmethod
    def of(
        cls,
        tested: pl.Series,
        unit: pl.Series | None = None,
        strata: pl.Series | None = None,
        covariates: pl.DataFrame | None = None,
    ) -> "Null":
        """`tested` is numbers or labels, with no blank. An Enum sets the labels' order; otherwise they are sorted."""
        rows = len(tested)
        units = np.arange(rows) if unit is None else units_of(unit)
        stratum = np.zeros(rows, int) if strata is None else codes(strata)
        # What never varies within a stratum was given to whole strata, and centring within them would erase it.
        is_by_stratum = stratum.any() and len(set(zip(stratum.tolist(), tested, strict=True))) == stratum.max() + 1
        if is_by_stratum:
            units, stratum = joined(units, stratum), np.zeros(rows, int)
        labels = () if tested.dtype.is_numeric() else tuple(tested.unique().sort().cast(pl.String))
        columns = _columns(tested)[:, : 1 if len(labels) == 2 else None]
        adjusted = np.hstack([np.empty((rows, 0)), *map(_columns, [] if covariates is None else covariates)])
        return cls(labels, columns, units, stratum, adjusted, bool(is_by_stratum))

    @cached_property
    def _strata(self) -> sparse.csr_array:
        """Strata x rows, orthonormal."""
        return by_code(self.stratum, np.bincount(self.stratum)[self.stratum] ** -0.5)

    @cached_property
    def _means(self) -> sparse.csr_array:
        return mean_by_code(self.stratum)

    @cached_property
    def _basis(self) -> Floats:
        """Rows x what the covariates add to the strata, orthonormal."""
        columns = self.covariates - self.covariates.mean(axis=0)
        columns /= np.maximum(np.linalg.norm(columns, axis=0), TINY)
        vectors, sizes, _ = np.linalg.svd(columns - (self._means @ columns)[self.stratum], full_matrices=False)
        return np.asarray(vectors[:, sizes > 1e-6])

    @property
    def indicators(self) -> Floats:
        """Rows x labels."""
        return np.hstack([self.tested, 1 - self.tested]) if len(self.labels) == 2 else self.tested

    @property
    def df(self) -> int:
        return len(self.unit) - int(self._means.shape[0] + self._basis.shape[1])

    def residuals(self, columns: Floats) -> Floats:
        """`columns` less what strata and covariates explain. Single precision stays single."""
        kind: Any = np.float32 if columns.dtype == np.float32 else np.float64
        basis = self._basis.astype(kind)
        left: Floats = columns - (self._means.astype(kind, copy=False) @ columns)[self.stratum]
        if basis.size:
            left -= basis @ (basis.T @ left)
        return left

    @cached_property
    def contrasts(self) -> Floats:
        """The residuals of `tested`; exactly zero for a row that can tell nothing."""
        left = self.residuals(self.tested)
        return np.where(np.abs(left) > TINY * np.abs(self.tested).max(initial=0), left, 0)

    @cached_property
    def is_informative(self) -> NDArray[np.bool_]:
        return np.asarray(self.contrasts.any(axis=1)) if len(self.unit) else np.zeros(0, bool)

    @cached_property
    def units(self) -> int:
        """The independent units that can tell anything."""
        return len(np.unique(self.unit[self.is_informative]))

    @property
    def p_least(self) -> float:
        """The smallest two-sided p-value that any data could give, with unlimited draws."""
        return 0.5 ** max(self.units - 1, 0)

    @cached_property
    def reason(self) -> str | None:
        """Why no test could reach significance, if so."""
        if not len(self.unit):
            return "No student has both a group or outcome and two actions in a row, so there is nothing to test."
        if not np.ptp(self.tested, axis=0).any():
            return "The students do not differ in group or outcome, so there is nothing to test."
        if (not self.units or self.df < 2) and len(self.unit) >= FEWEST_UNITS:
            return "Classes or workshops, and covariates, leave no difference in group or outcome to test."
        if self.units >= FEWEST_UNITS:
            sizes = sorted(len(set(self.unit[self.is_informative & (own > 0)])) for own in self.indicators.T)
            if not self.labels or sizes[-2] >= MIN_GROUP_SIZE:
                return None
            kind = "classes or workshops" if self.is_by_stratum else "students or units"
            return f"Too few units to tell: two groups each need {MIN_GROUP_SIZE} independent {kind} to be compared."
        rows = int(self.is_informative.sum())
        if self.is_by_stratum:
            cause = "whole classes or workshops share a group or outcome, so the independent units are "
            cause += f"classes: {self.units} here"
            cause += ", where those that share a person or a unit count as one"
        elif rows > self.units:
            cause = f"the {rows} recordings form only {self.units} independent unit" + "s" * (self.units > 1)
            cause += ", as they share people or were given their group together"
        elif rows == len(self.unit) or not self.stratum.any():
            cause = f"there are only {len(self.unit)} students to compare"
        else:
            cause = f"only {rows} students can be compared with others of their class or workshop"
        return f"Too few units to tell: {cause}. With fewer than {FEWEST_UNITS}, p can never reach {ALPHA}."

    def flips(self, draws: int, seed: int) -> Flips:
        """The data and `draws` random patterns of signs; or every pattern once, if there are no more than that."""
        random, blocks = np.random.default_rng(seed), min(self.units, MAX_SIGNS)
        block = np.zeros(len(self.unit), int)
        place = np.unique(self.unit[self.is_informative], return_inverse=True)[1]
        block[self.is_informative] = random.permutation(self.units)[place] % blocks
        if 2**blocks <= draws + 1:
            is_flipped = np.arange(2**blocks)[:, None] >> np.arange(blocks) & 1
        else:
            is_flipped = random.integers(2, size=(draws + 1, blocks), dtype=np.int8)
            is_flipped[0] = 0
        signs = np.ascontiguousarray((1 - 2 * is_flipped).T).astype(np.float32)
        weights = tuple(by_code(block, contrast) for contrast in self.contrasts.T)
        # A flipped contrast is no longer centred. What is left of it after centring sets the draw's scale.
        scale = np.zeros((len(weights), len(is_flipped)), np.float32)
        for row, own, total in zip(scale, weights, (self.contrasts**2).sum(axis=0), strict=True):
            explained = np.vstack([(self._strata @ own.T).toarray(), (own @ self._basis).T])
            # The triangle gives the same lengths, and has no more rows than there are blocks.
            left = total - ((np.linalg.qr(explained, mode="r") @ signs) ** 2).sum(axis=0)
            row[left > TINY * total] = np.sqrt(self.df / left[left > TINY * total])
        return Flips(signs, scale, weights)

    @cached_property
    def shares(self) -> Floats:
        """The weights with which the squared products of the contrasts add up to one chi-square-like statistic."""
        return np.ones(1) if self.tested.shape[1] == 1 else 1 - self.tested.mean(axis=0)

    def p_values(self, values: Floats, draws: int, seed: int) -> Floats:
        """For each column of `values`, the two-sided p-value of its link with what is tested."""
        flips, columns = self.flips(draws, seed), np.asarray(values, float).reshape(len(self.unit), -1)
        left = self.residuals(columns)
        # A column that does not vary leaves only rounding.
        left *= np.abs(left).max(axis=0) > TINY * np.abs(columns).max(axis=0)
        statistics = np.tensordot(self.shares, flips.products(left) ** 2, 1)
        return np.asarray((statistics >= statistics[:, :1] * (1 - 1e-5)).mean(axis=1))

    @property
    def t(self) -> float:
        """Standard errors on each side of an interval."""
        return float(stdtrit(max(min(self.units - 2, self.df - 1), 1), 1 - ALPHA / 2))


def jackknife(unit: Ints, contrast: Floats, top: Floats, bottom: Floats) -> Floats:
    """For each column, contrast·top / contrast·bottom, and its standard error from leaving out one unit at a time."""
    weights = by_code(unit, contrast)
    tops, bottoms = weights @ top, weights @ bottom
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = tops.sum(axis=0) / bottoms.sum(axis=0)
        shifts = (tops - estimate * bottoms) / (bottoms.sum(axis=0) - bottoms)
    return np.stack([estimate, np.sqrt((shifts**2).sum(axis=0))])


def normal_scores(values: pl.Series) -> pl.Series:
    """The normal quantiles of the ranks, so that no outlier decides a test. Ties share one, and blanks stay blank."""
    # Sums that are equal on paper can differ in the last bit.
    ranks = values.cast(pl.Float64).fill_nan(None).round_sig_figs(12).rank()
    return pl.Series(values.name, ndtri((ranks.to_numpy() - 0.5) / max(ranks.count(), 1)), nan_to_null=True)


def p_of(observed: Floats, draws: Floats) -> Floats:
    """For each observed value, the share of `draws` that reach it. The data themselves must be among the draws."""
    # A tie counts, even if rounding has made it a hair smaller.
    bar = observed - 1e-5 * np.abs(observed)
    return np.asarray(1 - np.searchsorted(np.sort(draws), bar) / len(draws)).round(12)


def joined(first: Ints, second: Ints) -> Ints:
    """A code for each row, the same for all rows that a chain of shared codes of either kind connects."""
    offset = first.max(initial=0) + 1
    return np.unique(linked(first, offset + second, offset + second.max(initial=0) + 1)[first], return_inverse=True)[1]


def codes(values: pl.Series) -> Ints:
    """0, 1, ... in the order of first appearance, so that names decide no draw. A blank is a value like any other."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values.to_list()], int)


def by_code(code: Ints, weights: Floats | None = None) -> sparse.csr_array:
    """Codes x rows: multiplying by it adds up the weighted rows of each code."""
    values = np.ones(len(code)) if weights is None else weights
    rows, sizes = np.argsort(code, kind="stable"), np.bincount(code, minlength=1)
    return sparse.csr_array((values[rows], rows, np.append(0, sizes.cumsum())), shape=(len(sizes), len(code)))


def mean_by_code(code: Ints) -> sparse.csr_array:
    """Codes x rows: multiplying by it gives the mean of the rows of each code."""
    return by_code(code, 1 / np.bincount(code)[code])


def units_of(unit: pl.Series) -> Ints:
    """As `codes`, but each blank is a unit of its own."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(object() if own is None else own, len(seen)) for own in unit.to_list()], int)


def _columns(values: pl.Series) -> Floats:
    """An indicator for each label; or the numbers, and an indicator of any blanks, so that nobody is left out."""
    if not values.dtype.is_numeric():
        rank = values.rank("dense").fill_null(0).to_numpy()
        return np.asarray(rank[:, None] == np.arange(1, rank.max(initial=0) + 1), float)
    numbers = values.cast(pl.Float64).to_numpy()
    is_blank = ~np.isfinite(numbers)
    return np.column_stack([np.where(is_blank, 0, numbers), *[is_blank] * int(is_blank.any())])
