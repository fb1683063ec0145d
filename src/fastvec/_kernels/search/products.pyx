"""Float32 products of which every one counts, so that no screen can save any.

    panels.pxd   a dense matrix of cosines
    softmax.pxd  the likeliest rows by a softmax
"""

import numpy as np

from libc.math cimport INFINITY, exp, isfinite
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from fastvec._kernels.search.candidates cimport SHORT_LIST, Candidates, add_candidate, keep_best
from fastvec._kernels.search.panels cimport left_rows, mirror, multiply_strip, pack, right_rows
from fastvec._kernels.search.softmax cimport TOGETHER, greatest_of, sum_of_exps
from fastvec._kernels.simd.primitives cimport LANES, vbits_not_less, vload, vsplat


cdef enum:
    BLOCK_FLOATS = 49152  # Right panels of this size together stay in the second-level cache.

SCORE_ALIGNMENT = TOGETHER * LANES
ALIGNMENT = 96  # Whole panels of either side, and whole vectors, on any instruction set.
# Wider rows are left to BLAS, whose sums in parts round less. Beside the baseline, it also has better instructions.
MAX_WIDTH = 768 if LANES > 4 else 32


cdef class Panels:
    """Room for the right side of a dense matrix of cosines."""

    cdef float[::1] memory
    cdef float* panels

    def __cinit__(self, int64_t count, int64_t width):
        self.memory = np.empty((count + right_rows()) * width + 16, np.float32)
        self.panels = &self.memory[-<size_t>&self.memory[0] % 64 // 4]

    def fill(self, const float[:, ::1] rows, const double[::1] scales, int64_t start, int64_t stop):
        """`start` is a multiple of ALIGNMENT."""
        cdef int64_t width = rows.shape[1]
        with nogil:
            pack(&rows[start, 0], &scales[start], stop - start, width, right_rows(), self.panels + start * width)

    def write_cosines(
        self, const float[:, ::1] rows, const double[::1] scales, block, bint mirrors, float[:, ::1] cosines
    ):
        """Fill in a block that starts at multiples of ALIGNMENT, and with `mirrors` its image above the diagonal."""
        cdef int64_t first, last, start, stop, row, columns, width = rows.shape[1], stride = cosines.shape[1]
        cdef int64_t step = (BLOCK_FLOATS // width // 32 + 1) * 32
        first, last, start, stop = block
        cdef float[::1] left = np.empty((last - first + left_rows()) * width, np.float32)
        with nogil:
            pack(&rows[first, 0], &scales[first], last - first, width, left_rows(), &left[0])
            while start < stop:
                row, columns = first, min(step, stop - start)
                while row < last:
                    multiply_strip(
                        &left[(row - first) * width], min(left_rows(), last - row), self.panels + start * width,
                        columns, width, &cosines[row, start], stride,
                    )
                    row += left_rows()
                if mirrors and start < first:
                    mirror(
                        &cosines[first, start], last - first, min(columns, first - start), &cosines[start, first],
                        stride,
                    )
                start += columns


def write_sparse_cosines(by_row, by_column, int64_t first, int64_t last, float[:, ::1] cosines):
    """Fill in some rows. Both sides are at length 1 already, the left stored by row and the right by column."""
    cdef const int64_t[::1] offsets = by_row[0], column_offsets = by_column[0]
    cdef const int32_t[::1] terms = by_row[1], others = by_column[1]
    cdef const float[::1] weights = by_row[2], values = by_column[2]
    cdef int64_t row, cell, at
    cdef float* sums
    cdef float weight
    with nogil:
        for row in range(first, last):
            sums = &cosines[row, 0]
            memset(sums, 0, cosines.shape[1] * sizeof(float))
            for cell in range(offsets[row], offsets[row + 1]):
                weight = weights[cell]
                for at in range(column_offsets[terms[cell]], column_offsets[terms[cell] + 1]):
                    sums[others[at]] += weight * values[at]
            for at in range(cosines.shape[1]):
                sums[at] = max(min(sums[at], <float>1), <float>-1)


def likeliest(const float[::1] scores, int64_t k):
    """The k best rows in order, each with its probability. None if that is no number.

    Minus infinity pads the scores to a multiple of SCORE_ALIGNMENT, and there are at least k others.
    """
    cdef int64_t count = scores.shape[0], first = 0, at, capacity = max(2 * k, SHORT_LIST - LANES)
    cdef float[:, ::1] lists = np.empty((4, capacity + LANES), np.float32)
    cdef double greatest, total
    cdef float score
    cdef Candidates found
    memset(&found, 0, sizeof(found))
    found.lower, found.upper, found.ids = &lists[0, 0], &lists[1, 0], <int32_t*>&lists[2, 0]
    found.threshold = -INFINITY
    with nogil:
        greatest = greatest_of(&scores[0], count)
        total = sum_of_exps(&scores[0], count, greatest)
        while k and first < count and isfinite(total):
            if vbits_not_less(vload(&scores[first]), vsplat(found.threshold)):
                for at in range(first, first + LANES):
                    if scores[at] > found.threshold:
                        score = scores[at] + <float>0  # The sum turns -0 into 0.
                        add_candidate(&found, at, score, score)
            first += LANES
            if found.count >= capacity or first >= count:
                keep_best(&found, k, <int32_t*>&lists[3, 0])
    if not isfinite(total):
        return None
    return [(found.ids[at], <float>(exp(found.upper[at] - greatest) / total)) for at in range(found.count)]
