"""What became of a workshop that was to be ingested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

import polars as pl
from polars.exceptions import PanicException

from tinkertrace.errors import TinkertraceError, describe_error
from tinkertrace.names import printable
from tinkertrace.sources.accounting import problem_lines
from tinkertrace.store.store import Store
from tinkertrace_schemas.problems import Effect, codes_with
from tinkertrace_schemas.recordings import FILES, PROBLEMS, RECORDINGS
from tinkertrace_schemas.vocabulary import FileKind, FileOutcome, Status

T = TypeVar("T")

LISTED = 10
_PER_FILE = 5


class State(StrEnum):
    PUBLISHED = "published"
    UNCHANGED = "unchanged"
    STAGED = "validated"
    REFUSED = "not published"
    FORGOTTEN = "forgotten"
    SKIPPED = "skipped, as it is not a workshop"
    WAITING = "left for the next run, as its files have just changed and may still be being copied"


@dataclass(frozen=True)
class Outcome:
    """A small summary: of failures and problems it lists only the first few."""

    workshop: str
    state: State
    error: str | None = None
    student_count: int = 0
    partial_count: int = 0
    failed_count: int = 0
    action_count: int = 0
    failures: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    may_pass: bool = False
    """True if the error is no fault of the data, so that another try may succeed."""
    unread: list[str] = field(default_factory=list)
    """The students who have files of a kind of which nothing could be read, though the rest could."""
    notes: list[str] = field(default_factory=list)
    """What the store made of it: a former name, or students who were recognised as forgotten."""

    @property
    def has_failed(self) -> bool:
        return self.state == State.REFUSED or self.failed_count > 0

    def describe(self) -> str:
        if self.error:
            return f"{self.workshop}: {self.state}. Stored data is unchanged.\n  {self.error}"
        if not self.student_count:
            return f"{self.workshop}: {self.state}."
        complete_count = self.student_count - self.partial_count - self.failed_count
        lines = [
            f"{self.workshop}: {self.state}. {self.action_count:,} actions from {self.student_count:,} recording(s): "
            f"{complete_count} complete, {self.partial_count} partial, {self.failed_count} failed.",
            *_listing(self.failures, self.failed_count, RECORDINGS.name),
            *(f"  {line}" for line in (*self.unread, *self.notes)),
        ]
        if self.state == State.PUBLISHED:
            lines += self.problems
        return "\n".join(lines)


def guarded(workshop: str, work: Callable[[], T]) -> T | Outcome:
    """The result of `work`, or the workshop's refusal: whatever goes wrong with one never stops the others."""
    try:
        return work()
    except (Exception, PanicException) as error:
        cause, may_pass = describe_error(error), not isinstance(error, TinkertraceError)
        return Outcome(workshop, State.REFUSED, error=printable(cause), may_pass=may_pass)


def outcome_of(store: Store, workshop: str, state: State, notes: Sequence[str] = ()) -> Outcome:
    """Summarise a workshop as it is stored."""
    publication = store.workshop(workshop)
    with publication.locked():
        recordings, problems, files = map(publication.read, (RECORDINGS, PROBLEMS, FILES))
    failed = recordings.filter(pl.col("status") == Status.FAILED.value)
    return Outcome(
        workshop,
        state,
        student_count=recordings.height,
        partial_count=recordings.filter(pl.col("status") == Status.PARTIAL.value).height,
        failed_count=failed.height,
        action_count=int(recordings["action_count"].sum()),
        failures=[f"{row['student']} failed: {row['reason']}" for row in failed.head(LISTED).iter_rows(named=True)],
        problems=describe_problems(problems, LISTED),
        unread=_unread(recordings, files),
        notes=list(notes),
    )


def _unread(recordings: pl.DataFrame, files: pl.DataFrame) -> list[str]:
    tried = files.filter(pl.col("outcome") != FileOutcome.SKIPPED.value, pl.col("kind") != FileKind.OTHER.value)
    lost = tried.filter((pl.col("outcome") == FileOutcome.PROBLEM.value).all().over("student", "kind"))
    wanted = recordings.filter(pl.col("status") == Status.PARTIAL.value, ~pl.col("is_excluded"))
    rows = wanted.join(lost, on="student", how="semi", maintain_order="left").head(LISTED).select("student", "reason")
    return [f"{student} may be left out of the analyses: {reason}" for student, reason in rows.iter_rows()]


def describe_problems(problems: pl.DataFrame, limit: int) -> list[str]:
    """One of each kind comes first, so that a hundred torn files do not hide a wrong clock."""
    # A failed recording's reason is its one problem, and is shown with its status.
    problems = problems.remove(pl.col("code").is_in(codes_with(Effect.FAILED)))
    few = problems.filter(pl.int_range(pl.len()).over("code", "file") < _PER_FILE)
    varied = few.sort(pl.int_range(pl.len()).over("code"), maintain_order=True).head(limit)
    return _listing(problem_lines(varied), problems.height, PROBLEMS.name)


def _listing(lines: list[str], count: int, table: str) -> list[str]:
    more = (
        [f"... and {count - len(lines):,} more, which ingestion lists in the `{table}` table"]
        if count > len(lines)
        else []
    )
    return [f"  {line}" for line in (*lines, *more)]
