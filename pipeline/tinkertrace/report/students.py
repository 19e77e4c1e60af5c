"""What the page says on each student: a timeline, and what each analysis adds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from tinkertrace.report.chapter import Chapter
from tinkertrace.report.charts.style import Spec
from tinkertrace.report.charts.timelines import (
    Layout,
    empty_timeline,
    lay_out,
    pack_timelines,
    timeline_legend,
)
from tinkertrace.report.figures import layouts
from tinkertrace.report.lines import CAUSES
from tinkertrace.study.results import Row
from tinkertrace.study.study import Study
from tinkertrace.study.wording import number, task_title
from tinkertrace.tables.coding import coded, spelled
from tinkertrace_schemas.cohort import Stage
from tinkertrace_schemas.columns import RECORDING

MOST_STUDENTS = 2000
_NAME = pl.col("student")
_NATURAL_ORDER = ("workshop", _NAME.str.replace_all(r"\d+", "#"), _NAME.str.len_chars(), _NAME)


@dataclass(frozen=True)
class StudentsSection:
    students: list[Row]
    """The page's script builds a card from each, since a thousand cards would be slow to load as markup."""
    left_out: list[Row]
    """Only a search shows their cards."""
    unlisted: int
    layout: Layout
    timeline: dict[str, Spec]
    legend: dict[str, Spec] | None
    notes: list[str]


def students_section(study: Study, chapters: Sequence[Chapter]) -> StudentsSection:
    persons = study.enrolled.drop_nulls("person").group_by(RECORDING).agg("person")
    cohort = study.cohort.join(persons, on=RECORDING, how="left").sort(_NATURAL_ORDER)
    included = cohort.filter("is_included")
    shown = included.head(MOST_STUDENTS)
    actions = study.actions.select(*RECORDING, "task", "timestamp", "action", "root_category")
    if shown.height < included.height:
        actions = actions.join(coded(shown.select(RECORDING)), on=RECORDING, how="semi", maintain_order="left")
    actions = spelled(actions)
    layout = lay_out(actions, study.vocabulary.has_programs)
    timelines = pack_timelines(actions, study.task_periods, layout) if actions.height else {}
    for timeline in timelines.values():
        timeline["tasks"] = [stay | {"task": task_title(stay["task"])} for stay in timeline["tasks"]]

    scores = {"score": "Score", "pre": "Pre-test", "post": "Post-test"}
    if study.is_scored_by_post:
        del scores["score"]

    def card(row: Row) -> Row:
        key = (row["workshop"], row["student"])
        parts = [chapter.cards[key] for chapter in chapters if key in chapter.cards]
        facts = [f"{title} {number(row[name])}" for name, title in scores.items() if row[name] is not None]
        return _named(study, row) | {
            "facts": facts + [fact for part in parts for fact in part.facts],
            "timeline": timelines.get(key),
            "tables": [part.table for part in parts if len(part.table) > 1],
            "hints": [hint for part in parts for hint in part.hints],
        }

    return StudentsSection(
        [card(row) for row in shown.iter_rows(named=True)],
        [_left_out(study, row) for row in cohort.remove("is_included").head(MOST_STUDENTS).iter_rows(named=True)],
        included.height - shown.height,
        layout,
        layouts(partial(empty_timeline, layout)),
        layouts(partial(timeline_legend, layout)) if layout.has_key and layout.looks else None,
        [chapter.card_note for chapter in chapters if chapter.card_note],
    )


def _named(study: Study, row: Row) -> Row:
    persons = [person for person in row["person"] or () if person != row["student"]]
    return {"name": row["student"], "persons": persons, "workshop": row["workshop"] * (study.workshops.height > 1)}


def _left_out(study: Study, row: Row) -> Row:
    # The reason of a copy names its original, who must not appear on another's card.
    reason = None if row["stage"] == Stage.DUPLICATE else row["reason"]
    return _named(study, row) | {
        "facts": [],
        "why": f"Left out of the analyses: {reason or CAUSES[row['stage']]}".rstrip(".") + ".",
    }
