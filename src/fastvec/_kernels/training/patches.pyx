"""Copies rows out of a matrix for a partition of the corpus, and combines the partitions' changes to them."""

import numpy as np

from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc

from fastvec._kernels.domain cimport first_row, start_of
from fastvec._kernels.training.hotrows cimport Curvature, add_change, curvature_of
from fastvec._kernels.simd.rowmath cimport copy_row, prefetch_floats

cdef enum:
    AHEAD = 4

ctypedef struct Patch:
    const int64_t* ids
    const int64_t* places
    const float* values
    const double* rates
    int64_t next, stop


def gather(const float[:, ::1] matrix, const int64_t[::1] ids, float[:, ::1] copies):
    cdef int64_t at, last = ids.shape[0] - 1, width = matrix.shape[1]
    with nogil:
        for at in range(last + 1):
            prefetch_floats(&matrix[ids[min(at + 2 * AHEAD, last)], 0], width)
            copy_row(&copies[at, 0], &matrix[ids[at], 0], width)


cdef inline const float* take_row(Patch* patch, int64_t width) noexcept nogil:
    cdef int64_t coming = min(patch.next + AHEAD, patch.stop - 1)
    prefetch_floats(patch.values + patch.places[coming] * width, width)
    patch.next += 1
    return patch.values + patch.places[patch.next - 1] * width


cdef void combine(
    float* matrix, int64_t width, Patch* patches, int count, int64_t stop, const Curvature* curvature, float* base
) noexcept nogil:
    cdef int64_t row, head
    cdef int part, touching
    cdef const float* changed
    cdef double rates
    while True:
        row, touching = stop, 0
        for part in range(count):
            head = patches[part].ids[patches[part].next] if patches[part].next < patches[part].stop else stop
            touching = 1 if head < row else touching + (head == row)
            row = min(row, head)
        if row == stop:
            return
        prefetch_floats(matrix + (row + AHEAD) * width, width)
        if touching > 1:
            copy_row(base, matrix + row * width, width)
        for part in range(count):
            if patches[part].next < patches[part].stop and patches[part].ids[patches[part].next] == row:
                rates = patches[part].rates[patches[part].next]
                changed = take_row(patches + part, width)
                if touching > 1:
                    add_change(matrix + row * width, changed, base, width, rates, curvature)
                else:
                    copy_row(matrix + row * width, changed, width)


def apply_patches(float[:, ::1] matrix, list patches, int64_t start, int64_t stop, curvature):
    """Combine, in their order, the patches' changes to the rows from `start` to `stop`."""
    cdef Curvature bounds = curvature_of(curvature)
    cdef const int64_t[::1] ids, places
    cdef const float[:, ::1] values
    cdef const double[::1] rates
    cdef float[::1] base = np.empty(matrix.shape[1], np.float32)
    cdef int count = len(patches), part
    cdef Patch* cursors = <Patch*>malloc(count * sizeof(Patch))
    if cursors == NULL:
        raise MemoryError
    try:
        for part in range(count):
            ids, places, values, rates = patches[part]
            first, last = patches[part][0].searchsorted((start, stop))
            cursors[part] = Patch(start_of(ids), start_of(places), first_row(values), start_of(rates), first, last)
        with nogil:
            combine(first_row(matrix), len(base), cursors, count, stop, &bounds, &base[0])
    finally:
        free(cursors)
