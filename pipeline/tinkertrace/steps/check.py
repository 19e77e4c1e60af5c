"""Tells in seconds what ingestion would find in a workshop. It writes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from tinkertrace.ingestion.opening import Place, open_workshops
from tinkertrace.ingestion.outcome import Outcome, guarded
from tinkertrace.sources.catalogue import source_of
from tinkertrace.sources.source import Tables, Workshop
from tinkertrace.store.studies import studies_of
from tinkertrace.study.cohort import make_study
from tinkertrace.study.testable import design_warnings
from tinkertrace.workers import Progress, start_workers
from tinkertrace_schemas.recordings import PEOPLE, RECORDINGS, SCORES, WORKSHOPS
from tinkertrace_schemas.vocabulary import DEFAULT_STUDY, Status


@dataclass(frozen=True)
class Check:
    """A workshop's `recordings`, `problems`, `files`, `scores` and so on as far as a quick look tells, or its error."""

    workshop: str
    tables: Tables = field(default_factory=dict)
    error: str | None = None
    study: str = DEFAULT_STUDY
    warnings: Sequence[str] = ()
    """Why its study, as far as it was checked, can never reach significance."""

    @property
    def has_failed(self) -> bool:
        return self.error is not None or Status.FAILED.value in self.tables[RECORDINGS]["status"]


def check(
    paths: Place | Iterable[Place],
    *,
    timezone: str | None = None,
    scores: Place | None = None,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> list[Check]:
    """`workers` is as for `ingest`."""
    opened = open_workshops(paths, None, timezone=timezone, scores=scores).values()
    # One set of workers serves all workshops.
    with start_workers(workers):
        checks = [_check(found, progress) for found in opened if not isinstance(found, Outcome) or found.has_failed]
    read = [check for check in checks if not check.error]
    studies = studies_of([check.tables[WORKSHOPS].row(0, named=True) for check in read])
    warned = (
        check
        for study in set(studies.values())
        for check in _with_warnings(study, [check for check in read if studies[check.workshop] == study])
    )
    return sorted([*warned, *(check for check in checks if check.error)], key=lambda check: check.workshop)


def _check(workshop: Workshop | Outcome, progress: Progress) -> Check:
    if isinstance(workshop, Outcome):
        return Check(workshop.workshop, error=workshop.error)
    found = guarded(workshop.name, partial(source_of(workshop).look, workshop, progress))
    return Check(workshop.name, error=found.error) if isinstance(found, Outcome) else Check(workshop.name, found)


def _with_warnings(study: str, checks: Sequence[Check]) -> list[Check]:
    tables = {
        table: pl.concat(check.tables.get(table, table.empty()) for check in checks)
        for table in (WORKSHOPS, RECORDINGS, SCORES, PEOPLE)
    }
    # A quick look at a recording finds no actions, which would leave everybody out.
    tables[RECORDINGS] = tables[RECORDINGS].with_columns(pl.col("action_count").clip(1))
    warnings = design_warnings(make_study(study, tables))
    return [replace(check, study=study, warnings=warnings) for check in checks]
