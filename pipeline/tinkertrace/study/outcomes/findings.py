"""The results of the outcome analysis in words."""

from collections.abc import Iterator, Sequence

import polars as pl

from tinkertrace.study.results import Finding, Results, Row
from tinkertrace.study.wording import OUTCOME_NAMES, adjusted_for, counted, figure, p_is, percent, plural
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.findings import Verdict
from tinkertrace_schemas.markov import ALPHA, FEWEST_UNITS
from tinkertrace_schemas.outcomes import (
    FEWEST_MEMBERS,
    LESSON_CHANGES,
    MOST_GROUPS,
    OUTCOME_CONTRASTS,
    OUTCOME_GAINS,
    OUTCOME_GROUPS,
    OUTCOME_TESTS,
    Level,
    Measure,
)

LISTED_PAIRS = 6


def findings(results: Results) -> Iterator[Finding]:
    yield _condition(results)
    for gain in results[OUTCOME_GAINS].filter(pl.col("group").is_null()).to_dicts():
        caution = "A gain alone does not show what caused it: taking a test twice can raise a score too."
        has_risen = _verdict(gain["p_value"]) is Verdict.EVIDENCE and gain["change"] > 0
        details = [caution] * has_risen + _unrecorded(results)
        yield _change("gain", "Gain", "from the pre-test to the post-test", gain, _noun(results), details)
    lessons = results[LESSON_CHANGES]
    notes = ["Lessons may differ in their tasks and length, so a change need not be learning."]
    if lessons["is_by_name"].any():
        notes.append("Dates do not order the lessons, so their names do. Set `date` in each workshop.toml.")
    for score in lessons.filter(measure=Measure.SCORE.value).to_dicts():
        yield _change("lessons", "Score over lessons", "from first lesson to last", score, "student", notes)
    if work := lessons.remove(measure=Measure.SCORE.value).to_dicts():
        yield _work(results, work, notes)


def measure_name(row: Row) -> str:
    names = {Measure.SCORE: "score", Measure.ACTIONS: "number of actions"}
    return names.get(row["measure"], f'share of "{row["action"]}"')


def level_name(results: Results, test: Row) -> str:
    return results.study.stratum_noun if test["level"] == Level.CLASS else str(test["level"])


def _unrecorded(results: Results) -> list[str]:
    """Why a test of the scores can count more students than the other analyses."""
    study = results.study
    scored = study.enrolled.filter(pl.any_horizontal(pl.col("score", "post").is_not_null()))
    count = scored.join(study.members, on=RECORDING, how="anti").n_unique(RECORDING)
    return [f"Scores count here even where the recording is left out of the other analyses ({count:,})."] * (count > 0)


def _noun(results: Results) -> str:
    study = results.study
    return study.vocabulary.recording if study.has_namesakes else "student"


def _verdict(p: float | None) -> Verdict:
    """These are questions about scores, apart from those on how students worked, and each has the usual level."""
    return Verdict.NOT_TESTED if p is None else Verdict.EVIDENCE if p <= ALPHA else Verdict.NO_EVIDENCE


def _condition(results: Results) -> Finding:
    topic, title, noun = "condition", "Outcome by group", _noun(results)
    if results[OUTCOME_TESTS].is_empty():
        text = "To compare outcomes, the scores need a `group` with two or more values, and `post` or `score`."
        return Finding(topic, title, Verdict.NOT_TESTED, text)
    test, groups = results[OUTCOME_TESTS].row(0, named=True), results[OUTCOME_GROUPS]
    outcome, p, level = OUTCOME_NAMES[test["outcome"]], test["p_value"], level_name(results, test)
    notes = [f"Left out for a missing score: {counted(test['incomplete'], noun)}."] * (test["incomplete"] > 0)
    notes += _unrecorded(results)
    if p is None:
        return Finding(topic, title, Verdict.NOT_TESTED, _obstacle(test, groups, noun, level), tuple(notes))
    if small := groups["adjusted_mean"].null_count():
        notes.append(f"Left out for having only one independent unit: {counted(small, 'group')}.")
    if "pre-test" not in test["covariates"]:
        notes.append("With no pre-test, the groups may have differed from the start.")
    whom = counted(test["students"], noun)
    if test["level"] != Level.STUDENT:
        whom += f" in {counted(test['units'], level)}"
        notes.insert(0, f"Groups went by {level}, so the test compares the means of {plural(level)}.")
    pairs = results[OUTCOME_CONTRASTS].to_dicts()
    figures = f"{adjusted_for(test['covariates'])} ({whom}, {p_is(p)})"
    if p > ALPHA:
        text = f"There is no evidence that the groups differ in {outcome}{figures}."
        notes.append("No evidence does not mean equal: each interval holds the differences that remain possible.")
    elif len(pairs) == 1:
        text = f'Group "{pairs[0]["group"]}" has a higher {outcome} than group "{pairs[0]["other_group"]}"{figures}.'
    else:
        text = f"The groups differ in {outcome}{figures}."
    if p <= ALPHA:
        notes.append("This is an effect of the condition only if the groups were assigned at random.")
    details = [_contrast(pair, has_p=len(pairs) > 1) for pair in pairs[:LISTED_PAIRS]]
    return Finding(topic, title, _verdict(p), text, (*details, *notes), p_value=p)


