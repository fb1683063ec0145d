"""Checks a caller's sparse matrix before any kernel sees it, and sorts cells by column."""

from typing import Any

import numpy as np

from fastvec import parallel
from fastvec._kernels import cells, numbering
from fastvec.errors import InputError

PART_ITEMS = 1 << 18


def well_formed(name: str, matrix: Any) -> Any:
    """A dense or sparse matrix as a canonical ``csr_array``. One that is that already shares its memory."""
    from scipy import sparse

    try:
        if getattr(matrix, "format", None) in ("csr", "csc", "bsr"):
            # SciPy converts these without a look at their indices. Its check may change what it checks.
            matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("indptr must never fall")
            matrix.check_format(full_check=True)
            if matrix.format != "bsr" and matrix.has_canonical_format:
                return sparse.csr_array(matrix)
        # Repeated cells are summed, which narrow types could not hold.
        listed = sparse.coo_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, np.float64))
        wide = np.promote_types(listed.dtype, np.float64)
        return sparse.coo_array((listed.data.astype(wide), (listed.row, listed.col)), listed.shape).tocsr()
    except ValueError as error:
        raise InputError(f"{name} is not a valid sparse matrix: {error}.") from None


def sort_cursors(ids: np.ndarray, bounds: list[int], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Plan a counting sort in parts. Return each id's offset in the result, and where each part starts to write it."""
    counts = np.zeros((len(bounds) - 1, size), np.int64)
    parallel.run(
        lambda _, at: numbering.count(ids[bounds[at] : bounds[at + 1]], counts[at]), range(len(counts)), len(counts)
    )
    starts = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    return starts, starts[:-1] + counts.cumsum(axis=0) - counts


def sort_parts(length: int, size: int, workers: int) -> int:
    """How many threads repay their own counts of ``size`` ids."""
    return max(1, min(workers, length // max(PART_ITEMS, 8 * size)))


def by_column(matrix: Any, workers: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The offsets, rows and values of each column of a canonical float32 CSR matrix."""
    offsets, columns = matrix.indptr.astype(np.int64), np.ascontiguousarray(matrix.indices, np.int32)
    parts, source = sort_parts(matrix.nnz, matrix.shape[1], workers), np.ascontiguousarray(matrix.data)
    cuts = np.searchsorted(offsets, matrix.nnz * np.arange(parts + 1) // parts).tolist()
    starts, cursors = sort_cursors(columns, offsets[cuts].tolist(), matrix.shape[1])
    rows, values = np.empty(matrix.nnz, np.int32), np.empty(matrix.nnz, np.float32)

    def place(_: int, at: int) -> None:
        cells.transpose(offsets, columns, source, cuts[at], cuts[at + 1], cursors[at], rows, values)

    parallel.run(place, range(parts), parts)
    return starts, rows, values
