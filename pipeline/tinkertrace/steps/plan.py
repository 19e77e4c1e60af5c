"""The power of a planned study."""

from os import PathLike
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from tinkertrace.errors import UsageError
from tinkertrace.markov import read_sequences
from tinkertrace.planning.assumptions import LIMITS, Assumptions
from tinkertrace.planning.classes import Pilot
from tinkertrace.planning.power import Plan, find_power
from tinkertrace.store.store import open_store
from tinkertrace.workers import Progress, start_workers

CHART_FORMATS = (".svg", ".png", ".pdf")


def plan_study(
    *,
    pilot: str | PathLike[str] | None = None,
    chart: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: Progress = lambda *_: None,
    **assumptions: Any,
) -> Plan:
    """Power and the students needed. The keywords are those of `Assumptions`; a `pilot` store fills in the work.

    `workers` is as for `ingest`.
    """
    if chart is not None and Path(chart).suffix not in CHART_FORMATS:
        raise UsageError(f"The chart's name must end in one of {', '.join(CHART_FORMATS)}.")
    seen = None
    if pilot is not None:
        if "states" in assumptions:
            raise UsageError("The pilot decides the states. Leave out one or the other.")
        seen = Pilot.of(read_sequences(open_store(pilot).table("actions")))
        tasks, states = min(len(seen.counts), LIMITS["tasks"][1]), len(seen.counts[0])
        assumptions = {"tasks": tasks, "states": states, "actions": seen.actions, "spread": seen.spread} | assumptions
    with threadpool_limits(1, "blas"), start_workers(workers) as pool:
        plan = find_power(Assumptions(**assumptions), seen, pool, progress)
    if chart is not None:
        from tinkertrace.report.charts import in_altair
        from tinkertrace.report.charts.power import power_chart

        Path(chart).parent.mkdir(parents=True, exist_ok=True)
        in_altair(power_chart)(plan).save(Path(chart), scale_factor=2 if Path(chart).suffix == ".png" else 1)
    return plan
