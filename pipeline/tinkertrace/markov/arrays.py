"""Array types and the few array idioms that the analyses share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tinkertrace.null import BATCH_NUMBERS
from tinkertrace.null import Floats as Floats
from tinkertrace.null import Ints as Ints

Bools = NDArray[np.bool_]


def batches(total: int, width: int, least: int = 1) -> Iterator[int]:
    """Split `total` draws of `width` numbers each into batch sizes."""
    size = max(least, BATCH_NUMBERS // max(width, 1))
    for done in range(0, total, size):
        yield min(size, total - done)


def is_first(values: NDArray[Any]) -> Bools:
    """True where a run of equal values begins."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def places(sizes: Ints) -> Ints:
    """0, 1, ... within each of consecutive blocks of these sizes."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def count_pairs(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each row and column occur together. scipy's own summing sorts row by row, which is slower."""
    kind: Any = np.int32 if shape[0] * shape[1] < 2**31 else np.int64
    keys = np.sort(rows.astype(kind) * kind(shape[1]) + columns.astype(kind))
    first = np.flatnonzero(is_first(keys))
    keys, counts = keys[first], np.diff(first, append=len(rows)).astype(np.float32)
    starts = np.searchsorted(keys, np.arange(shape[0] + 1, dtype=kind) * kind(shape[1])).astype(kind)
    return sparse.csr_array((counts, keys % kind(shape[1]), starts), shape=shape)


def ratio(top: NDArray[Any], bottom: NDArray[Any], otherwise: float = 0.0) -> Floats:
    """`top / bottom`, or `otherwise` where `bottom` is zero."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise, float)
    np.divide(top, bottom, out=result, where=bottom != 0)
    return result


def sum_x_log_x(counts: NDArray[Any], axis: int | tuple[int, ...]) -> Floats:
    """The sum of n ln n over whole numbers, of which every G statistic is made."""
    terms = np.maximum(counts, 1, dtype=np.float64)
    np.log(terms, out=terms)
    terms *= counts
    return np.asarray(terms.sum(axis))
