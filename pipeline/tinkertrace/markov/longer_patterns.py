"""Which runs of several actions go with a score or a group, beyond what their shorter parts say?"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import polars as pl

from tinkertrace.markov.arrays import Bools, Floats, Ints
from tinkertrace.markov.association import EFFECT, effects
from tinkertrace.markov.design import read_design
from tinkertrace.markov.frames import Columns, Frame
from tinkertrace.markov.habits import MAX_NUMBERS, fewest_students
from tinkertrace.markov.omnibus import evidence_of, slopes
from tinkertrace.markov.p_values import require_draws
from tinkertrace.markov.run_features import bands_of, run_features
from tinkertrace.markov.runs import PATTERN, Runs, require_lengths, runs_of
from tinkertrace.null import Flips, Null, p_of
from tinkertrace_schemas.markov import ALPHA

# Only the runs that most students made are tested: so many of each length, or fewer where memory asks for it.
MOST_RUNS, FEWEST_RUNS = 2000, 10
NO_RUNS = "No pattern was continued in two ways by enough students, so there is nothing to test."
NO_PATTERNS = pl.DataFrame(
    schema={
        **PATTERN,
        **EFFECT,
        "direction": pl.Int64,
        "p_familywise": pl.Float64,
        "p_added": pl.Float64,
        "adds_to_parts": pl.Boolean,
        "notable": pl.Boolean,
    }
)
P_BOTH = pl.max_horizontal("p_familywise", "p_added")


@dataclass(frozen=True)
class Patterns:
    """`p_value` is the least level at which a pattern would be notable. Where it is None, `reason` says why.

    `probability` is that of a pattern's last action after the ones before it. `effect` is its change for a score one SD
    higher, or in `group` against the others, and `direction` is the sign of that. `patterns_left_out` counts those
    past the limit on their number.
    """

    students: int
    units: int
    is_by_stratum: bool
    groups: tuple[str, ...] = ()
    groups_left_out: tuple[str, ...] = ()
    patterns_left_out: int = 0
    p_value: float | None = None
    permutations: int | None = None
    reason: str | None = None
    patterns: pl.DataFrame = field(default_factory=NO_PATTERNS.clone)


@dataclass(frozen=True)
class _Scored:
    """The runs of one length. The arrays are phasings x the two tests x the rows of `table`, or x draws."""

    table: pl.DataFrame
    observed: Floats
    largest: Floats
    left_out: int


def patterns(
    frame: Frame,
    outcome: str,
    max_length: int = 4,
    *,
    min_length: int = 2,
    covariates: str | Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    permutations: int = 9999,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> Patterns:
    """Test each common run of consecutive actions against `outcome`. The other keywords are those of `associate`.

    A pattern is `notable` if it goes with the outcome and adds to its parts. A composite action counts as its root.
    """
    require_draws(seed, permutations=permutations)
    require_lengths(min_length, max_length)
    sequences, design = read_design(frame, outcome, covariates, groups, **columns)
    sequences, null = sequences.roots, design.null
    result = Patterns(len(sequences), null.units, null.is_by_stratum, null.labels, design.left_out)
    if null.reason:
        return replace(result, reason=null.reason)
    flips, bands = null.flips(permutations, seed), bands_of(sequences)
    scored = [own for runs in runs_of(sequences, min_length, max_length) if (own := _score(runs, bands, null, flips))]
    if not scored:
        return replace(result, reason=NO_RUNS)

    largest = np.max([own.largest for own in scored], axis=0)
    observed = np.concatenate([own.observed for own in scored], axis=-1)
    p_own, p_added = (
        np.max([p_of(*phasing) for phasing in zip(observed[:, test], largest[:, test], strict=True)], axis=0)
        for test in range(2)
    )
    table = pl.concat(own.table for own in scored).with_columns(p_familywise=p_own, p_added=p_added)
    table = table.sort(P_BOTH, "length", -pl.col("effect").abs().round(6), nulls_last=True, maintain_order=True)
    return replace(
        result,
        patterns_left_out=sum(own.left_out for own in scored),
        p_value=table.select(P_BOTH.min()).item(),
        permutations=permutations,
        patterns=judged(table, ALPHA).select(NO_PATTERNS.columns),
    )


def judged(table: pl.DataFrame, level: float) -> pl.DataFrame:
    return table.with_columns(adds_to_parts=pl.col("p_added") <= level, notable=P_BOTH.le(level))


def _score(runs: Runs, bands: Ints, null: Null, flips: Flips) -> _Scored | None:
    students, exits = len(runs.sequences), runs.count_of(runs.opening)
    common = np.flatnonzero((runs.students >= fewest_students(students)) & (runs.count < exits))
    # Two features for a run, and twice as many numbers to make them. Longer runs are rarer, and tell less.
    room = np.clip(MAX_NUMBERS // (6 * students), FEWEST_RUNS, MOST_RUNS) // (1 if runs.length <= 3 else 4)
    chosen = np.sort(common[np.lexsort((-runs.count[common], -runs.students[common]))[:room]])
    if not len(chosen):
        return None
    features, found = run_features(runs, chosen, bands), []
    for phasing in range(len(bands)):
        surplus = features.surplus(phasing, null)
        if not phasing:
            slope, error, _ = slopes(features, surplus, null)
            direction = np.sign(np.nan_to_num(slope[:, : len(chosen)])).astype(int)
        is_agreed = np.sign(null.contrasts.T.astype(np.float32) @ surplus) == np.tile(direction, 2)
        found.append(_statistics(surplus, is_agreed, flips))
    twice = pl.concat(runs.table(chosen).with_columns(exits=exits[chosen], is_own=is_own) for is_own in (True, False))
    table = effects(twice, features, slope, error, null).filter("is_own").with_columns(direction=direction.ravel())
    observed, largest = zip(*found, strict=True)
    return _Scored(table, np.array(observed), np.array(largest), len(common) - len(chosen))


def _statistics(surplus: Floats, is_agreed: Bools, flips: Flips) -> tuple[Floats, Floats]:
    """For each of the two tests, the log Bayes factor of every contrast and run, and the largest in each draw.

    The runs of a length share one prior, so that the many long ones do not drown the few short ones.
    """
    runs = surplus.shape[1] // 2
    gain, cost = evidence_of(surplus, runs)
    cost -= np.log(runs)
    sums = flips.sums(surplus * np.sqrt(gain))
    largest: list[Floats] = []
    for signs in flips.batches(surplus.shape[1]):
        products = sums @ signs
        products *= products
        if not largest:
            # A hair smaller, so that rounding cannot break a tie with a draw.
            observed = np.where(is_agreed, products[..., 0] * (1 - 1e-4) + cost, -np.inf)
        products += cost[:, None]
        largest.append(products.reshape(len(sums), 2, runs, -1).max(axis=(0, 2)))
    return np.array([own.ravel() for own in np.hsplit(observed, 2)]), np.hstack(largest)
