"""A student's actions as the moments of a replay, with the programs that they show."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
import polars as pl

from tinkertrace.program.blocks import Program, decode_program
from tinkertrace.program.drawing import Drawing, redraw
from tinkertrace.store.saves import with_saves
from tinkertrace.study.wording import counted, task_title
from tinkertrace_schemas.vocabulary import Action, Scope, SourceName, Times, Verdict

Row = dict[str, Any]


class Moment(msgspec.Struct, omit_defaults=True):
    """An action, or a click that was no run."""

    seq: int | None
    time: str
    task: str
    text: str
    action: str | None = None
    category: str | None = None
    progress: str = ""
    note: str = ""
    program: int | None = None
    """The place of the last change to the drawing that it shows."""
    marked: list[str] = []
    field: str | None = None
    picture: int | None = None
    click: tuple[float, float] | None = None


def in_order(actions: pl.DataFrame, clicks: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """The actions, a run with its click's place, and among them the other `clicks`."""
    evidence = ["timestamp", "log_file", "log_line"]
    runs = clicks.filter(verdict=Verdict.RUN.value).select(*evidence, "x", "y").unique(evidence)
    rows = actions.join(runs, on=evidence, how="left", nulls_equal=True).sort("seq")
    if (others := clicks.remove(verdict=Verdict.RUN.value)).height:
        rows = pl.concat([rows, others], how="diagonal").sort("timestamp", maintain_order=True)
    return rows.with_columns(pl.col("timestamp").dt.convert_time_zone(timezone))


def logged_words(row: Row) -> str:
    return "  ".join(filter(None, [" + ".join(row["states"] or [row["action"]]), row["component"]]))


def clock(moment: datetime | None, times: str) -> str:
    if moment is None:
        return ""
    return f"{moment.timestamp():.3f} s" if times == Times.RELATIVE else moment.time().isoformat("milliseconds")


def tell(rows: Sequence[Row], workshop: Row) -> list[Moment]:
    """Each row in words."""
    is_log = workshop["source"] == SourceName.LOG
    return [
        Moment(
            row["seq"],
            clock(row["timestamp"], workshop["times"])[: None if workshop["times"] == Times.RELATIVE else 8],
            "Outside every task" if row["task"] is None else task_title(row["task"]),
            "  ".join(filter(None, [logged_words(row), row["outcome"]])) if is_log else _words(row),
            None if is_log else row["action"],
            row["root_category"],
            _progress(row),
        )
        for row in rows
    ]


def _words(row: Row) -> str:
    if row["action"] is None:
        return "Click that no screenshot could judge" if row["verdict"] == Verdict.UNKNOWN else "Click"
    state = " ".join(filter(None, [row["action"].title(), row["root_category"]]))
    if row["field"] is not None:
        return f"{state}: “{row['old_value'] or ''}” to “{row['new_value'] or ''}”"
    if row["action"] == Action.RUN:
        return state
    where = ", on the canvas only" if row["scope"] == Scope.LAYOUT else ""
    return f"{state}: {counted(row['block_count'], 'block')}{where}"


def _progress(row: Row) -> str:
    if row["similarity"] is None:
        return ""
    if row["is_solved"]:
        return "Matches a given solution."
    # Only a match may show as 1.
    similarity = min(row["similarity"], 0.99)
    return f"Matches no given solution (similarity {similarity:.2f}). {'; '.join(row['differences'])}"


def show_programs(moments: Sequence[Moment], rows: Sequence[Row], programs: Mapping[str, str]) -> list[Drawing]:
    """Gives each moment its program and marks. Returns the changes that lead from each program to the next."""
    changes: list[Drawing] = []
    shown: Program = {}
    shown_file = None
    for moment, row in zip(moments, rows, strict=True):
        if (file := row["save"]) not in programs:
            moment.note = "The store has no program for this moment."
            continue
        if file != shown_file:
            program = decode_program(programs[file])
            changes.append(redraw(shown, program))
            shown, shown_file = program, file
        moment.program, moment.note = len(changes) - 1, row["note"]
        # A removed block whose id the next save gave to another is stored under a spare one.
        moment.marked = [key if key in shown else key.rstrip("'") for key in row["block_ids"] or ()]
        moment.field = row["field"]
        if moment.marked and moment.marked[0] not in shown:
            moment.note += " The block is not in this save."
    return changes


def with_drawn_saves(rows: pl.DataFrame) -> pl.DataFrame:
    """Each row with the `save` to draw, and a `note` of what the viewer must know of it."""
    is_edit, is_removal = pl.col("snapshot_after").is_not_null(), pl.col("action") == Action.REMOVED.value
    notes = {
        "Drawn as it was before.": is_removal,
        "This save holds other edits too.": is_edit & pl.col("is_inferred"),
        "No save shows this very moment. The drawing holds later edits too.": ~is_edit & pl.col("is_save_ahead"),
        "The next edit is in another project, which may have been open already.": pl.col("is_between_projects"),
    }
    said = [pl.when(holds).then(pl.lit(note)) for note, holds in notes.items()]
    return with_saves(rows).with_columns(
        save=pl.when(is_removal).then("snapshot_before").otherwise("save"),
        note=pl.concat_str(said, separator=" ", ignore_nulls=True),
    )
