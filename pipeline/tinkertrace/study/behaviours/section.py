"""What the page says on the clusters."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from tinkertrace.report.chapter import Card, Chapter, Section
from tinkertrace.report.charts.clusters import (
    accuracy_by_feature_set,
    accuracy_over_time,
    cluster_map,
    cluster_outcomes,
)
from tinkertrace.report.figures import Figure
from tinkertrace.study.behaviours.findings import chosen_set, outcome_of
from tinkertrace.study.results import Results, Row
from tinkertrace.study.wording import CLUSTER_NAME, counted, listed, number, plural
from tinkertrace_schemas.clustering import (
    CLUSTER_ACCURACY,
    CLUSTER_CONTRASTS,
    CLUSTER_HINTS,
    CLUSTER_LAYERS,
    CLUSTER_RULES,
    CLUSTER_SUMMARY,
    CLUSTERS,
    FEATURE_SET_CLUSTERS,
    FEATURE_SETS,
    LAYERS,
    PAUSES,
    Slicing,
)
from tinkertrace_schemas.columns import RECORDING

LISTED_HINTS = 3
LISTED_VALUES = 12
_TERMS = {
    "Feature set": "What the clustering saw of each student. The capitals name the layers by which actions were told "
    "apart: Family, Outcome, Action and Component. The ending _f is how often each kind occurred; _fms adds the mean "
    "and spread of the time taken. A Raw set has no pauses."
}


def chapter(results: Results) -> Chapter:
    lead = "Do the students fall into clusters by what they did and when, and do the clusters differ in their results?"
    section = Section(
        "clusters",
        "Clusters",
        "behaviours/section.html",
        results.on("clusters"),
        _figures(results),
        _content(results),
        lead,
    )
    note = "Hints come from the clusters’ rules. They say what went with higher scores here, not what would raise one."
    return Chapter(
        [section], list(_methods(results)), _TERMS, _cards(results), note * bool(results[CLUSTER_HINTS].height)
    )


def _content(results: Results) -> Row:
    rules = results[CLUSTER_RULES].sort("rule").rows_by_key("cluster", named=True)
    summary = results[CLUSTER_SUMMARY].sort("cluster").with_columns(name=CLUSTER_NAME).to_dicts()
    unclustered = results[CLUSTERS].filter(pl.col("cluster").is_null()).group_by("reason").len("students")
    return {
        "outcome": outcome_of(results),
        "noun": results.study.recording_noun,
        "heading": plural(results.study.recording_noun).capitalize(),
        "clusters": [{**cluster, "rules": rules.get(cluster["cluster"], [])} for cluster in summary],
        "unclustered": unclustered.sort("reason").to_dicts(),
        "contrasts": results[CLUSTER_CONTRASTS].to_dicts(),
        "feature_sets": results[FEATURE_SETS].to_dicts(),
        "set_clusters": results[FEATURE_SET_CLUSTERS].with_columns(name=CLUSTER_NAME).to_dicts(),
        "layers": results[CLUSTER_LAYERS].remove(layer=PAUSES).rows_by_key("layer", named=True),
        "listed_values": LISTED_VALUES,
        "pauses": results[CLUSTER_LAYERS].filter(layer=PAUSES).to_dicts(),
    }


def _cards(results: Results) -> dict[tuple[str, str], Card]:
    """Each student's cluster and first hints: the most specific wording, and the evidence."""
    first = results[CLUSTER_HINTS].filter(pl.col("hint") <= LISTED_HINTS).sort("hint", "level")
    wordings = first.group_by(*RECORDING, "hint", maintain_order=True).agg(pl.last("text", "evidence"))
    hints = wordings.drop("hint").rows_by_key(RECORDING, named=True)
    clusters = results[CLUSTERS].drop_nulls("cluster").select(*RECORDING, CLUSTER_NAME).rows()
    return {(w, student): Card([name], hints=hints.get((w, student), [])) for w, student, name in clusters}


