"""Tells a recording by what it holds, so that it is known under any name, in any workshop, whole or cut short.

Each save, press or event becomes a salted number, an item. A trace keeps the smallest items of each stream, up to its
`limit`: an even sample, of which a copy has the same ones. Marks in store.json rest on these numbers, so how they are
made never changes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tinkertrace.digest import digest
from tinkertrace_schemas.actions import ACTIONS, SNAPSHOTS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.recordings import INPUT_EVENTS, WORKSHOPS
from tinkertrace_schemas.vocabulary import Event, SourceName

Chunks = Callable[[Table, Sequence[str] | None], Iterable[pl.DataFrame]]
"""Gives some columns of a workshop's table, in chunks of whole students."""

SAMPLED = 128
MIN_SHARED = 3
"""Fewer items in common may be chance."""
LONG_RUN = 8
_SAME_SHARE = 0.8
_ITEMS_AT_ONCE = 64_000
_MIN_GAPS = 6
# What more recordings hold is the class's, such as the teacher's starter files.
_MAX_HOLDERS = 8
_SECOND, _MINUTE = 1_000_000, 60_000_000


class Stream(StrEnum):
    """The first three have times so fine and uneven that two children never share them."""

    SAVES = "saves"
    """By the digits in the files' names, which no setting shifts."""
    MOMENTS = "moments"
    CLOCK = "clock"
    """The moments as the local clock showed them, which stay when the time zone is corrected."""
    # In the others, an item stands for all that happened up to it. Classmates who follow one script may share those.
    SECONDS = "seconds"
    MINUTES = "minutes"
    ORDER = "order"


SCHEMA = pl.Schema({"student": pl.String(), "stream": pl.String(), "item": pl.UInt64(), "limit": pl.UInt64()})
_SURE = [Stream.SAVES.value, Stream.MOMENTS.value, Stream.CLOCK.value]
_TIME = pl.col("timestamp").dt.epoch("us")
_NO_TIME = re.compile(r"\.\w+$|\(\d+\)|\D")
_PAIR = ["student", "other"]


