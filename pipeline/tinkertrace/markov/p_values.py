"""P-values from draws, and their corrections."""

import numpy as np
from scipy.special import chdtrc

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Floats


def require_draws(seed: int, **numbers: int) -> None:
    require_whole(0, seed=seed)
    require_whole(1, **numbers)


def require_whole(least: int, **numbers: object) -> None:
    for name, number in numbers.items():
        if not isinstance(number, int | np.integer) or number < least:
            raise UsageError(f"{name} is {number!r}. Give an integer, {least} or more.")


def chi_square_p(g: float, df: int) -> float | None:
    return float(chdtrc(df, g)) if df else None


def benjamini_hochberg(p: Floats) -> Floats:
    descending = np.argsort(-p)
    q = np.empty_like(p)
    q[descending] = np.minimum.accumulate(p[descending] * len(p) / np.arange(len(p), 0, -1))
    return q
