"""The seconds that steps take, and how the mix of actions changes through a task. Both describe, and test nothing."""

from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import polars as pl
from scipy.special import expit, logit, stdtrit

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Floats, Ints, places, ratio
from tinkertrace.markov.frames import Columns, Frame, read_sequences
from tinkertrace.markov.p_values import require_whole
from tinkertrace.markov.runs import numbered
from tinkertrace.markov.sequences import Sequences
from tinkertrace.null import units_of
from tinkertrace_schemas.markov import ALPHA, FEWEST_UNITS
from tinkertrace_schemas.timing import BREAK_MINUTES, MIX_KINDS, MIX_PARTS, Side

_TEXT = pl.String
_SECONDS = {"units": pl.Int64, "count": pl.Int64} | dict.fromkeys(["mean", "lower", "upper", "median"], pl.Float64)
NO_STEPS = pl.DataFrame(schema={"task": _TEXT, "group": _TEXT, "from_state": _TEXT, "to_state": _TEXT, **_SECONDS})
NO_PAUSES = pl.DataFrame(schema={"group": _TEXT, "kind": _TEXT, "side": _TEXT, **_SECONDS})
NO_MIX = pl.DataFrame(
    schema={"task": _TEXT, "group": _TEXT, "part": pl.Int64, "kind": _TEXT, "is_by_time": pl.Boolean, "units": pl.Int64}
    | dict.fromkeys(["share", "lower", "upper"], pl.Float64)
)


@dataclass(frozen=True)
class StepTimes:
    """`steps` has the seconds from one state to the next, in each task and, where `task` is null, in all together.

    `pauses` has those before and after each `kind` of action, which is a state's first layer. `lower` and `upper` bound
    the mean. If the times are whole minutes, there are no medians. If nothing could be timed, `reason` says why.
    """

    reason: str | None = None
    is_coarse: bool = False
    steps_left_out: int = 0
    steps: pl.DataFrame = field(default_factory=NO_STEPS.clone)
    pauses: pl.DataFrame = field(default_factory=NO_PAUSES.clone)


def step_times(frame: Frame, *, break_minutes: float = BREAK_MINUTES, **columns: Unpack[Columns]) -> StepTimes:
    """Time the steps, for each `group` if one is named. `time` names a column of datetimes or of seconds.

    No time is counted across tasks, visits or a break of `break_minutes`. A composite action counts as its root.
    """
    sequences = read_sequences(frame, **columns).roots
    seconds = _seconds(sequences, break_minutes)
    if sequences.clock is None:
        return StepTimes("The actions have no times.")
    if not (seconds > 0).any():
        return StepTimes(f"No action follows another at a later time within {break_minutes:g} minutes.")
    entered = np.flatnonzero(~np.isnan(seconds))
    is_coarse, seconds, owner = _is_coarse(seconds), seconds[entered], sequences.owner[entered]
    (labels, group), unit = _groups(sequences), units_of(sequences.roster["unit"])[owner]

    def summary(**keys: tuple[pl.Series, Ints]) -> pl.DataFrame:
        """Each key has its names, and each step's place among those."""
        keys = {"group": (labels, group[owner]), **keys}
        sizes = [len(names) for names, _ in keys.values()]
        first, cell = numbered(np.ravel_multi_index([place for _, place in keys.values()], sizes))
        own, pair = numbered(cell.astype(np.int64) * (unit.max() + 1) + unit)
        mean, margin, units = _jackknifed(cell[own], np.bincount(pair, seconds), np.bincount(pair))
        # Times are skewed and never negative, so the interval is even on the scale of logarithms.
        factor = np.exp(np.minimum(ratio(margin, mean, np.nan), 20))
        medians = pl.DataFrame({"cell": cell, "median": seconds}).group_by("cell").median().sort("cell")["median"]
        table = {name: names.gather(place[first]) for name, (names, place) in keys.items()}
        numbers = {
            "units": units,
            "count": np.bincount(cell),
            "mean": mean,
            "lower": mean / factor,
            "upper": mean * factor,
        }
        return pl.DataFrame(table | numbers, nan_to_null=True).with_columns(median=pl.when(not is_coarse).then(medians))

    states, left, reached = pl.Series(sequences.states), sequences.codes[entered - 1], sequences.codes[entered]
    step = {"from_state": (states, left), "to_state": (states, reached)}
    steps = [summary(**step)]
    if sequences.task is not None:
        steps.append(summary(task=(pl.Series(sequences.tasks), sequences.task[entered]), **step))
    names, kind = kinds_of(sequences)
    pauses = [
        summary(kind=(names, kind[codes])).with_columns(side=pl.lit(side.value))
        for side, codes in ((Side.BEFORE, reached), (Side.AFTER, left))
    ]
    return StepTimes(
        None,
        is_coarse,
        int(sequences.lengths.sum()) - len(entered),
        pl.concat([NO_STEPS, *steps], how="diagonal"),
        pl.concat([NO_PAUSES, *pauses], how="diagonal"),
    )


