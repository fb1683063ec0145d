# The int8 screen in two stages, for vectors that were rotated so that most of their length lies in a leading part.
#
# The tiles hold only that part. What the tails add to a product is at most the product of their lengths, and few rows
# pass with that added. For those, the tails' own codes, which lie row by row, then take its place. A vector's `error`
# is that of both parts together, plus the rotation's, so the bound in screen.pxd holds at both stages.
from libc.math cimport sqrtf
from libc.stdint cimport int8_t, int64_t, uint8_t
from libc.string cimport memcpy

from fastvec._kernels.search.screen cimport code_offset, code_scale, padded, quantise
from fastvec._kernels.simd.primitives cimport (
    LANES, idot, ifloat, iload, isplat, ivec, iwiden, vec, vload, vsplat, vstore, vsum
)

cdef enum:
    AXES_TOGETHER = 2 * LANES  # The axes are stored in panels of so many, coordinate by coordinate.
    ROTATED_TOGETHER = 6

ctypedef struct Tails:
    int64_t width
    uint8_t* codes  # Each row's have the padded width.
    float* scales
    float* lengths

# How one rotated vector was encoded.
ctypedef struct Parts:
    float leading_scale, tail_scale, tail_length, error


cdef inline void rotate_group(
    const float* rows, int64_t width, const float* panel, float* rotated, int64_t stride
) noexcept nogil:
    """ROTATED_TOGETHER rows' coordinates along one panel of axes."""
    cdef vec sums[ROTATED_TOGETHER][2]
    cdef vec low, high, value
    cdef int64_t at
    cdef int row
    for row in range(ROTATED_TOGETHER):
        sums[row][0] = sums[row][1] = vsplat(0)
    for at in range(width):
        low, high = vload(panel + at * AXES_TOGETHER), vload(panel + at * AXES_TOGETHER + LANES)
        for row in range(ROTATED_TOGETHER):
            value = vsplat(rows[row * width + at])
            sums[row][0], sums[row][1] = sums[row][0] + value * low, sums[row][1] + value * high
    for row in range(ROTATED_TOGETHER):
        vstore(rotated + row * stride, sums[row][0])
        vstore(rotated + row * stride + LANES, sums[row][1])


cdef inline float rotation_error(int64_t width) noexcept nogil:
    """Each coordinate is off by `width` roundings at most, and by a few more from the scaling and the axes' own."""
    return (width + 16) * sqrtf(width) * <float>(1.0 / (1 << 24))


cdef inline Parts encode_parts(
    const float* rotated, int64_t leading, int64_t rest, int offset, float* scratch, uint8_t* codes, uint8_t* tail_codes
) noexcept nogil:
    """`scratch` has room for both parts, each padded, and the padding is zero."""
    cdef float* tail = scratch + padded(leading)
    cdef vec squares = vsplat(0)
    cdef Parts parts
    cdef int64_t at
    memcpy(scratch, rotated, leading * sizeof(float))
    memcpy(tail, rotated + leading, rest * sizeof(float))
    for at in range(padded(rest) // LANES):
        squares = squares + vload(tail + at * LANES) * vload(tail + at * LANES)
    parts.tail_length = sqrtf(vsum(squares)) * <float>1.001
    parts.leading_scale, parts.tail_scale = code_scale(scratch, leading), code_scale(tail, rest)
    cdef float first = quantise(scratch, leading, parts.leading_scale, offset, codes)
    cdef float second = quantise(tail, rest, parts.tail_scale, offset, tail_codes)
    parts.error = sqrtf(first * first + second * second) + rotation_error(leading + rest)
    return parts


cdef inline float offset_product(const int8_t* query_codes, int64_t width) noexcept nogil:
    """What the offset of a row's codes adds to their product with these."""
    cdef int total = 0
    cdef int64_t at
    for at in range(width):
        total += query_codes[at]
    return total * code_offset()


cdef inline float tail_product(const Tails* tails, int64_t row, const int8_t* query_codes) noexcept nogil:
    """Of the codes, offset included. The query's padding is zero."""
    cdef const uint8_t* codes = tails.codes + row * padded(tails.width)
    cdef ivec total = isplat(0)
    cdef int64_t at = 0
    while at < tails.width:
        total = total + iwiden(idot(isplat(0), iload(codes + at), iload(query_codes + at)))
        at += 4 * LANES
    return vsum(ifloat(total))
