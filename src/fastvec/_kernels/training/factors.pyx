"""Factorises sparse matrices: GloVe's steps, and the product with a dense matrix that the SVD repeats."""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from fastvec._kernels.domain cimport first_row, index_t, span_at, start_of, word_t
from fastvec._kernels.simd.rowmath cimport prefetch_floats
from fastvec._kernels.simd.primitives cimport (
    LANES, anchor, prefetch, prefetch_far, vec, vload, vrsqrt, vsplat, vstore, vsum
)

cdef enum:
    AHEAD = 6

ctypedef fused count_t:
    int32_t
    int64_t
    float
    double


def gather_runs(
    const int64_t[::1] offsets, const index_t[::1] columns, const count_t[::1] values, const int64_t[::1] starts,
    int64_t run,
):
    """The rows, columns and values of the cells above 0 among the `run` cells from each start."""
    cdef int64_t last = starts.shape[0] - 1, size = 0, at, cell, row
    arrays = *np.empty((2, starts.shape[0] * run), np.int32), np.empty(starts.shape[0] * run, np.float32)
    cdef word_t[::1] found_rows = arrays[0], found_columns = arrays[1]
    cdef float[::1] found_values = arrays[2]
    with nogil:
        for at in range(last + 1):
            cell = starts[min(at + 2, last)]
            prefetch(&columns[cell])
            prefetch(&values[cell])
            prefetch(&values[min(cell + 8, values.shape[0] - 1)])
            row = span_at(&offsets[0], offsets.shape[0] - 1, starts[at])
            for cell in range(starts[at], min(starts[at] + run, values.shape[0])):
                while offsets[row + 1] <= cell:
                    row += 1
                found_rows[size], found_columns[size], found_values[size] = row, columns[cell], values[cell]
                size += found_values[size] > 0
    return arrays[0][:size], arrays[1][:size], arrays[2][:size]


cdef inline void adagrad(float* weight, float* squares, vec step) noexcept nogil:
    vstore(weight, vload(weight) - step * vrsqrt(vload(squares)))
    vstore(squares, vload(squares) + step * step)


cdef inline void adagrad_bias(float* bias, float step) noexcept nogil:
    bias[0] -= step / sqrtf(bias[1])
    bias[1] += step * step


def glove_steps(
    float[:, :, :, ::1] vectors, float[:, :, ::1] biases, const word_t[::1] rows, const word_t[::1] columns,
    const float[::1] targets, const float[::1] weights, float rate,
):
    """Take a step for each cell, and return the summed loss.

    Both arrays are indexed by side (word or context), by word, and by 0 for the value or 1 for its summed squares.
    """
    cdef int64_t width = vectors.shape[3], last = rows.shape[0] - 1, at, column, _column, ahead
    cdef float* word
    cdef float* context
    cdef float error, weighted
    cdef double loss = 0
    cdef vec total, step, before
    with nogil:
        for at in range(last + 1):
            ahead = min(at + AHEAD, last)
            prefetch_floats(&vectors[1, columns[ahead], 0, 0], 2 * width)
            prefetch(&biases[1, columns[ahead], 0])
            if rows[ahead] != rows[max(ahead - 1, 0)]:
                prefetch_floats(&vectors[0, rows[ahead], 0, 0], 2 * width)
            word, context, total = &vectors[0, rows[at], 0, 0], &vectors[1, columns[at], 0, 0], vsplat(0)
            for column in range(width // LANES):
                total = total + vload(word + column * LANES) * vload(context + column * LANES)
            error = vsum(total) + (biases[0, rows[at], 0] + biases[1, columns[at], 0] - targets[at])
            weighted = weights[at] * error
            loss += 0.5 * weighted * error
            step = vsplat(rate * weighted)
            for _column in range(width // LANES):
                before = vload(word)
                adagrad(word, word + width, step * vload(context))
                adagrad(context, context + width, step * before)
                word, context = word + LANES, context + LANES
            adagrad_bias(&biases[0, rows[at], 0], weighted)
            adagrad_bias(&biases[1, columns[at], 0], weighted)
    return loss


cdef inline void multiply_tile(
    const word_t* columns, const float* values, int64_t count, int64_t last, const float* dense, int64_t width,
    float* result, int VECTORS,
) noexcept nogil:
    cdef vec sums[8]
    cdef const float* row
    cdef int64_t at
    cdef int v
    for v in range(VECTORS):
        sums[v] = vsplat(0)
    for at in range(count):
        row = dense + columns[min(at + 2 * AHEAD, last)] * width
        for v in range((VECTORS * LANES + 15) // 16):
            prefetch_far(row + 16 * v)
        row = anchor(<float*>dense + columns[at] * width)
        for v in range(VECTORS):
            sums[v] = sums[v] + vsplat(values[at]) * vload(row + v * LANES)
    for v in range(VECTORS):
        vstore(result + v * LANES, sums[v])


def multiply(
    const int64_t[::1] offsets, const word_t[::1] columns, const float[::1] values, const float[:, ::1] dense,
    float[:, ::1] result,
):
    """result = sparse @ dense, for some rows of the sparse matrix."""
    cdef int64_t width = dense.shape[1], row, start, first, count, last, left
    cdef const word_t* all_columns = start_of(columns)
    cdef const float* all_values = start_of(values)
    cdef const float* table = first_row(dense)
    cdef const float* source
    cdef float* target
    with nogil:
        for row in range(offsets.shape[0] - 1):
            first, count, start = offsets[row], offsets[row + 1] - offsets[row], 0
            row_columns, row_values, last = all_columns + first, all_values + first, columns.shape[0] - 1 - first
            while start < width:
                source, target, left = table + start, &result[row, start], (width - start) // LANES
                if left >= 8:
                    left = 8
                    multiply_tile(row_columns, row_values, count, last, source, width, target, 8)
                elif left == 7:
                    multiply_tile(row_columns, row_values, count, last, source, width, target, 7)
                elif left == 6:
                    multiply_tile(row_columns, row_values, count, last, source, width, target, 6)
                elif left >= 4:
                    left = 4
                    multiply_tile(row_columns, row_values, count, last, source, width, target, 4)
                elif left >= 2:
                    left = 2
                    multiply_tile(row_columns, row_values, count, last, source, width, target, 2)
                else:
                    multiply_tile(row_columns, row_values, count, last, source, width, target, 1)
                start += left * LANES
