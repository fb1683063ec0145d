# A softmax over many scores, of which only the greatest values are wanted.
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from fastvec._kernels.simd.primitives cimport (
    LANES, ROUNDER, vec, vlargest, vload, vmax, vpow2_rounded, vsplat, vsum, vwhere_less
)

cdef enum:
    TOGETHER = 4  # Vectors of scores. One exponential is a long chain of dependent steps.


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


cdef inline float greatest_of(const float* scores, int64_t count) noexcept nogil:
    """`count` is a multiple of TOGETHER vectors, here and below."""
    cdef vec greatest = vsplat(-INFINITY)
    cdef int64_t at
    for at in range(count // LANES):
        greatest = vmax(greatest, vload(scores + at * LANES))
    return vlargest(greatest)


cdef inline double sum_of_exps(const float* scores, int64_t count, float greatest) noexcept nogil:
    """In float64, since a long float32 sum would lose the small terms."""
    cdef double total = 0
    cdef vec terms
    cdef int64_t group
    cdef int at
    for group in range(count // (TOGETHER * LANES)):
        terms = vsplat(0)
        for at in range(TOGETHER):
            terms = terms + exp_to_rounding(vload(scores + (group * TOGETHER + at) * LANES) - vsplat(greatest))
        total += vsum(terms)
    return total
