"""How stale a worker's view of a row may get, when many workers train at once.

Threads and rounds share this rule, and the curvature that it measures from the weights. With that curvature,
``add_change`` in ``_kernels/training/hotrows.pxd`` combines stale changes as if they had been made one after another.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.training.windows.job import Job

# Rows start near zero and grow exponentially, each feeding the others. A delay slows that down unless it is a small
# share of the time that the growth takes, and what is growing now takes about as long as the run so far.
# The share is smaller still until the first rows have settled, which takes a few million positions.
LEAST_AGE_SHARE, AGE_SHARE = 1 / 512, 1 / 64
SETTLING_POSITIONS = 1 << 22
# The share of an arbitrary error in a row that the updates which a worker has not seen may correct.
UNSEEN_CORRECTION = 0.7
# The variance that those updates may add to a score. Workers that see different scores make each other's rows noisy.
UNSEEN_VARIANCE = 0.12
PROBED_ROWS = 128


def most_positions(age: int, drift: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """How many positions, of all workers together, may pass before they see each other's changes to a row.

    ``age`` counts the run's positions so far, and ``drift`` is the row's for one of them.
    """
    share = max(AGE_SHARE * min(age / SETTLING_POSITIONS, 1), LEAST_AGE_SHARE)
    return np.minimum(share * age, 1 / np.fmax(drift, 1e-30))


def typical_load(job: Job) -> float:
    """The geometric mean, over the tokens, of the load of their input rows."""
    shares = job.sampler.centre_shares[job.sampler.centre_shares > 0]
    return job.sampler.context_size * math.exp(np.sum(shares * np.log(shares)))


class Curvature(NamedTuple):
    """The share of a row's error that one update corrects, over the rate: σ′ × (x · e)² for an error along e.

    The rows x that it meets have much in common, so the share is greatest ``along`` one ``direction``. Across that,
    it is ``least`` for an arbitrary error, and at ``most`` what all those dimensions add up to.
    ``square`` is the mean of |x|² there.
    """

    direction: NDArray[np.float32]
    along: float
    least: float
    most: float
    square: float

    @classmethod
    def of(cls, met: NDArray[np.float64], slopes: NDArray[np.float64], dimensions: int) -> "Curvature":
        """For an update that meets all these rows, each with its σ′."""
        mean = np.einsum("i,ij->j", slopes, met)  # Not by BLAS, whose sums may depend on its threads.
        direction = mean / (math.sqrt(np.sum(mean * mean)) or 1)
        along = float(np.sum(slopes * np.einsum("ij,j->i", met, direction) ** 2))
        across = max(float(np.sum(slopes * np.einsum("ij,ij->i", met, met))) - along, 0)
        return cls(direction.astype(np.float32), along, across / dimensions, across, across / (slopes.sum() or 1))

    def of_inputs(self, job: Job) -> "Curvature":
        """In CBOW, a row is only a part of its window, unless the others have the same error."""
        return self if job.settings.sg else self._replace(least=self.least / job.sampler.context_size)

    def drift(self, rate: float) -> float:
        """How far one update takes a row from the copies of it, where 1 is as far as they may be apart."""
        correction = rate * self.least
        return max(correction / UNSEEN_CORRECTION, correction * rate * self.square / UNSEEN_VARIANCE)


def decision_slopes(negative: int) -> tuple[float, float]:
    """σ′ is p(1 - p). Half of a tree's decisions are true, and one in negative + 1 of the others."""
    return 0.25, negative / (negative + 1) ** 2


def _by_load(loads: NDArray[np.float64]) -> NDArray[np.int64]:
    """Rows that each stand for an equal share of the updates."""
    shares = (np.arange(PROBED_ROWS if len(loads) else 0) + 0.5) / PROBED_ROWS
    return np.searchsorted(loads.cumsum(), shares * loads.sum())


class Probe:
    """Measures the curvature of each matrix, from the rows ``ids`` of the matrices that it meets."""

    def __init__(self, job: Job) -> None:
        self._settings, self._context = job.settings, job.sampler.context_size
        self.ids = [_by_load(loads) for loads in job.loads]
        self._job, self._parts = job, job.composition.take(self.ids[0]) if job.composition else None
        if self._parts:
            self.ids[0] = self._parts.rows.astype(np.int64)
        self._slopes = np.array(decision_slopes(job.settings.negative)) / PROBED_ROWS
        decisions = [loads.sum() / job.sampler.block_inputs for loads in job.loads[1:]]
        self._output_slopes = np.repeat(self._slopes * decisions, [len(ids) for ids in self.ids[1:]])

    def measure(self, weights: Sequence[NDArray[np.float32]]) -> list[Curvature]:
        return self.curvatures([matrix[ids] for matrix, ids in zip(weights, self.ids, strict=True)])

    def curvatures(self, probed: Sequence[NDArray[np.float32]]) -> list[Curvature]:
        """For the inputs, the nodes and the outputs, from their probed rows."""
        settings, (hidden, *outputs) = self._settings, [rows.astype(np.float64) for rows in probed]
        with np.errstate(all="ignore"):  # The loss will tell of a run that has diverged.
            inputs = Curvature.of(np.concatenate(outputs), self._output_slopes, settings.vector_size).of_inputs(
                self._job
            )
            if self._parts:
                hidden = self._parts.means(hidden)
            if not settings.sg:
                hidden = self._pooled(hidden)
            slopes = [np.full(PROBED_ROWS, slope) for slope in self._slopes]
            return [inputs, *(Curvature.of(hidden, each, settings.vector_size) for each in slopes)]

    def _pooled(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """Pooling keeps what a window's rows have in common, and averages out the rest."""
        common = inputs.mean(axis=0)
        means = common + (inputs - common) / math.sqrt(self._context)
        return means if self._settings.cbow_mean else means * self._context
