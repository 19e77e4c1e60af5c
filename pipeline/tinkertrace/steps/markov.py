"""The Markov analyses of one table, with no store."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tinkertrace.errors import UsageError
from tinkertrace.export.results_folder import ResultsFolder, TableResults
from tinkertrace.ingestion.lone_table import TIME_DOUBTS, LoneTable, Named, Place, as_named, read_lone_table
from tinkertrace.sources.logs.cells import DETAILS
from tinkertrace.sources.logs.settings import Ties
from tinkertrace.study.chains.fit import refuse_past_limits
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.cohort import make_study
from tinkertrace.workers import Progress
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import DEFAULT_STUDY

# The names that the functions of `tinkertrace.markov` have for a log's columns.
SYNONYMS = {"sequence_id": "student", "order": "seq", "state": "action", "strata": "class"}


def analyze_table(
    path: Place,
    out: Place,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    scores: Place | None = None,
    separator: str | None = None,
    ties: Ties = "refuse",
    time_unit: str | None = None,
    format: str = "parquet",
    workers: int = 0,
    progress: Progress = lambda *_: None,
    **options: Any,
) -> TableResults:
    """Write every `markov_*` table, the findings and the report into `out`. `options` are those of `ChainOptions`.

    With `workers=1`, another process validates the table meanwhile. That pays the first time in a process.
    """
    named, folder = as_named(columns, SYNONYMS), ResultsFolder(Path(out), format)
    chosen = _grouped_as_named(options, named)
    folder.check_for("markov", [path, scores])
    table = read_sequence_table(path, named, scores, separator=separator, ties=ties, time_unit=time_unit)
    refuse_past_limits(study := make_study(DEFAULT_STUDY, table.tables), chosen)
    return folder.analyze(table, study, "markov", chosen, workers, progress)


def read_sequence_table(
    path: Place, named: Named, scores: Place | None = None, *, is_timed: bool = False, **settings: Any
) -> LoneTable:
    """As a chain needs it: in the order of `seq`, if it has one. `settings` are a log's.

    Times of a doubtful unit are refused only if a result `is_timed`.
    """
    unused = [*DETAILS, *["timestamp"] * ("seq" in named)]
    return read_lone_table(
        path,
        {column: [] for column in unused} | named,
        scores,
        refused=TIME_DOUBTS if is_timed else [Code.AMBIGUOUS_TIME],
        preferred={SYNONYMS[column]: [column] for column in ("sequence_id", "order", "state")},
        order_by="seq",
        **settings,
    )


def _grouped_as_named(options: Mapping[str, Any], named: Named) -> ChainOptions:
    """A column that the user named goes before one that was only found. `ChainOptions` weighs the other flags."""
    chosen = ChainOptions(**options)
    if named.get("group") and chosen.wants_scores:
        raise UsageError("--group names the groups, but other options form them from scores. Drop one or the other.")
    if chosen.grouping == "auto" and named.get("score") and not named.get("group") and not chosen.groups:
        return ChainOptions(**{**options, "grouping": "score"})
    return chosen
