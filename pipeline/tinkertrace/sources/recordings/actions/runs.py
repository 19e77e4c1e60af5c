"""Finds the runs: the log's `run` events, and left clicks inside the run button as the press's screenshot shows it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import polars as pl

from tinkertrace.errors import Problem, UnreadableError
from tinkertrace.sources.recordings.actions.alibis import Alibis, excused
from tinkertrace.sources.recordings.actions.clicks import Click, Judgement, find_presses, left_clicks
from tinkertrace.sources.recordings.actions.lost_button import doubt_lost_button
from tinkertrace.sources.recordings.actions.run_checks import MISMATCHES, check_clicks
from tinkertrace.sources.recordings.timed_files import TimedFile
from tinkertrace.sources.recordings.vision.buttons import button_of
from tinkertrace.sources.recordings.vision.discs import MAX_RADIUS
from tinkertrace.sources.recordings.vision.familiar_button import FamiliarButton
from tinkertrace.sources.recordings.vision.pixel_mapping import PixelMapping
from tinkertrace.sources.recordings.vision.places import Button, Place
from tinkertrace.sources.recordings.vision.profiles import DEFAULT_PROFILE
from tinkertrace.sources.recordings.vision.screenshot import Screenshot
from tinkertrace.sources.recordings.vision.timing import Timeline, press_lag
from tinkertrace_schemas.actions import ACTIONS, CLICKS
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Action, Event, Verdict

# The button may grow by half, with a change of zoom or of block style, from the largest that was clicked.
_GROWTH = 1.5
_SAME_RUN = "1s"

Judge = Callable[[Click, TimedFile], Judgement]


@dataclass(frozen=True)
class Runs:
    actions: pl.DataFrame
    """The RUN rows of `actions`, less workshop, student, task, visit and seq."""
    clicks: pl.DataFrame
    """The rows of `clicks`, less workshop and student."""
    problems: list[Problem]
    presses: pl.DataFrame
    """Of every button, as `find_presses` gives them."""
    button: Button
    place: Place | None = None
    """Where the button last was when it was clicked."""
    is_from_log: bool = False
    """Whether the log's `run` events are all the runs there are, so that the screenshots are not needed."""

    @property
    def is_misaligned(self) -> bool:
        """True if the settings do not fit the screenshots, so that runs were missed."""
        return any(problem.code in MISMATCHES for problem in self.problems)

    @property
    def is_button_expected(self) -> bool:
        """False if it is not needed, or a problem says already that it is not seen."""
        unseen = (Code.NO_BUTTON, Code.BUTTON_LOST, Code.BUTTON_MISMATCH)
        return not self.is_from_log and not any(problem.code in unseen for problem in self.problems)


def find_runs(
    events: pl.DataFrame,
    screenshots: Sequence[TimedFile],
    *,
    button: str | bytes = DEFAULT_PROFILE,
    scale: float = 1,
    offset: tuple[float, float] = (0, 0),
    alibis: Alibis | None = None,
) -> Runs:
    """One student's runs. Screenshot pixels are logged coordinates times `scale`, plus `offset`."""
    # The regions are too small to gain from threads, and ingestion runs a process on every core.
    cv2.setNumThreads(0)
    mapping, wanted = PixelMapping(scale, complex(*offset)), button_of(button)
    faults: dict[str, Problem] = {}
    presses = find_presses(events)
    familiar = FamiliarButton(wanted)
    judge = partial(judge_click, button=familiar, faults=faults)
    judgements = _judge_all(events, presses, sorted(screenshots), mapping, judge, alibis or {})
    place = next((judgement.button for judgement in reversed(judgements) if judgement.button), None)
    logged = _logged_runs(events)
    if is_from_log := bool(logged.height and not place):
        judgements, faults = [], {}
    judgements = doubt_lost_button(judgements, wanted)
    problems = check_clicks(judgements, events, wanted, mapping, has_screenshots=bool(screenshots))
    clicks = _clicks(judgements)
    problems = [faults[file] for file in sorted(faults)] + problems
    return Runs(_run_actions(clicks, logged), clicks, problems, presses, familiar, place, is_from_log)


def run_actions(
    events: pl.DataFrame, screenshots: Sequence[TimedFile], mapping: PixelMapping, judge: Judge, alibis: Alibis
) -> pl.DataFrame:
    """The `actions` of `find_runs` without its checks, which open further screenshots and change no run."""
    judgements = _judge_all(events, find_presses(events), sorted(screenshots), mapping, judge, alibis)
    return _run_actions(_clicks(judgements), _logged_runs(events))


def _logged_runs(events: pl.DataFrame) -> pl.DataFrame:
    return events.filter(event=Event.RUN.value).select("timestamp", log_file="file", log_line="line")


