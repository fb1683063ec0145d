"""Positive pointwise mutual information."""

from typing import Any

import numpy as np

from fastvec import checks, parallel
from fastvec._kernels import cells
from fastvec.counts import rows
from fastvec.errors import InputError

LEAST_SUM = 1e-100  # The inverses of smaller ones would overflow.


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def margins(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the rows and of the columns, in float64."""
    row_sums, column_sums = np.zeros(matrix.shape[0]), np.zeros(matrix.shape[1])
    rows.each_block(
        matrix, lambda _, span: cells.add_margins(*rows.read(matrix, span), row_sums[span[0] :], column_sums), 1
    )
    return row_sums, column_sums


def reweight(counts: Any, smoothing: float, shift: float, workers: int) -> Any:
    """``ppmi`` of a matrix that has been checked."""
    row_sums, column_sums = margins(counts)
    if any(((sums > 0) & (sums < LEAST_SUM)).any() for sums in (row_sums, column_sums)):
        raise InputError(f"A row or column of the counts sums to less than {LEAST_SUM}. Scale the counts up.")
    contexts = (column_sums / (column_sums.max(initial=0) or 1)) ** smoothing * (column_sums > 0)
    row_scales, column_scales = _inverse(row_sums), _inverse(contexts) * contexts.sum() / shift
    result = rows.RowWriter(np.float32, "The PPMI matrix", "Raise min_count or shift. ")

    def weigh(_: int, span: tuple[int, int]) -> rows.Block:
        lengths, columns, ratios = cells.ratios_above_one(
            *rows.read(counts, span), row_scales[span[0] :], column_scales
        )
        return rows.Block(lengths, columns, np.log(ratios, out=ratios))

    rows.each_block(counts, weigh, workers, result.append)
    return result.matrix(counts.shape[1])


def checked_options(smoothing: float, shift: float) -> tuple[float, float]:
    return checks.number("smoothing", smoothing, 0, 1), checks.positive("shift", shift)


def ppmi(counts: Any, *, smoothing: float = 0.75, shift: float = 1.0, workers: int | None = None) -> Any:
    """Reweight co-occurrence counts as positive pointwise mutual information, in a float32 ``csr_array``.

    Each cell becomes ``max(0, log(P(w, c) / (P(w) P(c))) - log(shift))``. Context counts are raised to ``smoothing``
    first, which stops rare contexts from dominating.
    """
    options, workers = checked_options(smoothing, shift), parallel.resolve_workers(workers)
    return reweight(rows.checked_counts("counts", counts), *options, workers)
