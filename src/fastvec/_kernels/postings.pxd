# Sparse search: a query's terms add their columns into one sum for each row, and only touched rows are looked at.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastvec._kernels.candidates cimport add_candidate
from fastvec._kernels.exact cimport cosine
from fastvec._kernels.ranking cimport Query, Ranking, thin_out
from fastvec._kernels.simd cimport trailing_zeros

cdef enum:
    SPARSE_GROUP = 16

ctypedef struct Postings:
    const int32_t* rows
    const float* values
    const double* inverse_norms  # From `first_row` on, and padded to whole groups.
    int64_t first_row
    int64_t row_count
    double* sums  # Zero between queries, as `touched` is.
    uint8_t* touched  # One flag for each group of rows.


cdef inline int64_t place_of(const int32_t* rows, int64_t start, int64_t stop, int64_t row) noexcept nogil:
    """The first place in a column whose row is not below this one."""
    if start == stop or rows[stop - 1] < row:
        return stop
    while rows[start] < row:
        if rows[(start + stop) // 2] < row:
            start = (start + stop) // 2 + 1
        else:
            start, stop = start + 1, (start + stop) // 2 + 1
    return start


cdef inline void add_column(Postings* postings, int64_t start, int64_t stop, double weight) noexcept nogil:
    cdef const int32_t* rows = postings.rows
    cdef const float* values = postings.values
    cdef double* sums = postings.sums
    cdef uint8_t* touched = postings.touched
    cdef uint32_t row
    cdef int64_t at
    cdef uint32_t first_row = postings.first_row
    start, stop = place_of(rows, start, stop, first_row), place_of(rows, start, stop, first_row + postings.row_count)
    for at in range(start, stop):
        row = rows[at] - first_row
        sums[row] += weight * values[at]
        touched[row // SPARSE_GROUP] = 1


cdef inline void offer_group(Ranking* ranking, Query* query, Postings* postings, int64_t first) noexcept nogil:
    cdef double* sums = postings.sums + first
    cdef const double* inverse_norms = postings.inverse_norms + first
    cdef float scores[SPARSE_GROUP]
    cdef int32_t passing = 0
    cdef int64_t row
    for row in range(SPARSE_GROUP):
        scores[row] = cosine(sums[row], query.inverse_norm, inverse_norms[row])
        passing += scores[row] > query.found.threshold
    memset(sums, 0, SPARSE_GROUP * sizeof(double))
    if passing:
        for row in range(min(SPARSE_GROUP, postings.row_count - first)):
            if scores[row] > query.found.threshold:
                add_candidate(&query.found, postings.first_row + first + row, scores[row], scores[row])
        if query.found.count >= ranking.capacity:
            thin_out(ranking, query)


cdef inline void offer_sums(Ranking* ranking, Query* query, Postings* postings) noexcept nogil:
    """An untouched row scores 0, so it counts only until k rows have reached that."""
    cdef int64_t group = 0, groups = (postings.row_count + SPARSE_GROUP - 1) // SPARSE_GROUP
    cdef uint64_t eight_flags
    while group < groups:
        if postings.touched[group] or query.found.threshold < 0:
            offer_group(ranking, query, postings, group * SPARSE_GROUP)
            group += 1
        else:
            memcpy(&eight_flags, postings.touched + group, 8)
            group += trailing_zeros(eight_flags) // 8 if eight_flags else 8
    memset(postings.touched, 0, groups)
