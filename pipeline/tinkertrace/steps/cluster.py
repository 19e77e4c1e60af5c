"""Behaviour discovery on one table, with no store."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tinkertrace.clustering.options import BehaviourOptions
from tinkertrace.export.results_folder import ResultsFolder, TableResults
from tinkertrace.ingestion.lone_table import TIME_DOUBTS, Place, as_named, read_lone_table
from tinkertrace.study.cohort import make_study
from tinkertrace.workers import Progress
from tinkertrace_schemas.vocabulary import DEFAULT_STUDY


def cluster_table(
    path: Place,
    out: Place,
    *,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    scores: Place | None = None,
    max_score: float | None = None,
    time_unit: str | None = None,
    format: str = "parquet",
    workers: int = 0,
    progress: Progress = lambda *_: None,
    **options: Any,
) -> TableResults:
    """Write every table, the model, the findings and the report into `out`. `options` are `BehaviourOptions`.

    With `workers=1`, another process validates the table meanwhile. That pays the first time in a process.
    """
    chosen, folder = BehaviourOptions(**options), ResultsFolder(Path(out), format)
    folder.check_for("clustering", [path, scores])
    # Groups play no part here, and a column of that name may mean anything.
    named = {"group": [], **as_named(columns)}
    table = read_lone_table(path, named, scores, refused=TIME_DOUBTS, time_unit=time_unit, max_score=max_score)
    return folder.analyze(table, make_study(DEFAULT_STUDY, table.tables), "clustering", chosen, workers, progress)
