"""Composes the rows of the words of a stretch of text from their parts, and hands their changes back to the parts."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from fastvec._kernels.domain cimport offset_t, word_t
from fastvec._kernels.training.hotrows cimport Curvature, add_change, curvature_of
from fastvec._kernels.simd.rowmath cimport add_scaled, copy_row, prefetch_floats
from fastvec._kernels.simd.primitives cimport LANES, vec, vload, vsplat, vstore

ctypedef struct Parts:
    float* matrix
    int64_t width
    const int32_t* rows
    int64_t count


cdef inline int64_t visit_tiles(Parts parts, float* row, bint SCATTER, int64_t start, int COLUMNS) noexcept nogil:
    """Take as many tiles of this width as fit from `start` on, each held in registers. Return where they end."""
    cdef vec held[8]
    cdef float* part
    cdef int64_t at
    cdef int c
    while start + COLUMNS * LANES <= parts.width:
        for c in range(COLUMNS):
            held[c] = vload(row + start + c * LANES) if SCATTER else vsplat(0)
        for at in range(parts.count):
            part = parts.matrix + parts.rows[at] * parts.width + start
            for c in range(COLUMNS):
                if SCATTER:
                    vstore(part + c * LANES, vload(part + c * LANES) + held[c])
                else:
                    held[c] = held[c] + vload(part + c * LANES)
        for c in range(0 if SCATTER else COLUMNS):
            vstore(row + start + c * LANES, held[c] * vsplat(<float>1 / parts.count))
        start += COLUMNS * LANES
    return start


cdef inline void visit(Parts parts, float* row, bint SCATTER) noexcept nogil:
    """Set the row to the mean of the parts or, with SCATTER, add it to each of them."""
    cdef int64_t start = visit_tiles(parts, row, SCATTER, 0, 8)
    start = visit_tiles(parts, row, SCATTER, start, 4)
    start = visit_tiles(parts, row, SCATTER, start, 2)
    visit_tiles(parts, row, SCATTER, start, 1)


cdef inline void prefetch_parts(Parts parts) noexcept nogil:
    cdef int64_t at
    for at in range(parts.count):
        prefetch_floats(parts.matrix + parts.rows[at] * parts.width, parts.width)


cdef class Stretch:
    """One thread's composed rows. Each different word of a stretch has a slot, in the order of their first use."""

    cdef float[:, ::1] matrix, trained, composed
    cdef const offset_t[::1] offsets
    cdef const int32_t[::1] rows
    cdef const float[::1] lockf
    cdef float[::1] slot_lockf
    cdef int32_t[::1] slots, words, visits
    cdef int64_t count

    def __cinit__(self, matrix, composition, lockf, trained, composed, slot_lockf):
        """`trained` has a row for each slot, and `composed` has two more."""
        self.matrix, self.trained, self.composed = matrix, trained, composed
        (self.offsets, self.rows), self.lockf, self.slot_lockf = composition, lockf, slot_lockf
        self.slots = np.full(len(self.offsets) - 1, -1, np.int32)
        self.words, self.visits = np.zeros((2, len(trained)), np.int32)

    cdef inline Parts parts_of(self, int64_t slot) noexcept nogil:
        cdef offset_t start = self.offsets[self.words[slot]], stop = self.offsets[self.words[slot] + 1]
        return Parts(&self.matrix[0, 0], self.matrix.shape[1], &self.rows[start], stop - start)

    cdef inline int32_t slot_of(self, word_t word) noexcept nogil:
        if self.slots[word] < 0:
            self.slots[word], self.words[self.count], self.visits[self.count] = self.count, word, 0
            self.slot_lockf[self.count] = 1 if self.lockf is None else self.lockf[word]
            self.count += 1
        return self.slots[word]

    def compose(self, const word_t[::1] inputs, plan):
        """Compose the rows that the plan's windows take from `inputs`, and write their slots to the plan's inputs."""
        cdef const int32_t[:, ::1] reach = plan.reach
        cdef int32_t[::1] slots = plan.inputs
        cdef int64_t at, first = plan.first, last = plan.last, low = first, high = last
        with nogil:
            for at in range(first, last):
                low, high = min(low, at - reach[at, 0]), max(high, at + reach[at, 1] + 1)
            for at in range(low, high):
                slots[at] = self.slot_of(inputs[at])
                self.visits[slots[at]] += first <= at < last
            for at in range(self.count):
                prefetch_parts(self.parts_of(min(at + 1, self.count - 1)))
                visit(self.parts_of(at), &self.composed[at, 0], False)
                copy_row(&self.trained[at, 0], &self.composed[at, 0], self.matrix.shape[1])

    def scatter(self, float visit_rate, curvature):
        """Add each word's change to its parts, as if it had come after what others have done to them meanwhile.

        Those others are threads, and the words of this stretch that share a part. The slots are taken backwards, so
        that common words, which correct the most, come last. `visit_rate` sums the rates of one occurrence.
        """
        cdef Curvature whole = curvature_of(curvature), bounds = whole
        cdef int64_t at, width = self.matrix.shape[1]
        cdef float* now = &self.composed[self.trained.shape[0], 0]
        cdef float* change = now + width
        cdef float rates
        with nogil:
            for at in reversed(range(self.count)):
                prefetch_parts(self.parts_of(max(at - 1, 0)))
                visit(self.parts_of(at), now, False)
                copy_row(change, now, width)
                # The change from a few visits is mostly noise, whose overlap with the others' change tells nothing.
                bounds.most = min(whole.most, whole.least * self.visits[at])
                rates = visit_rate * self.visits[at] * max(self.slot_lockf[at], 0)
                add_change(change, &self.trained[at, 0], &self.composed[at, 0], width, rates, &bounds)
                add_scaled(change, now, -1, width)
                visit(self.parts_of(at), change, True)
                self.slots[self.words[at]] = -1
            self.count = 0
