"""Behaviour discovery on one study."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import polars as pl

from tinkertrace.clustering.classification import Classification, classify_events, mismatch
from tinkertrace.clustering.discovery import explain_clusters, search_clusters
from tinkertrace.clustering.events import Events, index_events
from tinkertrace.clustering.layer_counts import count_layers
from tinkertrace.clustering.model import Model
from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.clustering.phrases import Phrasing
from tinkertrace.study.behaviours.answers import answer
from tinkertrace.study.chains.fit import has_study_wide_link
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.people import pooled
from tinkertrace.study.study import Study
from tinkertrace_schemas.clustering import (
    CLASSIFICATIONS,
    CLUSTER_HINTS,
    CLUSTER_LAYERS,
    CLUSTER_STATUS,
    CLUSTERING_TABLES,
    CLUSTERS,
    Question,
)
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import SIDE_ALPHA


def fit(study: Study, options: BehaviourOptions) -> dict[Table, pl.DataFrame]:
    """Every table of `CLUSTERING_TABLES`. Where there is too little to cluster, `cluster_status` says why."""
    events, words = index_events(_layered(study)), study.vocabulary
    covariates = study.members.group_by(RECORDING).agg(pooled(study.members, name) for name in study.covariates)
    known = study.cohort.join(covariates, on=RECORDING).join(
        study.workshops.select("workshop", "max_score"), on="workshop"
    )
    roster = events.students.join(known, on=RECORDING, maintain_order="left")
    roster = roster.with_columns(stratum_noun=pl.lit(study.stratum_noun))
    # With the default options. Analyses are fitted apart, so the few studies that need this work it out again.
    is_backed = partial(has_study_wide_link, study, ChainOptions(seed=options.seed))
    found = discover_in(
        events, roster, study.covariates, options, words.recorded_layers, words.phrase, study.recording_noun, is_backed
    )
    return {table: table.conform(frame, study=study.name) for table, frame in found.items()}


def discover_in(
    events: Events,
    roster: pl.DataFrame,
    covariates: Mapping[str, str],
    options: BehaviourOptions,
    raw_layers: Sequence[str],
    phrasing: Phrasing,
    noun: str,
    is_backed: Callable[[], bool],
) -> dict[Table, pl.DataFrame]:
    """Search, explain and answer. The tables' `study` is null.

    Names and hints follow the rule of every further claim: the stricter level, or the usual one if `is_backed`.
    """
    search = search_clusters(events, roster, covariates, options, raw_layers)
    found = None
    if search.ranked:
        best = search.ranked[0]
        is_named = best.is_supported(SIDE_ALPHA) or (best.is_supported() and is_backed())
        found = explain_clusters(search, phrasing, is_named)
    answers = answer(search, found, noun)
    status = [{"question": question, "answer": said, "message": text} for question, (said, text) in answers.items()]
    unclustered = search.everyone.with_columns(reason=pl.lit(answers[Question.CLUSTERS][1]))
    tables = {
        CLUSTERS: unclustered,
        CLUSTER_LAYERS: count_layers(events, options.pause_seconds),
        **(found.tables if found else {}),
        CLUSTER_STATUS: CLUSTER_STATUS.from_rows(status),
    }
    return {table: table.conform(tables.get(table, table.empty())) for table in CLUSTERING_TABLES}


def _layered(study: Study) -> pl.DataFrame:
    """If one workshop has no times, none is given any, or that workshop would be a cluster."""
    events = study.vocabulary.layers(study.actions)
    return events.drop("timestamp") if events["timestamp"].has_nulls() else events


def classify_study(model: Model | None, study: Study, *, is_finished: bool, is_required: bool) -> Classification:
    """A row for every recording. One that an analysis would leave out gets its reason and no cluster.

    Events that the model does not fit are refused if it `is_required`. Otherwise everybody gets the reason.
    """
    events = index_events(_layered(study))
    obstacle = mismatch(model, events) if model else "The model has no clusters."
    if model and (is_required or not obstacle):
        result = classify_events(model, events, is_finished=is_finished)
    else:
        counted = events.students.with_columns(events=events.counts())
        students = CLASSIFICATIONS.conform(counted, reason=obstacle, is_reliable=False, rules=[])
        result = Classification(students.drop("study"), CLUSTER_HINTS.empty().drop("study"))
    reason = pl.format("The recording is left out: {}.", pl.coalesce("reason", "stage").str.strip_suffix("."))
    left_out = study.cohort.filter(~pl.col("is_included")).select(*RECORDING, reason=reason)
    others = CLASSIFICATIONS.conform(left_out, events=0, is_reliable=False, rules=[]).drop("study")
    return Classification(pl.concat([result.students, others]).sort(RECORDING), result.hints)
