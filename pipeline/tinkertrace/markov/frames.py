"""Reads a long data frame into `Sequences`, refusing what would give a silently wrong chain."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypedDict, Unpack, get_args

import numpy as np
import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Bools, Floats, Ints, is_first
from tinkertrace.markov.layout import USUAL, is_table, usual_ids, usual_layers, usual_name, usual_stratum, usual_unit
from tinkertrace.markov.sequences import Sequences
from tinkertrace.markov.states import arranged, as_text, labelled, with_states
from tinkertrace.names import natural_key
from tinkertrace.tables.clocks import MOST_RETURNS, WRAPPED, has_wrapped
from tinkertrace_schemas.markov import Encoding

MAX_TASKS = 200
_TICK_SECONDS: dict[object, float] = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, pl.Time: 1e-9, pl.Date: 86_400}

Frame = Any  # polars, pandas, or `Sequences` already read. pandas is not imported for a type's sake.
Ties = Literal["refuse", "rows", "merge"]


class Columns(TypedDict, total=False):
    """The keyword arguments of `read_sequences`, which every analysis passes on."""

    sequence_id: str
    order: str
    state: str | Sequence[str]
    group: str | None
    strata: str | None
    unit: str | None
    task: str | None
    time: str | None
    visit: str | None
    encoding: str
    ties: Ties


def read_sequences(
    frame: Frame,
    *,
    sequence_id: str = "sequence_id",
    order: str = "order",
    state: str | Sequence[str] = "state",
    group: str | None = None,
    strata: str | None = None,
    unit: str | None = None,
    task: str | None = None,
    time: str | None = None,
    visit: str | None = None,
    encoding: str = "pairwise",
    ties: Ties = "refuse",
) -> Sequences:
    """Read a frame once, for use with several analyses.

    A frame with `student` and no `sequence_id` is read as the commands read a table.
    `state` may name several columns, the state's layers. Sequences that share a `unit` are not independent.
    No transition crosses sequences, tasks, a change in the `visit` column, or a missing state. Rows of a sequence with
    equal `order` are refused, taken in the frame's order (`ties="rows"`) or made one composite action ("merge").
    Equal clock times keep the frame's order if that is chronological throughout.
    """
    if encoding not in tuple(Encoding):
        raise UsageError(f"encoding is {encoding!r}. Choose pairwise or root.")
    if ties not in get_args(Ties):
        raise UsageError(f"ties is {ties!r}. Choose one of {', '.join(get_args(Ties))}.")
    if isinstance(frame, Sequences):
        if strata or visit or unit or task or time or group not in (None, "group"):
            raise UsageError("These sequences are already read. Name their columns in read_sequences.")
        return frame.roots if encoding == Encoding.ROOT else frame

    frame = collected(frame)
    ids, owner = _students(_ids(frame, sequence_id))
    is_usual, find = is_table(frame.columns, sequence_id), partial(_column, frame, "state")
    if is_usual:
        usual = {role: usual_name(frame.columns, find, *names) for role, names in USUAL.items()}
        order = (order == "order" and usual["order"]) or order
        task, time, visit = task or usual["task"], time or usual["time"], visit or usual["visit"]
        ties = "rows" if order == "timestamp" and ties == "refuse" else ties
    layers = (
        usual_layers(frame.columns, find) if is_usual and state == "state" else [*map(find, as_list(state) or [None])]
    )
    roster = _roster(frame, ids, owner, is_usual, group=group, strata=strata, unit=unit)
    moments = _filled(_column(frame, "order", order))
    tasks, in_task = _tasks(None if task is None else _column(frame, "task", task))
    restarts = in_task is not None and (visit == task or _restarts(owner, in_task, moments))
    is_by_task = restarts or (in_task is not None and visit is not None)
    rows, is_tied = _arrange(owner, in_task if is_by_task else None, moments, ids, ties)
    clock, tick = _clock(_column(frame, "time", time) if time is not None else moments, is_named=time is not None)

    students = owner[rows]
    is_start = is_first(students)
    if visit is not None:
        is_start |= _changes(arranged(_column(frame, "visit", visit), rows))
    if in_task is not None:
        is_start |= is_first(in_task[rows]) | (in_task[rows] < 0)
        if not is_by_task and _keeps_changing(students, in_task[rows]):
            raise UsageError(
                f"In the order of {moments.name!r}, students keep changing tasks, as if it restarted in each. "
                "If it does, name the task's column as visit= too. If not, give the frame a column of visits."
            )
        if is_by_task and not restarts:
            is_start |= _arrivals(owner, in_task, moments, ids)[rows]
    timeline = Sequences((), roster, students, is_start, owner[:0], tasks=tasks, seconds_per_tick=tick)
    timeline = replace(
        timeline, task=None if in_task is None else in_task[rows], clock=None if clock is None else clock[rows]
    )
    sequences = with_states(timeline, layers, rows, is_tied if ties == "merge" else None)
    return sequences.roots if encoding == Encoding.ROOT else sequences


def read_students(frame: Frame, role: str, names: Sequence[str], sequence_id: str = "sequence_id") -> pl.DataFrame:
    """The named columns, with a row for each student of the roster. Numbers stay numbers, and the rest is text."""
    if not names:
        return pl.DataFrame()
    if isinstance(frame, Sequences):
        return pl.DataFrame(_column(frame.roster, role, name) for name in names)
    ids, owner = _students(_ids(frame, sequence_id))
    return pl.DataFrame(_per_student(_column(frame, role, name), owner, ids) for name in dict.fromkeys(names))


def as_list(names: Any) -> list[Any]:
    """One column's name, several, or none."""
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]


