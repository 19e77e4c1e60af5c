"""Whose work to replay: the student who was named, or the one who took a step most often."""

from dataclasses import dataclass

import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.replay.examples import find_examples
from tinkertrace.store.store import Store
from tinkertrace.store.students import find_student, find_workshops
from tinkertrace.study.cohort import load_study
from tinkertrace.study.study import vocabulary_of
from tinkertrace.tables.coding import spelled
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.recordings import WORKSHOPS

_NO_EXAMPLES = ACTIONS.empty().select(*RECORDING, "task", "seq")


@dataclass(frozen=True)
class Choice:
    workshop: str
    student: str
    examples: pl.DataFrame


def choose(
    store: Store, student: str | None, *, workshop: str | None, study: str | None, task: str | None, step: str | None
) -> Choice:
    if step is None:
        if student is None:
            raise UsageError("Name a --student, or a --step of which to show examples.")
        return Choice(*find_student(store, student, workshop), _NO_EXAMPLES)
    if student is None:
        studies = (load_study(store, name) for name in store.studies([study] if study else None))
        examples = pl.concat(
            [_NO_EXAMPLES, *(find_examples(spelled(one.actions), one.vocabulary, step) for one in studies)]
        )
        examples = examples.filter(pl.col("workshop").is_in(find_workshops(store, workshop)))
    else:
        workshop, student = find_student(store, student, workshop)
        together = store.studies()[store.study_of(workshop)]
        actions = store.read(ACTIONS, [workshop]).filter(student=student)
        examples = find_examples(actions, vocabulary_of(store.read(WORKSHOPS, together)), step)
    examples = examples if task is None else examples.filter(task=task)
    if examples.is_empty():
        who = "No analysed student took" if student is None else f"{student} never took"
        where = "" if task is None else f" in task {task}"
        raise UsageError(f"{who} the step {step}{where}. Check it against the report's words.")
    workshop, student, _ = by_student(examples).row(0)
    return Choice(workshop, student, examples)


def by_student(examples: pl.DataFrame) -> pl.DataFrame:
    """Each recording with the `seq` of its examples, those with most first."""
    numbers = examples.group_by(RECORDING, maintain_order=True).agg("seq")
    return numbers.sort(pl.col("seq").list.len(), descending=True, maintain_order=True)
