"""Reads all the times of one recording in the same way, and refuses a mix that would need a guess."""

import datetime as dt
from dataclasses import dataclass

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError
from tinkertrace.sources.recordings.settings import Settings
from tinkertrace.sources.settings import SETTINGS_FILE
from tinkertrace.tables.times import parse_times
from tinkertrace_schemas.problems import Code

_REMEDY = f'Add timezone = "Europe/Zagreb" (or yours) to {SETTINGS_FILE}, or give --timezone.'


@dataclass
class Clock:
    settings: Settings
    offset_seconds: float = 0
    day: dt.date | None = None
    """The date of bare clock times."""
    has_zone: bool = False
    unzoned: str | None = None
    """Where the first time without a zone was met."""

    @classmethod
    def of(cls, settings: Settings, student: str) -> "Clock":
        return cls(settings, settings.of(student).clock_offset_seconds or 0)

    def read(self, text: pl.Series, name: str, lines: pl.Series | None = None) -> pl.Series:
        if not text.count():
            return text.cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
        settings = self.settings
        day = self.day or settings.date
        times = parse_times(text, name=name, timezone=settings.timezone, day=day, date_order=settings.date_order)
        self.has_zone |= times.zoned_count > 0
        if times.first_unzoned is not None and self.unzoned is None:
            self.unzoned = name if lines is None else f"{name} line {lines[times.first_unzoned]}"
        return times.values + dt.timedelta(seconds=self.offset_seconds)

    def read_column(self, table: pl.DataFrame, column: str, name: str) -> pl.Series:
        return self.read(table[column], name, table["line"])

    def date_of(self, moment: dt.datetime) -> dt.date:
        date: dt.date = pl.Series([moment]).dt.convert_time_zone(self.settings.timezone or "UTC").dt.date()[0]
        return date

    def check(self) -> list[Problem]:
        if self.unzoned and self.has_zone:
            raise TinkertraceError(f"{self.unzoned}: the time has no zone, but other times have one. {_REMEDY}")
        if self.unzoned:
            return [
                Problem(Code.NO_TIMEZONE, f"No time has a zone, so the clock's times are stored as if UTC. {_REMEDY}")
            ]
        return []
