# A float32 matrix product whose sums stay in registers until they are clipped and stored, so each is written once.
# Both sides are packed: a panel holds a few rows at length 1, with their values for one dimension side by side.
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from fastvec._kernels.simd.primitives cimport (
    LANES, REGISTERS, anchor, prefetch_to_write, vec, vkeep, vload, vmax, vsplat, vstore, vwhere_less
)

cdef enum:
    MAX_LEFT_ROWS = 12
    MIRRORED_ROWS = 96  # So many rows of MIRRORED_COLUMNS stay in the first-level cache.
    MIRRORED_COLUMNS = 16


cdef inline int left_rows() noexcept nogil:
    """The rows of a left panel. Each takes two registers of sums."""
    return MAX_LEFT_ROWS if REGISTERS == 32 else MAX_LEFT_ROWS // 2


cdef inline int right_rows() noexcept nogil:
    return 2 * LANES


cdef inline void pack(
    const float* rows, const double* scales, int64_t count, int64_t width, int ROWS, float* panels
) noexcept nogil:
    """The last row fills a short panel."""
    cdef int64_t place, row, at
    cdef float* target
    for place in range((count + ROWS - 1) // ROWS * ROWS):
        row, target = min(place, count - 1), panels + place // ROWS * ROWS * width + place % ROWS
        for at in range(width):
            target[at * ROWS] = <float>(rows[row * width + at] * scales[row])


cdef inline vec clipped(vec cosines, vec low, vec high) noexcept nogil:
    return vmax(vwhere_less(cosines, high, cosines, high), low)


cdef inline void multiply_panels(
    const float* left, const float* right, int64_t width, float* cosines, int64_t stride
) noexcept nogil:
    cdef vec sums[MAX_LEFT_ROWS][2]
    cdef vec values[2]
    cdef float limits[2]
    cdef int64_t _at
    cdef int row, half
    limits[0], limits[1] = -1, 1
    for row in range(left_rows()):
        sums[row][0] = sums[row][1] = vsplat(0)
        prefetch_to_write(cosines + row * stride + right_rows() - 1)
    for _at in range(width):
        for half in range(2):
            values[half] = vkeep(vload(right + half * LANES))
        for row in range(left_rows()):
            for half in range(2):
                sums[row][half] = sums[row][half] + vsplat(left[row]) * values[half]
        left, right = left + left_rows(), right + right_rows()
    # As constants, these would hold two registers throughout, and push two of the sums out.
    cdef vec low = vsplat(anchor(limits)[0]), high = vsplat(anchor(limits)[1])
    for row in range(left_rows()):
        for half in range(2):
            vstore(cosines + row * stride + half * LANES, clipped(sums[row][half], low, high))


cdef inline void multiply_strip(
    const float* left, int64_t rows, const float* right, int64_t columns, int64_t width, float* cosines, int64_t stride
) noexcept nogil:
    """The first `rows` of one left panel, with as many right panels as hold `columns` rows."""
    cdef float edge[MAX_LEFT_ROWS * 2 * LANES]
    cdef int64_t column = 0, row
    while rows == left_rows() and column + right_rows() <= columns:
        multiply_panels(left, right + column * width, width, cosines + column, stride)
        column += right_rows()
    while column < columns:
        multiply_panels(left, right + column * width, width, edge, right_rows())
        for row in range(rows):
            memcpy(cosines + row * stride + column, edge + row * right_rows(), 4 * min(right_rows(), columns - column))
        column += right_rows()


cdef inline void mirror(
    const float* source, int64_t rows, int64_t columns, float* target, int64_t stride
) noexcept nogil:
    """Transpose whole groups of MIRRORED_COLUMNS. They are copied first, since rows may compete for one cache set."""
    cdef float copy[MIRRORED_ROWS][MIRRORED_COLUMNS]
    cdef int64_t _group, first, count, row, column
    for _group in range(columns // MIRRORED_COLUMNS):
        first = 0
        while first < rows:
            count = min(MIRRORED_ROWS, rows - first)
            for row in range(count):
                memcpy(copy[row], source + (first + row) * stride, sizeof(copy[0]))
            for column in range(MIRRORED_COLUMNS):
                for row in range(count):
                    target[column * stride + first + row] = copy[row][column]
            first += count
        source, target = source + MIRRORED_COLUMNS, target + MIRRORED_COLUMNS * stride
