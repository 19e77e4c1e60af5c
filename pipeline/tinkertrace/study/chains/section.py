"""What the page says on the chains."""

from collections.abc import Iterator
from itertools import zip_longest

import polars as pl

from tinkertrace.report.chapter import Card, Chapter, Section
from tinkertrace.study.chains.figures import (
    SHOWN_PAIRS,
    early_warning_figures,
    effect_figures,
    shown_pairs,
    task_figures,
)
from tinkertrace.study.chains.findings import notable_habits, strongest_first
from tinkertrace.study.chains.methods import has_composites, methods
from tinkertrace.study.chains.shown import small_groups, without_small_groups
from tinkertrace.study.chains.words import (
    comparisons,
    effect_cells,
    effect_scale,
    members,
    step_name,
    task_order,
    verdict_of,
)
from tinkertrace.study.patterns import section as patterns
from tinkertrace.study.results import Results, Row
from tinkertrace.study.timing import section as timing
from tinkertrace.study.wording import listed, number, percent, task_title
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import (
    ACTIVITY,
    ASSIGNMENTS,
    COMPARISONS,
    EARLY_WARNING,
    GROUP_SIZES,
    GROUPS,
    HYPOTHESES,
    INDICATORS,
    LARGEST_RESIDUALS,
    MIN_GROUP_SIZE,
    RESIDUALS,
    STRATA,
    TOP_RESIDUALS,
    TRANSITIONS,
    VERDICT_STEPS,
    VERDICT_TASKS,
    WARNING_MINUTES,
    Encoding,
    Question,
)
from tinkertrace_schemas.patterns import NAMED_MEASURE

LISTED_STEPS = 20
_RATES = {
    "run_reorganize_run": "Run, rearrange, run",
    "remove_and_rebuild": "Remove and rebuild",
    "move_then_remove": "Move, then remove",
}
_COUNTS = {"actions": "Actions", "minutes": "Minutes", "runs": "Runs"}
_TERMS = {
    "Step, or transition": "One action followed by the next, within one task.",
    "Way of working": "How often each kind of action occurs, and which follows which. Not how many actions there are.",
    "Chain": "For each kind of action, how often each kind came next: a first-order Markov chain.",
    "Effect": "How far a step’s share changes, in percentage points: for one standard deviation (SD) more of the "
    "ranked score, or in one group against the rest.",
    "Residual difference": "How far a step’s count lies above what one shared chain would predict in the first group, "
    "less the same in the second.",
    "AUC": "Take one from each group: how often a score ranks the two correctly. 0.5 is chance and 1 is perfect.",
}
_INDICATOR_TERMS = {
    _RATES["run_reorganize_run"]: "A run, then nothing but moving blocks, then another run.",
    _RATES["remove_and_rebuild"]: "A block is removed, and one of the same category added within three actions.",
    _RATES["move_then_remove"]: "A block is moved, and the very next action removes one of the same category.",
    "Spread of attention": "The share of edits outside the categories that the task needs. Where those are not given, "
    "the entropy of the categories in bits: 0 if all edits were in one.",
}


def chapter(results: Results) -> Chapter:
    words, terms = results.study.vocabulary, dict(_TERMS)
    if has_composites(results):
        terms["Encoding"] = (
            f"How {words.composite} counts. Pairwise counts each of its states, and is what findings and shares rest "
            "on. Root counts only the first."
        )
    small, shown = small_groups(results).drop_nulls().sort("group"), without_small_groups(results)
    tasks = (_task(shown, own, small.filter(task=own["task"])["group"]) for own in comparisons(results))
    sections = [_verdict(results), *tasks]
    sentences = list(methods(results))
    for part in (patterns.chapter(results), timing.chapter(results)):
        sections += part.sections
        sentences += part.methods
        terms |= part.terms
    if warnings := results.on("early_warning"):
        lead = "Does the first task already show the group that a student will end up in?"
        sections.append(
            Section(
                "early-warning",
                warnings[0].title.partition(" (")[0],
                "chains/early_warning.html",
                warnings,
                early_warning_figures(shown),
                {
                    "tests": results[EARLY_WARNING].drop_nulls("auc").to_dicts(),
                    "times": results[WARNING_MINUTES].to_dicts(),
                },
                lead * (len(comparisons(results)) > 1),
            )
        )
    if not words.has_programs:
        return Chapter(sections, sentences, terms, _cards(results))
    note = "A card’s details count habits per 100 actions; see Terms."
    return Chapter(sections, sentences, terms | _INDICATOR_TERMS, _cards(results), note)


