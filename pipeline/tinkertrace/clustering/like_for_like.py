"""Whether behaviour goes with the outcome when students are compared like for like.

Work changes as a lesson goes on, so early finishers and less active students form clusters of their own, which differ
in outcome although everybody works alike. Here each event is set against what all students did at the same point,
which leaves a short log no bias. Nobody knows what sets the phases, so it is done in several ways, and all must agree.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from tinkertrace.clustering.arrays import Floats, Integers
from tinkertrace.clustering.events import Events
from tinkertrace.clustering.features import PAUSE, Representation, columns_of
from tinkertrace.clustering.outcomes import Outcomes, search_corrected
from tinkertrace.clustering.structure import principal_components
from tinkertrace.null import Null, by_code
from tinkertrace.sittings import sitting_starts

BANDS = 30
COMMONEST_KINDS = 100
AXES = 12
# Standard errors from zero: one-sided 5%.
CLEAR_LINK = 1.645


@dataclass(frozen=True)
class Bands:
    """Each event's band, and students x bands: the share of the band's events that are the student's."""

    band: Integers
    shares: csr_array


def like_for_like(events: Events, outcomes: Outcomes, sets: Sequence[tuple[Representation, int]], seed: int) -> Floats:
    """For each feature set with its number of clusters, the largest p of all ways, each corrected for the sets."""
    events, null = events.of(outcomes.scored), outcomes.null
    adjustments, p_values = _adjustments(null, events), []

    def axes(representation: Representation, clusters: int, bands: Bands) -> list[Floats]:
        shares, pace = _surplus(events, representation, bands, COMMONEST_KINDS)
        return [_axes(null, np.hstack([shares, way.residuals(pace)]), clusters) for way in adjustments]

    for bands in _bandings(events):
        ways = zip(*(axes(*each, bands) for each in sets), strict=True)
        p_values.append(search_corrected(null, list(ways), seed))
    return np.asarray(np.max(p_values, axis=(0, 1)))


def directions(events: Events, outcomes: Outcomes, representation: Representation) -> Floats:
    """For each feature, 1 or -1 if it goes with higher or lower outcomes in every way; else 0, as for all SDs.

    Clusters that go with the outcome may still differ in other features only because some students got further.
    """
    events, null, kinds = events.of(outcomes.scored), outcomes.null, representation.kinds
    has_pauses, has_times = PAUSE in kinds, representation.feature_set.has_times
    acts, links = len(kinds) - has_pauses, []
    for bands in _bandings(events):
        shares, pace = _surplus(events, representation, bands, acts)
        for way in _adjustments(null, events):
            left = way.residuals(pace)
            columns = [null.residuals(shares[:, :acts]), left[:, -1:] if has_pauses else left[:, :0]]
            by_unit = by_code(null.unit, null.contrasts[:, 0]) @ np.hstack([*columns, left[:, : acts * has_times]])
            links.append(by_unit.sum(axis=0) / np.maximum(np.linalg.norm(by_unit, axis=0), 1e-9))
    signs = (np.min(links, axis=0) > CLEAR_LINK) * 1.0 - (np.max(links, axis=0) < -CLEAR_LINK)
    return np.pad(signs, (0, len(kinds) * len(representation.feature_set.measures) - len(signs)))


def _adjustments(null: Null, events: Events) -> tuple[Null, Null]:
    """For pace: as it is, and given the number of events.

    In a lesson of fixed length, pace is only the amount of work. Yet adjusting for that amount can itself link pace
    with the outcome, so pace has to pass both.
    """
    amount = np.log(events.counts())
    return null, replace(null, covariates=np.hstack([null.covariates, np.vander(amount - amount.mean(), 4)]))


def _bandings(events: Events) -> Iterator[Bands]:
    """Within each task: all of it, bands of steps, and bands of the lesson's clock."""
    tasks = np.split(np.argsort(events.task, kind="stable"), np.cumsum(np.bincount(events.task))[:-1])

    def steps(own: Integers) -> Integers:
        students = events.student[own]
        return np.arange(len(own)) - np.searchsorted(students, students)

    def clock(own: Integers) -> Floats:
        return events.moment[own] - starts[events.student[own]]

    starts = _lesson_starts(events)
    for places in (lambda own: 0 * own, steps, clock)[: 2 + events.has_times]:
        band: Integers = events.task * BANDS
        for own in filter(len, tasks):
            place = places(own)
            # A band begins above the place that has so many events before it.
            borders = np.sort(place)[-(-np.arange(1, BANDS) * len(own) // BANDS) - 1]
            band[own] += np.searchsorted(borders, place)
        sizes = np.bincount(band)
        yield Bands(band, csr_array((1 / sizes[band], (events.student, band)), (events.size, len(sizes))))


def _lesson_starts(events: Events) -> Floats:
    last = np.cumsum(events.counts()) - 1
    return sitting_starts(events.moment[last - events.counts() + 1], events.moment[last])


def _surplus(events: Events, representation: Representation, bands: Bands, most: int) -> tuple[Floats, Floats]:
    """Students x features, for shares and for pace: observed less expected, scaled as the clustering scales them.

    Both have a column for each of the `most` commonest kinds, and one for the rest. Pace ends with the pauses.
    """
    kinds = [kind for kind in representation.kinds if kind != PAUSE][:most]
    column, width, totals = columns_of(events, representation.feature_set, kinds), len(kinds) + 1, events.counts()
    own, cell = column[events.kind] + events.student * width, column[events.kind] + bands.band * width
    cells, total = bands.shares.shape[1] * width, len(events.kind)
    counts = np.bincount(own, minlength=events.size * width).reshape(-1, width)
    roots = np.sqrt((counts.sum(axis=0) + 1) / total)
    shares = (counts - bands.shares @ np.bincount(cell, minlength=cells).reshape(-1, width)) / roots
    # A student's first event has no gap.
    firsts, pace = np.cumsum(totals) - totals, [np.empty((events.size, 0))]

    def beyond(values: Floats, groups: Integers) -> Floats:
        """In place, `values` less their group's mean."""
        values[firsts] = 0
        sizes = np.bincount(groups)
        sizes -= np.bincount(groups[firsts], minlength=len(sizes))
        values -= (np.bincount(groups, values) / np.maximum(sizes, 1)).take(groups)
        values[firsts] = 0
        return values

    if representation.feature_set.has_times:
        pace.append(np.bincount(own, beyond(np.log1p(events.gap), cell), counts.size).reshape(-1, width) / roots)
    if PAUSE in representation.kinds:
        is_pause = events.gap > representation.pause_seconds
        pauses = np.add.reduceat(beyond(is_pause.astype(float), bands.band), firsts)
        pace.append(pauses[:, None] / np.sqrt((np.count_nonzero(is_pause) + 1) / total))
    # Damped, so that neither the noise of a short log nor the size of a long one sets the axes.
    damped = (totals + np.median(totals))[:, None]
    return shares / damped, np.hstack(pace) / damped


def _axes(null: Null, surplus: Floats, clusters: int) -> Floats:
    """The main axes of the surplus. K clusters lie along the first k - 1, so those count fully, and later ones less.

    Axes through the clusters' own centres would follow the short logs' noise, and find that.
    """
    places = principal_components(np.asarray(null.residuals(surplus), np.float64).round(12), AXES)
    sizes = np.maximum((places**2).sum(axis=0), 1e-18)
    full = max(sizes[clusters - 2], 1e-6 * sizes[0])
    return np.asarray(places / np.sqrt(sizes) * np.minimum(sizes / full, 1))
