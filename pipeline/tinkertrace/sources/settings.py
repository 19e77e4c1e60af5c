"""What workshop.toml may say of a workshop of any source."""

import datetime as dt
import zoneinfo
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from tinkertrace.errors import TinkertraceError, UsageError
from tinkertrace.names import printable, suggestion
from tinkertrace.tables.times import DateOrder, date_in_name
from tinkertrace_schemas.vocabulary import DEFAULT_STUDY, SourceName

SETTINGS_FILE = "workshop.toml"
# Notepad adds .txt, and Windows hides it.
SETTINGS_NAMES = (SETTINGS_FILE, f"{SETTINGS_FILE}.txt")

Positive = Annotated[float, Meta(gt=0, lt=1e9)]


class WorkshopSettings(Struct, frozen=True):
    source: SourceName = SourceName.RECORDINGS
    name: str | None = None
    study: str = DEFAULT_STUDY
    date: dt.date | None = None
    timezone: str | None = None
    date_order: DateOrder | None = None
    max_score: Positive | None = None
    exclude: list[str] = []
    simulated: bool = False

    def __post_init__(self) -> None:
        force_setattr(self, "name", self.name and self.name.strip())
        force_setattr(self, "study", self.study.strip())
        force_setattr(self, "timezone", self.timezone and known_timezone(self.timezone))

    def completed(self, label: str, timezone: str | None) -> Self:
        """With the date in the name of its folder or file, and the caller's time zone, where it has none."""
        return replace(self, timezone=self.timezone or timezone, date=self.date or date_in_name(label))


def refuse_differing(settings: Sequence[object], folder: Path) -> None:
    if any(other != settings[0] for other in settings):
        raise TinkertraceError(f"{printable(folder.name)} has several {SETTINGS_FILE} files that differ. Keep one.")


@cache
def known_timezone(name: str) -> str:
    """The zone's proper spelling."""
    zones = zoneinfo.available_timezones() - {"localtime", "Factory"}
    for zone in sorted(zones):
        if zone.lower() == name.strip().lower().replace(" ", "_"):
            return zone
    places = sorted(zone for zone in zones if "/" in zone and not zone.startswith(("Etc", "US")))
    raise UsageError(f"{name} is not a time zone. Give a place, such as Europe/Zagreb.{suggestion(name, places)}")
