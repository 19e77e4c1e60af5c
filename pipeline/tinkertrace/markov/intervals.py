"""Bootstrap intervals for transition probabilities. Units are resampled whole: their steps are not independent."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl
from scipy import sparse

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Floats, batches
from tinkertrace.markov.chain import NO_TRANSITIONS
from tinkertrace.markov.frames import Columns, Frame, read_pooled
from tinkertrace.markov.p_values import require_draws
from tinkertrace.markov.sequences import Cells, for_products
from tinkertrace.null import by_code, units_of

# Resamples of one or two students barely differ, and would show certainty where there is the least.
MIN_STUDENTS = 3
TOO_FEW = f"Fewer than {MIN_STUDENTS} independent students or units left this state."
KEPT_NUMBERS = 16_000_000
# Below this many draws at a time, a product is limited by reading the counts rather than by arithmetic.
LEAST_BATCH = 128


@dataclass(frozen=True)
class Bootstrap:
    """`transitions` has each one's `count`, `probability` and `students`; and `lower` and `upper`, or a `reason`."""

    transitions: pl.DataFrame
    samples: int
    level: float
    reason: str | None = None


def bootstrap(
    frame: Frame, *, samples: int = 1000, seed: int = 0, level: float = 0.95, **columns: Unpack[Columns]
) -> Bootstrap:
    """Percentile intervals for each transition. A resample that never leaves a state says nothing about its row."""
    require_draws(seed, samples=samples)
    if not 0 < level < 1:
        raise UsageError(f"level is {level}. Give a share between 0 and 1, such as 0.95.")
    sequences = read_pooled(frame, **columns)
    cells, counts = sequences.links.cells, sequences.counts()[sequences.lengths > 0]
    totals, students = counts.sum(axis=0), np.bincount(counts.indices, minlength=len(cells))
    if "unit" in sequences.roster.columns and (unit := sequences.roster["unit"].filter(sequences.lengths > 0)).count():
        counts = sparse.csr_array(by_code(units_of(unit)) @ counts)

    bounds = np.empty((2, len(cells)))
    # Very many cells go through in parts of whole rows, each with the same resamples.
    part = (cells.row_starts // max(KEPT_NUMBERS // samples, 1))[cells.rows]
    for index in np.unique(part):
        chosen = np.flatnonzero(part == index)
        some = Cells(cells.sources[chosen], cells.targets[chosen])
        own = sparse.csr_array(counts[:, chosen])
        bounds[:, chosen] = _percentiles(_resample(own, some, samples, seed), level)

    per_row = sparse.csr_array((counts.data, cells.rows[counts.indices], counts.indptr), counts.shape, copy=True)
    per_row.sum_duplicates()
    bounds[:, np.bincount(per_row.indices)[cells.rows] < MIN_STUDENTS] = np.nan
    table = pl.DataFrame(
        {
            **sequences.cell_names(cells),
            "count": totals.astype(np.int64),
            "probability": totals / cells.row_totals(totals)[cells.rows],
            "students": students,
            "lower": bounds[0],
            "upper": bounds[1],
        },
        nan_to_null=True,
    ).with_columns(reason=pl.when(pl.col("lower").is_null()).then(pl.lit(TOO_FEW)))
    return Bootstrap(table, samples, level, None if len(cells) else NO_TRANSITIONS)


def _resample(counts: sparse.csr_array, cells: Cells, samples: int, seed: int) -> Floats:
    """Cells x samples: the probabilities, NaN where the row was not left."""
    students = counts.shape[0]
    matrix = for_products(counts, students * counts.max())
    random = np.random.default_rng(seed)
    resampled = []
    for size in batches(samples, students, min(LEAST_BATCH, 1 + 4_000_000 // students)):
        drawn = random.integers(students, size=(size, students), dtype=np.uint32) + students * np.arange(size)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(matrix.dtype)
        resampled.append(matrix.T @ weights.T)
    totals = np.hstack(resampled, dtype=float)
    with np.errstate(invalid="ignore"):
        totals /= (by_code(cells.rows) @ totals)[cells.rows]
    return totals


def _percentiles(probabilities: Floats, level: float) -> Floats:
    """As `np.nanquantile`, which loops over cells in Python."""
    probabilities.sort(axis=1)
    last = np.maximum((~np.isnan(probabilities)).sum(axis=1) - 1, 0)
    place = np.array([[1 - level], [1 + level]]) / 2 * last
    below, above = (probabilities[np.arange(len(last)), end(place).astype(int)] for end in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (place % 1))
