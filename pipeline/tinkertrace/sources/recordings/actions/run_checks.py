"""Says why runs may be missing: clicks that no screenshot could judge, and settings that do not fit the screenshots."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from tinkertrace.errors import Problem
from tinkertrace.sources.recordings.actions.clicks import Judgement
from tinkertrace.sources.recordings.actions.lost_button import HIDDEN_CLICKS, LOOK, check_lost_clicks, sightings
from tinkertrace.sources.recordings.vision.buttons import button_of
from tinkertrace.sources.recordings.vision.pixel_mapping import PixelMapping, Points, better_mapping, share_outside
from tinkertrace.sources.recordings.vision.places import Button, Place
from tinkertrace.sources.recordings.vision.profiles import PROFILES
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Verdict

# More of the clicks than this off the screenshot is not a visit to a second monitor.
_MAX_OUTSIDE = 0.2
# With fewer clicks than this, it is no surprise that none is a run.
_MANY_CLICKS = 20
# Another mapping must give over this many times the runs, to overrule one that gives some.
_OUTVOTED = 6
# Fewer clicks than this, in a stretch with no run, may fit another mapping by chance.
_LEAST_MISSED = 5
MISMATCHES = (Code.PIXEL_MISMATCH, Code.BUTTON_MISMATCH)


def check_clicks(
    judgements: Sequence[Judgement],
    events: pl.DataFrame,
    button: Button,
    mapping: PixelMapping,
    *,
    has_screenshots: bool,
) -> list[Problem]:
    by_size = defaultdict(list)
    for judgement in judgements:
        if judgement.size and not np.isnan(judgement.click.down):
            by_size[judgement.size].append(judgement)
    # Each size is checked alone, since a laptop that is plugged into a projector changes its scaling.
    found = [_check_screen(group, size, events, button, mapping) for size, group in by_size.items()]
    problems = [problem for problem in found if problem]
    if any(judgement.verdict is Verdict.RUN for judgement in judgements):
        problems = [problem for problem in problems if problem.code != Code.NO_RUNS]
    problems += check_lost_clicks(judgements)
    if unknown := [judgement for judgement in judgements if judgement.verdict is Verdict.UNKNOWN]:
        problems.append(_unknown_clicks(unknown, len(judgements), has_screenshots))
    return problems


def _unknown_clicks(unknown: Sequence[Judgement], total: int, has_screenshots: bool) -> Problem:
    unplaced = sum(bool(np.isnan(judgement.click.down)) for judgement in unknown)
    lost = sum(judgement.is_button_lost for judgement in unknown)
    outside = sum(bool(judgement.size and not np.isnan(judgement.click.down)) for judgement in unknown) - lost
    causes = {
        "no position in the log": unplaced,
        "outside the screenshot": outside,
        "the button is not seen in its place": lost,
        "no usable screenshot of the press": len(unknown) - unplaced - outside - lost,
    }
    cause = "; ".join(f"{text}: {count}" for text, count in causes.items() if count)
    first = unknown[0].click
    return Problem(
        Code.UNKNOWN_CLICKS,
        f"{len(unknown)} of {total} clicks could not be judged ({cause if has_screenshots else 'no screenshots'}), "
        "so runs may be missing. The clicks table lists them as unknown. Add the screenshots if they exist.",
        first.log_file,
        first.log_line,
    )


def _check_screen(
    judgements: Sequence[Judgement], size: tuple[int, int], events: pl.DataFrame, button: Button, mapping: PixelMapping
) -> Problem | None:
    """Look for the reason, if the clicks on screenshots of one size miss the button or the screen."""
    pixels = np.array([judgement.click.down for judgement in judgements])
    outside = share_outside(pixels, size)
    is_off_screen = outside > _MAX_OUTSIDE and outside * len(pixels) >= 3
    runs = sum(judgement.verdict is Verdict.RUN for judgement in judgements)
    screen = f"{size[0]}x{size[1]} screenshots"
    # With wrong coordinates a stray click may still hit the button, so a few runs do not prove them right.
    seems_right = runs > 0 and not is_off_screen
    clicked = [judgement.button for judgement in judgements if judgement.button]
    places = clicked[:1] if seems_right else _search(judgements, button)
    better, hits = _best_mapping(
        judgements, size, _pointer_during(events, judgements), places, mapping, any_offset=is_off_screen
    )
    if hits > (_OUTVOTED if seems_right else 2) * runs and better != mapping:
        return Problem(
            Code.PIXEL_MISMATCH,
            f"The log's coordinates do not fit the {screen}: {runs} clicks are runs, but {hits} land on the button "
            f"with {_as_settings(better)}. Set those in workshop.toml.",
        )
    if runs:
        return _check_stretches(judgements, size, events, mapping)
    if is_off_screen:
        return Problem(
            Code.PIXEL_MISMATCH,
            f"{outside:.0%} of the clicks lie outside the {screen}, and none hits the run button. Set scale or offset "
            "in workshop.toml, so that logged coordinates times scale, plus offset, are screenshot pixels.",
        )
    if not places:
        for other in PROFILES:
            if button_of(other) != button and _search(judgements, button_of(other)):
                return Problem(
                    Code.BUTTON_MISMATCH,
                    f'The screenshots show the run button of another app. Set button = "{other}" in workshop.toml, '
                    "for all or for this student.",
                )
        if len(judgements) >= HIDDEN_CLICKS:
            return Problem.remedied(Code.NO_BUTTON, f"no run button was seen in the {screen}", LOOK)
    if len(judgements) < _MANY_CLICKS:
        return None
    return Problem(
        Code.NO_RUNS,
        f"None of {len(judgements)} clicks hits the run button, though the screenshots show it. If the student did "
        "click it, set scale or offset in workshop.toml.",
    )


def _check_stretches(
    judgements: Sequence[Judgement], size: tuple[int, int], events: pl.DataFrame, mapping: PixelMapping
) -> Problem | None:
    """A change of display scaling moves the log's coordinates, and may leave the screenshots' size as it is."""
    seen = [(index, one.button) for index, one in enumerate(judgements) if one.button]
    (first, first_place), (last, last_place) = seen[0], seen[-1]
    # Of the stretches between two runs only the longest, since each one that is tried may fit by chance.
    (start, start_place), (end, _) = max(pairwise([seen[0], *seen]), key=lambda pair: pair[1][0] - pair[0][0])
    stretches = (judgements[:first], judgements[start + 1 : end], judgements[last + 1 :])
    for stretch, place in zip(stretches, (first_place, start_place, last_place), strict=True):
        if len(stretch) >= _LEAST_MISSED:
            # The change falls somewhere between two runs, so the stretch's ends may fit the present mapping.
            middle = _pointer_during(events, stretch[len(stretch) // 4 : -(len(stretch) // 4)])
            better, hits = _best_mapping(stretch, size, middle, [place], mapping, any_offset=False)
            if hits >= max(_LEAST_MISSED, len(seen) / 3) and better != mapping:
                return Problem(
                    Code.PIXEL_MISMATCH,
                    f"The log's coordinates fit the screenshots for only a part of the recording: {hits} clicks from "
                    f"here on would be runs with {_as_settings(better)}. The display's settings may have changed. "
                    "Correct x and y in that part of the log.",
                    stretch[0].click.log_file,
                    stretch[0].click.log_line,
                )
    return None


def _best_mapping(
    judgements: Sequence[Judgement],
    size: tuple[int, int],
    pointer: Points,
    places: Sequence[Place],
    mapping: PixelMapping,
    *,
    any_offset: bool,
) -> tuple[PixelMapping, int]:
    """The mapping that puts most of these clicks on one of the places, with their number."""
    clicks = (np.array([one.click.down for one in judgements]) - mapping.offset) / mapping.scale
    options = [better_mapping(clicks, pointer, place, size, any_offset=any_offset) for place in places]
    return max(filter(None, options), key=lambda option: option[1], default=(mapping, 0))


def _pointer_during(events: pl.DataFrame, judgements: Sequence[Judgement]) -> Points:
    times = pl.col("timestamp").dt.epoch("us").is_between(judgements[0].click.down_us, judgements[-1].click.up_us)
    placed = events.filter(times).select("x", "y").drop_nulls()
    pointer: Points = placed["x"].to_numpy() + 1j * placed["y"].to_numpy()
    return pointer[:: len(placed) // 5000 + 1]


def _as_settings(mapping: PixelMapping) -> str:
    return f"scale = {mapping.scale:.4g} and offset = [{mapping.offset.real:.0f}, {mapping.offset.imag:.0f}]"


def _search(judgements: Sequence[Judgement], button: Button) -> list[Place]:
    """The places of the run button in a few screenshots, spread over the recording."""
    places: list[Place] = []
    for place in sightings([judgement.shot for judgement in judgements if judgement.shot], button):
        if not any(known.contains(place.x, place.y) for known in places):
            places.append(place)
    return places
