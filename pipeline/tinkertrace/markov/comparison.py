"""Do groups follow different chains, and in which transitions? Uroić et al. (2026), with a valid verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Unpack

import numpy as np
import polars as pl

from tinkertrace.markov.arrays import Floats, ratio
from tinkertrace.markov.design import ONE_GROUP, Design, group_order
from tinkertrace.markov.frames import Columns, Frame, read_sequences
from tinkertrace.markov.habits import NO_CHOICE, Counted, count_steps
from tinkertrace.markov.homogeneity import degrees_of_freedom, statistics
from tinkertrace.markov.omnibus import Tested, run_tests
from tinkertrace.markov.p_values import benjamini_hochberg, chi_square_p, require_draws
from tinkertrace.markov.sequences import Sequences
from tinkertrace.null import Null
from tinkertrace_schemas.markov import AGREEMENT, ALPHA, PAIR, RESIDUALS, TOP_RESIDUALS

CELL = [*PAIR, "from_state", "to_state"]
NO_RESIDUALS = RESIDUALS.empty().drop("study", "task", "encoding", "notable_study")


@dataclass(frozen=True)
class Comparison:
    """`p_value` is the verdict. Where it is None, `reason` says why. The table `markov_comparisons` has the rest."""

    groups: tuple[str, ...]
    students: int
    groups_left_out: tuple[str, ...] = ()
    students_tested: int | None = None
    units: int | None = None
    g: float | None = None
    df: int | None = None
    p_asymptotic: float | None = None
    p_value: float | None = None
    p_least: float | None = None
    p_max: float | None = None
    effect_size: float | None = None
    permutations: int | None = None
    reason: str | None = None
    residuals: pl.DataFrame = field(default_factory=NO_RESIDUALS.clone)


def compare(
    frame: Frame,
    *,
    permutations: int = 9999,
    seed: int = 0,
    groups: Sequence[str] | None = None,
    **columns: Unpack[Columns],
) -> Comparison:
    """Compare the chains of two or more groups: the paper's statistics, and the test of `associate`.

    `groups` picks groups and their order; a difference is the earlier one's less the later one's. Groups too
    small to test are left out, and named in `groups_left_out`, if the others can be tested without them.
    """
    require_draws(seed, permutations=permutations)
    columns.setdefault("group", "group")
    sequences = read_sequences(frame, **columns)
    design = Design.of_groups(sequences.roster, group_order(sequences.roster["group"], groups), sequences.lengths > 0)
    sequences, null = sequences.only(design.is_tested), design.null
    if len(null.labels) < 2:
        return Comparison(null.labels, len(sequences), reason=ONE_GROUP)

    counts, cells = sequences.counts(), sequences.links.cells
    members = null.indicators.T
    observed = members @ counts
    g, residuals = statistics(observed, cells)
    df = degrees_of_freedom(observed, cells)
    table = _describe(sequences, null.labels, observed, members @ counts.sign(), residuals)
    result = Comparison(
        null.labels, len(sequences), design.left_out, g=g, df=df, p_asymptotic=chi_square_p(g, df), residuals=table
    )
    if null.reason:
        return replace(result, reason=null.reason)
    # The cells of the table are those of all tasks together.
    by_task, sequences = count_steps(sequences) if len(sequences.tasks) > 1 else None, replace(sequences, task=None)
    if (counted := count_steps(sequences)) is None:
        return replace(result, reason=NO_CHOICE)

    flips = null.flips(permutations, seed)
    tested = run_tests(counted.features, counted.task, null, flips)
    # Those also differ if one group only spends more of its actions on some task.
    p_value = max(tested.p_value, run_tests(by_task.features, by_task.task, null, flips).p_value if by_task else 0)
    pairs = list(combinations(null.labels, 2))
    if len(pairs) == 1:
        parts = [_cell_tests(counted, tested)]
    else:
        parts = [_pair_tests(sequences, pair, permutations, seed) for pair in pairs]
    found = pl.concat(
        part.with_columns(group_a=pl.lit(a), group_b=pl.lit(b)) for (a, b), part in zip(pairs, parts, strict=True)
    )
    table = _judged(table, found, len(pairs), p_value)
    return replace(
        result,
        p_value=p_value,
        students_tested=int(null.is_informative.sum()),
        units=null.units,
        p_least=max(null.p_least, 1 / flips.draws),
        p_max=float(table["p_familywise"].to_numpy().min()),
        effect_size=_cramers_v(counted, tested, null),
        permutations=permutations,
        residuals=table,
    )


def _cell_tests(counted: Counted, tested: Tested) -> pl.DataFrame:
    steps = counted.steps.height
    return counted.steps.select("from_state", "to_state").with_columns(
        slope=tested.slope[0, :steps], p_value=tested.p_own[0, :steps], p_familywise=tested.p_familywise[0, :steps]
    )


def _pair_tests(sequences: Sequences, pair: tuple[str, str], permutations: int, seed: int) -> pl.DataFrame:
    """Without the other groups, whose differences would otherwise leak into this pair's."""
    design = Design.of_groups(sequences.roster, pair, sequences.lengths > 0)
    if design.null.reason or (counted := count_steps(sequences.only(design.is_tested))) is None:
        return NO_RESIDUALS.select("from_state", "to_state", "p_value", "p_familywise").insert_column(
            2, pl.Series("slope", dtype=pl.Float64)
        )
    flips = design.null.flips(permutations, seed)
    return _cell_tests(counted, run_tests(counted.features, counted.task, design.null, flips))