def traces_of(chunks: Chunks, salt: str, student_count: int) -> pl.DataFrame:
    """The items of a workshop's recordings, in SCHEMA."""
    about = pl.concat([WORKSHOPS.empty(), *chunks(WORKSHOPS, None)]).select("source", "timezone")
    source, zone = about.row(0) if about.height else (None, None)
    parts = _of_log(chunks, salt, zone) if source == SourceName.LOG else _of_recordings(chunks, salt, zone)
    # The many students of a large log get shorter traces, which bounds the memory and the size of store.json.
    size = min(SAMPLED, max(LONG_RUN, _ITEMS_AT_ONCE // max(1, student_count)))
    traces = pl.concat([SCHEMA.to_frame(), *(_sampled(part, size) for part in parts)])
    most = pl.when(stream=Stream.ORDER.value).then(1).otherwise(_MAX_HOLDERS)
    return traces.filter(pl.len().over("stream", "item") <= most)


def matches(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Each `student` of ours and `other` of theirs of whom one is a part of the other, or equal to it.

    `is_sure` if they cannot be two children. `is_within` if `other` adds nothing. `shared` counts their common items.
    """
    theirs = theirs.rename({"student": "other", "stream": "other_stream", "limit": "other_limit"})
    key = [*_PAIR, "stream", "other_stream"]
    pairs = ours.join(theirs, on="item").group_by(key).agg(pl.first("limit", "other_limit"), shared=pl.len())
    pairs = pairs.filter(pl.col("shared") >= MIN_SHARED)
    for side, own, limit in ((ours, key[::2], "other_limit"), (theirs, key[1::2], "limit")):
        comparable = pairs.join(side.select(*own, "item"), on=own).filter(pl.col("item") <= pl.col(limit))
        pairs = pairs.join(comparable.group_by(key).len(f"{own[0]}_count"), on=key)
    shared, stream = pl.col("shared"), pl.col("stream")
    found = (
        pairs.filter(shared >= _SAME_SHARE * pl.min_horizontal("student_count", "other_count"))
        .group_by(_PAIR)
        .agg(
            shared.max(),
            streams=stream,
            is_sure=stream.is_in(_SURE).any(),
            is_within=(shared >= _SAME_SHARE * pl.col("other_count")).any(),
        )
    )

    def differs(*streams: Stream) -> pl.Expr:
        names = [*map(str, streams)]
        having = ours.filter(stream.is_in(names))["student"].unique().implode()
        others = theirs.filter(pl.col("other_stream").is_in(names))["other"].unique().implode()
        agrees = pl.any_horizontal(pl.col("streams").list.contains(name) for name in names)
        return pl.col("student").is_in(having) & pl.col("other").is_in(others) & ~agrees

    # The next child at a laptop may have the saves that the last one left behind, but has a log of their own.
    return found.remove(differs(Stream.SAVES) | (differs(Stream.MOMENTS, Stream.CLOCK) & ~pl.col("is_within")))


def distinctive(traces: pl.DataFrame, students: Iterable[str]) -> pl.DataFrame:
    """These students' traces, without what they share with a classmate who is no copy of them."""
    own = traces.filter(pl.col("student").is_in(list(students)))
    copies = matches(own, traces).filter("is_sure")
    # If those that hold all of a recording go on in different ways, it is only the start that everybody was given.
    longer = copies.remove("is_within").select(_PAIR)
    of_longer = traces.filter(pl.col("student").is_in(longer["other"].implode()))
    alike = matches(of_longer, of_longer).select(other="student", third="other")
    torn = longer.join(longer.rename({"other": "third"}), on="student").join(alike, on=["other", "third"], how="anti")
    holders = own.join(traces.select("item", other="student"), on="item").filter(pl.col("student") != pl.col("other"))
    common = holders.join(copies.join(torn, on=_PAIR, how="anti"), on=_PAIR, how="anti")
    return own.join(common, on=["student", "item"], how="anti")


def packed(traces: pl.DataFrame) -> dict[str, dict[str, bytes]]:
    """Each student's streams: the items, and then the limit."""
    items, limit = pl.col("item").sort(), pl.first("limit")
    streams: dict[str, dict[str, bytes]] = {}
    for student, stream, numbers, last in traces.group_by("student", "stream").agg(items, limit).iter_rows():
        streams.setdefault(student, {})[stream] = np.array([*numbers, last], "<u8").tobytes()
    return streams


def unpacked(streams: dict[str, dict[str, bytes]]) -> pl.DataFrame:
    rows = [(name, stream, np.frombuffer(raw, "<u8")) for name, own in streams.items() for stream, raw in own.items()]
    columns = [(name, stream, numbers[:-1].tolist(), int(numbers[-1])) for name, stream, numbers in rows]
    return pl.DataFrame(columns, {**SCHEMA, "item": pl.List(pl.UInt64)}, orient="row").explode("item")


def file_digits(student: str, file: str) -> str:
    """The time in a file's name, however it is written. A student's number or a copy's mark is no part of it."""
    return _NO_TIME.sub("", _own_name(student).sub("", file.rpartition("/")[2]))


@lru_cache(maxsize=64)
def _own_name(student: str) -> re.Pattern[str]:
    # Further on, a student's bare number may be a day or an hour.
    return re.compile(rf"{'^' * student.isdecimal()}{re.escape(student)}(?!\d)")


def _of_log(chunks: Chunks, salt: str, zone: str | None) -> Iterator[pl.DataFrame]:
    for rows in chunks(ACTIONS, ["student", "timestamp", "action"]):
        rows = rows.with_columns(_numbered(rows["action"]))
        yield from _moments(rows, ["action"], salt, zone)
        yield _steps(rows, "action", salt)


def _of_recordings(chunks: Chunks, salt: str, zone: str | None) -> Iterator[pl.DataFrame]:
    """From the raw streams, since the actions change with the settings and with which streams there are."""
    for rows in chunks(SNAPSHOTS, ["student", "timestamp", "file", "block_count"]):
        rows = rows.sort("student", "timestamp")
        blocks = pl.col("block_count")
        yield _steps(rows.filter(blocks.diff().over("student").ne_missing(0)), "block_count", salt)
        saves = rows.filter(_is_telling())
        digits = pl.Series("file", [file_digits(*row) for row in saves["student", "file"].rows()], pl.String)
        # Two laptops may save in the same second.
        saves = saves.with_columns(_numbered(digits), pl.when(_TIME % _SECOND == 0).then(blocks))
        yield _labelled(saves, Stream.SAVES, _items(saves.select("file", "block_count"), salt))
    for rows in chunks(INPUT_EVENTS, ["student", "timestamp", "event", "x", "y"]):
        yield from _moments(rows.filter(event=Event.MOUSE_DOWN.value), ["x", "y"], salt, zone)


def _is_telling() -> pl.Expr:
    """Of a whole recording: its times have odd fractions of a second, or at least uneven seconds."""
    gaps = _TIME.diff()
    is_uneven = gaps.filter(gaps % _MINUTE != 0).n_unique() >= _MIN_GAPS
    return (is_uneven | ((_TIME % (_SECOND // 20) != 0).mean() > 0.5)).over("student")


def _moments(rows: pl.DataFrame, what: list[str], salt: str, zone: str | None) -> Iterator[pl.DataFrame]:
    rows = rows.filter(_is_telling())
    yield _labelled(rows, Stream.MOMENTS, _items(rows.select(_TIME, *what), salt))
    if zone:
        clock = pl.col("timestamp").dt.convert_time_zone(zone).dt.replace_time_zone(None).dt.epoch("us")
        yield _labelled(rows, Stream.CLOCK, _items(rows.select(clock, *what), salt))


def _steps(rows: pl.DataFrame, what: str, salt: str) -> pl.DataFrame:
    place = pl.int_range(pl.len()).over("student")
    rows = rows.with_columns(place=place)
    items = _items(rows.select("place", _TIME, what), salt)
    sums = np.cumsum(items)
    first = np.arange(rows.height) - rows["place"].to_numpy()
    stream = (
        pl.when(_TIME.count().over("student") == 0)
        .then(pl.lit(Stream.ORDER.value))
        .when((_TIME % _MINUTE == 0).all().over("student"))
        .then(pl.lit(Stream.MINUTES.value))
        .otherwise(pl.lit(Stream.SECONDS.value))
    )
    return _labelled(rows, stream, sums - sums[first] + items[first])


def _labelled(rows: pl.DataFrame, stream: Stream | pl.Expr, items: NDArray[np.uint64]) -> pl.DataFrame:
    named = stream if isinstance(stream, pl.Expr) else pl.lit(stream.value)
    return rows.with_columns(pl.Series("item", items), stream=named)


def _sampled(items: pl.DataFrame, size: int) -> pl.DataFrame:
    smallest = items.group_by("student").agg(pl.first("stream"), pl.col("item").unique().sort().head(size))
    item, no_limit = pl.col("item"), pl.lit(2**64 - 1, pl.UInt64)
    limit = pl.when(item.list.len() == size).then(item.list.last()).otherwise(no_limit)
    return smallest.filter(item.list.len() >= MIN_SHARED).with_columns(limit=limit).explode("item")


def _numbered(texts: pl.Series) -> pl.Series:
    distinct = texts.unique()
    numbers = pl.Series([int(digest(text)[:15], 16) for text in distinct], dtype=pl.Int64)
    return texts.replace_strict(distinct, numbers, return_dtype=pl.Int64)


def _items(columns: pl.DataFrame, salt: str) -> NDArray[np.uint64]:
    """SplitMix64's finaliser over each column in turn. The hashes of polars change between its versions."""
    items = np.full(columns.height, int(digest(salt)[:16], 16), np.uint64)
    for column in columns.cast(pl.Int64, strict=False).fill_null(-1):
        items ^= column.to_numpy().astype(np.uint64)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            items = (items ^ (items >> np.uint64(shift))) * np.uint64(factor)
    return items