def _verdict(results: Results) -> Section:
    test = verdict_of(results, Question.PROCESS)
    order = task_order(results)
    tasks = sorted(results[VERDICT_TASKS].to_dicts(), key=lambda row: order[row["task"]])
    notable = results[VERDICT_STEPS].filter("notable")["task"].to_list()
    strata = results[STRATA].group_by("stratum", maintain_order=True).agg("students")
    score = pl.when(pl.count("score") >= MIN_GROUP_SIZE).then("score")
    scores = results[GROUPS].drop_nulls("group").group_by("group").agg(least=score.min(), most=score.max())
    content = {
        "habits": _effects(results, notable_habits(results)),
        "hypotheses": _effects(results, results[HYPOTHESES], limit=None),
        "tasks": [
            row | {"title": task_title(row["task"]), "steps": notable.count(row["task"])}
            for row in tasks
            if len(tasks) > 1
        ],
        "groups": results[STRATA]["group"].unique(maintain_order=True).to_list(),
        "scores": scores.rows_by_key("group", named=True, unique=True) if scores["least"].count() else {},
        "strata": strata.rows(),
        "stratum": results.study.stratum_noun,
        "is_stratified": (test["strata"] or 0) > 1 and not test["is_by_class"] and test["p_value"] is not None,
    }
    findings = results.on("process", "hypotheses", "activity")
    return Section("process", "Way of working", "chains/verdict.html", findings, effect_figures(results), content)


def _effects(results: Results, steps: pl.DataFrame, limit: int | None = LISTED_STEPS) -> Row:
    """For the table of effects."""
    groups = verdict_of(results, Question.PROCESS)["groups"]
    rows = [
        step
        | {
            "name": step_name(step),
            "task": task_title(step["task"]) if step.get("task") else "Every task",
            **effect_cells(step),
        }
        for step in steps[:limit].to_dicts()
    ]
    scale = effect_scale(results, groups)
    return {"rows": rows, "unlisted": steps.height - len(rows), "scale": scale, "has_groups": len(groups) > 2}


def _task(results: Results, comparison: Row, small: pl.Series) -> Section:
    task = comparison["task"]
    cells = results[RESIDUALS].filter("notable", task=task, encoding=Encoding.PAIRWISE.value)
    cells = cells.sort(pl.col("residual_diff").abs(), descending=True, maintain_order=True)
    sizes = results[GROUP_SIZES].filter(~pl.col("group").is_in(comparison["groups_left_out"]), task=task).to_dicts()
    sizes = sizes if len(sizes) > 1 else []
    tests = results[COMPARISONS].filter(task=task).drop_nulls("g").sort("encoding")
    content = {
        "task": task,
        "steps": _effects(results, strongest_first(results[VERDICT_STEPS].filter(task=task))),
        "compared": listed(members(results, size["group"]) for size in sizes) if sizes else None,
        "sizes": sizes,
        "small": listed(members(results, group) for group in small) if len(small) else None,
        "shown_pairs": SHOWN_PAIRS,
        "cells": _with_intervals(results, cells.head(LISTED_STEPS)).to_dicts(),
        "unlisted_cells": max(0, cells.height - LISTED_STEPS),
        "tests": tests.head(2 if has_composites(results) else 1).to_dicts(),
        "largest": list(_largest(results, task)),
        "assigned": _assigned(results, task),
        "is_in_sample": results.options("markov")["in_sample"],
        "activity": _activity(results, task, [size["group"] for size in sizes]),
    }
    findings = [finding for finding in results.on("task") if finding.task == task]
    anchor = f"task-{comparison['task_order']}"
    return Section(anchor, findings[0].title, "chains/task.html", findings, task_figures(results, comparison), content)


def _largest(results: Results, task: str) -> Iterator[Row]:
    """For each pair of groups that is drawn, a row per rank with each encoding's step and difference."""
    encodings = list(Encoding)[: 2 if has_composites(results) else 1]
    for _, pair in shown_pairs(results[RESIDUALS].filter(task=task, encoding=Encoding.PAIRWISE.value), "p_familywise"):
        cells = results[LARGEST_RESIDUALS].filter(task=task, **pair)
        is_top = {name: pl.col(f"rank_{name}").fill_null(TOP_RESIDUALS + 1) <= TOP_RESIDUALS for name in Encoding}
        cells = cells.with_columns(is_shared=pl.all_horizontal(is_top.values()))
        columns = [
            [
                {"name": step_name(cell), "difference": cell[f"residual_diff_{name}"], "is_shared": cell["is_shared"]}
                for cell in cells.filter(is_top[name]).sort(f"rank_{name}").to_dicts()
            ]
            for name in encodings
        ]
        yield pair | {"encodings": encodings, "rows": list(zip_longest(*columns))}


