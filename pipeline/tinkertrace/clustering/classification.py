"""Applies a saved model to finished or unfinished recordings: each student's cluster, its rules, and hints."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from tinkertrace.clustering.arrays import Floats
from tinkertrace.clustering.events import Events, Frame, as_polars, fold, index_events
from tinkertrace.clustering.features import columns_of, measure, project
from tinkertrace.clustering.model import Classifier, Condition, Model
from tinkertrace.clustering.rules import vote
from tinkertrace.errors import UsageError
from tinkertrace_schemas.clustering import CLASSIFICATIONS, CLUSTER_HINTS, Label
from tinkertrace_schemas.columns import RECORDING

MOST_HINTS = 3
# A renamed action looks like one that the student never takes, so few unknown events are enough to mislead the rules.
MOST_UNKNOWN = 0.02
NAMED_UNKNOWN = 3


@dataclass(frozen=True)
class Classification:
    """The tables `classifications` and `cluster_hints`, without `study`."""

    students: pl.DataFrame
    hints: pl.DataFrame

    def records(self) -> list[dict[str, Any]]:
        """Each student's row, with `hints`: for each, its wordings from general to specific."""
        levels = self.hints.group_by(*RECORDING, "hint", maintain_order=True).agg("text")
        hints = levels.group_by(RECORDING).agg(hints="text")
        joined = self.students.join(hints, on=RECORDING, how="left", nulls_equal=True, maintain_order="left")
        return joined.with_columns(pl.col("hints").fill_null([])).to_dicts()


def classify(model: Model, events: Frame, *, is_finished: bool = False) -> Classification:
    """Classify each student of `events` by the rules for the time they have spent, or for whole recordings."""
    return classify_events(model, index_events(as_polars(events)), is_finished=is_finished)


def mismatch(model: Model, events: Events) -> str | None:
    """What the events lack that the model needs, if anything."""
    if missing := [layer for layer in model.feature_set.layers if layer not in events.layers]:
        return f"The model was learnt on events with `{missing[0]}`, and these have no such column."
    if model.has_times and not events.has_times:
        return "The model was learnt on events with times, and these have none. Learn one on such a log."
    return None


def classify_events(model: Model, events: Events, *, is_finished: bool) -> Classification:
    if reason := mismatch(model, events):
        raise UsageError(reason)
    values = measure(events, model.feature_set, model.kinds, model.pause_seconds).values
    counts, minutes = events.counts(), events.durations() / 60
    is_known = columns_of(events, model.feature_set, model.kinds) < len(model.kinds)
    familiar = np.bincount(events.student, is_known[events.kind], events.size) / counts
    marks = np.array([classifier.minutes for classifier in model.classifiers])
    whole = len(marks) - 1
    nearest = np.full(events.size, whole) if is_finished else np.abs(minutes[:, None] - marks).argmin(axis=1)

    rows: list[dict[str, Any]] = [
        {
            **who,
            "events": int(count),
            "minutes": float(spent) if events.has_times else None,
            "is_reliable": False,
            "rules": [],
        }
        for who, count, spent in zip(events.students.iter_rows(named=True), counts, minutes, strict=True)
    ]
    doubts = _unknown_values(model, events)
    for student in np.flatnonzero(familiar < 0.5).tolist():
        rows[student]["reason"] = doubts.get(
            student, "Most of their events are of kinds that the model has never seen."
        )
    for student in np.flatnonzero(counts < model.min_events).tolist():
        rows[student]["reason"] = too_few_events(model.min_events)
    is_open = np.array(["reason" not in row for row in rows], dtype=bool)
    hints = []
    for index in np.unique(nearest[is_open]):
        classifier, students = model.classifiers[index], np.flatnonzero(is_open & (nearest == index))
        for student, found in zip(students.tolist(), _apply(model, classifier, values[students]), strict=True):
            row = rows[student]
            row |= found | {"classifier_minutes": None if index == whole else classifier.minutes}
            if not is_finished and minutes[student] < marks[0] / 2:
                row["reason"] = f"It is early: the first rules are for {marks[0]:.2g} minutes."
            if not is_finished and not model.has_times:
                row["reason"] = "The model was learnt without times, so it has rules only for finished work."
            row["reason"] = doubts.get(student, row["reason"])
            row["is_reliable"] = row["reason"] is None
            if row["label"] != Label.HIGH and student not in doubts:
                hints.append((student, _hints(model, classifier, values[student])))
    hint_rows = [{name: rows[student][name] for name in RECORDING} | hint for student, own in hints for hint in own]
    return Classification(
        CLASSIFICATIONS.from_rows(rows).drop("study"),
        CLUSTER_HINTS.from_rows(hint_rows).drop("study").sort(*RECORDING, "hint", "level"),
    )


