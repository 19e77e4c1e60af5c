"""What the page says on time, and its two pictures of whole sequences. All of it is folded away."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from tinkertrace.report.chapter import Chapter, Section
from tinkertrace.report.charts.sequences import index_plot, index_rows, state_distribution
from tinkertrace.report.charts.timing import TIMED_ROWS, durations
from tinkertrace.report.figures import Figure
from tinkertrace.study.chains.words import comparisons
from tinkertrace.study.results import Results
from tinkertrace.study.timing.findings import TITLE, TOPIC
from tinkertrace.study.wording import counted, number, plural
from tinkertrace.tables.coding import spelled
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import GROUPS, STRATA
from tinkertrace_schemas.timing import MIX, PAUSES, STEP_TIMES

SHOWN_GROUPS, MIX_PANELS, INDEX_PANELS = 6, 12, 6


def chapter(results: Results) -> Chapter:
    if results[MIX].is_empty():
        return Chapter([])
    groups = [group for group in results[STRATA]["group"].unique(maintain_order=True) if group in results[MIX]["group"]]
    figures = [*_time_figures(results, groups), *_sequence_figures(results, groups)]
    has_times = not results[PAUSES].is_empty()
    rule = (
        "A step's time is that from one action to the next. No time was counted across tasks, visits"
        + ", pauses in recording" * results.study.vocabulary.has_programs
        + f" or gaps of {number(results.options('markov')['break_minutes'])} minutes or more."
    )
    title, findings = TITLE if has_times else "Sequences", results.on(TOPIC)
    section = Section(TOPIC, title, "timing/section.html", findings, figures, {"rule": rule if has_times else None})
    method = "The intervals of mean times come from leaving out one unit at a time."
    return Chapter([section], [rule, method] * has_times)


def _of_groups(frame: pl.DataFrame, groups: list[str]) -> pl.DataFrame:
    """The rows of the groups that are drawn, in their order."""
    return pl.concat(frame.filter(group=group) for group in groups[:SHOWN_GROUPS]) if groups else frame


def _left_out(groups: list[str], tasks: list[str], shown: list[str]) -> str:
    cuts = ((min(len(groups), SHOWN_GROUPS), len(groups), "group"), (len(shown), len(tasks), "task"))
    return "".join(
        f" It shows the first {some} of {counted(total, noun)}." for some, total, noun in cuts if some < total
    )


def _time_figures(results: Results, groups: list[str]) -> Iterator[Figure]:
    note = (
        "over all tasks. The lines are 95% intervals, and no test of a difference. A mark without one rests on too few "
        f"{plural(results.study.noun)}.{_left_out(groups, [], [])}"
    )
    if (pauses := _of_groups(results[PAUSES], groups)).height:
        caption = f"The mean time since the last action, and until the next, for the commonest kinds of action, {note}"
        yield Figure("times", "pauses", "Pauses before and after actions", caption, partial(durations, pauses))
        steps = _of_groups(results[STEP_TIMES], groups)
        caption = f"The mean time from one action to the next, for up to {TIMED_ROWS} of the commonest steps, {note}"
        yield Figure("times", "step-times", "The time that each step takes", caption, partial(durations, steps))


def _sequence_figures(results: Results, groups: list[str]) -> Iterator[Figure]:
    study, mix = results.study, _of_groups(results[MIX], groups)
    tasks = [row["task"] for row in comparisons(results) if row["task"] in mix["task"]]
    if not tasks:
        return
    width, nouns = min(len(groups), SHOWN_GROUPS) or 1, plural(study.vocabulary.recording)

    shown = tasks[: MIX_PANELS // width]
    caption = (
        f"A state distribution plot. Each {study.vocabulary.recording}'s own work on a task is cut into tenths, and "
        "each weighs the same. The kinds of action are stacked from the bottom, in the order of the key."
    ) + _left_out(groups, tasks, shown)
    chart = partial(state_distribution, pl.concat(mix.filter(task=task) for task in shown))
    yield Figure("sequences", "state-distribution", "The mix of actions through a task", caption, chart)

    shown = tasks[: INDEX_PANELS // width]
    members = results[GROUPS].with_columns(group=pl.col("group") if groups else None).with_row_index("sequence_id")
    places = _of_groups(members.select(*RECORDING, "group", "sequence_id"), groups).with_row_index("place")
    kind = pl.concat_list(next(iter(study.vocabulary.states.values()))).list.first()
    actions = (
        spelled(study.actions.lazy())
        .filter(pl.col("task").is_in(shown))
        .select(*RECORDING, "task", order="seq", state=kind)
        .join(places.lazy(), on=RECORDING)
        .drop(RECORDING)
        .sort(pl.col("task").cast(pl.Enum(shown)), "place")
    )
    caption = (
        f"A sequence index plot. Each stripe is one {study.vocabulary.recording}'s actions, with the longest "
        f"on top. Where there are many {nouns}, it shows an even sample from the longest to the shortest. "
        "A stripe that reaches the edge may go on. The key goes from dark to light."
    ) + _left_out(groups, tasks, shown)
    stripes = index_rows(actions.collect(engine="streaming"), mix["kind"].drop_nulls().unique().to_list())
    yield Figure("sequences", "sequence-index", "Action by action", caption, partial(index_plot, *stripes))
