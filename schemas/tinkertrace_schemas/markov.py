"""Tables of the Markov analyses."""

import math
from enum import StrEnum

from tinkertrace_schemas import columns
from tinkertrace_schemas.columns import REASON, SCORE, STUDENT, STUDY, TASK, count, number, share
from tinkertrace_schemas.declare import Column, Holds, Table

ALPHA = 0.05
SIDE_ALPHA = 0.01
"""The level for a claim on how students worked that the study-wide verdict does not cover."""
MIN_GROUP_SIZE = 3
FEWEST_UNITS = 1 + math.ceil(-math.log2(ALPHA))
"""Every pattern of signs ties with its mirror image, so six units give 32 outcomes, and five only 16."""
TOP_RESIDUALS = 10
PAIR = ["group_a", "group_b"]
HIGH, MIDDLE, LOW = "high", "middle", "low"


class Encoding(StrEnum):
    """How a composite action counts: each of its states with each of the next action's, or its first state only."""

    PAIRWISE = "pairwise"
    ROOT = "root"


class Question(StrEnum):
    """What is tested once for the whole study."""

    PROCESS = "process"
    HYPOTHESES = "hypotheses"
    ACTIVITY = "activity"
    UNSEEN = "unseen"
    PATTERNS = "patterns"


class ChainKind(StrEnum):
    REGULAR = "regular"
    PERIODIC = "periodic"
    REDUCIBLE = "reducible"


def _flag(name: str, description: str) -> Column:
    return Column(name, "boolean", description, nullable=True)


WORKSHOP = columns.WORKSHOP.optional("The workshop; null for a table of sequences that names none.")
ENCODING = Column(
    "encoding", "text", "How composite actions count; `pairwise` is the headline.", values=tuple(Encoding)
)
GROUP = Column(
    "group", "text", "`high`, `middle` or `low` by score, or the given group; null with neither.", nullable=True
)
CHAIN = (STUDY, TASK, ENCODING, GROUP.optional("The group whose chain this is; null for everybody's."))
CHAIN_KEY = ("study", "task", "encoding", "group")
GROUP_A = Column("group_a", "text", "The group that positive values point to: `high`, where groups are by score.")
GROUP_B = Column("group_b", "text", "The group that negative values point to.")
STATE = Column("state", "text", "An action and a block category, such as `Added Motor`; `Run`; or a log's own word.")
FROM_STATE = Column("from_state", "text", "The state that the transition leaves.")
TO_STATE = Column("to_state", "text", "The state that it enters.")
STRATUM = Column("stratum", "text", "What permutations stay within.", nullable=True, holds=Holds.CLASS)
STUDENTS = count("students", "The students who contribute. A team, or a child over several lessons, counts once.")
ACTION_COUNT = count("actions", "The number of actions.")
PROBABILITY = share("probability", "The share of the transitions out of `from_state` that enter `to_state`.")
STEPS = count("steps", "The number of steps ahead.")
G = number("g", "The likelihood-ratio statistic, on the full sequences.")
DF = count("df", "Its degrees of freedom, from the cells that were seen.").optional()
P_ASYMPTOTIC = share("p_asymptotic", "The chi-square p-value: for replication, not valid as a verdict.")
P_HOLM = share("p_holm", "`p_value` after Holm's correction across tasks.")
SHARE_TESTED = share("share_tested", "The share of the students' actions that entered the test.")
CLUSTER = Column("cluster", "integer", "The mixture's cluster, from 1, the largest first.", minimum=1)

P_FAMILYWISE = share("p_familywise", "The p-value, corrected for all that are tested with it.")
NOTABLE = Column("notable", "boolean", "True if `p_familywise` and the study-wide p-value are both at most 0.05.")
RECORDINGS = count("recordings", "The recordings that contribute.")
EFFECT = (
    RECORDINGS,
    count("count", "How often it was made."),
    share("probability", "Its share of the steps in which it could be made, over everybody."),
    number("effect", "The change in that share for one SD of the score, or in `group` against the others. Adjusted."),
    number("lower", "The lower end of its 95% interval, which is not corrected for the other steps."),
    number("upper", "The upper end."),
)
EFFECT_GROUP = GROUP.optional("The group that `effect` is of; null for a score.")

