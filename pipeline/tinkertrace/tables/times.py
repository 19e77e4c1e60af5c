"""Reads times as recorders, people and spreadsheets write them, and never guesses a zone or the order of a date."""

import datetime as dt
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

import polars as pl

from tinkertrace.errors import UnreadableError
from tinkertrace_schemas.problems import Code

DateOrder = Literal["day first", "month first"]

_ORDERS = get_args(DateOrder)
# As in POSIX, 69 is 1969 and 68 is 2068.
_FIRST_SHORT_YEAR = 69
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2}
# Ten digits of seconds, then the fraction: none, milli-, micro- or nanoseconds, or the research lab's eight digits.
# Windows' own count, since 1601, has as many digits as the lab's, and starts with 13.
_UNIX = r"(?:[12]\d{9}(?:\d{9}|\d{6,7}|\d{3})?|(?:1[4-9]|2\d)\d{16})(?:[.,]\d+)?"
_THEN = r"(?:[-t_, ]+|\sat\s|$)"
_YEAR = r"(?:1899|19\d\d|2[01]\d\d)"
_YEAR_FIRST = rf"(?P<year>{_YEAR})(?:[-/._](?P<month>\d\d?)[-/._](?P<day>\d\d?){_THEN}|(?P<month_day>\d{{4}}){_THEN}?)"
_YEAR_LAST = (
    rf"(?P<first>\d\d?|{_MONTH})(?:st|nd|rd|th)?(?P<mark>[-/. ]) ?(?P<second>\d\d?|{_MONTH})(?:st|nd|rd|th)?"
    rf"[-/., ]+(?P<last>{_YEAR}|\d\d)\.?{_THEN}"
)
_CLOCK = (
    r"(?:(?P<hour>\d\d?)[-:._h](?P<minute>\d\d)(?:[-:._m](?P<seconds>\d\d)s?)?|(?P<compact>\d{6}))"
    r"(?:[.,](?P<fraction>\d+)|[-_:]?(?P<millis>\d{9}|\d{6,7}|\d{3}))?(?:[-_ ]?(?P<half>[ap])\.?m\.?)?"
    rf"(?:[-_ ]?(?P<zone>{'|'.join(_ZONE_HOURS)}))? ?"
    r"(?:(?P<sign>[-+])(?P<hours>[01]\d)(?:[-:]?(?P<minutes>[0134][05]))?)?"
)
_SERIAL = r"(?P<serial>[3-6]\d{4}[.,]\d+)"
_IN_CELL = (
    rf"^(?:{_SERIAL}|(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_YEAR_FIRST}|{_YEAR_LAST})??(?:{_CLOCK})?)$"
)
# In a name, -01 after the time is a counter and not an offset.
_NAMED_CLOCK = _CLOCK.replace("[05]))?)?", "[05])))?")
_IN_NAME = [
    r"^(\d{13}|\d{18})(?:$| )",
    rf"(?i)^(?:|.*?\D)({_YEAR_FIRST}{_NAMED_CLOCK})(?:$|[^a-z0-9])",
    rf"^(?:|.*?\D)({_UNIX})(?:$|\D)",
    rf"(?i)^(?:|.*?\D)({_YEAR_LAST}{_NAMED_CLOCK})(?:$|[^a-z0-9])",
]
# Among the other numbers in a name, only this century's years are taken for one.
_IN_NAME = [pattern.replace(_YEAR, r"20\d\d") for pattern in _IN_NAME]
_WITHIN_HOUR = r":[0-5]\d:[0-5]\d(?:[.,]\d+)?"
_COUNTER_OR_OFFSET = r"-\d{4}$"
_DATE_IN_NAME = r"(?:^|\D)(20\d\d[-._]\d\d?[-._]\d\d?|20\d{6}|\d\d?\. ?\d\d?\. ?20\d\d)(?:$|\D)"

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
SERIAL_OF_1970 = 25_569
_SLICE_ROWS = 200_000
_FEW_HOURS = 8


