"""`tinkertrace diff`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from tinkertrace.cli.terminal import harmless


def diff(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier LEGO or Scratch project file.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later one.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects keyed like `actions`.")] = False,
) -> None:
    """Show the actions between two project files."""
    import msgspec

    from tinkertrace.program import diff_files
    from tinkertrace.program.diff import detail_of

    comparison = diff_files(before, after)
    edits = msgspec.to_builtins(comparison.edits)
    if not comparison.is_same_project:
        print("These are different projects, not two saves of one.", file=sys.stderr)
    if as_json:
        print(json.dumps([{"seq": seq, **edit} for seq, edit in enumerate(edits)], indent=2))
        return
    line = "{action:8}  {root_category:9}  {root_opcode}  {detail}  ({scope})"
    print("\n".join(harmless(line.format(**edit, detail=detail_of(edit))) for edit in edits) or "No change.")
    if len(edits) > 1:
        print(f"{len(edits)} actions: the shortest list that explains the change. Their order is inferred.")
