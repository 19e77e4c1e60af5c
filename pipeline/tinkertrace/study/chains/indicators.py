"""Each student's activity in a task, and the three indicators of Uroić et al. (2026)."""

import polars as pl

from tinkertrace.markov.named_patterns import count_named
from tinkertrace.study.chains.sequences import root_sequences

PATTERNS = {
    "run_reorganize_run": "Run -> Moved+ -> Run",
    "remove_and_rebuild": "Removed X -> ...2 -> Added X",
    "move_then_remove": "Moved X -> Removed X",
}
MEASURES: tuple[str, ...] = ("minutes", "runs", *PATTERNS, "spread")


def indicators(actions: pl.DataFrame, periods: pl.DataFrame) -> pl.DataFrame:
    """A row per `recording` that opened the task, from its ordered steps and its periods."""
    needs = periods.select("recording", category="categories").explode("category").drop_nulls().unique()
    minutes = (pl.col("end") - pl.col("start")).sum().dt.total_microseconds() / 60e6
    return (
        periods.group_by("recording")
        .agg(minutes=minutes)
        .join(_counts(actions), on="recording", how="full", coalesce=True)
        .join(_spread(actions, needs), on="recording", how="left")
        .with_columns(
            pl.col("actions", "runs").fill_null(0),
            spread_kind=pl.lit("entropy" if needs.is_empty() else "outside"),
        )
        .sort("recording")
    )


def _counts(actions: pl.DataFrame) -> pl.DataFrame:
    sequences = root_sequences(actions.select("recording", "visit", "action", "category"), ["action", "category"])
    counts = count_named(sequences, {"runs": "Run", **PATTERNS})
    return counts.group_by(recording="sequence_id").agg(
        pl.first("actions"),
        *(pl.col("rate").filter(name=name).first().alias(name) for name in PATTERNS),
        runs=pl.col("count").filter(name="runs").first(),
    )


def _spread(actions: pl.DataFrame, needs: pl.DataFrame) -> pl.DataFrame:
    edits = actions.group_by("recording", pl.col("category").list.first()).len().drop_nulls()
    edits = edits.cast({"category": pl.String})
    if needs.is_empty():
        entropy = pl.col("len").sort().cast(pl.Float64).entropy(2).abs().round(12)
        return edits.group_by("recording").agg(spread=entropy)
    # A student whose own task log names no categories has the ones that the others' logs name.
    unlisted = edits.select("recording").unique().join(needs, on="recording", how="anti")
    needs = pl.concat([needs, unlisted.join(needs.select("category").unique(), how="cross")])
    marked = edits.join(needs.with_columns(is_needed=True), on=["recording", "category"], how="left")
    outside = pl.col("len").filter(pl.col("is_needed").is_null()).sum()
    return marked.group_by("recording").agg(spread=outside / pl.col("len").sum())
