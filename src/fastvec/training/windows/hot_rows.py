"""Which rows each thread keeps its own copy of, and how often it merges them.

Copies spare threads from fighting over cache lines. But a copy is stale, so it is merged as often as ``staleness``
asks, and a row whose copy would hardly be used between two merges is trained in place.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.training import sgd
from fastvec.training.windows import staleness
from fastvec.training.windows.job import Job, Weights

# Between two merges, of all threads together. Copies of rows rarer than that would only crowd the cache.
MOST_POSITIONS = 1 << 16
LEAST_UPDATES = 12  # To a copy, that repay a merge.
# The updates from one occurrence of a word are one visit. Where so few of them already take a copy too far, the merge
# cannot tell what they corrected. Then only rows that so many threads would be visiting at once are copied.
LEAST_VISITS = 8
CROWD = 2


class Schedule(NamedTuple):
    """The rows below ``due[k]`` are merged every 2 ** k ticks. ``rates`` sums each one's updates between two merges."""

    due: NDArray[np.int64]
    rates: NDArray[np.float32]
    curvature: staleness.Curvature


def _leading(is_hot: NDArray[np.bool_]) -> int:
    """How many rows to take from the first on, for the most hot ones over cold ones. A later text may lack a word."""
    return int(np.append(0, np.where(is_hot, 1, -1).cumsum()).argmax())


class HotRows:
    """``most_rows`` tells how many rows of each matrix a thread may come to copy."""

    def __init__(self, job: Job, weights: Weights, workers: int) -> None:
        self._job, self._weights, self._workers, self._probe = job, weights, workers, staleness.Probe(job)
        tick = sgd.TICK
        self._periods = tick << np.arange(max(MOST_POSITIONS // workers // tick, 1).bit_length())
        self._visit_updates = job.sampler.context_size, job.sampler.block_inputs, job.sampler.block_inputs
        self._loads = [loads[: _leading(loads * self._periods[-1] >= LEAST_UPDATES)] for loads in job.loads]
        if job.composition:  # A thread trains composed rows of its own.
            self._loads[0] = job.loads[0][:0]
        if job.sampler.tags:  # Tags are always trained in place.
            self._loads[0] = self._loads[0][: 0 if job.sampler.tags.are_alone else len(job.sampler.centre_shares)]
        self.most_rows = [len(loads) for loads in self._loads]

    def schedules(self, epoch: int, position: int) -> list[Schedule]:
        """For each matrix, as the run now stands."""
        age, rate = self._job.age(epoch, position), self._job.rate(epoch, position / self._job.tokens)
        matrices = zip(self._loads, self._visit_updates, self._probe.measure(self._weights), strict=True)
        return [self._schedule(*matrix, age, rate) for matrix in matrices]

    def _schedule(
        self, loads: NDArray[np.float64], visit_updates: int, curvature: staleness.Curvature, age: int, rate: float
    ) -> Schedule:
        # Rows are merged from the first on, and in a later text they are not in the order of their loads.
        falling = np.maximum.accumulate(loads[::-1])[::-1]
        least_updates = max(LEAST_VISITS * visit_updates, 2 * LEAST_UPDATES)
        drift, bearable_drift = curvature.drift(rate), 1 / (self._workers * least_updates)
        if drift > bearable_drift:
            falling, drift = falling[falling * self._workers >= CROWD * visit_updates], bearable_drift
        allowed = staleness.most_positions(age, falling * drift) / self._workers
        hot = np.count_nonzero(falling * allowed >= LEAST_UPDATES)
        levels = np.searchsorted(self._periods[1:], allowed[:hot], "right")
        rates = rate * loads[:hot] * self._periods[levels]
        due = np.searchsorted(levels, np.arange(len(self._periods)), "right")
        return Schedule(due, rates.astype(np.float32), curvature)