@dataclass(frozen=True)
class ParsedTimes:
    values: pl.Series
    """In UTC, with null for what is no time."""
    zoned_count: int
    """How many carried their own zone, as Unix time does."""
    first_unzoned: int | None
    """The index of the first clock time for which no zone is known. Such times are read as if in UTC."""
    nanoseconds: pl.Series
    """What `values` is too coarse to hold, from 0 to 999. It orders times within one microsecond."""


def parse_times(
    text: pl.Series,
    *,
    name: str = "The table",
    timezone: str | None = None,
    day: dt.date | None = None,
    date_order: DateOrder | None = None,
) -> ParsedTimes:
    """Times in the order in which they happened, if there is one: it settles the hour that autumn repeats.

    `day` is the date of a bare clock time, and settles 03/04/2026 if it is one of the two readings.
    """
    slices = [text.slice(start, _SLICE_ROWS) for start in range(0, max(len(text), 1), _SLICE_ROWS)]
    read = pl.concat(_readings(some.cast(pl.String), name, day, date_order) for some in slices)
    values, is_zoned = _in_one_order(read, name, day).cast(pl.Datetime("us")).alias(text.name), read["is_zoned"]
    is_unzoned = values.is_not_null() & ~is_zoned
    in_utc = values.dt.replace_time_zone("UTC")
    if timezone and is_unzoned.any():
        local = _in_zone(values.set(is_zoned, None), timezone, name).dt.convert_time_zone("UTC")
        in_utc = in_utc.zip_with(is_zoned, local)
    unzoned = is_unzoned.arg_max() if is_unzoned.any() and not timezone else None
    return ParsedTimes(in_utc, values.count() - int(is_unzoned.sum()), unzoned, read["nanoseconds"])


def times_in_names(names: pl.Series) -> pl.Series:
    """The part of each file name that spells a time, or null."""
    found = names.str.extract(_IN_NAME[0])
    for pattern in _IN_NAME[1:]:
        if found.has_nulls():
            found = found.scatter(rest := found.is_null().arg_true(), names[rest].str.extract(pattern))
    # A folder has one offset, or two if summer time ends. A counter looks like one only now and then.
    endings = found.drop_nulls().str.extract(_COUNTER_OR_OFFSET, 0)
    is_offset = not endings.has_nulls() and endings.n_unique() <= 2
    return (found if is_offset else found.str.replace(_COUNTER_OR_OFFSET, "")).str.strip_chars()


def date_in_name(name: str) -> dt.date | None:
    """A date that can be read in only one way.

    >>> date_in_name("zagreb 3.4.2026"), date_in_name("ws-03")
    (datetime.date(2026, 4, 3), None)
    """
    moment: dt.datetime | None = parse_times(pl.Series([name]).str.extract(_DATE_IN_NAME)).values[0]
    return moment.date() if moment else None


def _readings(text: pl.Series, name: str, day: dt.date | None, date_order: DateOrder | None) -> pl.DataFrame:
    """Microseconds since 1970, read `day first` and `month first`, with `is_zoned` and `nanoseconds`.

    The full pattern is slow. So minutes and seconds are taken out first, and each distinct hour is read once.
    """
    col = pl.col
    rows = text.to_frame("text").with_columns(is_unix=col("text").str.contains(f"^{_UNIX}$"))
    if rows["is_unix"].all():
        micros, nanos = _unix(col("text"))
        return rows.select(**dict.fromkeys(_ORDERS, micros), is_zoned=True, nanoseconds=nanos.cast(pl.Int16))
    rows = rows.select(
        hour=col("text").str.replace(_WITHIN_HOUR, ":00:00"), rest=col("text").str.extract(_WITHIN_HOUR, 0)
    )
    distinct = rows["hour"].drop_nulls().unique().sort()
    is_few = len(distinct) <= _FEW_HOURS
    hours = _few_spellings(tuple(distinct), day, date_order) if is_few else _any_spelling(distinct, day, date_order)
    if day is None and hours["is_bare"].any():
        raise UnreadableError(
            Code.NO_DATE, f"{name} has times with no date. Add the date to them, or set `date` in workshop.toml."
        )
    hours = hours.with_columns(distinct)
    rest, (micros, nanos) = col("rest").str, _fraction(col("rest").str.slice(7))
    within = ((_int(rest.slice(1, 2)) * 60 + _int(rest.slice(4, 2))) * _SECOND + micros).fill_null(0)
    return rows.join(hours, on="hour", how="left", maintain_order="left").select(
        col(_ORDERS) + within, col("is_zoned").fill_null(False), (col("nanoseconds") + nanos).cast(pl.Int16)
    )


