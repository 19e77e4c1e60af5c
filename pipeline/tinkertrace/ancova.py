"""An outcome compared between groups, given strata and covariates, with errors that allow for shared units."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl
from scipy.linalg import orth
from scipy.special import fdtrc, stdtr, stdtrit

from tinkertrace.holm import holm
from tinkertrace.null import Floats, Ints, Null, by_code
from tinkertrace_schemas.markov import ALPHA
from tinkertrace_schemas.outcomes import FEWEST_MEMBERS

FEWEST_ERROR_DF = 3
# The pre-test is used unless it would cost more than this share of those who have an outcome.
MOST_WITHOUT_PRE = 0.5


def choose_outcome(scores: pl.DataFrame) -> tuple[str, bool] | None:
    """The column to compare, and whether given `pre`: `post`, else `score`, given it; else `score`, else `post`."""
    scored = scores.filter(pl.col("score").is_not_null() | pl.col("post").is_not_null())
    if scored.is_empty():
        return None
    for name in ("post", "score"):
        if scored.drop_nulls([name, "pre"]).height >= (1 - MOST_WITHOUT_PRE) * scored.height:
            return name, True
    return "score" if scored["score"].count() and not scored["score"].equals(scored["post"]) else "post", False


@dataclass(frozen=True)
class Contrast:
    """`group` less `other`. `margin` is the half-width of the interval."""

    group: int
    other: int
    difference: float
    margin: float
    t: float
    p_uncorrected: float
    p_holm: float


class Ancova:
    """What `null` tests, on `groups`. It uses the `rows` whose group is not negative and has enough members."""

    def __init__(self, null: Null, groups: Ints) -> None:
        _, place, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.rows = np.flatnonzero((groups >= 0) & (sizes[place] >= FEWEST_MEMBERS))
        self.groups, self.member_of = np.unique(groups[self.rows], return_inverse=True)
        self.null = _among(null, self.rows)
        self.values = self.null.tested[:, 0]
        self.members = self.member_of[:, None] == np.arange(len(self.groups))
        self.is_testable = len(self.groups) > 1
        if not self.is_testable:
            return
        self.design = self.null.residuals(self.members.astype(np.float64))
        # The groups' columns sum to the intercept, and those that strata explain are zero but for rounding.
        self.basis = orth(self.design, rcond=1e-8) if np.abs(self.design).sum() > 1e-6 else self.design[:, :0]
        self.df = self.basis.shape[1]
        self.units = len(np.unique(self.null.unit))
        self.df_error = self.null.df - self.df
        self._adjusted = self.null.contrasts[:, 0]
        self._errors = self._adjusted - self.basis @ (self.basis.T @ self._adjusted)
        # Not so where groups coincide with strata, or where nothing in the outcome is left to explain.
        self.is_testable = (
            self.df == len(self.groups) - 1 and self._df_units >= FEWEST_ERROR_DF and bool(self._adjusted.any())
        )

    @property
    def partial_eta_squared(self) -> float:
        return float(np.clip(1 - self._errors @ self._errors / (self._adjusted @ self._adjusted), 0, 1 - 1e-15))

    @property
    def is_exact(self) -> bool:
        """Whether the groups leave nothing unexplained, so that F is infinite but for rounding."""
        return self.partial_eta_squared > 1 - 1e-12

    @property
    def f(self) -> float:
        """The textbook F, which takes every row for independent."""
        return float(self.partial_eta_squared / (1 - self.partial_eta_squared) * self.df_error / self.df)

    @property
    def p_of_f(self) -> float:
        return float(fdtrc(self.df, self.df_error, self.f))

    @property
    def p(self) -> float:
        """That of F. Where rows share units, the least of the pairs' instead, after Holm's correction."""
        return min(each.p_holm for each in self.contrasts()) if self.units < len(self.rows) else self.p_of_f

    def effects(self) -> Floats:
        """Each group's adjusted mean less the overall mean."""
        return np.asarray(self._estimator() @ self._adjusted)

    def adjusted_means(self) -> tuple[Floats, Floats]:
        """Each group's mean at the average covariates and mix of strata, and the half-width of its interval."""
        errors = self._standard_errors(self._estimator() + 1 / len(self.rows))
        return self.values.mean() + self.effects(), self._t * errors

    def contrasts(self) -> list[Contrast]:
        first, second = np.array(list(combinations(range(len(self.groups)), 2))).T
        weights = self._estimator()[first] - self._estimator()[second]
        differences, errors = weights @ self._adjusted, self._standard_errors(weights)
        t = differences / errors
        p = 2 * stdtr(self._df_units, -np.abs(t))
        corrected = pl.DataFrame({"p": p}).select(holm(pl.col("p"))).to_series().to_numpy()
        columns = (self.groups[first], self.groups[second], differences, self._t * errors, t, p, corrected)
        return [Contrast(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]

    @property
    def _df_units(self) -> int:
        covariates = len(self.rows) - self.null.df - len(np.unique(self.null.stratum))
        return min(self.df_error, self.units - len(self.groups) - covariates)

    @property
    def _t(self) -> float:
        return float(stdtrit(self._df_units, 1 - ALPHA / 2))

    def _estimator(self) -> Floats:
        """Groups x rows: the weights that give the effects."""
        centring = np.eye(len(self.groups)) - self.members.mean(axis=0)
        return np.asarray(centring @ np.linalg.pinv(self.design, rcond=1e-8))

    def _standard_errors(self, weights: Floats) -> Floats:
        """For each row of weights. With shared units, the larger of the textbook error and the sandwich by unit."""
        unexplained = (1 - self.partial_eta_squared) * (self._adjusted @ self._adjusted)
        variances = (weights**2).sum(axis=1) * unexplained / self.df_error
        if self.units < len(self.rows):
            by_unit = by_code(self.null.unit, self._errors) @ weights.T
            # Fitting shrinks the errors: once for all rows, and for a group with few units most.
            fewest = max(min(len(np.unique(self.null.unit[own])) for own in self.members.T), 2)
            scale = len(self.rows) / self.df_error * fewest / (fewest - 1)
            variances = np.maximum(variances, (by_unit**2).sum(axis=0) * scale)
        return np.asarray(np.sqrt(variances))


def _among(null: Null, rows: Ints) -> Null:
    if len(rows) == len(null.unit):
        return null
    stratum = np.unique(null.stratum[rows], return_inverse=True)[1]
    return replace(
        null, tested=null.tested[rows], unit=null.unit[rows], stratum=stratum, covariates=null.covariates[rows]
    )
