"""What a gesture costs: the less the input log supports it, the more.

Costs only rank explanations that all lead to the saved program, so the log can never invent a change.
"""

import math
from collections.abc import Sequence
from enum import Enum, auto

import msgspec

from tinkertrace.program.blocks import ARGUMENT_PREFIX, Point, Program
from tinkertrace.program.editor import Step
from tinkertrace_schemas.vocabulary import Action


class Means(Enum):
    """What the hand did."""

    DRAG = auto()
    CLICK = auto()
    PICK = auto()
    """A click soon after another, and near it: a choice from a dropdown."""
    MENU = auto()
    """A click after a right click."""
    DROP = auto()
    """The click after that, which puts a duplicate down."""
    TYPING = auto()
    DELETE = auto()
    PASTE = auto()
    UNDO = auto()
    """Undo or redo."""

    # Enum's own hash is written in Python, and these are looked up for every candidate.
    __hash__ = object.__hash__


PLAIN_CLICKS = (Means.CLICK, Means.PICK, Means.DROP)


class EditKind(Enum):
    """What happened to the program."""

    NEW = auto()
    COPY = auto()
    MOVE = auto()
    DISCARD = auto()
    """A block went with the blocks below it."""
    PLUCK = auto()
    """A block went from the middle of a stack."""
    REMOVE = auto()
    """A block went that had none below it."""
    CHANGE = auto()
    REVERSAL = auto()
    CLEAN_UP = auto()
    PURGE = auto()
    """A variable went, with every block that used it."""

    __hash__ = object.__hash__


class Gesture(msgspec.Struct, gc=False):
    """A gesture as the input log shows it, which may or may not have edited the program."""

    means: Means
    start_us: int
    end_us: int
    file: str | None = None
    line: int | None = None
    press: Point | None = None
    release: Point | None = None
    key_count: int = 0
    moments_us: list[int] = []
    """When it may have changed the program: as a block was lifted, at each key, and at its end."""
    aims: list[Point] = []
    """The clicks before it, of which one opened its menu or field."""
    is_redo: bool = False
    is_shaky: bool = False
    """For a click: whether it strayed far enough for the editor to take it as a drag."""
    is_dropped: bool = False
    """For a choice from a menu: whether a click follows that could put a duplicate down."""

    # What the recording as a whole tells.
    path: tuple[Point, Point] | None = None
    """For a drag: the press and release in canvas units, as near as the zoom is known, from the screen's corner."""
    spots: list[Point] = []
    """The aims in the same units."""
    from_palette: bool | None = None
    to_palette: bool | None = None

    # What the save at hand tells.
    is_doubtful: bool = False
    """Whether the recorder would have saved at another time, had it changed anything."""
    is_expected: bool = False
    """Whether nothing else could have made the app save when it did."""
    is_undone: bool = False
    """Whether it seems to have cancelled out with an undo or a redo before the save."""
    is_unfinished: bool = False
    """Whether the save was taken in its midst."""
    grabbed: str | None = None
    """The block that the previous save showed in the hand."""


UNSEEN = 2.0
"""A gesture that the log does not show. With no log, that is every gesture, and the fewest win."""

