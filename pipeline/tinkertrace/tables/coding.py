"""Keeps frames with a row for each action small."""

from typing import TypeVar

import polars as pl
import polars.selectors as cs

AnyFrame = TypeVar("AnyFrame", pl.DataFrame, pl.LazyFrame)


def coded(frame: AnyFrame) -> AnyFrame:
    """With categories for text, which take a quarter of the memory. Only categories join with categories."""
    return frame.cast({cs.string(): pl.Categorical(), cs.list(cs.string()): pl.List(pl.Categorical())})


def spelled(frame: AnyFrame) -> AnyFrame:
    """With text for categories."""
    return frame.cast({cs.categorical(): pl.String, cs.list(cs.categorical()): pl.List(pl.String)})


def in_order(frame: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Sorted, and not copied if it already is."""
    order = frame.select(pl.arg_sort_by(by)).to_series()
    return frame if order.is_sorted() else frame[order]
