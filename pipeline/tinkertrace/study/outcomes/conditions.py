"""The outcome by group, compared at the level at which the groups were assigned."""

from collections.abc import Iterator, Mapping

import polars as pl

from tinkertrace.ancova import Ancova, choose_outcome
from tinkertrace.null import Null, codes, mean_by_code
from tinkertrace.study.results import Row
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import FEWEST_UNITS
from tinkertrace_schemas.outcomes import (
    FEWEST_MEMBERS,
    MOST_GROUPS,
    OUTCOME_CONTRASTS,
    OUTCOME_GROUPS,
    OUTCOME_TESTS,
    Level,
)

# What was assigned together. A unit has several such rows only where it spans strata or groups.
_ASSIGNED = ("group_unit", "group_stratum", "group")
# One student: the declared person, or else the recording.
STUDENT_ID = pl.coalesce("person", pl.concat_str("workshop", "student", separator="\n"))


def compare_conditions(students: pl.DataFrame, covariates: Mapping[str, str], stratum: str) -> dict[Table, list[Row]]:
    """`students` has the columns of `Study.enrolled`. Nothing comes back without two groups and an outcome."""
    grouped = students.drop_nulls("group")
    if grouped["group"].n_unique() < 2 or not (chosen := choose_outcome(grouped)):
        return {}
    outcome, has_pre = chosen
    named = {"pre": "pre-test"} if has_pre else {}
    known = grouped.drop_nulls([outcome, *named]).with_columns(outcome=outcome)
    named |= covariates
    groups = known.group_by("group").agg(
        students=STUDENT_ID.n_unique(),
        units=pl.n_unique("group_unit"),
        mean_pre=pl.mean("pre") if has_pre else pl.lit(None),
        mean_outcome=pl.mean("outcome"),
        sd_outcome=pl.std("outcome"),
    )
    groups = groups.sort("group")
    enough = groups.filter(pl.col("units") >= FEWEST_MEMBERS)["group"].to_list()
    tested = known.filter(pl.col("group").is_in(enough)) if len(enough) > 1 else known
    summary: Row = {
        "outcome": outcome,
        "covariates": [*named.values(), *[stratum] * (tested["group_stratum"].n_unique() > 1)],
        "level": _level(tested),
        "students": tested.select(STUDENT_ID.n_unique()).item(),
        "units": tested["group_unit"].n_unique(),
        "incomplete": grouped.select(STUDENT_ID.n_unique()).item() - known.select(STUDENT_ID.n_unique()).item(),
    }
    described = {row["group"]: row for row in groups.to_dicts()}
    contrasts: list[Row] = []
    is_possible = len(enough) > 1 and groups.height <= MOST_GROUPS and summary["units"] >= FEWEST_UNITS
    if is_possible and (test := _ancova(tested, list(named))).is_testable:
        has_f = not test.is_exact and test.units == len(test.rows)
        summary |= {"f": test.f, "df_groups": test.df, "df_error": test.df_error} if has_f else {}
        summary |= {"partial_eta_squared": test.partial_eta_squared, "p_value": test.p}
        for group, mean, margin in zip(enough, *test.adjusted_means(), strict=True):
            described[group] |= {"adjusted_mean": mean, "lower": mean - margin, "upper": mean + margin}
        contrasts = sorted(_contrasts(test, enough, tested), key=lambda row: -row["difference"])
    return {OUTCOME_TESTS: [summary], OUTCOME_GROUPS: list(described.values()), OUTCOME_CONTRASTS: contrasts}


def _level(students: pl.DataFrame) -> Level:
    if students["group_stratum"].has_nulls():
        return Level.CLASS
    return Level.TEAM if students.select((STUDENT_ID.n_unique().over(_ASSIGNED) > 1).any()).item() else Level.STUDENT


def _ancova(students: pl.DataFrame, covariates: list[str]) -> Ancova:
    """On the means of what was assigned together. A label's mean is its share."""
    means = mean_by_code(codes(students.select(pl.struct(_ASSIGNED).rank("dense")).to_series()))
    rows = students.unique(_ASSIGNED, keep="first", maintain_order=True)
    own = Null.of(students["outcome"], covariates=students.select(covariates))
    unit, stratum = codes(rows["group_unit"]), codes(rows["group_stratum"])
    null = Null((), means @ own.tested, unit, stratum, means @ own.covariates, is_by_stratum=False)
    return Ancova(null, rows["group"].rank("dense").cast(pl.Int64).to_numpy() - 1)


def _contrasts(test: Ancova, groups: list[str], students: pl.DataFrame) -> Iterator[Row]:
    # The students' own spread is the yardstick at every level: class means vary less, and would inflate the effect.
    df = students.height - len(groups)
    squares = students.select(((pl.col("outcome") - pl.mean("outcome").over("group")) ** 2).sum()).item()
    scale = (1 - 3 / (4 * df - 1)) / (squares / df) ** 0.5 if squares > 1e-18 else None
    for each in test.contrasts():
        higher, lower = (each.group, each.other) if each.difference >= 0 else (each.other, each.group)
        size = abs(each.difference)
        ends = {"difference": size, "lower": size - each.margin, "upper": size + each.margin}
        scaled = zip(("effect_size", "effect_lower", "effect_upper"), ends.values(), strict=True)
        effects = {name: value * scale for name, value in scaled} if scale else {}
        yield {"group": groups[higher], "other_group": groups[lower], "p_holm": each.p_holm, **ends, **effects}
