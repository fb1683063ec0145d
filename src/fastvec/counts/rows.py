"""Sparse matrices, checked, read and written in blocks of rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastvec import parallel, spool
from fastvec.errors import InputError, InputTypeError
from fastvec.sparse import well_formed

TASK_CELLS = 1 << 18
MAX_INDEX = 2**31 - 1
MAX_COUNT = np.float64(1e30)  # Fits in float32, and its square in float64.


class Block(NamedTuple):
    """Some rows: the number of cells in each, and the cells."""

    lengths: np.ndarray
    columns: np.ndarray
    values: np.ndarray


class RowWriter:
    """Gathers blocks into one matrix, which moves to disk if it passes ``limit`` bytes."""

    def __init__(self, dtype: Any, what: str, advice: str, limit: float | None = None) -> None:
        size = np.dtype(dtype).itemsize
        cells = (spool.budget() if limit is None else limit) / (4 + size)
        self.columns = spool.Spool(np.int32, 4 * cells, what, advice)
        self.values = spool.Spool(dtype, size * cells, what, advice)
        self._lengths = [np.zeros(1, np.int64)]

    def append(self, block: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
        self._lengths.append(block[0])
        self.columns.append(block[1])
        self.values.append(block[2])

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The offsets, columns and values."""
        return np.concatenate(self._lengths).cumsum(), self.columns.finish(), self.values.finish()

    def matrix(self, width: int) -> Any:
        return matrix_of(*self.arrays(), width)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def matrix_of(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int, *, as_array: bool = True
) -> Any:
    """A ``csr_array`` or ``csr_matrix`` on these arrays, whose columns rise within each row."""
    from scipy import sparse

    if len(columns) > MAX_INDEX and columns.dtype != np.int64:  # SciPy needs one type for both kinds of index.
        wide = spool.Spool(np.int64, 0, "The matrix")
        for start, stop in parallel.spans(len(columns), TASK_CELLS):
            wide.append(columns[start:stop])
        columns = wide.finish()
    kind, index = (
        sparse.csr_array if as_array else sparse.csr_matrix,
        np.int64 if len(columns) > MAX_INDEX else np.int32,
    )
    matrix = kind((values, columns.astype(index, copy=False), offsets.astype(index)), (len(offsets) - 1, width))
    matrix.has_canonical_format = True
    return matrix


def read(matrix: Any, span: tuple[int, int], dtype: Any = np.float64) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, columns and values of some rows, in the types that kernels take."""
    offsets = matrix.indptr[span[0] : span[1] + 1].astype(np.int64)
    cells = slice(offsets[0], offsets[-1])
    columns, values = np.ascontiguousarray(matrix.indices[cells], np.int32), matrix.data[cells]
    return offsets - offsets[0], columns, np.ascontiguousarray(values, dtype)


def each_block(
    matrix: Any, work: Callable[[int, tuple[int, int]], Any], workers: int, collect: Any = lambda result: None
) -> None:
    parallel.run(work, parallel.balanced(matrix.indptr, TASK_CELLS), workers, collect)


def checked_counts(name: str, counts: Any) -> Any:
    """A matrix as canonical CSR, without a copy if it is that already. Its cells are finite and not negative."""
    from scipy import sparse

    try:
        counts = counts if sparse.issparse(counts) else np.asarray(counts)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if counts.dtype.kind not in "fiub" or counts.ndim != 2:
        raise InputTypeError(f"{name} must be a matrix of numbers, not {counts.dtype} of shape {counts.shape}.")
    if max(counts.shape) > MAX_INDEX:
        raise InputError(f"{name} can have at most {MAX_INDEX:,} rows and as many columns.")
    matrix = well_formed(name, counts)
    if matrix.nnz and not 0 <= matrix.data.min() <= matrix.data.max() <= MAX_COUNT:
        at = int(np.argmin((matrix.data >= 0) & (matrix.data <= MAX_COUNT)))
        row, column = np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at]
        raise InputError(
            f"{name}[{row}, {column}] is {matrix.data[at]}, but counts must be finite, not negative, and at most 1e30."
        )
    return matrix