@lru_cache(maxsize=256)
def _few_spellings(texts: tuple[str, ...], day: dt.date | None, date_order: DateOrder | None) -> pl.DataFrame:
    """The logs of a class are of the same few hours, and so are the pieces of one that is followed as it grows."""
    return _any_spelling(pl.Series(texts, dtype=pl.String), day, date_order)


def _any_spelling(text: pl.Series, day: dt.date | None, date_order: DateOrder | None) -> pl.DataFrame:
    plain = text.str.normalize("NFKC").str.to_lowercase()
    is_grouped = plain.str.contains(r"^[12](?:[,. ]\d{3}){3,}$")
    plain = plain.str.replace_all(r"\D", "").zip_with(is_grouped, plain)
    # With no time after it, 12.01.2026 would pass for a minute past twelve.
    plain = plain.str.replace(rf"^(\d\d?[-.]\d\d?[-.]{_YEAR})$", "$1 00:00")
    is_unix = plain.str.contains(f"^{_UNIX}$")
    parts = plain.set(is_unix, None).str.extract_groups(_IN_CELL).struct.unnest()
    col = pl.col

    def digits(start: int, column: str) -> pl.Expr:
        return pl.coalesce(_int(col(column)), _int(col("compact").str.slice(start, 2)), 0)

    hour, minute, seconds = digits(0, "hour"), digits(2, "minute"), digits(4, "seconds")
    is_valid = (hour <= pl.when(col("half").is_null()).then(23).otherwise(12)) & (minute < 60) & (seconds <= 60)
    hour = pl.when(col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (col("half") == "p"))
    micros, nanos = _fraction(pl.coalesce("fraction", "millis"))
    signed = (_int(col("hours")) * 60 + _int(col("minutes")).fill_null(0)) * _int(col("sign") + "1")
    offset = pl.coalesce(signed, col("zone").replace_strict(_ZONE_HOURS, default=None, return_dtype=pl.Int64) * 60)
    of_day = pl.when(is_valid).then(((hour * 60 + minute - offset.fill_null(0)) * 60 + seconds) * _SECOND + micros)
    serial = col("serial").str.replace(",", ".").cast(pl.Float64)
    unix, unix_nanos = _unix(pl.lit(plain.set(~is_unix, None)))
    counted = pl.coalesce(unix, _int(((serial - SERIAL_OF_1970) * (_DAY // 1000)).round()) * 1000)
    return parts.with_columns(of_day=of_day, counted=counted, **_dates(day, date_order)).select(
        *(pl.coalesce("counted", _int(col(order)) * _DAY + col("of_day")).alias(order) for order in _ORDERS),
        is_zoned=offset.is_not_null() | is_unix,
        nanoseconds=nanos + unix_nanos,
        is_bare="is_bare",
    )


def _dates(day: dt.date | None, date_order: DateOrder | None) -> dict[str, pl.Expr]:
    """Each cell's date in either order, and `is_bare` for none. Both are the same where only one reading is allowed."""
    col = pl.col
    year_first = _date(
        col("year"),
        pl.coalesce("month", col("month_day").str.head(2)),
        pl.coalesce("day", col("month_day").str.tail(2)),
    )
    short = _int(col("last"))
    year = (short + pl.when(short < _FIRST_SHORT_YEAR).then(2000).when(short < 100).then(1900).otherwise(0)).cast(str)
    # A spreadsheet dates a bare clock time to the eve of 1900.
    is_bare = col("hour").is_not_null() & (_int(pl.coalesce("year", year)).fill_null(0) <= 1904)
    is_named = (col("first") + col("second")).str.contains("[a-z]")
    readings = {
        "day first": _date(year, col("second"), pl.when(col("first").str.contains(r"\d")).then("first")),
        "month first": _date(year, col("first"), pl.when(col("second").str.contains(r"\d")).then("second")),
    }
    certain = (
        pl.when(is_bare)
        .then(pl.lit(day, pl.Date))
        .when(col("year").is_not_null())
        .then(year_first)
        .when(is_named)
        .then(pl.coalesce(*readings.values()))
    )
    return {"is_bare": is_bare} | {
        order: certain.when(col("mark") == ".")
        .then(readings[date_order or "day first"])
        .otherwise(readings[date_order or order])
        for order in _ORDERS
    }


def _in_one_order(read: pl.DataFrame, name: str, day: dt.date | None) -> pl.Series:
    """The order that fits more rows, or else the one that gives the workshop's day."""
    day_first, month_first = read.select(_ORDERS)
    if not (day_first != month_first).any():
        return day_first.fill_null(month_first) if day_first.has_nulls() else day_first
    fits = [
        (times.count(), day is not None and day in (times // _DAY).cast(pl.Date)) for times in (day_first, month_first)
    ]
    if fits[0] != fits[1]:
        return day_first if fits[0] > fits[1] else month_first
    raise UnreadableError(
        Code.AMBIGUOUS_DATE,
        f"{name} has dates like 03/04/2026, which could be in March or April. Write them as 2026-04-03, "
        'or set date_order = "day first" or "month first" in workshop.toml.',
    )


def _in_zone(clock: pl.Series, timezone: str, name: str) -> pl.Series:
    early = clock.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
    late = clock.dt.replace_time_zone(timezone, ambiguous="latest", non_existent="null")
    is_twice = (early != late).fill_null(False)
    if not is_twice.any():
        return early
    has_gone_back = (is_twice & (clock.forward_fill().diff() < dt.timedelta(minutes=-1))).fill_null(False)
    if has_gone_back.sum() == 1:
        return late.zip_with(has_gone_back.cum_sum() > 0, early)
    once, first = early.filter(~is_twice), early.filter(is_twice)[0]
    starts_before, ends_after = (once < first).any(), (once > first).any()
    if not has_gone_back.any() and starts_before != ends_after and clock.drop_nulls().is_sorted():
        return early if starts_before else late
    raise UnreadableError(
        Code.AMBIGUOUS_TIME,
        f"{name} has times in the hour that came twice in {timezone} when summer time ended. "
        "Write them with their offset, such as +02:00.",
    )


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    number = month.str.head(3).replace({name: str(number) for number, name in enumerate(_MONTHS, 1)})
    return pl.concat_str(year, number, day, separator="-").str.to_date("%Y-%m-%d", strict=False)


def _int(value: pl.Expr) -> pl.Expr:
    return value.cast(pl.Int64, strict=False)


def _fraction(digits: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """The microseconds in the digits after a second's decimal mark, and the nanoseconds beyond them."""
    nanos = _int(digits.str.pad_end(9, "0").str.head(9)).fill_null(0)
    return nanos // 1000, nanos % 1000


def _unix(text: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    digits = text.str.replace("[.,]", "").str.pad_end(19, "0").str.head(19)
    return _int(digits) // 1000, (_int(digits) % 1000).fill_null(0)
