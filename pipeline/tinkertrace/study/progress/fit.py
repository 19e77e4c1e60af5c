"""The progress analysis of one study. It describes, and tests nothing."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tinkertrace.program.stretches import Rule
from tinkertrace.program.tolerance import Tolerance
from tinkertrace.study.progress.curves import find_curves
from tinkertrace.study.progress.options import ProgressOptions
from tinkertrace.study.progress.programs import SAVE, Solutions, measure_saves, read_solutions
from tinkertrace.study.progress.stays import TASK, find_stays, seconds_between, stretches_of
from tinkertrace.study.study import Study
from tinkertrace.tables.coding import coded
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.cohort import Stage
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.progress import (
    PROGRESS,
    PROGRESS_CURVES,
    PROGRESS_PROGRAMS,
    PROGRESS_RUNS,
    PROGRESS_STRETCHES,
    PROGRESS_TABLES,
    PROGRESS_TASKS,
    Trouble,
)
from tinkertrace_schemas.vocabulary import Action, SourceName

_RECORDINGS_AT_ONCE = 100
_IS_RUN = pl.col("action") == Action.RUN.value
_FLAWED = [Stage.GAP.value, Stage.MISSING_STREAM.value, Stage.MISALIGNED.value]
_COUNTS = ("edits", "returns", "runs", "unchanged_runs", "stuck_seconds", "idle_seconds")


def fit(study: Study, options: ProgressOptions) -> dict[Table, pl.DataFrame]:
    """Every table of `PROGRESS_TABLES`; empty where there are no programs."""
    tables: dict[Table, list[pl.DataFrame]] = {table: [table.empty()] for table in PROGRESS_TABLES}
    tasks, saved = [], []
    for frames in filter(None, (_frames(own, options) for own in _few_at_a_time(study))):
        for table, frame in frames.items():
            known = frame.select(name for name in table.polars_schema if name in frame)
            tables[table].append(table.conform(known, study=study.name))
        tasks.append(frames[PROGRESS_TASKS])
        saved.append(
            coded(frames[PROGRESS].select(*TASK, "seconds", "similarity").filter(frames[PROGRESS]["is_saved"]))
        )
    if tasks:
        curves = find_curves(study, pl.concat(tasks), pl.concat(saved).drop_nulls())
        tables[PROGRESS_CURVES].append(PROGRESS_CURVES.conform(curves, study=study.name))
    return {table: pl.concat(parts) for table, parts in tables.items()}


def _few_at_a_time(study: Study) -> Iterator[Study]:
    """The recorded workshops. Each recording's edits take half a megabyte while they are measured."""
    recorded = study.workshops.filter(source=SourceName.RECORDINGS.value)
    sizes = recorded.join(study.recordings.group_by("workshop").len(), on="workshop").sort("workshop")
    for _, own in sizes.group_by(part=(pl.col("len").cum_sum() - 1) // _RECORDINGS_AT_ONCE, maintain_order=True):
        yield replace(study, workshops=own.select(recorded.columns))


def _frames(study: Study, options: ProgressOptions) -> dict[Table, pl.DataFrame]:
    """All tables but the curves, with further columns."""
    solutions = read_solutions(study)
    actions = _actions(study)
    tolerance = Tolerance(options.tolerance, options.margins, options.ignore)
    saves = measure_saves(study, actions.select(SAVE).drop_nulls().unique(), solutions, tolerance)
    if saves.is_empty():
        return {}
    actions = actions.join(saves, on=SAVE, how="left", maintain_order="left")
    actions = actions.filter(pl.col("program").is_not_null().any().over(RECORDING))
    # What a save shows holds even if the recording has a gap. Times and counts do not, so it gets no stay.
    stays = find_stays(study, actions.join(study.cohort.filter("is_included"), on=RECORDING, how="semi"))
    actions = actions.join(stays, on=[*TASK, "visit"], how="left", nulls_equal=True, maintain_order="left")
    actions = actions.with_columns(seconds=pl.col("earlier") + seconds_between("start", "timestamp"))
    edits, actions = _edits(actions), actions.drop_nulls("seconds")
    runs = _runs(actions)
    rule = Rule(options.idle_seconds, options.stuck_seconds, options.stuck_actions)
    stretches = stretches_of(study, actions, stays, rule)
    return {
        PROGRESS: edits.drop_nulls("similarity"),
        PROGRESS_TASKS: _tasks(stays, edits, runs, stretches, solutions),
        PROGRESS_PROGRAMS: edits,
        PROGRESS_RUNS: runs,
        PROGRESS_STRETCHES: stretches,
    }


def _actions(study: Study) -> pl.DataFrame:
    columns = [*SAVE, "visit", "seq", "timestamp", "action"]
    described = study.cohort.filter(pl.col("is_included") | pl.col("stage").is_in(_FLAWED))
    chunks = (chunk.join(described, on=RECORDING, how="semi") for chunk in study.chunks(ACTIONS, columns))
    return (
        pl.concat([ACTIONS.empty().select(columns), *chunks]).drop_nulls(["task", "timestamp"]).sort(*RECORDING, "seq")
    )


def _edits(actions: pl.DataFrame) -> pl.DataFrame:
    program, similarity = pl.col("program"), pl.col("similarity")
    return actions.drop_nulls("program").with_columns(
        is_solved=similarity == 1,
        is_backward=(similarity < similarity.shift()).over(TASK).fill_null(False),
        is_return=(program.ne_missing(program.shift()) & ~program.is_first_distinct()).over(TASK),
        # Of several edits in one save, only the last is known to have left its program.
        is_saved=pl.col("snapshot_after").is_last_distinct().over(TASK),
    )


def _runs(actions: pl.DataFrame) -> pl.DataFrame:
    program = pl.col("program")
    runs = actions.with_columns(program.forward_fill().over(TASK), edits=(~_IS_RUN).cum_sum().over(TASK))
    return runs.filter(_IS_RUN).with_columns(
        pl.col("edits", "seconds").cast(pl.Float64).diff().over(TASK).round(6),
        is_unchanged=(program.eq_missing(program.shift()) & (pl.int_range(pl.len()) > 0)).over(TASK),
    )


def _tasks(
    stays: pl.DataFrame, edits: pl.DataFrame, runs: pl.DataFrame, stretches: pl.DataFrame, solutions: Solutions
) -> pl.DataFrame:
    solves = pl.col("is_solved") & pl.col("is_saved")
    of_edits = edits.group_by(TASK).agg(
        pl.last("similarity", "differences", "script_blocks", "loose_blocks", "depth", "constructs"),
        solved_at=pl.col("timestamp").filter(solves).first(),
        solved_seconds=pl.col("seconds").filter(solves).first(),
        best_similarity=pl.max("similarity"),
        backward_steps=(pl.col("is_backward") & (pl.col("is_solved").cum_sum() == 0)).sum(),
        edits=pl.len(),
        returns=pl.sum("is_return"),
    )
    of_runs = runs.group_by(TASK).agg(
        runs=pl.len(),
        unchanged_runs=pl.sum("is_unchanged"),
        edits_between_runs=pl.median("edits"),
        seconds_between_runs=pl.median("seconds"),
    )
    lasted = seconds_between("start", "end")
    of_stretches = stretches.group_by(TASK).agg(
        lasted.filter(pl.col("trouble") == trouble.value).sum().alias(f"{trouble}_seconds") for trouble in Trouble
    )
    tasks = stays.group_by(TASK, maintain_order=True).agg(pl.sum("seconds"))
    for part in (of_edits, of_runs, of_stretches):
        tasks = tasks.join(part, on=TASK, how="left", maintain_order="left")
    has_solution = pl.Series(
        [key in solutions for key in tasks.select("workshop", "task").iter_rows()], dtype=pl.Boolean
    )
    return tasks.with_columns(
        pl.col(_COUNTS).fill_null(0),
        pl.when(has_solution).then(pl.col("best_similarity", "backward_steps").fill_null(0)),
        is_solved=pl.when(has_solution).then(pl.col("solved_at").is_not_null()),
    )
