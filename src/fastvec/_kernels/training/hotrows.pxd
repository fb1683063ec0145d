# A matrix as one thread sees it. Threads would fight over the cache lines of the first, most used rows,
# so each works on its own copy of those, and merges it into the shared matrix from time to time.
from libc.stdint cimport int64_t

from fastvec._kernels.simd.rowmath cimport copy_row, prefetch_floats
from fastvec._kernels.simd.primitives cimport LANES, vec, vload, vsplat, vstore, vsum

# The share of a row's error that one update corrects, over the rate. See Curvature in staleness.py.
ctypedef struct Curvature:
    const float* direction
    float along, least, most

ctypedef struct Rows:
    float* shared
    float* own
    float* merged  # The hot rows as they stood after this thread's last merge.
    int64_t hot
    int64_t stride
    const float* rates  # For each hot row, the summed rates of its updates between two merges.
    Curvature curvature


cdef inline Rows without_copies(const float* matrix, int64_t stride) noexcept nogil:
    return Rows(<float*>matrix, NULL, NULL, 0, stride, NULL, Curvature(NULL, 0, 0, 0))


cdef inline Curvature curvature_of(curvature) except *:
    """The Python object must outlive the result."""
    cdef const float[::1] direction = curvature.direction
    return Curvature(&direction[0], curvature.along, curvature.least, curvature.most)


cdef inline float* row_at(const Rows* rows, int64_t row) noexcept nogil:
    cdef float* shared = rows.shared
    cdef float* own = rows.own
    return (own if row < rows.hot else shared) + row * rows.stride


cdef inline float corrected(float gain) noexcept nogil:
    """The share of an error that many small steps correct: close to 1 - exp(-gain)."""
    return 1 - 1 / (1 + gain * (1 + <float>0.5 * gain))


cdef inline void add_change(
    float* shared, const float* own, const float* base, int64_t width, float rates, const Curvature* curvature
) noexcept nogil:
    """Add the change own - base to a row that others have changed meanwhile, as if it had come after theirs.

    Training on their row, this worker would have undone a share of what they did: the share of any error that it
    corrects. Along the curvature's direction that share is known. Across it, the overlap of the two changes shows it,
    within the curvature's bounds.
    """
    cdef vec overlaps = vsplat(0), squares = vsplat(0), own_alongs = vsplat(0), others_alongs = vsplat(0)
    cdef vec others, change, direction
    cdef int64_t column, at
    for column in range(width // LANES):
        at = column * LANES
        change = vload(own + at) - vload(base + at)
        others = vload(shared + at) - vload(base + at)
        direction = vload(curvature.direction + at)
        overlaps = overlaps + others * change
        squares = squares + others * others
        own_alongs = own_alongs + direction * change
        others_alongs = others_alongs + direction * others

    cdef float along = vsum(others_alongs), undone = 0
    cdef float overlap = vsum(overlaps) - along * vsum(own_alongs), square = vsum(squares) - along * along
    if square > 0:
        undone = min(max(overlap / square, corrected(rates * curvature.least)), corrected(rates * curvature.most))
    along *= corrected(rates * curvature.along) - undone
    for column in range(width // LANES):
        at = column * LANES
        others = vsplat(1 - undone) * (vload(shared + at) - vload(base + at))
        vstore(shared + at, vload(own + at) + others - vsplat(along) * vload(curvature.direction + at))


cdef inline void merge_rows(const Rows* rows, int64_t count) noexcept nogil:
    cdef int64_t row, at
    for row in range(count):
        at = row * rows.stride
        if row + 2 < count:
            prefetch_floats(rows.shared + at + 2 * rows.stride, rows.stride)
        add_change(rows.shared + at, rows.own + at, rows.merged + at, rows.stride, rows.rates[row], &rows.curvature)
        copy_row(rows.own + at, rows.shared + at, rows.stride)
        copy_row(rows.merged + at, rows.own + at, rows.stride)
