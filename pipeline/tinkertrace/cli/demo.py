"""`tinkertrace demo`."""

from pathlib import Path
from typing import Annotated

import typer

from tinkertrace.cli.live import play_demo
from tinkertrace.cli.run import run_and_show
from tinkertrace.cli.terminal import progress_bars
from tinkertrace.simulate.plan import Plan


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = Path("tinkertrace-demo"),
    students: Annotated[int, typer.Option(help="Students, over all workshops.")] = Plan.students,
    tasks: Annotated[int, typer.Option(help="Tasks in each workshop.")] = Plan.tasks,
    minutes: Annotated[float, typer.Option(help="The length of a workshop.")] = Plan.minutes,
    workshops: Annotated[int, typer.Option(help="Workshops, a week apart.")] = Plan.workshops,
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives other students.")] = Plan.seed,
    raw_only: Annotated[
        bool, typer.Option("--raw-only", help="Write the recordings, and leave the rest to you.")
    ] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Instead, play a lesson to the teacher's page. It keeps no files.")
    ] = False,
) -> None:
    """Simulate a study into DIR/raw, run everything into DIR/store, and print the findings.

    The paper's size is --students 97 --tasks 6 --minutes 90, which writes about 2 GB.
    """
    if live:
        play_demo(seed)
        return
    from tinkertrace.steps.demo import STORE, simulate_demo
    from tinkertrace.workers import start_workers

    plan = Plan(students, tasks, minutes, workshops, seed, solutions=True)
    print(f"Simulating {students} students into {folder / 'raw'}. None of this is real data.", flush=True)
    with start_workers(None):
        with progress_bars() as progress:
            simulated = simulate_demo(folder, plan, progress)
        if not raw_only:
            run_and_show(simulated, folder / STORE, show=str, seed=seed)
