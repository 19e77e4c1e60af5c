"""Reads the columns that say when: dates and times, clock times, or plain numbers."""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError, UnreadableError
from tinkertrace.sources.logs.cells import DAY, ORDERS, needs_order
from tinkertrace.sources.logs.order import is_unique, steps_back
from tinkertrace.sources.logs.settings import LogSettings, TimeUnit
from tinkertrace.sources.logs.workshop import Log
from tinkertrace.tables.clocks import REPEATED, WRAPPED, has_repeated_hour, has_wrapped
from tinkertrace.tables.numbers import is_blank, parse_numbers
from tinkertrace.tables.times import DateOrder, ParsedTimes, parse_times
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Times

# Any day will do for clock times without one, since only their differences count.
ANY_DAY = dt.date(2000, 1, 1)
FIRST_UNIX_TIME = 1e9
# Spreadsheets count days from 1900: these are 1982 and 2091.
SERIAL_DAYS = (30_000, 70_000)
MICROSECONDS = {"ms": 1e3, "s": 1e6, "min": 60e6}
# 31 years, which leaves room to add up the times of a clock that starts again.
_LONGEST = 1e15
# Beyond this share, the fault is the column's and not a few rows'.
MOST_BAD_ROWS = 0.1
_A_DAY = 86_400_000_000
_TOO_LARGE = Problem(
    Code.TIME_UNIT, "The times are numbers too large for their `time_unit`, so they only give the order."
)
_SAMPLE = 10_000
_NUMBER = r"^[-+]?[\d.,'’\s]+(?:[eE][-+]?\d+|\s?[a-z]+)?$"


@dataclass(frozen=True)
class Moments:
    values: pl.Series
    """Microseconds since 1970, or for RELATIVE the numbers as written. Null for a cell that cannot be read."""
    kind: Times
    problems: tuple[Problem, ...] = ()
    finer: pl.Series | None = None
    """Orders the times within one microsecond, if any differ so little."""


def with_moments(rows: pl.DataFrame, log: Log, name: str) -> tuple[pl.DataFrame, Times, list[Problem]]:
    """`timestamp` in microseconds and `seq` as numbers, with null for a cell that cannot be read."""
    settings = log.settings
    read, problems = _usable(rows, log, name)
    counts, clock = read.get("seq"), read.get("timestamp")
    if counts and not clock and counts.kind != Times.RELATIVE and counts.values.count():
        counts, clock = None, counts
    if clock and clock.kind == Times.RELATIVE:
        numbers, clock = clock, _in_microseconds(clock.values, settings.time_unit)
        if clock is None:
            counts = counts or numbers
            problems.append(_TOO_LARGE)
    columns = {"timestamp": clock.values, "finer": clock.finer} if clock else {}
    columns |= {"seq": counts.values} if counts else {}
    rows = rows.drop(ORDERS, strict=False).with_columns(**{key: c for key, c in columns.items() if c is not None})
    if DAY in rows.columns and (leading := clock or counts) and leading.kind == Times.RELATIVE:
        rows = _with_days_apart(rows, "timestamp" if clock else "seq", settings, name)
    rows = rows.drop(DAY, strict=False)
    if clock and counts and rows["timestamp"].has_nulls() and is_unique(rows, "seq"):
        rows, problem = _with_lent_times(rows)
        problems.append(problem)
    elif clock and counts and counts.values.has_nulls():
        problems.append(Problem(Code.UNUSED_COLUMN, "Some rows have no `seq`, so the times alone give the order."))
        rows = rows.drop("seq")
    kind = clock.kind if clock and "timestamp" in rows.columns else Times.ABSENT
    if kind == Times.ABSENT and rows.height and (settings.visit_gap_minutes or settings.drop_bursts):
        raise TinkertraceError(f"{name} has no times, which `visit_gap_minutes` and `drop_bursts` need.")
    return rows, kind, problems


def _usable(rows: pl.DataFrame, log: Log, name: str) -> tuple[dict[str, Moments], list[Problem]]:
    """A fault of one column, such as the blanks in an export without times, costs no rows that the other orders."""
    read: dict[str, Moments] = {}
    problems: list[Problem] = []
    for column in (column for column in reversed(ORDERS) if column in rows.columns):
        is_spare = "seq" in read and log.settings.order_by == "seq" and read["seq"].values.count() > 0
        try:
            read[column] = _read(rows, column, log.settings, name)
        except UnreadableError as error:
            if not is_spare:
                raise
            problems.append(Problem(Code.UNUSED_COLUMN, f"The times are not used. {error}"))
        else:
            problems += [] if is_spare else read[column].problems
    usable = {column: moments for column, moments in read.items() if moments.values.count()}
    if not usable and needs_order(log):
        return read, problems
    lost = [column for column in read if column not in usable and not is_blank(rows[column]).all()]
    problems += [Problem(Code.UNUSED_COLUMN, f"No `{column}` can be read, so it is not used.") for column in lost]
    return usable, problems


