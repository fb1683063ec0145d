# A matrix as one thread sees it. Threads would fight over the cache lines of the first, most used rows,
# so each works on its own copy of those, and merges it into the shared matrix from time to time.
from libc.stdint cimport int64_t

from fastvec._kernels.simd cimport LANES, prefetch_to_write, vec, vload, vsplat, vstore, vsum

cdef enum:
    LINE_FLOATS = 16

ctypedef struct Rows:
    float* shared
    float* own
    float* merged  # The hot rows as they stood after this thread's last merge.
    int64_t hot
    int64_t stride
    float damping
    float share


cdef inline float* row_at(const Rows* rows, int64_t row) noexcept nogil:
    cdef float* shared = rows.shared
    cdef float* own = rows.own
    return (own if row < rows.hot else shared) + row * rows.stride


cdef inline void prefetch_floats(const float* start, int64_t count) noexcept nogil:
    cdef int64_t at = 0
    while at < count:
        prefetch_to_write(start + at)
        at += LINE_FLOATS


cdef inline void merge_row(const Rows* rows, float* shared, float* own, float* merged) noexcept nogil:
    """Add `share` of this thread's change, less `damping` times the part of it that the others have already made.

    Many threads correct the same error at once, and the plain sum of their corrections overshoots and diverges.
    """
    cdef vec overlap = vsplat(0), others_squared = vsplat(0), others, row
    cdef int64_t width = rows.stride, column, at
    cdef float repeated = 0
    for column in range(width // LANES):
        at = column * LANES
        others = vload(shared + at) - vload(merged + at)
        overlap = overlap + others * (vload(own + at) - vload(merged + at))
        others_squared = others_squared + others * others
    if vsum(others_squared) > 0:
        repeated = rows.damping * min(max(vsum(overlap) / vsum(others_squared), 0), 1)
    for column in range(width // LANES):
        at = column * LANES
        others = vload(shared + at) - vload(merged + at)
        row = vload(own + at) - vload(merged + at) - vsplat(repeated) * others
        row = vload(shared + at) + vsplat(rows.share) * row
        vstore(shared + at, row)
        vstore(own + at, row)
        vstore(merged + at, row)


cdef inline void merge_rows(const Rows* rows, int64_t count) noexcept nogil:
    cdef int64_t row, at
    for row in range(count):
        at = row * rows.stride
        if row + 2 < count:
            prefetch_floats(rows.shared + at + 2 * rows.stride, rows.stride)
        merge_row(rows, rows.shared + at, rows.own + at, rows.merged + at)