# Clicks can do nearly anything, through the app's undo button and its dialogs.
_BY_CLICK = {
    EditKind.NEW: 1.0,
    EditKind.COPY: 1.4,
    EditKind.MOVE: 1.6,
    EditKind.DISCARD: 1.4,
    EditKind.PLUCK: 1.2,
    EditKind.REMOVE: 1.2,
    EditKind.CHANGE: 0.6,
    EditKind.REVERSAL: 0.8,
    EditKind.PURGE: 0.6,
}
COSTS: dict[Means, dict[EditKind, float]] = {
    Means.DRAG: {
        EditKind.NEW: 0.1,
        EditKind.MOVE: 0.1,
        EditKind.DISCARD: 0.1,
        EditKind.REMOVE: 0.1,
        EditKind.CHANGE: 1.0,
    },
    Means.CLICK: _BY_CLICK,
    Means.PICK: _BY_CLICK | {EditKind.CHANGE: 0.2},
    Means.MENU: _BY_CLICK
    | {EditKind.NEW: 0.4, EditKind.COPY: 0.4, EditKind.PLUCK: 0.1, EditKind.REMOVE: 0.1, EditKind.CLEAN_UP: 0.1},
    Means.DROP: _BY_CLICK | {EditKind.NEW: 0.1, EditKind.COPY: 0.1},
    Means.TYPING: {EditKind.CHANGE: 0.1, EditKind.NEW: 1.2},
    Means.DELETE: {EditKind.PLUCK: 0.1, EditKind.REMOVE: 0.1, EditKind.DISCARD: 1.2, EditKind.CHANGE: 0.6},
    Means.PASTE: {EditKind.NEW: 0.1, EditKind.COPY: 0.1, EditKind.CHANGE: 0.6},
    Means.UNDO: dict.fromkeys(EditKind, 0.9) | {EditKind.CHANGE: 0.3, EditKind.REVERSAL: 0.05},
}
_IDLE = {Means.DRAG: 0.3, Means.MENU: 0.3, Means.TYPING: 0.3, Means.DELETE: 0.5, Means.PASTE: 0.5, Means.UNDO: 0.6}
_AGAINST_PALETTE, _DOUBT = 1.2, 0.5
_SAME_PLACE_PIXELS = 6
# The editor pushes a stack that is in the way down and sideways, by 27 to 150 units in the recordings.
_LEAST_BUMP, _BUMP_REACH = 12, 160
# Snapping, and not knowing the blocks' exact sizes, part a block's path from the pointer's.
_SNAP_SLACK, _SLIDE_SLACK = 60, 15
_ZOOM_SLACK = 1.25


def idle_cost(gesture: Gesture) -> float:
    """For a gesture that is taken to have changed nothing: a pan, a miss, the same value again."""
    if gesture.is_doubtful or gesture.is_undone:
        return 0.0
    if (
        gesture.path
        and gesture.press
        and gesture.release
        and math.dist(gesture.press, gesture.release) <= _SAME_PLACE_PIXELS
    ):
        return 0.0
    # A drag can make the app save by no more than bumping a stack.
    if gesture.is_expected and gesture.means is not Means.DRAG:
        return 0.8
    if gesture.is_unfinished:
        return 0.3 * bool(gesture.from_palette)
    return 0.8 if gesture.from_palette and not gesture.to_palette else _IDLE.get(gesture.means, 0.0)


def bump_cost(was: Point, now: Point) -> float:
    """For a stack that is taken to have been pushed aside by another gesture."""
    distance = math.dist(was, now)
    if distance > _BUMP_REACH:
        return math.inf
    return 0.3 if distance > _LEAST_BUMP and now[0] >= was[0] and now[1] >= was[1] else 0.6


def effect_of(step: Step) -> EditKind:
    if step.undoes is not None:
        return EditKind.REVERSAL
    if step.parts:
        return EditKind.CLEAN_UP if step.action is Action.MOVED else EditKind.PURGE
    if step.action is Action.ADDED:
        return EditKind.NEW if len(step.carried) == 1 else EditKind.COPY
    if step.action is Action.REMOVED:
        return EditKind.REMOVE if step.tail is None else EditKind.DISCARD if step.tail else EditKind.PLUCK
    return EditKind.MOVE if step.action is Action.MOVED else EditKind.CHANGE


def own_cost(step: Step) -> float:
    """What speaks against the step whatever the log says."""
    if step.undoes is None:
        return 0.7 * step.is_strained
    return 0.7 if step.undoes < 0 else 0.002 * step.undoes - 0.02


def means_cost(effect: EditKind, gesture: Gesture) -> float:
    cost = COSTS[gesture.means].get(effect, math.inf) + _DOUBT * gesture.is_doubtful + 0.2 * gesture.is_undone
    if gesture.from_palette is not None:
        is_removal = effect is EditKind.DISCARD or effect is EditKind.REMOVE
        if gesture.from_palette != (effect is EditKind.NEW) or gesture.to_palette != is_removal:
            cost += _AGAINST_PALETTE
    return cost


