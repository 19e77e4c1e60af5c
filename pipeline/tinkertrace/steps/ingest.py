"""Raw recordings and logs in, validated Parquet out."""

from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from tinkertrace.errors import TinkertraceError, describe_os_error
from tinkertrace.ingestion.extraction import CRASH, extract_student
from tinkertrace.ingestion.opening import Place, open_workshops
from tinkertrace.ingestion.outcome import Outcome
from tinkertrace.ingestion.publish import find_work, publish
from tinkertrace.sources.source import Workshop
from tinkertrace.steps.forget import finish_forgetting
from tinkertrace.store.receipts import record_refusal
from tinkertrace.store.store import Store
from tinkertrace.workers import CrashError, Progress, report_progress, start_workers, wait_for


def ingest(
    folders: Place | Iterable[Place],
    out: Place,
    *,
    timezone: str | None = None,
    scores: Place | None = None,
    force: bool = False,
    replace: bool = False,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
) -> list[Outcome]:
    """Ingest each workshop into the store at `out`, redoing only what changed unless `force` is set.

    A failed student or workshop never stops the others: ask each outcome's `has_failed`. `scores` is a file for the
    workshops that hold none. `workers` is the number of processes, by default one per core; with 0 the work is
    done in this process.
    """
    opened = open_workshops(folders, out, timezone=timezone, scores=scores).values()
    workshops = [found for found in opened if isinstance(found, Workshop)]
    outcomes = [found for found in opened if isinstance(found, Outcome)]
    if not workshops and not Store.is_at(Path(out)):
        return outcomes
    store = Store.create(out)
    for outcome in outcomes:
        if outcome.has_failed:
            record_refusal(store, outcome.workshop, outcome.error)
    named = [workshop.name for workshop in workshops]
    with start_workers(workers) as pool:
        extracting: list[tuple[Workshop, dict[str, Future[str | None]]]] = []
        for workshop in workshops:
            work = find_work(store, workshop, force=force)
            if isinstance(work, Outcome):
                outcomes.append(work)
            else:
                futures = {item.student: pool.submit(extract_student, store, workshop, item) for item in work}
                extracting.append((workshop, futures))
        started = [future for _, futures in extracting for future in futures.values()]
        report_progress(started, "Extracting students", progress)
        if started:
            pool.meanwhile(partial(import_module, "tinkertrace.quality.suites"))
        for workshop, futures in extracting:
            faults = {student: fault for student, future in futures.items() if (fault := _fault_of(future))}
            outcomes.append(publish(store, workshop, faults, force=force, replace=replace, named=named))
    # Models that cannot be fitted now are `analyze`'s to report, and are tried again next time.
    with suppress(TinkertraceError):
        finish_forgetting(store, workers=workers)
    return sorted(outcomes, key=lambda outcome: outcome.workshop)


def _fault_of(future: Future[str | None]) -> str | None:
    wait_for([future])
    try:
        return future.result()
    except CrashError:
        return CRASH
    except OSError as error:
        return describe_os_error(error)
