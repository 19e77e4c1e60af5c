"""What the study-wide test counts: each task's steps, and habits, which add up like steps over all tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import polars as pl
from scipy import sparse

from tinkertrace.markov.arrays import Ints
from tinkertrace.markov.sequences import Cells, Sequences
from tinkertrace.markov.surplus import Features, Tally

FEWEST_STUDENTS = 5
# Past these limits only what most students did is tested: the rest weighs little, and would take the time and memory.
MAX_STEPS, MAX_HABITS, MAX_NUMBERS = 4000, 400, 10_000_000
STEP_SPREAD, HABIT_SPREAD = 0.3, 0.1
NO_CHOICE = "No state was left in two ways by enough students, so there is nothing to test."


@dataclass(frozen=True)
class Counted:
    """`features` holds the rows of `steps`, then those of `habits`. `exits` says how often each could have happened."""

    features: Features
    steps: pl.DataFrame
    habits: pl.DataFrame
    task: Ints


def fewest_students(students: int) -> int:
    """How many students of a study must have made a choice for it to be tested."""
    return min(FEWEST_STUDENTS, max(students // 4, 2))


def count_steps(sequences: Sequences) -> Counted | None:
    """None if no choice was made by enough students."""
    tallies = Tally.of_tasks(sequences)
    if not tallies:
        return None
    fewest = fewest_students(len(sequences))
    steps = step_table(sequences, tallies)
    is_choice = (steps["count"] < steps["exits"]).to_numpy()
    habits, habit_members = _habits(sequences.layers, tallies, fewest)
    room = min(MAX_STEPS, max(MAX_NUMBERS // len(sequences), 2 * MAX_HABITS) - habits.height)
    chosen = _commonest(steps["students"].to_numpy() * is_choice, fewest, room)
    if not len(chosen) + habits.height:
        return None
    members = [
        sparse.csr_array(sparse.hstack(parts, format="csr"))
        for parts in zip(step_members(tallies, chosen), habit_members, strict=True)
    ]
    spread = np.repeat(np.array([STEP_SPREAD, HABIT_SPREAD], np.float32), [len(chosen), habits.height])
    task = np.repeat(np.arange(len(tallies)), [len(tally.cells) for tally in tallies])
    return Counted(Features(tallies, members, spread), steps[chosen], habits, task[chosen])


def step_table(sequences: Sequences, tallies: Sequence[Tally]) -> pl.DataFrame:
    """A row for each cell of each tally."""
    return pl.concat(
        pl.DataFrame(
            {
                "task": pl.repeat(tally.task, len(tally.cells), dtype=pl.String, eager=True),
                **sequences.cell_names(tally.cells),
                "students": np.bincount(tally.counts.indices, minlength=len(tally.cells)),
                "count": tally.totals.astype(np.int64),
                "exits": tally.exits,
            }
        )
        for tally in tallies
    )


def step_members(tallies: Sequence[Tally], chosen: Ints) -> list[sparse.csr_array]:
    """Each of the `chosen` rows of `step_table` as a feature of its own."""
    ends = np.cumsum([len(tally.cells) for tally in tallies])
    members = _members(chosen, np.arange(len(chosen)), (ends[-1], len(chosen)))
    return [members[end - len(tally.cells) : end] for tally, end in zip(tallies, ends, strict=True)]


def _habits(layers: pl.DataFrame, tallies: Sequence[Tally], fewest: int) -> tuple[pl.DataFrame, list[sparse.csr_array]]:
    """For each layer, taking a value next and staying the same; and each pair of values of the first layer.

    A habit is numbered by its layer, the value left and the value entered, with 0 standing for any value.
    """
    values = [pl.Series([None, *layer.drop_nulls().unique().sort()], dtype=pl.String) for layer in layers]
    places = [layer.rank("dense").fill_null(0).to_numpy().astype(np.int64) for layer in layers]
    size = max(map(len, values))
    has_pairs = len(tallies) > 1 or layers.width > 1

    def memberships(cells: Cells) -> tuple[Ints, Ints]:
        """Each cell, beside each habit that it counts for."""
        found = []
        for layer, place in enumerate(places):
            a, b = place[cells.sources], place[cells.targets]
            kinds = [(b > 0, b), ((a == b) & (a > 0), 0 * b), ((a * b > 0) & has_pairs & (layer == 0), a * size + b)]
            found += [(np.flatnonzero(counts), layer * size**2 + habit[counts]) for counts, habit in kinds]
        return np.concatenate([cell for cell, _ in found]), np.concatenate([habit for _, habit in found])

    members = [_members(*memberships(tally.cells), (len(tally.cells), layers.width * size**2)) for tally in tallies]
    counts = reduce(add, (tally.counts @ own for tally, own in zip(tallies, members, strict=True)))
    students, totals = np.bincount(counts.indices), np.bincount(counts.indices, counts.data)
    left = np.sum([np.bincount(places[0][tally.cells.sources], tally.totals, size) for tally in tallies], axis=0)
    left[0] = left.sum()
    exits = left[np.arange(len(totals)) // size % size]
    chosen = _commonest(students * (totals < exits), fewest, MAX_HABITS)
    layer, a, b = np.unravel_index(chosen, (layers.width, size, size))
    names = pl.concat(own.extend_constant(None, size - len(own)) for own in values)
    table = {
        "habit": pl.Series(["same", "next", "pair"]).gather(np.sign(a) + np.sign(b)),
        "layer": pl.Series(layers.columns).gather(layer),
        "from_state": names.gather(layer * size + a),
        "to_state": names.gather(layer * size + b),
        "students": students[chosen],
        "count": totals[chosen].astype(np.int64),
        "exits": exits[chosen],
    }
    return pl.DataFrame(table), [sparse.csr_array(own[:, chosen]) for own in members]


def _commonest(students: Ints, fewest: int, most: int) -> Ints:
    enough = np.flatnonzero(students >= fewest)
    return np.sort(enough[np.argsort(-students[enough], kind="stable")[:most]])


def _members(cell: Ints, feature: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(cell), np.float32), (cell, feature)), shape=shape)
