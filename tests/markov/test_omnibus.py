import numpy as np
import polars as pl
import pytest
from pytest import approx

from tinkertrace.markov import omnibus
from tinkertrace.null import Null


@pytest.mark.parametrize("strength", [0, 30])
def test_the_statistics_are_those_of_their_plain_formulas(monkeypatch, strength):
    """Parts with few and with many features, and products that overflow, each take a way of their own."""
    random = np.random.default_rng(0)
    score, part = random.normal(size=150), np.repeat([0, 1], [5, 100])
    null = Null.of(pl.Series(score))
    surplus = null.residuals(random.normal(size=(150, 110)) + strength * score[:, None] * (np.arange(110) > 80))
    flips, given = null.flips(99, 0), []
    monkeypatch.setattr(omnibus, "_combined", lambda *statistics: given.append(statistics) or statistics[0])
    omnibus._p_values(surplus.astype(np.float32), part, null, flips)

    steps = surplus[:, :105]
    sums, signs = flips.sums(steps)[0], flips.signs * flips.scale
    ridged = steps.T @ steps + omnibus.RIDGES[0] * (steps**2).sum() / 105 * np.eye(105)
    many = sums @ signs * (np.linalg.solve(ridged, sums) @ signs) * omnibus.RIDGES[0] * (steps**2).sum() / 105
    gain, cost = (own[:105, None] for own in omnibus.evidence_of(surplus, 105))
    few = np.log1p(omnibus.LINKED_SHARE * np.exp(np.minimum(gain * (sums @ signs) ** 2 + cost, 80)))
    for found, plain in zip(given[1], (many, few), strict=True):
        assert found == approx(np.add.reduceat(plain, [0, 5]), rel=1e-3, abs=1e-4)
