"""The clusters in plain sentences."""

import polars as pl

from tinkertrace.study.results import Finding, Results, Row
from tinkertrace.study.wording import CLUSTER_NAME, OUTCOME_NAMES, counted, figure
from tinkertrace_schemas.clustering import CLUSTER_STATUS, CLUSTER_SUMMARY, FEATURE_SETS, Answer, Question
from tinkertrace_schemas.findings import Verdict

_VERDICTS = {Answer.YES: Verdict.EVIDENCE, Answer.NO: Verdict.NO_EVIDENCE, Answer.UNTESTED: Verdict.NOT_TESTED}


def findings(results: Results) -> list[Finding]:
    """One claim: that the clusters go with the outcome. K-means finds clusters in anything, so that is no claim."""
    status = {row["question"]: row for row in results[CLUSTER_STATUS].to_dicts()}
    said = {question: row["message"] for question, row in status.items()}
    if not (chosen := chosen_set(results)):
        return [Finding("clusters", "Clusters", Verdict.NOT_TESTED, said[Question.CLUSTERS])]
    p = chosen["p_value"]
    verdict = _VERDICTS[status[Question.OUTCOME]["answer"]]
    details = [said[Question.CLUSTERS], said[Question.STRUCTURE]]
    if verdict is Verdict.EVIDENCE or status[Question.STRUCTURE]["answer"] == Answer.YES:
        clusters = results[CLUSTER_SUMMARY].filter(~pl.col("is_tiny")).sort("cluster").with_columns(name=CLUSTER_NAME)
        details += [_cluster(row, outcome_of(results), results.study.recording_noun) for row in clusters.to_dicts()]
    tested = (Question.CLASSIFIER, Question.PREDICTION) if p is not None else (Question.CLASSIFIER,)
    details += [said[question] for question in tested]
    return [Finding("clusters", "Clusters", verdict, said[Question.OUTCOME], tuple(details), p_value=p)]


def chosen_set(results: Results) -> Row:
    """Its row of `feature_sets`; empty if there are no clusters."""
    return next(results[FEATURE_SETS].filter("is_chosen").iter_rows(named=True), {})


def outcome_of(results: Results) -> str:
    return OUTCOME_NAMES[chosen_set(results).get("outcome") or "score"]


def _cluster(cluster: Row, outcome: str, noun: str) -> str:
    text = f"{cluster['name']}, {counted(cluster['students'], noun)}"
    if cluster["mean_outcome"] is not None:
        text += f" with a mean {outcome} of {figure(cluster['mean_outcome'])}"
    return f"{text}: {cluster['description']}." if cluster["description"] else f"{text}."
