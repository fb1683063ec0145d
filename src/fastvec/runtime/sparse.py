"""Sparse matrices as plain arrays: checking a caller's before any kernel sees it, and sorting cells by column."""

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastvec._kernels.counts import cells
from fastvec._kernels.text import Counts, Ids, Offsets, numbering
from fastvec.runtime import parallel, spool
from fastvec.runtime.errors import InputError

# SciPy has no types, and a matrix's arrays have whichever dtype its maker chose.
SciPyMatrix: TypeAlias = Any
SciPyArray: TypeAlias = NDArray[Any]

PART_ITEMS = 1 << 18
MAX_INDEX = 2**31 - 1
INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))


def index_type(cell_count: int) -> type[np.int32] | type[np.int64]:
    """The one type for both kinds of index, as SciPy needs: int32 wherever that fits."""
    return np.int64 if cell_count > MAX_INDEX else np.int32


class Csr(NamedTuple):
    """SciPy's CSR layout, with columns that rise within each row. Importing SciPy takes longer than many whole jobs."""

    indptr: SciPyArray
    indices: SciPyArray
    data: SciPyArray
    shape: tuple[int, int]

    @classmethod
    def create(cls, offsets: SciPyArray, columns: SciPyArray, values: SciPyArray, width: int) -> "Csr":
        index = index_type(len(columns))
        if index is np.int64 and columns.dtype != index:
            wide = spool.Spool(np.int64, 0, "The matrix")
            for start, stop in parallel.spans(len(columns), PART_ITEMS):
                wide.append(columns[start:stop])
            columns = wide.finish()
        return cls(offsets.astype(index), columns.astype(index, copy=False), values, (len(offsets) - 1, width))

    @property
    def nnz(self) -> int:
        return len(self.data)

    def to_scipy(self, *, as_array: bool = True) -> SciPyMatrix:
        """A ``csr_array`` or ``csr_matrix`` on the same memory."""
        from scipy import sparse

        kind = sparse.csr_array if as_array else sparse.csr_matrix
        matrix = kind((self.data, self.indices, self.indptr), self.shape)
        matrix.has_canonical_format = True
        return matrix


def is_sparse(matrix: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(matrix)


def dense_float32(matrix: SciPyMatrix) -> NDArray[np.float32]:
    """Of a dense or sparse matrix that has been checked."""
    return np.ascontiguousarray(matrix.toarray() if is_sparse(matrix) else matrix, np.float32)


def is_canonical(matrix: SciPyMatrix) -> bool:
    offsets, columns = matrix.indptr, matrix.indices
    return (
        offsets.dtype == columns.dtype in INDEX_TYPES
        and offsets.shape == (matrix.shape[0] + 1,)
        and columns.shape == matrix.data.shape == (columns.size,)
        and offsets.flags.c_contiguous
        and columns.flags.c_contiguous
        and cells.is_canonical(offsets, columns, matrix.shape[1])
    )


def well_formed(name: str, matrix: SciPyMatrix) -> Csr:
    """Any dense or sparse matrix, checked. One that is canonical CSR already shares its memory."""
    if getattr(matrix, "format", None) != "csr" or not is_canonical(matrix):
        try:
            matrix = _converted(matrix)
        except ValueError as error:
            raise InputError(f"{name} is not a valid sparse matrix: {error}.") from None
    return Csr(matrix.indptr, matrix.indices, matrix.data, matrix.shape)


def _converted(matrix: SciPyMatrix) -> SciPyMatrix:
    from scipy import sparse

    if getattr(matrix, "format", None) in ("csr", "csc", "bsr"):
        # SciPy converts these without a look at their indices. Its check may change what it checks.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("indptr must never fall")
        matrix.check_format(full_check=True)
        if matrix.format != "bsr" and matrix.has_canonical_format:
            return matrix.tocsr()
    # Repeated cells are summed, which narrow types could not hold.
    listed = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, np.float64))
    wide = np.promote_types(listed.dtype, np.float64)
    return sparse.coo_array((listed.data.astype(wide), (listed.row, listed.col)), listed.shape).tocsr()


def kernel_arrays(matrix: SciPyMatrix) -> tuple[Offsets, Ids, NDArray[np.float32]]:
    """The offsets, columns and values of a canonical float32 matrix, in the types that kernels take."""
    offsets, columns = np.ascontiguousarray(matrix.indptr, np.int64), np.ascontiguousarray(matrix.indices, np.int32)
    return offsets, columns, np.ascontiguousarray(matrix.data)


def sort_cursors(ids: Ids, bounds: list[int], size: int) -> tuple[Offsets, Counts]:
    """Plan a counting sort in parts. Return each id's offset in the result, and where each part starts to write it."""
    counts = np.zeros((len(bounds) - 1, size), np.int64)
    parts = range(len(counts))
    parallel.run(lambda _, at: numbering.count(ids[bounds[at] : bounds[at + 1]], counts[at]), parts, len(parts))
    return numbering.cursors_from_counts(counts), counts


def sort_parts(length: int, size: int, workers: int) -> int:
    """How many threads repay their own counts of ``size`` ids."""
    return max(1, min(workers, length // max(PART_ITEMS, 8 * size)))


def transposed(matrix: SciPyMatrix, workers: int) -> Csr:
    """Of a canonical float32 matrix. The offsets are int64."""
    offsets, columns, source = kernel_arrays(matrix)
    parts = sort_parts(matrix.nnz, matrix.shape[1], workers)
    cuts = offsets.searchsorted([matrix.nnz * at // parts for at in range(parts + 1)])
    starts, cursors = sort_cursors(columns, offsets[cuts].tolist(), matrix.shape[1])
    rows, values = np.empty(matrix.nnz, np.int32), np.empty(matrix.nnz, np.float32)

    def place(_: int, at: int) -> None:
        cells.transpose(offsets, columns, source, cuts[at], cuts[at + 1], cursors[at], rows, values)

    parallel.run(place, range(parts), parts)
    return Csr(starts, rows, values, matrix.shape[::-1])
