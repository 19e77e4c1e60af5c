"""Each student's surplus: how much more often they took a step than others did from the same state, in the same phase.

Work changes as a task goes on, so a student who is slower, or leaves early, takes other steps without working in
another way. What counts as "the same phase" is unknown, so there are several phasings, and a finding must hold in all.
Nothing here knows the outcome, which is why its signs can be flipped without computing anything anew.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tinkertrace.markov.arrays import Floats, Ints, count_pairs, is_first, ratio
from tinkertrace.markov.sequences import Cells, Sequences
from tinkertrace.null import Null, by_code, codes
from tinkertrace.sittings import sitting_starts

# Coarser bands leave enough of a phase inside each band to give false findings.
BANDS = 30
# From this share of filled entries on, a dense product is the faster one.
DENSE_SHARE = 0.05


@dataclass(frozen=True)
class Tally:
    """The choices made in one task, an entry each: who chose, which of `cells`, and in which band of each phasing.

    A cell is a context (its source) and what followed. The first phasing has one band: it compares whole logs.
    """

    task: str | None
    students: int
    cells: Cells
    owner: Ints
    cell: Ints
    bands: tuple[Ints, ...]

    @classmethod
    def of_tasks(cls, sequences: Sequences) -> list["Tally"]:
        """Of the transitions, for each task that has any."""
        tallies = []
        for task, own in sequences.by_task():
            if own.lengths.any():
                links = own.links
                step = (np.cumsum(own.lengths) - own.lengths)[links.owner] + links.place
                bands = tuple(band[step] for band in phases(own))
                tallies.append(cls(task, len(own), links.cells, links.owner, links.cell, bands))
        return tallies

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Students x cells."""
        return count_pairs(self.owner, self.cell, (self.students, len(self.cells)))

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.cell, minlength=len(self.cells)).astype(float)

    @cached_property
    def exits(self) -> Floats:
        """For each cell, how often its source was left."""
        return self.cells.row_totals(self.totals)[self.cells.rows]

    def expected(self, phasing: int, members: sparse.csr_array) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Students x contexts: their choices. Contexts x features: the share of everybody's that count for each."""
        context = self.cells.rows.take(self.cell) * (self.bands[phasing].max() + 1) + self.bands[phasing]
        sizes = np.bincount(context)
        chain = count_pairs(context, self.cell, (len(sizes), len(self.cells)))
        chain.data /= np.repeat(sizes, np.diff(chain.indptr))
        return count_pairs(self.owner, context, (self.students, len(sizes))), chain @ members


