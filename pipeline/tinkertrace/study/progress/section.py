"""What the page says on the programs: who matched a solution, how they were made, and who was stuck."""

from collections.abc import Iterator

import polars as pl

from tinkertrace.report.chapter import Card, Chapter, Section
from tinkertrace.study.progress.curves import EVERYBODY
from tinkertrace.study.progress.figures import curve_figures
from tinkertrace.study.progress.findings import minutes
from tinkertrace.study.results import Results, Row
from tinkertrace.study.wording import number, task_title
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import MIN_GROUP_SIZE
from tinkertrace_schemas.progress import PROGRESS_CURVES, PROGRESS_TASKS

_LISTED_DIFFERENCES = 3
_TERMS = {
    "Similarity": "How close a program is to the closest given solution, from 0 to 1. The blocks of its scripts count, "
    "with their order, nesting and values. Positions, names and loose blocks do not."
}


def chapter(results: Results) -> Chapter:
    tasks = results[PROGRESS_TASKS]
    if tasks.is_empty():
        return Chapter([])
    has_solutions = tasks["is_solved"].count() > 0
    options = results.options("progress")
    rule = (
        f"Idle is {number(options['idle_seconds'])} seconds or more with no input. Stuck is "
        f"{number(options['stuck_seconds'])} seconds and {options['stuck_actions']} actions or more with no progress. "
        "Progress is a program closer to a solution or larger than any before; with no solution, any new program. "
        "Neither is counted once the task is solved."
    )
    content = {"tasks": _by_task(tasks), "has_solutions": has_solutions, "rule": rule}
    order = tasks["task"].unique(maintain_order=True).to_list()
    # The curve of a group of one or two would be that of children whom a reader could name.
    is_shown = (pl.col("recordings") >= MIN_GROUP_SIZE) | (pl.col("group") == EVERYBODY)
    figures = curve_figures(results[PROGRESS_CURVES].filter(is_shown), order)
    lead = "How far did the programs get?"
    section = Section("progress", "Progress", "progress/section.html", results.on("progress"), figures, content, lead)
    if not has_solutions:
        return Chapter([section], [rule])
    return Chapter([section], [*_methods(options), rule], _TERMS, _cards(tasks))


def _by_task(tasks: pl.DataFrame) -> list[Row]:
    typical = ("script_blocks", "loose_blocks", "depth", "edits_between_runs", "seconds_between_runs", "returns")
    rows = tasks.group_by("task", maintain_order=True).agg(
        pl.median(*typical, "best_similarity", "backward_steps", "solved_seconds"),
        recordings=pl.len(),
        compared=pl.count("is_solved"),
        solved=pl.sum("is_solved"),
        unchanged=(pl.sum("unchanged_runs") / pl.sum("runs")).fill_nan(None),
        stuck=(pl.col("stuck_seconds") > 0).sum(),
        idle=(pl.col("idle_seconds") > 0).sum(),
    )
    return [
        row | {"title": task_title(row["task"]), "minutes": minutes(row["solved_seconds"])} for row in rows.to_dicts()
    ]


def _cards(tasks: pl.DataFrame) -> dict[tuple[str, str], Card]:
    head = ("Program", "Best similarity", "Minutes stuck", "Minutes idle")
    return {
        (str(workshop), str(student)): Card(table=[head, *map(_line, own.iter_rows(named=True))])
        for (workshop, student), own in tasks.group_by(RECORDING)
    }


def _line(row: Row) -> tuple[str, ...]:
    if row["is_solved"]:
        state = f"Matched a solution after {minutes(row['solved_seconds'])} minutes."
    elif differences := row["differences"]:
        more = len(differences) - _LISTED_DIFFERENCES
        listed = ["Matches no given solution", *differences[:_LISTED_DIFFERENCES], *[f"And {more} more"] * (more > 0)]
        state = f"{'. '.join(listed)}."
    else:
        state = "No solution is given." if row["edits"] else "No edit."
    times = (minutes(row["stuck_seconds"]), minutes(row["idle_seconds"]))
    return f"{task_title(row['task'])}. {state}", number(row["best_similarity"], 2), *times


def _methods(options: Row) -> Iterator[str]:
    yield (
        "The program after each edit was compared with the task's accepted programs by aligning the blocks of their "
        "scripts, without regard to ids, positions, the order of scripts, names and loose blocks."
    )
    if options["tolerance"] or options["margins"] or options["ignore"]:
        yield "Values counted as equal within the tolerances that the settings list."
