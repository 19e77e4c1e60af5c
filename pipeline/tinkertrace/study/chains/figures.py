"""The charts of the chains."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from tinkertrace.names import Names
from tinkertrace.report.charts.diagram import DIAGRAM_STATES, LEAST_PROBABILITY, SIGNS, transition_diagram
from tinkertrace.report.charts.distributions import (
    LONG_RUN_STATES,
    encoding_agreement,
    log_odds_histogram,
    long_run,
    step_effects,
)
from tinkertrace.report.charts.heat_maps import (
    LEAST_SIGNED,
    LEAST_SIGNED_BITS,
    log_ratio_heat_map,
    residual_heat_map,
    transition_heat_map,
)
from tinkertrace.report.charts.style import FEW_STEPS
from tinkertrace.report.figures import Figure, stems
from tinkertrace.study.chains.findings import strongest_first
from tinkertrace.study.chains.methods import has_composites
from tinkertrace.study.chains.words import comparisons, members, step_name, task_order, verdict_of
from tinkertrace.study.results import Results, Row
from tinkertrace.study.wording import listed, percent, task_title
from tinkertrace_schemas.markov import (
    AGREEMENT,
    EARLY_WARNING,
    LOG_ODDS,
    LOG_RATIOS,
    PAIR,
    RESIDUALS,
    STATES,
    TRANSITIONS,
    VERDICT_STEPS,
    Encoding,
    Question,
)

SHOWN_PAIRS = 3
SHOWN_EFFECTS = 24


def effect_figures(results: Results) -> list[Figure]:
    steps = strongest_first(results[VERDICT_STEPS]).head(SHOWN_EFFECTS)
    order = task_order(results)
    if steps.is_empty():
        return []
    steps = steps.sort(pl.col("task").replace_strict(order), -pl.col("effect"))
    groups = verdict_of(results, Question.PROCESS)["groups"]
    names = [
        f"{task_title(step['task'])}: " * (len(order) > 1) + step_name(step) + f" ({step['group']})" * (len(groups) > 2)
        for step in steps.to_dicts()
    ]
    whose = members(results, groups[0]) if len(groups) == 2 else "the group named" if groups else "higher scorers"
    caption = (
        f"Steps that stand out beyond chance, up to {SHOWN_EFFECTS}. Those to the right were more common in {whose}. "
        "The lines are 95% intervals of single steps."
    )
    chart = partial(step_effects, steps.with_columns(step=pl.Series(names)))
    figure = Figure("effects", "steps", "Steps that carry the link", caption, chart)
    return [figure.titled(*order) if len(order) == 1 else figure]


def task_figures(results: Results, comparison: Row) -> list[Figure]:
    task = comparison["task"]
    headline = {"task": task, "encoding": Encoding.PAIRWISE.value}
    residuals = results[RESIDUALS].filter(**headline)
    root = results[RESIDUALS].filter(task=task, encoding=Encoding.ROOT.value)
    figures = []
    for suffix, pair in shown_pairs(residuals, "p_familywise"):
        cells = residuals.filter(**pair)
        figures.append(_residuals(results, f"residuals{suffix}", cells))
        if has_composites(results) and not (root_cells := root.filter(**pair)).is_empty():
            title, caption = "Do the two encodings agree?", _agreement(results[AGREEMENT].filter(task=task, **pair))
            chart = partial(encoding_agreement, cells, root_cells)
            figures.append(Figure("agreement", f"encodings{suffix}", title, caption, chart))
        figures += _score_figures(results, task, pair, suffix)
    groups = comparison["groups"] if residuals.height else []
    transitions, states = (_chains_of(results[table].filter(**headline), groups) for table in (TRANSITIONS, STATES))
    if transitions.height:
        figures += _chain_figures(results, transitions, states.drop_nulls("stationary"), residuals)
    tasks = [row["task"] for row in comparisons(results)]
    return [figure.of_task(task, tasks) for figure in figures]


def early_warning_figures(results: Results) -> list[Figure]:
    tests = results[EARLY_WARNING]
    if tests.is_empty():
        return []
    task = tests["task"][0]
    pairs = shown_pairs(tests.join(_finite_scores(results, task), on=PAIR, how="semi"), "p_value")
    return [_histogram(results, task, pair, suffix).titled(task) for suffix, pair in pairs]


def _score_figures(results: Results, task: str, pair: dict[str, str], suffix: str) -> Iterator[Figure]:
    # The first task's histogram is the early warning's.
    is_shown = (
        any(finding.task == task for finding in results.on("early_warning"))
        and results[EARLY_WARNING]["group_a"].count()
    )
    if not is_shown and _finite_scores(results, task).filter(**pair).height:
        yield _histogram(results, task, pair, suffix)
    if (ratios := results[LOG_RATIOS].filter(task=task, **pair))["log_ratio"].count():
        a, b = (members(results, group) for group in pair.values())
        caption = (
            f"What each step adds to a new student's log-odds. Steps with + (blue) point to {a}, those with − (orange) "
            f"to {b}. At 1 bit, a step was twice as likely; under {LEAST_SIGNED_BITS} it has no sign. Empty cells "
            f"{'were not made by both groups' if results.options('markov')['in_sample'] else 'were made by neither'}. "
            "Where not all kinds of action fit, those of the commonest steps are drawn. This is no test."
        )
        title = f"Which steps point to {pair['group_a']}, and which to {pair['group_b']}"
        yield Figure("scores", f"log-ratios{suffix}", title, caption, partial(log_ratio_heat_map, ratios))


def _finite_scores(results: Results, task: str) -> pl.DataFrame:
    return results[LOG_ODDS].filter(pl.col("log_odds").is_finite(), task=task)


def _histogram(results: Results, task: str, pair: dict[str, str], suffix: str) -> Figure:
    scores = _finite_scores(results, task).filter(**pair)
    caption = (
        "A student's log-odds add up, step by step, how much more their actions resemble one group's chain than the "
        "other's. The less the rows overlap, the better the actions tell the groups apart."
    )
    if results.options("markov")["in_sample"]:
        caption += " Infinite scores are not drawn. Each student helped to fit the chains, which flatters the scores."
    title = f"More like {pair['group_a']}, or more like {pair['group_b']}?"
    return Figure("scores", f"log-odds{suffix}", title, caption, partial(log_odds_histogram, scores))


def _residuals(results: Results, name: str, cells: pl.DataFrame) -> Figure:
    a, b = (members(results, cells[group][0]) for group in PAIR)
    caption = (
        f"Steps with + or ▲ (blue) were more common than expected among {a}, those with − or ▼ (orange) among {b}. "
        f"Residual differences under {LEAST_SIGNED} have no sign, and empty cells never happened. "
        "Where not all kinds of action fit, those with the largest differences are drawn. "
    )
    if cells["p_familywise"].count() == 0:
        caption += "Nothing could be tested, so any of these differences may be chance."
    elif cells["notable"].any():
        caption += "Only cells with a triangle differ by more than chance; a strong colour alone is no evidence."
        if (cells["notable"] != cells["notable_study"]).any():
            caption += " White triangles hold within this comparison, but not for the study as a whole."
    else:
        caption += "No cell differs by more than chance; a strong colour alone is no evidence."
    title = f"Which steps differ between {cells['group_a'][0]} and {cells['group_b'][0]}"
    return Figure("residuals", name, title, caption, partial(residual_heat_map, cells))


def _agreement(agreement: pl.DataFrame) -> str:
    caption = "Each dot is a step; near the dashed line, both ways of counting give the same difference."
    for row in agreement.to_dicts():
        ranks = "" if row["rank_correlation"] is None else f" (rank correlation {row['rank_correlation']:.2f})"
        caption += (
            f" Of the {row['top']} largest differences between {row['group_a']} and {row['group_b']}, "
            f"{row['overlap']} are shared, and {row['same_sign']} of those point the same way{ranks}."
        )
    return caption


def _chain_figures(
    results: Results, transitions: pl.DataFrame, states: pl.DataFrame, cells: pl.DataFrame
) -> Iterator[Figure]:
    if cells.is_empty():
        caption = (
            "Of all the steps from the action in a row, the share that led to each column. "
            f"Small squares are in rows with fewer than {FEW_STEPS} steps, whose shares are rough. "
            "Where not all kinds of action fit, those of the commonest steps are drawn."
        )
        yield Figure(
            "residuals", "transitions", "What follows what", caption, partial(transition_heat_map, transitions)
        )
    yield _diagram(results, transitions, cells)
    if states.height:
        caption = (
            f"The stationary distribution, for up to {LONG_RUN_STATES} kinds of action: where the steps would be spent "
            "if the students carried on in the same way. It is a description, not a test."
        )
        yield Figure("long-run", "long-run", "In the long term", caption, partial(long_run, states))


def _diagram(results: Results, transitions: pl.DataFrame, cells: pl.DataFrame) -> Figure:
    known = Names({*transitions["from_state"], *transitions["to_state"]})
    wanted = {name: sorted(known.matches(name))[:1] for name in results.options("markov").get("diagram_states", ())}
    chosen = [state for states in wanted.values() for state in states]
    caption = (
        f"{'The chosen' if chosen else f'Up to {DIAGRAM_STATES}'} kinds of action. An arrow leads to each that came "
        f"next more than once and in at least {percent(LEAST_PROBABILITY)} of the steps, and bears that share. A share "
        f"inside a dot is of doing the same again. Faint arrows were seen fewer than {FEW_STEPS} times."
    )
    caption += " Dots have their block's colour in the app." * results.study.vocabulary.has_programs
    if cells["notable_study"].any():
        caption += (
            f" {SIGNS[1]} marks a step that this group made more often beyond chance, and {SIGNS[-1]} less often."
        )
    if absent := [f'"{name}"' for name, states in wanted.items() if not states]:
        caption += f" No step here has {listed(absent)}."
    return Figure("diagram", "diagram", "Usual paths", caption, partial(transition_diagram, transitions, cells, chosen))


def _chains_of(frame: pl.DataFrame, groups: list[str]) -> pl.DataFrame:
    """The rows of the groups' chains, in the groups' order; with no groups, those of everybody's."""
    return (
        pl.concat([frame.filter(group=group) for group in groups])
        if groups
        else frame.filter(pl.col("group").is_null())
    )


def shown_pairs(frame: pl.DataFrame, p_column: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The pairs of groups with the most evidence, each with the ending of its files' names."""
    pairs = frame.group_by(PAIR, maintain_order=True).agg(pl.min(p_column))
    names = stems(sorted({*pairs["group_a"], *pairs["group_b"]}))
    for a, b, _ in pairs.sort(p_column, nulls_last=True, maintain_order=True).head(SHOWN_PAIRS).rows():
        yield f"-{names[a]}-vs-{names[b]}" if pairs.height > 1 else "", {"group_a": a, "group_b": b}
