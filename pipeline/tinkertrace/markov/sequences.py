"""Sequences as arrays, and each student's transition counts, from which nearly every analysis starts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from tinkertrace.markov.arrays import Bools, Floats, Ints, count_pairs, is_first, places

# Up to this size a dense product beats a sparse one, and takes 120 MB at most.
DENSE_NUMBERS = 30_000_000


@dataclass(frozen=True)
class Cells:
    """The transitions that occur, sorted by source and then target state."""

    sources: Ints
    targets: Ints

    def __len__(self) -> int:
        return len(self.sources)

    @cached_property
    def rows(self) -> Ints:
        """Each cell's place among the distinct sources."""
        return np.cumsum(is_first(self.sources)) - 1

    @cached_property
    def row_starts(self) -> Ints:
        return np.flatnonzero(is_first(self.sources))

    def row_totals(self, counts: Floats) -> Floats:
        """Sum a last axis of cells into one of distinct sources."""
        return np.add.reduceat(counts, self.row_starts, axis=-1)


@dataclass(frozen=True)
class Sequences:
    """Actions sorted by student and order. A student is a row of `roster`: `sequence_id`, `group`, `stratum`, `unit`.

    `owner`, `is_start`, `task` and `clock` have an entry per action; no transition enters an action that is a start.
    `codes` lists each action's states, root first, as places in `states`. `sizes` says how many each has; None means
    one. `layers` has a row for each state, and `task` holds places in `tasks`.
    """

    states: tuple[str, ...]
    roster: pl.DataFrame
    owner: Ints
    is_start: Bools
    codes: Ints
    sizes: Ints | None = None
    layers: pl.DataFrame = field(default_factory=pl.DataFrame)
    tasks: tuple[str, ...] = ()
    task: Ints | None = None
    clock: Floats | None = None
    seconds_per_tick: float = 1.0

    def __len__(self) -> int:
        return self.roster.height

    def names(self, codes: Ints) -> pl.Series:
        return pl.Series(self.states, dtype=pl.String)[codes]

    def cell_names(self, cells: Cells) -> dict[str, pl.Series]:
        return {"from_state": self.names(cells.sources), "to_state": self.names(cells.targets)}

    def per_code(self, per_action: Bools) -> Bools:
        return per_action if self.sizes is None else np.repeat(per_action, self.sizes)

    @cached_property
    def roots(self) -> "Sequences":
        """The root encoding: only the first state of each action."""
        if self.sizes is None:
            return self
        return replace(self, codes=self.codes[np.cumsum(self.sizes) - self.sizes], sizes=None)

    def retimed(self, kept: Bools) -> "Sequences":
        """With these entries of the arrays that say whose an action is and when. The states are left to the caller."""
        task, clock = (None if values is None else values[kept] for values in (self.task, self.clock))
        return replace(self, owner=self.owner[kept], is_start=self.is_start[kept], task=task, clock=clock)  # type: ignore[arg-type]

    def where(self, kept: Bools) -> "Sequences":
        """These actions, which must be whole visits, with the same roster."""
        sizes = None if self.sizes is None else self.sizes[kept]
        return replace(self.retimed(kept), codes=self.codes[self.per_code(kept)], sizes=sizes)

    def only(self, students: Bools) -> "Sequences":
        if students.all():
            return self
        kept = self.where(students[self.owner])
        owner = (np.cumsum(students, dtype=np.int32) - 1)[kept.owner]
        return replace(kept, roster=self.roster.filter(students), owner=owner)

    def by_task(self) -> Iterator[tuple[str | None, "Sequences"]]:
        if self.task is None:
            yield None, self
        else:
            yield from ((name, self.where(self.task == place)) for place, name in enumerate(self.tasks))

    def among(self, roster: pl.DataFrame) -> "Sequences":
        """The same actions, for a roster that holds these students in the same order, and maybe others."""
        place = np.flatnonzero(roster["sequence_id"].is_in(self.roster["sequence_id"].implode()))
        return replace(self, roster=roster, owner=place.astype(np.int32)[self.owner])

    @cached_property
    def actions(self) -> Ints:
        """Each student's number of actions."""
        return np.bincount(self.owner, minlength=len(self))

    @cached_property
    def lengths(self) -> Ints:
        """Each student's number of steps from one action to the next."""
        return self.actions - np.bincount(self.owner[self.is_start], minlength=len(self))

    def transitions(self) -> tuple[Ints, Ints | None]:
        """Every transition as source x states + target, step by step; and how many each step has, unless one."""
        count = len(self.states)
        if self.sizes is None:
            return (self.codes[:-1] * count + self.codes[1:])[~self.is_start[1:]], None
        entered = np.flatnonzero(~self.is_start)
        offsets = np.cumsum(self.sizes) - self.sizes
        per_step = self.sizes[entered - 1] * self.sizes[entered]
        action = np.repeat(entered, per_step)
        source, target = np.divmod(places(per_step), self.sizes[action])
        return self.codes[offsets[action - 1] + source] * count + self.codes[offsets[action] + target], per_step

    @cached_property
    def links(self) -> "Links":
        flat, per_step = self.transitions()
        is_seen = np.bincount(flat, minlength=len(self.states) ** 2) > 0
        cells = Cells(*np.divmod(np.flatnonzero(is_seen), max(len(self.states), 1)))
        cell = (np.cumsum(is_seen, dtype=np.int32) - 1)[flat]
        owner, place = self.owner[~self.is_start], places(self.lengths).astype(np.int32)
        if per_step is None:
            return Links(cells, cell, owner, place)
        return Links(cells, cell, np.repeat(owner, per_step), np.repeat(place, per_step))

    def counts(self) -> sparse.csr_array:
        """Students x cells: how often each made each transition."""
        links = self.links
        return sparse.csr_array(count_pairs(links.owner, links.cell, (len(self), len(links.cells))), dtype=float)


@dataclass(frozen=True)
class Links:
    """An entry per transition made: its cell, its student, and its step's place among that student's steps."""

    cells: Cells
    cell: Ints
    owner: Ints
    place: Ints


def for_products(counts: sparse.csr_array, largest: float) -> Floats | sparse.csr_array:
    """`counts` in the form that multiplies fastest while sums up to `largest` stay exact.

    Exact sums do not depend on the order of addition, and so not on the number of threads.
    """
    narrow: sparse.csr_array = counts.astype(np.float32 if largest < 2**24 else np.float64)
    return narrow.toarray() if counts.shape[0] * counts.shape[1] <= DENSE_NUMBERS else narrow
