"""The rows that account for a workshop, its raw files and their problems."""

import datetime as dt
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError, UnreadableError
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.settings import WorkshopSettings
from tinkertrace.sources.source import Tables
from tinkertrace_schemas.problems import Code, Effect, Skip
from tinkertrace_schemas.recordings import FILES, PROBLEMS, RECORDINGS, WORKSHOPS
from tinkertrace_schemas.vocabulary import FileOutcome, Status, Times


def workshop_row(
    settings: WorkshopSettings, date: dt.date | None, times: Times, *, is_merged: bool = True
) -> pl.DataFrame:
    about = {
        "study": settings.study,
        "date": date,
        "timezone": settings.timezone,
        "max_score": settings.max_score,
        "is_simulated": settings.simulated,
        "is_merged": is_merged,
        "source": settings.source.value,
        "times": times.value,
    }
    return WORKSHOPS.from_rows([about])


def file_rows(files: Sequence[RawFile], unread: Collection[str], skipped: Mapping[str, Skip]) -> pl.DataFrame:
    def outcome(file: RawFile) -> FileOutcome:
        if file.file in unread or file.reason in (Skip.LINK_OUTSIDE, Skip.BAD_ZIP):
            return FileOutcome.PROBLEM
        return FileOutcome.SKIPPED if file.reason or file.file in skipped else FileOutcome.USED

    return FILES.from_rows(
        {
            "file": file.file,
            "kind": str(file.kind),
            "outcome": str(outcome(file)),
            "reason_code": (skip := file.reason or skipped.get(file.file)) and skip.value,
            "reason": skip and skip.words,
        }
        for file in files
    )


def problem_rows(problems: Iterable[tuple[str | None, Problem]]) -> pl.DataFrame:
    return PROBLEMS.from_rows(
        {"student": student, **asdict(problem), "code": problem.code.value} for student, problem in problems
    )


def problem_lines(problems: pl.DataFrame) -> list[str]:
    """Rows of `problems` in words, each after its place."""
    rows = problems.select("student", "code", "message", "file", "line").iter_rows()
    return [Problem(*problem).describe(student) for student, *problem in rows]


def failed(workshop: str, student: str, files: Sequence[RawFile], error: str | TinkertraceError) -> Tables:
    """The tables of a student of whom nothing could be used."""
    code = Code.RECORDING_FAILED
    if isinstance(error, UnreadableError) and error.code.effect is Effect.FAILED:
        code = error.code
    tables = {
        RECORDINGS: RECORDINGS.from_rows([{"status": Status.FAILED.value, "reason": str(error)}]),
        PROBLEMS: problem_rows([(student, Problem(code, str(error)))]),
        FILES: file_rows(files, {file.file for file in files if not file.reason}, {}),
    }
    return of_student(workshop, student, tables)


def of_student(workshop: str, student: str, tables: Tables) -> Tables:
    return {table: table.conform(rows, workshop=workshop, student=student) for table, rows in tables.items()}
