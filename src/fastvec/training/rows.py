"""Weight matrices as the kernels need them."""

import numpy as np

LINE_FLOATS = 16


def padded_width(width: int) -> int:
    return -(-width // LINE_FLOATS) * LINE_FLOATS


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
