"""Paired comparisons: the post-test against the pre-test, and a person's last lesson against their first."""

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from tinkertrace.holm import holm
from tinkertrace.names import natural_key
from tinkertrace.null import codes, jackknife
from tinkertrace.study.outcomes.conditions import STUDENT_ID
from tinkertrace.study.results import Row
from tinkertrace.study.study import Study
from tinkertrace.tables.coding import spelled
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import ALPHA, FEWEST_UNITS
from tinkertrace_schemas.outcomes import MOST_GROUPS, Measure
from tinkertrace_schemas.vocabulary import Times

COMMONEST_ACTIONS = 8


def gains(students: pl.DataFrame) -> list[Row]:
    """For everybody, and for each group if there are several."""
    both = students.drop_nulls(["pre", "post"]).with_columns(id=STUDENT_ID, before="pre", after="post")
    if both.is_empty():
        return []
    groups = both.drop_nulls("group").with_columns(unit="group_unit").sort("group", maintain_order=True)
    parts = groups.partition_by("group") if 1 < groups["group"].n_unique() <= MOST_GROUPS else []
    return [paired(both), *({"group": part["group"][0], **paired(part)} for part in parts)]


def lesson_changes(study: Study) -> list[Row]:
    """The score, if it goes by lesson; the number of actions; and the share of each of the commonest."""
    persons = study.members.drop_nulls("person").filter(pl.n_unique("workshop").over("person") > 1)
    if persons.is_empty():
        return []
    order, is_by_name = _lessons(study)
    counts = spelled(study.actions.group_by(*RECORDING, "action").len())
    totals = counts.group_by("action").agg(pl.sum("len")).sort(-pl.col("len").cast(pl.Int64), "action")
    actions = totals["action"].head(COMMONEST_ACTIONS).to_list() if totals.height > 1 else []
    shares = {
        f"share {i}": pl.col("len").filter(action=action).sum() / pl.sum("len") for i, action in enumerate(actions)
    }
    work = counts.group_by(RECORDING).agg(actions=pl.sum("len"), **shares)
    lessons = persons.join(work, on=RECORDING, maintain_order="left")
    lessons = lessons.with_columns(place=pl.col("workshop").replace_strict(order, range(len(order))))

    def compared(column: str) -> pl.DataFrame:
        place = pl.col("place")
        ends = lessons.drop_nulls(column).group_by(id="person", maintain_order=True)
        ends_of = {"before": place == place.min(), "after": place == place.max()}
        means = {name: pl.col(column).filter(is_end).mean() for name, is_end in ends_of.items()}
        return ends.agg(pl.first("unit"), count=place.n_unique(), **means).filter(pl.col("count") > 1)

    rows = [{"measure": Measure.ACTIONS, **paired(compared("actions"))}]
    rows += [
        {"measure": Measure.SHARE, "action": a, **paired(compared(c))} for a, c in zip(actions, shares, strict=True)
    ]
    corrected = pl.select(holm(pl.lit(pl.Series([row.get("p_value") for row in rows], dtype=pl.Float64)))).to_series()
    rows = [row | {"p_holm": p} for row, p in zip(rows, corrected, strict=True)]
    if ((scores := compared("score"))["before"] != scores["after"]).any():
        rows.insert(0, {"measure": Measure.SCORE, **paired(scores)})
    return [row | {"is_by_name": is_by_name} for row in rows]


def paired(pairs: pl.DataFrame) -> Row:
    """Of `after` less `before`, by `id` and `unit`. Where each row is its own unit, this is the paired t test."""
    before, after = (pairs[name].cast(pl.Float64).to_numpy() for name in ("before", "after"))
    changes, units = after - before, pairs["unit"].n_unique()
    change = float(changes.mean())
    row: Row = {"students": pairs["id"].n_unique(), "units": units, "change": change}
    row |= {"before": before.mean(), "after": after.mean()}
    if len(changes) > 1:
        spreads = {
            "effect_size": (before.var(ddof=1) + after.var(ddof=1)) / 2,
            "effect_size_paired": changes.var(ddof=1),
        }
        row |= {name: change / variance**0.5 for name, variance in spreads.items() if variance > 1e-18}
    if units >= FEWEST_UNITS:
        ones = np.ones(len(changes))
        error = float(jackknife(codes(pairs["unit"]), ones, changes, ones)[1]) * (1 - 1 / units) ** 0.5
        margin = float(stdtrit(units - 1, 1 - ALPHA / 2)) * error
        # Where everybody changes alike, the sign test is all that is left.
        by_signs = 0.5 ** (units - 1) if abs(change) > 1e-9 else 1
        p = 2 * stdtr(units - 1, -abs(change) / error) if error > 1e-9 else by_signs
        row |= {"lower": change - margin, "upper": change + margin, "p_value": float(p)}
    return row


def _lessons(study: Study) -> tuple[list[str], bool]:
    """The workshops in order of time, and whether their names had to decide."""
    starts = spelled(study.actions.group_by("workshop").agg(start=pl.min("timestamp")))
    start = pl.when(pl.col("times") != Times.RELATIVE.value).then("start")
    day = pl.coalesce("date", start.dt.date())
    known = study.workshops.join(starts, on="workshop").select("workshop", day=day, start=start)
    by = [name for name in ("day", "start") if not known[name].has_nulls()]

    def key(row: Row) -> tuple[object, ...]:
        return *(row[name] for name in by), natural_key(row["workshop"])

    is_by_name = not by or bool(known.select(by).is_duplicated().any())
    return [row["workshop"] for row in sorted(known.to_dicts(), key=key)], is_by_name
