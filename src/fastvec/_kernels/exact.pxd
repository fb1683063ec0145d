# The one routine behind every dense score and norm. Float32 products are exact in float64 and cannot overflow there.
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from fastvec._kernels.simd cimport LANES, dload, dsum, dvec, dzero

cdef enum:
    GROUP = 4


cdef inline void exact_dots(
    const float* query, const float** rows, int64_t width, bint SQUARES, double* dots
) noexcept nogil:
    """The dot products of a group of rows with the query or, with SQUARES, each with itself.

    Every row goes through the same operations, so its result does not depend on its company.
    """
    cdef dvec sums[GROUP][2]
    cdef dvec values
    cdef int64_t at = 0, rest
    cdef int row, half
    cdef double total
    for row in range(GROUP):
        sums[row][0] = sums[row][1] = dzero()
    while at + LANES <= width:
        for half in range(2):
            for row in range(GROUP):
                values = dload(rows[row] + at)
                sums[row][half] = sums[row][half] + values * (values if SQUARES else dload(query + at))
            at += LANES // 2
    if at + LANES // 2 <= width:
        for row in range(GROUP):
            values = dload(rows[row] + at)
            sums[row][0] = sums[row][0] + values * (values if SQUARES else dload(query + at))
        at += LANES // 2
    for row in range(GROUP):
        total = dsum(sums[row][0] + sums[row][1])
        for rest in range(at, width):
            total += <double>rows[row][rest] * (rows[row][rest] if SQUARES else query[rest])
        dots[row] = total


cdef inline void group_at(
    const float* matrix, int64_t width, int64_t first, int64_t stop, const float** rows
) noexcept nogil:
    """Point at the rows from `first` on. The last row before `stop` fills a short group."""
    cdef int row
    for row in range(GROUP):
        rows[row] = matrix + min(first + row, stop - 1) * width


cdef inline int64_t find_inverse_norms(
    const float* matrix, int64_t width, int64_t first, int64_t stop, double* inverse_norms
) noexcept nogil:
    """A zero row gets 0. Return the first row that is not finite, or -1."""
    cdef const float* rows[GROUP]
    cdef double squares[GROUP]
    cdef int row
    while first < stop:
        group_at(matrix, width, first, stop, rows)
        exact_dots(NULL, rows, width, True, squares)
        for row in range(min(GROUP, stop - first)):
            if not squares[row] < 1e300:
                return first + row
            inverse_norms[first + row] = 1 / sqrt(squares[row]) if squares[row] > 0 else 0
        first += GROUP
    return -1


cdef inline float cosine(double dot, double inverse_norm, double other_inverse_norm) noexcept nogil:
    return <float>(dot * (inverse_norm * other_inverse_norm)) + <float>0  # The sum turns -0 into 0.
