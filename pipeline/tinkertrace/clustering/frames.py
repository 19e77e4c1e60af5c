"""`discover`: a user's frames taken through the same steps as a study. No other module here looks up to `study`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from tinkertrace.clustering.events import Frame, as_polars, index_events, with_identity
from tinkertrace.clustering.model import Model
from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.clustering.phrases import Phrasing, quote_layers
from tinkertrace.errors import UsageError
from tinkertrace.study.behaviours.fit import discover_in
from tinkertrace.study.cohort import make_study
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.clustering import CLUSTER_MODEL, CLUSTER_STATUS, CLUSTERS, LAYERS
from tinkertrace_schemas.columns import RECORDING, SCORE_NUMBERS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.recordings import SCORES

LOGGED_LAYERS = ("outcome", "action", "component")
_NUMBERS = (*SCORE_NUMBERS, "max_score")
_VALUES = (*_NUMBERS, "class")
_COLUMNS = (*_VALUES, "person")


@dataclass(frozen=True)
class Discovery:
    """Every table of behaviour discovery, without `study`, and the model if there are clusters."""

    tables: Mapping[Table, pl.DataFrame]
    model: Model | None = None

    def __getitem__(self, name: str) -> pl.DataFrame:
        """A table by its name, such as `cluster_rules`."""
        return {table.name: frame for table, frame in self.tables.items()}[name]

    @property
    def clusters(self) -> pl.DataFrame:
        return self.tables[CLUSTERS]

    @property
    def findings(self) -> list[str]:
        return self.tables[CLUSTER_STATUS]["message"].unique(maintain_order=True).to_list()


def discover(
    events: Frame,
    scores: Frame | None = None,
    options: BehaviourOptions | None = None,
    *,
    raw_layers: Sequence[str] = LOGGED_LAYERS,
    phrasing: Phrasing = quote_layers,
) -> Discovery:
    """Cluster students by their events, test the clusters against scores, and learn rules that recognise them.

    `events` has `student`, `timestamp` or `seq`, and any of `family`, `outcome`, `action` and `component`. `scores`
    has `student` and `score`, or `pre` and `post`, and optionally `class` and `person`; without it, such columns of
    `events` are used. `raw_layers` are those that nobody engineered, and `phrasing` puts events into words.
    """
    frame = as_polars(events, _COLUMNS)
    indexed = index_events(
        frame.drop(layer for layer in LAYERS if frame.height and layer in frame and not frame[layer].count())
    )
    roster, noun = roster_of(indexed.students, frame if scores is None else as_polars(scores, _COLUMNS))
    # No other claim is made beside this one, so it has the whole of the usual level.
    found = discover_in(indexed, roster, {}, options or BehaviourOptions(), raw_layers, phrasing, noun, lambda: True)
    models = [Model.from_json(text) for text in found[CLUSTER_MODEL]["model"]]
    return Discovery({table: rows.drop("study") for table, rows in found.items()}, *models)


def roster_of(students: pl.DataFrame, scores: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """`students` with the scores, unit and stratum that a study would give them, and what it would call them."""
    named = pl.col("workshop").fill_null("")
    known = _matched(students, _one_row_each(scores)).with_columns(named)
    actions = students.with_columns(named, seq=0, action=pl.lit(""))
    study = make_study("", {ACTIONS: actions, SCORES: known.drop("max_score")})
    roster = actions.select(RECORDING).join(study.cohort, on=RECORDING, how="left", maintain_order="left")
    most = known.group_by(RECORDING).agg(pl.max("max_score"))
    return roster.join(most, on=RECORDING, how="left", maintain_order="left"), study.recording_noun


def _matched(students: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """The students' scores. Where only one side names workshops, the student's name alone decides."""
    on, has_scores = RECORDING, given["score"].count() + given["post"].count()
    if not (given["workshop"].count() and students["workshop"].count()):
        names = (side.unique(RECORDING)["student"] for side in (given, students))
        if len(twice := pl.concat(each.filter(each.is_duplicated()) for each in names)) and has_scores:
            raise UsageError(
                f"There is a student {twice.min()!s} in more than one workshop. "
                "Give both the events and the scores a column `workshop`."
            )
        given, on = given.drop("workshop").remove(pl.col("student").is_in(twice.to_list())), ["student"]
    known = students.join(given, on=on, nulls_equal=True, maintain_order="left")
    if has_scores and not known["score"].count() + known["post"].count():
        raise UsageError("None of the scores belongs to a student of the events. Name the students alike in both.")
    return known


def _one_row_each(scores: pl.DataFrame) -> pl.DataFrame:
    """For each student and person. Scores may be repeated on all of their rows, or stand on one of them."""
    if "student" not in scores.columns:
        raise UsageError("The scores have no column `student`.")
    scores = with_identity(scores).with_columns(pl.lit(None).alias(c) for c in _COLUMNS if c not in scores.columns)
    for column in _NUMBERS:
        if not scores[column].dtype.is_numeric() and scores[column].count():
            raise UsageError(f"`{column}` holds {scores[column].dtype}. Convert it to numbers.")
    numbers = pl.col(_NUMBERS).cast(pl.Float64).fill_nan(None)
    given = scores.select(*RECORDING, numbers, pl.col("class", "person").cast(pl.String)).unique()
    grouped = given.group_by(*RECORDING, "person").agg(pl.col(_VALUES).drop_nulls().unique()).sort(*RECORDING, "person")
    for column in _VALUES:
        if (torn := grouped.filter(pl.col(column).list.len() > 1)).height:
            raise UsageError(f"Student {torn['student'][0]} has more than one `{column}`. Give one for each student.")
        if column in _NUMBERS and given[column].is_infinite().any():
            raise UsageError(f"`{column}` holds an infinite value. Leave it blank if it is unknown.")
    return grouped.with_columns(pl.col(_VALUES).list.first())
