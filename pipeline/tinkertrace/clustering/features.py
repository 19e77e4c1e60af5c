"""Feature sets: how often, and after how long, each student makes each kind of event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import msgspec
import numpy as np

from tinkertrace.clustering.arrays import Booleans, Floats, Integers
from tinkertrace.clustering.events import Events, Kind, fold

# A pause has no layers, and so is the same event in every feature set.
PAUSE: Kind = ()

# Twice what the paper's richest set has. Rarer kinds count towards a student's total only.
MOST_KINDS = 400


class FeatureSet(msgspec.Struct, frozen=True):
    """A choice of layers and measures. A raw set has no pauses."""

    layers: tuple[str, ...]
    has_times: bool
    is_raw: bool = False

    @property
    def measures(self) -> str:
        return "fms" if self.has_times else "f"

    @property
    def name(self) -> str:
        initials = "".join(layer[0].upper() for layer in self.layers)
        return f"{'Raw_' * self.is_raw}{initials}_{self.measures}"


@dataclass(frozen=True)
class Features:
    """A row per student. Columns are each kind's share, then, with times, each kind's mean and then its SD.

    A mean of no times, or an SD of fewer than two, is NaN.
    """

    feature_set: FeatureSet
    kinds: Sequence[Kind]
    values: Floats
    totals: Floats
    units: Integers

    def of(self, students: Integers) -> "Features":
        return replace(self, values=self.values[students], totals=self.totals[students], units=self.units[students])

    def means(self, groups: Booleans) -> Floats:
        """For each row of `groups`, its students' mean in each column; NaN where none has a value."""
        observed = groups.astype(np.float64) @ ~np.isnan(self.values)
        means: Floats = groups @ np.nan_to_num(self.values) / np.where(observed > 0, observed, np.nan)
        return means


@dataclass(frozen=True)
class Representation:
    """A feature set tied to a study's kinds of event, so that any students or slices give the same columns."""

    feature_set: FeatureSet
    kinds: list[Kind]
    pause_seconds: float

    def whole(self, events: Events) -> Features:
        return measure(events, self.feature_set, self.kinds, self.pause_seconds)

    def first_percent(self, events: Events, percent: int) -> Features:
        return self.whole(events.until(events.durations() * (percent / 100)))

    def first_minutes(self, events: Events, minutes: float) -> Features:
        return self.whole(events.until(np.full(events.size, minutes * 60)))


def all_feature_sets(layers: Sequence[str], raw_layers: Sequence[str], has_times: bool = True) -> list[FeatureSet]:
    """Every subset of `layers` and the raw set, without times and, if there are any, with; from the most detailed."""
    subsets = [(subset, False) for size in range(len(layers), 0, -1) for subset in combinations(layers, size)]
    # Without times there are no pauses, and the raw set would repeat another.
    if has_times and (raw := tuple(layer for layer in layers if layer in raw_layers)):
        subsets.append((raw, True))
    return [
        FeatureSet(subset, is_timed, is_raw) for is_timed in sorted({False, has_times}) for subset, is_raw in subsets
    ]


def project(events: Events, feature_set: FeatureSet) -> list[Kind]:
    """Each of the events' kinds, as the feature set's layers see it."""
    positions = [events.layers.index(layer) for layer in feature_set.layers]
    return list(zip(*([kind[position] for kind in events.kinds] for position in positions), strict=True))


def common_kinds(events: Events, feature_set: FeatureSet) -> list[Kind]:
    """The kinds that get features, the most frequent first, then the pause."""
    totals: dict[Kind, int] = {}
    for kind, count in zip(
        project(events, feature_set), np.bincount(events.kind, minlength=len(events.kinds)), strict=True
    ):
        totals[kind] = totals.get(kind, 0) + int(count)
    kinds = sorted((kind for kind in totals if totals[kind]), key=lambda kind: -totals[kind])[:MOST_KINDS]
    return kinds if feature_set.is_raw or not events.has_times else [*kinds, PAUSE]


