"""The rule-based classifier: bins, HotSpot rules for each cluster, and the cluster with most of its rules met."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinkertrace.clustering.arrays import Booleans, Floats, Integers
from tinkertrace.clustering.bins import SortedFeatures
from tinkertrace.clustering.hotspot import Node, Parameters, hotspot

# What inner cross-validation chooses from. A tie goes to the first, whose rules describe most of a cluster.
GRID = (Parameters(support=0.66, branching=3), Parameters(support=0.5, branching=3), Parameters())


@dataclass(frozen=True)
class Test:
    column: int
    is_above: bool
    threshold: float


class Learner:
    """Bins cut on each of the `trainings`, ready to be mined with any parameters and applied to everyone."""

    def __init__(self, features: SortedFeatures, trainings: Booleans) -> None:
        self._trainings, self._cuts = trainings, features.cut(trainings)
        self.targets = features.classes == np.arange(features.classes.max() + 1)[:, None]
        cuts = self._cuts
        values, borders = features.values.T[cuts.columns], cuts.thresholds[:, None]
        # Each cut gives two tests. A set with fewer cuts is filled up with tests that nobody passes.
        place = np.arange(len(values)) - np.searchsorted(cuts.trainings, cuts.trainings)
        shape = (len(trainings), place.max(initial=0) + 1, 2)
        passes, attributes = np.zeros((*shape, trainings.shape[1]), bool), np.zeros(shape, np.int16)
        passes[cuts.trainings, place] = np.stack([values <= borders, values > borders], axis=1)
        attributes[cuts.trainings, place] = cuts.columns[:, None]
        self._passes = passes.reshape(len(trainings), -1, trainings.shape[1])
        self._attributes = attributes.reshape(len(trainings), -1)

    @staticmethod
    def joined(learners: Sequence["Learner"]) -> "Learner":
        """The training sets of all these, which have the same classes, to be mined in step."""
        joined, tests = copy(learners[0]), max(each._passes.shape[1] for each in learners)

        def filled(own: NDArray[Any]) -> NDArray[Any]:
            return np.concatenate([own, np.zeros((len(own), tests - own.shape[1], *own.shape[2:]), own.dtype)], axis=1)

        joined._trainings = np.concatenate([each._trainings for each in learners])
        joined._passes = np.concatenate([filled(each._passes) for each in learners])
        joined._attributes = np.concatenate([filled(each._attributes) for each in learners])
        return joined

    def predict(self, grid: Sequence[Parameters]) -> Integers:
        """Training sets x parameters x students."""
        met = np.zeros((len(self._trainings), len(grid), *self.targets.shape))
        rules = np.zeros(met.shape[:-1])
        for node in self._mine(grid):
            met += node.passed
            rules += node.exists
        return vote(np.moveaxis(met / np.maximum(rules, 1)[..., None], 2, 0))

    def rules(self, parameters: Parameters, columns: Integers) -> list[list[list[Test]]]:
        """Each cluster's rules from the first training set, whose features were these `columns` of a feature set."""

        def test(row: int) -> Test:
            cut, is_above = divmod(row, 2)
            return Test(int(columns[self._cuts.columns[cut]]), bool(is_above), float(self._cuts.thresholds[cut]))

        nodes = self._mine([parameters])
        return [
            [list(map(test, node.tests[0, 0, cluster])) for node in nodes if node.exists[0, 0, cluster]]
            for cluster in range(len(self.targets))
        ]

    def _mine(self, grid: Sequence[Parameters]) -> list[Node]:
        return hotspot(self._passes, self._attributes, self._trainings, self.targets, grid)


def count_patterns(rules: list[list[Test]]) -> Counter[tuple[int, bool]]:
    """How many of the rules want each column high, and how many low."""
    return Counter(pattern for rule in rules for pattern in dict.fromkeys((t.column, t.is_above) for t in rule))


def vote(shares: Floats) -> Integers:
    """For shares of rules met by (cluster, student), each student's cluster. A tie goes to the larger, earlier one."""
    winners: Integers = shares.argmax(axis=0)
    return winners
