"""Sums, weights and filters the cells of some rows of a sparse matrix. `offsets` starts at 0."""

import numpy as np

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t

from fastvec._kernels.domain cimport word_t


def add_margins(
    const int64_t[::1] offsets, const word_t[::1] columns, const double[::1] values, double[::1] row_sums,
    double[::1] column_sums,
):
    cdef int64_t row, at
    cdef double total
    with nogil:
        for row in range(offsets.shape[0] - 1):
            total = 0
            for at in range(offsets[row], offsets[row + 1]):
                total += values[at]
                column_sums[columns[at]] += values[at]
            row_sums[row] = total


def ratios_above_one(
    const int64_t[::1] offsets, const word_t[::1] columns, const double[::1] values, const double[::1] row_scales,
    const double[::1] column_scales,
):
    """Scale each cell by its row and column. Return the rows' lengths, columns and values for those above 1."""
    cdef int64_t rows = offsets.shape[0] - 1, row, at, size = 0, before
    arrays = np.empty(rows, np.int64), np.empty(offsets[rows] + 1, np.int32), np.empty(offsets[rows] + 1)
    cdef int64_t[::1] lengths = arrays[0]
    cdef word_t[::1] kept_columns = arrays[1]
    cdef double[::1] ratios = arrays[2]
    cdef double ratio
    with nogil:
        for row in range(rows):
            before = size
            for at in range(offsets[row], offsets[row + 1]):
                ratio = values[at] * row_scales[row] * column_scales[columns[at]]
                kept_columns[size], ratios[size] = columns[at], ratio
                size += ratio > 1 + 1e-12  # A ratio of 1 may round to just above it.
            lengths[row] = size - before
    return arrays[0], arrays[1][:size], arrays[2][:size]


def weigh(
    const int64_t[::1] offsets, const word_t[::1] columns, double[::1] values, const double[::1] weights, int norm
):
    """Multiply each cell by its column's weight, and bring each row to an l1 or l2 norm of 1, unless `norm` is 0."""
    cdef int64_t row, at
    cdef double total
    with nogil:
        for row in range(offsets.shape[0] - 1):
            total = 0
            for at in range(offsets[row], offsets[row + 1]):
                values[at] *= weights[columns[at]]
                total += fabs(values[at]) if norm == 1 else values[at] * values[at]
            if norm and total > 0:
                total = 1 / (total if norm == 1 else sqrt(total))
                for at in range(offsets[row], offsets[row + 1]):
                    values[at] *= total
