"""Tables of what was learnt: the outcome by group, the gain, and the change over lessons."""

from dataclasses import replace
from enum import StrEnum

from tinkertrace_schemas.columns import GIVEN_GROUP, OUTCOMES, STUDY, count, number, share
from tinkertrace_schemas.declare import Column, Holds, Table

FEWEST_MEMBERS = 2
MOST_GROUPS = 20


class Level(StrEnum):
    """What the groups were assigned to, and so what is compared."""

    STUDENT = "student"
    TEAM = "team"
    CLASS = "class"


class Measure(StrEnum):
    SCORE = "score"
    ACTIONS = "actions"
    SHARE = "share"


_GROUP = replace(GIVEN_GROUP, nullable=False)
_STUDENTS = count("students", "The students with the scores needed; recordings, where no `person` is declared.")
_UNITS = count("units", "The independent units among them.")
_INTERVAL = (number("lower", "The lower end of its 95% interval."), number("upper", "The upper end."))
_CHANGE = (
    _STUDENTS,
    _UNITS,
    number("before", "The mean before."),
    number("after", "The mean after."),
    number("change", "The mean of after less before."),
    *_INTERVAL,
    number("effect_size", "Cohen's d: `change` over the root mean square of the two SDs."),
    number("effect_size_paired", "Cohen's dz: `change` over the SD of the changes."),
    share("p_value", "Of the paired t test, with its error by unit; null with too few units."),
)

OUTCOME_TESTS = Table(
    "outcome_tests",
    "One row, if there are groups and scores: the ANCOVA of the outcome on the group.",
    (
        STUDY,
        Column("outcome", "text", "The column of the scores that was compared.", values=OUTCOMES),
        Column("covariates", "text list", "What it was adjusted for."),
        Column("level", "text", "Whose means were compared.", values=tuple(Level)),
        _STUDENTS,
        _UNITS,
        count("incomplete", "The students of a group who lack a score that is needed, and are left out."),
        number("f", "F; null if there is no test, if the fit is exact, or if some compared means share a unit."),
        count("df_groups", "Its numerator degrees of freedom.").optional(),
        count("df_error", "Its denominator degrees of freedom.").optional(),
        share("partial_eta_squared", "The share that the groups explain of what the covariates leave, at that level."),
        share("p_value", "That of F; where means share a unit, the least `p_holm` of the pairs. Null if untested."),
    ),
    key=("study",),
)

OUTCOME_GROUPS = Table(
    "outcome_groups",
    "One row per given group: its outcome, as measured and adjusted.",
    (
        STUDY,
        _GROUP,
        _STUDENTS,
        _UNITS,
        number("mean_pre", "Their mean pre-test score, if it was adjusted for."),
        number("mean_outcome", "Their mean outcome."),
        number("sd_outcome", "Its standard deviation."),
        number("adjusted_mean", "The mean at the average covariates; null for a group that is not in the test."),
        *_INTERVAL,
    ),
    key=("study", "group"),
)

OUTCOME_CONTRASTS = Table(
    "outcome_contrasts",
    "One row per pair of tested groups, the higher first.",
    (
        STUDY,
        _GROUP,
        Column("other_group", "text", "The group that it is compared with.", holds=Holds.LABEL),
        number("difference", "The first's adjusted mean less the other's."),
        *_INTERVAL,
        number("effect_size", "Hedges' g: `difference` over the students' pooled SD within groups."),
        number("effect_lower", "`lower` on that scale."),
        number("effect_upper", "`upper` on that scale."),
        share("p_holm", "The two-sided p, after Holm's correction across pairs."),
    ),
    key=("study", "group", "other_group"),
)

OUTCOME_GAINS = Table(
    "outcome_gains",
    "One row for everybody with a pre- and a post-test, and one per given group.",
    (STUDY, _GROUP.optional("The group; null for everybody."), *_CHANGE),
    key=("study", "group"),
)

LESSON_CHANGES = Table(
    "lesson_changes",
    "One row per measure: each declared person's last lesson against their first.",
    (
        STUDY,
        Column("measure", "text", "The score, the number of actions, or one action's share.", values=tuple(Measure)),
        Column("action", "text", "For a share, the action.", nullable=True, holds=Holds.LABEL),
        *_CHANGE,
        share("p_holm", "`p_value` after Holm's correction across the measures of work; null for the score."),
        Column("is_by_name", "boolean", "True if dates did not order the lessons, so that their names did."),
    ),
    key=("study", "measure", "action"),
)

OUTCOME_TABLES: tuple[Table, ...] = (OUTCOME_TESTS, OUTCOME_GROUPS, OUTCOME_CONTRASTS, OUTCOME_GAINS, LESSON_CHANGES)
