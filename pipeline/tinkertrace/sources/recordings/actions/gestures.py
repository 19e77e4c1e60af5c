"""Reads an input log as gestures: drags, clicks, menu choices, typed values and shortcuts."""

import math
from collections.abc import Iterable

import polars as pl

from tinkertrace.program.blocks import Point
from tinkertrace.program.evidence import Gesture, Means
from tinkertrace_schemas.vocabulary import Event, Key, MouseButton

# The editor starts a drag after 3 CSS pixels, which are up to 6 of the screen's. In between, a click may be either.
_SHAKY_PIXELS, _DRAG_PIXELS = 3, 6
_AIMS = 2
_DROPDOWN_PIXELS = 450
_FOLLOW_UP_US = 15_000_000
_CLOSING_US = 2_000_000

_MOUSE_DOWN, _KEY_DOWN = Event.MOUSE_DOWN.value, Event.KEY_DOWN.value
_LEFT, _RIGHT = MouseButton.LEFT.value, MouseButton.RIGHT.value
_SHORTCUTS = {
    Key.UNDO.value: Means.UNDO,
    Key.REDO.value: Means.UNDO,
    Key.REDO_Y.value: Means.UNDO,
    Key.PASTE.value: Means.PASTE,
    Key.CUT.value: Means.DELETE,
}
_REDOS = (Key.REDO.value, Key.REDO_Y.value)
_ERASERS = (Key.DELETE.value, Key.BACKSPACE.value)
_CLOSERS = (Key.ENTER.value, Key.TAB.value, Key.ESCAPE.value)


def has_input(events: pl.DataFrame) -> bool:
    """False for no log, and for one that an app wrote of its runs alone."""
    return bool((events["event"] != Event.RUN.value).any())


def find_gestures(events: pl.DataFrame, run_times_us: Iterable[int] = ()) -> list[Gesture]:
    """The gestures that could have edited a program, in order, from one student's `input_events`."""
    if not has_input(events):
        return []
    reader = _Reader(set(run_times_us))
    for time_us, event, x, y, button, key, file, line, reach, lift_us in _strokes(events).iter_rows():
        if event == _KEY_DOWN:
            reader.key(key, Gesture(Means.TYPING, time_us, time_us, file, line, moments_us=[time_us]))
        elif event == Event.RUN:
            reader.keys = None
        elif button == _RIGHT:
            reader.open_menu(None if x is None or y is None else (x, y))
        elif button in (_LEFT, None):
            point = None if x is None or y is None else (x, y)
            if event == _MOUSE_DOWN:
                reader.press = (time_us, point)
            elif reader.press:
                start_us, press = reader.press
                means = Means.DRAG if (reach or 0) > _DRAG_PIXELS else Means.CLICK
                gesture = Gesture(means, start_us, time_us, file, line, press, point, moments_us=[time_us])
                gesture.is_shaky = means is Means.CLICK and (reach or 0) > _SHAKY_PIXELS
                if means is Means.DRAG:
                    # A log that has no moves does not tell when the block was lifted.
                    gesture.moments_us.insert(0, lift_us if start_us <= lift_us < time_us else start_us)
                reader.release(gesture)
    return reader.gestures


def _strokes(events: pl.DataFrame) -> pl.DataFrame:
    """Presses, releases and keys, each with the farthest that the pointer has been from the last press."""
    is_down = pl.col("event") == _MOUSE_DOWN
    dx, dy = (pl.col(axis) - pl.when(is_down).then(axis).forward_fill() for axis in "xy")
    has_left = pl.col("reach").forward_fill().fill_null(0) > _SHAKY_PIXELS
    return (
        events.lazy()
        # A drag may end where it began.
        .with_columns(reach=(dx * dx + dy * dy).sqrt(), press=is_down.cum_sum())
        .with_columns(pl.col("reach").cum_max().over("press"), time_us=pl.col("timestamp").dt.epoch("us"))
        .with_columns(lift_us=pl.when(has_left & ~has_left.shift(fill_value=False)).then("time_us").forward_fill())
        .filter(pl.col("event").is_in([_MOUSE_DOWN, Event.MOUSE_UP.value, _KEY_DOWN, Event.RUN.value]))
        .select("time_us", "event", "x", "y", "button", "key", "file", "line", "reach", "lift_us")
        .collect(engine="in-memory")
    )


class _Reader:
    def __init__(self, run_times_us: set[int]) -> None:
        self.run_times_us = run_times_us
        self.gestures: list[Gesture] = []
        self.press: tuple[int, Point | None] | None = None
        self.is_menu_open = False
        self.keys: Gesture | None = None
        """The keystrokes so far in what may be an open field."""
        self.clicks: list[Point] = []
        """Where the latest clicks fell, since anything else was done."""

    def open_menu(self, point: Point | None) -> None:
        self.is_menu_open, self.keys, self.clicks = True, None, [point] if point else []

    def key(self, key: str | None, stroke: Gesture) -> None:
        if self.press and stroke.start_us - self.press[0] < _FOLLOW_UP_US:
            # The editor ignores keys during a drag. A press much older than that lost its release.
            return
        if key in _SHORTCUTS:
            stroke.means, stroke.is_redo, self.keys = _SHORTCUTS[key], key in _REDOS, None
            self.gestures.append(stroke)
        elif key == Key.CHARACTER or key in _ERASERS:
            # A field stays open however long the student thinks.
            if self.keys is None or (not self.keys.key_count and stroke.start_us - self.keys.end_us > _FOLLOW_UP_US):
                stroke.means, stroke.aims, self.keys, self.clicks = Means.DELETE, self.clicks, stroke, []
                self.gestures.append(stroke)
            else:
                _extend(self.keys, stroke)
            if key == Key.CHARACTER:
                self.keys.means = Means.TYPING
                self.keys.key_count += 1
        elif key in _CLOSERS:
            if self.keys:
                self.keys.means = Means.TYPING
                _extend(self.keys, stroke)
            self.keys, self.is_menu_open = None, False

    def release(self, gesture: Gesture) -> None:
        typed, is_menu_open = self.keys, self.is_menu_open
        self.press, self.keys, self.is_menu_open = None, None, False
        if gesture.end_us in self.run_times_us:
            return
        last = self.gestures[-1] if self.gestures else None
        if last and gesture.start_us - last.end_us > _FOLLOW_UP_US:
            last = None
        if gesture.means is Means.CLICK:
            if is_menu_open:
                gesture.means = Means.MENU
            elif typed and typed.means is Means.TYPING and gesture.start_us - typed.end_us < _CLOSING_US:
                # The click that leaves a field is the end of typing in it.
                _extend(typed, gesture)
                return
            elif last and last.means is Means.MENU:
                gesture.means, last.is_dropped = Means.DROP, True
            elif last and _could_open_dropdown(last, gesture.press):
                gesture.means = Means.PICK
        gesture.aims = self.clicks[-1:] if gesture.means in (Means.MENU, Means.PICK) else []
        is_click = gesture.means is not Means.DRAG
        self.clicks = [*self.clicks, gesture.press][-_AIMS:] if is_click and gesture.press else []
        self.gestures.append(gesture)


def _extend(gesture: Gesture, last: Gesture) -> None:
    gesture.end_us, gesture.file, gesture.line = last.end_us, last.file, last.line
    gesture.moments_us.append(last.end_us)


def _could_open_dropdown(gesture: Gesture, choice: Point | None) -> bool:
    if gesture.means is Means.DRAG or gesture.release is None or choice is None:
        return False
    return math.dist(gesture.release, choice) < _DROPDOWN_PIXELS
