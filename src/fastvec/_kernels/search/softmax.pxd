# A softmax over the products of many rows with one vector, of which only the greatest values are wanted.
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from fastvec._kernels.search.floatscreen cimport multiply_rows
from fastvec._kernels.simd.primitives cimport (
    LANES, ROUNDER, vec, vlargest, vload, vmax, vpow2_rounded, vsplat, vstore, vsum, vsum_across_quads, vwhere_less
)
from fastvec._kernels.simd.rowmath cimport prefetch_floats

cdef enum:
    FLOATS_AHEAD = 1024  # How far ahead rows are prefetched.


cdef inline vec exp_to_rounding(vec x) noexcept nogil:
    """For x up to 0. `exp_of_minus` is too coarse for probabilities that are returned. A NaN stays one."""
    x = vwhere_less(x, vsplat(-80), vsplat(-80), x)
    cdef vec rounded = x * vsplat(1.442695041) + vsplat(ROUNDER)
    cdef vec power = rounded - vsplat(ROUNDER)
    cdef vec rest = x - power * vsplat(0.693359375) + power * vsplat(2.12194440e-4)  # ln 2, with an exact first part.
    cdef vec series = vsplat(1)
    cdef int term
    for term in range(7, 0, -1):
        series = series * (rest * vsplat(1.0 / term)) + vsplat(1)
    return series * vpow2_rounded(rounded)


cdef inline float write_scores(
    const float* matrix, int64_t count, int64_t width, int64_t stride, const float* vector, float* scores
) noexcept nogil:
    """Return the greatest. `vector` is laid out as for the float32 screen. Minus infinity pads the scores."""
    cdef const float* rows[LANES]
    cdef vec quads[4]
    cdef vec greatest = vsplat(-INFINITY)
    cdef int64_t first = 0, ahead = (FLOATS_AHEAD // width + 1) * stride, row, at
    while first < count:
        for row in range(LANES):
            rows[row] = matrix + min(first + row, count - 1) * stride
        if width >= LANES:
            for at in range(LANES // 4):
                for row in range(4 * at, 4 * at + 4):
                    prefetch_floats(rows[row] + ahead, width)
                multiply_rows(rows + 4 * at, width, vector, 1, False, quads + at)
            vstore(scores + first, vsum_across_quads(quads) + vsplat(0))  # The sum turns -0 into 0.
        else:
            for row in range(LANES):
                scores[first + row] = 0
                for at in range(width):
                    scores[first + row] += rows[row][at] * vector[LANES - width + at]
        greatest = vmax(greatest, vload(scores + first))
        first += LANES
    for row in range(count, first):
        scores[row] = -INFINITY
    return vlargest(greatest)


cdef inline double sum_of_exps(const float* scores, int64_t count, float greatest) noexcept nogil:
    """In float64, since a long float32 sum would lose the small terms."""
    cdef double total = 0
    cdef int64_t at
    for at in range((count + LANES - 1) // LANES):
        total += vsum(exp_to_rounding(vload(scores + at * LANES) - vsplat(greatest)))
    return total
