"""What the page says on the outcome by group, the gain and the change over lessons."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from tinkertrace.report.chapter import Chapter, Section
from tinkertrace.report.charts.clusters import adjusted_means
from tinkertrace.report.charts.style import BLUE
from tinkertrace.report.figures import Figure
from tinkertrace.study.outcomes.findings import level_name, measure_name
from tinkertrace.study.results import Results, Row
from tinkertrace.study.wording import OUTCOME_NAMES, adjusted_for, capitalized, counted
from tinkertrace_schemas.markov import MIN_GROUP_SIZE
from tinkertrace_schemas.outcomes import LESSON_CHANGES, MOST_GROUPS, OUTCOME_GAINS, OUTCOME_GROUPS, OUTCOME_TESTS

_TERMS = {
    "Effect size": "A difference in standard deviations of the students’ scores: Hedges’ g between groups, and "
    "Cohen’s d for a change. By convention 0.2 is small, 0.5 medium and 0.8 large."
}


def chapter(results: Results) -> Chapter:
    test = next(results[OUTCOME_TESTS].iter_rows(named=True), {})
    gains, lessons = results[OUTCOME_GAINS].to_dicts(), results[LESSON_CHANGES].to_dicts()
    shown = [row for row in gains if not row["group"] or row["students"] >= MIN_GROUP_SIZE]
    content = {
        "outcome": OUTCOME_NAMES[test.get("outcome", "score")],
        "groups": _groups(results).filter(pl.len() <= MOST_GROUPS).to_dicts(),
        "gains": [row | {"name": row["group"] or "Everybody", "p": row["p_value"]} for row in shown],
        "lessons": [_lesson(row) for row in lessons],
    }
    found = results.on("condition", "gain", "lessons", "lessons_work")
    lead = "Did the groups learn different amounts, and what changed over time?"
    section = Section("outcomes", "Outcomes", "outcomes/section.html", found, _figures(results, test), content, lead)
    return Chapter([section], list(_methods(results, test, gains, lessons)), _TERMS if test or gains or lessons else {})


def _groups(results: Results) -> pl.DataFrame:
    """The mean and SD of one or two would give their scores away."""
    return results[OUTCOME_GROUPS].with_columns(pl.when(pl.col("students") >= MIN_GROUP_SIZE).then(pl.col(pl.Float64)))


def _lesson(row: Row) -> Row:
    scale = 100 if row["action"] else 1
    scaled = {name: row[name] * scale for name in ("before", "after", "change", "lower", "upper") if row[name]}
    name = capitalized(measure_name(row)) + " (%)" * bool(row["action"])
    return row | scaled | {"name": name, "p": row["p_holm"] or row["p_value"]}


def _figures(results: Results, test: Row) -> list[Figure]:
    if (tested := _groups(results).drop_nulls("adjusted_mean")).is_empty():
        return []
    means = tested.select("adjusted_mean", adjusted_low="lower", adjusted_high="upper", scored="students", name="group")
    chart = partial(
        adjusted_means,
        means.with_columns(pl.col(pl.Float64).round(3)),
        dict.fromkeys(tested["group"], (BLUE, "circle")),
    )
    outcome = OUTCOME_NAMES[test["outcome"]] + adjusted_for(test["covariates"])
    caption = f"Each tested group's mean {outcome}, with its 95% interval."
    return [Figure("groups", "group-outcomes", "Outcome by group", caption, chart)]


def _methods(results: Results, test: Row, gains: list[Row], lessons: list[Row]) -> Iterator[str]:
    if test.get("p_value") is not None:
        method = "ANCOVA" if test["covariates"] else "ANOVA"
        f = "" if test["f"] is None else f" (F({test['df_groups']}, {test['df_error']}) = {test['f']:.2f})"
        yield (
            f"The groups' {OUTCOME_NAMES[test['outcome']]}s were compared by {method} at the level of the "
            f"{level_name(results, test)}{adjusted_for(test['covariates'])}, "
            f"over {counted(test['units'], 'independent unit')}{f}. "
            "Hedges' g is the adjusted difference over the students' pooled standard deviation."
        )
    if gains and gains[0]["p_value"] is not None:
        yield "The gain from pre-test to post-test was tested by a paired t test, with errors by independent unit."
    if any(row["p_value"] is not None for row in lessons):
        yield (
            "Each person's last lesson was compared with their first by paired t tests, with errors by independent "
            "unit, and with Holm's correction across the measures of work."
        )
