"""Tables of behaviour discovery."""

from enum import StrEnum

from tinkertrace_schemas.columns import OUTCOMES, REASON, STUDENT, STUDY, WORKSHOP, count, number, share
from tinkertrace_schemas.declare import Column, Holds, Table

LAYERS = ("family", "outcome", "action", "component")
PAUSES = "pause"
"""Stands in the place of a layer where pauses are counted."""


class Label(StrEnum):
    """What a cluster is called where the outcome supports a name."""

    HIGH = "high"
    LOW = "low"


class Question(StrEnum):
    """What behaviour discovery sets out to answer, in order."""

    CLUSTERS = "clusters"
    STRUCTURE = "structure"
    OUTCOME = "outcome"
    CLASSIFIER = "classifier"
    PREDICTION = "prediction"


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNTESTED = "untested"


class Slicing(StrEnum):
    """How the start of a recording is cut off for a classifier."""

    PERCENT = "percent"
    MINUTES = "minutes"


_WHO = (STUDY, WORKSHOP.optional("The workshop; null for a table of events that names none."), STUDENT)
_FEATURE_SET = Column(
    "feature_set", "text", "The layers' initials, then `_f` (frequencies) or `_fms` (also mean and SD of time)."
)
_CLUSTER = Column("cluster", "integer", "The cluster, numbered from 1 by falling size.", minimum=1)
_LABEL = Column(
    "label", "text", "The cluster's name; null unless the outcome supports one.", nullable=True, values=tuple(Label)
)
_EVENTS = count("events", "The student's events, pauses aside.")
_PERCENT = Column(
    "percent",
    "integer",
    "The share of each student's time that was seen; without times, of their events.",
    minimum=10,
    maximum=100,
)
_FEATURE = Column("feature", "text", "A kind of event, then `_f` (its share), `_m` (mean time) or `_s` (SD of time).")
_P_HOLM = share("p_holm", "`p_value` after Holm's correction across slices.")

CLUSTER_STATUS = Table(
    "cluster_status",
    "One row per question of behaviour discovery: the answer in words, or why there is none.",
    (
        STUDY,
        Column(
            "question",
            "text",
            "Could clusters be formed? Are they distinct groups? Do they differ in outcome? Do rules recognise them? "
            "Do they predict the outcomes of unseen students?",
            values=tuple(Question),
        ),
        Column("answer", "text", "`untested` where the data do not allow an answer.", values=tuple(Answer)),
        Column("message", "text", "The finding or the reason, in whole sentences."),
    ),
    key=("study", "question"),
)

CLUSTER_LAYERS = Table(
    "cluster_layers",
    "One row per layer and value, the commonest first: how often it occurs. With times, one more counts the pauses.",
    (
        STUDY,
        Column("layer", "text", "The layer, or `pause`.", values=(*LAYERS, PAUSES)),
        Column("value", "text", "Null for events that have none in this layer.", nullable=True, holds=Holds.LABEL),
        count("events", "The events that have it."),
        share("share", "Their share of all events, pauses aside. For pauses, the share of events that follow one."),
        count("students", "The students who have such an event."),
        Column("families", "text list", "For an action, the families in which it occurs.", nullable=True),
    ),
    key=("study", "layer", "value"),
)

CLUSTERS = Table(
    "clusters",
    "One row per student: their cluster in the chosen feature set.",
    (
        *_WHO,
        _CLUSTER.optional("The cluster, numbered from 1 by falling size; null for an outlier or too few events."),
        _LABEL,
        REASON,
        _FEATURE_SET.optional(),
        _EVENTS,
        number("pc1", "The student's place on the first principal component of the scaled features."),
        number("pc2", "The same for the second."),
    ),
)

