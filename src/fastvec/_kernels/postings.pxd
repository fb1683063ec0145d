# Sparse search: a query's terms add their columns into one sum for each row, and only touched rows are looked at.
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.candidates cimport add_candidate
from fastvec._kernels.exact cimport cosine
from fastvec._kernels.ranking cimport Query, Ranking, thin_out
from fastvec._kernels.simd cimport prefetch, trailing_zeros

cdef enum:
    SPARSE_GROUP = 16
    LISTED = 512
    AHEAD = 16

ctypedef struct Postings:
    const int32_t* rows
    const float* values
    const double* inverse_norms  # From `first_row` on, and padded to whole groups.
    int64_t first_row
    int64_t row_count
    double* sums  # Zero between queries, as `touched` is.
    uint64_t* touched  # A bit for each row, kept only for a query that touches few.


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


cdef inline void add_column(Postings* postings, int64_t start, int64_t stop, double weight, bint TRACK) noexcept nogil:
    cdef const int32_t* rows = postings.rows
    cdef const float* values = postings.values
    cdef double* sums = postings.sums
    cdef uint64_t* touched = postings.touched
    cdef uint32_t row
    cdef int64_t at
    cdef uint32_t first_row = postings.first_row
    start, stop = place_of(rows, start, stop, first_row), place_of(rows, start, stop, first_row + postings.row_count)
    for at in range(start, stop):
        row = rows[at] - first_row
        if TRACK:
            prefetch(sums + rows[min(at + AHEAD, stop - 1)] - first_row)
        sums[row] += weight * values[at]
        if TRACK:
            touched[row >> 6] |= 1ULL << (row & 63)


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


cdef inline void offer_all(Ranking* ranking, Query* query, Postings* postings) noexcept nogil:
    cdef int64_t group
    for group in range((postings.row_count + SPARSE_GROUP - 1) // SPARSE_GROUP):
        offer_group(ranking, query, postings, group * SPARSE_GROUP)


cdef inline void offer_touched(Ranking* ranking, Query* query, Postings* postings) noexcept nogil:
    """An untouched row scores 0, so it counts only until k rows have reached that."""
    cdef int64_t word = 0, words = (postings.row_count + 63) // 64, count, at, row
    cdef int32_t listed[LISTED + 68]
    cdef uint64_t bits
    cdef int _turn
    cdef float score
    while word < words:
        count = 0
        while word < words and count < (LISTED if query.found.threshold >= 0 else 1):
            bits, postings.touched[word] = postings.touched[word], 0
            if query.found.threshold < 0:
                bits = ~0ULL >> max(64 * (word + 1) - postings.row_count, 0)
            while True:  # Four at a time, wanted or not, since a loop of uncertain length is mispredicted.
                for _turn in range(4):
                    listed[count] = 64 * word + trailing_zeros(bits | 1ULL << 63)
                    count += bits != 0
                    bits &= bits - 1
                if not bits:
                    break
            word += 1
        for at in range(count):
            row = listed[min(at + AHEAD, count - 1)]
            prefetch(postings.sums + row)
            prefetch(postings.inverse_norms + row)
            row = listed[at]
            score, postings.sums[row] = cosine(postings.sums[row], query.inverse_norm, postings.inverse_norms[row]), 0
            if score > query.found.threshold:
                add_candidate(&query.found, postings.first_row + row, score, score)
                if query.found.count >= ranking.capacity:
                    thin_out(ranking, query)
