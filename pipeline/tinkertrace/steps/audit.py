"""Draws a sample for a person to code, and measures how well the filled sheet agrees with the store."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl

from tinkertrace.audit.coded import Audit, compare_codes, read_codes
from tinkertrace.audit.items import Kind, read_items
from tinkertrace.audit.page import MOST_ITEMS, write_audit_page
from tinkertrace.audit.sheet import draw, write_sheet
from tinkertrace.errors import UsageError
from tinkertrace.export.source import choose_studies
from tinkertrace.export.workbook import SHEET_ROWS
from tinkertrace.replay.page import PAGE_SUFFIXES
from tinkertrace.store.files import make_private, replacing
from tinkertrace.store.store import Store
from tinkertrace.study.cohort import load_study
from tinkertrace_schemas.columns import RECORDING


@dataclass(frozen=True)
class Sample:
    drawn: Counter[str]
    """The sheet's rows, by kind."""
    available: Counter[str]
    """What they were drawn from: the analysed students' edits, judged clicks and gestures."""
    without_evidence: int
    """A page's items that have no save or screenshot to show."""


def draw_sample(
    path: str | PathLike[str],
    out: str | PathLike[str],
    *,
    edits: int = 100,
    clicks: int | None = None,
    gestures: int | None = None,
    seed: int = 0,
    studies: Sequence[str] | None = None,
    raw: Sequence[str | PathLike[str]] | str | PathLike[str] = (),
) -> Sample:
    """Write a new .xlsx or .csv sheet, or an .html page to code on.

    A sheet has 200 clicks and no gestures by default. A page has 200 and 100 with `raw`, and none without.
    """
    store, sheet = Store.open(path), Path(out)
    folders = [raw] if isinstance(raw, str | PathLike) else raw
    is_page = sheet.suffix.lower() in PAGE_SUFFIXES
    if not is_page and sheet.suffix.lower() not in (".xlsx", ".csv"):
        raise UsageError(f"{sheet.name} must end in .html, .xlsx or .csv.")
    if sheet.exists():
        raise UsageError(f"{sheet.name} exists, and may hold codes. Name a new file, or read a sheet with --read.")
    store.require_outside(sheet)
    sizes = _sizes(edits, clicks, gestures, is_page=is_page, has_raw=bool(folders))

    def attempt() -> Sample:
        available: Counter[str] = Counter()
        sample = draw(_codable(store, studies, available, with_gestures=sizes[Kind.GESTURE] > 0), sizes, seed)
        if sample.is_empty():
            raise UsageError(
                "The analysed students have nothing of that kind to sample. The report says who is left out."
            )
        if is_page:
            return Sample(Counter(sample["kind"]), available, write_audit_page(store, sample, folders, sheet))
        with replacing(sheet, guard=make_private) as temporary:
            write_sheet(sample, temporary, is_workbook=sheet.suffix.lower() == ".xlsx")
        return Sample(Counter(sample["kind"]), available, 0)

    return store.steadily(attempt)


def _sizes(edits: int, clicks: int | None, gestures: int | None, *, is_page: bool, has_raw: bool) -> dict[Kind, int]:
    if has_raw and not is_page:
        raise UsageError("--raw is for a page, whose name ends in .html. A sheet only names the raw files.")
    if is_page and not has_raw and (clicks or gestures):
        raise UsageError("A page shows clicks and gestures from the raw files. Add --raw WORKSHOP.")
    sizes = {
        Kind.EDIT: edits,
        Kind.CLICK: 200 * (has_raw or not is_page) if clicks is None else clicks,
        Kind.GESTURE: 100 * has_raw if gestures is None else gestures,
    }
    most = MOST_ITEMS if is_page else SHEET_ROWS
    if min(sizes.values()) < 0 or not 0 < sum(sizes.values()) <= most:
        raise UsageError(f"--edits, --clicks and --gestures must add up to between 1 and {most:,}.")
    return sizes


def score_sheet(path: str | PathLike[str], sheet: str | PathLike[str]) -> Audit:
    """Compare a filled sheet with what the store holds now."""
    store, sheet = Store.open(path), Path(sheet)
    choose_studies(store, None)
    if sheet.suffix.lower() in PAGE_SUFFIXES:
        raise UsageError(f"{sheet.name} holds no codes. Open it, choose Save the sheet, and name that file.")
    if not sheet.is_file():
        raise UsageError(f"{sheet.name}: there is no such file. Name the sheet that you filled in.")
    rows = read_codes(sheet)
    read = partial(read_items, store, with_gestures=rows["item"].str.starts_with(Kind.GESTURE[0]).any())
    return store.steadily(lambda: compare_codes(rows, map(read, store.workshops()), sheet.name))


def _codable(
    store: Store, studies: Sequence[str] | None, tally: Counter[str], *, with_gestures: bool
) -> Iterator[pl.DataFrame]:
    for study, workshops in choose_studies(store, studies).items():
        included = load_study(store, study).cohort.filter("is_included")
        for workshop in workshops:
            items = read_items(store, workshop, with_gestures=with_gestures).drop_nulls("answer")
            items = items.join(included, on=RECORDING, how="semi").unique("item", maintain_order=True)
            tally.update(items["kind"])
            yield items