CLUSTER_SUMMARY = Table(
    "cluster_summary",
    "One row per cluster of the chosen feature set.",
    (
        STUDY,
        _CLUSTER,
        _LABEL,
        count("students", "Its members."),
        Column("is_tiny", "boolean", "True if it is too small for outcome tests and rules, and stays out of them."),
        share("jaccard", "Its mean overlap with its best match when resamples are clustered; stable from 0.75."),
        count("scored", "Its members in the outcome test."),
        number("mean_pre", "Their mean pre-test score."),
        number("mean_outcome", "Their mean outcome: the post-test or the score, as `feature_sets.outcome` says."),
        number("adjusted_mean", "That mean, adjusted for `feature_sets.covariates`."),
        number("adjusted_low", "The lower end of its 95% confidence interval."),
        number("adjusted_high", "The upper end."),
        Column("description", "text", "What most sets its members apart, in words.", nullable=True),
    ),
    key=("study", "cluster"),
)

FEATURE_SETS = Table(
    "feature_sets",
    "One row per feature set tried, best first: its clusters, their outcome test, and its classifier.",
    (
        STUDY,
        _FEATURE_SET,
        Column("is_chosen", "boolean", "True for the one set that the other tables describe."),
        Column("is_kept", "boolean", "True for the best `validated_sets`, whose classifiers are cross-validated."),
        REASON,
        count("features", "The features that vary between students.").optional(),
        count("k", "The number of clusters, tiny ones included.").optional(),
        count("k_suggested", "The indices' lowest suggestion; below `k` if that merges distinct groups.").optional(),
        count("outliers", "The students dropped as outliers.").optional(),
        number("silhouette", "The mean silhouette width."),
        share("separation", "For the two closest clusters, the share of variance on their main axis between them."),
        share("p_structure", "The chance of so clear a split in one normal population, corrected for the search."),
        Column("has_structure", "boolean", "True if the clusters are distinct groups, not cuts through a continuum."),
        number("stability", "The mean adjusted Rand index between these clusters and those of resamples."),
        number("agreement", "The mean information, in bits, that these clusters share with other sets' clusters."),
        Column("outcome", "text", "The column of the scores that was tested.", nullable=True, values=OUTCOMES),
        Column("covariates", "text list", "What it was adjusted for.", nullable=True),
        count("scored", "The recordings in the outcome test.").optional(),
        count("units", "The independent units among them.").optional(),
        number("f", "F of the ANCOVA of outcome on cluster (an ANOVA with no pre-test); null for an exact fit."),
        count("df_clusters", "Its numerator degrees of freedom.").optional(),
        count("df_error", "Its denominator degrees of freedom.").optional(),
        share("partial_eta_squared", "Criterion 1: the effect size. Optimistic for the best of many sets."),
        share("p_uncorrected", "The F test's p, as the paper reports it. Not the verdict."),
        share("p_search", "The p from flipping whole units' signs, corrected for the search over all feature sets."),
        share("p_like_for_like", "The p for these features at like points of the work; null if `p_search` is over 5%."),
        share("p_value", "The larger of those two. The verdict rests on it."),
        share("accuracy", "Criterion 2: the cross-validated accuracy of the rules on whole recordings."),
        share("mean_accuracy", "The same, averaged over the ten slices."),
        share("baseline", "The accuracy of always naming the largest cluster."),
        number("kappa", "Cohen's kappa on whole recordings."),
        count("first_percent", "The first slice from which on the rules beat the baseline.").optional(),
        count("patterns", "Criterion 3: the distinct conditions in the rules.").optional(),
    ),
    key=("study", "feature_set"),
)

FEATURE_SET_CLUSTERS = Table(
    "feature_set_clusters",
    "One row per kept feature set and cluster: its size, its scores, and how many rules describe it.",
    (
        STUDY,
        _FEATURE_SET,
        _CLUSTER,
        _LABEL,
        count("students", "Its members."),
        number("mean_pre", "The mean pre-test score of those in the outcome test."),
        number("mean_outcome", "Their mean outcome."),
        share("accuracy", "The share of held-out members whom the rules put in it; null for a tiny cluster."),
        count("rules", "Its rules for whole recordings."),
        count("patterns", "The distinct conditions in them: its rows of `feature_set_patterns`."),
    ),
    key=("study", "feature_set", "cluster"),
)

