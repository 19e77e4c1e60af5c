"""Reads and validates a workshop as `ingest` does, but into memory."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import chain

import polars as pl

from tinkertrace.ingestion.extraction import CRASH
from tinkertrace.ingestion.outcome import Outcome, guarded
from tinkertrace.quality.validation import Validation
from tinkertrace.sources.accounting import failed
from tinkertrace.sources.catalogue import source_of
from tinkertrace.sources.source import Assembly, Tables, Terms, Workshop
from tinkertrace.workers import CrashError, Progress, report_progress, start_workers, wait_for
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.recordings import INPUT_EVENTS
from tinkertrace_schemas.validations import VALIDATIONS

Kept = Callable[[Table, pl.DataFrame], pl.DataFrame]


def read_workshop(workshop: Workshop, workers: int | None, progress: Progress) -> Tables:
    """Every table but the input events, which are large and which no analysis reads."""
    students = sorted(workshop.students)
    with start_workers(workers if students else 0) as pool:
        futures = [pool.submit(_extract, workshop, student) for student in students]
        report_progress(futures, "Extracting students", progress)
        extracted = [_result(future, workshop, student) for future, student in zip(futures, students, strict=True)]

    def of_students(table: Table) -> Iterator[pl.DataFrame]:
        return (tables.get(table, table.empty()) for tables in extracted)

    validation = validation_of(workshop)
    tables = gathered(source_of(workshop).assemble(workshop, of_students, Terms()), validation)
    return {**tables, VALIDATIONS: validation.results()}


def validation_of(workshop: Workshop) -> Validation:
    return Validation(workshop.name, source_of(workshop).rules)


def gathered(assembly: Assembly, validation: Validation, kept: Kept = lambda _, rows: rows) -> Tables:
    """What is `kept` of each chunk. The tables have passed only once the validation has given its `results`."""
    tables = {}
    for table, rows in assembly.items():
        checked = validation.checked(table, [rows] if isinstance(rows, pl.DataFrame) else rows)
        tables[table] = pl.concat(kept(table, chunk) for chunk in chain([table.empty()], checked))
    return tables


def _extract(workshop: Workshop, student: str) -> Tables:
    extractor = source_of(workshop).extractor
    assert extractor, "only a source with an extractor lists students"
    tables = guarded(student, lambda: extractor.extract(workshop, student, extractor.list_files(workshop, student)))
    if isinstance(tables, Outcome):
        return failed(workshop.name, student, [], tables.error or "")
    return {table: rows for table, rows in tables.items() if table != INPUT_EVENTS}


def _result(future: Future[Tables], workshop: Workshop, student: str) -> Tables:
    wait_for([future])
    try:
        return future.result()
    except CrashError:
        return failed(workshop.name, student, [], CRASH)
