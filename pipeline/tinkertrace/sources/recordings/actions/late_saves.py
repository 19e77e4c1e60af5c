"""Groups the saves of a recorder that writes late, or at every change, so that each group ends between gestures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from tinkertrace.program.evidence import PLAIN_CLICKS, EditKind, Gesture, Means
from tinkertrace.sources.recordings.actions.alignment import (
    BURST_US,
    SAME_BLOCK_US,
    SECOND,
    SKEW_US,
    Habits,
    align,
    shares_block,
)
from tinkertrace.sources.recordings.actions.saves import Save, Span

# The share of saves that come in bursts, above which a recorder must be saving in mid-gesture.
_EAGER = 0.1
_KEYS = (Means.TYPING, Means.DELETE)


@dataclass(frozen=True)
class _Timeline:
    """The saves that show an edit, each with its time and with the latest gesture that it shows."""

    saves: Sequence[Save]
    times: Sequence[int]
    owners: Sequence[int | None]
    gestures: Sequence[Gesture]
    habits: Habits
    is_eager: bool

    def is_unfinished(self, index: int) -> bool:
        """Whether the save was taken in mid-gesture, and the next one completes it."""
        if index + 1 == len(self.saves) or self.saves[index].project != self.saves[index + 1].project:
            return False
        save, following = self.saves[index : index + 2]
        owner, next_owner = self.owners[index : index + 2]
        if owner is None or next_owner is None:
            return owner == next_owner and self.follows_on(save, following)
        if owner == next_owner:
            return True
        gesture, is_next = self.gestures[owner], next_owner == owner + 1
        if gesture.means is Means.MENU and is_next and self.has_added(index):
            # A duplicate hangs on the pointer until the next click.
            return shares_block(save, following) or (self.is_eager and self.gestures[next_owner].means is Means.DROP)
        if self.is_eager and is_next and gesture.means in PLAIN_CLICKS and self.gestures[next_owner].means in _KEYS:
            # The click that opens a field or selects a block belongs to the keys that follow.
            return shares_block(save, following)
        least_lag_us = max(self.habits.least_lag_us, self.habits.lag_us - 3 * self.habits.spread_us)
        return gesture.means is Means.DRAG and self.times[index] - least_lag_us < gesture.end_us - SKEW_US

    def has_added(self, index: int) -> bool:
        """Whether a block came in this save, or in an earlier one of the same gesture."""
        same = takewhile(lambda other: self.owners[other] == self.owners[index], range(index, -1, -1))
        return any(EditKind.NEW in self.saves[other].looks.effects for other in same)

    def follows_on(self, save: Save, following: Save) -> bool:
        """The same question with no log to go by."""
        gap_us = following.snapshot.time_us - save.snapshot.time_us
        if not self.is_eager:
            return False
        return gap_us < BURST_US or (shares_block(save, following) and (save.looks.is_lift or gap_us < SAME_BLOCK_US))

    def shown(self, first: int, owner: int, save: Save) -> Sequence[Gesture]:
        """The gestures from `first` to `owner`, less those that the previous snapshot would have shown."""
        earliest_us = save.previous.time_us - self.habits.lag_us - 3 * self.habits.spread_us - SECOND
        while first < owner and self.gestures[first].end_us < earliest_us:
            first += 1
        return self.gestures[min(first, owner) : owner + 1]


def is_eager(saves: Sequence[Save]) -> bool:
    """Whether the recorder saves every change that the editor makes inside, several for each gesture."""
    times = [save.snapshot.time_us for save in saves if save.looks.effects]
    return sum(later - earlier < BURST_US for earlier, later in pairwise(times)) > _EAGER * len(times)


def late_spans(saves: Sequence[Save], gestures: Sequence[Gesture], shift_us: int, *, merge: bool) -> Iterator[Span]:
    """Every save, in a span. Unless `merge`, each has its own. `shift_us` is added to the saves' times."""
    edited = [save for save in saves if save.looks.effects]
    times = [save.snapshot.time_us + shift_us for save in edited]
    owners, habits = align(edited, times, gestures)
    timeline = _Timeline(edited, times, owners, gestures, habits, is_eager(edited))
    pending: list[Save] = []
    index = -1
    first_unused = 0
    owner = None
    for save, following in zip(saves, [*saves[1:], None], strict=False):
        pending.append(save)
        if save.looks.effects:
            index += 1
            owner = timeline.owners[index]
        is_open = merge and following and following.project == save.project and pending[0].looks.effects
        if is_open and timeline.is_unfinished(index):
            continue
        if owner is None:
            yield Span(pending, ())
        else:
            yield Span(pending, timeline.shown(first_unused, owner, pending[0]))
            first_unused = owner + 1
        pending, owner = [], None
