"""Does the log-odds score predict a student's group, better than chance and than counting their actions?"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, Unpack

import numpy as np
import polars as pl

from tinkertrace.holm import holm
from tinkertrace.markov.arrays import Bools, Floats, Ints, batches
from tinkertrace.markov.design import ONE_GROUP, Design, group_order
from tinkertrace.markov.frames import Columns, Frame, read_sequences
from tinkertrace.markov.habits import NO_CHOICE, count_steps
from tinkertrace.markov.log_odds import SMOOTHING, HeldOut
from tinkertrace.markov.omnibus import run_tests
from tinkertrace.markov.p_values import require_draws
from tinkertrace.markov.sequences import Sequences
from tinkertrace.null import by_code, p_of
from tinkertrace_schemas.markov import EARLY_WARNING


def predict(
    frame: Frame,
    *,
    permutations: int = 999,
    seed: int = 0,
    groups: Sequence[str] | None = None,
    **columns: Unpack[Columns],
) -> pl.DataFrame:
    """A row per pair of groups: the out-of-sample `auc` with its `p_value`, and the action count's; or a `reason`.

    The AUC must beat refits with the labels permuted within strata. Partners and phases of work can do that too, so
    the groups must also differ in the test of `associate`, and the larger p-value counts.
    """
    require_draws(seed, permutations=permutations)
    columns.setdefault("group", "group")
    sequences = read_sequences(frame, **columns)
    rows = [
        {"group_a": a, "group_b": b, **_test(sequences, (a, b), permutations, seed)}
        for a, b in combinations(group_order(sequences.roster["group"], groups), 2)
    ] or [{"reason": "There are fewer than two groups, so there is nothing to predict."}]
    table = EARLY_WARNING.from_rows(rows).drop("study", "task", "excludes_task_score")
    return table.with_columns(p_holm=holm(pl.col("p_value")))


def _test(sequences: Sequences, pair: tuple[str, str], permutations: int, seed: int) -> dict[str, Any]:
    design = Design.of_groups(sequences.roster, pair, sequences.lengths > 0)
    sequences, null = sequences.only(design.is_tested), design.null
    if len(null.labels) < 2 or null.reason:
        return {"reason": ONE_GROUP if len(null.labels) < 2 else null.reason}
    is_in_a = null.tested[:, 0] > 0
    sizes = {"students_a": int(is_in_a.sum()), "students_b": int((~is_in_a).sum())}
    if (counted := count_steps(sequences)) is None:
        return sizes | {"reason": NO_CHOICE}

    random, place = np.random.default_rng(seed), np.argsort(null.stratum, kind="stable").argsort()
    aucs, entries = _refitted_aucs(sequences, null.unit)
    shuffles = (np.argsort(null.stratum + random.random((size, len(place)))) for size in batches(permutations, entries))
    auc, drawn = aucs(is_in_a[None])[0], np.concatenate([aucs(is_in_a[own[:, place]]) for own in shuffles])
    differs = run_tests(counted.features, counted.task, null, null.flips(permutations, seed))
    return sizes | {
        "auc": auc,
        "auc_null": drawn.mean(),
        "p_value": max(float(p_of(np.array(auc), np.append(drawn, auc))), differs.p_value),
        "auc_actions": _auc(sequences.actions, is_in_a),
        "p_actions": null.p_values(pl.Series(sequences.actions).rank().to_numpy(), permutations, seed)[0],
    }


def _refitted_aucs(sequences: Sequences, unit: Ints) -> tuple[Callable[[Bools], list[float]], int]:
    """From rows that say who is in the first group to the held-out score's AUC; and the numbers that a row takes."""
    counts = sequences.counts()
    held_out = HeldOut(counts, sequences.links.cells, unit, SMOOTHING)
    count, row_total, prior = held_out.pooled(np.ones((len(sequences), 1)))
    # A transition that no other unit made counts zero.
    by_student, prior = by_code(held_out.student, counts.data * (count[:, 0] > 0)), prior + (count == 0)

    def aucs(members: Bools) -> list[float]:
        own, own_row = held_out.others(members.T.astype(float, order="C"))
        odds = (own + prior) * (row_total + SMOOTHING - own_row)
        odds /= (count + prior - own) * (own_row + SMOOTHING)
        # Summed, any slight lean of the score would grow with the log's length, and so measure activity.
        scores = (by_student @ np.log2(odds, out=odds)).T / sequences.lengths
        return list(map(_auc, scores.round(9), members))

    return aucs, 8 * counts.nnz


def _auc(scores: Floats | Ints, is_in_a: Bools) -> float:
    a, b = scores[is_in_a], np.sort(scores[~is_in_a])
    return float((b.searchsorted(a, "left") + b.searchsorted(a, "right")).sum() / (2 * len(a) * len(b)))