def _with_days_apart(rows: pl.DataFrame, column: str, settings: LogSettings, name: str) -> pl.DataFrame:
    """Numbers that start again each day, such as seconds since midnight, go on from the first day instead."""
    dated = rows.select("student", "file", "line", pl.col(DAY).forward_fill().over("file").cast(pl.String))
    days = _read(dated, DAY, settings, name)
    is_counted = days.kind == Times.RELATIVE
    # A day's number may be that in its month, which says less than a count that never repeats.
    if is_counted and column == "seq" and is_unique(rows, column):
        return rows
    day, number = pl.lit(days.values / (1 if is_counted else _A_DAY)), pl.col(column)
    ordered = rows.select(pl.col("student").to_physical(), number, day=day).drop_nulls().sort(pl.all())
    if not ordered.select(steps_back("day").any()).item():
        return rows
    unit = _A_DAY if column == "timestamp" else 1
    length = ((number.max() - number.min()) // unit + 1) * unit
    return rows.with_columns(number + ((day - day.min()) * length).round().cast(pl.Int64))


def _with_lent_times(rows: pl.DataFrame) -> tuple[pl.DataFrame, Problem]:
    """`seq` gives a row without a time its place."""
    lacking = rows.filter(pl.col("timestamp").is_null())
    cause = _at(lacking, f"has no readable time, and {lacking.height - 1:,} more have none.").message
    lent = rows.with_columns(pl.col("timestamp").forward_fill().backward_fill().over("student", order_by="seq"))
    if lent["timestamp"].has_nulls() or lacking.height > MOST_BAD_ROWS * rows.height:
        problem = Problem(Code.UNUSED_COLUMN, f"{cause} No times are used, and `seq` gives the order.")
        return rows.drop("timestamp", "finer", strict=False), problem
    return lent, Problem(Code.LENT_TIME, f"{cause} Such a row takes the time of the one before it.")


def _read(rows: pl.DataFrame, column: str, settings: LogSettings, name: str) -> Moments:
    """`rows` has `student`, `file` and `line` too."""
    text = rows[column]
    sample = text.gather_every(len(text) // _SAMPLE + 1).drop_nulls()
    if sample.str.contains(_NUMBER).sum() >= len(sample) / 2 > 0:
        whole = text.cast(pl.Int64, strict=False)
        numbers = whole if whole.count() == text.count() else parse_numbers(text, name=name)
        if numbers.count() >= text.count() / 2 and not _may_be_dates(numbers.drop_nulls()):
            return Moments(numbers, Times.RELATIVE)
    read, problems = _times(rows, text, settings, name)
    if read.zoned_count and read.first_unzoned is not None:
        raise _at(rows[read.first_unzoned], "has a time with no zone, unlike others. Write them alike, or set a zone.")
    is_local = read.first_unzoned is not None
    students = rows.select("student")
    if not read.zoned_count and _has_no_date(sample):
        clock = read.values.dt.convert_time_zone(settings.timezone or "UTC").dt.time()
        if (wrapped := has_wrapped(clock, students)).any():
            raise _at(rows.filter(wrapped), f"belongs to a student who {WRAPPED}")
    if is_local and (repeated := has_repeated_hour(read.values, students)).any():
        doubt = _at(rows.filter(repeated), REPEATED)
        problems += (Problem(Code.AMBIGUOUS_TIME, doubt.message),)
    return Moments(
        read.values.dt.epoch("us"),
        Times.LOCAL if is_local else Times.UTC,
        problems,
        read.nanoseconds if read.nanoseconds.max() else None,
    )


def _in_microseconds(numbers: pl.Series, unit: TimeUnit | None) -> Moments | None:
    """Plain numbers as relative times. None if most are too large to be that."""
    exact = numbers.cast(pl.Float64) * MICROSECONDS[unit or "s"]
    exact = exact.set((exact.abs() >= _LONGEST).fill_null(False), None)
    if 2 * exact.count() <= numbers.count():
        return None
    is_finer = ((exact - exact.round()).abs() > 0.01).any()
    return Moments(exact.round().cast(pl.Int64), Times.RELATIVE, finer=numbers if is_finer else None)


def _times(
    rows: pl.DataFrame, text: pl.Series, settings: LogSettings, name: str
) -> tuple[ParsedTimes, tuple[Problem, ...]]:
    def parse(order: DateOrder | None) -> ParsedTimes:
        day = settings.date or ANY_DAY
        return parse_times(text, name=name, timezone=settings.timezone, day=day, date_order=order)

    try:
        return parse(settings.date_order), ()
    except UnreadableError as error:
        if error.code != Code.AMBIGUOUS_DATE:
            raise
        readings = {"day first": parse("day first"), "month first": parse("month first")}
        shifts = rows.select("student", shift=readings["day first"].values - readings["month first"].values)
        if shifts.drop_nulls().unique()["student"].is_duplicated().any():
            raise
    order = min(readings, key=lambda order: (values := readings[order].values).max() - values.min())  # type: ignore[operator]
    message = (
        f"Dates like 03/04/2026 were read {order}. No student's order of actions depends on that. "
        "If it is wrong, set `date_order` in workshop.toml."
    )
    return readings[order], (Problem(Code.DATE_ORDER, message),)


def _has_no_date(text: pl.Series) -> bool:
    days = (ANY_DAY, ANY_DAY + dt.timedelta(days=1))
    one, other = (parse_times(text.head(20), day=day, date_order="day first").values for day in days)
    return (one != other).any()


def _at(rows: pl.DataFrame, fault: str) -> UnreadableError:
    file, line = rows["file", "line"].row(0)
    return UnreadableError(Code.BAD_TIME, f"{file} line {line} {fault}", line)


def _may_be_dates(numbers: pl.Series) -> bool:
    """Unix times, or a spreadsheet's days: their steps are tiny, or their fractions are whole seconds."""
    if (numbers >= FIRST_UNIX_TIME).mean() > 0.5:  # type: ignore[operator]
        large = numbers.filter(numbers >= FIRST_UNIX_TIME).head(20)
        return parse_times(large.cast(pl.Int64, strict=False).cast(pl.String)).values.count() > 0
    if not numbers.is_between(*SERIAL_DAYS).all():
        return False
    steps = numbers.unique().sort().diff().drop_nulls()
    seconds = numbers * 86_400
    is_whole_second = ((seconds - seconds.round()).abs() < 0.001) & (numbers != numbers.round(3))
    return (steps < 0.001).sum() > len(steps) / 2 or is_whole_second.sum() > len(numbers) / 2
