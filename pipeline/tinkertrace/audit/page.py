"""The page on which a person codes a sample. It is given evidence only: no answer of ours, and no student's name."""

import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from tinkertrace.audit.items import CODES, UNSURE, Kind
from tinkertrace.errors import UnreadableError
from tinkertrace.program.blocks import Block, Program, decode_program, patch_between, renamed
from tinkertrace.program.drawing import draw, redraw
from tinkertrace.program.matching import match_ids
from tinkertrace.program.project import read_project
from tinkertrace.replay.moments import Row
from tinkertrace.replay.page import write_page
from tinkertrace.replay.raw import Album, Files, find_recording
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.streams import of_kind
from tinkertrace.sources.recordings.timed_files import read_timed_files
from tinkertrace.sources.recordings.workshop import Folder
from tinkertrace.sources.zips import reading_zips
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
    album = Album()
    views: dict[str, View] = {}
    for (workshop,), rows in sample.partition_by("workshop", as_dict=True).items():
        views |= dict(_views(store, str(workshop), rows, raw, album))
    items = [{"item": item, "kind": kind} | views[item] for item, kind in sample.select("item", "kind").iter_rows()]
    codes = {kind: list(CODES[kind].items()) for kind in Kind}
    data = {"id": secrets.token_hex(8), "items": items, "codes": codes, "unsure": UNSURE}
    write_page(path, "audit/templates/audit.html", data, album.pictures, categories=CATEGORY_NAMES)
    return sum(not view.get("saves") and not view.get("screens") for view in views.values())


def _views(
    store: Store, workshop: str, sample: pl.DataFrame, raw: Sequence[str | PathLike[str]], album: Album
) -> Iterator[tuple[str, View]]:
    about, stored_files = store.about(workshop), store.read(FILES, [workshop])
    programs = dict(store.read(PROGRAMS, [workshop], columns=["file", "program"]).iter_rows())
    for row in sample.filter(kind=Kind.EDIT.value).iter_rows(named=True):
        saves = (decode_program(programs[row[side]]) if row[side] in programs else None for side in _SIDES)
        yield row["item"], {"part": row["part"], "saves": _saves(*saves)}
    for (student,), rows in sample.remove(kind=Kind.EDIT.value).partition_by("student", as_dict=True).items():
        with reading_zips():
            folder, files = find_recording(raw, about, str(student), set(stored_files.filter(student=student)["file"]))
            for row in rows.filter(kind=Kind.CLICK.value).iter_rows(named=True):
                screen = {"picture": album.place(files.get(row["screenshot"])), "press": (row["x"], row["y"])}
                screens = [screen | {"title": "At the press"}, screen | {"title": "Closer", "zoom": 4}]
                yield row["item"], {"screens": screens * (screen["picture"] is not None)}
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
        picture = album.place(files[shots[index].file])
        title = f"Screen {abs(lag_us) / 1e6:.1f} s {'before' if lag_us < 0 else 'after'} {moment}"
        return [{"picture": picture, "title": title}] * (picture is not None)

    for row in rows:
        points = {end: row[end] for end in ("press", "release") if row[end]}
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
