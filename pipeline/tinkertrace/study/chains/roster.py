"""Whom the Markov analyses compare, on what, and in which units and strata."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from tinkertrace.study.chains.groups import Groups, form_groups
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.study import Study
from tinkertrace.tables.coding import spelled
from tinkertrace_schemas.columns import RECORDING

NOBODY_COMPLETE = "Nobody did every analysed task. Choose fewer `tasks`, or turn `complete_only` off."


@dataclass(frozen=True)
class Roster:
    groups: Groups
    learners: pl.DataFrame
    """As `Study.learners`, with the `group` that each is compared in, and the `unit` and `stratum` for that."""
    recordings: pl.DataFrame
    """The included ones, numbered as `recording`, with their `learner`."""


def enrol(study: Study, options: ChainOptions) -> Roster:
    groups = form_groups(study.learners(), options)
    learners = study.learners(by_group=bool(groups.compared) and not groups.is_by_score)
    stratum = pl.col("stratum") if options.stratify else pl.lit(None, pl.String)
    learners = learners.with_columns(pl.col("unit").cast(pl.String), group=groups.labels, stratum=stratum)
    recordings = study.cohort.filter("is_included").select(*RECORDING, "learner").sort(RECORDING)
    return Roster(groups, learners, recordings.with_row_index("recording"))


def completers(study: Study, tasks: Sequence[str]) -> Study:
    """With only the learners who made two actions in a row in each of these tasks, in any of their lessons."""
    is_step = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in (*RECORDING, "task", "visit"))
    stepped = study.actions.lazy().filter(is_step, pl.col("task").is_in(tasks)).select(*RECORDING, "task").unique()
    done = spelled(stepped).collect().join(study.cohort, on=RECORDING).group_by("learner").agg(pl.n_unique("task"))
    is_kept = pl.col("learner").is_in(done.filter(task=len(tasks))["learner"].implode()).fill_null(False)
    return replace(study, cohort=study.cohort.with_columns(is_included=is_kept), members=study.members.filter(is_kept))
