"""Says of each recording whether it is complete, and if not, why."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from tinkertrace.sources.recordings.listing import STREAM_COUNTS, STREAMS
from tinkertrace.sources.recordings.settings import Settings
from tinkertrace.sources.source import Tables
from tinkertrace.tables.scores import scored_students
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.problems import Code, Effect, codes_with
from tinkertrace_schemas.recordings import FILES, PROBLEMS, RECORDINGS, SCORES
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK, Action, FileKind, Status

_LISTED_TASKS = 5


def with_status(tables: Tables, settings: Settings) -> pl.DataFrame:
    recordings, actions, problems = tables[RECORDINGS], tables[ACTIONS], tables[PROBLEMS]
    own_files = tables[FILES].select("student", "file")
    lost_files = problems.filter(pl.col("code").is_in(codes_with(Effect.LOSS))).join(
        own_files, ["student", "file"], "semi"
    )
    scored = scored_students(tables[SCORES])
    tasks = [task for task in actions["task"].drop_nulls().unique(maintain_order=True) if task != WHOLE_RECORDING_TASK]
    own_problems: dict[str, list[tuple[Effect, str | None]]] = defaultdict(list)
    for student, code, cause in problems.select("student", "code", "cause").iter_rows():
        own_problems[student].append((Code(code).effect, cause))
    done = dict(actions.group_by("student").agg(pl.col("task").drop_nulls().unique()).iter_rows())
    runners = set(actions.filter(action=Action.RUN.value)["student"])
    lost = dict(lost_files.group_by("student").agg(pl.col("file").n_unique()).iter_rows())
    rows = []
    for row in recordings.with_columns(pl.col(pl.Int64).fill_null(0), pl.col(pl.Boolean).fill_null(False)).to_dicts():
        student = row["student"]
        effects = {effect for effect, _ in own_problems[student]}
        # With a wrong clock, nobody knows which tasks the actions were in.
        missed = [task for task in tasks if task not in done.get(student, ()) and Effect.MISALIGNED not in effects]
        exclusion = settings.exclusion(student)
        row |= {
            "is_excluded": exclusion is not None,
            "has_gap": Effect.GAP in effects,
            "missed_task_count": len(missed),
            "problem_count": len(own_problems[student]),
        }
        if row["status"] != Status.FAILED:
            # With runs in the log, screenshots are not needed.
            absent = [kind for kind, count in STREAM_COUNTS.items() if not row[count]]
            lacks = [
                f"no {STREAMS[kind]}" for kind in absent if kind is not FileKind.SCREENSHOT or student not in runners
            ]
            lacks += _lacks(row, own_problems[student], lost.get(student, 0), missed)
            lacks += ["no score"] * bool(scored and student not in scored)
            row |= {
                "is_misaligned": row["is_misaligned"] or Effect.MISALIGNED in effects,
                "status": str(Status.PARTIAL if lacks else Status.COMPLETE),
                "reason": "; ".join(filter(None, [exclusion, *lacks])) or None,
            }
        rows.append(row)
    return RECORDINGS.from_rows(rows)


def _lacks(
    row: dict[str, Any], problems: list[tuple[Effect, str | None]], lost_count: int, missed: list[str]
) -> Iterator[str]:
    yield from (cause for effect, cause in problems if cause and effect not in (Effect.NONE, Effect.LOSS))
    if row["is_misaligned"]:
        yield "the settings do not fit the screenshots, so runs are missed"
    if row["unknown_click_count"] and row["screenshot_count"]:
        yield f"{row['unknown_click_count']} click(s) that no screenshot could judge"
    if lost_count:
        yield f"{lost_count} file(s) unreadable, in whole or in part"
    if missed:
        yield f"missed task(s) {', '.join(missed[:_LISTED_TASKS])}{' and more' * (len(missed) > _LISTED_TASKS)}"
