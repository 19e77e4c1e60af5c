"""Simulates a whole study: raw workshops with the truth beside them, or the true tables alone."""

from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.simulate.lesson import Step, attend, task_period
from tinkertrace.simulate.plan import SIMULATED_STUDY, Plan
from tinkertrace.simulate.project_file import iso_time, project_file
from tinkertrace.simulate.recorder import STREAMS, Recorder
from tinkertrace.simulate.solving import is_solved, solution_of
from tinkertrace.simulate.students import MAX_TEST_SCORE, Student, categories_of, enrol, strategy_of
from tinkertrace.workers import Progress, results, start_workers
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.recordings import RECORDINGS, SCORES, TASK_PERIODS, WORKSHOPS
from tinkertrace_schemas.vocabulary import Status

# Starting workers takes about as long as simulating this many minutes of one student.
_WORTH_WORKERS_MINUTES = 300
_SOLUTIONS = "solutions"

_Acted = tuple[pl.DataFrame, dict[int, int]]
"""A student's true actions, and when they first had each task solved."""


def simulate_study(
    folder: Path | str,
    plan: Plan | None = None,
    *,
    progress: Progress = lambda *_: None,
    **size: Any,
) -> list[Path]:
    """Writes workshops into `folder/raw` and what truly happened into `folder/truth`; returns the workshops' folders.

    `size` takes the fields of `Plan`, as in `simulate_study(folder, students=4, minutes=5)`.
    """
    plan = plan or Plan(**size)
    raw, truth = Path(folder, "raw"), Path(folder, "truth")
    if raw.exists() or truth.exists():
        raise UsageError(f"{Path(folder).name} already holds `raw` or `truth`. Choose another folder.")
    students = enrol(plan)
    actions, solved = [], []
    for student, (own, times) in zip(students, _act_all(plan, raw.absolute(), students, progress), strict=True):
        actions.append(own)
        solved += [(student.workshop, student.name, task, iso_time(time_ms)) for task, time_ms in times.items()]
    tables = _tables(plan, students, pl.concat(actions))
    truth.mkdir()
    workshops = tables[WORKSHOPS]["workshop"].to_list()
    for workshop in workshops:
        rows = {table: frame.filter(workshop=workshop) for table, frame in tables.items()}
        _write_workshop_files(raw / workshop, rows)
        _write_true_actions(truth / f"{workshop}.csv", rows[ACTIONS])
    if plan.solutions:
        pl.DataFrame(solved, ["workshop", "student", "task", "timestamp"], orient="row").write_csv(truth / "solved.csv")
        for workshop in workshops:
            (raw / workshop / _SOLUTIONS).mkdir()
            for task, name in _solution_files(plan).items():
                (raw / workshop / name).write_bytes(project_file(solution_of(task), f"Solution {task}", 0, 0))
    planted_transitions(plan).write_csv(truth / "planted.csv")
    leanings = [(student.workshop, student.name, round(student.leaning, 3)) for student in students]
    pl.DataFrame(leanings, ["workshop", "student", "leaning"], orient="row").write_csv(truth / "students.csv")
    return [raw / workshop for workshop in workshops]


def true_tables(plan: Plan | None = None, **size: Any) -> dict[Table, pl.DataFrame]:
    """ACTIONS, TASK_PERIODS, SCORES, RECORDINGS and WORKSHOPS of the same study, with no file written or named."""
    plan = plan or Plan(**size)
    students = enrol(plan)
    return _tables(plan, students, pl.concat(own for own, _ in _act_all(plan, None, students, lambda *_: None)))


def planted_transitions(plan: Plan) -> pl.DataFrame:
    """For each task, the transition that its strategy makes more likely, and in which group."""
    strategies = {str(task): strategy_of(task) for task in range(1, plan.tasks + 1)}
    rows = [(task, strategy.name, *strategy.transition, strategy.group) for task, strategy in strategies.items()]
    return pl.DataFrame(rows, ["task", "strategy", "from_state", "to_state", "group"], orient="row")


def written_paths(plan: Plan) -> set[str]:
    """The folders and files that `simulate_study` makes, single screenshots and snapshots aside."""
    paths = {"raw", "truth", "truth/planted.csv", "truth/students.csv", *["truth/solved.csv"] * plan.solutions}
    for student in enrol(plan):
        inside = (
            "workshop.toml",
            "scores.csv",
            "tasks.csv",
            student.name,
            *(f"{student.name}/{name}" for name in STREAMS),
            *(_SOLUTIONS, *_solution_files(plan).values()) * plan.solutions,
        )
        paths |= {f"truth/{student.workshop}.csv", f"raw/{student.workshop}"}
        paths |= {f"raw/{student.workshop}/{name}" for name in inside}
    return paths


def _solution_files(plan: Plan) -> dict[int, str]:
    return {task: f"{_SOLUTIONS}/{task}.llsp3" for task in range(1, plan.tasks + 1)}


