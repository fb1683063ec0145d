# The one routine behind every dense score and norm. Float32 products are exact in float64 and cannot overflow there.
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from fastvec._kernels.simd cimport LANES, dload, dsum, dvec, dzero, vload, vsplat, vstore

cdef enum:
    GROUP = 4


cdef inline void add_products(
    const float* query, const float** rows, int64_t at, int HALF, bint DOTS, bint SQUARES, dvec dots[][2],
    dvec squares[][2]
) noexcept nogil:
    cdef dvec values
    cdef int row
    for row in range(GROUP):
        values = dload(rows[row] + at)
        if DOTS:
            dots[row][HALF] = dots[row][HALF] + values * dload(query + at)
        if SQUARES:
            squares[row][HALF] = squares[row][HALF] + values * values


cdef inline void exact_sums(
    const float* query, const float** rows, int64_t width, bint DOTS, bint SQUARES, double* dots, double* squares
) noexcept nogil:
    """The dot products of a group of rows with the query, their squared lengths, or both.

    Every row goes through the same operations, so its result does not depend on its company.
    """
    cdef dvec dot_sums[GROUP][2]
    cdef dvec square_sums[GROUP][2]
    cdef int64_t at = 0, rest
    cdef int row, half
    cdef double dot, square
    for row in range(GROUP):
        dot_sums[row][0] = dot_sums[row][1] = square_sums[row][0] = square_sums[row][1] = dzero()
    while at + LANES <= width:
        for half in range(2):
            add_products(query, rows, at, half, DOTS, SQUARES, dot_sums, square_sums)
            at += LANES // 2
    if at + LANES // 2 <= width:
        add_products(query, rows, at, 0, DOTS, SQUARES, dot_sums, square_sums)
        at += LANES // 2
    for row in range(GROUP):
        dot, square = dsum(dot_sums[row][0] + dot_sums[row][1]), dsum(square_sums[row][0] + square_sums[row][1])
        for rest in range(at, width):
            dot += <double>rows[row][rest] * query[rest] if DOTS else 0
            square += <double>rows[row][rest] * rows[row][rest]
        if DOTS:
            dots[row] = dot
        if SQUARES:
            squares[row] = square


cdef inline double inverse_root(double square) noexcept nogil:
    return 1 / sqrt(square) if square > 0 else 0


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
        exact_sums(NULL, rows, width, False, True, NULL, squares)
        for row in range(min(GROUP, stop - first)):
            if not squares[row] < 1e300:
                return first + row
            inverse_norms[first + row] = inverse_root(squares[row])
        first += GROUP
    return -1


cdef inline void scale_to_unit(const float* vector, double inverse_norm, int64_t width, float* unit) noexcept nogil:
    """Within two roundings."""
    cdef int64_t at = 0
    while at + LANES <= width and 1e-30 < inverse_norm < 1e30:
        vstore(unit + at, vload(vector + at) * vsplat(<float>inverse_norm))
        at += LANES
    for at in range(at, width):
        unit[at] = <float>(vector[at] * inverse_norm)


cdef inline float cosine(double dot, double inverse_norm, double other_inverse_norm) noexcept nogil:
    return <float>(dot * (inverse_norm * other_inverse_norm)) + <float>0  # The sum turns -0 into 0.
