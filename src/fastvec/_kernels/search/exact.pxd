# The routines behind every exact score and norm. Float32 products are exact in float64 and cannot overflow there.
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from fastvec._kernels.simd.primitives cimport (
    LANES, REGISTERS, dload, dsum, dvec, dzero, prefetch, vload, vsplat, vstore
)

cdef enum:
    GROUP = 4  # So many rows are scored together.
    MAX_EXACT_QUERIES = 3

# A sparse matrix, by row or by column.
ctypedef struct SparseMatrix:
    const int64_t* offsets
    const int32_t* indices
    const float* values


cdef inline int exact_queries() noexcept nogil:
    """How many queries' sums the registers hold. Widening a row costs more than multiplying it, so they share that."""
    return MAX_EXACT_QUERIES if REGISTERS == 32 else 1


cdef inline void add_products(
    const float* queries, int QUERIES, const float** rows, int64_t width, int64_t at, bint SQUARES, dvec sums[][GROUP]
) noexcept nogil:
    cdef dvec values
    cdef int row, query
    for row in range(GROUP):
        values = dload(rows[row] + at)
        for query in range(QUERIES):
            sums[query][row] = sums[query][row] + values * dload(queries + query * width + at)
        if SQUARES:
            sums[QUERIES][row] = sums[QUERIES][row] + values * values


cdef inline void exact_sums(
    const float* queries, int QUERIES, const float** rows, int64_t width, bint SQUARES, double results[][GROUP]
) noexcept nogil:
    """The dot products of a group of rows with each query and then, with SQUARES, their squared lengths.

    Every pair goes through the same operations, so its result does not depend on its company.
    """
    cdef dvec even[MAX_EXACT_QUERIES][GROUP]
    cdef dvec odd[MAX_EXACT_QUERIES][GROUP]
    cdef int64_t at = 0, rest
    cdef int row, kind
    cdef double total
    for kind in range(QUERIES + SQUARES):
        for row in range(GROUP):
            even[kind][row] = odd[kind][row] = dzero()
    while at + LANES <= width:
        add_products(queries, QUERIES, rows, width, at, SQUARES, even)
        add_products(queries, QUERIES, rows, width, at + LANES // 2, SQUARES, odd)
        at += LANES
    if at + LANES // 2 <= width:
        add_products(queries, QUERIES, rows, width, at, SQUARES, even)
        at += LANES // 2
    for kind in range(QUERIES + SQUARES):
        for row in range(GROUP):
            results[kind][row] = dsum(even[kind][row] + odd[kind][row])
    for kind in range(QUERIES + SQUARES if at < width else 0):
        for row in range(GROUP):
            total = results[kind][row]
            for rest in range(at, width):
                total += <double>rows[row][rest] * (queries[kind * width + rest] if kind < QUERIES else rows[row][rest])
            results[kind][row] = total


cdef inline void sparse_sums(
    const float* query, const SparseMatrix* matrix, const int64_t* rows, int count, double* dots
) noexcept nogil:
    """The dot products of sparse rows with a dense query. Their terms are added in the order of the columns."""
    cdef int64_t row, at
    cdef double total
    for row in range(count):
        prefetch(matrix.indices + matrix.offsets[rows[row]])
        prefetch(matrix.values + matrix.offsets[rows[row]])
    for row in range(count):
        total = 0
        for at in range(matrix.offsets[rows[row]], matrix.offsets[rows[row] + 1]):
            total += <double>query[matrix.indices[at]] * matrix.values[at]
        dots[row] = total


cdef inline double inverse_root(double square) noexcept nogil:
    return 1 / sqrt(square) if square > 0 else 0


cdef inline void widen(const uint16_t* halves, int64_t count, float* values) noexcept nogil:
    """Float16 values as float32. Their bits move into place, and the product corrects the exponent's bias."""
    cdef uint32_t bits
    cdef float value
    cdef int64_t at
    for at in range(count):
        bits = <uint32_t>(halves[at] & 0x8000) << 16 | <uint32_t>(halves[at] & 0x7FFF) << 13
        bits |= 0x7F800000 if halves[at] & 0x7C00 == 0x7C00 else 0  # NaN and infinity.
        memcpy(&value, &bits, 4)
        values[at] = value * <float>5192296858534827628530496329220096.0  # 2 ** 112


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
    cdef double squares[1][GROUP]
    cdef int row
    while first < stop:
        group_at(matrix, width, first, stop, rows)
        exact_sums(NULL, 0, rows, width, True, squares)
        for row in range(min(GROUP, stop - first)):
            if not squares[0][row] < 1e300:
                return first + row
            inverse_norms[first + row] = inverse_root(squares[0][row])
        first += GROUP
    return -1


cdef inline void write_scaled(const float* vector, double scale, int64_t width, float* scaled) noexcept nogil:
    """Within two roundings."""
    cdef int64_t at = 0
    while at + LANES <= width and 1e-30 < scale < 1e30:
        vstore(scaled + at, vload(vector + at) * vsplat(<float>scale))
        at += LANES
    for at in range(at, width):
        scaled[at] = <float>(vector[at] * scale)


cdef inline float exact_score(double dot, double query_factor, double row_scale) noexcept nogil:
    return <float>(dot * (query_factor * row_scale)) + <float>0  # The sum turns -0 into 0.
