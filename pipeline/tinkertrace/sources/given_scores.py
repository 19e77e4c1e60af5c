"""The file of scores that the caller gives for a workshop that holds none."""

import os
from collections.abc import Sequence

from tinkertrace.names import printable
from tinkertrace.sources.files import RawFile, raw_file
from tinkertrace.sources.source import Workshop
from tinkertrace_schemas.vocabulary import FileKind


def with_given_scores(workshop: Workshop, files: Sequence[RawFile]) -> list[RawFile]:
    """The workshop's own `files`, and the caller's scores if none of them is. That file is known by its name alone."""
    if workshop.scores is None or any(file.kind is FileKind.SCORES and not file.reason for file in files):
        return list(files)
    path = workshop.scores
    others = [file for file in files if os.path.realpath(file.path) != os.path.realpath(path)]
    name = printable(path.name)
    if any(file.file == name for file in others):
        name = f"--scores {name}"
    return [*others, raw_file(name, str(path), path.stat(), FileKind.SCORES)]
