"""The whole matrix of cosines. Each thread writes its own blocks of it, and so also shares the cost of fresh memory."""

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from fastvec._kernels.search import products
from fastvec.runtime import checks, machine, parallel, sparse
from fastvec.vectors import matrices
from fastvec.vectors.matrices import Doubles, Floats, Matrix, MatrixLike

THREAD_PRODUCTS = 1 << 24  # The fewest dense multiply-adds that repay a thread.
TASK_PRODUCTS = 1 << 27  # About the most in one task.
BANDS_PER_THREAD = 4  # Bands of rows grow only while each thread still gets so many,
MAX_BAND_ALIGNMENTS = 4  # and up to this height. Threads that write to the same fresh page wait for each other.
SPARSE_TASK_COSINES = 1 << 18


class _Side(NamedTuple):
    rows: Matrix
    scales: Doubles
    axis: tuple[int, ...]  # In the result. A plain vector has none.

    @classmethod
    def create(cls, name: str, given: MatrixLike) -> "_Side":
        if sparse.is_sparse(given):
            rows, is_matrix = matrices.csr(name, given).to_scipy(), np.ndim(given) == 2
        else:
            array = matrices.dense(name, given)
            rows, is_matrix = np.atleast_2d(array), array.ndim == 2
        return cls(rows, matrices.inverse_norms(name, rows), rows.shape[:1] if is_matrix else ())

    def unit_rows(self) -> Matrix:
        return matrices.scaled_rows(self.rows, self.scales)


def _by_panels(left: _Side, right: _Side, workers: int) -> Floats:
    """If the two sides are one, only the lower triangle is multiplied."""
    height, (count, width), unit = len(left.rows), right.rows.shape, products.ALIGNMENT
    panels, cosines = products.Panels(count, width), np.empty((height, count), np.float32)
    workers = max(1, min(workers, max(height, unit) * count * width // THREAD_PRODUCTS))
    packed = parallel.spans(count, (matrices.BLOCK_VALUES // width // unit + 1) * unit)
    parallel.run(lambda _, span: panels.fill(right.rows, right.scales, *span), packed, workers)

    band = unit * min(max(height // (unit * BANDS_PER_THREAD * workers), 1), MAX_BAND_ALIGNMENTS)
    columns = (TASK_PRODUCTS // (band * width) // unit + 1) * unit
    is_symmetric = left is right
    blocks = (
        (first, last, start, min(stop, last) if is_symmetric else stop)
        for start, stop in parallel.spans(count, columns)
        for first, last in parallel.spans(height, band)
        if start < last or not is_symmetric
    )

    def write(_: int, block: tuple[int, int, int, int]) -> None:
        panels.write_cosines(left.rows, left.scales, block, is_symmetric, cosines)

    parallel.run(write, blocks, workers)
    return cosines


def _by_columns(left: _Side, right: _Side, workers: int) -> Floats:
    """Both sides are sparse. Their products go straight into the result."""
    by_row, by_column = sparse.kernel_arrays(left.unit_rows()), sparse.transposed(right.unit_rows(), workers)[:3]
    cosines = np.empty((len(left.scales), len(right.scales)), np.float32)
    bands = parallel.spans(len(cosines), SPARSE_TASK_COSINES // len(right.scales) + 1)
    parallel.run(lambda _, band: products.write_sparse_cosines(by_row, by_column, *band, cosines), bands, workers)
    return cosines


def _by_library(left: _Side, right: _Side, workers: int) -> Floats:
    rows = left.unit_rows()
    with parallel.blas_threads(workers) if workers < machine.cores() else nullcontext():
        cosines: Floats = rows @ (rows if left is right else right.unit_rows()).T
    return np.clip(cosines, -1, 1, out=cosines)


def _cosines(left: _Side, right: _Side, workers: int) -> Floats:
    if not len(left.scales) or not len(right.scales):
        return np.empty((len(left.scales), len(right.scales)), np.float32)
    dense_sides = isinstance(left.rows, np.ndarray) + isinstance(right.rows, np.ndarray)
    if dense_sides == 2 and left.rows.shape[1] <= products.MAX_WIDTH:
        return _by_panels(left, right, workers)
    return _by_library(left, right, workers) if dense_sides else _by_columns(left, right, workers)


def cosine_similarity(x: MatrixLike, y: "MatrixLike | None" = None, *, workers: int | None = None) -> Floats | float:
    """Compute the cosine of each row of `x` with each row of `y`.

    A zero vector has cosine 0 with everything. If you need only the nearest rows, `cosine_topk` is quicker and never
    holds the whole matrix.

    Parameters
    ----------
    x : array_like or SciPy sparse matrix
        One vector in each row, or one plain vector.
    y : array_like or SciPy sparse matrix, optional
        The same. By default it is `x`.
    workers : int, optional
        The most threads to use. By default, every core that the process may use.

    Returns
    -------
    ndarray of float32, or float
        A dense matrix with a row for each row of `x`, and a column for each row of `y`. A plain vector has no axis in
        the result, so two of them give one number.

    Raises
    ------
    TooLargeError
        If the matrix would not fit in memory.

    Examples
    --------
    >>> round(fastvec.cosine_similarity([0, 1, 0], [0, 1, 1]), 4)
    0.7071
    >>> fastvec.cosine_similarity([[2, 0], [0, 3]]).tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    left = _Side.create("x", x)
    right = left if y is None or y is x else _Side.create("y", y)
    checks.same_width(("x", left.rows.shape[1]), ("y", right.rows.shape[1]))
    size = 4 * len(left.scales) * len(right.scales)
    machine.require_memory(size, "The matrix of cosines", "For the nearest rows alone, use cosine_topk.")
    cosines = _cosines(left, right, parallel.resolve_workers(workers))
    return cosines.reshape(left.axis + right.axis) if left.axis or right.axis else float(cosines[0, 0])
