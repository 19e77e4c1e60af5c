"""Measures the program after each edit, and compares it with its task's solutions."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
import polars as pl

from tinkertrace.program.blocks import DEFINITION_OPCODE, category, decode_program
from tinkertrace.program.scripts import Script, depth_of, scripts_of
from tinkertrace.program.similarity import Solution
from tinkertrace.program.tolerance import Tolerance
from tinkertrace.study.study import Study
from tinkertrace_schemas.actions import PROGRAMS, SOLUTIONS
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.progress import Construct

Solutions = dict[tuple[str, str], dict[str, list[Script]]]
"""By workshop and task, then by file."""
Measurer = Callable[[str], dict[str, Any]]

SAVE = [*RECORDING, "task", "snapshot_after"]
_FACTS: dict[str, type[pl.DataType] | pl.DataType] = {
    "program": pl.Int64,
    "script_blocks": pl.Int64,
    "loose_blocks": pl.Int64,
    "depth": pl.Int64,
    "constructs": pl.List(pl.String),
    "similarity": pl.Float64,
    "file": pl.String,
    "differences": pl.List(pl.String),
}
_BY_CATEGORY = {
    "Sensor": Construct.SENSOR,
    "Operator": Construct.OPERATOR,
    "Variable": Construct.VARIABLE,
    "My Block": Construct.MY_BLOCK,
}
_BY_WORD = {
    "_repeat": Construct.LOOP,
    "_forever": Construct.LOOP,
    "control_if": Construct.CONDITION,
    "_until": Construct.CONDITION,
    "broadcast": Construct.MESSAGE,
}


def read_solutions(study: Study) -> Solutions:
    solutions: Solutions = defaultdict(dict)
    for chunk in study.chunks(SOLUTIONS, ["workshop", "task", "file", "program"]):
        for workshop, task, file, program in chunk.iter_rows():
            solutions[workshop, task][file] = scripts_of(decode_program(program))
    return dict(solutions)


def measure_saves(study: Study, saves: pl.DataFrame, solutions: Solutions, tolerance: Tolerance) -> pl.DataFrame:
    """The facts of each save that is named. `program` is equal for equal scripts, and means nothing else."""
    frames = [pl.DataFrame(schema={**dict.fromkeys(SAVE, pl.String), **_FACTS})]

    @lru_cache(32)
    def measurer(workshop: str, task: str) -> Measurer:
        return _measurer(solutions.get((workshop, task), {}), tolerance)

    for chunk in study.chunks(PROGRAMS, [*RECORDING, "file", "program"]) if saves.height else ():
        named = chunk.rename({"file": "snapshot_after"}).join(saves, on=[*RECORDING, "snapshot_after"])
        rows = [measurer(*key)(text) for *key, text in named.select("workshop", "task", "program").iter_rows()]
        # Through JSON, since polars builds a column of Python lists ten times more slowly.
        frames += [named.select(SAVE).hstack(pl.read_json(msgspec.json.encode(rows), schema=_FACTS))] if rows else []
    return pl.concat(frames)


def _measurer(accepted: dict[str, list[Script]], tolerance: Tolerance) -> Measurer:
    solutions = {file: Solution(scripts, tolerance) for file, scripts in sorted(accepted.items())}

    @lru_cache(256)
    def facts_of(scripts: tuple[Script, ...]) -> dict[str, Any]:
        used = set(_constructs(frozenset([step[0] for script in scripts for step in script.steps])))
        if sum(script.steps[0][0] != DEFINITION_OPCODE for script in scripts) > 1:
            used.add(Construct.PARALLEL)
        facts = {
            "program": hash(scripts),
            "script_blocks": sum([len(script.steps) for script in scripts]),
            "depth": max(map(depth_of, scripts), default=0),
            "constructs": sorted(used),
        }
        if solutions:
            compared = {file: solution.compare(scripts) for file, solution in solutions.items()}
            file = max(compared, key=lambda file: compared[file].similarity)
            facts |= {"file": file, "similarity": compared[file].similarity, "differences": compared[file].differences}
        return facts

    def measure(text: str) -> dict[str, Any]:
        program = decode_program(text)
        facts = facts_of(tuple(scripts_of(program)))
        return {**facts, "loose_blocks": len(program) - facts["script_blocks"]}

    return measure


@lru_cache(4096)
def _constructs(opcodes: frozenset[str]) -> tuple[Construct, ...]:
    words = " ".join(opcodes).lower()
    found = [construct for word, construct in _BY_WORD.items() if word in words]
    return (*found, *filter(None, [_BY_CATEGORY.get(category(opcode)) for opcode in opcodes]))