def _obstacle(test: Row, groups: pl.DataFrame, noun: str, level: str) -> str:
    needs = f"A test needs {FEWEST_UNITS} that are independent, so this study cannot tell."
    if test["units"] < FEWEST_UNITS and test["level"] == Level.CLASS:
        return f"Groups went by {level}, so the test compares {plural(level)}, and has {test['units']}. {needs}"
    if test["units"] < FEWEST_UNITS <= test["students"]:
        joined = f"{counted(test['students'], noun)} into {counted(test['units'], 'unit')}"
        return f"Shared laptops or names join the {joined}. {needs}"
    if test["units"] < FEWEST_UNITS:
        return f"A group and the scores are known for {counted(test['students'], noun)} only. {needs}"
    if groups.height > MOST_GROUPS:
        return f"`group` has {groups.height:,} values. It should name the conditions: {MOST_GROUPS} at most."
    if (groups["units"] >= FEWEST_MEMBERS).sum() < 2:
        return f"A test needs two groups with at least {FEWEST_MEMBERS} scored {plural(level)} each."
    return (
        f"Too little is left to compare{adjusted_for(test['covariates'])}: the scores do not vary, "
        "the groups coincide with what is adjusted for, or there are too many covariates for so few units."
    )


def _contrast(pair: Row, *, has_p: bool) -> str:
    text = f'"{pair["group"]}" less "{pair["other_group"]}": {figure(pair["difference"])} {_interval(pair)}'
    if pair["effect_size"] is not None:
        text += f", Hedges' g {pair['effect_size']:.2f} ({pair['effect_lower']:.2f} to {pair['effect_upper']:.2f})"
    return f"{text}, corrected {p_is(pair['p_holm'])}." if has_p else f"{text}."


def _interval(row: Row) -> str:
    return f"(95% interval {figure(row['lower'])} to {figure(row['upper'])})"


def _too_few(row: Row) -> str:
    return f"A paired test needs {FEWEST_UNITS} independent units, and has {row['units']}."


def _change(topic: str, title: str, when: str, row: Row, noun: str, notes: Sequence[str]) -> Finding:
    p = row["p_value"]
    size = f"The mean went from {figure(row['before'])} to {figure(row['after'])}, a change of {figure(row['change'])}"
    size += "" if p is None else f" {_interval(row)}"
    size += "." if row["effect_size"] is None else f", Cohen's d {row['effect_size']:.2f}."
    if p is None:
        return Finding(topic, title, Verdict.NOT_TESTED, _too_few(row), (size,))
    claim = (
        "There is no evidence that scores changed" if p > ALPHA else f"Scores {'rose' if row['change'] > 0 else 'fell'}"
    )
    text = f"{claim} {when} ({counted(row['students'], noun)}, {p_is(p)})."
    return Finding(topic, title, _verdict(p), text, (size, *notes), p_value=p)


def _work(results: Results, rows: list[Row], notes: Sequence[str]) -> Finding:
    topic, title = "lessons_work", "Work over lessons"
    if rows[0]["p_holm"] is None:
        return Finding(topic, title, Verdict.NOT_TESTED, _too_few(rows[0]))
    p = min(row["p_holm"] for row in rows)
    figures = f"from first lesson to last ({counted(rows[0]['students'], 'student')}, corrected {p_is(p)})"
    if results.verdict(p) is not Verdict.EVIDENCE:
        text = f"There is no evidence that the amount or mix of actions changed {figures}."
        return Finding(topic, title, Verdict.NO_EVIDENCE, text, results.caveat(p), p_value=p)
    details = []
    for row in rows:
        if results.verdict(row["p_holm"]) is Verdict.EVIDENCE:
            before, after = map(percent if row["action"] else figure, (row["before"], row["after"]))
            details.append(f"The {measure_name(row)} went from {before} to {after}.")
    text = f"The amount or mix of actions changed {figures}."
    return Finding(topic, title, Verdict.EVIDENCE, text, (*details, *notes), p_value=p)
