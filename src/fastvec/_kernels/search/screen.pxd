# The int8 screen. A vector of length 1 or less is scale * codes plus a remainder of length `error`. So for two of them
#     |x . q - scale_x * scale_q * (codes_x . codes_q)| <= error_x * (1 + error_q) + error_q
# by the Cauchy-Schwarz inequality.
#
# Rows are stored in tiles: for each four coordinates, the four bytes of each row of the tile, offset to be unsigned.
# Where sums have 16 bits, codes are kept small enough that no pair of products saturates (2 * 180 * 90 < 2 ** 15), and
# that over a segment of 64 coordinates no sum overflows: each covers 32 codes of length at most 178 + sqrt(32) / 2.
from libc.math cimport sqrtf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from fastvec._kernels.simd.primitives cimport (
    BYTE_SUM_BITS, LANES, REGISTERS, ROUNDER, idot, ifloat, iload, isplat, ivec, iwiden, vabs, vec, vlargest, vload,
    vmax, vsplat, vstore, vstore_bytes, vsum, vsum_across_quads
)

cdef enum:
    TILE_QUERIES = 6  # So many queries' sums with a tile fit in the registers.
    MAX_PANELS = 4
    SEGMENT = 64
    MAX_WIDTH = 65536  # Sums stay within 32 bits, and rounding within the slack below.


cdef inline int panels() noexcept nogil:
    """The vectors across a tile."""
    return REGISTERS // 8


cdef inline int tile_rows() noexcept nogil:
    return panels() * LANES


cdef inline int code_offset() noexcept nogil:
    return 128 if BYTE_SUM_BITS == 32 else 90


cdef inline int64_t segment_count(int64_t width) noexcept nogil:
    return 1 if BYTE_SUM_BITS == 32 else (width + SEGMENT - 1) // SEGMENT


cdef inline int64_t padded(int64_t width) noexcept nogil:
    return (width + SEGMENT - 1) // SEGMENT * SEGMENT


cdef inline float longest_half_segment(const float* unit, int64_t width) noexcept nogil:
    cdef vec squares[4]
    cdef float quad[LANES]
    cdef float longest = 0
    cdef int64_t _segment
    cdef int _vector
    for _segment in range(segment_count(width)):
        squares[0] = vsplat(0)
        for _vector in range(SEGMENT // LANES):
            squares[0] = squares[0] + vload(unit) * vload(unit)
            unit += LANES
        squares[1] = squares[2] = squares[3] = squares[0]
        vstore(quad, vsum_across_quads(squares))
        longest = max(longest, quad[0] + quad[1], quad[2] + quad[3])
    return sqrtf(longest)


cdef inline float code_scale(const float* unit, int64_t width) noexcept nogil:
    """`unit` has the padded width, and its padding is zero."""
    cdef vec largest = vsplat(0)
    cdef int64_t at
    cdef float scale
    for at in range((width + LANES - 1) // LANES):
        largest = vmax(largest, vabs(vload(unit + at * LANES)))
    if BYTE_SUM_BITS == 32:
        scale = vlargest(largest) * <float>(1.0 / 127)
    else:
        scale = max(vlargest(largest) * <float>(1.0 / 90), longest_half_segment(unit, width) * <float>(1.0 / 178))
    return scale if scale > 1e-20 else 1  # The inverse of a tinier scale could overflow.


cdef inline float quantise(const float* unit, int64_t width, float scale, int offset, uint8_t* codes) noexcept nogil:
    """Write the codes, which have the padded width too, and return the error."""
    cdef vec squares = vsplat(0), rounded, rest
    cdef int64_t at
    for at in range((width + LANES - 1) // LANES):
        rounded = (vload(unit + at * LANES) * vsplat(1 / scale) + vsplat(ROUNDER)) - vsplat(ROUNDER)
        rest = vload(unit + at * LANES) - rounded * vsplat(scale)
        squares = squares + rest * rest
        vstore_bytes(codes + at * LANES, rounded + vsplat(offset))
    # The slack covers every float32 rounding on the way, that of the final score included.
    return sqrtf(vsum(squares)) * <float>1.001 + <float>2e-6


cdef inline void store_in_tile(uint8_t* tile, int row, const uint8_t* codes, int64_t quads) noexcept nogil:
    cdef int64_t quad
    for quad in range(quads):
        memcpy(tile + 4 * (quad * tile_rows() + row), codes + 4 * quad, 4)


cdef inline int64_t query_words(int64_t width) noexcept nogil:
    return (width + 3) // 4 + segment_count(width)


cdef inline void store_query(int32_t* words, const int8_t* codes, int64_t width) noexcept nogil:
    """Write every TILE_QUERIES-th word: for each segment the value from which its sums start, then its codes.

    That start cancels the offset of the rows' codes.
    """
    cdef int64_t quads = (width + 3) // 4, length = quads if BYTE_SUM_BITS == 32 else SEGMENT // 4, segment, quad
    cdef int32_t low, high
    cdef int32_t* start
    for segment in range(segment_count(width)):
        start, low, high = words, 0, 0
        words += TILE_QUERIES
        for quad in range(segment * length, min((segment + 1) * length, quads)):
            low -= code_offset() * (codes[4 * quad] + codes[4 * quad + 1])
            high -= code_offset() * (codes[4 * quad + 2] + codes[4 * quad + 3])
            memcpy(words, codes + 4 * quad, 4)
            words += TILE_QUERIES
        start[0] = low + high if BYTE_SUM_BITS == 32 else <uint32_t>high << 16 | <uint32_t>low & 0xFFFF


cdef inline void multiply_tile(
    const uint8_t* tile, const int32_t* queries, int QUERIES, int64_t width, vec products[][MAX_PANELS]
) noexcept nogil:
    cdef ivec totals[TILE_QUERIES][MAX_PANELS]
    cdef ivec sums[TILE_QUERIES][MAX_PANELS]
    cdef ivec rows[MAX_PANELS]
    cdef ivec factors
    cdef int64_t left = (width + 3) // 4, length, _
    cdef int query, panel
    for query in range(QUERIES):
        for panel in range(panels()):
            totals[query][panel] = isplat(0)
    while True:
        length = left if BYTE_SUM_BITS == 32 else min(left, SEGMENT // 4)
        for query in range(QUERIES):
            for panel in range(panels()):
                sums[query][panel] = isplat(queries[query])
        queries += TILE_QUERIES
        for _ in range(length):
            for panel in range(panels()):
                rows[panel] = iload(tile + 4 * LANES * panel)
            for query in range(QUERIES):
                factors = isplat(queries[query])
                for panel in range(panels()):
                    sums[query][panel] = idot(sums[query][panel], rows[panel], factors)
            tile += 4 * tile_rows()
            queries += TILE_QUERIES
        for query in range(QUERIES):
            for panel in range(panels()):
                totals[query][panel] = totals[query][panel] + iwiden(sums[query][panel])
        left -= length
        if BYTE_SUM_BITS == 32 or not left:
            break
    for query in range(QUERIES):
        for panel in range(panels()):
            products[query][panel] = ifloat(totals[query][panel])
