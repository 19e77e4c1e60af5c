"""Learns when an app saves by itself, and from that which gestures each save can show.

Such a save holds the program of its moment, whatever the hand is doing. When it comes is a clue too: an app that
debounces saves a fixed time after the last change, and one that throttles a fixed time after the first.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import msgspec

from tinkertrace.program.evidence import PLAIN_CLICKS, Gesture, Means

Window = tuple[int, int]
"""The moments of the previous save and of this one."""

# A wait may vary this much and still be a fixed one.
_JITTER_US = 700_000
_MARGIN_US = 40_000
_WAITS = 2.5
_LEAST_SAVES, _LARGEST_SAMPLE = 8, 100
_LEAST_FIT, _VAGUE = 0.7, 0.1


class Wait(Enum):
    DEBOUNCED = auto()
    """From the last change."""
    THROTTLED = auto()
    """From the first change."""
    SOMETIMES = auto()
    """From the last change, but not every change is saved."""


@dataclass(frozen=True)
class Policy:
    """How long after a change the app saves."""

    wait: Wait
    least_us: int
    most_us: int
    rest_us: int = 0
    """For an app that saves at once: how long it rests after that, at most."""


def shown_in(windows: Sequence[Window], gestures: Sequence[Gesture]) -> Iterator[list[Gesture]]:
    """For each window, the gestures that may have changed the program in it. The last may be unfinished."""
    starts = [gesture.moments_us[0] for gesture in gestures]
    ends = [gesture.end_us for gesture in gestures]
    for from_us, to_us in windows:
        shown = list(gestures[bisect_right(ends, from_us) : bisect_right(starts, to_us)])
        # A duplicate hangs on the pointer until the next click.
        if shown and (shown[-1].end_us > to_us or shown[-1].is_dropped):
            shown[-1] = _begun(shown[-1])
        yield shown


def _begun(gesture: Gesture) -> Gesture:
    """Until it is dropped, a block is saved where it was picked up."""
    path = gesture.path and (gesture.path[0], gesture.path[0])
    return msgspec.structs.replace(gesture, is_unfinished=True, path=path, to_palette=gesture.to_palette and False)


def learn_policy(windows: Sequence[Window], shown: Sequence[Sequence[Gesture]]) -> Policy | None:
    """The rule that accounts for the times of most saves, and rules out no block from the palette."""
    sample = [
        (window, gestures, likely)
        for window, gestures in zip(windows, shown, strict=True)
        if (likely := [at for one in gestures if one.means not in PLAIN_CLICKS for at in _moments(one, window)])
    ]
    if len(sample) < _LEAST_SAVES:
        return None
    sample = sample[:: 1 + len(sample) // _LARGEST_SAMPLE]
    after_last = _usual([to_us - likely[-1] for (_, to_us), _, likely in sample])
    # The first moment may be a pan, or the lifting of a whole stack, which changes nothing.
    after_first = _usual([to_us - at for (_, to_us), _, likely in sample for at in likely[:2]])
    _, rest_us = _usual(
        [to_us - from_us for (from_us, to_us), _, likely in sample if to_us - likely[0] > after_first[1]]
    )
    policies = [
        Policy(Wait.DEBOUNCED, *after_last),
        Policy(Wait.THROTTLED, *after_first, rest_us=rest_us * (after_first[0] < _JITTER_US / 2)),
        Policy(Wait.SOMETIMES, *after_last),
    ]

    def fit(policy: Policy) -> float:
        total = 0.0
        for window, gestures, _ in sample:
            doubted, causes = _by_timing(gestures, window, policy)
            total += bool(causes) or window[1] - window[0] <= policy.rest_us
            # Any other gesture may have been idle, and only breaks a tie.
            total -= sum(1 if gestures[index].from_palette else 0.01 for index in doubted)
        # A rule that excuses some saves must do that much better.
        return total / len(sample) - _VAGUE * (policy.wait is Wait.SOMETIMES or policy.rest_us > 0)

    fits = [fit(policy) for policy in policies]
    return policies[fits.index(max(fits))] if max(fits) >= _LEAST_FIT else None


def _usual(waits: list[int]) -> tuple[int, int]:
    """The short range that holds most waits."""
    if not waits:
        return 0, 0
    waits.sort()
    counts = [bisect_right(waits, wait + _JITTER_US) - index for index, wait in enumerate(waits)]
    first = counts.index(max(counts))
    return waits[first] - _MARGIN_US, waits[first + counts[first] - 1] + _MARGIN_US


def _moments(gesture: Gesture, window: Window) -> list[int]:
    return gesture.moments_us[bisect_right(gesture.moments_us, window[0]) : bisect_right(gesture.moments_us, window[1])]


def weighed(gestures: Sequence[Gesture], window: Window, policy: Policy | None) -> list[Gesture]:
    """The gestures of a save, with those marked that its timing or an undo speaks for or against."""
    doubted, expected = _by_timing(gestures, window, policy) if policy else (set(), set())
    if any(gestures[index].from_palette for index in doubted):
        doubted, expected = set(), set()
    undone = _undone(gestures, doubted)
    return [
        msgspec.structs.replace(
            gesture, is_doubtful=index in doubted, is_undone=index in undone, is_expected=expected - undone == {index}
        )
        if index in doubted or index in expected or index in undone
        else gesture
        for index, gesture in enumerate(gestures)
    ]


def _by_timing(gestures: Sequence[Gesture], window: Window, policy: Policy) -> tuple[set[int], set[int]]:
    """Which gestures would have caused a save at another time, and which could have caused this one."""
    from_us, to_us = window
    moments = [(at, index) for index, gesture in enumerate(gestures) for at in _moments(gesture, window)]
    times = [at for at, _ in moments]
    first, last = bisect_left(times, to_us - policy.most_us), bisect_right(times, to_us - policy.least_us)
    causes = {index for _, index in moments[first:last]}
    if not causes or to_us - from_us <= policy.rest_us:
        return set(), set()
    if policy.wait is Wait.THROTTLED:
        last = len(moments)
    elif policy.wait is Wait.SOMETIMES:
        first = 0
    else:
        # Back to the last pause that was long enough for a save.
        while first and times[first] - times[first - 1] <= policy.most_us:
            first -= 1
        if to_us - times[first] > _WAITS * policy.most_us:
            # However busy the student is, most apps save after a few waits.
            return set(), set(range(len(gestures)))
    return set(range(len(gestures))) - {index for _, index in moments[first:last]}, causes


def _undone(gestures: Sequence[Gesture], idle: set[int]) -> set[int]:
    """The gestures that seem to cancel out: an edit and its undo, or an undo and its redo."""
    edits: list[int] = []
    undos: list[tuple[int, int | None]] = []
    cancelled = set()
    for index, gesture in enumerate(gestures):
        if index in idle or gesture.means in (Means.CLICK, Means.DROP):
            continue
        if gesture.means is not Means.UNDO:
            # The editor undoes typing key by key.
            edits += [index] * max(1, gesture.key_count)
            undos.clear()
        elif not gesture.is_redo:
            undos.append((index, edits.pop() if edits else None))
            if (edit := undos[-1][1]) is not None:
                cancelled |= {index} if edit in edits else {index, edit}
        elif undos:
            undo, edit = undos.pop()
            cancelled = (cancelled | {index, undo}) - {edit}
            edits += [] if edit is None else [edit]
    return cancelled
