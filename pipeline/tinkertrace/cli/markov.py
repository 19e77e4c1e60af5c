"""tinkertrace markov"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from tinkertrace.cli.arguments import OutFolder, ResultFormat, ScoresFile, Seed, column_option, given
from tinkertrace.cli.terminal import progress_bars, show_findings, shown
from tinkertrace.errors import UsageError

if TYPE_CHECKING:
    from tinkertrace.export.results_folder import TableResults
    from tinkertrace.sources.logs.settings import Ties

Separator = Annotated[str | None, typer.Option(metavar="TEXT", help="Splits a composite action's states.")]
TIES = typer.Option(metavar="HOW", help="Rows of equal order: refuse, rows (as listed) or merge (one action).")
TimeUnit = Annotated[
    str | None, typer.Option(metavar="UNIT", help="Of timestamps that are plain numbers: ms, s or min. [default: s]")
]
Patterns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=STEPS", help='Count and compare one, such as "Retry=run -> ...2 -> run"; may be repeated.'
    ),
]
Tasks = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this task; may be repeated.")]
Grouping = Annotated[
    str | None, typer.Option(metavar="HOW", help="score (top and bottom), median, or given (the `group` column).")
]
Fraction = Annotated[float | None, typer.Option(help="The share of students at each end. [default: 0.25]")]
WithinClass = Annotated[bool, typer.Option("--within-class", help="Form the groups within each class.")]
NoStrata = Annotated[
    bool, typer.Option("--no-strata", help="Ignore classes and workshops. Their differences can then pass for a link.")
]
CompleteOnly = Annotated[bool, typer.Option("--complete-only", help="Only students who did every analysed task.")]


def _count(meaning: str) -> Any:
    return typer.Option(metavar="N", help=meaning)


def markov(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per action: CSV, .xlsx, Parquet, JSON Lines.")],
    out: OutFolder,
    sequence_id: Annotated[list[str] | None, column_option("Whose action it is; may be repeated.")] = None,
    order: Annotated[str | None, column_option("Numbers or times; --order= takes the rows as they stand.")] = None,
    state: Annotated[list[str] | None, column_option("What was done; may be repeated to join columns.")] = None,
    group: Annotated[str | None, column_option("The groups to compare.")] = None,
    score: Annotated[str | None, column_option("The scores that form the groups.")] = None,
    strata: Annotated[str | None, column_option("What permutations stay within. [default: class]")] = None,
    task: Annotated[str | None, column_option("The task; each gets its own chains.")] = None,
    visit: Annotated[str | None, column_option("No transition crosses a change in it.")] = None,
    time: Annotated[str | None, column_option("When it was done, if --order names a count.")] = None,
    scores: ScoresFile = None,
    separator: Separator = None,
    ties: Annotated[str, TIES] = "refuse",
    time_unit: TimeUnit = None,
    only_task: Tasks = None,
    complete_only: CompleteOnly = False,
    only_group: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Compare only these given groups; repeat for each.")
    ] = None,
    grouping: Grouping = None,
    fraction: Fraction = None,
    within_class: WithinClass = False,
    no_strata: NoStrata = False,
    permutations: Annotated[int | None, _count("For the group comparison.")] = None,
    shuffles: Annotated[int | None, _count("For the order test and the early warning.")] = None,
    samples: Annotated[int | None, _count("Bootstrap resamples.")] = None,
    max_clusters: Annotated[int | None, _count("The most chains in a mixture.")] = None,
    starts: Annotated[int | None, _count("Random starts for each mixture.")] = None,
    steps: Annotated[list[int] | None, _count("A power of the chains to tabulate; may be repeated.")] = None,
    in_sample: Annotated[bool, typer.Option("--in-sample", help="The paper's in-sample, unsmoothed score.")] = False,
    student_matrices: Annotated[
        bool, typer.Option("--student-matrices", help="Each student's own matrix, even of a large table.")
    ] = False,
    pattern: Patterns = None,
    format: ResultFormat = "parquet",
    seed: Seed = None,
) -> None:
    """Run the Markov analyses on any long table of sequences.

    The columns sequence_id (or student), order (or timestamp), state (or action), group, score, class, task and visit
    are found by those names. An empty header, as in --score=, ignores one.
    """
    from tinkertrace.steps.markov import analyze_table

    columns = given(sequence_id=sequence_id, order=order, state=state, group=group, score=score)
    columns |= given(strata=strata, task=task, visit=visit, timestamp=time)
    options = given(tasks=only_task, grouping=grouping, fraction=fraction, permutations=permutations, seed=seed)
    options |= given(shuffles=shuffles, samples=samples, max_clusters=max_clusters, starts=starts, steps=steps)
    options |= given(groups=only_group, complete_only=complete_only, student_matrices=student_matrices)
    options |= given(patterns=pattern and _by_name(pattern), within_class=within_class, in_sample=in_sample)
    options |= {"stratify": not no_strata}
    with progress_bars() as progress:
        done = analyze_table(
            table, out, columns=columns, scores=scores, separator=separator, ties=cast("Ties", ties), format=format,
            time_unit=time_unit, workers=1, progress=progress, **options,
        )  # fmt: skip
    show_table_results(done)


def _by_name(patterns: list[str]) -> dict[str, str]:
    named = {name.strip(): steps for name, _, steps in (pattern.partition("=") for pattern in patterns)}
    if len(named) < len(patterns) or not all(name and steps for name, steps in named.items()):
        raise UsageError('Give each --pattern a name of its own, as in "Retry=run -> ...2 -> run".')
    return named


def show_table_results(done: "TableResults") -> None:
    """What was read comes first, so that a wrong column shows at once."""
    from tinkertrace.report.lines import analysed, finding_lines
    from tinkertrace.study.wording import counted

    study = done.results.study
    actions, states = counted(study.actions.height, "action"), counted(study.actions["action"].n_unique(), "state")
    read = f"Read {actions} by {analysed(study)}, in {states}."
    if scored := study.cohort["score"].count():
        read += f" {scored:,} of them have a score."
    show_findings([read, *(f"  {note}" for note in done.notes), *finding_lines(done.results.findings)])
    print(f"\nTables: {shown(done.report.parent)}\nReport: {shown(done.report)}")
