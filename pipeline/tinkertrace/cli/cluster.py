"""tinkertrace cluster"""

from pathlib import Path
from typing import Annotated

import typer

from tinkertrace.cli.arguments import OutFolder, ResultFormat, ScoresFile, Seed, given
from tinkertrace.cli.markov import TimeUnit, show_table_results
from tinkertrace.cli.terminal import progress_bars
from tinkertrace.errors import UsageError

Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=HEADER", help="A column with another header, as in student=pupil; score= ignores one."),
]


def cluster(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per event: CSV, .xlsx, Parquet, JSON Lines.")],
    out: OutFolder,
    scores: ScoresFile = None,
    column: Columns = None,
    time_unit: TimeUnit = None,
    max_score: Annotated[float | None, typer.Option(help="Leaves perfect pre-tests out of the outcome test.")] = None,
    feature_set: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this set, such as FOAC_f; may be repeated.")
    ] = None,
    validated_sets: Annotated[
        int | None, typer.Option(metavar="N", help="Learn and test rules for so many of the best sets. [default: 4]")
    ] = None,
    k: Annotated[int | None, typer.Option("--k", metavar="N", help="The number of clusters, if you know it.")] = None,
    max_k: Annotated[int | None, typer.Option(metavar="N", help="The most clusters to try.")] = None,
    lowest_k: Annotated[bool, typer.Option("--lowest-k", help="The paper's k, even if it merges groups.")] = False,
    pause_seconds: Annotated[float | None, typer.Option(help="A longer gap is a pause.")] = None,
    min_events: Annotated[int | None, typer.Option(metavar="N", help="Students with fewer are not clustered.")] = None,
    format: ResultFormat = "parquet",
    seed: Seed = None,
) -> None:
    """Discover ways of working in any table of action events, and save a model that recognises them.

    TABLE has student, timestamp, and one or more of family, outcome, action and component. It may also hold score,
    or pre and post, and class.
    """
    from tinkertrace.steps.cluster import cluster_table

    options = given(feature_sets=feature_set, k=k, max_k=max_k, pause_seconds=pause_seconds, min_events=min_events)
    options |= given(
        validated_sets=validated_sets, lowest_k=lowest_k, seed=seed, max_score=max_score, time_unit=time_unit
    )
    columns = named_columns(column)
    with progress_bars() as progress:
        done = cluster_table(
            table, out, scores=scores, columns=columns, format=format, workers=1, progress=progress, **options
        )
    show_table_results(done)


def named_columns(pairs: list[str] | None) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for name, sign, header in (pair.partition("=") for pair in pairs or ()):
        if not sign:
            raise UsageError("Write --column as NAME=HEADER, such as --column student=pupil.")
        named.setdefault(name.strip().lower(), []).append(header.strip())
    return named
