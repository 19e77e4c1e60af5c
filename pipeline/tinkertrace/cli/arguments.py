"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Workshops = Annotated[
    list[Path],
    typer.Argument(
        metavar="WORKSHOP...", help="A lesson's folder, or a log. raw/* names all that are in the folder raw."
    ),
]
StorePath = Annotated[Path, typer.Argument(metavar="STORE", help="The folder that `run` or `ingest` wrote.")]
OutStore = Annotated[
    Path, typer.Option("--out", metavar="STORE", help="The folder for all results. It is made if needed.")
]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The time zone, such as Europe/Zagreb, for files that do not state one."),
]
Force = Annotated[bool, typer.Option("--force", help="Redo the work even where nothing changed.")]
Replace = Annotated[
    bool, typer.Option("--replace", help="Accept a workshop although some of its stored data is lost by that.")
]
Workers = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes to use. [default: one per core]")]
Seed = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The same seed gives the same results. [default: 0]")
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results, made if needed.")]
ResultFormat = Annotated[str, typer.Option(metavar="F", help="The format of the results: parquet or csv.")]
ScoresFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table with `student` and any of score, pre, post, group, class, person."),
]


def column_option(meaning: str) -> Any:
    """An option that names a column of the user's table."""
    return typer.Option(metavar="COLUMN", help=meaning)


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, and the switches that are on, so that the others keep their defaults."""
    return {name: value for name, value in options.items() if value not in (None, []) and value is not False}
