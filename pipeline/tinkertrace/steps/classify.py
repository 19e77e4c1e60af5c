"""Applies saved models to a table of events, a workshop's recordings, or a store."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from tinkertrace.clustering.classification import Classification
from tinkertrace.clustering.model import Model
from tinkertrace.errors import TinkertraceError, UsageError
from tinkertrace.export.results_folder import MODEL_FILES, ResultsFolder
from tinkertrace.ingestion.lone_table import TIME_DOUBTS, Named, as_named, read_lone_table
from tinkertrace.ingestion.opening import open_workshops
from tinkertrace.ingestion.outcome import Outcome
from tinkertrace.ingestion.unstored import read_workshop
from tinkertrace.names import student_key
from tinkertrace.sources.logs.settings import Ties
from tinkertrace.sources.recordings.listing import STREAM_COUNTS, STREAMS
from tinkertrace.steps.markov import SYNONYMS, read_sequence_table
from tinkertrace.store.store import Store
from tinkertrace.study.behaviours.fit import classify_study
from tinkertrace.study.chains.saved import SavedChains, score_study
from tinkertrace.study.cohort import load_study, make_study
from tinkertrace.study.study import Study
from tinkertrace.tables.score_cells import own_headers
from tinkertrace.tables.text import read_bytes
from tinkertrace.workers import Progress
from tinkertrace_schemas.clustering import CLASSIFICATIONS, CLUSTER_HINTS, CLUSTER_MODEL, CLUSTER_STATUS
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import CLASSIFIED_SCORES, SAVED_CHAINS
from tinkertrace_schemas.vocabulary import DEFAULT_STUDY, SourceName

_TABLES = (CLASSIFICATIONS, CLUSTER_HINTS, CLASSIFIED_SCORES)


@dataclass(frozen=True)
class Models:
    """What a study saved: its clusters' rules, its groups' chains, or both."""

    clusters: Model | None = None
    chains: SavedChains | None = None


@dataclass(frozen=True)
class Classified(Classification):
    """`scores` is the table `classified_scores`, without `study`. `students` has everybody, even with no clusters."""

    scores: pl.DataFrame

    def records(self) -> list[dict[str, Any]]:
        """Each student's row, with their `hints` and `scores`. Infinite scores are null, as JSON lacks them."""
        finite = pl.when(pl.element().is_finite()).then(pl.element())
        scores = self.scores.with_columns(pl.when(pl.col("log_odds").is_finite()).then("log_odds"))
        own = scores.with_columns(pl.col("path").list.eval(finite)).rows_by_key(RECORDING, named=True)
        return [row | {"scores": own.get((row["workshop"], row["student"]), [])} for row in super().records()]


def load_models(path: str | PathLike[str], study: str | None = None) -> Models:
    """Those of a store's study, of a folder that `cluster` or `markov` wrote, or of its model.json or chains.json."""
    path = Path(path)
    if Store.is_at(path):
        return _stored_models(Store.open(path), study)
    if path.is_file():
        text = read_bytes(path, path.name)
        # A copy may have any name.
        return _parsed({SAVED_CHAINS if b'"warning_task"' in text else CLUSTER_MODEL: text})
    texts = {table: read_bytes(path / name, name) for table, name in MODEL_FILES.items() if (path / name).is_file()}
    if not texts:
        raise UsageError(
            f"{path.name} holds no model. Name a store, or a folder in which `tinkertrace cluster` found clusters "
            "or `tinkertrace markov` compared groups."
        )
    return _parsed(texts)


