"""Does the first task already show a student's final group, and from which minute on?"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from tinkertrace import markov
from tinkertrace.markov.arrays import Bools
from tinkertrace.null import codes, joined, units_of
from tinkertrace.study.chains.groups import Groups
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.chains.saved import Horizon
from tinkertrace.study.chains.sequences import first_minutes
from tinkertrace.study.results import Row
from tinkertrace_schemas.markov import ALPHA, HIGH, LOW, WARNING_MINUTES

# Each time costs chains and a test of its own. This many units show a link that is strong enough to warn by.
MOST_FITTED_UNITS, MOST_TESTED_UNITS = 2000, 200
MOST_SHUFFLES = 199
# How far the low group's share among the warned must lie from its share among all, on the way to 1.
LEAST_GAIN = 0.2


@dataclass(frozen=True)
class EarlyWarning:
    """Rows of `markov_early_warning` and `markov_warning_minutes`, and what was shown to hold."""

    tests: pl.DataFrame
    minutes: pl.DataFrame = field(default_factory=WARNING_MINUTES.empty)
    told_apart: tuple[tuple[str, str], ...] = ()
    horizons: tuple[Horizon, ...] = ()


def early_warning(sequences: markov.Sequences, groups: Groups, is_linked: bool, options: ChainOptions) -> EarlyWarning:
    """Nothing is shown to hold unless the study-wide verdict does, as `is_linked` tells."""
    if groups.reason:
        return EarlyWarning(pl.DataFrame({"reason": groups.reason}))
    sequences = replace(sequences, roster=sequences.roster.with_columns(group=groups.labels))
    tests = markov.predict(sequences, permutations=options.shuffles, seed=options.seed, groups=groups.compared)
    shown = tests.filter(pl.col("p_holm") <= ALPHA, is_linked).select("group_a", "group_b").rows()
    timed = list(_horizons(sequences, options)) if {HIGH, LOW} in map(set, shown) else []
    return EarlyWarning(
        tests.with_columns(excludes_task_score=groups.excludes_task_score),
        WARNING_MINUTES.from_rows(row for row, _ in reversed(timed)),
        tuple(shown),
        tuple(horizon for _, horizon in reversed(timed) if horizon),
    )


def _horizons(sequences: markov.Sequences, options: ChainOptions) -> Iterator[tuple[Row, Horizon | None]]:
    """Rows of `markov_warning_minutes`, each with its chains if the warning held.

    Testing from the longest time down, and stopping at the first that fails, needs no correction for their number.
    """
    if sequences.clock is None:
        return
    wanted = sorted(set(options.warning_minutes))
    # Past the first time by which everybody had finished, there is nothing more to see.
    wanted = wanted[: np.searchsorted(wanted, np.nanmax(sequences.clock, initial=0) / 60) + 1]
    sequences = sequences.only(_sample(sequences, np.ones(len(sequences), bool), MOST_FITTED_UNITS, options.seed))
    is_compared = sequences.roster["group"].is_in([HIGH, LOW]).fill_null(False).to_numpy()
    is_sampled = _sample(sequences, is_compared, MOST_TESTED_UNITS, options.seed)
    for minutes in reversed(wanted):
        seen = first_minutes(sequences, minutes)
        draws = min(options.shuffles, MOST_SHUFFLES)
        test = markov.predict(seen.only(is_sampled), permutations=draws, seed=options.seed)
        if (p_value := test["p_value"].item()) is None:
            return
        row = {"minutes": minutes, "auc": test["auc"].item(), "p_value": p_value, **_warned(seen)}
        gain = ((row["share_low"] or 0) - row["baseline"]) / (1 - row["baseline"])
        is_reliable = p_value <= ALPHA and gain >= LEAST_GAIN
        chains = markov.fit_groups(seen, groups=(HIGH, LOW))
        horizon = Horizon(minutes, row["cut"], row["share_low"], chains) if is_reliable else None
        yield row | {"is_reliable": is_reliable}, horizon
        if p_value > ALPHA:
            return


def _sample(sequences: markov.Sequences, among: Bools, most_units: int, seed: int) -> Bools:
    unit = units_of(sequences.roster["unit"])
    return among & np.isin(unit, np.random.default_rng(seed).permutation(np.unique(unit[among]))[:most_units])


def _as_in_a_new_class(seen: markov.Sequences) -> markov.Scores:
    """Whole classes are held out where possible, or a weak class's habits would pass for the low group's."""
    classes = joined(units_of(seen.roster["unit"]), codes(seen.roster["stratum"]))
    by_class = markov.score(replace(seen, roster=seen.roster.with_columns(unit=classes)), groups=(HIGH, LOW))
    return markov.score(seen, groups=(HIGH, LOW)) if by_class.reason else by_class


def _warned(seen: markov.Sequences) -> Row:
    """Half of a class scores below zero. So only the lowest are warned of, as many as the low group has."""
    scores = _as_in_a_new_class(seen).scores.drop_nulls(["group", "log_odds"])
    is_low, log_odds = (scores["group"] == LOW).to_numpy(), scores["log_odds"].to_numpy()
    cut = min(float(np.quantile(log_odds, is_low.mean())), 0.0)
    warned = is_low[log_odds < cut]
    return {
        "cut": cut,
        "students": len(is_low),
        "warned": len(warned),
        "share_low": float(warned.mean()) if len(warned) else None,
        "baseline": float(is_low.mean()),
    }
