from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.study.logs import roll
from tinkertrace.report.lines import overview
from tinkertrace.study.cohort import make_study
from tinkertrace.study.testable import design_warnings
from tinkertrace_schemas.recordings import RECORDINGS, SCORES


def sets(study, column):
    """The recordings that share each value of the column."""
    named = study.cohort.with_columns(name=pl.format("{}/{}", "workshop", "student"))
    return sorted(named.group_by(column).agg(pl.col("name").sort().str.join(" "))["name"])


def lessons(workshops, children, declared=True, **columns):
    return [
        {"workshop": workshop, "student": f"s{child}", "score": child, "person": f"p{child}" if declared else None}
        | columns
        for workshop in workshops
        for child in children
    ]


def test_a_teams_outcome_is_its_members_mean_and_it_has_a_group_only_if_they_share_one():
    rows = [("1", "a", 2, "x"), ("1", "b", 6, "x"), ("2", "c", 1, "x"), ("2", "d", None, "y")]
    study = roll({"student": s, "person": p, "post": post, "group": group} for s, p, post, group in rows)
    assert study.cohort["score", "group"].rows() == [(4, "x"), (1, None)]
    assert study.members["post"].to_list() == [2, 6, 1, None]
    assert overview(study) == "4 people in 2 pairs from 1 workshop analysed."


def test_a_row_that_names_no_person_speaks_for_the_whole_team():
    team = [{"student": "1", "person": person, "pre": pre} for person, pre in (("a", 1), ("b", 3))]
    study = roll([*team, {"student": "1", "task": "t", "score": 7}])
    assert study.cohort["score", "pre"].rows() == [(7, 2)]


def test_a_childs_score_counts_once_and_missing_a_lesson_changes_nothing():
    rows = [row for row in lessons("abc", range(4)) if (row["workshop"], row["student"]) != ("b", "s0")]
    study = roll(rows)
    assert sorted(study.learners()["score"]) == [0, 1, 2, 3]
    assert sets(study, "learner") == sets(study, "unit")
    assert study.cohort["is_included"].all() and study.cohort["stratum"].n_unique() == 1
    assert overview(study) == "4 people, in 11 logs, from 3 workshops analysed."


def test_scores_that_differ_between_lessons_are_kept_apart_and_a_blank_one_stays_blank():
    rows = [row | {"score": row["score"] + 10 * (row["workshop"] == "b")} for row in lessons("ab", range(3))]
    rows[-1]["score"] = None
    study = roll(rows)
    assert study.cohort["score"].to_list() == [0, 1, 2, 10, 11, None]
    assert (study.learners().height, study.cohort["unit"].n_unique(), study.noun) == (6, 3, "log")


def test_a_test_typed_in_one_lesson_holds_for_the_childs_others_however_the_name_is_spelled():
    first = {"workshop": "a", "student": "laptop 1", "person": "Ana M", "pre": 3}
    study = roll([first, {"workshop": "b", "student": "laptop 7", "person": "ana  m", "post": 8}])
    assert study.learners()["score", "pre", "post"].rows() == [(8, 3, 8)]


def test_lessons_with_tasks_of_their_own_each_sum_those():
    marks = [("a", "1", 1), ("a", "2", 2), ("b", "3", 4)]
    study = roll({"workshop": w, "student": "s", "task": task, "score": score} for w, task, score in marks)
    assert study.cohort["score"].to_list() == [3, 4]


def test_namesakes_share_a_unit_and_nothing_else():
    study = roll([{"workshop": "a", "student": "S1", "score": 1}, {"workshop": "b", "student": "s1", "score": 1}])
    assert sets(study, "unit") == ["a/S1 b/s1"]
    assert sets(study, "learner") == sets(study, "stratum") == ["a/S1", "b/s1"]
    assert overview(study).startswith("2 logs from 2 workshops analysed. Logs that share a name may be one child")


def test_declared_people_at_laptops_of_one_name_are_not_namesakes():
    study = roll({"workshop": workshop, "student": "s1", "person": workshop, "score": 1} for workshop in "ab")
    assert sets(study, "unit") == ["a/s1", "b/s1"]


def test_classes_named_alike_in_two_schools_are_two_strata():
    rows = [("north", "7a"), ("south", "7a"), ("south", "7b")]
    study = roll({"workshop": w, "student": f"{w}{name}", "class": name} for w, name in rows)
    assert study.cohort["stratum"].to_list() == ["north/7a", "south/7a", "7b"]


def test_one_visitor_does_not_join_two_classes():
    study = roll([*lessons("a", range(5)), *lessons("b", range(4, 9))])
    assert study.cohort["stratum"].to_list() == [*"aaaaa", *"abbbb"]


def by_class(count, names=lambda place: range(10 * place, 10 * place + 8), **columns):
    return [
        row | {"group": "xy"[place % 2]}
        for place in range(count)
        for row in lessons([f"w{place}"], names(place), declared=False, **columns)
    ]


