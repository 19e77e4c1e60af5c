"""Layered action events as arrays: whose, of what kind, and how long after the one before."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from tinkertrace.clustering.arrays import Booleans, Floats, Integers
from tinkertrace.errors import UsageError
from tinkertrace_schemas.clustering import LAYERS
from tinkertrace_schemas.columns import RECORDING

# A longer gap is a break between sessions. Uncut, one night would outweigh all of a student's other times.
LONGEST_GAP_SECONDS = 30 * 60.0

# What the Markov analyses' tables and a store's `actions` call these columns.
_OTHER_NAMES = {
    "sequence_id": "student",
    "order": "seq",
    "state": "action",
    "event": "action",
    "root_category": "component",
}

Kind = tuple[str | None, ...]
Frame = Any  # polars or pandas, which is not imported for a type's sake


@dataclass(frozen=True)
class Events:
    """Events in order of student and time. `student` indexes `students`, and `kind` indexes `kinds`.

    `gap` is the seconds since the student's event before, NaN for their first; `clock` is the sum of those so far;
    `moment` is the time as logged. Without times, no gap is known and both clocks count events.
    `units` has a number for each student, the same for those who are not independent.
    """

    students: pl.DataFrame
    units: Integers
    has_times: bool
    layers: tuple[str, ...]
    kinds: list[Kind]
    student: Integers
    kind: Integers
    task: Integers
    gap: Floats
    clock: Floats
    moment: Floats

    @property
    def size(self) -> int:
        return self.students.height

    def counts(self) -> Integers:
        return np.diff(np.searchsorted(self.student, np.arange(self.size + 1)))

    def durations(self) -> Floats:
        """Each student's seconds from first event to last."""
        return self.clock[np.cumsum(self.counts()) - 1]

    def of(self, positions: Integers) -> "Events":
        """The events of the students at these ascending positions."""
        if len(positions) == self.size:
            return self
        renumbered = np.full(self.size, -1)
        renumbered[positions] = np.arange(len(positions))
        student = renumbered[self.student]
        chosen = replace(self, students=self.students[positions], units=self.units[positions], student=student)
        return chosen._where(student >= 0)

    def until(self, seconds: Floats) -> "Events":
        """What had happened when each student's clock showed their `seconds`."""
        return self._where(self.clock <= seconds[self.student])

    def _where(self, keep: Booleans) -> "Events":
        names = ("student", "kind", "task", "gap", "clock", "moment")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})


@lru_cache(maxsize=4096)
def fold(value: str | None) -> str | None:
    """A layer's value as it is compared: `Join ` is `join`, and a blank is no value."""
    return " ".join(unicodedata.normalize("NFKC", value or "").split()).casefold() or None


