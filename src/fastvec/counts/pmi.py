"""Positive pointwise mutual information."""

import math
from typing import Any

import numpy as np

from fastvec._kernels.counts import cells
from fastvec.runtime import checks, parallel, row_blocks
from fastvec.runtime.errors import InputError
from fastvec.runtime.sparse import Csr

LEAST_SUM = 1e-100  # The inverses of smaller ones would overflow.


def _inverse(values: np.ndarray, scale: float = 1) -> np.ndarray:
    """Where a value is 0, any finite number does: it meets only cells of 0."""
    return scale / np.maximum(values, LEAST_SUM**2)


def _read(counts: Csr, span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return row_blocks.read(counts, span, np.int64 if counts.data.dtype == np.int64 else np.float64)


def margins(counts: Csr, workers: int) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the rows and of the columns, in float64. Their order of addition does not depend on the threads."""
    height, width = counts.shape
    row_sums, column_sums = np.empty(height), np.zeros(width)

    def add(_: int, span: tuple[int, int]) -> np.ndarray:
        sums = np.zeros(width)
        cells.add_margins(*_read(counts, span), row_sums[span[0] :], sums)
        return sums

    parallel.run(
        add, parallel.balanced(counts.indptr, max(row_blocks.TASK_CELLS, 8 * width)), workers, column_sums.__iadd__
    )
    return row_sums, column_sums


def reweight(counts: Csr, smoothing: float, shift: float, workers: int) -> Csr:
    """``ppmi`` of a matrix that has been checked."""
    row_sums, column_sums = margins(counts, workers)
    if counts.data.dtype.kind == "f" and any(
        ((sums > 0) & (sums < LEAST_SUM)).any() for sums in (row_sums, column_sums)
    ):
        raise InputError(f"A row or column of the counts sums to less than {LEAST_SUM}. Scale the counts up.")
    contexts = column_sums**smoothing if smoothing else np.sign(column_sums)
    row_scales, column_scales = _inverse(row_sums), _inverse(contexts, contexts.sum())
    result = row_blocks.RowWriter(np.float32, "The PPMI matrix", "Raise min_count or shift. ")

    def weigh(_: int, span: tuple[int, int]) -> row_blocks.Block:
        lengths, columns, ratios = cells.ratios_above(*_read(counts, span), row_scales[span[0] :], column_scales, shift)
        logs = np.log(ratios, out=ratios)
        return row_blocks.Block(lengths, columns, logs if shift == 1 else logs - math.log(shift))

    row_blocks.each_block(counts, weigh, workers, result.append)
    return result.matrix(counts.shape[1])


def checked_options(smoothing: float, shift: float) -> tuple[float, float]:
    return checks.number("smoothing", smoothing, 0, 1), checks.positive("shift", shift)


def ppmi(counts: Any, *, smoothing: float = 0.75, shift: float = 1.0, workers: int | None = None) -> Any:
    """Reweight co-occurrence counts as positive pointwise mutual information, in a float32 ``csr_array``.

    Each cell becomes ``max(0, log(P(w, c) / (P(w) P(c))) - log(shift))``. Context counts are raised to ``smoothing``
    first, which stops rare contexts from dominating.
    """
    options, workers = checked_options(smoothing, shift), parallel.resolve_workers(workers)
    return reweight(row_blocks.checked_counts("counts", counts, workers), *options, workers).to_scipy()
