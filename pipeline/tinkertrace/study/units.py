"""Which recordings count as one, which are resampled together, and which are compared with each other."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tinkertrace.null import FEWEST_UNITS, Null
from tinkertrace.study.people import keyed, teams
from tinkertrace.study.study import Study
from tinkertrace.study.wording import counted, plural
from tinkertrace_schemas.columns import RECORDING, SCORE_NUMBERS

_DECLARE = "If they are different children, say so with a `person` column in the scores."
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
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(rows.height, rows.height))
    return pl.Series(connected_components(graph, directed=False)[1], dtype=pl.Int64)


def lessons(recordings: pl.DataFrame, learners: pl.DataFrame) -> pl.DataFrame:
    """Recordings with their learners' columns, and with each workshop of a stratum as a `stratum` of its own.

    Lessons differ, and who attends which may go with the score.
    """
    rows = recordings.join(learners, on="learner", maintain_order="left")
    lesson = pl.when(pl.col("stratum").is_not_null()).then(pl.struct("stratum", "workshop").rank("dense"))
    return rows.with_columns(stratum=lesson.fill_null(0))


def too_few_units(study: Study, recordings: pl.DataFrame, outcome: str) -> str | None:
    """Why no test of `score` or `group` among these `lessons` could reach significance; None if one could."""
    known = recordings.drop_nulls(outcome)
    learners, nouns = known["learner"].n_unique(), plural(study.noun)
    needs = f"A test needs {FEWEST_UNITS} independent units, so this study cannot tell."
    if learners < FEWEST_UNITS:
        return f"Only {counted(learners, study.noun)} {'has' if learners == 1 else 'have'} a {outcome}. {needs}"
    if known[outcome].n_unique() < 2:
        return f"All {nouns} have the same {outcome}, so there is nothing to compare."
    null = Null.of(known[outcome], known["unit"], known["stratum"])
    if null.units >= FEWEST_UNITS:
        return null.reason
    remedy = f" {_DECLARE}" * study.has_namesakes
    if null.is_by_stratum or (outcome == "group" and study.is_by_class):
        classes = study.members.join(known, on="learner", how="semi")["stratum"].n_unique()
        given = "The groups were assigned" if outcome == "group" else "The scores go"
        cause = f"{given} by class or workshop, so the test compares those, and there are {classes}."
        if null.units == classes:
            return f"{cause} {needs}"
        shared = "names" if study.has_namesakes else "people"
        return f"{cause} They count as {null.units}, since they share {shared}. {needs}{remedy}"
    compared = known.filter(pl.n_unique(outcome).over("stratum") > 1)["learner"].n_unique()
    if compared <= null.units + 1:
        return (
            f"{nouns.capitalize()} are compared within their class or workshop, where only {null.units} differ. {needs}"
        )
    cause = "Namesakes may be one child" if study.has_namesakes else "The same people recur, as when partners rotate"
    return f"{cause}, so the {counted(compared, study.noun)} form only {counted(null.units, 'unit')}. {needs}{remedy}"


def design_warnings(study: Study) -> list[str]:
    """For the scores and for the given groups, where the study has them, why it can never reach significance."""
    recordings = study.cohort.filter("is_included").select(*RECORDING, "learner")
    given = {"score": study.members["score"].count() > 0, "group": study.members["group"].drop_nulls().n_unique() > 1}
    return [
        why
        for outcome, is_given in given.items()
        if is_given and (why := too_few_units(study, lessons(recordings, study.learners(outcome == "group")), outcome))
    ]
