"""The outcome that clusters are tested against, the correction of such tests for the search, and clusters' names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from tinkertrace.ancova import Ancova, choose_outcome
from tinkertrace.clustering.arrays import Floats, Integers
from tinkertrace.null import Null, by_code, p_of
from tinkertrace_schemas.clustering import Label
from tinkertrace_schemas.markov import ALPHA

DRAWS = 1999


@dataclass(frozen=True)
class Outcomes:
    """A row for each student; `values` is NaN for those who stay out of outcome tests.

    `name` is the column that the values came from, and `adjusted_for` names `covariates` and `strata` if they vary.
    """

    name: str
    adjusted_for: tuple[str, ...]
    values: Floats
    pre: Floats
    units: Integers
    strata: Integers
    covariates: Floats
    perfect_pre_tests: int

    def of(self, students: Integers) -> "Outcomes":
        names = ("values", "pre", "units", "strata", "covariates")
        return replace(self, **{name: getattr(self, name)[students] for name in names})

    @cached_property
    def scored(self) -> Integers:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def null(self) -> Null:
        """Its rows are the `scored` students."""
        known = self.of(self.scored)
        strata = np.unique(known.strata, return_inverse=True)[1]
        return Null((), known.values[:, None], known.units, strata, known.covariates, is_by_stratum=False)

    def expected(self, fitted: Integers, values: Floats) -> Floats:
        """What strata and covariates predict for everybody, from the `values` of the `fitted` students."""
        strata = self.strata[fitted]
        counts = np.bincount(strata, minlength=self.strata.max() + 1)[:, None]
        columns = np.column_stack([values, self.covariates[fitted]])
        sums = np.zeros((len(counts), columns.shape[1]))
        np.add.at(sums, strata, columns)
        means = np.where(counts > 0, sums / np.maximum(counts, 1), columns.mean(axis=0))
        centred = (columns - means[strata]).round(12)
        slopes = np.linalg.lstsq(centred[:, 1:], centred[:, 0], rcond=1e-8)[0]
        return np.asarray(means[self.strata, 0] + (self.covariates - means[self.strata, 1:]) @ slopes)


def outcomes_of(roster: pl.DataFrame, covariates: Mapping[str, str]) -> Outcomes | None:
    """`roster` has score, pre, post, max_score, unit, stratum and the keys of `covariates`, whose values name them.

    `stratum_noun` may name the strata. None if nobody has an outcome.
    A pre-test that reaches `max_score` leaves nothing to learn.
    """
    if not (chosen := choose_outcome(roster)):
        return None
    name, has_pre = chosen
    values, pre, most = (roster[column].cast(pl.Float64).to_numpy() for column in (name, "pre", "max_score"))
    perfect = 0
    if has_pre:
        perfect = int((~np.isnan(values) & (pre >= most)).sum())
        values = np.where(np.isnan(pre) | (pre >= most), np.nan, values)
    named = {"pre": "pre-test"} if has_pre else {}
    named |= covariates
    coded = Null.of(pl.int_range(roster.height, eager=True), covariates=roster.select(list(named)))
    units, strata = (
        roster[column].rank("dense").fill_null(0).cast(pl.Int64).to_numpy() for column in ("unit", "stratum")
    )
    stratum = roster["stratum_noun"][0] if "stratum_noun" in roster.columns else "class"
    adjusted_for = (*named.values(), *[stratum] * (len(set(strata[~np.isnan(values)])) > 1))
    pre = pre if has_pre else np.full(len(pre), np.nan)
    return Outcomes(name, adjusted_for, values, pre, units, strata, np.asarray(coded.covariates, np.float64), perfect)


def search_corrected(null: Null, tests: Sequence[Sequence[Floats]], seed: int) -> Floats:
    """Families x tests: the chance that the best test of the family would do as well on an unrelated outcome.

    A test is some columns, with a row for each of the null's, and its statistic is their squared link with the outcome.
    This is Westfall and Young's minimum p: tests that are alike cost nothing extra, as they would under Holm.
    """
    flips = null.flips(DRAWS, seed)

    def corrected(family: Sequence[Floats]) -> Floats:
        test = np.repeat(np.arange(len(family)), [columns.shape[1] for columns in family])
        statistics = by_code(test) @ flips.products(np.hstack(family))[0] ** 2
        mean, variance = statistics.mean(axis=1, keepdims=True), statistics.var(axis=1, keepdims=True)
        # Wilson and Hilferty's cube root of a gamma. It only puts the tests on one scale.
        with np.errstate(divide="ignore", invalid="ignore"):
            spread = variance / (9 * mean**2)
            scores = (np.cbrt(statistics / mean) - 1 + spread) / np.sqrt(spread)
        scores = np.where(variance > 1e-12 * mean**2, scores, -1e9)
        return np.asarray(p_of(scores[:, 0], scores.max(axis=0)), np.float64)

    return np.array([corrected(family) for family in tests])


def ancova_p_values(null: Null, tests: Sequence[Ancova], seed: int) -> Floats:
    """Each test's p, corrected for the search over them all."""
    bases = [np.zeros((len(null.unit), test.df)) for test in tests]
    for basis, test in zip(bases, tests, strict=True):
        basis[test.rows] = test.basis
    # Flipping signs alone would call a small cluster remarkable for scoring at the ceiling, as most students do.
    return np.asarray(np.maximum(search_corrected(null, [bases], seed)[0], [test.p_of_f for test in tests]))


def labels_of(test: Ancova) -> dict[int, Label]:
    """High is above average, clearly above some cluster and clearly below none; low is the reverse."""
    clear = [contrast for contrast in test.contrasts() if contrast.p_holm <= ALPHA]
    above = {contrast.group if contrast.difference > 0 else contrast.other for contrast in clear}
    below = {contrast.other if contrast.difference > 0 else contrast.group for contrast in clear}
    effects = dict(zip(test.groups.tolist(), test.effects(), strict=True))
    high = {cluster: Label.HIGH for cluster in above - below if effects[cluster] > 0}
    return high | {cluster: Label.LOW for cluster in below - above if effects[cluster] < 0}
