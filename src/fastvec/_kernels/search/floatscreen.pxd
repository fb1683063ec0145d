# The float32 screen, for so few queries that encoding the rows would not pay. It reads each row once, as it is.
# A row's last vector overlaps the one before it. Queries are laid out to match, with zeros in the overlap.
from libc.math cimport NAN
from libc.stdint cimport int64_t
from libc.string cimport memmove, memset

from fastvec._kernels.simd.primitives cimport (
    LANES, prefetch, vec, vkeep, vload, vrsqrt, vsplat, vsum_within_quads, vwhere_less
)

cdef enum:
    MAX_QUERIES = 16
    AT_ONCE = 4  # So many queries' sums with four rows are kept together.


cdef inline int64_t laid_out_width(int64_t width) noexcept nogil:
    return (width + LANES - 1) // LANES * LANES


cdef inline void lay_out(float* query, int64_t width) noexcept nogil:
    cdef int64_t whole = width // LANES * LANES, overlap = laid_out_width(width) - width
    memmove(query + whole + overlap, query + whole, (width - whole) * sizeof(float))
    memset(query + whole, 0, overlap * sizeof(float))


cdef inline void multiply_rows(
    const float** rows, int64_t width, const float* queries, int QUERIES, bint SQUARES, vec* quads
) noexcept nogil:
    """Four rows' products with each query, LANES / 4 places apart. With SQUARES, the query weighs their squares."""
    cdef vec sums[AT_ONCE][4]
    cdef vec factors[AT_ONCE]
    cdef vec values
    cdef int64_t stride = laid_out_width(width), at = 0
    cdef int query, row
    for query in range(QUERIES):
        for row in range(4):
            sums[query][row] = vsplat(0)
    while at < width:
        for query in range(QUERIES):
            factors[query] = vkeep(vload(queries + query * stride + at))
        for row in range(4):
            values = vkeep(vload(rows[row] + min(at, width - LANES)))
            if SQUARES:
                prefetch(rows[row] + 4 * width + at)
            for query in range(QUERIES):
                sums[query][row] = sums[query][row] + factors[query] * (values * values if SQUARES else values)
        at += LANES
    for query in range(QUERIES):
        quads[query * (LANES // 4)] = vsum_within_quads(sums[query][0], sums[query][1], sums[query][2], sums[query][3])


cdef inline void multiply_all(
    const float** rows, int64_t width, const float* queries, int64_t count, vec* quads
) noexcept nogil:
    """The first of the queries is all ones, and gives the squared lengths. `count` more follow."""
    cdef int64_t stride = laid_out_width(width), at = 1
    multiply_rows(rows, width, queries, 1, True, quads)
    while at + AT_ONCE <= count + 1:
        multiply_rows(rows, width, queries + at * stride, AT_ONCE, False, quads + at * (LANES // 4))
        at += AT_ONCE
    if at + 2 <= count + 1:
        multiply_rows(rows, width, queries + at * stride, 2, False, quads + at * (LANES // 4))
        at += 2
    if at <= count:
        multiply_rows(rows, width, queries + at * stride, 1, False, quads + at * (LANES // 4))


cdef inline vec inverse_lengths(vec squares) noexcept nogil:
    """NaN for a row of such extreme length that its products may overflow or vanish."""
    cdef vec guess = vrsqrt(squares)
    guess = guess * (vsplat(1.5) - vsplat(0.5) * squares * guess * guess)
    guess = vwhere_less(squares, vsplat(1e30), guess, vsplat(NAN))
    return vwhere_less(vsplat(1e-25), squares, guess, vsplat(NAN))


cdef inline float float_error(int64_t width) noexcept nogil:
    """A sum of n products is off by n roundings of their sizes' sum at most, and a length by half as many."""
    return (width + 16) * <float>(1.0 / (1 << 23))
