"""tinkertrace analyze"""

from typing import Annotated

import typer

from tinkertrace.cli.arguments import Force, Seed, StorePath, Workers, given
from tinkertrace.cli.markov import CompleteOnly, Fraction, Grouping, NoStrata, Tasks, WithinClass
from tinkertrace.cli.terminal import progress_bars, show_findings


def analyze(
    store: StorePath,
    study: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this study; may be repeated.")] = None,
    task: Tasks = None,
    complete_only: CompleteOnly = False,
    grouping: Grouping = None,
    fraction: Fraction = None,
    within_class: WithinClass = False,
    no_strata: NoStrata = False,
    permutations: Annotated[int | None, typer.Option(metavar="N", help="Draws for each test.")] = None,
    seed: Seed = None,
    force: Force = False,
    workers: Workers = None,
) -> None:
    """Fit each study's analyses into STORE/models, and print the findings.

    These and further options can be kept in STORE/analysis.toml, which `run` and Airflow read too.
    """
    from tinkertrace.steps.analyze import analyze
    from tinkertrace.steps.report import findings

    options = given(tasks=task, grouping=grouping, fraction=fraction, permutations=permutations, seed=seed)
    options |= given(within_class=within_class, complete_only=complete_only)
    options |= {"stratify": False} if no_strata else {}
    with progress_bars() as progress:
        fits = analyze(store, studies=study, force=force, workers=workers, progress=progress, **options)
    show_findings(findings(store, [fit.study for fit in fits]))
    for fit in fits:
        print(f'Models of study "{fit.study}" {"fitted" if fit.is_new else "are up to date"}.')
    if not fits:
        print("The store holds no workshop yet. Run `tinkertrace ingest` first.")
