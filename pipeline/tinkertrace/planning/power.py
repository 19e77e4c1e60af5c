"""Power at several sizes of a study, and a smooth curve through them."""

import math
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, xlogy

from tinkertrace import markov
from tinkertrace.markov.association import is_associated
from tinkertrace.markov.frames import Columns
from tinkertrace.planning.assumptions import Assumptions
from tinkertrace.planning.classes import Pilot, simulate
from tinkertrace.workers import InProcess, Progress, Workers, wait_for
from tinkertrace_schemas.markov import ALPHA

WANTED_POWER = 0.8
LAPTOPS = (12, 24, 48, 96, 192, 384)
CLASSES = (6, 8, 12, 18, 28, 40)
DRAWS = 99
STUDIES_AT_ONCE = 8
COLUMNS: Columns = {"task": "task", "time": "time", "strata": "class"}


@dataclass(frozen=True)
class Plan:
    """`power` is that of the planned `students`. `students_needed` gives 80%, and is None beyond what was simulated.

    `simulated` has the share of significant studies at each size, and `curve` the fit through them.
    `reason` says why the planned design could never reach significance, if so.
    """

    assumptions: Assumptions
    students: int
    power: float
    students_needed: int | None
    simulated: pl.DataFrame
    curve: pl.DataFrame
    reason: str | None = None


def find_power(plan: Assumptions, pilot: Pilot | None, pool: Workers | InProcess, progress: Progress) -> Plan:
    random, planned = np.random.default_rng(plan.seed), plan.classes * plan.laptops
    ladder = [classes * plan.laptops for classes in CLASSES] if plan.outcome == "class" else list(LAPTOPS)
    sizes = sorted({*ladder, planned})
    found: dict[int, float] = {}
    reason = None
    for size in sizes:
        progress("Simulating studies", len(found), len(sizes))
        tests: list[Future[tuple[bool, str | None]]] = []
        for _ in range(plan.replicates):
            if len(tests) >= STUDIES_AT_ONCE:
                wait_for([tests[-STUDIES_AT_ONCE]])
            frame, steps = simulate(plan, size, pilot, random)
            tests.append(pool.submit(_test, frame, steps if plan.stated else None, int(random.integers(2**31))))
        wait_for(tests)
        are_significant, reasons = zip(*(test.result() for test in tests), strict=True)
        if all(reasons):
            reason = reasons[0] if size == planned else reason
            continue
        found[size] = float(np.mean(are_significant))
        if found[size] >= 0.9 and len(found) > 1:
            break
    per_laptop = plan.class_size / plan.laptops
    simulated = pl.DataFrame({"students": [round(size * per_laptop) for size in found], "power": list(found.values())})
    students = plan.classes * plan.class_size
    if not found:
        return Plan(plan, students, 0.0, None, simulated, simulated, reason)
    curve = _curve(simulated, students)
    enough = curve.filter(pl.col("power") >= WANTED_POWER)["students"].to_list()
    whole = plan.class_size if plan.outcome == "class" else plan.team_size
    needed = math.ceil(enough[0] / whole) * whole if enough else None
    power = 0.0 if reason else float(np.interp(students, curve["students"], curve["power"]))
    return Plan(plan, students, power, needed, simulated, curve, reason)


def _test(frame: pl.DataFrame, stated: list[markov.Step] | None, seed: int) -> tuple[bool, str | None]:
    """Whether a simulated study is significant, and any reason why it cannot be tested."""
    if stated is None:
        return is_associated(frame, "outcome", DRAWS, seed, **COLUMNS)
    test = markov.confirm(frame, "outcome", stated, permutations=DRAWS, seed=seed, **COLUMNS)
    return test.p_value is not None and test.p_value <= ALPHA, test.reason


def _curve(simulated: pl.DataFrame, planned: int) -> pl.DataFrame:
    """Power rises from the level of the test, logistically in the log of the size. The fit pools all the sizes."""
    # Slow to import, and the workers do without it.
    from scipy.optimize import minimize

    sizes, shares = simulated.to_numpy().T
    middle = np.log(sizes).mean()

    def power(fit: np.ndarray, at: np.ndarray) -> np.ndarray:
        return np.asarray(ALPHA + (1 - ALPHA - 1e-9) * expit(fit[0] + fit[1] * (np.log(at) - middle)))

    def misfit(fit: np.ndarray) -> float:
        return float(-(xlogy(shares, power(fit, sizes)) + xlogy(1 - shares, 1 - power(fit, sizes))).sum())

    fit = minimize(misfit, np.array([0.0, 2.0]), bounds=[(-12, 12), (1, 6)]).x
    grid = np.unique(np.geomspace(sizes[0], max(sizes[-1], planned), 400).round().astype(int))
    return pl.DataFrame({"students": grid, "power": power(fit, grid)})