def _figures(results: Results) -> list[Figure]:
    figures, noun, covariates = [], results.study.recording_noun, chosen_set(results).get("covariates")
    if (students := results[CLUSTERS].drop_nulls(["cluster", "pc1"])).height:
        caption = f"Each mark is a {noun}. Marks that lie close together show similar ways of working."
        figures.append(Figure("map", "clusters", "Students by behaviour", caption, partial(cluster_map, students)))
    if results[CLUSTER_SUMMARY]["adjusted_mean"].count():
        adjusted = f", adjusted for {listed(covariates)}," if covariates else ""
        caption = (
            f"Each cluster's mean {outcome_of(results)}{adjusted} with its 95% interval. "
            "The intervals do not allow for the search over feature sets, or for the amount of work."
        )
        chart = partial(cluster_outcomes, results[CLUSTER_SUMMARY])
        figures.append(Figure("map", "cluster-outcomes", "Outcome by cluster", caption, chart))
    chosen = results[FEATURE_SETS].filter("is_chosen")
    accuracy = results[CLUSTER_ACCURACY].join(chosen, on="feature_set", how="semi", maintain_order="left")
    if accuracy.filter(slicing=Slicing.PERCENT.value)["accuracy"].count():
        caption = f"Every {noun} is classified by rules learnt from the others. The band is the 95% interval."
        title = "How early the rules recognise a cluster"
        figures.append(Figure("accuracy", "cluster-accuracy", title, caption, partial(accuracy_over_time, accuracy)))
    ranked = results[FEATURE_SETS].select("feature_set")
    compared = ranked.join(results[CLUSTER_ACCURACY], on="feature_set", maintain_order="left_right")
    if compared["feature_set"].n_unique() > 1:
        caption = (
            "How often each set's rules put a held-out student in the right cluster. Each set has clusters of its own, "
            "so compare its line with its own dashed baseline: always naming the largest cluster."
        )
        title, chart = "Accuracy over time, by feature set", partial(accuracy_by_feature_set, compared)
        figures.append(Figure("sets", "feature-set-accuracy", title, caption, chart))
    return figures


def _methods(results: Results) -> Iterator[str]:
    sets, noun = results[FEATURE_SETS], results.study.recording_noun
    if chosen := chosen_set(results):
        options, has_times = results.options("clustering"), results[CLUSTER_ACCURACY]["minutes"].count() > 0
        yield (
            f"Following Fratamico et al. (2017), {plural(noun)} were clustered by genetic k-means on features of their "
            f"actions. Of {counted(sets.height, 'feature set')} tried, {chosen['feature_set']} is reported: "
            f"{_features(chosen['feature_set'], options['pause_seconds'], has_times)}."
        )
        yield f"The number of clusters, {chosen['k']}, {'was set' if options['k'] else _chosen_k(chosen)}."
        if chosen["p_value"] is not None:
            test = f"ANCOVA, adjusting for {listed(chosen['covariates'])}" if chosen["covariates"] else "ANOVA"
            yield (
                f"The {outcome_of(results)}s of {counted(chosen['scored'], noun)} were compared between "
                f"clusters by {test}, with a p-value"
                f" from flipping the signs of {counted(chosen['units'], 'independent unit')}, "
                "corrected for the search over feature sets."
            )
        if chosen["p_like_for_like"] is not None:
            yield (
                "The same features were tested against that outcome at like points of each task, to allow for early "
                "finishers and the amount of work, and the larger p-value is reported."
            )
        if results[CLUSTER_ACCURACY].height:
            yield (
                "HotSpot rules described each cluster; their accuracy on held-out students came from nested "
                "cross-validation, and was tested against always naming the largest cluster."
            )


def _features(feature_set: str, pause_seconds: float, has_times: bool) -> str:
    *raw, initials, measures = feature_set.split("_")
    layers = listed(layer for layer in LAYERS if layer[0].upper() in initials)
    times = "" if measures == "f" else ", and the mean and SD of its time since the event before"
    pauses = "no pauses" if raw or not has_times else f"gaps over {number(pause_seconds)} s counted as pauses"
    return f"the relative frequency of each kind of event (by {layers}){times}, with {pauses}"


def _chosen_k(chosen: Row) -> str:
    lowest = "the lowest that the C-index, Calinski-Harabasz or silhouette suggested"
    if chosen["k"] == chosen["k_suggested"]:
        return f"was {lowest}"
    return f"was preferred to {chosen['k_suggested']}, {lowest}, which would have merged distinct groups"
