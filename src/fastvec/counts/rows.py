"""Sparse matrices, checked, read and written in blocks of rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastvec import parallel, spool
from fastvec.errors import InputError, InputTypeError
from fastvec.sparse import well_formed

TASK_CELLS = 1 << 18
MAX_INDEX = 2**31 - 1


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
        self._wording = what, advice
        self.columns = spool.Spool(np.int32, 4 * cells, *self._wording)
        self.values = spool.Spool(dtype, size * cells, *self._wording)
        self._lengths = [np.zeros(1, np.int64)]

    def append(self, block: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
        self._lengths.append(block[0])
        self.columns.append(block[1])
        self.values.append(block[2])

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.concatenate(self._lengths).cumsum(), self.columns.finish(), self.values.finish()

    def matrix(self, width: int) -> Any:
        offsets, columns, values = self.arrays()
        if len(columns) > MAX_INDEX:  # SciPy needs one type for both kinds of index.
            wide = spool.Spool(np.int64, 0, *self._wording)
            for start, stop in parallel.spans(len(columns), TASK_CELLS):
                wide.append(columns[start:stop])
            columns = wide.finish()
        return canonical(values, columns, offsets.astype(columns.dtype), (len(offsets) - 1, width))


def canonical(values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, shape: tuple[int, int]) -> Any:
    """A ``csr_array`` on these arrays, whose columns rise within each row."""
    from scipy.sparse import csr_array

    matrix = csr_array((values, columns, offsets), shape)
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
    if matrix.nnz and not 0 <= matrix.data.min() <= matrix.data.max() < np.inf:
        at = int(np.argmin((matrix.data >= 0) & (matrix.data < np.inf)))
        row, column = np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at]
        raise InputError(f"{name}[{row}, {column}] is {matrix.data[at]}, but counts must be finite and not negative.")
    return matrix
