"""Weight matrices as the kernels need them."""

import numpy as np
from numpy.typing import NDArray

from fastvec.runtime import machine, parallel

LINE_FLOATS = 16
BLOCK_VALUES = 1 << 16


def padded_width(width: int) -> int:
    return -(-width // LINE_FLOATS) * LINE_FLOATS


def require_matrices(count: int, words: int, width: int) -> None:
    """Refuse a model whose ``count`` matrices, each with a row for every word, would not fit in memory."""
    what = f"{words:,} words of {width:,} dimensions"
    machine.require_memory(4 * count * words * padded_width(width), what, "Raise min_count or lower vector_size.")


def aligned_zeros(rows: int, width: int) -> NDArray[np.float32]:
    """A float32 matrix whose rows are padded to whole cache lines, and start on one."""
    size = rows * padded_width(width)
    memory = np.zeros(size + LINE_FLOATS, np.float32)
    start = -memory.ctypes.data // 4 % LINE_FLOATS
    return memory[start : start + size].reshape(rows, padded_width(width))


def aligned_copy(*matrices: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of one matrix, or of several one below the other."""
    width = matrices[0].shape[1]
    copy = aligned_zeros(sum(map(len, matrices)), width)
    np.concatenate(matrices, out=copy[:, :width])
    return copy


def unpadded_in_place(matrix: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    """The first columns as a contiguous matrix, in the memory of this one, which it destroys."""
    packed = matrix.reshape(-1)[: len(matrix) * width].reshape(len(matrix), width)
    for start, stop in parallel.spans(len(matrix), BLOCK_VALUES // width + 1):
        packed[start:stop] = matrix[start:stop, :width]  # NumPy copies a block first if the two overlap.
    return packed


def peak(matrix: NDArray[np.float32]) -> float:
    """The greatest magnitude, or NaN if there is one."""
    return float(np.maximum(-matrix.min(initial=0), matrix.max(initial=0)))


def is_finite(matrix: NDArray[np.float32]) -> bool:
    return bool(np.isfinite(peak(matrix)))
