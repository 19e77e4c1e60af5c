"""What the sentences on chains call groups, outcomes and effects."""

from tinkertrace.study.results import Results, Row
from tinkertrace.study.study import Study
from tinkertrace.study.wording import BLANK, OUTCOME_NAMES, counted, listed, p_is, plural
from tinkertrace_schemas.markov import COMPARISONS, GROUPS, VERDICTS, Encoding, Question


def verdict_of(results: Results, question: Question) -> Row:
    return results[VERDICTS].filter(question=question.value).row(0, named=True)


def comparisons(results: Results) -> list[Row]:
    """Each task's headline comparison, in task order."""
    return results[COMPARISONS].filter(encoding=Encoding.PAIRWISE.value).sort("task_order").to_dicts()


def task_order(results: Results) -> dict[str, int]:
    return {comparison["task"]: comparison["task_order"] for comparison in comparisons(results)}


def members(results: Results, group: str) -> str:
    return scorers(results.study, group) if results[GROUPS]["is_by_score"].any() else f'group "{group}"'


def scorers(study: Study, level: str) -> str:
    return f"{level}-scoring {plural(study.noun)}" if study.noun in ("pair", "team") else f"{level} scorers"


def outcome_name(verdict: Row) -> str:
    return OUTCOME_NAMES.get(verdict["outcome"], "group")


def covariate_names(verdict: Row) -> list[str]:
    return [*["the pre-test"] * verdict["is_adjusted_for_pre"], *verdict["covariates"]]


def step_name(step: Row) -> str:
    """For a table or a chart: a step, or a habit."""
    if step["to_state"] is None:
        return f"Same {step['layer']} again"
    return f"{step['from_state'] or 'Anything'} → {step['to_state']}" + " block" * (step.get("layer") == "category")


def link(test: Row) -> str:
    groups = test["groups"]
    if not groups:
        return f"goes with the {outcome_name(test)}"
    names = listed(f'"{group}"' for group in groups)
    return f"differs between groups {names}" if len(groups) == 2 else f"differs between the {len(groups)} groups"


def grounds(results: Results, test: Row, *measures: str) -> str:
    who = counted(test["students"], results.study.noun)
    if test["units"] and (test["is_by_class"] or test["units"] < test["students"] - 1):
        who += f" in {counted(test['units'], 'unit')}"
    adjusted = [f"adjusted for {listed(names)}"] if (names := covariate_names(test)) else []
    return f"({', '.join([who, *adjusted, *measures, p_is(test['p_value'])])})"


def effect_words(results: Results, test: Row, step: Row) -> str:
    """The size of a step's, a habit's or a pattern's effect, with its interval."""
    if others := [group for group in test["groups"] if group != step["group"]]:
        scale = f"against {members(results, others[0]) if len(others) == 1 else 'the others'}"
    else:
        scale = "per SD of score"
    effect, interval = effect_cells(step).values()
    return f"{effect} points {scale}" + f" (95% interval {interval})" * bool(interval)


def effect_scale(results: Results, groups: list[str]) -> str:
    if len(groups) == 2:
        return f"in {members(results, groups[0])}, less that in {members(results, groups[1])}"
    return "in the group named, less that in the others" if groups else "for one SD more of the score"


def effect_cells(step: Row) -> Row:
    interval = None if step["lower"] is None else f"{points(step['lower'])} to {points(step['upper'])}"
    return {"effect": points(step["effect"]), "interval": interval}


def points(share: float | None) -> str:
    """A signed difference of shares, in percentage points.

    >>> [points(share) for share in (0.123, -0.0123, 0.0004)]
    ['+12', '-1.2', '+0.04']
    """
    if share is None:
        return BLANK
    return f"{100 * share:+.{0 if abs(share) >= 0.1 else 1 if abs(share) >= 0.001 else 2}f}"
