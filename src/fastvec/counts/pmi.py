"""Positive pointwise mutual information."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastvec._kernels.counts import cells
from fastvec.runtime import checks, parallel, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import Csr

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEAST_SUM = 1e-100  # The inverses of smaller ones would overflow.

Sums = NDArray[np.float64]


def _inverse(values: Sums, scale: float = 1) -> Sums:
    """Where a value is 0, any finite number does: it meets only cells of 0."""
    return scale / np.maximum(values, LEAST_SUM**2)


def reweight(counts: Csr, smoothing: float, shift: float, workers: int) -> Csr:
    """``ppmi`` of a matrix that has been checked."""
    height, width = counts.shape
    dtype = np.int64 if counts.data.dtype == np.int64 else np.float64
    row_sums, column_sums = np.empty(height), np.zeros(width)

    def add(_: int, span: tuple[int, int]) -> Sums:
        sums = np.zeros(width)
        cells.add_margins(*row_blocks.read(counts, span, dtype), row_sums[span[0] :], sums)
        return sums

    # Each task has sums of its own, which are added in the tasks' order. So the threads change no bit.
    tasks = parallel.balanced(counts.indptr, max(row_blocks.TASK_CELLS, 8 * width))
    parallel.run(add, tasks, workers, column_sums.__iadd__)
    if counts.data.dtype.kind == "f" and any(((s > 0) & (s < LEAST_SUM)).any() for s in (row_sums, column_sums)):
        raise InputError(f"A row or column of the counts sums to less than {LEAST_SUM}. Scale the counts up.")
    contexts = column_sums**smoothing if smoothing else np.sign(column_sums)
    row_scales, column_scales = _inverse(row_sums), _inverse(contexts, contexts.sum())

    def weigh(_: int, span: tuple[int, int]) -> row_blocks.Block:
        rows = row_blocks.read(counts, span, dtype)
        lengths, columns, ratios = cells.ratios_above(*rows, row_scales[span[0] :], column_scales, shift)
        logs = np.log(ratios, out=ratios)
        return row_blocks.Block(lengths, columns, logs if shift == 1 else logs - math.log(shift))

    result = row_blocks.RowWriter(np.float32, "The PPMI matrix", "Raise min_count or shift. ")
    row_blocks.each_block(counts, weigh, workers, result.append)
    return result.matrix(width)


def ppmi(
    counts: "csr_array | ArrayLike", *, smoothing: float = 0.75, shift: float = 1.0, workers: int | None = None
) -> "csr_array":
    """Reweight co-occurrence counts as positive pointwise mutual information.

    The cell of a word w and a context c becomes `max(0, log(P(w, c) / (P(w) P(c))) - log(shift))`. It is high where
    the two occur together more often than their frequencies explain.

    Parameters
    ----------
    counts : sparse matrix or array-like
        Counts with words as rows and contexts as columns, such as those of `cooccurrence`. None may be negative.
    smoothing : float
        The power, from 0 to 1, to which the contexts' counts are raised for P(c). Below 1, it stops rare contexts from
        dominating.
    shift : float
        Its logarithm is subtracted from each cell, so a shift above 1 gives a sparser matrix.
    workers : int, optional
        The number of threads. `None` or -1 uses every core that the process may use.

    Returns
    -------
    scipy.sparse.csr_array
        A float32 matrix of the same shape, which stores only the cells above 0. Its indices are int32 where they fit.

    Examples
    --------
    >>> fastvec.ppmi([[3, 1], [1, 3]]).toarray().round(3)
    array([[0.405, 0.   ],
           [0.   , 0.405]], dtype=float32)
    """
    smoothing, shift = checks.number("smoothing", smoothing, 0, 1), checks.positive("shift", shift)
    workers = parallel.resolve_workers(workers)
    return reweight(row_blocks.checked_counts("counts", counts, workers), smoothing, shift, workers).to_scipy()