@dataclass(frozen=True)
class Features:
    """What is counted. For each tally, `members` is cells x features: 1 where the cell counts for the feature."""

    tallies: Sequence[Tally]
    members: Sequence[sparse.csr_array]
    # Students' lasting differences, as a variance of log-odds. It limits what a long log can weigh.
    spread: Floats

    def __len__(self) -> int:
        return len(self.spread)

    @cached_property
    def phasings(self) -> list[int]:
        """Those that differ from all before them."""
        count = len(self.tallies[0].bands)

        def is_same(a: int, b: int) -> bool:
            return all(np.array_equal(tally.bands[a], tally.bands[b]) for tally in self.tallies)

        return [own for own in range(count) if not any(is_same(own, earlier) for earlier in range(own))]

    @cached_property
    def counts(self) -> sparse.csr_array:
        """Students x features."""
        parts = [tally.counts @ members for tally, members in zip(self.tallies, self.members, strict=True)]
        return sparse.csr_array(sum(parts[1:], parts[0]))

    @cached_property
    def _variances(self) -> tuple[Floats, Floats]:
        variance = self._summed(0, is_variance=True)
        total = variance.sum(axis=0)
        variance /= 1 + self.spread * variance
        return total, variance

    @property
    def variance(self) -> Floats:
        """The variance of each feature's whole count, were everybody alike."""
        return self._variances[0]

    @property
    def exposure(self) -> Floats:
        """Students x features: how far each surplus moves with the student's log-odds."""
        return self._variances[1]

    def surplus(self, phasing: int, null: Null) -> Floats:
        """Students x features, less what strata and covariates explain."""
        # In this order, few of these large arrays are alive at once.
        exposure, surplus = self.exposure, -self._summed(phasing)
        surplus += self.counts.toarray()
        surplus *= -self.spread * exposure + 1
        # A class's habit shows more in its longer logs, so it is taken out in proportion.
        surplus -= class_means(surplus, exposure, null) * exposure
        surplus = null.residuals(surplus)
        # Where all students did the same, only rounding is left.
        surplus[:, np.abs(surplus).max(axis=0) < 1e-4] = 0
        return surplus

    @cached_property
    def _narrowed(self) -> list[tuple[Ints, sparse.csr_array]]:
        """For each tally, the features that it counts for, and those columns of its members."""
        return [(used := np.unique(members.indices), sparse.csr_array(members[:, used])) for members in self.members]

    def _summed(self, phasing: int, is_variance: bool = False) -> Floats:
        total = np.zeros((self.tallies[0].students, len(self)), np.float32)
        for tally, (used, members) in zip(self.tallies, self._narrowed, strict=True):
            choices, shares = tally.expected(phasing, members)
            if is_variance:
                shares.data *= np.maximum(1 - shares.data, 0)
            is_dense = shares.nnz > DENSE_SHARE * np.prod(shares.shape)
            expected = choices @ shares.toarray() if is_dense else (choices @ shares).toarray()
            total[:, slice(None) if len(used) == len(self) else used] += expected
        return total


def class_means(weighted: Floats, exposure: Floats, null: Null) -> Floats:
    """Students x features: the sum of `weighted` over the student's stratum, for each unit of exposure."""
    strata = by_code(null.stratum).astype(np.float32)
    return ratio(strata @ weighted, strata @ exposure).astype(np.float32)[null.stratum]


def phases(sequences: Sequences) -> list[Ints]:
    """For each step, its band in each phasing: none, by steps taken, by the class's clock, and by the student's own."""
    left = np.flatnonzero(~sequences.is_start) - 1
    owner = sequences.owner[left]
    first = np.flatnonzero(is_first(owner))
    places: list[Floats | Ints] = [np.arange(len(left)) - np.repeat(first, np.diff(first, append=len(left)))]
    if sequences.clock is not None:
        clock = sequences.clock[left]
        start, end, stratum = np.full(len(sequences), np.nan), np.zeros(len(sequences)), sequences.roster["stratum"]
        start[owner[first]], end[owner[first]] = np.fmin.reduceat(clock, first), np.fmax.reduceat(clock, first)
        places += [clock - _class_starts(start, end, codes(stratum))[owner], clock - start[owner]]
    return [np.zeros(len(left), np.uint8), *map(_banded, places)]


def _class_starts(start: Floats, end: Floats, stratum: Ints) -> Floats:
    """When the earliest classmate began who was still at work as each student began.

    On one clock for everybody, students who were recorded one after another would have nobody to be compared with.
    """
    origin = start.copy()
    students = np.lexsort((start, stratum))
    students = students[~np.isnan(start[students])]
    for own in np.split(students, np.flatnonzero(is_first(stratum[students]))[1:]):
        origin[own] = sitting_starts(start[own], end[own])
    return origin


def _banded(place: Floats | Ints) -> Ints:
    """Bands that hold equally many steps, and one more for steps at an unknown time."""
    is_known = ~np.isnan(place)
    ordered = np.sort(place[is_known])
    cuts = np.unique(ordered[np.arange(1, BANDS) * len(ordered) // BANDS]) if len(ordered) else ordered
    return np.where(is_known, np.searchsorted(cuts, place, "right"), BANDS).astype(np.uint8)
