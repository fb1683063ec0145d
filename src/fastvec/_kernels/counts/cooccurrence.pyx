"""Counts co-occurrence row by row: one word's windows go into a dense array, whose used cells come out in order.

A frequent word fills much of its row, so the whole row is scanned (`emit_all`). A rare word notes each column that it
touches, and three levels of bit sets then sort those columns (`emit_used`).
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t

from fastvec._kernels.domain cimport word_t
from fastvec._kernels.simd.primitives cimport prefetch_far, trailing_zeros

cpdef enum Place:
    LEFT_OUT = -5  # In a flat text, beside layout's marks: a word that is not counted, but keeps its neighbours apart.

cdef enum:
    AHEAD = 16  # A window is fetched so many positions before it is read.

ctypedef struct Row:
    double* sums  # Zero between rows, as the bits are.
    word_t* used
    int64_t used_count
    uint64_t* bits[3]  # A bit for each column, for each word of those bits, and for each word of those.
    int64_t width

ctypedef struct Cells:
    word_t* columns
    double* values
    int64_t count


cdef inline void add(Row* row, word_t column, double weight, bint TRACK) noexcept nogil:
    """With TRACK, a column's first weight also lists it as used."""
    cdef double before = row.sums[column]
    if TRACK:
        row.used[row.used_count] = column
        row.used_count += not before > 0
    row.sums[column] = before + weight


cdef inline void add_side(
    Row* row, const word_t* centre, int DIRECTION, const double* weights, int64_t window, bint TRACK
) noexcept nogil:
    """Add the words on one side of `centre`, up to the end of its sentence."""
    cdef int64_t distance
    cdef word_t word
    for distance in range(window):
        word = centre[DIRECTION * (distance + 1)]
        if word >= 0:
            add(row, word, weights[distance], TRACK)
        elif word != LEFT_OUT:
            break


cdef inline void emit_all(Row* row, Cells* cells) noexcept nogil:
    cdef int64_t column, count = cells.count
    cdef double value
    for column in range(row.width):
        value, row.sums[column] = row.sums[column], 0
        cells.columns[count], cells.values[count] = column, value
        count += value > 0
    cells.count = count


cdef inline int64_t list_bits(uint64_t* bits, const word_t* words, int64_t count, word_t* listed) noexcept nogil:
    """List the set bits of these words, and clear them."""
    cdef int64_t at, size = 0
    cdef uint64_t word
    for at in range(count):
        word, bits[words[at]] = bits[words[at]], 0
        while word:
            listed[size] = 64 * words[at] + trailing_zeros(word)
            size += 1
            word &= word - 1
    return size


cdef inline void emit_used(Row* row, Cells* cells) noexcept nogil:
    """Set each used column's bits, and list the set bits from the coarsest level down, which sorts them."""
    cdef word_t* columns = cells.columns + cells.count
    cdef int64_t at, count = 0
    cdef word_t column
    for at in range(row.used_count):
        column = row.used[at]
        row.bits[0][column >> 6] |= 1ULL << (column & 63)
        row.bits[1][column >> 12] |= 1ULL << (column >> 6 & 63)
    for at in range(row.used_count if row.width > 1 << 18 else 0):
        row.bits[2][row.used[at] >> 18] |= 1ULL << (row.used[at] >> 12 & 63)
    if row.width <= 1 << 18:
        row.bits[2][0] = ~0ULL >> 63 - ((row.width - 1) >> 12)
    for at in range(((row.width - 1) >> 18) + 1):
        row.used[at] = at
    count = list_bits(row.bits[2], row.used, ((row.width - 1) >> 18) + 1, columns)
    count = list_bits(row.bits[1], columns, count, row.used)
    count = list_bits(row.bits[0], row.used, count, columns)
    for at in range(count):
        cells.values[cells.count + at], row.sums[columns[at]] = row.sums[columns[at]], 0
    cells.count += count
    row.used_count = 0