def test_groups_given_by_class_make_classes_the_units_of_that_test_only():
    study = roll(by_class(4))
    assert sets(study, "group_unit") == sets(study, "stratum")
    assert study.cohort["group_stratum"].is_null().all() and study.cohort["unit"].n_unique() == 32
    (warning,) = design_warnings(study)
    assert "assigned by class" in warning and "there are 4" in warning
    assert design_warnings(roll(by_class(6))) == []


def seated(classes, lessons=1, noise=0.0, seed=0, **columns):
    """Every workshop has the laptops s0 to s19, and each child keeps theirs."""
    random = np.random.default_rng(seed)
    return roll(
        {"workshop": f"w{room}-{lesson}", "student": f"s{seat}", "group": "xy"[room % 2]}
        | {"score": ability + noise * random.normal()}
        | columns
        for (room, seat), ability in np.ndenumerate(random.normal(size=(classes, 20)))
        for lesson in range(lessons)
    )


@pytest.mark.parametrize("columns", [{}, {"class": "7a"}, {"score": None}])
def test_classes_whose_laptops_have_the_same_names_are_independent(columns):
    study = seated(8, **columns)
    assert (study.cohort["group_unit"].n_unique(), study.cohort["unit"].n_unique()) == (8, 20)
    assert design_warnings(study) == [] and "s count as 8 units" in overview(study)


@pytest.mark.parametrize("columns", [{}, {"noise": 0.7}, {"score": None, "class": "7a"}])
def test_lessons_of_one_class_do_not_pass_for_classes(columns):
    (warning,) = design_warnings(seated(4, lessons=3, **columns))
    assert "count as 2" in warning and "`person`" in warning


def test_one_repeated_class_among_many_is_known_by_its_scores():
    rows = seated(8).members.select("workshop", "student", "group", "score").to_dicts()
    study = roll([*rows, *(row | {"workshop": "again"} for row in rows[:20])])
    assert study.cohort["group_unit"].n_unique() == 8


def test_a_group_of_two_classes_is_told_beforehand_to_be_too_small():
    rows = [row | {"group": "xy"[row["workshop"] < "w2"]} for row in by_class(8)]
    (warning,) = design_warnings(roll(rows))
    assert "each need 3" in warning


def test_a_class_that_changes_group_between_lessons_cannot_tell_the_group_from_the_lesson():
    study = roll([*lessons("a", range(20), group="x"), *lessons("b", range(20), group="y")])
    assert study.cohort["group_unit"].n_unique() == 1


def test_partners_who_rotate_through_a_class_leave_one_unit():
    rows = [
        {"workshop": f"w{lesson}", "student": f"laptop{pair}", "person": f"p{child}", "score": child}
        for lesson in range(2)
        for pair in range(6)
        for child in ((2 * pair + lesson) % 12, (2 * pair + lesson + 1) % 12)
    ]
    (warning,) = design_warnings(roll(rows))
    assert "partners rotate" in warning and "only 1 unit" in warning


@pytest.mark.parametrize(("scores", "cause"), [(range(5), "Only 5 students"), ([3] * 9, "the same score")])
def test_a_design_that_cannot_reach_significance_is_told_without_any_action(scores, cause):
    rows = pl.DataFrame({"workshop": "w", "student": [f"s{place}" for place in range(len(scores))]})
    study = make_study("s", {RECORDINGS: rows, SCORES: rows.with_columns(score=pl.Series(scores))})
    (warning,) = design_warnings(study)
    assert cause in warning


def test_a_teams_covariates_are_pooled_and_may_have_any_name():
    team = [{"student": "1", "person": person} for person in "ab"]
    ages = [row | {"covariate": "unit", "number": age} for row, age in zip(team, (10, 12), strict=True)]
    study = roll(
        team, [*ages, *(row | {"covariate": "sex", "label": label} for row, label in zip(team, "mf", strict=True))]
    )
    assert study.learners().select(*study.covariates).rows() == [("f + m", 11)]
    assert list(study.covariates.values()) == ["sex", "unit"]


@settings(max_examples=15)
@given(st.sets(st.tuples(st.sampled_from("ab"), st.sampled_from("1234"), st.sampled_from("pqrstuv")), min_size=1))
def test_a_unit_is_exactly_the_recordings_that_people_join(rows):
    joined = [{f"{w}/{s}" for w, s, own in rows if own == person} for person in {person for *_, person in rows}]
    while overlap := next(((a, b) for a, b in combinations(joined, 2) if a & b), None):
        joined = [*(own for own in joined if own not in overlap), overlap[0] | overlap[1]]
    study = roll({"workshop": w, "student": s, "person": person} for w, s, person in sorted(rows))
    assert sets(study, "unit") == sorted(" ".join(sorted(own)) for own in joined)
