"""Writes tables as CSV files in which users' text stays text."""

import math
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import polars.selectors as cs

# Apostrophes before the sign count too, so that dropping one always gives back the original.
_FORMULA = r"^['\s]*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"^-([0-9]+\.?[0-9]*|\.[0-9]+)$"
_NOT_FINITE = {math.inf: "Infinity", -math.inf: "-Infinity", math.nan: "NaN"}


def write_csv(chunks: Iterable[pl.DataFrame], path: Path, *, null: str = "") -> None:
    """The first chunk gives the header. Text that a spreadsheet would take for a formula gets an apostrophe first."""
    with path.open("wb") as file:
        for index, chunk in enumerate(chunks):
            text = cs.string()
            is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
            guarded = flat(chunk).with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
            guarded.write_csv(
                file, include_header=index == 0, null_value=null, datetime_format="%Y-%m-%dT%H:%M:%S%.6f%:z"
            )


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its categories as text, and its lists as JSON, since block ids may hold any separator."""
    item = pl.struct(v=pl.element()).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
    # polars would write null for these, and an infinite term would pass for a missing one.
    number = pl.element().replace_strict(_NOT_FINITE, default=item)
    frame, of_numbers = frame.cast({cs.categorical() | cs.enum(): pl.String}), cs.list(cs.float())
    lists = (of_numbers.list.eval(number), (cs.list() - of_numbers).list.eval(item))
    return frame.with_columns(("[" + items.list.join(", ") + "]").name.keep() for items in lists)
