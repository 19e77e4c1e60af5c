"""Steps and directions that were stated before the data were seen get one test, which needs far fewer students."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.markov.association import EFFECT, effects
from tinkertrace.markov.design import read_design
from tinkertrace.markov.frames import Columns, Frame
from tinkertrace.markov.habits import STEP_SPREAD, step_members, step_table
from tinkertrace.markov.omnibus import slopes
from tinkertrace.markov.p_values import require_draws
from tinkertrace.markov.surplus import Features, Tally
from tinkertrace.null import p_of

KEY = ["task", "from_state", "to_state"]
STATED = pl.Schema({"task": pl.String, "from_state": pl.String, "to_state": pl.String, "sign": pl.Int64})
NOT_MADE = "None of the stated steps was a choice that students made. Check the names of their tasks and states."


@dataclass(frozen=True)
class Step:
    """`sign` is 1 if it is expected more with a higher score or in the first group, else -1. No `task` means each."""

    from_state: str
    to_state: str
    sign: int
    task: str | int | None = None


@dataclass(frozen=True)
class Confirmation:
    """`p_value` is one-sided, for all steps together. `steps` has each one's effect, and whether its sign `agrees`."""

    students: int
    units: int
    steps: pl.DataFrame
    p_value: float | None = None
    reason: str | None = None


def confirm(
    frame: Frame,
    outcome: str,
    steps: Sequence[Step],
    *,
    covariates: str | Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    permutations: int = 9999,
    seed: int = 0,
    **columns: Unpack[Columns],
) -> Confirmation:
    """Test the signed sum of the students' surplus in `steps`. The keywords are those of `associate`."""
    require_draws(seed, permutations=permutations)
    sequences, design = read_design(frame, outcome, covariates, groups, **columns)
    null, stated = design.null, _stated(steps, sequences.tasks)
    blank = pl.DataFrame(schema={**EFFECT, "agrees": pl.Boolean}).clear(stated.height)
    result = Confirmation(len(sequences), null.units, stated.hstack(blank))
    if null.reason or len(null.labels) > 2:
        return replace(result, reason=null.reason or "A direction needs a score or two groups. Choose two groups.")

    tallies = Tally.of_tasks(sequences)
    made = step_table(sequences, tallies).with_row_index().join(stated, on=KEY, nulls_equal=True).sort("index")
    if not (made["count"] < made["exits"]).any():
        return replace(result, reason=NOT_MADE)
    spread = np.full(made.height, STEP_SPREAD, np.float32)
    features = Features(tallies, step_members(tallies, made["index"].to_numpy()), spread)
    flips, p_values = null.flips(permutations, seed), []
    for phasing in features.phasings:
        surplus = features.surplus(phasing, null)
        if not phasing:
            table = effects(made, features, *slopes(features, surplus, null)[:2], null)
        signed = surplus @ made["sign"].to_numpy().astype(np.float32)[:, None]
        drawn = flips.products(signed).ravel()
        p_values.append(float(p_of(drawn[0], drawn)))
    table = stated.join(table.select(*KEY, *EFFECT), on=KEY, how="left", nulls_equal=True, maintain_order="left")
    table = table.with_columns(pl.col("students", "count").fill_null(0), agrees=pl.col("effect") * pl.col("sign") > 0)
    return replace(result, p_value=max(p_values), steps=table)


def _stated(steps: Sequence[Step], tasks: Sequence[str]) -> pl.DataFrame:
    if not steps or not all(isinstance(step, Step) and step.sign in (1, -1) for step in steps):
        raise UsageError('Give one or more steps, each with the sign 1 or -1, as in Step("Run", "Added Motor", 1).')
    each: Sequence[str | None] = tasks or [None]
    rows = [
        (task, str(step.from_state), str(step.to_state), step.sign)
        for step in steps
        for task in ([str(step.task)] if step.task is not None else each)
    ]
    stated = pl.DataFrame(list(dict.fromkeys(rows)), STATED, orient="row")
    if (twice := stated.filter(pl.struct(KEY).is_duplicated())).height:
        raise UsageError(f"The step {twice[0, 'from_state']} > {twice[0, 'to_state']} has both signs. Choose one.")
    return stated
