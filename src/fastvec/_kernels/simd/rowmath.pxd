# Arithmetic on rows of floats, whose width is a whole number of vectors.
from libc.stdint cimport int64_t

from fastvec._kernels.simd.primitives cimport (
    LANES, ROUNDER, prefetch_far, vec, vkeep, vload, vpow2_rounded, vsplat, vstore, vwhere_less
)

cdef enum:
    LINE_FLOATS = 16


cdef inline void prefetch_floats(const float* start, int64_t count) noexcept nogil:
    cdef int64_t at = 0
    while at < count:
        prefetch_far(start + at)
        at += LINE_FLOATS


cdef inline void copy_row(float* target, const float* source, int64_t width) noexcept nogil:
    cdef int64_t column
    for column in range(width // LANES):
        vstore(target + column * LANES, vkeep(vload(source + column * LANES)))


cdef inline void add_scaled(float* target, const float* source, float scale, int64_t width) noexcept nogil:
    cdef int64_t column
    for column in range(width // LANES):
        vstore(target + column * LANES, vload(target + column * LANES) + vsplat(scale) * vload(source + column * LANES))


cdef inline vec exp_of_minus(vec x) noexcept nogil:
    """For x from 0 on, within 3e-6 relative. It stays at exp(-30) beyond, which keeps denormal numbers away."""
    cdef vec power = vwhere_less(x, vsplat(30), x, vsplat(30)) * vsplat(-1.442695041)
    cdef vec rounded = power + vsplat(ROUNDER)
    cdef vec rest = power - (rounded - vsplat(ROUNDER))
    cdef vec series = vsplat(0.001333356) * rest + vsplat(0.009618129)  # Taylor's series of 2 ** rest.
    series = series * rest + vsplat(0.055504109)
    series = series * rest + vsplat(0.240226507)
    series = series * rest + vsplat(0.693147181)
    return (series * rest + vsplat(1)) * vpow2_rounded(rounded)