def read_pooled(frame: Frame, **columns: Unpack[Columns]) -> Sequences:
    """For an analysis that takes all sequences together, and so would ignore a group or a stratum."""
    for role in ("group", "strata"):
        if columns.get(role) is not None:
            raise UsageError(
                f"This analysis pools all sequences, so it takes no {role}=. "
                "Filter the frame to one group first, or use compare."
            )
    return read_sequences(frame, **columns)


def collected(frame: Frame) -> Frame:
    return frame.collect() if isinstance(frame, pl.LazyFrame) else frame


def _column(frame: Frame, role: str, name: Any) -> pl.Series:
    if not hasattr(frame, "columns"):
        raise UsageError(f"Expected a polars or pandas data frame, not {type(frame).__name__}.")
    if not isinstance(name, Hashable):
        raise UsageError(f"{role} is {name!r}. Name one column; if there are several, join them into one first.")
    if name not in frame.columns:
        present = ", ".join(map(str, frame.columns))
        raise UsageError(f"There is no column {name!r}. Name the right one with {role}=...; there are: {present}.")
    return _series(frame[name])


def _ids(frame: Frame, sequence_id: str) -> pl.Series:
    find, present = partial(_column, frame, "sequence_id"), getattr(frame, "columns", ())
    return _filled(usual_ids(present, find) if is_table(present, sequence_id) else find(sequence_id))


def _roster(frame: Frame, ids: pl.Series, owner: Ints, is_usual: bool, **names: str | None) -> pl.DataFrame:
    """`names` has the column, if any, for each keyword that says something of a whole student."""
    usual = {"strata": usual_stratum, "unit": usual_unit} if is_usual else {}

    def column(role: str, name: str) -> pl.Series:
        return as_text(_per_student(_column(frame, role, name), owner, ids))

    def values(role: str) -> pl.Series | None:
        if (name := names[role]) is not None:
            return column(role, name)
        return usual[role](frame.columns, partial(column, role)) if role in usual else None

    given = {"group": values("group"), "stratum": values("strata"), "unit": values("unit")}
    return pl.DataFrame({"sequence_id": ids}).with_columns(
        pl.lit(own).cast(pl.String).alias(name) for name, own in given.items()
    )


def _filled(column: pl.Series) -> pl.Series:
    if missing := column.null_count():
        raise UsageError(f"Column {column.name!r} is empty in {missing} rows. Fill them in, or drop those rows.")
    return column


def _series(given: Any) -> pl.Series:
    column = given if isinstance(given, pl.Series) else _from_pandas(given)
    if isinstance(column.dtype, pl.Array):
        return column.arr.to_list()
    return column.fill_nan(None) if column.dtype.is_float() else column


def _from_pandas(column: Any) -> pl.Series:
    import pyarrow as pa

    if column.dtype.name.startswith("period"):
        column = column.dt.start_time
    try:
        values = pa.array(column, from_pandas=True)
    except pa.ArrowException:
        # An object column may mix text with numbers, or single states with lists of them.
        is_listed = column.map(lambda value: isinstance(value, list | tuple | np.ndarray))
        if is_listed.any():
            column = column.map(lambda value: [str(item) for item in np.atleast_1d(value)], na_action="ignore")
        else:
            column = column.map(str, na_action="ignore")
        values = pa.array(column, from_pandas=True)
    return pl.Series(str(column.name), values)


