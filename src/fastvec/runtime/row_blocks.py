"""Sparse matrices, checked, read and written in blocks of rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastvec._kernels.text import Ids, Offsets
from fastvec.runtime import parallel, spool
from fastvec.runtime.errors import InputError, InputTypeError
from fastvec.runtime.parallel import Collect, Result, Work
from fastvec.runtime.sparse import MAX_INDEX, Csr, SciPyArray, SciPyMatrix, is_sparse, well_formed

TASK_CELLS = 1 << 18
MAX_COUNT = np.float64(1e30)  # Fits in float32, and its square in float64.


class Block(NamedTuple):
    """Some rows: the number of cells in each, and the cells."""

    lengths: NDArray[np.int64]
    columns: Ids
    values: SciPyArray


class RowWriter:
    """Gathers blocks into one matrix, which moves to disk if it passes ``limit`` bytes."""

    def __init__(self, dtype: DTypeLike, what: str, advice: str, limit: float | None = None) -> None:
        size = np.dtype(dtype).itemsize
        cells = (spool.budget() if limit is None else limit) / (4 + size)
        self.columns = spool.Spool(np.int32, 4 * cells, what, advice)
        self.values = spool.Spool(np.dtype(dtype), size * cells, what, advice)
        self._lengths = [np.zeros(1, np.int64)]

    def append(self, block: tuple[SciPyArray, SciPyArray, SciPyArray]) -> None:
        self._lengths.append(block[0])
        self.columns.append(block[1])
        self.values.append(block[2])

    def arrays(self) -> tuple[Offsets, Ids, SciPyArray]:
        """The offsets, columns and values."""
        return np.concatenate(self._lengths).cumsum(), self.columns.finish(), self.values.finish()

    def matrix(self, width: int) -> Csr:
        return Csr.create(*self.arrays(), width)


def offsets_of(lengths: NDArray[np.integer]) -> Offsets:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def read(matrix: SciPyMatrix, span: tuple[int, int], dtype: DTypeLike = np.float64) -> tuple[Offsets, Ids, SciPyArray]:
    """The offsets, columns and values of some rows, in the types that kernels take."""
    offsets = matrix.indptr[span[0] : span[1] + 1].astype(np.int64)
    cells = slice(offsets[0], offsets[-1])
    columns, values = np.ascontiguousarray(matrix.indices[cells], np.int32), matrix.data[cells]
    return offsets - offsets[0], columns, np.ascontiguousarray(values, dtype)


def each_block(
    matrix: SciPyMatrix, work: Work[tuple[int, int], Result], workers: int, collect: Collect[Result] = lambda _: None
) -> None:
    parallel.run(work, parallel.balanced(matrix.indptr, TASK_CELLS), workers, collect)


def checked_counts(name: str, counts: SciPyMatrix, workers: int) -> Csr:
    """Without a copy if the matrix is canonical CSR already. Its cells are finite and not negative."""
    try:
        counts = counts if is_sparse(counts) else np.asarray(counts)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if counts.dtype.kind not in "fiub" or counts.ndim != 2:
        raise InputTypeError(f"{name} must be a matrix of numbers, not {counts.dtype} of shape {counts.shape}.")
    if max(counts.shape) > MAX_INDEX:
        raise InputError(f"{name} can have at most {MAX_INDEX:,} rows and as many columns.")
    matrix = well_formed(name, counts)

    def check(_: int, span: tuple[int, int]) -> None:
        values = matrix.data[slice(*span)]
        if not (values.min() >= 0 and (values.dtype.kind != "f" or values.max() <= MAX_COUNT)):
            at = span[0] + int(np.argmin((values >= 0) & (values <= MAX_COUNT)))
            cell = f"{name}[{np.searchsorted(matrix.indptr, at, 'right') - 1}, {matrix.indices[at]}]"
            raise InputError(f"{cell} is {matrix.data[at]}, but counts must be finite, not negative, and at most 1e30.")

    parallel.run(check, parallel.spans(matrix.nnz, 4 * TASK_CELLS), workers)
    return matrix