def _act_all(plan: Plan, raw: Path | None, students: list[Student], progress: Progress) -> list[_Acted]:
    with start_workers(0 if plan.students * plan.minutes < _WORTH_WORKERS_MINUTES else None) as pool:
        return results([pool.submit(_act, plan, raw, student) for student in students], "Simulating students", progress)


def _act(plan: Plan, raw: Path | None, student: Student) -> _Acted:
    """With a folder, the recording is written too."""
    recorder = Recorder(raw / student.workshop / student.name, student.seed) if raw else None
    rows: list[dict[str, Any]] = []
    solved: dict[int, int] = {}
    for step in attend(student, plan):
        if plan.solutions and is_solved(step.stacks, step.task):
            solved.setdefault(step.task, step.time_ms)
        if recorder:
            recorder.record(step)
        if step.gesture:
            rows.append({"workshop": student.workshop, "student": student.name, "seq": len(rows), **_row(step)})
    if recorder:
        recorder.finish()
    return ACTIONS.from_rows(rows), solved


def _row(step: Step) -> dict[str, Any]:
    gesture = step.gesture
    assert gesture
    root = gesture.blocks[0] if gesture.blocks else None
    return {
        "task": str(step.task),
        "visit": step.task,
        "timestamp": step.time_ms * 1000,
        "action": gesture.action.value,
        "root_block_id": root and root.id,
        "root_opcode": root and root.kind.opcode,
        "root_category": root and root.kind.category,
        "block_ids": [block.id for block in gesture.blocks],
        "categories": list(dict.fromkeys(block.kind.category for block in gesture.blocks)),
        "block_count": len(gesture.blocks),
        "scope": gesture.scope and gesture.scope.value,
        "field": gesture.parameter and gesture.parameter.name,
        "old_value": gesture.old_value,
        "new_value": gesture.new_value,
        "is_inferred": False,
    }


def _tables(plan: Plan, students: list[Student], actions: pl.DataFrame) -> dict[Table, pl.DataFrame]:
    periods, scores = [], []
    for student in students:
        who = {"workshop": student.workshop, "student": student.name}
        scores.append({**who, "score": float(student.score), "pre": float(student.pre), "post": float(student.post)})
        for task in range(1, plan.tasks + 1):
            start_ms, end_ms = task_period(student, plan, task)
            when = {"start": start_ms * 1000, "end": end_ms * 1000}
            periods.append({**who, "task": str(task), "visit": task, **when, "categories": list(categories_of(task))})
    task_periods = TASK_PERIODS.from_rows(periods)
    key = ("workshop", "student")
    recordings = (
        task_periods.group_by(key, maintain_order=True)
        .agg(pl.min("start"), pl.max("end"))
        .join(actions.group_by(key).len("action_count"), on=key, how="left", maintain_order="left")
    )
    recordings = RECORDINGS.conform(recordings, status=Status.COMPLETE.value)
    dates = recordings.group_by("workshop", maintain_order=True).agg(date=pl.min("start").dt.date())
    return {
        ACTIONS: actions,
        TASK_PERIODS: task_periods,
        SCORES: SCORES.from_rows(scores),
        RECORDINGS: recordings.with_columns(pl.col(pl.Boolean).fill_null(False), pl.col(pl.Int64).fill_null(0)),
        WORKSHOPS: WORKSHOPS.conform(
            dates,
            study=SIMULATED_STUDY,
            max_score=MAX_TEST_SCORE,
            is_merged=True,
            is_simulated=True,
            source="recordings",
            times="utc",
        ),
    }


def _write_workshop_files(folder: Path, tables: dict[Table, pl.DataFrame]) -> None:
    settings = f'study = "{SIMULATED_STUDY}"\ndate = {tables[WORKSHOPS]["date"][0]}\nmax_score = {MAX_TEST_SCORE}\n'
    (folder / "workshop.toml").write_text(f"{settings}simulated = true\n", encoding="utf-8", newline="\n")
    tables[SCORES].select("student", pl.col("score", "pre", "post").cast(pl.Int64)).write_csv(folder / "scores.csv")
    tasks = tables[TASK_PERIODS].unique("task", maintain_order=True)
    tasks.select("task", _iso("start"), _iso("end"), pl.col("categories").list.join(" ")).write_csv(
        folder / "tasks.csv"
    )


def _write_true_actions(path: Path, actions: pl.DataFrame) -> None:
    block_ids = pl.Series(
        [msgspec.json.encode(ids).decode() for ids in actions["block_ids"].to_list()], dtype=pl.String
    )
    columns = ("action", "root_block_id", "root_opcode")
    actions.select("student", _iso("timestamp"), *columns, block_ids.alias("block_ids"), "task").write_csv(path)


def _iso(column: str) -> pl.Expr:
    return pl.col(column).dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ")
