"""Which recordings count as one, which are resampled together, and which are compared with each other."""

import polars as pl

from tinkertrace.linked import linked
from tinkertrace.study.people import keyed, teams
from tinkertrace_schemas.columns import RECORDING, SCORE_NUMBERS

# In standard errors. Strangers' scores go together this well in about one study of a hundred.
_ALIKE = 2.5
# Two lessons in which this share of the seats has the very same scores are of one class.
_REPEATED = 0.9
_NAMESAKE = ("name", "class_key", "group")


def find_units(recordings: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """The cohort's ids and strata. `recordings` come with their scores, `group`, `class` and `action_count`."""
    # Ids follow what a pseudonymous export shows anyway. In the order of names, they would give the names away.
    rows = recordings.sort("action_count", *SCORE_NUMBERS, *RECORDING).with_row_index("row")
    rows = rows.with_columns(name=keyed(rows["student"]), class_key=keyed(rows["class"]))
    rows = rows.with_columns(lesson=pl.min("row").over("workshop", "class_key"))
    rows = rows.join(teams(members), on=RECORDING, how="left", maintain_order="left")
    persons = members.drop_nulls("person").join(rows.select(*RECORDING, "row", "lesson"), on=RECORDING)
    by_person = _chained(persons, "person")
    is_undeclared = pl.col("team").is_null()
    has_outcome = pl.any_horizontal(pl.col(*SCORE_NUMBERS, "group").is_not_null())
    may_be_one_child = is_undeclared | (is_undeclared & has_outcome).any().over("name")
    namesakes = rows.filter(may_be_one_child)
    rows = rows.with_columns(
        learner=_joined(rows, _chained(rows.drop_nulls("team"), "team", *SCORE_NUMBERS, "group")),
        unit=_joined(rows, by_person, _chained(namesakes, "name")),
        stratum=_strata(rows, persons),
    )
    # A child who sat in on another class stays with their own.
    stays = pl.len().over("learner", "stratum")
    rows = rows.with_columns(pl.col("stratum").sort_by(-stays.cast(pl.Int64), "workshop").first().over("learner"))
    groups = pl.col("group").drop_nulls().n_unique()
    if not rows.select((groups > 1) & (groups.over("lesson").max() == 1)).item():
        return rows.select(*RECORDING, "learner", "unit", "stratum", group_unit="unit", group_stratum="stratum")
    # Classes of one name and group whose students have the same names may be one class in several lessons.
    alike = namesakes.with_columns(pl.max("group").over("lesson"))
    if _are_seats(alike):
        scored = alike.filter(pl.any_horizontal(pl.col(SCORE_NUMBERS).is_not_null()))
        alike = _overlaps(scored, *_NAMESAKE, *SCORE_NUMBERS).filter(pl.col("shared") >= _REPEATED * pl.col("smaller"))
    else:
        alike = _overlaps(alike, *_NAMESAKE).filter(2 * pl.col("shared") > pl.col("smaller"))
    classes = _joined(rows, _chained(rows, "lesson"), by_person, alike)
    return rows.select(
        *RECORDING, "learner", "unit", "stratum", group_unit=classes, group_stratum=pl.lit(None, pl.String)
    )


def _are_seats(rows: pl.DataFrame) -> bool:
    """Whether the names are of seats, not children: most occur in several groups, and namesakes are not alike."""
    measures = [name for name in SCORE_NUMBERS if rows[name].n_unique() > 1]
    if rows["class_key"].count() and not measures:
        return False
    ranks = [pl.col(name).rank().over("lesson") for name in measures or ["action_count"]]
    place = pl.sum_horizontal(rank - rank.mean().over("lesson") for rank in ranks)
    sums = (
        rows.with_columns(place=place)
        .group_by(_NAMESAKE)
        .agg((pl.col("place") ** n).sum().alias(f"{n}") for n in (1, 2, 4))
    )
    # Over all pairs of namesakes, the sum of the products of their places, and of those products' squares.
    products, squares = (float((sums[a] ** 2 - sums[b]).sum()) / 2 for a, b in ("12", "24"))
    is_shared = rows.select((pl.col("group").drop_nulls().n_unique().over("name") > 1).mean() > 0.5).item()
    return bool(is_shared and products <= _ALIKE * max(squares, 0) ** 0.5)


def _strata(rows: pl.DataFrame, persons: pl.DataFrame) -> pl.Series:
    """A class within a workshop, joined with those of other workshops that hold mostly the same people."""
    same = _overlaps(persons, "person").filter(2 * pl.col("shared") > pl.col("larger"))
    strata = rows.with_columns(id=_joined(rows, _chained(rows, "lesson"), same))
    strata = strata.with_columns(pl.col("workshop", "class").sort_by("workshop", "class").first().over("id"))
    short = pl.coalesce("class", "workshop")
    full = pl.concat_str("workshop", "class", separator="/", ignore_nulls=True)
    return strata.select(pl.when(pl.col("id").n_unique().over(short) == 1).then(short).otherwise(full)).to_series()


def _chained(rows: pl.DataFrame, *key: str) -> pl.DataFrame:
    """Links each row to the first that shares the key."""
    return rows.select("row", other=pl.min("row").over(key))


def _overlaps(rows: pl.DataFrame, *key: str) -> pl.DataFrame:
    """Links between lessons, with the keys that they have `shared` and the `smaller` and `larger` one's count."""
    held = rows.select("lesson", *key).unique().with_columns(size=pl.len().over("lesson"))
    pairs = held.join(held, on=key, nulls_equal=True).filter(pl.col("lesson") < pl.col("lesson_right"))
    sizes = pl.first("size", "size_right")
    return pairs.group_by(row="lesson", other="lesson_right").agg(
        shared=pl.len(), smaller=pl.min_horizontal(sizes), larger=pl.max_horizontal(sizes)
    )


def _joined(rows: pl.DataFrame, *links: pl.DataFrame) -> pl.Series:
    """For each row, the number of the set of rows that the links join it to."""
    ends = pl.concat([link.select("row", "other") for link in links]).to_numpy().T
    return pl.Series(linked(ends[0], ends[1], rows.height), dtype=pl.Int64)
