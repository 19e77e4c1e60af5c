"""A study's actions as sequences of states such as `Added Motor` and `Run`, task by task."""

from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from tinkertrace.names import natural_key
from tinkertrace.sources.vocabulary import Vocabulary
from tinkertrace.study.study import Study
from tinkertrace.tables.coding import coded, in_order, spelled
from tinkertrace_schemas.columns import RECORDING

SLICE_ROWS = 100_000


def task_names(study: Study) -> list[str]:
    """The tasks in the order in which the students typically came to them; where that is unknown, 2 before 10."""
    acted = study.actions.lazy().select(*RECORDING, "task", "visit").drop_nulls("task").unique()
    visits = pl.concat(
        [study.task_periods.select(*RECORDING, "task", "visit"), spelled(acted).collect(engine="streaming")]
    )
    firsts = visits.group_by(*RECORDING, "task").agg(pl.col("visit").min())
    ordered = firsts.group_by("task").agg(median=pl.median("visit"), mean=pl.mean("visit")).fill_null(0)
    return [task for task, *_ in sorted(ordered.rows(), key=lambda row: (*row[1:], natural_key(row[0]), row[0]))]


def state_names(study: Study, tasks: Sequence[str]) -> list[str]:
    words = study.vocabulary
    kinds = study.actions.lazy().filter(pl.col("task").is_in(tasks)).select(words.state_columns).unique()
    parts = spelled(kinds).select(**words.states).collect(engine="streaming")
    parts = parts.explode(cs.list(), empty_as_null=True)
    return parts.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).unique().sort()).to_series().to_list()


def task_steps(study: Study, tasks: Sequence[str], recordings: pl.DataFrame) -> pl.DataFrame:
    return steps_of(study.actions, study.vocabulary, tasks, recordings)


def steps_of(actions: pl.DataFrame, words: Vocabulary, tasks: Sequence[str], recordings: pl.DataFrame) -> pl.DataFrame:
    """The actions of these tasks, with the parts of their states, an `order`, and the `recording` that they are given.

    `visit` changes wherever no transition may cross: between recordings, tasks and visits.
    """
    ids = coded(recordings.select(*RECORDING, "recording"))
    actions = coded(actions.select(*RECORDING, "task", "visit", "seq", "timestamp", *words.state_columns))
    # Slice by slice, since a join takes several times the memory of its rows.
    parts = [
        with_states(part.join(ids, on=RECORDING, maintain_order="left").drop(RECORDING), words)
        for part in (actions.clear(), *actions.iter_slices(SLICE_ROWS))
    ]
    steps = in_order(pl.concat(parts, rechunk=False), "recording", "seq").drop("seq").with_row_index("order")
    steps = steps.with_columns(visit=pl.struct("recording", "task", "visit").rle_id())
    return steps.filter(pl.col("task").is_in(tasks))


def with_states(actions: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """The actions with the parts of their states, in place of the columns that decide those."""
    # There are few distinct kinds of action, so the parts are worked out once for each.
    kind = vocabulary.state_columns
    kinds = actions.select(kind).unique()
    named = kinds.with_columns(parts=coded(spelled(kinds).select(**vocabulary.states)).to_struct())
    return actions.join(named, on=kind, nulls_equal=True, maintain_order="left").drop(kind).unnest("parts")
