"""Presses of the mouse with their releases, and what the screenshots said of the left ones."""

import math
from dataclasses import dataclass

import polars as pl

from tinkertrace.sources.recordings.timed_files import TimedFile
from tinkertrace.sources.recordings.vision.pixel_mapping import PixelMapping
from tinkertrace.sources.recordings.vision.places import Place
from tinkertrace_schemas.vocabulary import Event, MouseButton, Verdict

_LONG_DRAG_PIXELS = 100

IS_LEFT = pl.col("button").fill_null(MouseButton.LEFT.value) == MouseButton.LEFT.value
"""Some recorders name no button."""
IS_LONG_DRAG = (pl.col("up_x") - pl.col("down_x")).abs() + (pl.col("up_y") - pl.col("down_y")).abs() > _LONG_DRAG_PIXELS


@dataclass(frozen=True)
class Click:
    """A press and its release, at x + yj in screenshot pixels; at NaN if the log gives no position."""

    down_us: int
    up_us: int
    down: complex
    up: complex
    log_file: str | None
    log_line: int | None

    @property
    def travel(self) -> float:
        distance = abs(self.up - self.down)
        return 0 if math.isnan(distance) else distance


@dataclass(frozen=True)
class Judgement:
    click: Click
    verdict: Verdict
    shot: TimedFile | None = None
    size: tuple[int, int] | None = None
    """The screenshot's width and height."""
    button: Place | None = None
    """The run button, if the press was on it."""
    is_button_lost: bool = False
    """Whether the click fell where the button had been, at a time when no screenshot showed it."""


def find_presses(events: pl.DataFrame) -> pl.DataFrame:
    """One row per press that was released, in time order, from one student's `input_events`.

    Columns: `button`, `down_us`, `down_x`, `down_y`, `up_us`, `up_x`, `up_y`, and the release's `file` and `line`.
    """
    is_down = pl.col("event") == Event.MOUSE_DOWN.value
    time_us = pl.col("timestamp").dt.epoch("us")
    return (
        events.lazy()
        .filter(pl.col("event").is_in([Event.MOUSE_DOWN.value, Event.MOUSE_UP.value]))
        .select(
            "button",
            "file",
            "line",
            is_pair=is_down.shift().over("button") & ~is_down,
            down_us=time_us.shift().over("button"),
            down_x=pl.col("x").shift().over("button"),
            down_y=pl.col("y").shift().over("button"),
            up_us=time_us,
            up_x="x",
            up_y="y",
        )
        .filter("is_pair")
        .drop("is_pair")
        .collect(engine="in-memory")
    )


def left_clicks(presses: pl.DataFrame, mapping: PixelMapping) -> list[Click]:
    """The left button's presses. Some recorders give a position for only one end of a click."""

    def position(end: str, other_end: str) -> list[complex]:
        x, y = (
            presses[f"{end}_{axis}"].fill_null(presses[f"{other_end}_{axis}"]).to_numpy().astype(float) for axis in "xy"
        )
        return list(map(complex, mapping.apply(x + 1j * y)))

    presses = presses.filter(IS_LEFT)
    times = presses["down_us"], presses["up_us"]
    return list(map(Click, *times, position("down", "up"), position("up", "down"), presses["file"], presses["line"]))
