"""The class's own files, as far as a lesson needs them: when each task is open, and its solutions."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from tinkertrace.errors import TinkertraceError
from tinkertrace.live.recording import Recording
from tinkertrace.program.blocks import decode_program
from tinkertrace.program.scripts import scripts_of
from tinkertrace.program.similarity import Solution
from tinkertrace.program.tolerance import Tolerance
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.class_files import ClassFiles
from tinkertrace.sources.recordings.clock import Clock
from tinkertrace.sources.recordings.streams import of_kind, workshop_date
from tinkertrace.sources.recordings.workshop import Folder
from tinkertrace.sources.source import Terms
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.recordings import TASK_PERIODS
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK, FileKind

_EVER, _NEVER = dt.datetime(1970, 1, 2, tzinfo=dt.UTC), dt.datetime(2200, 1, 1, tzinfo=dt.UTC)
_WHOLE = TASK_PERIODS.from_rows([{"task": WHOLE_RECORDING_TASK, "visit": 1, "start": _EVER, "end": _NEVER}])


class Tasks(NamedTuple):
    periods: dict[str, pl.DataFrame]
    """Of the students who keep no task log."""
    solutions: dict[str, list[Solution]]
    notices: list[str]

    def periods_of(self, recording: Recording) -> pl.DataFrame:
        """The last task goes on, as a lesson may overrun."""
        periods = recording.periods if recording.periods.height else self.periods.get(recording.student, _WHOLE)
        is_last = pl.col("visit") == pl.col("visit").max()
        return periods.with_columns(end=pl.when(is_last).then(pl.lit(_NEVER)).otherwise("end"))


def read_tasks_of_class(
    workshop: Folder, files: list[RawFile], named: Collection[str], tolerance: Tolerance, *, has_zone: bool
) -> Tasks:
    """`named` are the tasks of the laptops' own logs."""
    shared = ClassFiles(workshop, files, workshop.students, Terms())
    periods, notices = {}, []
    if of_kind(files, FileKind.TASK_LOG):
        clock = Clock(workshop.settings, day=workshop_date(workshop), has_zone=has_zone)
        try:
            found = shared.periods(clock, dict.fromkeys(workshop.students, _NEVER))
            clock.check()
            periods = {student: own for student, own in found.items() if own.height}
        except TinkertraceError as error:
            notices.append(str(error))
    # Neither a pupil who has not begun nor a task that nobody has opened yet is a fault.
    notices += [problem.describe() for student, problem in shared.problems if student is None]
    shared.problems.clear()
    tasks = {*named, *(task for own in periods.values() for task in own["task"])} or {WHOLE_RECORDING_TASK}
    solutions = defaultdict(list)
    for task, program in shared.solutions(sorted(tasks)).select("task", "program").iter_rows():
        solutions[task].append(Solution(scripts_of(decode_program(program)), tolerance))
    notices += [problem.describe() for _, problem in shared.problems if problem.code is not Code.UNMATCHED_SOLUTION]
    return Tasks(periods, dict(solutions), notices)
