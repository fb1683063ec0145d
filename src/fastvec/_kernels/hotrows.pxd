# A matrix as one thread sees it. Threads would fight over the cache lines of the first, most used rows,
# so each works on its own copy of those, and merges it into the shared matrix from time to time.
from libc.stdint cimport int64_t

from fastvec._kernels.rowmath cimport copy_row, prefetch_floats
from fastvec._kernels.simd cimport LANES, vec, vload, vsplat, vstore, vsum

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


cdef inline void add_change(
    float* shared, const float* own, const float* base, int64_t width, float damping, float most, float share
) noexcept nogil:
    """Add `share` of own - base, less `damping` times the part of it that the others have already made.

    Many threads correct the same error at once, and the plain sum of their corrections overshoots and diverges.
    At `most` that share of the others' change counts as repeated.
    """
    cdef vec overlap = vsplat(0), others_squared = vsplat(0), others, change
    cdef int64_t column, at
    cdef float repeated = 0
    for column in range(width // LANES):
        at = column * LANES
        others = vload(shared + at) - vload(base + at)
        overlap = overlap + others * (vload(own + at) - vload(base + at))
        others_squared = others_squared + others * others
    if vsum(others_squared) > 0:
        repeated = damping * min(max(vsum(overlap) / vsum(others_squared), 0), most)
    for column in range(width // LANES):
        at = column * LANES
        change = vload(own + at) - vload(base + at) - vsplat(repeated) * (vload(shared + at) - vload(base + at))
        vstore(shared + at, vload(shared + at) + vsplat(share) * change)


cdef inline void merge_rows(const Rows* rows, int64_t count) noexcept nogil:
    cdef int64_t row, at
    for row in range(count):
        at = row * rows.stride
        if row + 2 < count:
            prefetch_floats(rows.shared + at + 2 * rows.stride, rows.stride)
        add_change(rows.shared + at, rows.own + at, rows.merged + at, rows.stride, rows.damping, 1, rows.share)
        copy_row(rows.own + at, rows.shared + at, rows.stride)
        copy_row(rows.merged + at, rows.own + at, rows.stride)
