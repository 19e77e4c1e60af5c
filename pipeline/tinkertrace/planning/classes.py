"""Simulated classes whose steps go with an outcome, working on made-up tasks or on those of a pilot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.markov import Sequences, Step
from tinkertrace.markov.arrays import Floats, Ints, ratio
from tinkertrace.planning.assumptions import LIMITS, Assumptions

# Classes differ in their habits by this share of the students' spread.
CLASS_SPREAD = 0.3
LENGTH_SPREAD = 0.35


@dataclass(frozen=True)
class Pilot:
    """For each task, its transition counts among the commonest states."""

    counts: Sequence[Floats]
    actions: int
    spread: float

    @classmethod
    def of(cls, sequences: Sequences) -> "Pilot":
        tasks = [own for _, own in sequences.roots.by_task() if np.count_nonzero(own.lengths) > 2]
        if not tasks or len(sequences.states) < LIMITS["states"][0]:
            raise UsageError("The pilot needs three kinds of action, and a task that three students worked on.")
        common = np.argsort(-np.bincount(sequences.roots.codes))[: LIMITS["states"][1]]
        tables, excess, scale = [], 0.0, 0.0
        for task in tasks:
            cells, counts = task.links.cells, task.counts().toarray()
            table = np.zeros((len(task.states),) * 2)
            table[cells.sources, cells.targets] = totals = counts.sum(axis=0)
            tables.append(table[np.ix_(common, common)])
            # A count's variance is v + spread² v², where v is what chance alone gives. Long logs are damped.
            chain, exits = totals / cells.row_totals(totals)[cells.rows], cells.row_totals(counts)[:, cells.rows]
            chance = exits * chain * (1 - chain)
            excess += (((counts - exits * chain) ** 2 - chance) / (1 + chance / 4) ** 2).sum()
            scale += ((chance / (1 + chance / 4)) ** 2).sum()
        actions = np.median(np.concatenate([task.actions[task.lengths > 0] for task in tasks]))
        spread = np.clip(excess / max(scale, 1e-9), 0, 25) ** 0.5
        return cls(tables, int(np.clip(actions, *LIMITS["actions"])), round(float(spread), 2))


def simulate(
    plan: Assumptions, laptops: int, pilot: Pilot | None, random: np.random.Generator
) -> tuple[pl.DataFrame, list[Step]]:
    """A row per action, with the `outcome` and the `class`; and the steps that go with a higher score or group `a`."""
    school_class = np.arange(laptops) // plan.laptops
    arm = (school_class if plan.outcome == "class" else np.arange(laptops)) % 2
    dose = random.normal(size=laptops) if plan.outcome == "score" else 0.5 - arm
    frames, steps = [], []
    for task in range(plan.tasks):
        counts = pilot.counts[task % len(pilot.counts)] + 1e-3 if pilot else _made_up(plan.states, random)
        # Of common steps that are not foregone: nobody would plan a study around others.
        chance = (counts * (1 - ratio(counts, counts.sum(axis=1, keepdims=True)))).ravel()
        linked = random.choice(counts.size, min(plan.steps, counts.size), replace=False, p=chance / chance.sum())
        signs = random.choice([-1, 1], len(linked))
        logits = plan.spread * random.standard_normal((laptops, counts.size), np.float32)
        logits += CLASS_SPREAD * plan.spread * random.normal(size=(school_class[-1] + 1, counts.size))[school_class]
        logits[:, linked] += plan.effect * dose[:, None] * signs
        lengths = np.maximum(random.lognormal(np.log(plan.actions), LENGTH_SPREAD, laptops), 2).astype(int)
        frames.append(
            _walk(counts * np.exp(logits).reshape(-1, *counts.shape), lengths, random).with_columns(task=task)
        )
        for cell, sign in zip(linked.tolist(), signs.tolist(), strict=True):
            steps.append(Step(str(cell // len(counts)), str(cell % len(counts)), sign, task))
    frame = pl.concat(frames).sort("sequence_id", maintain_order=True)
    outcome = pl.Series(dose) if plan.outcome == "score" else pl.Series(["a", "b"]).gather(arm)
    students = pl.DataFrame({"outcome": outcome, "class": school_class})
    return frame.hstack(students[frame["sequence_id"]]).with_row_index("order"), steps


def _made_up(states: int, random: np.random.Generator) -> Floats:
    """Relative transition counts, with common and rare states as in real logs."""
    popularity = 1 / np.arange(1, states + 1)
    return np.asarray(np.outer(popularity, popularity) * random.lognormal(0, 0.7, (states, states)))


def _walk(weights: Floats, lengths: Ints, random: np.random.Generator) -> pl.DataFrame:
    """Everybody has the same time for a task, so a longer log is a faster one."""
    students, size, _ = weights.shape
    bounds = weights.cumsum(axis=2).reshape(-1, size)
    # Each row's bounds lie above those of the row before, so that one search takes a step for every student.
    bounds = (bounds / bounds[:, -1:] + np.arange(len(bounds))[:, None]).ravel()
    first, states = size * np.arange(students), np.zeros((lengths.max() + 1, students), np.int16)
    for step, draws in enumerate(random.random((lengths.max(), students)) + first):
        states[step + 1] = bounds.searchsorted(draws + states[step]) % size
    student, place = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    return pl.DataFrame({"sequence_id": student, "time": place / lengths[student], "state": states[place + 1, student]})
