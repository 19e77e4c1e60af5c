"""A study's steps as the `Sequences` that `tinkertrace.markov` takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from tinkertrace.markov import Sequences, read_sequences
from tinkertrace.sources.vocabulary import Vocabulary


def root_sequences(steps: pl.DataFrame, layers: Sequence[str]) -> Sequences:
    """A sequence for each `recording` of ordered steps, in which a composite action is its first state."""
    named = {"task": "task", "time": "timestamp"}
    given: dict[str, Any] = {role: name for role, name in named.items() if name in steps.columns}
    roots = steps.select("recording", "visit", *given.values(), *layers).with_columns(cs.list().list.first())
    return read_sequences(roots.with_row_index("order"), sequence_id="recording", state=layers, visit="visit", **given)


def task_sequences(steps: pl.DataFrame, sequence_id: pl.Series, vocabulary: Vocabulary) -> Sequences:
    """One task's `task_steps`, lessons in the order of time. The clock starts at each recording's first such action."""
    start = pl.min("timestamp").over("recording")
    seconds = (pl.col("timestamp") - start).dt.total_microseconds() / 1e6
    # By the hour, since clocks that count from each lesson's start say nothing of which came first.
    lesson = start.dt.truncate("1h").rank("dense").fill_null(0).cast(pl.Int64)
    return read_sequences(
        steps.with_columns(seconds, order=lesson * (pl.max("order") + 1) + pl.col("order"), sequence_id=sequence_id),
        state=list(vocabulary.states),
        visit="visit",
        time="timestamp" if steps["timestamp"].count() else None,
    )


def first_minutes(sequences: Sequences, minutes: float) -> Sequences:
    """Each student's actions until their clock first passes `minutes`, or a further lesson sets it back."""
    assert sequences.clock is not None
    is_set_back = (np.diff(sequences.clock, prepend=0) < 0) & (np.diff(sequences.owner, prepend=-1) == 0)
    is_over = ~(sequences.clock <= minutes * 60) | (is_set_back & sequences.is_start)
    actions = pl.DataFrame({"owner": sequences.owner, "is_over": is_over})
    return sequences.where(actions.select(pl.col("is_over").cum_sum().over("owner") == 0).to_series().to_numpy())
