"""Makes a study from its tables: decides who is in the analyses, and says why the others are not."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

import polars as pl
import polars.selectors as cs

from tinkertrace.sources.recordings.listing import STREAM_COUNTS, STREAMS
from tinkertrace.store.store import Store
from tinkertrace.study.people import covariate_column, find_members, team_outcomes
from tinkertrace.study.study import Study, vocabulary_of
from tinkertrace.study.units import find_units
from tinkertrace.tables.coding import coded, in_order, spelled
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.cohort import COHORT, Stage
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.recordings import COVARIATES, PEOPLE, PROBLEMS, RECORDINGS, SCORES, TASK_PERIODS, WORKSHOPS
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK, Action, FileKind, SourceName, Status, Times

_TRACED_EDITS = 8
_BATCH_ROWS = 50_000
_SMALL_TABLES = (WORKSHOPS, RECORDINGS, TASK_PERIODS, SCORES, PEOPLE, COVARIATES, PROBLEMS)


def load_study(store: Store, name: str, covariates: Collection[str] = ()) -> Study:
    """With those of the stored covariates that are named."""

    def load() -> Study:
        names = store.studies().get(name, [])
        tables = {table: store.read(table, names) for table in _SMALL_TABLES}
        tables[COVARIATES] = tables[COVARIATES].filter(pl.col("covariate").is_in(list(covariates)))
        columns = vocabulary_of(tables[WORKSHOPS]).columns
        actions = (store.read(ACTIONS, [workshop], columns=columns) for workshop in sorted(names))
        return _assemble(name, tables, actions, partial(_stored_chunks, store))

    return store.steadily(load)


def make_study(name: str, tables: Mapping[Table, pl.DataFrame]) -> Study:
    """A study from frames, which may lack columns. Without `workshops` and `recordings`, the actions are a log."""
    given = {table: table.conform(tables.get(table, table.empty())) for table in _SMALL_TABLES}
    raw = tables.get(ACTIONS, ACTIONS.empty())
    if "task" not in raw.columns or not raw["task"].count():
        raw = raw.with_columns(task=pl.lit(WHOLE_RECORDING_TASK))
    columns = vocabulary_of(given[WORKSHOPS]).columns
    # What comes coded is not copied.
    ready = raw.select(cs.by_name(columns, require_all=False) & (cs.categorical() | cs.list(cs.categorical())))
    others = ACTIONS.conform(raw.drop(ready.columns)).select(name for name in columns if name not in ready.columns)
    actions = coded(others).with_columns(ready).select(columns)
    if RECORDINGS not in tables:
        counts = actions.select(RECORDING).group_by(RECORDING).len("action_count")
        given[RECORDINGS] = RECORDINGS.conform(counts, status=Status.COMPLETE.value, is_excluded=False)
    if WORKSHOPS not in tables:
        times = Times.UTC if actions["timestamp"].count() else Times.ABSENT
        names = given[RECORDINGS].select(pl.col("workshop").unique().sort())
        given[WORKSHOPS] = WORKSHOPS.conform(names, study=name, source=SourceName.LOG.value, times=times.value)
    return _assemble(name, given, [actions], partial(_given_chunks, {**tables, ACTIONS: raw}))


def _stored_chunks(store: Store, table: Table, columns: Sequence[str], workshop: str) -> Iterator[pl.DataFrame]:
    return store.workshop(workshop).chunks(table, columns)


def _given_chunks(
    tables: Mapping[Table, pl.DataFrame], table: Table, columns: Sequence[str], workshop: str
) -> list[pl.DataFrame]:
    return [table.conform(tables[table].filter(workshop=workshop)).select(columns)] if table in tables else []


def _assemble(
    name: str,
    tables: Mapping[Table, pl.DataFrame],
    parts: Iterable[pl.DataFrame],
    read: Callable[[Table, Sequence[str], str], Iterable[pl.DataFrame]],
) -> Study:
    """`parts` hold the actions of whole recordings, in their order. Only a few are held as text at a time."""
    workshops = tables[WORKSHOPS]
    columns = vocabulary_of(workshops).columns
    recorded = workshops.filter(source=SourceName.RECORDINGS.value)["workshop"].to_list()
    # Numbers of an unknown unit have put the actions in order. As seconds, they would make every stated time wrong.
    is_timed = ~pl.col("workshop").is_in(tables[PROBLEMS].filter(code=Code.TIME_UNIT)["workshop"].to_list())
    kept, traced = [], []
    for batch in _batches(parts, ACTIONS.empty().select(columns)):
        part = in_order(batch, *RECORDING, "seq").with_columns(pl.when(is_timed).then("timestamp"))
        traced.append(_traces(part.filter(pl.col("workshop").is_in(recorded))))
        kept.append(coded(part))
    actions, traces = pl.concat(kept, rechunk=False), spelled(pl.concat(traced))
    del kept
    members = find_members(tables[RECORDINGS], tables[SCORES], tables[PEOPLE], tables[COVARIATES])
    recordings = tables[RECORDINGS].join(workshops.select("workshop", "source"), on="workshop")
    checked = _check(recordings.join(traces, on=RECORDING, how="left"), members)
    ids = find_units(checked.filter("is_included"), members)
    withdrawn = pl.col("is_excluded") | pl.col("stage").is_in([Stage.EXCLUDED, Stage.DUPLICATE]).fill_null(False)
    enrolled = find_units(checked.remove(withdrawn), members)
    cohort = checked.join(ids, on=RECORDING, how="left").select(COHORT.polars_schema.names()[1:]).sort(RECORDING)

    def of_included(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.join(ids, on=RECORDING, how="semi", maintain_order="left")

    if ids.height < cohort.height:
        actions = actions.join(coded(ids.select(RECORDING)), on=RECORDING, how="semi", maintain_order="left")
    members = members.drop("score_reason")
    task_scores = tables[SCORES].drop_nulls(["task", "score"]).group_by(*RECORDING, "task").agg(pl.mean("score"))
    return Study(
        name,
        workshops,
        tables[RECORDINGS],
        COHORT.conform(cohort, study=name),
        members.join(ids, on=RECORDING, maintain_order="left"),
        members.join(enrolled, on=RECORDING, maintain_order="left"),
        {covariate_column(covariate): covariate for covariate in sorted(tables[COVARIATES]["covariate"].unique())},
        actions,
        of_included(tables[TASK_PERIODS].sort(*RECORDING, "visit")),
        of_included(task_scores.sort(*RECORDING, "task")),
        read,
    )


def _batches(parts: Iterable[pl.DataFrame], empty: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Small parts together, since each query has a price of its own."""
    waiting: list[pl.DataFrame] = []
    for part in parts:
        if sum(map(len, waiting)) >= _BATCH_ROWS:
            yield pl.concat(waiting)
            waiting = []
        waiting.append(part)
    yield pl.concat(waiting or [empty])