def classify_source(
    models: Models,
    source: str | PathLike[str],
    *,
    is_finished: bool = False,
    students: Collection[str] = (),
    out: str | PathLike[str] | None = None,
    format: str = "parquet",
    columns: Mapping[str, str | Sequence[str]] | None = None,
    separator: str | None = None,
    ties: Ties | None = None,
    time_unit: str | None = None,
    timezone: str | None = None,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> Classified:
    """Classify and score everyone in `source`, or only these `students`. Nothing is written but the tables in `out`."""
    source, folder = Path(source), None if out is None else ResultsFolder(Path(out), format)
    if folder:
        folder.check(_TABLES, [source])
    if Store.is_at(source):
        store = Store.open(source)
        if not store.studies():
            raise UsageError(f"{store.path.name} holds no workshop yet. Run `tinkertrace ingest` first.")
        frames = _of_studies(models, (load_study(store, name) for name in store.studies()), is_finished)
    elif source.is_dir():
        if folder and folder.path.resolve().is_relative_to(source.resolve()):
            raise UsageError(f"The workshop {source.resolve().name} is never written to. Choose another --out.")
        (workshop,) = open_workshops(source, None, timezone=timezone).values()
        if isinstance(workshop, Outcome):
            raise TinkertraceError(workshop.error)
        frames = _of_studies(
            models, [make_study(DEFAULT_STUDY, read_workshop(workshop, workers, progress))], is_finished
        )
    else:
        named: Named = {column: [] for column in own_headers()} | as_named(columns, SYNONYMS)
        settings: dict[str, Any] = {"separator": separator, "time_unit": time_unit, "timezone": timezone}
        # The table is read as the one that the model was learnt on.
        if models.clusters:
            lone = read_lone_table(source, named, refused=TIME_DOUBTS, ties=ties, **settings)
        else:
            is_timed = bool(models.chains and models.chains.horizons)
            lone = read_sequence_table(source, named, is_timed=is_timed, ties=ties or "refuse", **settings)
        lone.validation.results()
        frames = _of_studies(models, [make_study(DEFAULT_STUDY, lone.tables)], is_finished)
        frames = list(map(lone.as_given, _TABLES, frames))
    if students:
        frames = _only(frames, students)
    if folder:
        folder.write(
            {kind: kind.conform(rows, study=DEFAULT_STUDY) for kind, rows in zip(_TABLES, frames, strict=True)}
        )
    return Classified(*frames)


def _parsed(texts: Mapping[Table, str | bytes]) -> Models:
    return Models(
        Model.from_json(texts[CLUSTER_MODEL]) if CLUSTER_MODEL in texts else None,
        SavedChains.from_json(texts[SAVED_CHAINS]) if SAVED_CHAINS in texts else None,
    )


def _stored_models(store: Store, study: str | None) -> Models:
    families = {"clustering": (CLUSTER_MODEL, CLUSTER_STATUS), "markov": (SAVED_CHAINS,)}
    studies = sorted({name for family in families for name in store.modelled_studies(family)})
    if not studies:
        raise UsageError(f"{store.path.name} has no models yet. Run `tinkertrace analyze` first.")
    if (study := study or (studies[0] if len(studies) == 1 else None)) not in studies or study is None:
        raise UsageError(f"Choose the model's study with --study: {', '.join(studies)}.")
    fitted = [kind for family, kinds in families.items() if study in store.modelled_studies(family) for kind in kinds]
    read = store.steadily(lambda: {kind: store.read_models(kind, study) for kind in fitted})
    if not (texts := {kind: text for kind in MODEL_FILES.keys() & read.keys() for text in read[kind]["model"]}):
        why = read[CLUSTER_STATUS]["message"][0] if CLUSTER_STATUS in read else "Run `tinkertrace analyze`."
        raise TinkertraceError(f"The study {study} has no model: neither chains of groups nor clusters. {why}")
    return _parsed(texts)


def _of_studies(models: Models, studies: Iterable[Study], is_finished: bool) -> list[pl.DataFrame]:
    """The rows of `_TABLES`."""
    parts = []
    for study in studies:
        result = classify_study(models.clusters, study, is_finished=is_finished, is_required=not models.chains)
        scores = CLASSIFIED_SCORES.empty().drop("study")
        if models.chains:
            scores = score_study(models.chains, study, is_finished=is_finished)
        students = _doubting_lost_streams(result.students, study, "cluster")
        scores = _doubting_lost_streams(scores, study, "log_odds", "warning_minutes", "is_warned")
        parts.append((students, result.hints, scores))
    return [pl.concat(frames) for frames in zip(*parts, strict=True)]


def _doubting_lost_streams(rows: pl.DataFrame, study: Study, result: str, *withheld: str) -> pl.DataFrame:
    """With no screenshots, a student seems never to run their program, and may be placed by that."""
    recorded = study.recordings.join(study.workshops.filter(source=SourceName.RECORDINGS.value), on="workshop")
    lost = pl.coalesce(pl.when(pl.col(count) == 0).then(pl.lit(STREAMS[kind])) for kind, count in STREAM_COUNTS.items())
    doubt = pl.format("The recording has no {}, so some kinds of action may be missing.", lost)
    doubted = rows.join(recorded.select(*RECORDING, doubt=doubt), on=RECORDING, how="left", maintain_order="left")
    is_doubted = pl.col("doubt").is_not_null() & pl.col(result).is_not_null()
    return doubted.with_columns(
        *(pl.when(~is_doubted).then(name) for name in withheld),
        is_reliable=pl.col("is_reliable") & ~is_doubted,
        reason=pl.when(is_doubted).then("doubt").otherwise("reason"),
    ).drop("doubt")


def _only(frames: list[pl.DataFrame], students: Collection[str]) -> list[pl.DataFrame]:
    known = {name: student_key(name) for name in frames[0]["student"]}
    if unknown := [name for name in students if student_key(name) not in known.values()]:
        raise UsageError(f"There is no student {unknown[0]}. Leave out --student to see them all.")
    wanted = set(map(student_key, students))
    return [rows.filter(pl.col("student").is_in([name for name in known if known[name] in wanted])) for rows in frames]
