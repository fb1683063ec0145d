"""Which rows each thread keeps its own copy of, and how often and how cautiously it merges them.

Copies spare threads from fighting over cache lines. But a copy is stale, and with more threads it is staler, so
fewer rows are copied and they are merged sooner.
"""

import math
from typing import NamedTuple

import numpy as np

TICK = 16  # The kernel can merge after every so many positions.
# A thread merges a row after this many of its own updates over the square of the threads, or the second number if more.
SPREAD_UPDATES = 4096
LEAST_UPDATES = 32


class Policy(NamedTuple):
    """All threads together pass at most ``horizon`` positions between two merges of a row.

    A row is copied only if one thread updates it ``least_updates`` times within its part of those.
    """

    horizon: int = 32768
    least_updates: int = 8
    damping: float = 1.0
    full_shares: int = 16

    def caution(self, workers: int) -> tuple[float, float]:
        """How much of a repeated correction is dropped, and the share of the rest that is added.

        Two threads hardly overshoot, and many diverge without damping. That leaves one thread's pull towards the
        optimum against the random steps of them all, so beyond some number of threads each adds only a share.
        """
        return min(max(1 - 3 / workers**2, 0), self.damping), min(1, self.full_shares / workers)


# For inputs, nodes and noise. Caution slows what all threads learn alike, which for output rows is the direction
# that they share. Skip-gram's inputs then take that direction on instead, and their cosines suffer.
CBOW = (Policy(), Policy(), Policy())
SKIP_GRAM = (Policy(), Policy(full_shares=64), Policy(8192, 32, damping=0))


def merge_schedule(loads: np.ndarray, workers: int, policy: Policy) -> np.ndarray:
    """How many of the first rows are merged every 1, 2, 4, ... ticks. The last entry counts all the hot rows.

    ``loads`` is each row's expected number of updates for one position of the text.
    """
    if workers == 1:
        return np.zeros(1, np.int64)
    periods = TICK * 2.0 ** np.arange(int(math.log2(max(policy.horizon / workers / TICK, 1))) + 1)
    least_loads = max(SPREAD_UPDATES // workers**2, LEAST_UPDATES) / periods
    least_loads[-1] = policy.least_updates / periods[-1]
    return np.searchsorted(-np.minimum.accumulate(loads), -np.maximum(least_loads, least_loads[-1]))
