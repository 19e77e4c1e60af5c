"""How well two coders agree: the share of equal codes, and Cohen's (1960) kappa."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tinkertrace.kappa import kappa


@dataclass(frozen=True)
class Agreement:
    counts: Counter[tuple[str, str]]
    """How often each pair of the person's code and tinkertrace's came up."""
    agreed: int
    total: int
    interval: tuple[float, float]
    """Clopper and Pearson's 95% interval for the share that agree."""
    kappa: float | None
    """None if both used one and the same code throughout, as chance would then agree as well."""


def measure_agreement(pairs: Iterable[tuple[str, str]]) -> Agreement:
    """Of one pair of codes or more.

    >>> measure_agreement([("a", "a"), ("a", "a"), ("b", "b"), ("b", "a")]).kappa
    0.5
    """
    counts = Counter(pairs)
    codes = {code for pair in counts for code in pair}
    total, agreed = counts.total(), sum(counts[code, code] for code in codes)
    confusion = [[counts[theirs, ours] for ours in codes] for theirs in codes]
    return Agreement(counts, agreed, total, share_interval(agreed, total), kappa(confusion))


def share_interval(count: int, total: int) -> tuple[float, float]:
    from scipy.stats import binomtest  # Slow to import, and drawing a sample does without it.

    low, high = binomtest(count, total).proportion_ci()
    return float(low), float(high)
