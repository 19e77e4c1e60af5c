"""Finds the stretches that a recording, or one of its streams, does not cover."""

from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tinkertrace.errors import Problem
from tinkertrace.sources.recordings.actions.clicks import IS_LEFT, IS_LONG_DRAG
from tinkertrace.sources.recordings.actions.gestures import has_input
from tinkertrace.sources.recordings.listing import STREAMS
from tinkertrace.sources.recordings.streams import Streams
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Action, Event, FileKind, Verdict

_MINUTE_US = 60_000_000
# A stream has stopped if it is silent this long while another shows this much that it should have caught.
_STOPPED_US = 2 * _MINUTE_US
_MISSED = {FileKind.EVENT_LOG: (10, "edits"), FileKind.SNAPSHOT: (20, "drags"), FileKind.SCREENSHOT: (20, "clicks")}
_FEW_CLICKS, _MOST_UNKNOWN = 5, 0.25
_FEW_BLOCKS = 3

Moments = NDArray[np.int64]


def find_gaps(
    streams: Streams, presses: pl.DataFrame, saves: pl.DataFrame, actions: pl.DataFrame, gap_minutes: float
) -> list[Problem]:
    """`saves` are the readable snapshots."""
    times = {
        FileKind.EVENT_LOG: _moments(streams.events if has_input(streams.events) else streams.events.clear()),
        FileKind.SNAPSHOT: _moments(saves),
        FileKind.SCREENSHOT: np.array([shot.time_us for shot in streams.screenshots], np.int64),
    }
    times = {kind: moments for kind, moments in times.items() if len(moments)}
    if not times:
        return []
    if apart := _apart(times):
        return [apart]
    presses = presses.filter(IS_LEFT)
    evidence = {
        FileKind.EVENT_LOG: _moments(actions.remove(action=Action.RUN.value)),
        FileKind.SNAPSHOT: _unanswered(presses.filter(IS_LONG_DRAG)["up_us"].to_numpy(), saves, actions),
        FileKind.SCREENSHOT: presses.remove(IS_LONG_DRAG)["up_us"].to_numpy(),
    }
    found = [_stopped(kind, moments, evidence[kind]) for kind, moments in times.items()]
    return [problem for problem in (*found, _silence(times, _moments(actions), gap_minutes)) if problem]


def find_pauses(streams: Streams) -> list[Problem]:
    """A run in a pause leaves no trace, so nothing else would show that one is missing."""
    if not (count := (streams.events["event"] == Event.PAUSE.value).sum()):
        return []
    return [Problem.remedied(Code.PAUSED, f"the recorder was paused {count} time(s)", "Actions may be missing.")]


def find_blindness(streams: Streams, clicks: pl.DataFrame) -> list[Problem]:
    """With many clicks unjudged, the student would seem to run their program less often than they did."""
    unknown = (clicks["verdict"] == Verdict.UNKNOWN.value).sum()
    if not streams.screenshots or unknown < max(_FEW_CLICKS, _MOST_UNKNOWN * clicks.height):
        return []
    cause = f"{unknown / clicks.height:.0%} of the clicks have no usable screenshot"
    return [Problem.remedied(Code.STREAM_GAP, cause, "Use another copy, if any.")]


def _moments(rows: pl.DataFrame) -> Moments:
    return np.sort(rows["timestamp"].dt.epoch("us").to_numpy())


def _unanswered(drags: Moments, saves: pl.DataFrame, actions: pl.DataFrame) -> Moments:
    """Less the drags whose next save changes only a block or two: those panned the canvas, and no save was lost."""
    small = actions.filter(pl.col("block_count").sum().over("snapshot_after") < _FEW_BLOCKS)["snapshot_after"]
    is_small = np.append(saves.sort("timestamp")["file"].is_in(small.implode()).fill_null(False).to_numpy(), False)
    unanswered: Moments = drags[~is_small[np.searchsorted(_moments(saves), drags)]]
    return unanswered


def _apart(times: dict[FileKind, Moments]) -> Problem | None:
    for (one, ours), (other, theirs) in combinations(times.items(), 2):
        # A pupil may drag first and click later, so only the log need overlap with each.
        if FileKind.EVENT_LOG in times.keys() - {one, other}:
            continue
        if max(ours[0], theirs[0]) - min(ours[-1], theirs[-1]) > _MINUTE_US:
            minutes = abs(np.median(ours) - np.median(theirs)) / _MINUTE_US
            return Problem.remedied(
                Code.STREAMS_APART,
                f"the {STREAMS[one]} and the {STREAMS[other]} do not overlap in time: they lie about {minutes:,.0f} "
                "minutes apart",
                "Check `timezone` in workshop.toml, and that the files are of one recording.",
            )
    return None


def _stopped(kind: FileKind, moments: Moments, evidence: Moments) -> Problem | None:
    enough, what = _MISSED[kind]
    stretch = np.searchsorted(moments, evidence)
    _, firsts, counts = np.unique(stretch, return_index=True, return_counts=True)
    lengths = evidence[firsts + counts - 1] - evidence[firsts]
    missed = np.where((counts >= enough) & (lengths >= _STOPPED_US), counts, 0)
    if not missed.any():
        return None
    worst = missed.argmax()
    return Problem.remedied(
        Code.STREAM_GAP,
        f"a gap of at least {lengths[worst] / _MINUTE_US:.0f} minutes in the {STREAMS[kind]}, in which there were "
        f"{missed[worst]} {what}",
        "Add the missing files if they exist.",
    )


def _silence(times: dict[FileKind, Moments], done: Moments, gap_minutes: float) -> Problem | None:
    """Only between the first action and the last: a recorder may be started long before the lesson."""
    if not len(done):
        return None
    moments = np.sort(np.concatenate(list(times.values())))
    longest = np.diff(moments[(moments >= done.min()) & (moments <= done.max())]).max(initial=0) / _MINUTE_US
    if longest < gap_minutes:
        return None
    return Problem.remedied(
        Code.LONG_GAP,
        f"a gap of {longest:,.0f} minutes in which nothing was recorded",
        "If that was only a pause, raise `gap_minutes` in workshop.toml.",
    )
