"""Whose a recording is, and what the scores say of each person and team."""

import polars as pl

from tinkertrace.names import student_key
from tinkertrace_schemas.columns import RECORDING, SCORE_NUMBERS

_MEMBER = [*RECORDING, "person"]


def keyed(names: pl.Series) -> pl.Series:
    """Equal for names that differ only in case, spacing or Unicode form."""
    return names.replace({name: student_key(name) for name in names.drop_nulls().unique()})


def covariate_column(name: str) -> str:
    """Apart from our own columns, since a user's may have any name."""
    return f"covariate {name}"


def find_members(
    recordings: pl.DataFrame, scores: pl.DataFrame, people: pl.DataFrame, covariates: pl.DataFrame
) -> pl.DataFrame:
    """A row per recording and person, with their scores, `group`, `class`, `score_reason` and covariates."""
    given = _own_scores(scores).select(*_MEMBER, *SCORE_NUMBERS, "group", "class", "score_reason")
    for (name,), rows in sorted(covariates.partition_by("covariate", as_dict=True).items()):
        # A column may read as numbers in one workshop and as labels in another.
        as_label = pl.coalesce("label", pl.col("number").cast(pl.String).str.strip_suffix(".0"))
        value = (as_label if rows["label"].count() else pl.col("number")).alias(covariate_column(name))
        given = given.join(rows.select(*_MEMBER, value), on=_MEMBER, how="full", coalesce=True, nulls_equal=True)
    declared = pl.concat([people.select(_MEMBER), given.select(_MEMBER)]).drop_nulls("person").unique()
    undeclared = recordings.select(RECORDING).join(declared, on=RECORDING, how="anti")
    values = given.drop(_MEMBER).columns
    members = (
        pl.concat([declared, undeclared], how="diagonal")
        .join(given, on=_MEMBER, how="left")
        # A row that names no person speaks for all at that laptop.
        .join(given.filter(pl.col("person").is_null()), on=RECORDING, how="left")
        .select(*_MEMBER, *(pl.coalesce(name, f"{name}_right") for name in values))
        .sort(_MEMBER)
    )
    spelling = pl.col("person").first().over(keyed(members["person"]))
    members = members.with_columns(spelling).unique(_MEMBER, keep="first", maintain_order=True)
    lasting = [name for name in values if name not in ("class", "score_reason")]
    return members.with_columns(_carried(members, name) for name in lasting)


def _carried(members: pl.DataFrame, name: str) -> pl.Expr:
    """What one lesson's row says of a child holds for their others, unless that column goes by lesson."""
    value = pl.col(name).drop_nulls()
    counts = members.drop_nulls("person").group_by("person").agg(given=value.len(), distinct=value.n_unique())
    repeated = counts.filter(pl.col("given") > 1)
    if 2 * (repeated["distinct"] > 1).sum() > repeated.height:
        return pl.col(name)
    is_clear = pl.col("person").is_not_null() & (value.n_unique().over("person") == 1)
    return pl.when(is_clear).then(value.first().over("person")).otherwise(name).alias(name)


def _own_scores(scores: pl.DataFrame) -> pl.DataFrame:
    """Each member's scores and labels. One study never mixes post-tests with task scores, whose scales differ."""
    is_overall = pl.col("task").is_null()
    tasks = pl.col("task").filter(~is_overall & pl.col("score").is_not_null()).n_unique()
    # Where nobody has every task, the lessons have tasks of their own.
    is_shared = scores.select((tasks.over(_MEMBER) == tasks).any()).item()
    people = (
        scores.with_columns(tasks=tasks if is_shared else tasks.over("workshop"))
        .group_by(_MEMBER)
        .agg(
            pl.col("pre", "post", "group", "class", "tasks").drop_nulls().first(),
            given=pl.col("score").filter(is_overall).first(),
            total=pl.col("score").filter(~is_overall).sum(),
            scored=pl.col("score").filter(~is_overall).count(),
        )
    )
    # A sum over some of the tasks would count the blank ones as zero.
    total = pl.when((pl.col("scored") == pl.col("tasks")) & (pl.col("scored") > 0)).then("total")
    is_partly_scored = (pl.col("scored") > 0) & (pl.col("scored") < pl.col("tasks"))
    return people.with_columns(
        score=pl.coalesce("given", total) if scores["score"].count() else pl.col("post"),
        score_reason=pl.when(is_partly_scored).then(
            pl.format("scored on {} of {} tasks, and a blank is not zero", "scored", "tasks")
        ),
    )


def team_outcomes(members: pl.DataFrame) -> pl.DataFrame:
    """A row per recording. Its scores are its members' means, and it has a group only if they share one."""
    groups = pl.col("group").drop_nulls()
    return members.group_by(RECORDING).agg(
        pl.mean(*SCORE_NUMBERS),
        pl.min("class"),
        group=pl.when(groups.n_unique() == 1).then(groups.first()),
        score_reason=pl.when(groups.n_unique() > 1)
        .then(pl.lit("no score, and its members are in different groups"))
        .otherwise(pl.min("score_reason")),
    )


def pooled(members: pl.DataFrame, name: str) -> pl.Expr:
    """One value for several members: the mean of numbers, or their distinct labels together."""
    if members[name].dtype.is_numeric():
        return pl.mean(name)
    return pl.col(name).drop_nulls().unique().sort().str.join(" + ").replace("", None)


def teams(members: pl.DataFrame) -> pl.DataFrame:
    """For each recording with declared people, a `team` that is the same wherever just those people work."""
    return members.drop_nulls("person").group_by(RECORDING).agg(team=pl.col("person").sort().str.join("\n"))
