"""Weka's HotSpot: a tree of ever narrower segments in which one class is ever more common. Every node is a rule.

Cross-validation needs thousands of small trees, so many grow in step: one for each training set, choice of parameters
and class. Arrays have those three axes first.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from tinkertrace.clustering.arrays import Booleans, Integers


@dataclass(frozen=True)
class Parameters:
    """The defaults are Weka's."""

    support: float = 0.33
    branching: int = 2
    length: int = 3
    improvement: float = 0.01


@dataclass(frozen=True)
class Node:
    """One place in all trees. Where a tree has it, `passed` says who passes all its `tests`, trained on or not."""

    exists: Booleans
    tests: Integers
    passed: Booleans


def hotspot(
    passes: Booleans, attributes: Integers, trainings: Booleans, targets: Booleans, grid: Sequence[Parameters]
) -> list[Node]:
    """The rules, depth first. Ties go to more members of the class, then to the earlier test.

    `passes` is training sets x tests x students, and `attributes` says what each test looks at.
    `trainings` and `targets` say who is in each training set, and in each class.
    """
    sets, test_count, size = passes.shape
    shape = (sets, len(grid), len(targets))
    support, branching, length, improvement = np.array([astuple(each) for each in grid]).T[:, :, None]
    by_student = passes.transpose(0, 2, 1).astype(np.float32)
    # For each tree, its class's members among those it is trained on, and all of those.
    counted = trainings[:, None, None, None] & np.stack([targets, np.ones_like(targets)], axis=1)
    in_class = np.broadcast_to(counted[..., 0, :].sum(axis=-1), shape)
    fewest = np.maximum((support * in_class + 0.5).astype(np.int64), 1)
    registered = [np.full(shape, -1)]

    def children(parent: Node) -> Integers:
        """Branches x trees: the best test of each of the best attributes, unless the tree has that rule; or -1."""
        if parent.tests.shape[-1] >= length.max():
            return np.empty((0, *shape), np.int64)
        inside = parent.passed[..., None, :] & counted
        in_parent = inside.sum(axis=-1, dtype=np.int32)
        needed = in_parent[..., 0] / np.maximum(in_parent[..., 1], 1) * (1 + improvement) - 1e-12
        trees = np.nonzero(parent.exists & (needed <= 1) & (parent.tests.shape[-1] < length))
        if not len(trees[0]):
            return np.empty((0, *shape), np.int64)
        counts = (inside.reshape(sets, -1, size).astype(np.float32) @ by_student).reshape(*shape, 2, test_count)[trees]
        members = counts[:, 0].astype(np.float64)
        merits = members / np.maximum(counts[:, 1], 1)
        # Unequal merits are at least 1 / size² apart, so the members only break ties.
        scores = merits + members * (size + 1.0) ** -3
        scores *= (members >= fewest[trees][:, None]) & (merits >= needed[trees][:, None])
        chosen, each = np.full((int(branching.max()), *shape), -1), np.arange(len(scores))
        found, most = np.zeros(len(scores), np.int64), np.broadcast_to(branching, shape)[trees]
        known, looked_at, above = (
            np.array([own[trees] for own in registered]),
            attributes[trees[0]],
            parent.tests[trees],
        )
        while True:
            test = scores.argmax(axis=1)
            if not (goes_on := (scores[each, test] > 0) & (found < most)).any():
                return chosen[: found.max()]
            scores *= looked_at != looked_at[each, test, None]
            tests = np.sort(np.column_stack([above, test])) + 1
            rule = tests @ (test_count + 1) ** np.arange(tests.shape[1])
            is_new = goes_on & (known != rule).all(axis=0)
            registered.append(np.full(shape, -1))
            registered[-1][trees] = np.where(is_new, rule, -1)
            chosen[found[is_new], *(axis[is_new] for axis in trees)] = test[is_new]
            found += is_new

    # A loop, since a closure that calls itself would keep these arrays alive until the next garbage collection.
    nodes, pending = [], [Node(in_class > 0, np.empty((*shape, 0), np.int64), np.ones((*shape, size), bool))]
    while pending:
        nodes.append(parent := pending.pop())
        for test in children(parent)[::-1]:
            passed = parent.passed & passes[np.arange(sets)[:, None, None], test] & (test >= 0)[..., None]
            pending.append(Node(test >= 0, np.concatenate([parent.tests, test[..., None]], axis=-1), passed))
    return nodes[1:]
