"""Text as categories, for frames with a row for each action."""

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
