"""Does the way of working go with a score or a group? One test for a whole study, and the tasks and steps behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import polars as pl

from tinkertrace.markov.arrays import Floats
from tinkertrace.markov.design import read_design
from tinkertrace.markov.frames import Columns, Frame
from tinkertrace.markov.habits import NO_CHOICE, Counted, count_steps
from tinkertrace.markov.omnibus import Tested, is_significant, run_tests
from tinkertrace.markov.p_values import require_draws
from tinkertrace.markov.surplus import Features
from tinkertrace.null import Null
from tinkertrace_schemas.markov import ALPHA

EFFECT = {"students": pl.Int64, "count": pl.Int64} | dict.fromkeys(
    ["probability", "effect", "lower", "upper"], pl.Float64
)
JUDGED = {"p_familywise": pl.Float64, "notable": pl.Boolean}
MOVE = dict.fromkeys(["from_state", "to_state", "group"], pl.String)
NO_TASKS = pl.DataFrame(schema={"task": pl.String, "students": pl.Int64, "p_value": pl.Float64, **JUDGED})
NO_STEPS = pl.DataFrame(schema={"task": pl.String, **MOVE, **EFFECT, **JUDGED})
NO_HABITS = pl.DataFrame(schema={"habit": pl.String, "layer": pl.String, **MOVE, **EFFECT, **JUDGED})


@dataclass(frozen=True)
class Association:
    """`p_value` is the verdict. Where it is None, `reason` says why. Nothing is `notable` unless it is significant.

    `effect` is the change in a step's `probability` for a score one SD higher, or in `group` against the others.
    """

    students: int
    units: int
    is_by_stratum: bool
    groups: tuple[str, ...] = ()
    groups_left_out: tuple[str, ...] = ()
    p_value: float | None = None
    p_least: float | None = None
    permutations: int | None = None
    reason: str | None = None
    tasks: pl.DataFrame = field(default_factory=NO_TASKS.clone)
    steps: pl.DataFrame = field(default_factory=NO_STEPS.clone)
    habits: pl.DataFrame = field(default_factory=NO_HABITS.clone)


def associate(
    frame: Frame,
    outcome: str,
    *,
    covariates: str | Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    permutations: int = 9999,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> Association:
    """Test whether students' steps go with the column `outcome`, which holds numbers or labels.

    `groups` picks labels and their order. The other keywords name columns, as in `read_sequences`.
    """
    require_draws(seed, permutations=permutations)
    sequences, design = read_design(frame, outcome, covariates, groups, **columns)
    null = design.null
    result = Association(len(sequences), null.units, null.is_by_stratum, null.labels, design.left_out)
    if null.reason or (counted := count_steps(sequences)) is None:
        return replace(result, reason=null.reason or NO_CHOICE)

    flips = null.flips(permutations, seed)
    tested = run_tests(counted.features, counted.task, null, flips)
    notable = (pl.col("p_familywise") <= ALPHA) & (tested.p_value <= ALPHA)
    both = pl.concat([counted.steps, counted.habits], how="diagonal")
    table = effects(both, counted.features, tested.slope, tested.error, null)
    table = table.with_columns(p_familywise=tested.p_familywise.ravel()).with_columns(notable=notable)
    table = table.sort("p_familywise", -pl.col("effect").abs().round(6), nulls_last=True, maintain_order=True)
    return replace(
        result,
        p_value=tested.p_value,
        p_least=max(null.p_least, 1 / flips.draws),
        permutations=permutations,
        tasks=_tasks(counted, tested).with_columns(notable=notable),
        steps=table.filter(pl.col("habit").is_null()).select(NO_STEPS.columns),
        habits=table.filter(pl.col("habit").is_not_null()).select(NO_HABITS.columns),
    )


def is_associated(
    frame: Frame, outcome: str, permutations: int, seed: int, **columns: Unpack[Columns]
) -> tuple[bool, str | None]:
    """Only whether `associate` would be significant, and its `reason`."""
    sequences, design = read_design(frame, outcome, None, None, **columns)
    if design.null.reason or (counted := count_steps(sequences)) is None:
        return False, design.null.reason or NO_CHOICE
    return is_significant(counted.features, counted.task, design.null, design.null.flips(permutations, seed)), None


def effects(table: pl.DataFrame, features: Features, slope: Floats, error: Floats, null: Null) -> pl.DataFrame:
    """`table` has a row per feature, with `count` and `exits`. It is repeated for each contrast, with its effect."""
    per_log_odds = features.variance / table["exits"].to_numpy()
    contrasts = len(slope)
    ends = {"effect": 0, "lower": -null.t, "upper": null.t}
    with np.errstate(invalid="ignore"):
        values = {name: (slope + (t * error if t else 0)) * per_log_odds for name, t in ends.items()}
    return pl.concat([table] * contrasts).with_columns(
        *(pl.Series(name, own.ravel().clip(-1, 1), nan_to_null=True) for name, own in values.items()),
        group=pl.Series(null.labels or [None], dtype=pl.String).gather(np.repeat(np.arange(contrasts), table.height)),
        probability=pl.col("count") / pl.col("exits"),
    )


def _tasks(counted: Counted, tested: Tested) -> pl.DataFrame:
    """A task in which too few students made any one step has no p-value."""
    tallies = counted.features.tallies
    p_values = np.full((2, len(tallies)), np.nan)
    p_values[:, np.unique(counted.task)] = tested.p_parts, tested.p_parts_familywise
    columns = {
        "task": pl.Series([tally.task for tally in tallies], dtype=pl.String),
        "students": [np.count_nonzero(np.diff(tally.counts.indptr)) for tally in tallies],
        "p_value": p_values[0],
        "p_familywise": np.nan_to_num(p_values[1], nan=1),
    }
    return pl.DataFrame(columns, nan_to_null=True).cast({"students": pl.Int64})
