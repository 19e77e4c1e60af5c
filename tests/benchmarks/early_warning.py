"""How often the early warning is called reliable at a time when it is not, and how it does on a new class."""

import numpy as np
import polars as pl

from tests.benchmarks.chains import CHECKOUT
from tests.benchmarks.measure import Figure
from tests.markov.simulated import random_chain, walk
from tinkertrace import markov
from tinkertrace.study.chains.early_warning import early_warning
from tinkertrace.study.chains.groups import Groups
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.chains.sequences import first_minutes

JUSTHINK = CHECKOUT.parent / "shared" / "logs" / "justhink" / "events.csv"
STUDENTS, ACTIONS = 78, 140


def warned(sequences, scores):
    """The study-wide verdict is taken to hold, so that only the warning's own tests guard it."""
    groups = Groups(markov.split_by_score(pl.Series(scores), 0.25), ("high", "low"))
    return early_warning(sequences, groups, True, ChainOptions(shuffles=99)).horizons


def simulated_class(random, chain):
    """An action every 5 s. After five minutes, the lower a student's score, the more they repeat themselves."""
    scores = random.normal(size=STUDENTS)
    stay = np.clip(0.15 - 0.1 * (scores + random.normal(0, 0.5, STUDENTS)), 0, 1)[:, None, None]
    alike = walk(random, np.tile(chain, (STUDENTS, 1, 1)), [ACTIONS] * STUDENTS, 30)
    later = walk(random, chain * (1 - stay) + stay * np.eye(len(chain)), [ACTIONS] * STUDENTS, 30)
    frame = alike.with_columns(
        state=pl.when(pl.col("order") <= 60).then("state").otherwise(later["state"]), time=5 * pl.col("order")
    )
    return markov.read_sequences(frame, time="time"), scores


def run(scratch, quick):
    trials, random = 1 if quick else 100, np.random.default_rng(0)
    early, stated, found = 0, [], []
    for _ in range(trials):
        chain = random_chain(random, 8)
        horizons = {horizon.minutes: horizon for horizon in warned(*simulated_class(random, chain))}
        early += min(horizons, default=10) < 10
        if horizon := horizons.get(10):
            new, scores = simulated_class(random, chain)
            is_warned = horizon.chains.score(first_minutes(new, 10)).scores["log_odds"] < horizon.cut
            stated.append(horizon.share_low)
            found.append((markov.split_by_score(pl.Series(scores), 0.25) == "low").filter(is_warned).mean())
    yield Figure("Simulated: reliable at 10 minutes, when the groups differ", 100 * len(stated) / trials, "%")
    yield Figure("Simulated: reliable at 5 or 2 minutes, when they do not yet", 100 * early / trials, "%")
    if stated:
        yield Figure("Of the warned, in the low group: as stated", 100 * np.mean(stated), "%")
        yield Figure("Of the warned, in the low group: in a new class", 100 * np.mean(found), "%")
    if not JUSTHINK.exists():
        return
    log = pl.read_csv(JUSTHINK).with_columns(pl.col("timestamp") - pl.min("timestamp").over("student"))
    students = log["student"].unique().sort()
    for name, kept in {"all": 1, "half": 0.5}.items():
        wrong = 0
        for _ in range(trials):
            scores = random.normal(size=len(students))
            is_early = pl.int_range(pl.len()).over("student") < kept * pl.len().over("student")
            cut = log.filter(is_early | pl.col("student").is_in(students.filter(scores > 0).implode()))
            wrong += bool(warned(markov.read_sequences(cut), scores))
        yield Figure(f"JUSThink, random scores, the lower half keeps {name}: any reliable", 100 * wrong / trials, "%")