def _judged(table: pl.DataFrame, found: pl.DataFrame, pairs: int, p_value: float) -> pl.DataFrame:
    """A cell has p = 1 if it is too rare to test, or if the test points the other way than the table does."""
    agrees = pl.all_horizontal(pl.col("probability_diff", "residual_diff") * pl.col("slope") > 0)
    joined = table.drop("p_value", "p_familywise").join(found, on=CELL, how="left", maintain_order="left")
    joined = joined.with_columns(
        p_value=pl.when(agrees).then("p_value").otherwise(1.0),
        p_familywise=pl.when(agrees).then(pl.col("p_familywise") * pairs).otherwise(1.0).clip(0, 1),
    )
    return joined.with_columns(
        q_value=benjamini_hochberg(joined["p_value"].to_numpy()),
        notable=(pl.col("p_familywise") <= ALPHA) & (p_value <= ALPHA),
    ).select(table.columns)


def _cramers_v(counted: Counted, tested: Tested, null: Null) -> float:
    """From the tested steps' chi-square beyond chance."""
    count, exits = counted.steps.select("count", "exits").to_numpy().T
    chi_square = null.shares @ tested.excess[:, : len(count)] @ (1 - count / exits)
    return min(math.sqrt(max(chi_square, 0) / len(counted.features.tallies[0].cell) / (len(null.labels) - 1)), 1.0)


def _describe(
    sequences: Sequences, groups: Sequence[str], observed: Floats, students: Floats, residuals: Floats
) -> pl.DataFrame:
    """The residuals table, as yet untested."""
    cells = sequences.links.cells
    a, b = np.array(list(combinations(range(len(groups)), 2))).T
    probability = ratio(observed, cells.row_totals(observed)[:, cells.rows], np.nan)
    difference = (residuals[a] - residuals[b]).ravel()
    names = pl.Series(groups)
    columns = {
        "group_a": names.gather(np.repeat(a, len(cells))),
        "group_b": names.gather(np.repeat(b, len(cells))),
        "from_state": sequences.names(np.tile(cells.sources, len(a))),
        "to_state": sequences.names(np.tile(cells.targets, len(a))),
        "probability_diff": (probability[a] - probability[b]).ravel(),
        "residual_diff": difference,
        "paper_mark": np.select([np.abs(difference) > 3, np.abs(difference) > 2], [3, 2]),
        "notable": np.zeros(len(difference), bool),
    }
    per_group = {
        "count": observed.astype(np.int64),
        "students": students.astype(np.int64),
        "probability": probability,
        "residual": residuals,
    }
    for name, values in per_group.items():
        columns |= {f"{name}_a": values[a].ravel(), f"{name}_b": values[b].ravel()}
    return pl.DataFrame(columns, nan_to_null=True).select(
        name if name in columns else pl.lit(None, kind).alias(name) for name, kind in NO_RESIDUALS.schema.items()
    )


def largest_residuals(pairwise: Comparison, root: Comparison) -> pl.DataFrame:
    """For each pair of groups, the ten largest residual differences of either encoding, with both ranks and values."""

    def ranked(comparison: Comparison, encoding: str) -> pl.DataFrame:
        rank = pl.col("residual_diff").abs().round(9).rank("ordinal", descending=True).over(PAIR).cast(pl.Int64)
        return comparison.residuals.select(
            *CELL, rank.alias(f"rank_{encoding}"), pl.col("residual_diff").alias(f"residual_diff_{encoding}")
        )

    both = ranked(pairwise, "pairwise").join(ranked(root, "root"), on=CELL, how="full", coalesce=True)
    ranks = ("rank_pairwise", "rank_root")
    return both.filter(pl.min_horizontal(ranks) <= TOP_RESIDUALS).sort(*PAIR, *ranks, nulls_last=True)


def agreement(pairwise: Comparison, root: Comparison) -> pl.DataFrame:
    """For each pair of groups, how the two encodings' largest residual differences overlap, in sign and in rank."""
    own, other = (pl.col(f"residual_diff_{encoding}").round(9) for encoding in ("pairwise", "root"))
    rows = []
    for (a, b), top in (
        largest_residuals(pairwise, root).filter(pl.col("rank_pairwise") <= TOP_RESIDUALS).group_by(PAIR)
    ):
        measures = top.filter(pl.col("rank_root") <= TOP_RESIDUALS).select(
            overlap=pl.len(),
            same_sign=(own.sign() == other.sign()).sum(),
            rank_correlation=pl.corr(own.abs(), other.abs(), method="spearman").fill_nan(None),
        )
        p_values = {"p_value_pairwise": pairwise.p_value, "p_value_root": root.p_value}
        rows.append({"group_a": a, "group_b": b, "top": top.height, **p_values, **measures.row(0, named=True)})
    return AGREEMENT.from_rows(rows).drop("study", "task").sort(PAIR)
