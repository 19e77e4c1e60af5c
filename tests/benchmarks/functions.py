"""How the CPU time of each public function of `markov` and `clustering` grows with ten times the input."""

from functools import partial

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tests.benchmarks.chains import cpu_seconds
from tests.benchmarks.measure import Figure
from tests.clustering.planted import plant
from tinkertrace import clustering, markov
from tinkertrace.planning.assumptions import Assumptions
from tinkertrace.planning.classes import simulate

COLUMNS = {"task": "task", "time": "time"}


def chain_work(students, actions):
    frame, steps = simulate(Assumptions(actions=actions), students, None, np.random.default_rng(0))
    frame = frame.with_columns(pl.col("time") * 600, group=pl.col("sequence_id") % 2)
    compared = markov.compare(frame, permutations=99)
    tested = {"associate": ["outcome"], "confirm": ["outcome", steps], "patterns": ["outcome"]}
    plain = ["read_sequences", "compare", "predict", "count_patterns", "step_times", "action_mix"]
    pooled = ["student_matrices", "order_test", "bootstrap", "score", "mixture"]
    calls = tested | dict.fromkeys(plain, ()) | {"find_patterns": [{"return": "0 -> ...2 -> 0"}]}
    return {
        **{name: partial(getattr(markov, name), frame, *given, **COLUMNS) for name, given in calls.items()},
        **{name: partial(getattr(markov, name), frame) for name in pooled},
        "fit": lambda: (chain := markov.fit(frame), chain.passage_times, chain.centralities),
        "fit_groups": lambda: markov.fit_groups(frame).score(frame),
        "agreement": partial(markov.agreement, compared, compared),
        "largest_residuals": partial(markov.largest_residuals, compared, compared),
        "split_by_score": partial(markov.split_by_score, frame["outcome"].unique()),
    }


def cluster_work(students, actions):
    planted, found = plant(sizes=(students // 2,) * 2, events=3 * actions), []
    events = planted.events.select("student", "timestamp", "action", "component")
    return {
        "discover": lambda: found.append(clustering.discover(events, planted.scores)),
        "classify": lambda: clustering.classify(found[0].model, events),
    }


def run(scratch, quick):
    students, actions = (16, 10) if quick else (100, 70)
    larger = {} if quick else {"the length": (students, 10 * actions)}
    with threadpool_limits(1):
        for work in (chain_work, cluster_work):
            usual = {name: cpu_seconds(call, 1 if quick else 2) for name, call in work(students, actions).items()}
            for what, size in ({"the students": (10 * students, actions)} | larger).items():
                for name, call in work(*size).items():
                    base = f"{students} students x {3 * actions} actions"
                    spent = cpu_seconds(call, 1)
                    yield Figure(f"`{name}`, ten times {what}", spent, "s", base, usual[name], "at most 11x")