VERDICTS = Table(
    "markov_verdicts",
    "One row per test of the whole study: the way of working, hypotheses, activity, unseen edits and patterns.",
    (
        STUDY,
        Column("question", "text", "What is tested.", values=tuple(Question)),
        Column("outcome", "text", "What against.", nullable=True, values=("score", "post", "group")),
        Column("groups", "text list", "The given groups that are compared; empty for a score."),
        Column("groups_left_out", "text list", f"Those with fewer than {MIN_GROUP_SIZE} students.", nullable=True),
        _flag("is_adjusted_for_pre", "True if the pre-test is a covariate."),
        Column("covariates", "text list", "The further covariates, as analysis.toml names them."),
        STUDENTS,
        count("students_left_out", "Those who are not tested, as nobody in their stratum has another outcome."),
        count("students_incomplete", "Those whom `complete_only` left out; null without that option.").optional(),
        count("units", "The independent units.").optional(),
        count("strata", "The classes or workshops within which they are compared.").optional(),
        _flag("is_by_class", "True if whole classes share an outcome, and so are the units."),
        share("p_value", "The verdict: from flipping the outcome's sign for whole units. One-sided for hypotheses."),
        number(
            "correlation",
            "For `activity` and `unseen`, the adjusted rank correlation with the score or the first group.",
        ),
        count("permutations", "The most patterns of signs that were drawn.").optional(),
        REASON.optional("Why there is no test."),
    ),
    key=("study", "question"),
)

VERDICT_TASKS = Table(
    "markov_verdict_tasks",
    "One row per task of the study-wide test: does the link show in it?",
    (STUDY, TASK, RECORDINGS, share("p_value", "The task's own p-value, uncorrected."), P_FAMILYWISE, NOTABLE),
    key=("study", "task"),
)

VERDICT_STEPS = Table(
    "markov_verdict_steps",
    "One row per task and step of the study-wide test, and per group if there are three or more. Pairwise.",
    (STUDY, TASK, FROM_STATE, TO_STATE, EFFECT_GROUP, *EFFECT, P_FAMILYWISE, NOTABLE),
    key=("study", "task", "from_state", "to_state", "group"),
)

HABITS = Table(
    "markov_habits",
    "One row per habit of the study-wide test: a kind of step, over all tasks.",
    (
        STUDY,
        Column(
            "habit",
            "text",
            "`pair`: from one value of the layer to another. `next`: to a value. `same`: staying with a value.",
            values=("pair", "next", "same"),
        ),
        Column("layer", "text", "The part of the state: `action`, or a block's `category`."),
        FROM_STATE.optional("The layer's value before; null but for `pair`."),
        TO_STATE.optional("Its value after; null for `same`."),
        EFFECT_GROUP,
        *EFFECT,
        P_FAMILYWISE,
        NOTABLE,
    ),
    key=("study", "habit", "layer", "from_state", "to_state", "group"),
)

HYPOTHESES = Table(
    "markov_hypotheses",
    "One row per step that analysis.toml states beforehand.",
    (
        STUDY,
        TASK.optional("The task; null for all of them."),
        FROM_STATE,
        TO_STATE,
        Column("sign", "integer", "1 if expected more with a higher score or in the first group; -1 if less."),
        *EFFECT,
        _flag("agrees", "True if `effect` has that sign."),
    ),
)

GROUPS = Table(
    "markov_groups",
    "One row per analysed recording: its group.",
    (
        STUDY,
        WORKSHOP,
        STUDENT,
        SCORE,
        GROUP,
        Column("is_compared", "boolean", "False for the middle of the scores and for students with no group."),
        _flag("is_by_score", "True if the groups were formed from the scores."),
        STRATUM,
    ),
    key=("study", "workshop", "student"),
)

STRATA = Table(
    "markov_strata",
    "One row per stratum and compared group: the class by group table.",
    (STUDY, STRATUM, GROUP, STUDENTS),
    key=("study", "stratum", "group"),
)

GROUP_SIZES = Table(
    "markov_group_sizes",
    "One row per task and compared group: how many students took part.",
    (
        STUDY,
        TASK,
        GROUP,
        count("members", "The students in the group."),
        count("students", "Those who made at least one transition in the task."),
        ACTION_COUNT,
        share("dropout", "The share of members who made no transition in the task."),
    ),
    key=("study", "task", "group"),
)