def too_few_events(fewest: int) -> str:
    return f"Fewer than {fewest} events."


def _unknown_values(model: Model, events: Events) -> dict[int, str]:
    """A reason for each student with too many events that hold a value, in some layer, which the model lacks."""
    known = {(i, fold(value)) for kind in model.kinds for i, value in enumerate(kind)}
    layers = model.feature_set.layers
    unknown = [
        [f'{layers[i]} "{value or ""}"' for i, value in enumerate(kind) if (i, fold(value)) not in known]
        for kind in project(events, model.feature_set)
    ]
    is_unknown = np.array(list(map(bool, unknown)), dtype=bool)[events.kind]
    counts = events.counts()
    shares = np.bincount(events.student[is_unknown], minlength=events.size) / counts
    kinds = np.split(events.kind, np.cumsum(counts))
    reasons = {}
    for student in np.flatnonzero(shares > MOST_UNKNOWN).tolist():
        names = Counter(name for kind in kinds[student].tolist() for name in unknown[kind])
        shown = ", ".join(name for name, _ in names.most_common(NAMED_UNKNOWN))
        reasons[student] = (
            f"{shares[student]:.0%} of their events are of kinds that the model has never seen: {shown}"
            f"{' and others' * (len(names) > NAMED_UNKNOWN)}. Name them as in the model's events, or learn a new model."
        )
    return reasons


def _apply(model: Model, classifier: Classifier, values: Floats) -> list[dict[str, Any]]:
    met = [np.reshape([rule.is_met(values) for rule in rules], (-1, len(values))) for rules in classifier.rules]
    shares = np.array([own.sum(axis=0) / max(len(own), 1) for own in met])
    texts = [[rule.text for rule in rules] for rules in classifier.rules]
    found: list[dict[str, Any]] = []
    for student, cluster in enumerate(vote(shares).tolist()):
        share, reason = shares[cluster, student], None
        if not share:
            reason = "They meet no rule, so the largest cluster is named."
        elif (shares[:, student] == share).sum() > 1:
            reason = "They meet the rules of several clusters equally, so the largest of those is named."
        elif not classifier.beats_baseline:
            reason = "The rules for this point in time did not beat the majority baseline."
        found.append(
            {
                "cluster": cluster + 1,
                "label": model.labels[cluster],
                "reason": reason,
                "share": float(share),
                "accuracy": classifier.accuracy,
                "rules": list(compress(texts[cluster], met[cluster][:, student])),
            }
        )
    return found


def _hints(model: Model, classifier: Classifier, values: Floats) -> list[dict[str, Any]]:
    """From the low clusters' rules that a student meets and the high clusters' that they miss, short rules first."""
    row = values[None, :]
    grounds: list[tuple[int, Condition, str]] = []
    for label, rules in zip(model.labels, classifier.rules, strict=True):
        for rule in rules:
            if label == Label.LOW and rule.is_met(row)[0]:
                grounds += [(len(rule.conditions), each, "Meets a low cluster's") for each in rule.conditions]
            elif label == Label.HIGH:
                missed = [each for each in rule.conditions if not each.is_met(row)[0]]
                grounds += [(len(rule.conditions), each, "Misses a high cluster's") for each in missed]
    distinct: dict[int, tuple[Condition, str]] = {}
    for _, condition, relation in sorted(grounds, key=lambda ground: ground[0]):
        if condition.advice and not np.isnan(values[condition.column]):
            distinct.setdefault(condition.column, (condition, f"{relation} condition: {condition.text}"))
    return [
        {"hint": hint, "level": level, "text": text, "feature": condition.feature, "evidence": evidence}
        for hint, (condition, evidence) in enumerate(list(distinct.values())[:MOST_HINTS], 1)
        for level, text in enumerate(condition.advice, 1)
    ]