def _check(recordings: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """Each recording with its scores, and the `stage` and `reason` of the first check that it fails."""
    checked = (
        recordings.rename({"reason": "recording_reason"})
        .join(team_outcomes(members), on=RECORDING, how="left")
        .with_columns(stage=pl.lit(None, pl.String), reason=pl.lit(None, pl.String))
        # Of two copies of one recording, the one that has a score stays, or else the longer.
        .sort(pl.col("score").is_null(), -pl.col("action_count"), *RECORDING)
    )
    is_in = pl.col("stage").is_null()
    for stage, (is_out, reason) in _checks(is_in).items():
        checked = checked.with_columns(
            stage=pl.when(is_in & is_out).then(pl.lit(stage.value)).otherwise("stage"),
            reason=pl.when(is_in & is_out).then(reason).otherwise("reason"),
        )
    return checked.with_columns(is_included=is_in | (pl.col("stage") == Stage.NO_SCORE.value))


def _checks(is_in: pl.Expr) -> dict[Stage, tuple[pl.Expr, pl.Expr]]:
    """For each stage, who is left out there and why. `is_in` tells who has passed the earlier stages."""
    as_recorded = pl.col("recording_reason")
    person = pl.concat_str(RECORDING, separator="/")
    original = (
        # A copy of a recording that was excluded by hand is out as well.
        pl.coalesce(person.filter(pl.col("is_excluded")).first(), person.filter(is_in).first()).over("trace")
    )
    is_recorded = pl.col("source") == SourceName.RECORDINGS.value
    is_sound = is_in & ~pl.col("has_gap") & ~pl.col("is_misaligned")
    # A log can hold the runs itself.
    is_needed = {FileKind.SCREENSHOT: ~pl.col("has_run").fill_null(False)}
    lacking = pl.concat_str(
        [
            pl.when((pl.col(count) == 0) & is_needed.get(kind, True) & (is_sound & (pl.col(count) > 0)).any()).then(
                pl.lit(STREAMS[kind])
            )
            for kind, count in STREAM_COUNTS.items()
        ],
        separator=" and ",
        ignore_nulls=True,
    )
    return {
        Stage.FAILED: (pl.col("status") == Status.FAILED.value, as_recorded),
        Stage.EXCLUDED: (pl.col("is_excluded"), as_recorded),
        Stage.DUPLICATE: (
            is_recorded & pl.col("trace").is_not_null() & (original != person),
            pl.format("a copy of {}: it begins with the same edits at the same moments", original),
        ),
        Stage.MISSING_STREAM: (
            is_recorded & (lacking != ""),
            pl.format("no {}, unlike other recordings of the study", lacking),
        ),
        Stage.MISALIGNED: (pl.col("is_misaligned"), as_recorded),
        Stage.GAP: (pl.col("has_gap"), as_recorded),
        Stage.NO_ACTIONS: (pl.col("action_count") == 0, pl.lit("it shows no action")),
        Stage.NO_SCORE: (
            pl.col("score").is_null() & pl.col("group").is_null(),
            pl.coalesce("score_reason", pl.lit("no score")),
        ),
    }


def _traces(actions: pl.DataFrame) -> pl.DataFrame:
    """A value that two students share only if they began with the same edits at the same moments.

    So a copy is known even if it is cut short or lacks the screenshots. Also whether there is a run.
    """
    is_run = pl.col("action") == Action.RUN.value
    moments = pl.struct("timestamp", "action", "root_category").hash().filter(~is_run).head(_TRACED_EDITS)
    timed = actions.drop_nulls("timestamp").group_by(RECORDING)
    return timed.agg(trace=moments.unique().bitwise_xor(), has_run=is_run.any())