COMPARISONS = Table(
    "markov_comparisons",
    "One row per task and encoding, in task order: do the groups follow different chains? If untested, why.",
    (
        STUDY,
        TASK,
        Column("task_order", "integer", "The task's place in the study, from 1.", minimum=1),
        ENCODING,
        Column("groups", "text list", "The groups that are compared: those with transitions, less `groups_left_out`."),
        Column(
            "groups_left_out",
            "text list",
            f"Groups with fewer than {MIN_GROUP_SIZE} students to test, left out so that the others can be compared.",
        ),
        STUDENTS,
        count("students_tested", "Those who were permuted: their stratum holds two groups or more.").optional(),
        share("p_value", "The p-value of the difference between the groups, from resampling whole units."),
        P_HOLM,
        share("p_least", "The smallest p-value that these students and permutations allow."),
        number("effect_size", "Cramér's V from the excess of the tested G over its permutation mean."),
        share("p_max", "The permutation p-value of the largest residual difference."),
        share("p_max_holm", "`p_max` after Holm's correction across tasks."),
        G,
        DF,
        P_ASYMPTOTIC,
        count("units", "The independent units among those.").optional(),
        count("permutations", "The permutations drawn.").optional(),
        _flag("has_unequal_dropout", "True if the groups' drop-out differs by 20 points, or significantly."),
        REASON.optional("Why there is no test, or why `p_holm` could not have reached 0.05."),
    ),
    key=("study", "task", "encoding"),
)

RESIDUALS = Table(
    "markov_residuals",
    "One row per task, encoding, pair of groups and transition that a compared student made.",
    (
        STUDY,
        TASK,
        ENCODING,
        GROUP_A,
        GROUP_B,
        FROM_STATE,
        TO_STATE,
        count("count_a", "How often group a made the transition."),
        count("count_b", "How often group b did."),
        count("students_a", "The students of group a who made it."),
        count("students_b", "The students of group b who did."),
        share("probability_a", "Its probability in group a; null if that group never left `from_state`."),
        share("probability_b", "Its probability in group b."),
        number("probability_diff", "The cell's effect size: `probability_a` less `probability_b`."),
        number("residual_a", "(observed - expected) / sqrt(expected) in group a; 0 where nothing is expected."),
        number("residual_b", "The same in group b."),
        number("residual_diff", "`residual_a` less `residual_b`, on the full sequences."),
        Column("paper_mark", "integer", "3 or 2 if |`residual_diff`| is above that, else 0. Not a verdict."),
        share("p_value", "The cell's own permutation p-value, uncorrected."),
        share("q_value", "Its Benjamini-Hochberg q within the task, for exploration."),
        share("p_familywise", "Its max-statistic p-value, corrected for all cells of the task."),
        Column("notable", "boolean", "True if `p_familywise` is at most 0.05."),
        Column("notable_study", "boolean", "True if it also survives Holm's correction, under a study-wide link."),
    ),
    key=("study", "task", "encoding", "group_a", "group_b", "from_state", "to_state"),
)

AGREEMENT = Table(
    "markov_agreement",
    "One row per task and pair of groups: how far the two encodings agree.",
    (
        STUDY,
        TASK,
        GROUP_A,
        GROUP_B,
        share("p_value_pairwise", "The task's `p_value` in the pairwise encoding."),
        share("p_value_root", "The same in the root encoding."),
        count("top", "How many of the largest residual differences are compared: ten, if there are so many."),
        count("overlap", "How many transitions are among those in both encodings."),
        count("same_sign", "How many of the shared transitions have the same sign in both."),
        number("rank_correlation", "Spearman's correlation of the shared transitions' absolute differences."),
    ),
    key=("study", "task", "group_a", "group_b"),
)

LARGEST_RESIDUALS = Table(
    "markov_largest_residuals",
    "One row per task, pair of groups and transition that is among the ten largest differences of either encoding.",
    (
        STUDY,
        TASK,
        GROUP_A,
        GROUP_B,
        FROM_STATE,
        TO_STATE,
        count("rank_pairwise", "Its place by the size of the pairwise difference, from 1.").optional(),
        number("residual_diff_pairwise", "That difference."),
        count("rank_root", "Its place in the root encoding; null if nobody made it there.").optional(),
        number("residual_diff_root", "The difference in the root encoding."),
    ),
    key=("study", "task", "group_a", "group_b", "from_state", "to_state"),
)

