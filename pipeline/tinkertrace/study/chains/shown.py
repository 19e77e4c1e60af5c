"""What the page may show of the groups. The chain of one or two is that of children whom a reader could name."""

import polars as pl

from tinkertrace.study.results import Results
from tinkertrace_schemas import markov as tables
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import MIN_GROUP_SIZE, PAIR

_BY_GROUP = (
    tables.ACTIVITY,
    tables.AGREEMENT,
    tables.ASSIGNMENTS,
    tables.GROUP_SIZES,
    tables.LARGEST_RESIDUALS,
    tables.LOG_ODDS,
    tables.LOG_RATIOS,
    tables.RESIDUALS,
    tables.STATES,
    tables.TRANSITIONS,
)


def small_groups(results: Results) -> pl.DataFrame:
    """Each `task` and `group` in which some took part, but too few. A null group is those who are in none."""
    scored = results[tables.ASSIGNMENTS].filter(pl.col("steps") > 0).group_by("task", "group").len("students")
    sizes = pl.concat([results[tables.GROUP_SIZES].select(scored.columns), scored], how="vertical_relaxed")
    return sizes.filter(pl.col("students").is_between(1, MIN_GROUP_SIZE - 1)).select("task", "group").unique()


def without_small_groups(results: Results) -> Results:
    small = small_groups(results)

    def read(table: Table) -> pl.DataFrame:
        rows = results[table]
        for column in {"group", *PAIR}.intersection(rows.columns) if table in _BY_GROUP else ():
            # In a table of chains, a null group is everybody.
            is_of_students = table in (tables.ASSIGNMENTS, tables.LOG_ODDS)
            named = small.rename({"group": column})
            rows = rows.join(named, on=["task", column], how="anti", nulls_equal=is_of_students, maintain_order="left")
        return rows

    return Results(results.study, read, results.provenance, results.unavailable) if small.height else results
