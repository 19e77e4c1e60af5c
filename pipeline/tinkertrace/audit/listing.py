"""One student's actions as lines of text, each with the files that it rests on."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from tinkertrace.program.diff import detail_of
from tinkertrace.replay.moments import clock, in_order, logged_words
from tinkertrace_schemas.vocabulary import Action, SourceName, Times, Verdict

_INDENT = " " * 21


def list_actions(actions: pl.DataFrame, clicks: pl.DataFrame, workshop: dict[str, Any]) -> Iterator[str]:
    """A heading for each day and visit, and the clicks that could not be judged in their place among the actions."""
    timezone, times = workshop["timezone"] or "UTC", workshop["times"]
    rows = in_order(actions, clicks.remove(verdict=Verdict.NOT_RUN.value), timezone)
    describe = logged_words if workshop["source"] == SourceName.LOG else _what
    day, stay = None, None
    for row in rows.iter_rows(named=True):
        moment = row["timestamp"]
        if moment and moment.date() != day and times != Times.RELATIVE:
            day = moment.date()
            yield from ("", f"{day}, times in {timezone if times == Times.UTC else 'an unknown zone'}")
        if row["action"] and (row["task"], row["visit"]) != stay:
            stay = row["task"], row["visit"]
            yield from ("", f"Task {row['task']}, visit {row['visit']}" if row["task"] else "Outside every task")
        seq = "" if row["seq"] is None else row["seq"]
        yield f"{seq:>5}  {clock(moment, times):>12}  {describe(row)}"
        yield from (_INDENT + line for line in _evidence(row))


def _what(row: dict[str, Any]) -> str:
    if row["action"] in (None, Action.RUN):
        place = "" if row["x"] is None else f" at {row['x']:.0f},{row['y']:.0f}"
        return f"RUN       click{place}" if row["action"] else f"?         click{place} that no screenshot could judge"
    notes = ", ".join(filter(None, [row["scope"], row["is_inferred"] and "inferred"]))
    return f"{row['action']:8}  {row['root_category']}  {row['root_opcode']}  {detail_of(row)}  ({notes})"


def _evidence(row: dict[str, Any]) -> Iterator[str]:
    log = row["log_file"] and f"{row['log_file']} line {row['log_line']}"
    files = {"before": row["snapshot_before"], "after": row["snapshot_after"], "screen": row["screenshot"], "log": log}
    return (f"  {name:8}{file}" for name, file in files.items() if file)
