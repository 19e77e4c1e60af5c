"""Mixtures of first-order chains, which cluster students without any score."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl
from scipy import sparse

from tinkertrace.errors import UsageError
from tinkertrace.markov.em import Evidence
from tinkertrace.markov.em_search import Solution, best_solution
from tinkertrace.markov.frames import Columns, Frame, read_pooled
from tinkertrace.markov.p_values import require_draws
from tinkertrace.markov.sequences import Cells, Sequences

MAX_CLUSTERS = 50
SMALLEST_PROBABILITY = 1e-9


@dataclass(frozen=True)
class Mixture:
    """The fit with the lowest BIC; `candidates` lists all that were tried. Clusters count from 1, largest first."""

    k: int
    log_likelihood: float
    bic: float
    assignments: pl.DataFrame
    clusters: pl.DataFrame
    initial: pl.DataFrame
    transitions: pl.DataFrame
    candidates: pl.DataFrame


def mixture(
    frame: Frame, *, k: int | Iterable[int] = (1, 2, 3, 4), starts: int = 10, seed: int = 0, **columns: Unpack[Columns]
) -> Mixture:
    """Fit `k` chains by EM, or choose among several `k` by BIC, going up until it has worsened twice.

    A composite action counts as its root: pairwise counts are no likelihood, and would inflate `k`.
    """
    require_draws(seed, starts=starts)
    sizes = sorted(set(k)) if isinstance(k, Iterable) else [k]
    if not sizes or sizes[0] < 1 or sizes[-1] > MAX_CLUSTERS:
        raise UsageError(f"k must be from 1 to {MAX_CLUSTERS}.")
    sequences = read_pooled(frame, **columns).roots
    sequences = sequences.only(sequences.actions > 0)
    if reason := mixture_obstacle(sequences, sizes[0]):
        raise UsageError(reason)

    evidence, states = _evidence(sequences), len(np.unique(sequences.codes))
    solutions: list[Solution] = []
    rows: list[dict[str, float]] = []
    best = 0
    for size in sizes:
        if size > len(sequences) or len(rows) - best > 2:
            break
        solution = best_solution(evidence, size, starts, np.random.default_rng(seed))
        parameters = size - 1 + size * (states + 1) * (states - 1)
        bic = -2 * solution.log_likelihood + parameters * math.log(len(sequences))
        if rows and bic < rows[best]["bic"] - 1e-6:
            best = len(rows)
        solutions.append(solution)
        rows.append(
            {
                "k": size,
                "log_likelihood": solution.log_likelihood,
                "parameters": parameters,
                "bic": bic,
                "has_converged": solution.has_converged,
            }
        )
    candidates = pl.DataFrame(rows).with_columns(is_chosen=pl.int_range(pl.len()) == best)
    return _describe(sequences, evidence.cells, solutions[best], rows[best]["bic"], candidates)


def mixture_obstacle(sequences: Sequences, k: int) -> str | None:
    """Why `k` chains cannot be fitted, if so."""
    if not sequences.lengths.any():
        return "No sequence has a transition, so there is nothing to cluster."
    if (students := np.count_nonzero(sequences.actions)) < k:
        return f"{k} clusters need at least as many sequences, and there are {students}."
    return None


def _evidence(sequences: Sequences) -> Evidence:
    """A start counts as a transition out of one more state, so that one normalisation serves both."""
    cells, beginning = sequences.links.cells, len(sequences.states)
    first_states, column = np.unique(sequences.codes[sequences.is_start], return_inverse=True)
    shape = (len(sequences), len(first_states))
    firsts = sparse.csr_array((np.ones(len(column)), (sequences.owner[sequences.is_start], column)), shape=shape)
    return Evidence(
        sparse.csr_array(sparse.hstack([sequences.counts(), firsts], format="csr")),
        Cells(np.append(cells.sources, [beginning] * len(first_states)), np.append(cells.targets, first_states)),
    )


def _describe(sequences: Sequences, cells: Cells, solution: Solution, bic: float, candidates: pl.DataFrame) -> Mixture:
    # Equal weights are ordered by their first member, so that no numbering depends on the seed.
    ranking = np.lexsort(((solution.posterior > 0.5).argmax(axis=1), -solution.weights.round(6)))
    posterior, weights = solution.posterior[ranking], solution.weights[ranking]
    k, cluster = len(ranking), posterior.argmax(axis=0)
    probabilities = pl.DataFrame(
        {
            "cluster": np.repeat(np.arange(1, k + 1), len(cells)),
            "from_state": pl.Series([*sequences.states, None]).gather(np.tile(cells.sources, k)),
            "to_state": sequences.names(np.tile(cells.targets, k)),
            "probability": solution.probabilities[ranking].ravel(),
        }
    ).filter(pl.col("probability") > SMALLEST_PROBABILITY)
    is_initial = pl.col("from_state").is_null()
    return Mixture(
        k,
        solution.log_likelihood,
        bic,
        sequences.roster.select("sequence_id").with_columns(cluster=cluster + 1, probability=posterior.max(axis=0)),
        pl.DataFrame({"cluster": range(1, k + 1), "weight": weights, "students": np.bincount(cluster, minlength=k)}),
        probabilities.filter(is_initial).select("cluster", pl.col("to_state").alias("state"), "probability"),
        probabilities.filter(~is_initial),
        candidates,
    )