def _students(column: pl.Series) -> tuple[pl.Series, Ints]:
    """The sorted ids, and each row's place among them. Small numbers need no hashing; others, once per run of rows."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum | pl.Null):
        column = column.cast(pl.String)
    if column.dtype.is_integer() and column.cast(pl.Int64, strict=False).is_between(0, len(column)).all(
        ignore_nulls=False
    ):
        numbers = column.cast(pl.Int64).to_numpy()
        is_used = np.bincount(numbers) > 0
        ids = pl.Series(column.name, np.flatnonzero(is_used)).cast(column.dtype)
        return ids, (np.cumsum(is_used, dtype=np.int32) - 1)[numbers]
    starts = column.ne_missing(column.shift()).arg_true()
    runs = column.gather(starts)
    ids = runs.unique().sort()
    if column.dtype == pl.String:
        # Shorter first, so that "9" and "10" draw the same random numbers as 9 and 10.
        ids = ids.to_frame("id").sort(pl.col("id").str.len_bytes(), "id").to_series()
        place = runs.cast(pl.Enum(ids)).to_physical()
    else:
        place = runs.replace_strict(ids, pl.int_range(len(ids), dtype=pl.Int32, eager=True))
    return ids, np.repeat(place.to_numpy().astype(np.int32), np.diff(starts.to_numpy(), append=len(column)))


def _sortable(order: pl.Series) -> pl.Series:
    """Numbers or times: as text, 10 would come before 2."""
    if order.dtype.is_decimal() or order.dtype == pl.Int128:
        return order.rank("dense")
    if order.dtype.is_nested():
        raise UsageError(f"Column {order.name!r} holds lists or records. Give one number or time in each row.")
    if order.dtype.is_numeric() or order.dtype.is_temporal():
        return order
    text = order.cast(pl.String).str.strip_chars()
    for number in (pl.Int64, pl.Float64):
        if (numbers := text.cast(number, strict=False)).null_count() == text.null_count():
            return numbers
    if text.str.contains(r"^\d{4}-\d\d-\d\d").all():
        try:
            return text.str.to_datetime(time_zone="UTC", time_unit="ns")
        except pl.exceptions.PolarsError:
            pass
    raise UsageError(f"Column {order.name!r} holds neither numbers nor ISO times throughout. Convert it to either.")


def _arrange(
    student: Ints, task: Ints | None, order: pl.Series, ids: pl.Series, ties: Ties
) -> tuple[Ints | slice, Bools]:
    """The rows by student, any task, and order; and which of them, so arranged, tie with the one before."""
    given, order = order, _sortable(order)
    owner = student if task is None else student * (MAX_TASKS + 1) + task + 1
    if order.dtype == pl.Time and (wrapped := has_wrapped(order, pl.DataFrame({"owner": owner}))).any():
        raise UsageError(f"Sequence {ids[int(student[wrapped.arg_true()[0]])]} {WRAPPED}")
    values = order.to_physical().to_numpy()
    is_same = owner[1:] == owner[:-1]
    if np.all((owner[1:] > owner[:-1]) | (is_same & (values[1:] > values[:-1]))):
        return slice(None), np.zeros(len(owner), bool)

    if values.dtype.kind not in "iu" or int(values.max()) - int(values.min()) >= 2**32:
        values = order.rank("dense").to_numpy()
    values = values.astype(np.int64) - np.int64(values.min())
    rows, keys = _sorted(values + owner * (values.max() + 1))
    if (is_tied := ~is_first(keys)).any():
        is_chronological = order.dtype.is_temporal() and np.array_equal(rows, np.argsort(owner, kind="stable"))
        if ties == "refuse" and not is_chronological:
            row = int(rows[is_tied.argmax()])
            raise UsageError(
                f"Sequence {ids[int(student[row])]} has several rows whose {order.name!r} is {given[row]}, so their "
                "order is unknown. If the count restarts in each task or group, take those apart. Otherwise set "
                "ties to `rows` to keep the table's order, or to `merge` to make them one composite action."
            )
    return rows, is_tied


def _sorted(keys: Ints) -> tuple[Ints, Ints]:
    """The stable order, and the keys in it. Sorting keys that carry their row is several times faster than argsort."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        rows = np.argsort(keys, kind="stable")
        return rows, keys[rows]
    keys = np.sort(keys << bits | np.arange(len(keys)))
    return keys & (1 << bits) - 1, keys >> bits


