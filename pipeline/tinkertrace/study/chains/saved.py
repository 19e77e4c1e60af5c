"""A study's chains as a saved model, which scores new students and warns of some. It names nobody."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

import msgspec
import numpy as np
import polars as pl

from tinkertrace.errors import TinkertraceError
from tinkertrace.markov import GroupChains, Sequences
from tinkertrace.sources.recordings.vocabulary import BLOCKS
from tinkertrace.sources.vocabulary import Vocabulary
from tinkertrace.study.chains.sequences import first_minutes, task_sequences
from tinkertrace.study.sequences import steps_of, task_names, task_steps
from tinkertrace.study.study import Study
from tinkertrace.tables.coding import spelled
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import CLASSIFIED_SCORES, PAIR
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK

# Steps into and out of an unknown state count zero, so a renamed action silently weakens the score.
MOST_UNKNOWN = 0.1
_NO_WARNINGS = pl.Schema(
    {
        **dict.fromkeys(RECORDING, pl.String),
        "minutes": pl.Float64,
        "log_odds": pl.Float64,
        "is_warned": pl.Boolean,
        "share_low": pl.Float64,
    }
)


class Horizon(msgspec.Struct, frozen=True):
    """The chains of the first `minutes`. Of the held-out students who scored below `cut`, `share_low` ended low."""

    minutes: float
    cut: float
    share_low: float
    chains: GroupChains


class SavedChains(msgspec.Struct, frozen=True, kw_only=True):
    """The scores of `warning_task` were shown to hold for the pairs of groups `told_apart`, and at the `horizons`."""

    version: Literal[1] = 1
    tasks: dict[str, GroupChains]
    warning_task: str
    told_apart: tuple[tuple[str, str], ...] = ()
    horizons: tuple[Horizon, ...] = ()

    @property
    def reliable_minutes(self) -> tuple[float, ...]:
        return tuple(sorted(horizon.minutes for horizon in self.horizons))

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> "SavedChains":
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.MsgspecError, UnicodeError):
            raise TinkertraceError(
                "The saved chains are damaged, or come from another version of tinkertrace. "
                "Run `tinkertrace markov` or `tinkertrace analyze` again."
            ) from None


def warn(
    saved: SavedChains, actions: pl.DataFrame, now: datetime | None = None, vocabulary: Vocabulary = BLOCKS
) -> pl.DataFrame:
    """The early warning for rows of `actions`, from the first minutes of the longest reliable time that has passed.

    A student gets a row once such a time has passed, by `now` or else by their latest action.
    """
    start = pl.col("timestamp").filter(task=saved.warning_task).min()
    spent = ((pl.max("timestamp") if now is None else pl.lit(now).dt.convert_time_zone("UTC")) - start).dt
    students = spelled(actions.group_by(RECORDING).agg(spent=spent.total_microseconds() / 6e7).drop_nulls("spent"))
    students, parts = students.sort(RECORDING).with_row_index("recording"), [pl.DataFrame(schema=_NO_WARNINGS)]
    for horizon in sorted(saved.horizons, key=lambda own: -own.minutes):
        due = students.filter(pl.col("spent") >= horizon.minutes)
        students = students.join(due, on="recording", how="anti")
        if due.is_empty():
            continue
        steps = steps_of(actions, vocabulary, [saved.warning_task], due)
        seen = first_minutes(task_sequences(steps, steps["recording"], vocabulary), horizon.minutes)
        scores = horizon.chains.score(seen).scores.filter(_unknown_share(horizon.chains, seen) <= MOST_UNKNOWN)
        scored = due.join(scores.drop_nulls("log_odds"), left_on="recording", right_on="sequence_id")
        parts.append(
            scored.select(
                *RECORDING,
                minutes=pl.lit(horizon.minutes, pl.Float64),
                log_odds="log_odds",
                is_warned=pl.col("log_odds") < horizon.cut,
                share_low=pl.lit(horizon.share_low, pl.Float64),
            )
        )
    return pl.concat(parts).sort(RECORDING)


def score_study(saved: SavedChains, study: Study, *, is_finished: bool) -> pl.DataFrame:
    """`classified_scores` without `study`, for the tasks that each included recording has."""
    recordings = study.cohort.filter("is_included").select(RECORDING).with_row_index("recording")
    tasks = task_names(study)
    steps = task_steps(study, tasks, recordings)
    current = steps.group_by(sequence_id="recording").agg(current=pl.last("task").cast(pl.String))
    parts = [CLASSIFIED_SCORES.empty()]
    for task in tasks:
        if not (own := steps.filter(task=task)).is_empty():
            sequences = task_sequences(own, own["recording"], study.vocabulary)
            rows = _scored(saved, task, sequences, current.clear() if is_finished else current.filter(current=task))
            named = rows.join(recordings, left_on="sequence_id", right_on="recording", maintain_order="left")
            parts.append(CLASSIFIED_SCORES.conform(named.drop("sequence_id"), task=task))
    warnings = warn(saved, study.actions, vocabulary=study.vocabulary)
    warnings = warnings.select(*RECORDING, "is_warned", task=pl.lit(saved.warning_task), warning_minutes="minutes")
    scores = pl.concat(parts).drop("study", "is_warned", "warning_minutes")
    joined = scores.join(warnings, on=[*RECORDING, "task"], how="left", maintain_order="left")
    return CLASSIFIED_SCORES.conform(joined.sort(RECORDING, maintain_order=True)).drop("study")


def _scored(saved: SavedChains, task: str, sequences: Sequences, unfinished: pl.DataFrame) -> pl.DataFrame:
    if (chains := saved.tasks.get(task)) is None:
        known = (
            "were learnt without tasks" if WHOLE_RECORDING_TASK in saved.tasks else f"are for {', '.join(saved.tasks)}"
        )
        reason = pl.lit(f"There are no chains for this task. The saved ones {known}.")
        students = sequences.roster.select("sequence_id")
        return students.with_columns(steps=sequences.lengths, is_reliable=False, reason=reason)
    found = chains.score(sequences)
    students = found.assignments.select("sequence_id", closest="assigned", unknown=_unknown_share(chains, sequences))
    scores = found.scores.drop("group").join(students, on="sequence_id", maintain_order="left")
    reason = pl.coalesce("reason", *(pl.when(holds).then(why) for holds, why in _doubts(saved, task, unfinished)))
    return scores.with_columns(reason=reason, is_reliable=reason.is_null()).drop("unknown")


def _doubts(saved: SavedChains, task: str, unfinished: pl.DataFrame) -> Iterator[tuple[pl.Expr, pl.Expr]]:
    unknown = pl.col("unknown")
    yield (
        unknown > MOST_UNKNOWN,
        pl.format(
            "{}% of their actions are of kinds that the chains have never seen. Name them as in the chains' data.",
            (100 * unknown).round().cast(pl.Int64),
        ),
    )
    yield pl.lit(task != saved.warning_task), pl.lit("Only the first task's scores are tested on held-out students.")
    yield pl.lit(not saved.tasks[task].smoothing), pl.lit("The unsmoothed chains of `in_sample` are never tested.")
    shown = [(pl.col("group_a") == a) & (pl.col("group_b") == b) for a, b in saved.told_apart]
    yield ~pl.any_horizontal(False, *shown), pl.lit("The chains were not shown to tell these groups apart.")
    yield pl.col("assigned").is_null(), pl.lit("Their steps point to neither group.")
    is_own_pair = pl.any_horizontal(pl.col(PAIR) == pl.col("closest"))
    yield (
        is_own_pair & (pl.col("assigned") != pl.col("closest")),
        pl.lit("It is too close to call: these two groups' chains alone point the other way."),
    )
    yield (
        pl.col("sequence_id").is_in(unfinished["sequence_id"].implode()),
        pl.lit("They may still be at this task, and the chains were tested on finished work. If not, give --finished."),
    )


def _unknown_share(chains: GroupChains, sequences: Sequences) -> pl.Series:
    """Of each student's actions, by their first state."""
    is_unknown = ~np.isin(sequences.states, chains.states)[sequences.roots.codes]
    return pl.Series(np.bincount(sequences.owner, is_unknown, len(sequences)) / np.maximum(sequences.actions, 1))
