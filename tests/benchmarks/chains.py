"""The speed of the Markov analyses, beside tnapy and a plain numpy EM. CPU time, with BLAS on one thread."""

import pickle
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tests.benchmarks.measure import Figure, command_seconds
from tests.markov.simulated import random_chain, simulated_study, walk
from tinkertrace import markov
from tinkertrace.study.chains.fit import fit as fit_chains
from tinkertrace.study.chains.options import ChainOptions

CHECKOUT = Path(__file__).resolve().parents[2]
REGULATION = CHECKOUT.parent / "shared" / "oracles" / "data" / "group_regulation.csv"
REFERENCE_LOG_LIKELIHOOD = -46243.2


def cpu_seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def wide(frame):
    """tnapy's own input, a row per sequence. Making it is not counted against tnapy."""
    return frame.pivot("order", index="sequence_id", values="state").drop("sequence_id").to_pandas()


def events(students, length, states=38):
    random = np.random.default_rng(0)
    chains = np.broadcast_to(random_chain(random, states), (students, states, states))
    group = pl.when(pl.col("sequence_id") % 2 == 0).then(pl.lit("High")).otherwise(pl.lit("Low"))
    return walk(random, chains, [length] * students).with_columns(state=pl.format("State {}", "state"), group=group)


def plain_em(frame, k, starts):
    """Textbook EM on a dense count matrix, from each random start to convergence."""
    sequences = markov.read_sequences(frame)
    size, cells = len(sequences.states), sequences.links.cells
    counts = np.zeros((len(sequences), size + 1, size))
    counts[:, cells.sources, cells.targets] = sequences.counts().toarray()
    counts[np.arange(len(sequences)), size, sequences.codes[sequences.is_start]] = 1
    counts, random, best = counts.reshape(len(sequences), -1), np.random.default_rng(0), -np.inf
    for _ in range(starts):
        posterior, previous = random.dirichlet(np.ones(k), len(counts)), -np.inf
        while True:
            expected = (posterior.T @ counts).reshape(k, size + 1, size) + 1e-12
            logs = np.log(expected / expected.sum(axis=2, keepdims=True)).reshape(k, -1)
            joint = counts @ logs.T + np.log(posterior.mean(axis=0))
            top = joint.max(axis=1, keepdims=True)
            total = top + np.log(np.exp(joint - top).sum(axis=1, keepdims=True))
            posterior, height = np.exp(joint - total), total.sum()
            if height - previous < 1e-9 * abs(height):
                break
            previous = height
        best = max(best, height)
    return best


def fits(tna, quick):
    frame = events(100 if quick else 10_000, 100)
    table = wide(frame)
    peer = cpu_seconds(lambda: tna.tna(table), 2)
    forms = {
        "polars": frame,
        "pandas": frame.to_pandas(),
        "rows shuffled": frame.sample(fraction=1, shuffle=True, seed=0),
    }
    for form, given in forms.items():
        ours = cpu_seconds(lambda given=given: markov.fit(given).transitions)
        yield Figure(f"`fit`, {frame.height:,} events, 38 states, {form}", ours, "s", "tnapy", peer, "8x less")


def resampling(tna, name, frame):
    high, low, everybody = wide(frame.filter(group="High")), wide(frame.filter(group="Low")), wide(frame)
    ours = cpu_seconds(lambda: markov.compare(frame, permutations=1000))
    peer = cpu_seconds(lambda: tna.permutation_test(tna.tna(high), tna.tna(low), iter=1000, seed=0), 2)
    yield Figure(f"`compare`, 1,000 permutations, {name}", ours, "s", "tnapy", peer, "8x less")
    ours = cpu_seconds(lambda: markov.bootstrap(frame, samples=1000))
    peer = cpu_seconds(lambda: tna.bootstrap_tna(everybody, iter=1000, seed=0), 2)
    yield Figure(f"`bootstrap`, 1,000 samples, {name}", ours, "s", "tnapy", peer, "8x less")


def mixtures(frame):
    assert markov.mixture(frame, k=3, starts=10).log_likelihood >= REFERENCE_LOG_LIKELIHOOD
    ours = cpu_seconds(lambda: markov.mixture(frame, k=3, starts=10))
    plain = cpu_seconds(lambda: plain_em(frame, 3, 10), 2)
    yield Figure("`mixture`, k = 3, 10 starts, group_regulation", ours, "s", "plain numpy EM", plain, "4x less")


def whole_study(folder):
    """Prints CPU seconds and peak megabytes. Runs in a process of its own, so that the peak is its own."""
    study = pickle.loads((Path(folder) / "study").read_bytes())
    spent = cpu_seconds(lambda: fit_chains(study, ChainOptions()), 1)
    # Linux only: `ru_maxrss` would include the parent's peak.
    print(spent, int(Path("/proc/self/status").read_text(encoding="utf-8").split("VmHWM:")[1].split()[0]) / 1e3)


def no_chunks(*_):
    return []


def studies(folder, quick):
    folder.mkdir()
    for students, tasks, length in [(30, 2, 40)] if quick else [(97, 6, 300), (1000, 3, 100), (10_000, 3, 100)]:
        study = simulated_study(students, tasks, length, shift=0.2)
        # A study from frames holds them all, where one from a store reads what it needs.
        (folder / "study").write_bytes(pickle.dumps(replace(study, read=no_chunks)))
        code = "import sys; from tests.benchmarks.chains import whole_study; whole_study(sys.argv[1])"
        done = subprocess.run([sys.executable, "-c", code, folder], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE)
        spent, megabytes = map(float, done.stdout.split())
        work = f"Every Markov table, {students:,} students x {tasks} tasks x {length} actions"
        yield Figure(work, spent)
        yield Figure(f"{work}: peak memory", megabytes, "MB", target="under 1 GB")


def run(scratch, quick):
    import tna

    with threadpool_limits(1, "blas"):
        yield from fits(tna, quick)
        if not quick:
            yield from resampling(tna, "300 students, 38 states", events(300, 200))
        if REGULATION.exists():
            regulation = pl.read_csv(REGULATION)
            yield from resampling(tna, "group_regulation", regulation)
            yield from mixtures(regulation)
    if REGULATION.exists():
        spent = command_seconds("markov", REGULATION, "--out", scratch)
        yield Figure("`tinkertrace markov`, group_regulation, wall time", spent)
    yield from studies(scratch / "study", quick)
