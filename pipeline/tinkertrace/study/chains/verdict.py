"""The tests of the whole study: does the way of working, or its amount, go with the score or the group?"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tinkertrace import markov
from tinkertrace.markov.design import Design
from tinkertrace.names import Names
from tinkertrace.null import normal_scores
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.chains.roster import Roster
from tinkertrace.study.results import Row
from tinkertrace.study.study import Study
from tinkertrace.study.testable import lessons, too_few_units
from tinkertrace.tables.coding import coded
from tinkertrace_schemas import markov as tables
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import HIGH, LOW, MIN_GROUP_SIZE, Question

_COUNTED = {"students": "recordings"}
# Shares of unseen edits that lie closer together than this cannot make a difference in steps.
_UNSEEN_SPREAD = 0.02


@dataclass(frozen=True)
class _Design:
    recordings: pl.DataFrame
    """Those with an `outcome`, each with its `learner`, `unit`, `stratum` and covariates."""
    covariates: list[str]
    groups: tuple[str, ...]
    about: Row
    """What every row of `markov_verdicts` says of it."""
    stepping: int
    """Its `students` who made two actions in a row, as no others enter a test of steps."""


def verdict_tables(
    study: Study, roster: Roster, steps: pl.DataFrame, states: Collection[str], options: ChainOptions
) -> Iterator[tuple[Table, pl.DataFrame]]:
    """`steps` are those of every analysed task, and `states` their names."""
    questions = [Question.PROCESS, Question.ACTIVITY, *[Question.HYPOTHESES] * bool(options.hypotheses)]
    design = design_of(study, roster, steps, options)
    if design.about["reason"]:
        yield tables.VERDICTS, tables.VERDICTS.from_rows(design.about | {"question": q.value} for q in questions)
        return
    frame = steps.join(coded(design.recordings.drop("learner")), on="recording", maintain_order="left")
    keywords: dict[str, Any] = {
        "sequence_id": "recording",
        "state": list(study.vocabulary.states),
        "task": "task",
        "time": "timestamp" if steps["timestamp"].count() else None,
        "visit": "visit",
        "unit": "unit",
        "strata": "stratum",
        "covariates": design.covariates,
        "groups": design.groups or None,
        "permutations": options.permutations,
        "seed": options.seed,
    }
    found = markov.associate(frame, "outcome", **keywords)
    yield tables.VERDICT_TASKS, found.tasks.rename(_COUNTED)
    yield tables.VERDICT_STEPS, found.steps.rename(_COUNTED)
    yield tables.HABITS, found.habits.rename(_COUNTED)
    answers = {
        Question.PROCESS: answer_of(found, design),
        # Of each recording, so that missing a lesson does not pass for working less.
        Question.ACTIVITY: _test(design, steps.group_by("recording").len("amount"), options),
    }
    unseen = roster.recordings.join(study.recordings, on=RECORDING).select("recording", amount="unseen_share")
    if unseen.select(pl.max("amount") - pl.min("amount") >= _UNSEEN_SPREAD).item():
        answers[Question.UNSEEN] = _test(design, unseen.drop_nulls(), options)
    if options.hypotheses and (reason := _unsigned(design.groups, options)):
        answers[Question.HYPOTHESES] = {"reason": reason}
    elif options.hypotheses:
        stated = markov.confirm(frame, "outcome", _stated(options, states, steps["task"].unique()), **keywords)
        yield tables.HYPOTHESES, stated.steps.rename(_COUNTED).drop_nulls("count")
        answers[Question.HYPOTHESES] = answer_of(stated, design)
    yield (
        tables.VERDICTS,
        tables.VERDICTS.from_rows(design.about | own | {"question": q.value} for q, own in answers.items()),
    )


def answer_of(test: markov.Association | markov.Confirmation | markov.Patterns, design: _Design) -> Row:
    return {"p_value": test.p_value, "reason": test.reason, "units": test.units, "students": design.stepping}


def design_of(study: Study, roster: Roster, steps: pl.DataFrame, options: ChainOptions) -> _Design:
    is_of_scores = roster.groups.is_by_score
    groups = () if is_of_scores else roster.groups.compared
    active = roster.recordings.join(steps, on="recording", how="semi")
    sizes = roster.learners.join(active, on="learner", how="semi")["group"]
    # A group too small to test must not keep the others from being tested.
    large = tuple(group for group in groups if (sizes == group).sum() >= MIN_GROUP_SIZE)
    groups, small = (large, [group for group in groups if group not in large]) if len(large) > 1 else (groups, [])
    outcome = pl.col("score") if is_of_scores else pl.when(pl.col("group").is_in(groups)).then("group")
    learners = roster.learners.with_columns(outcome=outcome).drop_nulls("outcome")
    is_adjusted = options.adjust_for_pre and 2 * learners["pre"].count() >= max(learners.height, 1)
    covariates = ["pre"] * is_adjusted + [name for name in study.covariates if learners[name].count()]
    recordings = lessons(active, learners).sort("recording")
    is_compared = pl.n_unique("outcome").over("stratum") > 1
    is_by_class = study.is_by_class and not is_of_scores
    compared = recordings.filter(is_compared | ~is_compared.any())
    reason = too_few_units(study, recordings, "score" if is_of_scores else "group")
    score = "post" if study.is_scored_by_post else "score"
    about = {
        "outcome": score if is_of_scores else "group" if groups else None,
        "groups": list(groups),
        "groups_left_out": small,
        "is_adjusted_for_pre": is_adjusted,
        "covariates": [name for column, name in study.covariates.items() if column in covariates],
        "students": compared["learner"].n_unique(),
        "students_left_out": recordings["learner"].n_unique() - compared["learner"].n_unique(),
        "strata": compared["stratum"].n_unique(),
        "is_by_class": is_by_class or (recordings.height > 0 and not recordings.select(is_compared.any()).item()),
        "permutations": options.permutations,
        "reason": reason if is_of_scores or groups else roster.groups.reason,
    }
    kept = recordings.select("recording", "learner", "outcome", "unit", "stratum", *covariates)
    stepping = compared.join(steps.select("recording").filter(steps["visit"].diff() == 0), on="recording", how="semi")
    return _Design(kept, covariates, groups, about, stepping["learner"].n_unique())


def _test(design: _Design, amounts: pl.DataFrame, options: ChainOptions) -> Row:
    """Whether the rank of each recording's `amount` goes with the outcome."""
    rows = design.recordings.join(amounts, on="recording", maintain_order="left")
    outcome = rows["outcome"].cast(pl.Enum(design.groups)) if design.groups else rows["outcome"]
    null = Design.of(rows, outcome, np.ones(rows.height, bool), rows.select(design.covariates)).null
    if null.reason:
        return {"reason": null.reason}
    ranks = normal_scores(rows["amount"]).to_numpy()[:, None]
    left, contrast = null.residuals(ranks)[:, 0], null.contrasts[:, 0]
    is_signed = len(design.groups) <= 2 and not np.allclose(left, 0)
    return {
        "p_value": float(null.p_values(ranks, options.permutations, options.seed)[0]),
        "correlation": float(np.corrcoef(left, contrast)[0, 1]) if is_signed else None,
        "units": null.units,
    }


def _unsigned(groups: tuple[str, ...], options: ChainOptions) -> str | None:
    if not groups or (len(groups) == 2 and (options.groups or groups == (HIGH, LOW))):
        return None
    return (
        "The hypotheses do not say which group they are about. Set `groups` under [markov] to two groups: "
        "`more` and `less` are then of the first."
    )


def _stated(options: ChainOptions, states: Collection[str], tasks: Collection[str]) -> list[markov.Step]:
    """Spelled as the study spells its states and tasks."""

    def spelled(name: str, known: Collection[str]) -> str:
        return next(iter(Names(known).matches(name)), name)

    return [
        markov.Step(spelled(source, states), spelled(target, states), sign, own.task and spelled(own.task, list(tasks)))
        for own in options.hypotheses
        for (source, target), sign in own.steps
    ]
