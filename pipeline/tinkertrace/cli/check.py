"""tinkertrace check"""

import typer

from tinkertrace.cli.arguments import ScoresFile, Timezone, Workers, Workshops
from tinkertrace.cli.terminal import harmless, progress_bars


def check(workshops: Workshops, timezone: Timezone = None, scores: ScoresFile = None, workers: Workers = None) -> None:
    """Say what each workshop or log holds, and what will go wrong or spoil an analysis. Writes nothing."""
    from tinkertrace.cli.check_lines import describe
    from tinkertrace.steps.check import check

    with progress_bars() as progress:
        checks = check(workshops, timezone=timezone, scores=scores, workers=workers, progress=progress)
    print(harmless("\n\n".join(describe(checks))))
    if any(check.has_failed for check in checks):
        raise typer.Exit(1)
