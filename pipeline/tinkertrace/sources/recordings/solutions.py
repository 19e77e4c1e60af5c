"""Reads a workshop's accepted programs: `solutions/<task>.llsp3`, or the files in `solutions/<task>/`."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from tinkertrace.errors import Problem, UnreadableError
from tinkertrace.names import Names, word_key
from tinkertrace.program.blocks import encode_program
from tinkertrace.program.project import read_project
from tinkertrace.program.scripts import scripts_of
from tinkertrace.sources.files import RawFile
from tinkertrace.sources.recordings.streams import of_kind, read_each
from tinkertrace.sources.recordings.workshop import SOLUTIONS_FOLDER
from tinkertrace_schemas.actions import SOLUTIONS
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import FileKind

_LISTED_TASKS = 10
_PREFIX = re.compile(r"(?i)^(?:task[ _-]*)?0*(?=.)")


def read_solutions(files: Sequence[RawFile], tasks: Iterable[str]) -> tuple[pl.DataFrame, list[Problem]]:
    """Rows of `solutions`, with tasks spelled as in `tasks`, and a problem for each file that has none."""
    known = list(tasks)

    def read(file: RawFile) -> tuple[dict[str, str], list[Problem]]:
        task, program = _task(file.file, known), read_project(file.content).program
        if not scripts_of(program):
            raise UnreadableError(
                Code.EMPTY_SOLUTION, "it has no block under a start block, so it solves nothing. Save it again."
            )
        return {"task": task, "file": file.file, "program": encode_program(program)}, []

    problems: list[Problem] = []
    return SOLUTIONS.from_rows(read_each(of_kind(files, FileKind.SOLUTION), read, problems).values()), problems


def _task(file: str, tasks: Sequence[str]) -> str:
    parts = file.split("/")
    name, *below = parts[[word_key(part) for part in parts].index(SOLUTIONS_FOLDER) + 1 :]
    name = name if below else name.rpartition(".")[0]
    # The report calls the task 1 "Task 1".
    found = Names(tasks).matches(name) or [task for task in tasks if _plain(task) == _plain(name)]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(tasks[:_LISTED_TASKS]) + ", ..." * (len(tasks) > _LISTED_TASKS)
    raise UnreadableError(
        Code.UNMATCHED_SOLUTION,
        f"it is named for no task of the workshop, so it is not used. The tasks are: {listed or 'none'}. "
        "Name it, or its folder in solutions, as its task.",
    )


def _plain(task: str) -> str:
    return "".join(_PREFIX.sub("", task.strip()).casefold().split())
