"""One first-order chain, fitted by maximum likelihood."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Bools, Floats, Ints, is_first, ratio
from tinkertrace.markov.frames import Columns, Frame, read_pooled, read_sequences
from tinkertrace.markov.p_values import require_whole

if TYPE_CHECKING:
    from tinkertrace.markov.long_run import LongRun

DeadEnds = Literal["restart", "absorb"]
NO_TRANSITIONS = "No sequence has two actions in a row, so there is no transition."


@dataclass(frozen=True)
class Chain:
    """A fitted chain. Arrays follow `states`; everything but the counts is worked out when first asked for."""

    states: tuple[str, ...]
    counts: Ints
    starts: Ints
    occurrences: Ints
    dead_ends: DeadEnds = "restart"

    @property
    def reason(self) -> str | None:
        """Why there are no long-run results, if there are none."""
        return None if self.counts.any() else NO_TRANSITIONS

    @cached_property
    def probabilities(self) -> Floats:
        """The estimates. The row of a state that was never left is zero."""
        return ratio(self.counts, self.counts.sum(axis=1, keepdims=True))

    @cached_property
    def initial(self) -> Floats:
        return ratio(self.starts, self.starts.sum(keepdims=True))

    @cached_property
    def is_dead_end(self) -> Bools:
        return np.asarray(self.counts.sum(axis=1) == 0)

    @cached_property
    def matrix(self) -> Floats:
        """The stochastic matrix behind the long-run results.

        By default a dead end restarts as a new sequence would. Were it absorbing, one student's rare last action
        would take the whole stationary distribution.
        """
        if self.reason:
            raise UsageError(self.reason)
        way_out = self.initial if self.dead_ends == "restart" else np.eye(len(self.states))
        return np.where(self.is_dead_end[:, None], way_out, self.probabilities)

    @cached_property
    def _long_run(self) -> "LongRun":
        from tinkertrace.markov.long_run import long_run

        return long_run(self.matrix, self.initial)

    @cached_property
    def transitions(self) -> pl.DataFrame:
        """`from_state`, `to_state`, `count` and `probability` of each transition seen."""
        return self._pairs(count=self.counts, probability=self.probabilities).filter(pl.col("count") > 0)

    @property
    def stationary(self) -> pl.DataFrame:
        """`state` and `probability`: the long-run share of steps, starting as the sequences do."""
        return self._by_state(probability=self._long_run.stationary)

    @property
    def classes(self) -> pl.DataFrame:
        """Each state's closed class, its stationary probability within that, and its mean return time."""
        within = self._long_run.class_stationary
        return self._by_state(
            closed_class=self._long_run.closed_class, probability=within, return_steps=ratio(np.ones(1), within, np.nan)
        ).with_columns(pl.col("closed_class").replace(0, None))

    @property
    def kind(self) -> str:
        """`regular`, `periodic` or `reducible`."""
        return self._long_run.kind.value

    @property
    def is_regular(self) -> bool:
        return self.kind == "regular"

    @property
    def period(self) -> int:
        return self._long_run.period

    @property
    def passage_times(self) -> pl.DataFrame:
        """The `mean_steps` from each state to each other; null where the chain may never get there."""
        pairs = self._pairs(mean_steps=self._long_run.passage_steps)
        return pairs.filter(pl.col("from_state") != pl.col("to_state"))

    @property
    def entropy_rate(self) -> float:
        """In bits per step."""
        surprise = np.log2(ratio(np.ones(1), self.matrix, 1))
        return float((self._long_run.stationary[:, None] * self.matrix * surprise).sum())

    @property
    def log_likelihood(self) -> float:
        """Of the transitions, given each sequence's first state."""
        seen = self.counts > 0
        return float((self.counts[seen] * np.log(self.probabilities[seen])).sum())

    @cached_property
    def centralities(self) -> pl.DataFrame:
        """Strength, betweenness and closeness of each state."""
        from tinkertrace.markov.centrality import centralities

        if self.reason:
            raise UsageError(self.reason)
        return self._by_state(**centralities(self.probabilities))

    def power(self, n: int) -> pl.DataFrame:
        """The `probability` of being in `to_state`, `n` steps after `from_state`."""
        return self._pairs(probability=self._power(n))

    def distribution(self, n: int, start: str | Mapping[str, float] | None = None) -> pl.DataFrame:
        """Each state's `probability` after `n` steps from a state, from weights of states, or as sequences start."""
        weights = self.initial
        if start is not None:
            given = {start: 1.0} if isinstance(start, str) else start
            weights = np.array([given.get(state, 0.0) for state in self.states])
            if given.keys() - set(self.states) or weights.min() < 0 or not weights.sum() > 0:
                raise UsageError(f"start must give positive weights to some of: {', '.join(self.states)}.")
        return self._by_state(probability=np.minimum(weights / weights.sum() @ self._power(n), 1))

    def _power(self, n: int) -> Floats:
        require_whole(0, steps=n)
        power = np.linalg.matrix_power(self.matrix, n)
        return np.asarray(power / power.sum(axis=1, keepdims=True))

    def _by_state(self, **columns: Floats | Ints) -> pl.DataFrame:
        return pl.DataFrame({"state": pl.Series(self.states, dtype=pl.String), **columns}, nan_to_null=True)

    def _pairs(self, **matrices: Floats | Ints) -> pl.DataFrame:
        states = pl.Series(self.states, dtype=pl.String)
        sources, targets = np.indices(self.counts.shape).reshape(2, -1)
        columns = {name: matrix.ravel() for name, matrix in matrices.items()}
        names = {"from_state": states[sources], "to_state": states[targets]}
        return pl.DataFrame(names | columns, nan_to_null=True)


def fit(frame: Frame, *, dead_ends: DeadEnds = "restart", **columns: Unpack[Columns]) -> Chain:
    """Fit one chain to all sequences of a frame, over the states that they show."""
    if dead_ends not in ("restart", "absorb"):
        raise UsageError(f"dead_ends is {dead_ends!r}. Choose restart or absorb.")
    sequences = read_pooled(frame, **columns)
    size = len(sequences.states)
    counts = np.bincount(sequences.transitions()[0], minlength=size * size).reshape(size, size)
    starts = np.bincount(sequences.codes[sequences.per_code(sequences.is_start)], minlength=size)
    occurrences = np.bincount(sequences.codes, minlength=size)
    seen = np.flatnonzero(occurrences)
    states = tuple(sequences.states[code] for code in seen)
    return Chain(states, counts[np.ix_(seen, seen)], starts[seen], occurrences[seen], dead_ends)


def student_matrices(frame: Frame, **columns: Unpack[Columns]) -> pl.DataFrame:
    """A row per sequence and transition that it has: the `count`, and its `probability` in that student's own chain."""
    sequences = read_sequences(frame, **columns)
    counts, cells = sequences.counts(), sequences.links.cells
    student = np.repeat(np.arange(len(sequences)), np.diff(counts.indptr))
    row = np.cumsum(is_first(student) | is_first(cells.sources[counts.indices])) - 1
    return pl.DataFrame(
        {
            "sequence_id": sequences.roster["sequence_id"].gather(student),
            **{name: own.gather(counts.indices) for name, own in sequences.cell_names(cells).items()},
            "count": counts.data.astype(np.int64),
            "probability": counts.data / np.bincount(row, counts.data)[row],
        }
    )