def columns_of(events: Events, feature_set: FeatureSet, kinds: Sequence[Kind]) -> Integers:
    """For each of the events' kinds, its place in `kinds`; `len(kinds)` if it has none."""
    place = {_folded(kind): i for i, kind in enumerate(kinds)}
    return np.array([place.get(_folded(kind), len(kinds)) for kind in project(events, feature_set)], dtype=np.int64)


@lru_cache(maxsize=4096)
def _folded(kind: Kind) -> Kind:
    return tuple(map(fold, kind))


def measure(events: Events, feature_set: FeatureSet, kinds: Sequence[Kind], pause_seconds: float) -> Features:
    """A long gap gives its event the student's usual time for that kind, and a pause the rest."""
    width = len(kinds) + 1
    cell = events.student * width + columns_of(events, feature_set, kinds)[events.kind]
    is_pause = events.gap > (pause_seconds if PAUSE in kinds else np.inf)
    seconds = events.gap
    if is_pause.any():
        if feature_set.has_times:
            usual = _usual_seconds(events, cell, width, is_pause, pause_seconds)
            seconds = np.concatenate([seconds, seconds[is_pause] - usual])
            seconds[: len(cell)][is_pause] = usual
        cell = np.concatenate([cell, events.student[is_pause] * width + kinds.index(PAUSE)])

    def tally(cells: Integers, weights: Floats | None = None) -> Floats:
        return np.bincount(cells, weights, events.size * width).reshape(-1, width).astype(np.float64)

    counts = tally(cell)
    totals = counts.sum(axis=1)
    blocks = [counts / totals[:, None]]
    if feature_set.has_times:
        is_timed = ~np.isnan(seconds)
        cell, seconds = cell[is_timed], seconds[is_timed]
        timed = tally(cell)
        mean = tally(cell, seconds) / np.where(timed > 0, timed, np.nan)
        squares = tally(cell, (seconds - mean.ravel()[cell]) ** 2)
        # Rounded, or evenly spaced events would differ in their last bits, and rules would be found on that.
        blocks += [mean.round(6), np.sqrt(squares / np.where(timed > 1, timed - 1, np.nan)).round(6)]
    return Features(feature_set, kinds, np.hstack([block[:, :-1] for block in blocks]), totals, events.units)


def _usual_seconds(events: Events, cell: Integers, width: int, is_pause: Booleans, pause_seconds: float) -> Floats:
    """For each long gap, the student's mean short gap before that kind; failing that, before any kind."""
    is_short = events.gap <= pause_seconds
    usual = np.full(int(is_pause.sum()), float(pause_seconds))
    for groups, size in ((events.student, events.size), (cell, events.size * width)):
        short, wanted = groups[is_short], groups[is_pause]
        count = np.bincount(short, minlength=size)[wanted]
        np.divide(np.bincount(short, events.gap[is_short], size)[wanted], count, out=usual, where=count > 0)
    return usual


def informative(features: Features) -> Integers:
    """The columns that vary, of kinds that at least two students show."""
    values = features.values
    is_shared = (values[:, : len(features.kinds)] > 0).sum(axis=0) >= 2
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    return np.flatnonzero(varies & np.tile(is_shared, len(features.feature_set.measures)))


def scale(features: Features, columns: Integers) -> Floats:
    """The columns, centred, on a scale where sampling noise is about the same in each.

    Z-scores would give a kind seen three times the weight of one seen three thousand times. Here shares become
    square roots, and times become logarithms weighted by the root of their kind's share. A time that was not
    observed counts as the average.
    """
    kinds = len(features.kinds)
    # One event's share is added so that a single rare event cannot split the students in two.
    roots = np.sqrt(features.values[:, columns[columns < kinds]] + 1 / np.median(features.totals))
    timed = columns[columns >= kinds]
    logs = np.log1p(features.values[:, timed])
    weights = features.values[:, timed % kinds] * ~np.isnan(logs)
    np.nan_to_num(logs, copy=False)
    logs -= (logs * weights).sum(axis=0) / weights.sum(axis=0)
    logs *= np.sqrt(weights) / np.where(timed < 2 * kinds, 2, 4)
    points = np.hstack([roots, logs])
    points -= points.mean(axis=0)
    return points
