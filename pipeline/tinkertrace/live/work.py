"""How far a laptop has come in its task."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from tinkertrace.live.recording import Recording
from tinkertrace.live.tasks import Tasks
from tinkertrace.program.blocks import Program
from tinkertrace.program.scripts import scripts_of
from tinkertrace.program.similarity import Comparison
from tinkertrace.program.stretches import Act, are_progress


class _Period(NamedTuple):
    start_s: float
    end_s: float
    task: str | None


class _Measured(NamedTuple):
    program: Program
    scripts_key: int
    size: int
    comparison: Comparison | None


@dataclass(frozen=True)
class Work:
    task: str | None
    """None before the first task, and between two."""
    since_s: float = 0
    """The last progress, or else the start of this stay in the task."""
    tries_s: Sequence[float] = ()
    """The actions since then."""
    was_solved: bool = False
    program: Program = field(default_factory=dict)
    comparison: Comparison | None = None
    """With the closest solution, if the task has one."""


class WorkMeter:
    """One recording under one reading of the class's files. Each save is compared with the solutions once."""

    def __init__(self, recording: Recording, tasks: Tasks) -> None:
        self.recording, self.tasks, self._own = recording, tasks, recording.periods
        self.periods = tasks.periods_of(recording)
        self._periods = [
            _Period(start.timestamp(), end.timestamp(), task)
            for start, end, task in self.periods.select("start", "end", "task").iter_rows()
        ]
        self._measured: dict[tuple[str, str | None], _Measured] = {}
        self._last: tuple[pl.DataFrame, _Period, Work] | None = None

    def holds_for(self, recording: Recording, tasks: Tasks) -> bool:
        if self.recording is not recording or self.tasks is not tasks:
            return False
        earlier, self._own = self._own, recording.periods
        return earlier is self._own or self.periods.equals(tasks.periods_of(recording))

    def at(self, now_s: float) -> Work:
        period = self._period_at(now_s)
        if not self._last or self._last[0] is not self.recording.actions or self._last[1] != period:
            self._last = self.recording.actions, period, self._work(period)
        return self._last[2]

    def _period_at(self, now_s: float) -> _Period:
        """The time outside the tasks is judged as a task with no solution."""
        index = bisect_right(self._periods, now_s, key=lambda period: period.start_s) - 1
        if index < 0:
            return _Period(0, math.inf, None)
        period = self._periods[index]
        return period if now_s <= period.end_s else _Period(period.end_s, math.inf, None)

    def _work(self, period: _Period) -> Work:
        recording, task = self.recording, period.task
        stays = [one for one in self._periods if one.task == task] or [period]
        times_s = recording.actions["timestamp"].to_physical() / 1e6
        acts, latest = [], None
        for start_s, end_s, _ in stays:
            stay = slice(times_s.search_sorted(start_s, "left"), times_s.search_sorted(end_s, "left"))
            files = recording.actions["snapshot_after"][stay].to_list()
            for time_s, file in zip(times_s[stay].to_list(), files, strict=True):
                if file is None:
                    acts.append(Act(time_s))
                    continue
                latest = self._measure(file, task)
                similarity = latest.comparison.similarity if latest.comparison else None
                acts.append(Act(time_s, latest.scripts_key, latest.size, similarity))
        gains_s = [act.time_s for act, is_gain in zip(acts, are_progress(acts), strict=True) if is_gain]
        since_s = max(period.start_s, recording.start_us / 1e6, *gains_s[-1:])
        tries_s = [act.time_s for act in acts if act.time_s > since_s]
        if latest:
            was_solved = any(act.similarity == 1 for act in acts)
            return Work(task, since_s, tries_s, was_solved, latest.program, latest.comparison)
        program = recording.memory.program(recording.last_save) if recording.last_save else {}
        return Work(task, since_s, tries_s, program=program)

    def _measure(self, file: str, task: str | None) -> _Measured:
        program, known = self.recording.memory.program(file), self._measured.get((file, task))
        if not known or known.program is not program:
            scripts = scripts_of(program)
            compared = [solution.compare(scripts) for solution in self.tasks.solutions.get(task or "", ())]
            size = sum(len(script.steps) for script in scripts)
            known = _Measured(program, hash(tuple(scripts)), size, max(compared, default=None))
            self._measured[file, task] = known
        return known