def _assigned(results: Results, task: str) -> Row:
    """How many of each group were assigned to each chain."""
    students = results[ASSIGNMENTS].filter(pl.col("steps") > 0, task=task)
    counts = {(own, to): count for own, to, count in students.group_by("group", "assigned").len().rows()}
    compared = results[GROUP_SIZES].filter(task=task)["group"].to_list()
    groups = dict.fromkeys([*compared, *students["group"].unique().sort(nulls_last=True)])
    used = pl.concat([students["assigned"], students["runner_up"]]).unique().sort(nulls_last=True).to_list()
    chains = [name for name in dict.fromkeys([*compared, *used]) if name in used]
    present = set(students["group"])
    rows = [(own or "no group", [counts.get((own, to), 0) for to in chains]) for own in groups if own in present]
    return {"chains": [f"Most like {name}" if name else "Tied" for name in chains], "rows": rows}


def _with_intervals(results: Results, cells: pl.DataFrame) -> pl.DataFrame:
    for side in "ab":
        named = {"group": f"group_{side}", "lower": f"lower_{side}", "upper": f"upper_{side}"}
        key = ["task", "encoding", "from_state", "to_state"]
        intervals = results[TRANSITIONS].select(*key, *named).rename(named)
        cells = cells.join(intervals, on=[*key, f"group_{side}"], how="left", maintain_order="left")
    return cells


def _activity(results: Results, task: str, groups: list[str]) -> list[Row]:
    """A row per measure: its title, each group's value, and the test."""
    if not groups:
        return []
    titles = {name: f"{title}, median" for name, title in _COUNTS.items()}
    titles |= {name: f"{title}, mean per 100 actions" for name, title in _RATES.items()}
    is_entropy = "entropy" in results[INDICATORS].filter(task=task)["spread_kind"]
    titles["spread"] = "Spread of attention, mean " + ("in bits" if is_entropy else "per 100 edits")
    by_measure = results[ACTIVITY].filter(task=task).rows_by_key("measure", named=True)
    named = {name: name.removeprefix(NAMED_MEASURE) for name in by_measure if name.startswith(NAMED_MEASURE)}
    titles |= {name: f"{title}, mean per 100 actions" for name, title in named.items()}
    rows = []
    for measure in filter(by_measure.__contains__, titles):
        by_group = {row["group"]: row for row in by_measure[measure]}
        values = [by_group.get(group, {}).get("median" if measure in _COUNTS else "mean") for group in groups]
        if measure in _RATES or measure in named or (measure == "spread" and not is_entropy):
            values = [None if value is None else 100 * value for value in values]
        shown = [number(value, 1) for value in values]
        rows.append({"title": titles[measure], "shown": shown, "p_holm": by_measure[measure][0]["p_holm"]})
    return rows


def _cards(results: Results) -> dict[tuple[str, str], Card]:
    has_programs = results.study.vocabulary.has_programs
    columns = ["Task", "Actions", *(["Minutes", "Runs", *_RATES.values(), "Spread"] if has_programs else [])]
    rows = results[INDICATORS].rows_by_key(RECORDING, named=True)
    return {
        (workshop, student): Card(
            [f"Group {group}"] * bool(group),
            [columns, *(_indicators(row)[: len(columns)] for row in rows.get((workshop, student), []))],
        )
        for workshop, student, group in results[GROUPS].select(*RECORDING, "group").rows()
    }


def _indicators(row: Row) -> list[str]:
    rates = [number(None if row[name] is None else 100 * row[name], 1) for name in _RATES]
    is_entropy = row["spread_kind"] == "entropy" and row["spread"] is not None
    spread = f"{row['spread']:.1f} bits" if is_entropy else percent(row["spread"])
    return [
        task_title(row["task"]),
        number(row["actions"]),
        number(row["minutes"], 0),
        number(row["runs"]),
        *rates,
        spread,
    ]
