"""Is a first-order chain enough? G of order 1 against 2, judged by shuffles that keep each student's own chain."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import numpy as np
from scipy.special import xlogy

from tinkertrace.markov.arrays import Floats, Ints, batches, is_first
from tinkertrace.markov.frames import Columns, Frame, read_pooled
from tinkertrace.markov.p_values import chi_square_p, require_draws
from tinkertrace.markov.sequences import Sequences
from tinkertrace.null import units_of

# Every shuffle is a pass over the data. Beyond this many actions, a random sample of students gives the verdict.
MAX_SHUFFLED_ACTIONS = 100_000


@dataclass(frozen=True)
class OrderTest:
    """`p_value` is the verdict; `p_asymptotic` mistakes differences between students for memory."""

    g: float | None = None
    df: int | None = None
    p_asymptotic: float | None = None
    p_value: float | None = None
    share_tested: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class _Returns:
    """All occurrences of one state: their unbroken piece of sequence, and the states around them (0 for none)."""

    piece: Ints
    before: Ints
    after: Ints

    @cached_property
    def _x_log_x(self) -> Floats:
        counts = np.arange(len(self.piece) + 1)
        return np.asarray(xlogy(counts, counts))

    def g(self, tables: Ints) -> Floats:
        """G of independence of the states before and after, for each draw."""
        rows, nats = tables.sum(axis=1), self._x_log_x.take
        margins = nats(rows).sum(axis=0) + nats(tables.sum(axis=0)).sum(axis=0)
        return np.asarray(2 * (nats(tables).sum(axis=(0, 1)) - margins + nats(rows.sum(axis=0))))

    @cached_property
    def _shape(self) -> tuple[int, int]:
        return int(self.before.max()) + 1, int(self.after.max()) + 1

    def tables(self, before: Ints, after: Ints) -> Ints:
        """Before x after x draws, from draws x occurrences."""
        draws = len(before)
        flat = before * self._shape[1]
        flat += after
        flat *= draws
        flat += np.arange(draws)[:, None]
        return np.bincount(flat.ravel(), minlength=math.prod(self._shape) * draws).reshape(*self._shape, draws)[1:, 1:]

    def observed(self) -> tuple[float, int]:
        table = self.tables(self.before[None], self.after[None])
        rows, columns = np.count_nonzero(table.sum(axis=1)), np.count_nonzero(table.sum(axis=0))
        return float(self.g(table)[0]), max(int(rows) - 1, 0) * (int(columns) - 1)

    @property
    def movable_pieces(self) -> Ints:
        """The pieces that have two stretches or more between returns, with repeats."""
        return np.asarray(self.piece[2:][self.piece[2:] == self.piece[:-2]])

    def shuffled(self, shuffles: int, random: np.random.Generator) -> Floats:
        """G with the stretches between returns permuted within each piece.

        Only a stretch's first and last state matter here. They ride in the low bits of a sort key whose high bits
        keep it in its piece, and whose middle bits are random. What follows a piece's last return stays in place.
        """
        first = is_first(self.piece)
        slot = np.cumsum(first | np.roll(first, -1))
        bits = int(max(self.before.max(), self.after.max())).bit_length()
        free = 63 - int(slot[-1]).bit_length()
        fixed = slot << free | np.roll(self.before, -1) << bits | self.after
        noise, low = (1 << free) - (1 << 2 * bits), (1 << bits) - 1
        drawn = []
        for size in batches(shuffles, 4 * max(len(slot), int(self.before.max() * self.after.max()))):
            keys = random.bit_generator.random_raw((size, len(slot))).view(np.int64)
            keys &= noise
            keys |= fixed
            keys.sort(axis=1)
            ends = keys.astype(np.int32)
            drawn.append(self.g(self.tables(np.roll(ends >> bits & low, 1, axis=1), ends & low)))
        return np.concatenate(drawn)


def order_test(frame: Frame, *, shuffles: int = 999, seed: int = 0, **columns: Unpack[Columns]) -> OrderTest:
    """Test order 1 against order 2 on any number of sequences. A composite action counts as its root.

    G is a sum over middle states. Permuting the stretches between returns to a state keeps the student's transition
    counts and changes that state's term only, so each term is shuffled on its own.
    """
    require_draws(seed, shuffles=shuffles)
    sequences = read_pooled(frame, **columns).roots
    returns = _returns(sequences)
    terms = [state.observed() for state in returns]
    g, df = max(sum(g for g, _ in terms), 0.0), sum(df for _, df in terms)
    if not df:
        return OrderTest(reason="No state is both entered and left in two ways, so the order cannot be tested.")

    random, tested = np.random.default_rng(seed), sequences
    unit = units_of(sequences.roster.get_column("unit", default=sequences.roster["sequence_id"]))
    if len(sequences.owner) > MAX_SHUFFLED_ACTIONS or unit.max() + 1 < len(unit):
        drawn = random.permutation(len(sequences))
        # Partners may copy each other, and what they both did would count twice.
        drawn = drawn[np.sort(np.unique(unit[drawn], return_index=True)[1])]
        is_sampled = np.zeros(len(sequences), bool)
        is_sampled[drawn] = np.cumsum(sequences.actions[drawn]) - sequences.actions[drawn] < MAX_SHUFFLED_ACTIONS
        tested = sequences.only(is_sampled)
        returns = _returns(tested)
    movable = [state for state in returns if len(state.movable_pieces)]
    if not movable:
        reason = "No sequence is in any state three times, so there is nothing to shuffle."
        return OrderTest(g, df, chi_square_p(g, df), reason=reason)
    observed = sum(state.observed()[0] for state in movable)
    null = np.sum([state.shuffled(shuffles, random) for state in movable], axis=0)
    # A tie counts as a hit, even if rounding has made it a hair smaller.
    excess, hair = null - observed, 1e-9 * max(abs(observed), 100)
    if np.abs(excess).max() <= hair:
        reason = "No shuffle changed G: the sequences repeat themselves too little, or too evenly, to test the order."
        return OrderTest(g, df, chi_square_p(g, df), reason=reason)
    pieces = np.concatenate([state.movable_pieces for state in movable])
    share = float(np.isin(np.cumsum(tested.is_start), pieces).sum() / len(sequences.owner))
    return OrderTest(g, df, chi_square_p(g, df), (int((excess >= -hair).sum()) + 1) / (shuffles + 1), share)


def _returns(sequences: Sequences) -> list[_Returns]:
    codes, is_start = sequences.codes, sequences.is_start
    before = np.where(is_start, 0, np.roll(codes, 1) + 1)
    after = np.where(np.roll(is_start, -1), 0, np.roll(codes, -1) + 1)
    piece = np.cumsum(is_start, dtype=np.int64)
    by_state = np.argsort(codes.astype(np.int16), kind="stable")

    def renumbered(neighbours: Ints) -> Ints:
        """Without the states that never adjoin this one, which would only widen its table."""
        is_seen = np.bincount(neighbours) > 0
        is_seen[0] = False
        return np.cumsum(is_seen, dtype=np.int64)[neighbours]

    return [
        _Returns(piece[own], renumbered(before[own]), renumbered(after[own]))
        for own in np.split(by_state, np.flatnonzero(is_first(codes[by_state]))[1:])
        if len(own)
    ]
