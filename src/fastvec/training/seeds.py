"""What follows from a model's seed: its starting weights, and a seed for each piece of work."""

import functools

import numpy as np
from numpy.typing import NDArray


def uniform(seed: int, count: int, width: int, limit: float) -> NDArray[np.float32]:
    """Starting weights, between ``-limit`` and ``limit``."""
    matrix = np.random.default_rng(seed).random((count, width), np.float32)
    matrix -= 0.5
    matrix *= 2 * limit
    return matrix


@functools.lru_cache(16)
def of_epoch(seed: int, epoch: int) -> int:
    return int(np.random.SeedSequence([seed, epoch]).generate_state(1, np.uint64)[0])


def of_position(epoch_seed: int, position: int) -> int:
    return (epoch_seed ^ (position + 1) * 0xD6E8FEB86659FD93) % 2**64