def fit_cost(step: Step, effect: EditKind, program: Program, gesture: Gesture) -> float:
    """How badly a gesture fits a step, wherever on the screen they are."""
    root = step.carried[0]
    if gesture.is_unfinished and not _could_begin(step, gesture):
        return math.inf
    cost = means_cost(effect, gesture)
    if effect is EditKind.NEW or effect is EditKind.COPY:
        opcode = (step.patch[root] or program[root]).opcode
        if gesture.means is Means.DRAG and effect is EditKind.NEW and opcode.startswith(ARGUMENT_PREFIX):
            # An argument is pulled out of its definition, on the canvas.
            cost = means_cost(EditKind.MOVE, gesture)
        elif gesture.is_dropped and not gesture.is_unfinished:
            return math.inf
        elif gesture.means is Means.MENU or gesture.means is Means.DROP:
            # A duplicate needs an original.
            cost += 1.0 * all(block.opcode != opcode for block in program.values())
    elif effect is EditKind.MOVE and gesture.is_shaky and _is_nudge(step, program):
        cost = 0.1 + _DOUBT * gesture.is_doubtful
    elif effect is EditKind.CHANGE and step.change:
        cost += _value_cost(step.change[2], gesture)
    return cost + _DOUBT * (gesture.grabbed not in (None, root))


def _could_begin(step: Step, gesture: Gesture) -> bool:
    """Whether a save in the midst of the gesture could show this. A block in the hand lies loose."""
    if gesture.means is not Means.DRAG:
        return gesture.means is Means.MENU or step.change is not None
    held = step.patch.get(step.carried[0])
    return held is not None and held.parent is None and not step.is_strained


def _is_nudge(step: Step, program: Program) -> bool:
    """Whether a stack moved by as little as a shaky click moves it."""
    root = step.carried[0]
    was, now = program[root].position, (block := step.patch.get(root)) and block.position
    return bool(was and now and len(step.patch) == 1 and math.dist(was, now) <= _LEAST_BUMP)


def _value_cost(new_value: str, gesture: Gesture) -> float:
    if gesture.means is Means.TYPING:
        return 0.0 if gesture.key_count == len(new_value) else 0.2
    return 0.2 if new_value[-1:].isdigit() else 0.0


def path_cost(was: Point | None, now: Point | None, gesture: Gesture, *, is_slide: bool) -> float:
    """How badly a block's path fits the pointer's."""
    if was is None or now is None or gesture.path is None:
        return 0.4
    path, travel = offset(was, now), offset(*gesture.path)
    length = math.hypot(*travel) or 1.0
    # The student may have zoomed since the scale was measured.
    zoom = min(max(math.hypot(*path) / length, 1 / _ZOOM_SLACK), _ZOOM_SLACK)
    miss = math.dist(path, (travel[0] * zoom, travel[1] * zoom))
    # A stack that snaps to nothing follows the pointer exactly.
    slack = _SLIDE_SLACK + 0.2 * length if is_slide else _SNAP_SLACK + 0.5 * length
    return 1.2 * miss / (miss + slack)


def offset(start: Point, end: Point) -> Point:
    return end[0] - start[0], end[1] - start[1]


def view_cost(view: Point, recent: Sequence[Point]) -> float:
    """For a drag that needs the canvas to lie elsewhere on the screen than recent drags did."""
    # A block is grabbed anywhere along its width, so a sideways miss says less.
    miss = min(math.hypot((view[0] - x) / 2, view[1] - y) for x, y in recent)
    return 0.4 * miss / (miss + _SNAP_SLACK) - 0.1


def idle_sums(gestures: Sequence[Gesture]) -> list[float]:
    """For each index, the idle cost of all gestures before it.

    Of two that fit alike the later is taken, unless they seem undone: an undo reaches the later first.
    """
    sums = [0.0]
    for index, gesture in enumerate(gestures):
        sums.append(
            sums[-1]
            + idle_cost(gesture)
            + 0.02 * (len(gestures) - index if gesture.is_undone else index) / len(gestures)
        )
    return sums