CHAINS = Table(
    "markov_chains",
    "One row per chain: everybody's and each compared group's, for each task and encoding.",
    (
        *CHAIN,
        STUDENTS,
        ACTION_COUNT,
        count("transitions", "The transitions counted."),
        count("states", "The states seen."),
        Column("kind", "text", "Only a regular chain forgets its start.", nullable=True, values=tuple(ChainKind)),
        count("period", "The period of the closed classes; 1 if they have none.").optional(),
        count("closed_classes", "The sets of states that are never left once entered.").optional(),
        count("dead_ends", "The states never seen to be left. Long-run results restart from them.").optional(),
        number("entropy_rate", "The long-run uncertainty of the next state, in bits."),
        REASON,
    ),
    key=CHAIN_KEY,
)

TRANSITIONS = Table(
    "markov_transitions",
    "One row per chain and transition seen.",
    (
        *CHAIN,
        FROM_STATE,
        TO_STATE,
        count("count", "How often it was made."),
        PROBABILITY,
        STUDENTS,
        share("lower", "The lower end of the 95% student-level bootstrap interval."),
        share("upper", "Its upper end."),
        REASON,
    ),
    key=(*CHAIN_KEY, "from_state", "to_state"),
)

STUDENT_TRANSITIONS = Table(
    "markov_student_transitions",
    "One row per task, student and transition that they made: their own matrix. Pairwise. See `student_matrices`.",
    (STUDY, TASK, WORKSHOP, STUDENT, FROM_STATE, TO_STATE, count("count", "How often they made it."), PROBABILITY),
    key=("study", "task", "workshop", "student", "from_state", "to_state"),
)

STATES = Table(
    "markov_states",
    "One row per chain and state: its long-run share and its centralities.",
    (
        *CHAIN,
        STATE,
        count("count", "The actions that had this state."),
        share("initial", "The share of sequences and visits that start here."),
        share("stationary", "The long-run share of steps spent here, starting from `initial`."),
        count("closed_class", "The closed class that holds the state, from 1; null if it is transient.").optional(),
        _flag("is_dead_end", "True if the state was never seen to be left."),
        number("return_steps", "The mean steps until the chain is here again; null if it may never be."),
        number("in_strength", "The sum of the probabilities of entering from other states."),
        number("out_strength", "The probability of leaving for another state."),
        number("betweenness", "The shortest paths through the state, a step's length being 1 / probability."),
        number("closeness", "1 / the summed distance to the other states, steps taken in either direction."),
        number("closeness_in", "1 / the summed distance from the states that reach it."),
        number("closeness_out", "1 / the summed distance to the states that it reaches."),
    ),
    key=(*CHAIN_KEY, "state"),
)

PASSAGES = Table(
    "markov_passages",
    "One row per chain and pair of different states: the mean first-passage time."
    " None for a task with too many states.",
    (*CHAIN, FROM_STATE, TO_STATE, number("mean_steps", "The mean steps to get there; null if it may never be.")),
    key=(*CHAIN_KEY, "from_state", "to_state"),
)

POWERS = Table(
    "markov_powers",
    "One row per chain, number of steps and pair of states: the powers of the transition matrix."
    " None for a task with too many states.",
    (*CHAIN, STEPS, FROM_STATE, TO_STATE, share("probability", "The chance of being there after so many steps.")),
    key=(*CHAIN_KEY, "steps", "from_state", "to_state"),
)

DISTRIBUTIONS = Table(
    "markov_distributions",
    "One row per chain, number of steps and state: where a sequence is, so many steps after its start.",
    (*CHAIN, STEPS, STATE, share("probability", "The chance of being in the state.")),
    key=(*CHAIN_KEY, "steps", "state"),
)

ORDER_TESTS = Table(
    "markov_order",
    "One row per task: does the state before the current one matter? Everybody, root encoding.",
    (
        STUDY,
        TASK,
        share("p_value", "The verdict: from shuffles that keep each student's transition counts."),
        P_HOLM,
        G,
        DF,
        P_ASYMPTOTIC,
        SHARE_TESTED,
        REASON,
    ),
    key=("study", "task"),
)

OWN_STEPS = count("steps", "The student's steps from one action to the next.")
LOG_ODDS_SCORE = (
    number("log_odds", "The sum of log2(p_a / p_b) over the student's transitions."),
    Column("assigned", "text", "The group that the sign points to; null at zero.", nullable=True),
    Column("path", "number list", "The group path: each step's term, positive for group a.", nullable=True),
)