def as_polars(frame: Frame, others: Sequence[str] = ()) -> pl.DataFrame:
    """The columns that events have, and these `others`. Whatever else a pandas frame holds need not convert."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not hasattr(frame, "columns"):
        raise UsageError(f"Expected a polars or pandas data frame, not {type(frame).__name__}.")
    known = (*RECORDING, "timestamp", "seq", "task", *LAYERS, *_OTHER_NAMES, *others)
    wanted = frame[[name for name in known if name in frame.columns]]
    converted: pl.DataFrame = wanted if isinstance(wanted, pl.DataFrame) else pl.from_pandas(wanted)
    for other, name in _OTHER_NAMES.items():
        if other in converted and converted[other].count() and not (name in converted and converted[name].count()):
            converted = converted.with_columns(pl.col(other).alias(name))
    return converted


def index_events(frame: pl.DataFrame) -> Events:
    """The events of a frame with `student`, layer columns and `timestamp` or `seq`; optionally `workshop` and `task`.

    Events at one instant are ordered by `seq`, else by kind, so the order of rows never matters. Each student is a
    unit of their own.
    """
    layers = tuple(layer for layer in LAYERS if layer in frame.columns)
    has_times = "timestamp" in frame.columns and not (
        "seq" in frame.columns and frame.height and frame["timestamp"].is_null().all()
    )
    _check(frame, layers, has_times)
    # As text, the names of all events would take more memory than everything else.
    who = frame.select(name for name in RECORDING if name in frame.columns)
    named = who.unique()
    spelled = with_identity(named).select(RECORDING)
    students = spelled.unique().sort(RECORDING)
    student = _positions(spelled, students)[_positions(who, named)]
    written = frame.select(layers).cast({~cs.categorical(): pl.String}).cast(pl.Categorical)
    spellings = written.unique()
    kinds, kind_of_spelling = _merge_spellings(spellings.rows())
    kind = kind_of_spelling[_positions(written, spellings)]
    microseconds = _microseconds(frame["timestamp"]) if has_times else np.zeros(frame.height, dtype=np.int64)
    keys = pl.DataFrame({"student": student, "time": microseconds, "seq": frame.get_column("seq", default=0)})
    order = keys.select(pl.arg_sort_by("student", "time", "seq", pl.Series(kind))).to_series().to_numpy()
    student = student[order]
    is_first = np.diff(student, prepend=-1) != 0
    moment = microseconds[order] if has_times else np.arange(frame.height) * 10**6
    steps = np.minimum(np.diff(moment, prepend=0), round(LONGEST_GAP_SECONDS * 1e6)) * ~is_first
    total = np.cumsum(steps)
    task = frame.get_column("task", default=pl.zeros(frame.height, pl.Int8, eager=True)).rank("dense").fill_null(0)
    return Events(
        students,
        np.arange(students.height),
        has_times,
        layers,
        kinds,
        student,
        kind[order],
        task.to_numpy().astype(np.int64)[order],
        gap=np.where(is_first | (not has_times), np.nan, steps / 1e6),
        clock=(total - total[is_first][student]) / 1e6,
        moment=moment / 1e6,
    )


def with_identity(frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` with the two text columns that identify a student."""
    workshop = pl.col("workshop") if "workshop" in frame.columns else pl.lit(None)
    return frame.with_columns(workshop.cast(pl.String).alias("workshop"), pl.col("student").cast(pl.String))


def _check(frame: pl.DataFrame, layers: tuple[str, ...], has_times: bool) -> None:
    if not has_times and "seq" not in frame.columns:
        raise UsageError("The events have no column `timestamp`. A log without times needs `seq`, for their order.")
    for column in ("student", "timestamp" if has_times else "seq"):
        if column not in frame.columns:
            raise UsageError(f"The events have no column `{column}`.")
        if frame[column].has_nulls():
            raise UsageError(f"{frame[column].null_count()} events have no `{column}`. Fill them in or drop them.")
    if not layers:
        raise UsageError(f"The events need at least one of the columns {', '.join(LAYERS)}.")


def _microseconds(times: pl.Series) -> Integers:
    if isinstance(times.dtype, pl.Datetime):
        return times.dt.epoch("us").to_numpy()
    if not times.dtype.is_numeric() or not times.is_finite().all():
        raise UsageError(f"`timestamp` holds {times.dtype}. Convert it to a datetime, or to finite seconds.")
    return (times.cast(pl.Float64) * 1e6).round().cast(pl.Int64).to_numpy()


def _positions(rows: pl.DataFrame, distinct: pl.DataFrame) -> Integers:
    numbered = distinct.with_row_index("position")
    joined = rows.join(numbered, on=rows.columns, how="left", nulls_equal=True, maintain_order="left")
    return joined["position"].to_numpy().astype(np.int64)


def _merge_spellings(written: list[Kind]) -> tuple[list[Kind], Integers]:
    """The distinct kinds in a fixed order, and which of them each written one is."""
    shown: dict[tuple[int, str | None], str] = {}
    for layer, value in sorted({(i, " ".join(v.split())) for row in written for i, v in enumerate(row) if v}):
        if value:
            shown.setdefault((layer, fold(value)), value)
    merged = [tuple(shown.get((i, fold(value))) for i, value in enumerate(row)) for row in written]
    kinds = sorted(set(merged), key=lambda kind: [fold(value) or "" for value in kind])
    position = {kind: i for i, kind in enumerate(kinds)}
    return kinds, np.array([position[kind] for kind in merged], dtype=np.int64)
