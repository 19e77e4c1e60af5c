"""The whole pipeline in one call."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from tinkertrace.ingestion.opening import Place
from tinkertrace.ingestion.outcome import Outcome
from tinkertrace.report.vega import cached_script, vega_script
from tinkertrace.steps.analyze import Analysed, analyze
from tinkertrace.steps.ingest import ingest
from tinkertrace.store.receipts import refusals
from tinkertrace.store.store import Store
from tinkertrace.study.analyses import ANALYSES
from tinkertrace.workers import InProcess, Progress, Workers, start_workers


@dataclass(frozen=True)
class Run:
    outcomes: list[Outcome]
    report: Path | None
    """None if none of the workshops is in the store."""
    studies: list[Analysed] = field(default_factory=list)
    """Each study's cohort and findings."""


def run(
    folders: Place | Iterable[Place],
    out: Place,
    *,
    timezone: str | None = None,
    scores: Place | None = None,
    force: bool = False,
    replace: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
    **options: Any,
) -> Run:
    """`ingest`, then `analyze` with `options`, then `write_report`."""
    with start_workers(workers) as pool:
        pool.meanwhile(partial(_prepare_workers, pool))
        outcomes = ingest(
            folders,
            out,
            timezone=timezone,
            scores=scores,
            force=force,
            replace=replace,
            workers=workers,
            progress=progress,
        )
        # A refusal too changes the report, which has to say that it shows older data.
        is_refused = Store.is_at(Path(out)) and refusals(Store.open(out))
        if not (any(outcome.student_count for outcome in outcomes) or is_refused):
            return Run(outcomes, None)
        pool.meanwhile(_prepare_page)
        studies = analyze(out, force=force, workers=workers, progress=progress, **options)
        from tinkertrace.steps.report import write_report

        return Run(outcomes, write_report(Store.open(out).path), studies)


def _prepare_workers(pool: Workers | InProcess) -> None:
    """They would be idle while the last workshop is validated."""
    for _ in ANALYSES:
        pool.submit(_import_analyses)
    if not cached_script().exists():
        pool.submit(vega_script)


def _import_analyses() -> None:
    for analysis in ANALYSES:
        import_module(analysis.module("fit"))


def _prepare_page() -> None:
    from tinkertrace.report.page import warm_up

    warm_up()
