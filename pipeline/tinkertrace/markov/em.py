"""Expectation-maximisation for a mixture of chains, with all starts advancing together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tinkertrace.markov.arrays import Floats, Ints, ratio
from tinkertrace.markov.sequences import Cells
from tinkertrace.null import by_code

# Keeps logarithms finite, so that an empty cluster or an unseen transition can never give NaN.
FLOOR = 1e-12
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Evidence:
    """Students x cells counts.

    A model is an array of starts x clusters x (cells + 1): the probabilities, and last the cluster's weight.
    Sparse products run on one thread, so results do not depend on the machine's cores.
    """

    counts: sparse.csr_array
    cells: Cells

    @cached_property
    def _with_ones(self) -> sparse.csr_array:
        ones = sparse.csr_array(np.ones((self.counts.shape[0], 1)))
        return sparse.csr_array(sparse.hstack([self.counts, ones], format="csr"))

    @cached_property
    def _by_cell(self) -> sparse.csc_array:
        return self._with_ones.T

    @cached_property
    def _row(self) -> Ints:
        """Each cell's place among the sources. The weight comes last, and alone."""
        return np.append(self.cells.rows, self.cells.rows[-1] + 1)

    @cached_property
    def _rows(self) -> sparse.csr_array:
        return by_code(self._row)

    def expect(self, model: Floats, trust: Floats | None = None) -> tuple[Floats, Floats]:
        """The posterior, starts x clusters x students, and each start's log-likelihood. `trust` under 1 tempers."""
        logs = np.log(model).reshape(-1, model.shape[-1])
        joint = np.ascontiguousarray((self._with_ones @ logs.T).T).reshape(*model.shape[:2], -1)
        if trust is not None:
            joint *= trust
        top = joint.max(axis=1, keepdims=True)
        joint -= top
        # Subnormal numbers would slow every later product many times over.
        np.exp(np.maximum(joint, -200, out=joint), out=joint)
        total = joint.sum(axis=1, keepdims=True)
        joint /= total
        return joint, (np.log(total) + top).sum(axis=(1, 2))

    def maximise(self, posterior: Floats) -> Floats:
        expected = (self._by_cell @ posterior.reshape(-1, posterior.shape[-1]).T).T
        return self.normalise(expected.reshape(*posterior.shape[:2], -1))

    def normalise(self, masses: Floats) -> Floats:
        model = np.maximum(masses, FLOOR)
        by_cell = model.reshape(-1, model.shape[-1]).T
        totals = self._rows @ by_cell
        totals[-1] = totals[-1].reshape(model.shape[:2]).sum(axis=1).repeat(model.shape[1])
        return np.asarray(by_cell / totals.take(self._row, axis=0)).T.reshape(model.shape)

    def cycle(self, model: Floats) -> tuple[Floats, Floats]:
        """Two EM steps, a leap along them (SQUAREM; Varadhan and Roland 2008) and a third step.

        Gives the new model, and a log-likelihood that it has at least. A leap that loses ground is not taken.
        """
        once = self.maximise(self.expect(model)[0])
        posterior, reached = self.expect(once)
        twice = self.maximise(posterior)
        # Square roots stay valid probabilities after any leap, and weigh rare cells as the likelihood does.
        start, middle = np.sqrt(model), np.sqrt(once)
        step = middle - start
        bend = np.sqrt(twice) - middle - step
        reach = np.sqrt(ratio((step**2).sum(axis=(1, 2)), (bend**2).sum(axis=(1, 2)))).clip(1, 100)[:, None, None]
        posterior, leapt = self.expect(self.normalise((start + 2 * reach * step + reach**2 * bend) ** 2))
        gains = leapt >= reached
        return np.where(gains[:, None, None], self.maximise(posterior), twice), np.maximum(leapt, reached)

    def climb(self, model: Floats, cycles: int) -> tuple[Floats, Floats, bool]:
        """Cycle each start until it converges, at most `cycles` times; says whether all did."""
        model, height = model.copy(), np.full(len(model), -np.inf)
        moving = np.arange(len(model))
        for _ in range(cycles):
            model[moving], reached = self.cycle(model[moving])
            gain, height[moving] = reached - height[moving], reached
            moving = moving[gain > TOLERANCE * np.abs(reached)]
            if not len(moving):
                break
        return model, height, not len(moving)