FEATURE_SET_PATTERNS = Table(
    "feature_set_patterns",
    "One row per kept feature set, cluster and pattern: a feature that its rules want high, or low.",
    (
        STUDY,
        _FEATURE_SET,
        _CLUSTER,
        _LABEL,
        _FEATURE,
        Column("is_above", "boolean", "True if the rules want it above a threshold."),
        Column("description", "text", "The pattern in words."),
        count("rules", "The cluster's rules that hold it."),
    ),
)

CLUSTER_INDICES = Table(
    "cluster_indices",
    "One row per feature set and number of clusters tried, with the indices that choose the number.",
    (
        STUDY,
        _FEATURE_SET,
        count("k", "The number of clusters."),
        number("inertia", "The sum of squared distances to the cluster centres."),
        number("c_index", "Hubert and Levin's C-index; lower is better."),
        number("calinski_harabasz", "The Calinski-Harabasz index; higher is better."),
        number("silhouette", "The mean silhouette width; higher is better."),
    ),
    key=("study", "feature_set", "k"),
)

CLUSTER_CONTRASTS = Table(
    "cluster_contrasts",
    "One row per pair of clusters of the chosen feature set: the post-hoc test of their outcomes.",
    (
        STUDY,
        _CLUSTER,
        Column("other_cluster", "integer", "The cluster it is compared with.", minimum=1),
        number("difference", "The first's adjusted mean less the other's."),
        number("t", "The t statistic. Its standard error allows for recordings that share a unit."),
        share("p_uncorrected", "Its two-sided p."),
        share("p_holm", "That p after Holm's correction across pairs; counts only if the set's `p_value` does."),
    ),
    key=("study", "cluster", "other_cluster"),
)

CLUSTER_PROFILES = Table(
    "cluster_profiles",
    "One row per cluster and feature of the chosen set: how its members differ from the other students.",
    (
        STUDY,
        _CLUSTER,
        count("position", "The feature's place in the lists of `cluster_features`, from 0."),
        _FEATURE,
        Column("description", "text", "The feature in words."),
        number("mean", "The members' mean: a share of events, or seconds."),
        number("mean_others", "The mean of the other clustered students."),
        number("distance", "The difference on the scale that clustering used; its size ranks the features."),
    ),
    key=("study", "cluster", "position"),
)

CLUSTER_FEATURES = Table(
    "cluster_features",
    "One row per student with enough events: their features in the chosen set, as `cluster_profiles` orders them.",
    (
        *_WHO,
        Column("values", "number list", "Shares of events and seconds; null for a time that was not observed."),
        Column("scaled", "number list", "The same as k-means saw them."),
    ),
)

CLUSTER_RULES = Table(
    "cluster_rules",
    "One row per HotSpot rule of the classifier for whole recordings.",
    (
        STUDY,
        _CLUSTER,
        _LABEL,
        Column("rule", "integer", "The rule's number in its cluster, depth first from 1.", minimum=1),
        Column("length", "integer", "Its number of conditions.", minimum=1),
        Column("conditions", "text", "The conditions as features and thresholds."),
        Column("description", "text", "The conditions in words."),
        count("students", "The students who meet it."),
        count("members", "Those of them who are in the cluster."),
        share("confidence", "`members` over `students`."),
        share("support", "`members` over the cluster's size."),
    ),
    key=("study", "cluster", "rule"),
)

CLUSTER_ACCURACY = Table(
    "cluster_accuracy",
    "One row per kept feature set and slice of time: how well rules recognise the clusters of held-out students.",
    (
        STUDY,
        _FEATURE_SET,
        Column("slicing", "text", "By percent of each recording, or by minutes as saved.", values=tuple(Slicing)),
        _PERCENT.optional(),
        number("minutes", "The minutes seen; for a percentage, those of the median student. Null without times."),
        count("students", "The students classified, each by rules learnt without them."),
        share("accuracy", "The share put in their own cluster."),
        share("accuracy_low", "The lower end of its 95% Wilson interval, widened for shared units."),
        share("accuracy_high", "The upper end."),
        share("baseline", "The accuracy of always naming the largest cluster."),
        number("kappa", "Cohen's kappa."),
        share("p_value", "One-sided sign test against the baseline, over units (McNemar's, for single students)."),
        _P_HOLM,
        Column("beats_baseline", "boolean", "True if `p_holm` is under 5%."),
    ),
)