cdef class RowCounter:
    """One thread's dense row. Its methods return the length of each row, and the rows' columns and values."""

    cdef Row row
    cdef object arrays

    def __cinit__(self, int64_t width):
        cdef double[::1] sums = np.zeros(width)
        cdef word_t[::1] used = np.empty(width + 1, np.int32)
        cdef uint64_t[:, ::1] bits = np.zeros((3, width // 64 + 1), np.uint64)
        self.arrays, self.row.sums, self.row.used, self.row.width = (sums, used, bits), &sums[0], &used[0], width
        self.row.bits[0], self.row.bits[1], self.row.bits[2] = &bits[0, 0], &bits[1, 0], &bits[2, 0]

    cdef tuple allocate(self, int64_t rows, int64_t most_cells, Cells* cells):
        arrays = np.empty(rows, np.int64), np.empty(most_cells + 65, np.int32), np.empty(most_cells + 1)
        cdef word_t[::1] columns = arrays[1]
        cdef double[::1] values = arrays[2]
        cells[0] = Cells(&columns[0], &values[0], 0)
        return arrays

    def count(
        self, const word_t[::1] text, const int32_t[::1] positions, const int64_t[::1] starts,
        const double[::1] weights, bint symmetric,
    ):
        """Each row sums the windows around positions[starts[row]:starts[row + 1]]. The weights are above 0."""
        cdef int64_t rows = starts.shape[0] - 1, window = weights.shape[0], reach = min(window, 16), most = 0
        cdef int64_t at, place, before, last = positions.shape[0] - 1
        cdef Row row = self.row
        cdef Cells cells
        cdef const word_t* centre
        cdef bint is_full
        for at in range(rows):
            most += min((starts[at + 1] - starts[at]) * window * (1 + symmetric), row.width)
        arrays = self.allocate(rows, most, &cells)
        cdef int64_t[::1] lengths = arrays[0]
        with nogil:
            for at in range(rows):
                is_full = (starts[at + 1] - starts[at]) * window * (1 + symmetric) >= row.width
                for place in range(starts[at], starts[at + 1]):
                    centre = &text[positions[min(place + AHEAD, last)]]
                    prefetch_far(centre - reach)
                    prefetch_far(centre)
                    prefetch_far(centre + reach * symmetric)
                    centre = &text[positions[place]]
                    if is_full:
                        add_side(&row, centre, -1, &weights[0], window, False)
                        add_side(&row, centre, 1, &weights[0], window * symmetric, False)
                    else:
                        add_side(&row, centre, -1, &weights[0], window, True)
                        add_side(&row, centre, 1, &weights[0], window * symmetric, True)
                before = cells.count
                if is_full:
                    emit_all(&row, &cells)
                elif row.used_count:
                    emit_used(&row, &cells)
                lengths[at] = cells.count - before
        return arrays[0], arrays[1][:cells.count], arrays[2][:cells.count]

    def sum(self, const int64_t[:, ::1] offsets, const word_t[::1] columns, const double[::1] values):
        """Add up the same rows of several matrices. Each line of `offsets` bounds one matrix's rows."""
        cdef int64_t rows = offsets.shape[1] - 1, most = 0, part, at, place, before
        cdef Row row = self.row
        cdef Cells cells
        for part in range(offsets.shape[0]):
            most += offsets[part, rows] - offsets[part, 0]
        arrays = self.allocate(rows, min(most, rows * row.width), &cells)
        cdef int64_t[::1] lengths = arrays[0]
        with nogil:
            for at in range(rows):
                for part in range(offsets.shape[0]):
                    for place in range(offsets[part, at], offsets[part, at + 1]):
                        add(&row, columns[place], values[place], True)
                before = cells.count
                emit_used(&row, &cells)
                lengths[at] = cells.count - before
        return arrays[0], arrays[1][:cells.count], arrays[2][:cells.count]
