"""How far each group had come, by the time spent in the task."""

import polars as pl

from tinkertrace.study.progress.stays import TASK
from tinkertrace.study.study import Study
from tinkertrace.tables.coding import coded
from tinkertrace_schemas.columns import RECORDING

MOST_GROUPS = 7
EVERYBODY, HIGHER, LOWER = "everybody", "scores above the median", "other scores"
_MOMENTS = 40


def find_curves(study: Study, tasks: pl.DataFrame, progress: pl.DataFrame) -> pl.DataFrame:
    """`progress` is `coded`, and has each edit's `seconds` in the task."""
    members = coded(tasks.drop_nulls("is_solved").join(_groups(study), on=RECORDING).select(*TASK, "group", "seconds"))
    members = members.with_row_index("member")
    moments = pl.DataFrame({"share": [step / _MOMENTS for step in range(_MOMENTS + 1)]})
    grid = members.select("member", "task", "group", longest=pl.max("seconds").over("task")).join(moments, how="cross")
    grid = grid.select("member", "task", "group", seconds=(pl.col("longest") * pl.col("share")).ceil()).unique()
    best = progress.join(members.select(*TASK, "member"), on=TASK, maintain_order="left").select(
        "member", "seconds", best=pl.col("similarity").cum_max().over("member")
    )
    reached = grid.sort("seconds").join_asof(
        best.sort("seconds", maintain_order=True), on="seconds", by="member", check_sortedness=False
    )
    so_far = pl.col("best").fill_null(0)
    return (
        reached.group_by("task", "group", "seconds")
        .agg(recordings=pl.len(), best_similarity=so_far.sort().mean(), solved_share=(so_far == 1).mean())
        .sort("task", "group", "seconds")
    )


def _groups(study: Study) -> pl.DataFrame:
    """Those with no group or score, where others have one, are in no curve."""
    cohort, score = study.cohort.filter("is_included"), pl.col("score")
    if 2 <= cohort["group"].drop_nulls().n_unique() <= MOST_GROUPS:
        return cohort.select(*RECORDING, "group").drop_nulls()
    halves = pl.when(score > score.median()).then(pl.lit(HIGHER)).when(score.is_not_null()).then(pl.lit(LOWER))
    split = cohort.select(*RECORDING, group=halves).drop_nulls()
    return split if split["group"].n_unique() == 2 else cohort.select(*RECORDING, group=pl.lit(EVERYBODY))