def _clicks(judgements: Sequence[Judgement]) -> pl.DataFrame:
    return CLICKS.from_rows(map(_row, judgements)).drop("workshop", "student")


def _judge_all(
    events: pl.DataFrame,
    presses: pl.DataFrame,
    shots: Sequence[TimedFile],
    mapping: PixelMapping,
    judge: Judge,
    alibis: Alibis,
) -> list[Judgement]:
    timeline = _timeline(events, presses, shots)
    judgements: list[Judgement] = []
    widest = 0.0

    def is_short(click: Click) -> bool:
        return click.travel <= 2 * min(_GROWTH * widest or MAX_RADIUS, MAX_RADIUS)

    def witnesses(click: Click) -> list[TimedFile]:
        return [shots[index] for index in timeline.witnesses(click.down_us, click.up_us)]

    # Shortest first: these show how large the button is, which rules out longer drags with no decoding.
    clicks = sorted(filter(is_short, left_clicks(presses, mapping)), key=lambda click: click.travel)
    spared = {click.down_us for click in clicks if click.down_us in alibis and witnesses(click)}
    # What the screenshots show may break an alibi, and what that click's screenshot shows may break more.
    while True:
        for click in clicks:
            if click.down_us not in spared and is_short(click):
                judgement = _agreed(click, [judge(click, shot) for shot in witnesses(click)])
                widest = max(widest, judgement.button.radius if judgement.button else 0)
                judgements.append(judgement)
        clicks = [click for click in clicks if click.down_us in spared]
        spared = excused(clicks, alibis, judgements)
        if all(click.down_us in spared for click in clicks):
            break
    judgements += [Judgement(click, Verdict.NOT_RUN, witnesses(click)[0]) for click in clicks if is_short(click)]
    return sorted(judgements, key=lambda judgement: judgement.click.up_us)


def _timeline(events: pl.DataFrame, presses: pl.DataFrame, shots: Sequence[TimedFile]) -> Timeline:
    shots_us = [shot.time_us for shot in shots]
    inputs = events["timestamp"].filter(events["event"].is_in([Event.MOUSE_UP.value, Event.KEY_DOWN.value]))
    lag_us = press_lag(shots_us, presses["down_us"].to_list(), presses["up_us"].to_list())
    return Timeline(shots_us, inputs.dt.epoch("us").to_list(), lag_us)


def judge_click(click: Click, shot: TimedFile, button: Button, faults: dict[str, Problem]) -> Judgement:
    """What one screenshot says of a click. A fault in the screenshot is noted in `faults`."""
    x, y = click.down.real, click.down.imag
    try:
        screenshot = Screenshot(shot.content)
        size = (screenshot.width, screenshot.height)
        if not screenshot.contains(x, y):
            return Judgement(click, Verdict.UNKNOWN, shot, size)
        place = button.at(screenshot, x, y)
    except UnreadableError as error:
        faults[shot.file] = Problem(error.code, error.message, shot.file)
        return Judgement(click, Verdict.UNKNOWN)
    is_run = place is not None and place.contains(click.up.real, click.up.imag)
    return Judgement(click, Verdict.RUN if is_run else Verdict.NOT_RUN, shot, size, place)


def _agreed(click: Click, judgements: Sequence[Judgement]) -> Judgement:
    if len({judgement.verdict for judgement in judgements}) == 1:
        return judgements[0]
    return Judgement(click, Verdict.UNKNOWN)


def _row(judgement: Judgement) -> dict[str, object]:
    click = judgement.click
    return {
        "timestamp": click.up_us,
        "x": None if math.isnan(click.down.real) else click.down.real,
        "y": None if math.isnan(click.down.imag) else click.down.imag,
        "verdict": judgement.verdict.value,
        "screenshot": judgement.shot and judgement.shot.file,
        "log_file": click.log_file,
        "log_line": click.log_line,
    }


def _run_actions(clicks: pl.DataFrame, logged: pl.DataFrame) -> pl.DataFrame:
    """A `run` event and the click that caused it are one run."""
    runs = clicks.filter(verdict=Verdict.RUN.value).select("timestamp", "screenshot", "log_file", "log_line")
    if logged.height:
        logged = logged.with_row_index()
        same = runs.join_asof(logged, on="timestamp", strategy="nearest", tolerance=_SAME_RUN, check_sortedness=False)
        unclicked = logged.join(same, on="index", how="anti").drop("index")
        runs = pl.concat([runs, unclicked], how="diagonal_relaxed").sort("timestamp", "log_line")
    actions = ACTIONS.conform(
        runs, action=Action.RUN.value, block_ids=[], categories=[], block_count=0, is_inferred=False
    )
    return actions.drop("workshop", "student", "task", "visit", "seq")
