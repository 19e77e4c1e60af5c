"""The closed sets of values that the tables hold."""

from dataclasses import dataclass
from enum import StrEnum

WHOLE_RECORDING_TASK = "all"
DEFAULT_STUDY = "default"
PEOPLE_FILE = "people.csv"
HEARTBEAT_FILE, HEARTBEAT_SECONDS = ".heartbeat", 5
"""The recorder's sign of life: a `Beat`, then in Unix milliseconds since when that holds, and the time now."""
PROJECT_EXTENSIONS = ("llsp3", "llsp", "lms", "lmsp", "sb3")
MAX_BUTTON_PIXELS = 250
"""No run button is wider, so a press that travels further is no run, and needs no screenshot."""
BUTTON_COLOURS = {"spike": "#FFD500", "mindstorms": "#009F94"}
"""The run button in each of LEGO's apps."""


class SourceName(StrEnum):
    """Where a workshop's actions come from."""

    RECORDINGS = "recordings"
    LOG = "log"


class Times(StrEnum):
    """What a workshop's timestamps stand for."""

    UTC = "utc"
    LOCAL = "local"
    RELATIVE = "relative"
    ABSENT = "absent"


class Action(StrEnum):
    ADDED = "ADDED"
    REMOVED = "REMOVED"
    MOVED = "MOVED"
    MODIFIED = "MODIFIED"
    RUN = "RUN"


class Scope(StrEnum):
    """What an edit touched."""

    SCRIPT = "script"
    LOOSE = "loose"
    LAYOUT = "layout"


class Beat(StrEnum):
    RECORDING = "recording"
    PAUSED = "paused"
    STOPPED = "stopped"


class Event(StrEnum):
    MOUSE_DOWN = "mouse_down"
    MOUSE_UP = "mouse_up"
    MOUSE_MOVE = "mouse_move"
    SCROLL = "scroll"
    KEY_DOWN = "key_down"
    KEY_UP = "key_up"
    RUN = "run"
    PAUSE = "pause"


class MouseButton(StrEnum):
    LEFT = "left"
    RIGHT = "right"
    MIDDLE = "middle"
    OTHER = "other"


class Key(StrEnum):
    """All that is kept of a key. The set is closed, so typed text cannot reach the store. Command counts as ctrl."""

    CHARACTER = "character"
    ENTER = "enter"
    TAB = "tab"
    ESCAPE = "escape"
    DELETE = "delete"
    BACKSPACE = "backspace"
    NAVIGATION = "navigation"
    MODIFIER = "modifier"
    OTHER = "other"
    UNDO = "ctrl+z"
    REDO = "ctrl+shift+z"
    REDO_Y = "ctrl+y"
    COPY = "ctrl+c"
    CUT = "ctrl+x"
    PASTE = "ctrl+v"
    SELECT_ALL = "ctrl+a"
    SAVE = "ctrl+s"


class Status(StrEnum):
    COMPLETE = "complete"
    PARTIAL = "partial"
    FAILED = "failed"


class FileKind(StrEnum):
    EVENT_LOG = "event_log"
    SNAPSHOT = "snapshot"
    SCREENSHOT = "screenshot"
    TASK_LOG = "task_log"
    SCORES = "scores"
    PEOPLE = "people"
    SOLUTION = "solution"
    SETTINGS = "settings"
    OTHER = "other"


class FileOutcome(StrEnum):
    USED = "used"
    SKIPPED = "skipped"
    PROBLEM = "problem"


class Verdict(StrEnum):
    """What a left click turned out to be."""

    RUN = "run"
    NOT_RUN = "not_run"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Category:
    """A group of the app's palette: its colour there, and the opcode prefixes that belong to it."""

    name: str
    colour: str
    prefixes: tuple[str, ...] = ()


EXTENSION = Category("Extension", "#00B4AF")
CATEGORIES = (
    Category("Motor", "#0090F5", ("flippermotor", "flippermoremotor", "ev3motor", "horizontalmotor")),
    Category("Move", "#FF4CCD", ("flippermove", "flippermoremove", "ev3move", "horizontalmove")),
    Category("Light", "#9B6AF6", ("flipperlight", "flipperdisplay", "ev3display", "horizontaldisplay")),
    Category("Sound", "#C061F1", ("flippersound", "sound", "ev3sound", "horizontalsound")),
    Category("Event", "#F5C402", ("flipperevents", "event", "ev3events", "horizontalevents")),
    Category("Control", "#FFB515", ("control", "flippercontrol", "ev3control", "horizontalcontrol")),
    Category("Sensor", "#34CCF1", ("flippersensors", "flippermoresensors", "ev3sensors", "sensing")),
    Category("Operator", "#00B94D", ("operator", "flipperoperator")),
    Category("Variable", "#FF9835", ("data",)),
    Category("My Block", "#FF6680", ("procedures", "argument")),
    Category("Motion", "#4C97FF", ("motion",)),
    Category("Looks", "#9966FF", ("looks",)),
    EXTENSION,
)
CATEGORY_NAMES = tuple(category.name for category in CATEGORIES)
CATEGORY_COLOURS = {category.name: category.colour for category in CATEGORIES}