LOG_RATIOS = Table(
    "markov_log_ratios",
    "One row per task, pair of groups and transition that either made: what it adds to a new student's score.",
    (
        STUDY,
        TASK,
        GROUP_A,
        GROUP_B,
        FROM_STATE,
        TO_STATE,
        count("count", "How often the two groups made it."),
        number("log_ratio", "log2(p_a / p_b) of the two groups' chains, smoothed unless `in_sample` is set. Pairwise."),
        number("log_ratio_unsmoothed", "The same without smoothing, as in the paper; null where that is infinite."),
    ),
    key=("study", "task", "group_a", "group_b", "from_state", "to_state"),
)

LOG_ODDS = Table(
    "markov_scores",
    "One row per task, pair of groups and student, the middle included: whose chain do they resemble? Pairwise.",
    (
        STUDY,
        TASK,
        GROUP_A,
        GROUP_B,
        WORKSHOP,
        STUDENT,
        GROUP,
        OWN_STEPS,
        *LOG_ODDS_SCORE,
        REASON,
    ),
    key=("study", "task", "group_a", "group_b", "workshop", "student"),
)

ASSIGNMENTS = Table(
    "markov_assignments",
    "One row per task and student: which one of all the compared groups' chains do they resemble most? Pairwise.",
    (
        STUDY,
        TASK,
        WORKSHOP,
        STUDENT,
        GROUP,
        OWN_STEPS,
        Column("assigned", "text", "The group whose chain makes their steps likeliest; null in a tie.", nullable=True),
        Column("runner_up", "text", "The next likeliest group.", nullable=True),
        number("margin", "How much likelier their steps are under the first than under the second, in bits."),
        REASON,
    ),
    key=("study", "task", "workshop", "student"),
)

EARLY_WARNING = Table(
    "markov_early_warning",
    "One row per pair of groups: how well the first task's log-odds predict the final group. If untested, why.",
    (
        STUDY,
        TASK,
        GROUP_A.optional(),
        GROUP_B.optional(),
        count("students_a", "The students of group a in the test.").optional(),
        count("students_b", "Those of group b.").optional(),
        share("auc", "The chance that a student of a outscores one of b; held out, per step."),
        share("auc_null", "The mean AUC when labels are permuted within strata and the chains refitted."),
        share("p_value", "The larger of the AUC's one-sided p-value and that of the groups' comparison."),
        P_HOLM.optional("`p_value` after Holm's correction across the pairs of groups."),
        share("auc_actions", "The baseline: the AUC of the action count alone. Under 0.5, group b acts more."),
        share("p_actions", "The baseline's two-sided permutation p-value."),
        _flag("excludes_task_score", "True if the groups were formed anew, without this task's score."),
        REASON,
    ),
    key=("study", "task", "group_a", "group_b"),
)

WARNING_MINUTES = Table(
    "markov_warning_minutes",
    "One row per time tested: do the first minutes of the first task already pick out the low group?"
    " Empty unless the whole task does.",
    (
        STUDY,
        TASK,
        Column("minutes", "number", "The time seen, from each student's first action in the task.", minimum=0),
        share("auc", "As in `markov_early_warning`, for these minutes."),
        share("p_value", "The same. Times are tested from the longest down, until one fails."),
        number("cut", "A student is warned of if their log-odds are below this."),
        STUDENTS,
        count("warned", "Those who were warned of, by chains fitted without their class, or else their unit."),
        share("share_low", "The share of the warned who ended in the low group."),
        share("baseline", "The share of all the students who did."),
        Column("is_reliable", "boolean", "True if the warning held, so that `classify` and `live` give it."),
    ),
    key=("study", "minutes"),
)

SAVED_CHAINS = Table(
    "markov_model",
    "One row, if groups were compared: their chains, which `tinkertrace classify` applies. It names no student.",
    (STUDY, Column("model", "text", "The chains as JSON.", holds=Holds.JSON)),
    key=("study",),
)