def _per_student(column: pl.Series, owner: Ints, ids: pl.Series) -> pl.Series:
    """The one value that a student's rows give, blanks aside."""
    if column.dtype.is_nested():
        raise UsageError(f"Column {column.name!r} holds lists or records. Give one value for each student.")
    runs = np.flatnonzero(is_first(owner) | _changes(column))
    values = column.gather(runs)
    if not values.dtype.is_numeric():
        values = as_text(values).str.strip_chars().replace("", None)
    is_given = values.is_not_null().to_numpy()
    owner, values = owner[runs[is_given]], values.filter(is_given)
    place = np.full(len(ids), len(values))
    place[owner] = np.arange(len(values))
    chosen = values.extend_constant(None, 1).gather(place)
    if (differs := (chosen.gather(owner) != values).to_numpy()).any():
        raise UsageError(
            f"Sequence {ids[int(owner[differs].min())]} has more than one value in {column.name!r}. "
            "If different people share an id, give each their own."
        )
    return chosen


def _changes(column: pl.Series) -> Bools:
    """True where a run of equal values begins. Slices copy nothing."""
    is_changed = np.ones(len(column), bool)
    is_changed[1:] = column[1:].ne_missing(column[:-1]).to_numpy()
    return is_changed


def _tasks(column: pl.Series | None) -> tuple[tuple[str, ...], Ints | None]:
    """The tasks, 2 before 10, and each row's place among them; -1 outside any."""
    if column is None:
        return (), None
    runs = np.flatnonzero(_changes(column))
    labels, codes = labelled(column.gather(runs))
    if len(labels) > MAX_TASKS:
        raise UsageError(f"There are {len(labels)} tasks, and the limit is {MAX_TASKS}. Check the task column.")
    names = sorted(labels, key=natural_key)
    return tuple(names), np.array([*map(names.index, labels), -1], np.int16)[codes].repeat(
        np.diff(runs, append=len(column))
    )


def _restarts(owner: Ints, task: Ints, order: pl.Series) -> bool:
    """Whether `order` counts anew in each task, which hides any return to a task."""
    order = _sortable(order)
    if order.dtype in (pl.Datetime, pl.Date, pl.Time):
        return False
    # Only a row that does not carry on from the one before can hold a task's least value.
    values = order.to_physical().to_numpy()
    is_new = is_first(owner) | is_first(task)
    is_new[1:] |= values[1:] < values[:-1]
    rows = pl.DataFrame({"owner": owner[is_new], "task": task[is_new], "order": values[is_new]})
    starts = rows.group_by("owner", "task").min()
    return bool(starts.drop("task").is_duplicated().any())


def _keeps_changing(owner: Ints, task: Ints) -> bool:
    arrivals = is_first(owner) | is_first(task)
    returns = arrivals.sum() - len(np.unique(owner[arrivals].astype(np.int64) * (MAX_TASKS + 1) + task[arrivals]))
    return bool(returns > MOST_RETURNS * len(owner))


def _arrivals(owner: Ints, task: Ints, order: pl.Series, ids: pl.Series) -> Bools:
    """The rows at which a student comes from another task. A visit, such as a login, may span several tasks."""
    rows, arrivals = _arrange(owner, None, order, ids, "rows")[0], np.zeros(len(owner), bool)
    if order.dtype == pl.Datetime or not _keeps_changing(owner[rows], task[rows]):
        arrivals[rows] = is_first(task[rows])
    return arrivals


def _clock(column: pl.Series, is_named: bool) -> tuple[Floats | None, float]:
    """Times, NaN where unknown, and their unit in seconds. An order of times is the clock if no other is named."""
    if column.null_count() == len(column):
        return None, 1
    column = column.cast(pl.Float64) if column.dtype.is_decimal() else _sortable(column)
    if not is_named and not column.dtype.is_temporal():
        return None, 1
    ticks = column.to_physical()
    if column.dtype.is_temporal():
        # Nanoseconds since 1970 are too many for a float to count.
        ticks = ticks.cast(pl.Int64) - ticks.min()
    return ticks.cast(pl.Float64).to_numpy(), _TICK_SECONDS.get(getattr(column.dtype, "time_unit", column.dtype), 1)
