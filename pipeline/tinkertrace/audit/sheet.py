"""The sheet on which a person codes a random sample, blind to tinkertrace's answers."""

from collections.abc import Iterable, Mapping
from itertools import accumulate, pairwise, starmap
from pathlib import Path

import polars as pl

from tinkertrace.audit.items import CODES, EVIDENCE, UNSURE, Kind
from tinkertrace.digest import digest
from tinkertrace.export.cells import write_csv
from tinkertrace.export.workbook import Sheet, write_sheets
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.vocabulary import CATEGORY_NAMES

_GUIDE = (
    ("All rows", "Fill in `code`. Files are named from the workshop's folder. Leave `item` as it is."),
    ("", "Rows of each kind are in random order, so work from the top if you may not finish."),
    ("", f"Write {UNSURE} where the files do not tell."),
    ("An edit", "Open the two snapshots in the app, and compare them."),
    ("", "With `part` 2 of 3, the save holds three gestures: code the second."),
    *CODES[Kind.EDIT].items(),
    ("category", "Optional: the palette category of the top block concerned."),
    ("A click", "Open the screenshot. x and y are pixels from its top left corner."),
    *CODES[Kind.CLICK].items(),
    ("A gesture", "It ends at `log_line`. `part` gives its place among the gestures between the two snapshots."),
    *CODES[Kind.GESTURE].items(),
)


def draw(parts: Iterable[pl.DataFrame], sizes: Mapping[Kind, int], seed: int) -> pl.DataFrame:
    """A simple random sample of each kind of item, in random order. A larger one of the same seed extends it."""
    sample = pl.DataFrame()
    for part in parts:
        lots = pl.Series([digest(str(seed), item) for item in part["item"]], dtype=pl.String)
        pool = pl.concat([sample, part.with_columns(lot=lots)], how="diagonal").sort("lot")
        sample = pl.concat(pool.filter(kind=kind.value).head(size) for kind, size in sizes.items())
    return sample.drop("lot")


def write_sheet(sample: pl.DataFrame, path: Path, *, is_workbook: bool) -> None:
    blanks = [pl.lit(None, pl.String).alias(name) for name in ("code", "category", "note")]
    sheet = sample.select("item", "kind", *blanks, *RECORDING, "timestamp", *EVIDENCE)
    if not is_workbook:
        write_csv([sheet], path)
        return
    ends = [0, *accumulate(sheet.filter(kind=kind.value).height for kind in Kind)]
    rows = dict(zip(Kind, starmap(range, pairwise(ends)), strict=True))
    choices = [("code", rows[kind], [*CODES[kind], UNSURE]) for kind in Kind]
    choices.append(("category", rows[Kind.EDIT], [*CATEGORY_NAMES]))
    guide = pl.DataFrame(_GUIDE, ["for", "how"], orient="row")
    write_sheets([Sheet("sample", sheet, choices), Sheet("guide", guide)], path)
