"""The Markov analyses of a study: the verdict, and the papers' analyses task by task."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.markov import Sequences, fit_groups
from tinkertrace.markov.frames import MAX_TASKS
from tinkertrace.markov.log_odds import SMOOTHING
from tinkertrace.markov.states import MAX_STATES
from tinkertrace.study.chains.corrections import corrected
from tinkertrace.study.chains.early_warning import early_warning
from tinkertrace.study.chains.groups import Groups, groups_to_predict
from tinkertrace.study.chains.indicators import MEASURES, indicators
from tinkertrace.study.chains.options import MOST_FOR_MATRICES, ChainOptions
from tinkertrace.study.chains.roster import NOBODY_COMPLETE, Roster, completers, enrol
from tinkertrace.study.chains.saved import SavedChains
from tinkertrace.study.chains.sequences import task_sequences
from tinkertrace.study.chains.tasks import Parts, task_tables
from tinkertrace.study.chains.verdict import verdict_tables
from tinkertrace.study.patterns.fit import pattern_tables, with_named
from tinkertrace.study.results import is_linked
from tinkertrace.study.sequences import state_names, task_names, task_steps
from tinkertrace.study.study import Study
from tinkertrace.study.timing.fit import timing_tables
from tinkertrace_schemas import markov as tables
from tinkertrace_schemas.catalogue import MODEL_FAMILIES
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import Question
from tinkertrace_schemas.patterns import NAMED_COUNTS
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK

_TABLES = MODEL_FAMILIES["markov"]


def fit(study: Study, options: ChainOptions) -> dict[Table, pl.DataFrame]:
    """Every table of the family, for each task and in both encodings."""
    tasks, everybody = _chosen(study, options), study.cohort.filter("is_included")["learner"].n_unique()
    study = completers(study, tasks) if options.complete_only else study
    roster = enrol(study, options)
    states = state_names(study, tasks)
    if reason := _too_many(tasks, states) or (NOBODY_COMPLETE if everybody and roster.learners.is_empty() else None):
        untested = {"groups": [], "covariates": [], "students": 0, "students_left_out": 0, "reason": reason}
        rows = [untested | {"study": study.name, "question": q.value} for q in (Question.PROCESS, Question.ACTIVITY)]
        return {table: table.empty() for table in _TABLES} | {tables.VERDICTS: tables.VERDICTS.from_rows(rows)}
    steps = task_steps(study, tasks, roster.recordings)
    firsts = roster.recordings.unique("learner", keep="first").select(*RECORDING, sequence_id="learner")
    parts: dict[Table, list[pl.DataFrame]] = {table: [table.empty()] for table in _TABLES}

    def add(made: Iterable[tuple[Table, pl.DataFrame]], **constants: str | int) -> None:
        for table, part in made:
            if part.is_empty():
                continue
            named = (
                part.join(firsts, on="sequence_id").drop("sequence_id").sort(RECORDING)
                if "sequence_id" in part
                else part
            )
            known = {name: value for name, value in constants.items() if name in table.polars_schema}
            parts[table].append(table.conform(named, study=study.name, **known))

    add(_group_tables(study, roster))
    incomplete = {"students_incomplete": everybody - roster.learners.height} if options.complete_only else {}
    add(verdict_tables(study, roster, steps, states, options), **incomplete)
    has_link = is_linked(pl.concat(parts[tables.VERDICTS]))
    add(pattern_tables(study, roster, steps, has_link, options), **incomplete)
    add(timing_tables(study, roster, steps, options))
    if options.student_matrices is None:
        options = msgspec.structs.replace(options, student_matrices=steps.height <= MOST_FOR_MATRICES)
    saved = SavedChains(tasks={}, warning_task=tasks[0])
    for order, task in enumerate(tasks, 1):
        own = steps.filter(task=task)
        sequences = task_sequences(own, roster.recordings["learner"].gather(own["recording"]), study.vocabulary)
        sequences = sequences.among(roster.learners.select("group", "stratum", "unit", sequence_id="learner"))
        add(_task(study, roster, task, own, sequences, len(tasks), options), task=task, task_order=order)
        chains = fit_groups(sequences, groups=roster.groups.compared, smoothing=0 if options.in_sample else SMOOTHING)
        if len(chains.groups) > 1:
            saved.tasks[task] = chains
            add([(tables.LOG_RATIOS, chains.log_ratios)], task=task)
        if order == 1:
            final = _final_groups(study, roster, task, options)
            warning = early_warning(sequences, final, has_link, options)
            add([(tables.EARLY_WARNING, warning.tests), (tables.WARNING_MINUTES, warning.minutes)], task=task)
            saved = msgspec.structs.replace(saved, told_apart=warning.told_apart, horizons=warning.horizons)
    if saved.tasks:
        add([(tables.SAVED_CHAINS, pl.DataFrame({"model": saved.to_json()}))])
    return corrected({table: pl.concat(frames) for table, frames in parts.items()})


def refuse_past_limits(study: Study, options: ChainOptions) -> None:
    """For a caller who asks for these analyses alone, and would get no result."""
    tasks = _chosen(study, options)
    if reason := _too_many(tasks, state_names(study, tasks)):
        raise UsageError(reason)


def has_study_wide_link(study: Study, options: ChainOptions) -> bool:
    """The verdict alone, without the analyses of single tasks."""
    roster, tasks = enrol(study, options), _chosen(study, options)
    if _too_many(tasks, states := state_names(study, tasks)):
        return False
    made = dict(verdict_tables(study, roster, task_steps(study, tasks, roster.recordings), states, options))
    return is_linked(made[tables.VERDICTS])


def _chosen(study: Study, options: ChainOptions) -> Sequence[str]:
    # With no task at all there is still a row that says why nothing was compared.
    names, wanted = task_names(study) or [WHOLE_RECORDING_TASK], options.tasks
    if unknown := [name for name in wanted if name not in names]:
        raise UsageError(f"There is no task {unknown[0]!r}. The tasks are: {', '.join(names)}.")
    return list(dict.fromkeys(wanted)) or names


def _too_many(tasks: Sequence[str], states: Sequence[str]) -> str | None:
    if len(tasks) > MAX_TASKS:
        return f"There are {len(tasks):,} tasks, and the limit is {MAX_TASKS}. Check the task column."
    if len(states) > MAX_STATES:
        return (
            f"There are {len(states):,} different states, and the limit is {MAX_STATES}. "
            "Check the action column, or merge rare actions."
        )
    return None


def _group_tables(study: Study, roster: Roster) -> Iterator[tuple[Table, pl.DataFrame]]:
    compared = pl.DataFrame({"group": roster.groups.compared}, schema={"group": pl.String})
    members = roster.recordings.join(roster.learners, on="learner", maintain_order="left")
    is_compared = pl.col("group").is_in(roster.groups.compared).fill_null(False)
    members = members.select(*RECORDING, "score", "group", "stratum", is_compared=is_compared)
    yield tables.GROUPS, members.with_columns(is_by_score=roster.groups.is_by_score)
    # With its zeros, which are what a reader looks for.
    classes = study.learners().with_columns(group=roster.groups.labels)
    grid = classes.select(pl.col("stratum").unique().sort()).join(compared, how="cross", maintain_order="left_right")
    counts = classes.group_by("stratum", "group").len("students")
    counted = grid.join(counts, on=["stratum", "group"], how="left", maintain_order="left")
    yield tables.STRATA, counted.with_columns(pl.col("students").fill_null(0))


def _task(
    study: Study,
    roster: Roster,
    task: str,
    steps: pl.DataFrame,
    sequences: Sequences,
    task_count: int,
    options: ChainOptions,
) -> Parts:
    """A learner is one sequence, of which each lesson is a visit."""
    recordings = roster.recordings
    learners = roster.learners.rename({"learner": "sequence_id"})
    if study.vocabulary.has_programs:
        periods = study.task_periods.filter(task=task).join(recordings, on=RECORDING)
        own, names = indicators(steps, periods), MEASURES
    else:
        own, names = steps.group_by("recording").len("actions"), ()
    own = recordings.join(own, on="recording", maintain_order="left")
    means = own.group_by(sequence_id="learner").agg(pl.mean("actions", *names))
    measures = learners.select("sequence_id").join(means, on="sequence_id", how="left", maintain_order="left")
    named, measures = with_named(study, recordings, steps, options.patterns, measures)
    yield NAMED_COUNTS, named
    yield from task_tables(sequences, measures.drop("sequence_id"), roster.groups, options, task_count)

    scores = study.task_scores.filter(task=task).select(*RECORDING, task_score="score")
    own = own.join(roster.learners.select("learner", "group", "score"), on="learner", maintain_order="left")
    yield (
        tables.INDICATORS,
        own.join(scores, on=RECORDING, how="left", maintain_order="left").drop("recording", "learner"),
    )


def _final_groups(study: Study, roster: Roster, task: str, options: ChainOptions) -> Groups:
    scores = study.task_scores.join(roster.recordings, on=RECORDING).group_by("learner", "task").agg(pl.mean("score"))
    return groups_to_predict(study.learners(), roster.groups, scores, task, options)