def action_mix(
    frame: Frame,
    parts: int = MIX_PARTS,
    *,
    kinds: int = MIX_KINDS,
    by_time: bool = True,
    break_minutes: float = BREAK_MINUTES,
    **columns: Unpack[Columns],
) -> pl.DataFrame:
    """The `share` of each `kind` of action in each `part` of the students' own work on a task. Each weighs the same.

    The parts are of equal time, as `step_times` counts it; or of equally many actions, if there are no times finer than
    minutes or `by_time` is off. Beyond the commonest `kinds`, the rest count together as a null kind.
    """
    require_whole(1, parts=parts, kinds=kinds)
    sequences = read_sequences(frame, **columns).roots
    seconds = _seconds(sequences, break_minutes)
    by_time = by_time and bool((seconds > 0).any()) and not _is_coarse(seconds)
    names, kind = kinds_of(sequences)
    totals = np.bincount(kind[sequences.codes], minlength=len(names))
    shown = np.sort(np.argsort(-totals, kind="stable")[: min(kinds, np.count_nonzero(totals))])
    place = np.full(len(names), len(shown))
    place[shown] = np.arange(len(shown))
    names = names.gather(shown).extend_constant(None, int(np.count_nonzero(totals) > len(shown)))
    labels, group = _groups(sequences)
    # A unit may have students in several groups.
    member, unit = numbered(units_of(sequences.roster["unit"]) * len(labels) + group) if len(group) else (group, group)
    tables, width = [NO_MIX], parts * len(names)
    for task, own in replace(sequences, clock=np.nan_to_num(seconds) * by_time).by_task():
        if not len(own.owner):
            continue
        part = np.minimum(_progress(own) * parts, parts - 1).astype(int)
        where = unit[own.owner].astype(np.int64) * width + part * len(names) + place[kind[own.codes]]
        weights = np.bincount(where, 1 / own.actions[own.owner], len(member) * width).reshape(-1, parts, len(names))
        active, part = np.nonzero(weights.any(axis=2))
        weights = weights[active, part]
        first, row = numbered(group[member[active]] * parts + part)
        cell = row[:, None] * len(names) + np.arange(len(names))
        share, margin, units = _jackknifed(cell.ravel(), weights.ravel(), weights.sum(axis=1).repeat(len(names)))
        # A rare kind's share is skewed, so the interval is even on the scale of log-odds.
        margin = ratio(margin, share * (1 - share), np.nan)
        table = {
            "group": labels.gather(group[member[active[first]]].repeat(len(names))),
            "part": 1 + part[first].repeat(len(names)),
            "kind": pl.concat([names] * len(first)),
            "units": units,
            "share": share,
            "lower": expit(logit(share) - margin),
            "upper": expit(logit(share) + margin),
        }
        mix = pl.DataFrame(table, nan_to_null=True)
        tables.append(mix.with_columns(task=pl.lit(task, pl.String), is_by_time=by_time))
    return pl.concat(tables, how="diagonal")


def kinds_of(sequences: Sequences) -> tuple[pl.Series, Ints]:
    """The values of the first layer, and each state's place among them."""
    kinds = sequences.layers.to_series().fill_null(pl.Series(sequences.states, dtype=pl.String))
    return kinds.unique().sort(), kinds.rank("dense").to_numpy().astype(np.int32) - 1


def _groups(sequences: Sequences) -> tuple[pl.Series, Ints]:
    labels = sequences.roster["group"]
    place = labels.rank("dense").fill_null(0).to_numpy().astype(np.int32)
    return pl.concat([labels.clear(1), labels.drop_nulls().unique().sort()]), place


def _seconds(sequences: Sequences, break_minutes: float) -> Floats:
    """For each action, the time since the one before; NaN where that is not counted."""
    if not break_minutes > 0:
        raise UsageError(f"break_minutes is {break_minutes!r}. Give a number above 0.")
    if sequences.clock is None:
        return np.full(len(sequences.owner), np.nan)
    seconds = (np.diff(sequences.clock, prepend=np.nan) * sequences.seconds_per_tick).round(6)
    return np.where(~sequences.is_start & (seconds >= 0) & (seconds < 60 * break_minutes), seconds, np.nan)


def _is_coarse(seconds: Floats) -> bool:
    """Whether most of the times are whole minutes. Their mean is still right, but a median would be 0 or 60."""
    return bool(np.mean(seconds[seconds > 0] % 60 == 0) > 0.5)


def _progress(task: Sequences) -> Floats:
    """How far each action is through its student's work, from 0 to 1. The clock holds the seconds since the last."""
    assert task.clock is not None
    actions, total = task.actions[task.owner], np.bincount(task.owner, task.clock)[task.owner]
    place, elapsed = places(task.actions), np.cumsum(task.clock)
    elapsed -= (elapsed - task.clock)[np.arange(len(place)) - place]
    return np.where(total > 0, ratio(elapsed, total).round(9), (place + 0.5) / actions)


def _jackknifed(cell: Ints, top: Floats | Ints, bottom: Floats | Ints) -> tuple[Floats, Floats, Ints]:
    """For each cell, from a row for each of its units: the ratio of the sums, half its 95% interval, and its units."""
    units, total = np.bincount(cell), np.bincount(cell, bottom)
    mean = np.bincount(cell, top) / total
    shifts = ratio(top - mean[cell] * bottom, total[cell] - bottom)
    margin = stdtrit(np.maximum(units - 1, 1), 1 - ALPHA / 2) * np.sqrt(np.bincount(cell, shifts**2))
    # Where nobody differs, the data say nothing of how far the truth may be.
    return mean, np.where((units >= FEWEST_UNITS) & (margin > 1e-12), margin, np.nan), units
