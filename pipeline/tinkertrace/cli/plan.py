"""`tinkertrace plan`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tinkertrace.cli.arguments import Workers
from tinkertrace.cli.terminal import progress_bars, shown
from tinkertrace.planning.assumptions import Assumptions, Outcome


def _option(name: str, text: str) -> Any:
    """Left out, an option is None, so that a pilot can fill it in."""
    return typer.Option(help=text, show_default=str(getattr(Assumptions, name)))


def plan(
    context: typer.Context,
    classes: Annotated[int | None, _option("classes", "The classes that you plan to record.")] = None,
    class_size: Annotated[int | None, _option("class_size", "Students in each class.")] = None,
    team_size: Annotated[int | None, _option("team_size", "Students at a laptop: 2 for pairs.")] = None,
    tasks: Annotated[int | None, _option("tasks", "Tasks, over all lessons.")] = None,
    actions: Annotated[int | None, _option("actions", "Actions at a laptop in a task.")] = None,
    states: Annotated[int | None, _option("states", "Kinds of action, such as Added Motor.")] = None,
    outcome: Annotated[
        Outcome | None,
        _option("outcome", "score; group (two within each class); or class (whole classes in two groups)."),
    ] = None,
    effect: Annotated[
        float | None, _option("effect", "The size of the link, in log-odds. 0.25 moves a step from 30% to 35%.")
    ] = None,
    steps: Annotated[int | None, _option("steps", "How many steps in each task have that link.")] = None,
    spread: Annotated[
        float | None, _option("spread", "How much students differ anyway: the SD of a step's log-odds.")
    ] = None,
    stated: Annotated[bool, typer.Option("--stated", help="You predict the steps and their direction.")] = False,
    pilot: Annotated[
        Path | None, typer.Option(metavar="STORE", help="Take the tasks, actions, states and spread from this store.")
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the power, as .svg, .png or .pdf.")] = None,
    replicates: Annotated[int | None, _option("replicates", "Simulated studies at each size.")] = None,
    seed: Annotated[int | None, _option("seed", "The same seed gives the same answer.")] = None,
    workers: Workers = None,
) -> None:
    """Simulate a planned study: its chance of finding an effect on how students work, and the students needed."""
    from tinkertrace.planning.power import WANTED_POWER
    from tinkertrace.steps.plan import plan_study

    with progress_bars() as progress:
        result = plan_study(progress=progress, **{k: v for k, v in context.params.items() if v is not None})
    used = result.assumptions
    between = "for each SD of the score" if used.outcome == "score" else "between the groups"
    print(f"Assumed: tasks {used.tasks}, actions {used.actions}, states {used.states}, spread {used.spread}.")
    print(f"  In each task, {used.steps} of the common steps differ by {used.effect} in log-odds {between}.")
    print(f"Power with {result.students} students: {result.reason or f'about {min(result.power, 0.99):.0%}.'}")
    if result.students_needed:
        needed = f"about {result.students_needed}, or {-(-result.students_needed // used.class_size)} of your classes"
    else:
        needed = f"more than {max(result.curve['students'], default=result.students)}"
    print(f"Students needed for {WANTED_POWER:.0%}: {needed}.")
    if chart:
        print(f"Chart: {shown(chart)}")
