"""The page on which a person codes a sample. It is given evidence only: no answer of ours, and no student's name."""

import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from tinkertrace.audit.gestures import ENDS
from tinkertrace.audit.items import CODES, UNSURE, Kind
from tinkertrace.errors import UnreadableError
from tinkertrace.program.blocks import Block, Program, decode_program, patch_between, renamed
from tinkertrace.program.drawing import draw, redraw
from tinkertrace.program.matching import match_ids
from tinkertrace.program.project import read_project
from tinkertrace.replay.moments import Row
from tinkertrace.replay.page import write_page
from tinkertrace.replay.raw import Album, Files, RawFolder, open_album
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.streams import of_kind
from tinkertrace.sources.recordings.timed_files import read_timed_files
from tinkertrace.sources.recordings.workshop import Folder
from tinkertrace.store.store import Store
from tinkertrace_schemas.actions import PROGRAMS
from tinkertrace_schemas.recordings import FILES
from tinkertrace_schemas.vocabulary import CATEGORY_NAMES, FileKind

MOST_ITEMS = 1500
_CAPTURE_US = 250_000
_NEAR_US = 30_000_000
_SIDES = ("snapshot_before", "snapshot_after")

View = dict[str, Any]


def write_audit_page(store: Store, sample: pl.DataFrame, raw: Sequence[str | PathLike[str]], path: Path) -> int:
    """Returns how many items have nothing to show."""
    views: dict[str, View] = {}
    with open_album() as album:
        for (workshop,), rows in sample.partition_by("workshop", as_dict=True).items():
            views |= dict(_views(store, str(workshop), rows, raw, album))
        pictures = album.pictures()
    for view in views.values():
        if "screens" in view:
            view["screens"] = [screen for screen in view["screens"] if screen["picture"] in pictures]
    items = [{"item": item, "kind": kind} | views[item] for item, kind in sample.select("item", "kind").iter_rows()]
    codes = {kind: list(CODES[kind].items()) for kind in Kind}
    data = {"id": secrets.token_hex(8), "items": items, "codes": codes, "unsure": UNSURE}
    write_page(path, "audit/templates/audit.html", data, pictures, categories=CATEGORY_NAMES)
    return sum(not view.get("saves") and not view.get("screens") for view in views.values())


def _views(
    store: Store, workshop: str, sample: pl.DataFrame, raw: Sequence[str | PathLike[str]], album: Album
) -> Iterator[tuple[str, View]]:
    edits, others = sample.filter(kind=Kind.EDIT.value), sample.remove(kind=Kind.EDIT.value)
    is_shown = pl.col("file").is_in(pl.concat(edits[side] for side in _SIDES).implode())
    chunks = store.workshop(workshop).chunks(PROGRAMS, ["file", "program"]) if edits.height else ()
    programs = {file: decode_program(program) for chunk in chunks for file, program in chunk.filter(is_shown).rows()}
    for row in edits.iter_rows(named=True):
        yield row["item"], {"part": row["part"], "saves": _saves(*(programs.get(row[side]) for side in _SIDES))}
    raw_folder = RawFolder(raw, store.about(workshop))
    stored = store.read(FILES, [workshop], columns=["student", "file"])
    for (student,), rows in others.partition_by("student", as_dict=True).items():
        folder, files = raw_folder.recording(str(student), set(stored.filter(student=student)["file"]))
        for row in rows.filter(kind=Kind.CLICK.value).iter_rows(named=True):
            screen = {"picture": album.order(files.get(row["screenshot"])), "press": (row["x"], row["y"])}
            screens = [screen | {"title": "At the press"}, screen | {"title": "Closer", "zoom": 4}]
            yield row["item"], {"screens": screens}
        if gestures := rows.filter(kind=Kind.GESTURE.value).to_dicts():
            yield from _gestures(gestures, folder, files, album)


def _gestures(rows: Sequence[Row], folder: Folder, files: Files, album: Album) -> Iterator[tuple[str, View]]:
    """From the raw files alone, since the store keeps only the saves in which an edit was found."""
    settings, student = folder.settings, rows[0]["student"]
    scale, offset = settings.pixels_of(student)
    clock = Clock.of(settings, student)
    shots = read_timed_files(of_kind(list(files.values()), FileKind.SCREENSHOT), clock).kept
    times = [shot.time_us for shot in shots]

    def screen(index: int, moment_us: int, moment: str) -> list[View]:
        if not 0 <= index < len(shots) or abs(lag_us := times[index] - moment_us) > _NEAR_US:
            return []
        title = f"Screen {abs(lag_us) / 1e6:.1f} s {'before' if lag_us < 0 else 'after'} {moment}"
        return [{"picture": album.order(files[shots[index].file]), "title": title}]

    for row in rows:
        points = {end: (row[f"{end}_x"], row[f"{end}_y"]) for end in ENDS if row[f"{end}_x"] is not None}
        marks = {end: (x * scale + offset[0], y * scale + offset[1]) for end, (x, y) in points.items()}
        first = screen(bisect_right(times, row["start_us"] + _CAPTURE_US) - 1, row["start_us"], "its start")
        second = screen(bisect_left(times, row["end_us"] + _CAPTURE_US), row["end_us"], "its end")
        view = {name: row[name] for name in ("gesture", "part", "earlier", "later")} | {
            "lag": row["saved_us"] and (row["saved_us"] - row["end_us"]) / 1e6,
            "saves": _saves(*(_read(files, row[side]) for side in _SIDES)),
            "screens": [one | marks for one in first + second],
        }
        yield row["item"], view


def _read(files: Files, file: str | None) -> Program | None:
    try:
        return read_project(files[file].content).program if file and file in files else None
    except UnreadableError:
        return None


def _saves(before: Program | None, after: Program | None) -> View | None:
    """Both programs, and the blocks that differ in any way. Nothing says what gesture would explain that."""
    if before is None or after is None:
        return None
    before = renamed(before, match_ids(before, after, patch_between(before, after)))
    marked = [key for key in patch_between(before, after) if _look(before.get(key)) != _look(after.get(key))]
    return {"before": draw(before), "change": redraw(before, after), "marked": marked}


def _look(block: Block | None) -> object:
    return block and (block.values, block.parent, block.slot, block.position)
