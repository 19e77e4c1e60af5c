"""Whether a study's design lets a test reach significance, and why not."""

import polars as pl

from tinkertrace.null import Null
from tinkertrace.study.study import Study
from tinkertrace.study.wording import counted, plural
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import FEWEST_UNITS

_DECLARE = "If they are different children, say so with a `person` column in the scores."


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