CLUSTER_CONFUSION = Table(
    "cluster_confusion",
    "One row per kept feature set, slice, cluster and predicted cluster, in cross-validation.",
    (
        STUDY,
        _FEATURE_SET,
        _PERCENT,
        _CLUSTER,
        Column("predicted", "integer", "The cluster that the rules named.", minimum=1),
        count("students", "The members given that prediction."),
        share("share", "Their share of the cluster: the class accuracy, where `predicted` is `cluster`."),
    ),
    key=("study", "feature_set", "percent", "cluster", "predicted"),
)

CLUSTER_PREDICTION = Table(
    "cluster_prediction",
    "One row per slice of time: how well outcomes are predicted when all of discovery is redone inside each fold.",
    (
        STUDY,
        _PERCENT,
        count("students", "The held-out students with an outcome."),
        number("r_squared", "The share of the outcome's variance predicted with the cluster; may be negative."),
        number("baseline_r_squared", "The same without the cluster: from pre-test and class alone."),
        share("accuracy", "The share rightly placed above or below the baseline's prediction; chance is a half."),
        share(
            "p_value",
            "One-sided Clark-West test against the baseline, over units. It does not allow for the amount of work.",
        ),
        _P_HOLM,
    ),
    key=("study", "percent"),
)

CLUSTER_HINTS = Table(
    "cluster_hints",
    "One row per student, hint and level, for students whom the rules do not place in a high cluster.",
    (
        *_WHO,
        Column("hint", "integer", "The hint's number for the student, the best supported first.", minimum=1),
        Column("level", "integer", "From 1, the most general wording, to the most specific.", minimum=1),
        Column("text", "text", "The hint: what went with higher scores in the study."),
        _FEATURE,
        Column("evidence", "text", "The low cluster's condition that they meet, or the high cluster's that they miss."),
    ),
)

CLUSTER_MODEL = Table(
    "cluster_model",
    "One row: the classifiers and their wording, which `tinkertrace classify` applies. It names no student.",
    (STUDY, Column("model", "text", "The model as JSON.", holds=Holds.JSON)),
    key=("study",),
)

# Written by `tinkertrace classify --out`, never into a store.
CLASSIFICATIONS = Table(
    "classifications",
    "One row per student given to a saved model.",
    (
        *_WHO,
        _CLUSTER.optional("The cluster with the largest share of rules met; null if none can be named."),
        _LABEL,
        REASON,
        _EVENTS,
        number("minutes", "The time from the student's first event to their last; null without times."),
        number("classifier_minutes", "The slice whose classifier was used; null for that of whole recordings."),
        share("share", "The share of the cluster's rules that the student meets."),
        share("accuracy", "That classifier's cross-validated accuracy."),
        Column("is_reliable", "boolean", "True if there is a cluster and no `reason` to doubt it."),
        Column("rules", "text list", "The cluster's rules that the student meets, in words."),
    ),
)

CLUSTERING_TABLES: tuple[Table, ...] = (
    CLUSTERS,
    CLUSTER_SUMMARY,
    CLUSTER_LAYERS,
    FEATURE_SETS,
    FEATURE_SET_CLUSTERS,
    FEATURE_SET_PATTERNS,
    CLUSTER_INDICES,
    CLUSTER_CONTRASTS,
    CLUSTER_PROFILES,
    CLUSTER_FEATURES,
    CLUSTER_RULES,
    CLUSTER_ACCURACY,
    CLUSTER_CONFUSION,
    CLUSTER_PREDICTION,
    CLUSTER_HINTS,
    CLUSTER_MODEL,
    CLUSTER_STATUS,
)
