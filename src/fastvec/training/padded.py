"""Weight matrices as the kernels need them."""

import numpy as np

from fastvec.runtime import machine

LINE_FLOATS = 16


def padded_width(width: int) -> int:
    return -(-width // LINE_FLOATS) * LINE_FLOATS


def require_matrices(count: int, words: int, width: int) -> None:
    """Refuse a model whose ``count`` matrices, each with a row for every word, would not fit in memory."""
    what = f"{words:,} words of {width:,} dimensions"
    machine.require_memory(4 * count * words * padded_width(width), what, "Raise min_count or lower vector_size.")


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """A float32 matrix whose rows are padded to whole cache lines, and start on one."""
    size = rows * padded_width(width)
    memory = np.zeros(size + LINE_FLOATS, np.float32)
    start = -memory.ctypes.data // 4 % LINE_FLOATS
    return memory[start : start + size].reshape(rows, padded_width(width))


def aligned_copy(matrix: np.ndarray) -> np.ndarray:
    copy = aligned_zeros(*matrix.shape)
    copy[:, : matrix.shape[1]] = matrix
    return copy


def uniform(seed: int, count: int, width: int, limit: float) -> np.ndarray:
    """Starting weights, between ``-limit`` and ``limit``."""
    matrix = np.random.default_rng(seed).random((count, width), np.float32)
    matrix -= 0.5
    matrix *= 2 * limit
    return matrix


def peak(matrix: np.ndarray) -> float:
    """The greatest magnitude, or NaN if there is one."""
    return float(np.maximum(-matrix.min(initial=0), matrix.max(initial=0)))


def is_finite(matrix: np.ndarray) -> bool:
    return bool(np.isfinite(peak(matrix)))


def epoch_seed(seed: int, epoch: int) -> int:
    return int(np.random.SeedSequence([seed, epoch]).generate_state(1, np.uint64)[0])


def position_seed(seed: int, position: int) -> int:
    """A seed for the work that starts at this position of an epoch."""
    return (seed ^ (position + 1) * 0xD6E8FEB86659FD93) % 2**64