# Written by `tinkertrace classify --out`, never into a store.
CLASSIFIED_SCORES = Table(
    "classified_scores",
    "One row per student given to saved chains, task and pair of groups.",
    (
        STUDY,
        WORKSHOP,
        STUDENT,
        TASK,
        GROUP_A.optional(),
        GROUP_B.optional(),
        OWN_STEPS,
        *LOG_ODDS_SCORE,
        Column("closest", "text", "The group whose chain they resemble most, of all groups.", nullable=True),
        Column("is_reliable", "boolean", "True if there is a score and no `reason` to doubt it."),
        REASON,
        number("warning_minutes", "The longest time that has passed for which the early warning held."),
        _flag("is_warned", "True if those first minutes point to the low group; null without such a time."),
    ),
)

MIXTURES = Table(
    "markov_mixtures",
    "One row per task and number of clusters tried, for mixtures of chains. Everybody, root encoding.",
    (
        STUDY,
        TASK,
        Column("k", "integer", "The number of clusters.", nullable=True, minimum=1),
        number("log_likelihood", "The natural log-likelihood, with the initial-state term."),
        count("parameters", "The free parameters.").optional(),
        number("bic", "-2 log-likelihood + parameters x ln(students)."),
        _flag("is_chosen", "True for the lowest BIC."),
        _flag("has_converged", "False if EM stopped at its iteration limit."),
        REASON,
    ),
    key=("study", "task", "k"),
)

MIXTURE_STUDENTS = Table(
    "markov_mixture_students",
    "One row per task and student: their cluster in the chosen mixture.",
    (STUDY, TASK, WORKSHOP, STUDENT, GROUP, CLUSTER, share("probability", "The posterior probability of it.")),
    key=("study", "task", "workshop", "student"),
)

MIXTURE_TRANSITIONS = Table(
    "markov_mixture_transitions",
    "One row per task, cluster of the chosen mixture and transition.",
    (STUDY, TASK, CLUSTER, share("weight", "The cluster's share of students."), FROM_STATE, TO_STATE, PROBABILITY),
    key=("study", "task", "cluster", "from_state", "to_state"),
)

INDICATORS = Table(
    "markov_indicators",
    "One row per student and task that they opened: activity, score and the three indicators.",
    (
        STUDY,
        TASK,
        WORKSHOP,
        STUDENT,
        GROUP,
        SCORE.optional("The student's overall score."),
        number("task_score", "Their score in this task, where scores are per task."),
        ACTION_COUNT,
        number("minutes", "The time in the task, over all visits."),
        count("runs", "The clicks on the run button. This and the rest are null for a log.").optional(),
        share("run_reorganize_run", "Run, one or more Moved, Run: occurrences per action."),
        share("remove_and_rebuild", "Removed X, then Added X within three actions: occurrences per action."),
        share("move_then_remove", "Moved X, then at once Removed X: occurrences per action."),
        number("spread", "The spread of attention, measured as `spread_kind` says."),
        Column(
            "spread_kind",
            "text",
            "`outside`: the share of edits outside the task's categories. `entropy`: of categories, in bits.",
            nullable=True,
            values=("outside", "entropy"),
        ),
    ),
    key=("study", "task", "workshop", "student"),
)

ACTIVITY = Table(
    "markov_activity",
    "One row per task, measure and compared group: do the groups differ in activity, or in an indicator?",
    (
        STUDY,
        TASK,
        Column("measure", "text", "A column of `markov_indicators`, `dropout`, or `pattern: ` and a pattern's name."),
        GROUP,
        STUDENTS,
        number("mean", "The group's mean."),
        number("median", "The group's median."),
        share("p_value", "The permutation p-value of the rank difference between all groups, within strata."),
        P_HOLM,
        REASON,
    ),
    key=("study", "task", "measure", "group"),
)

MARKOV_TABLES = (
    VERDICTS,
    VERDICT_TASKS,
    VERDICT_STEPS,
    HABITS,
    HYPOTHESES,
    GROUPS,
    STRATA,
    GROUP_SIZES,
    COMPARISONS,
    RESIDUALS,
    AGREEMENT,
    LARGEST_RESIDUALS,
    CHAINS,
    TRANSITIONS,
    STUDENT_TRANSITIONS,
    STATES,
    PASSAGES,
    POWERS,
    DISTRIBUTIONS,
    ORDER_TESTS,
    LOG_RATIOS,
    LOG_ODDS,
    ASSIGNMENTS,
    EARLY_WARNING,
    WARNING_MINUTES,
    SAVED_CHAINS,
    MIXTURES,
    MIXTURE_STUDENTS,
    MIXTURE_TRANSITIONS,
    INDICATORS,
    ACTIVITY,
)
