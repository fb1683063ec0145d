"""Sums, weights and filters the cells of some rows of a sparse matrix. `offsets` starts at 0."""

import numpy as np

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t, uint8_t

from fastvec._kernels.domain cimport index_t, word_t
from fastvec._kernels.simd.primitives cimport prefetch_to_write


ctypedef fused count_t:
    int64_t
    double


def is_canonical(const index_t[::1] offsets, const index_t[::1] columns, int64_t width):
    """Whether the offsets run from 0 to the last cell without a fall, and each row's columns rise within the width."""
    cdef int64_t rows = offsets.shape[0] - 1, size = columns.shape[0], falls = 0, row, at, start, stop
    cdef bint is_sound = offsets[0] == 0 and offsets[rows] == size
    with nogil:
        for at in range(size - 1):  # One long loop vectorises. The falls between rows are taken off below.
            falls += columns[at] >= columns[at + 1]
        for row in range(rows):
            start, stop = offsets[row], offsets[row + 1]
            is_sound = is_sound and start <= stop <= size
            if is_sound and start < stop:
                is_sound = columns[start] >= 0 and columns[stop - 1] < width
                falls -= stop < size and columns[stop - 1] >= columns[stop]
    return is_sound and not falls


def add_margins(
    const int64_t[::1] offsets, const word_t[::1] columns, const count_t[::1] values, double[::1] row_sums,
    double[::1] column_sums,
):
    """Write each row's sum, and add each cell to its column's sum."""
    cdef int64_t row, at
    cdef double total
    with nogil:
        for row in range(offsets.shape[0] - 1):
            total = 0
            for at in range(offsets[row], offsets[row + 1]):
                total += values[at]
                column_sums[columns[at]] += values[at]
            row_sums[row] = total


def ratios_above(
    const int64_t[::1] offsets, const word_t[::1] columns, const count_t[::1] values, const double[::1] row_scales,
    const double[::1] column_scales, double least,
):
    """Scale each cell by its row and column. Return the rows' lengths, columns and values for those above `least`."""
    cdef int64_t rows = offsets.shape[0] - 1, row, at, size = 0, before
    arrays = np.empty(rows, np.int64), np.empty(offsets[rows] + 1, np.int32), np.empty(offsets[rows] + 1)
    cdef int64_t[::1] lengths = arrays[0]
    cdef word_t[::1] kept_columns = arrays[1]
    cdef double[::1] ratios = arrays[2]
    cdef double ratio, scale
    least *= 1 + 1e-12  # An equal ratio may round to just above it.
    with nogil:
        for row in range(rows):
            before, scale = size, row_scales[row]
            for at in range(offsets[row], offsets[row + 1]):
                ratio = values[at] * scale * column_scales[columns[at]]
                kept_columns[size], ratios[size] = columns[at], ratio
                size += ratio > least
            lengths[row] = size - before
    return arrays[0], arrays[1][:size], arrays[2][:size]


def weigh(
    const int64_t[::1] offsets, const word_t[::1] columns, double[::1] values, const double[::1] weights, int norm
):
    """Multiply each cell by its column's weight, and bring each row to an l1 or l2 norm of 1, unless `norm` is 0."""
    cdef int64_t row, at
    cdef double total, scale
    with nogil:
        for row in range(offsets.shape[0] - 1):
            total = 0
            for at in range(offsets[row], offsets[row + 1]):
                values[at] *= weights[columns[at]]
                total += fabs(values[at]) if norm == 1 else values[at] * values[at]
            if norm and total > 0:
                scale = 1 / (total if norm == 1 else sqrt(total))
                for at in range(offsets[row], offsets[row + 1]):
                    values[at] *= scale


ctypedef struct Cell:
    double value
    word_t column


cdef inline bint is_worse(Cell a, Cell b) noexcept nogil:
    return a.value < b.value or (a.value == b.value and a.column > b.column)


cdef inline void sink(Cell* heap, int64_t size, int64_t at, Cell cell) noexcept nogil:
    """Put a cell into a heap that has its worst on top, at or below `at`."""
    cdef int64_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and is_worse(heap[child + 1], heap[child])
        if not is_worse(heap[child], cell):
            break
        heap[at], at, child = heap[child], child, 2 * child + 1
    heap[at] = cell


def largest(const int64_t[::1] offsets, const word_t[::1] columns, const double[::1] values, int64_t most):
    """Each row's greatest cells above 0, best first. Return where each row ends, and the columns and values."""
    cdef int64_t rows = offsets.shape[0] - 1, room = min(offsets[rows], rows * most), row, at, size, end = 0
    arrays = np.empty(rows, np.int64), np.empty(room, np.int32), np.empty(room)
    cdef int64_t[::1] ends = arrays[0]
    cdef word_t[::1] best_columns = arrays[1]
    cdef double[::1] best_values = arrays[2], memory = np.empty(2 * min(most, room) + 2)
    cdef Cell* heap = <Cell*>&memory[0]
    with nogil:
        for row in range(rows):
            size = min(most, offsets[row + 1] - offsets[row])
            for at in range(size - 1, -1, -1):
                sink(heap, size, at, Cell(values[offsets[row] + at], columns[offsets[row] + at]))
            for at in range(offsets[row] + size, offsets[row + 1]):
                if values[at] > heap[0].value:
                    sink(heap, size, 0, Cell(values[at], columns[at]))
            while size and heap[0].value <= 0:
                size -= 1
                sink(heap, size, 0, heap[size])
            for at in range(size - 1, -1, -1):
                best_columns[end + at], best_values[end + at] = heap[0].column, heap[0].value
                sink(heap, at, 0, heap[at])
            end += size
            ends[row] = end
    return arrays[0], arrays[1][:end], arrays[2][:end]


def row_lengths(
    const int64_t[::1] offsets, const word_t[::1] columns, const float[::1] values, const uint8_t[::1] chosen
):
    """The Euclidean length of each row, or of its cells in the chosen columns."""
    sums_array = np.empty(offsets.shape[0] - 1)
    cdef double[::1] sums = sums_array
    cdef int64_t row, at
    cdef double total
    cdef bint takes_all = chosen is None
    with nogil:
        for row in range(sums.shape[0]):
            total = 0
            for at in range(offsets[row], offsets[row + 1]):
                total += <double>values[at] * values[at] * (1 if takes_all else chosen[columns[at]])
            sums[row] = sqrt(total)
    return sums_array


def transpose(
    const int64_t[::1] offsets, const word_t[::1] columns, const float[::1] values, int64_t first, int64_t last,
    int64_t[::1] cursors, word_t[::1] new_rows, float[::1] new_values,
):
    """One part of a counting sort: write the cells of some rows at their columns' cursors."""
    cdef int64_t row, at, place, end = offsets[last] - 1
    with nogil:
        for row in range(first, last):
            for at in range(offsets[row], offsets[row + 1]):
                prefetch_to_write(&cursors[columns[min(at + 32, end)]])
                place = cursors[columns[min(at + 12, end)]]
                prefetch_to_write(&new_rows[0] + place)
                prefetch_to_write(&new_values[0] + place)
                place = cursors[columns[at]]
                new_rows[place], new_values[place], cursors[columns[at]] = row, values[at], place + 1
