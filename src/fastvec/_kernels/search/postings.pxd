# Sparse search: a query's terms add their columns into one sum for each row, and only touched rows are looked at.
#
# The columns of common terms hold most of the cells and little of the weight, so a query may leave them out. What
# they would add to a score is at most the length of its common part times that of the row's, at unit length. Rows
# that this could lift among the best are then scored from their own cells, which gives the same bits.

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.search.candidates cimport add_candidate
from fastvec._kernels.search.exact cimport Cells, cosine, inverse_root
from fastvec._kernels.search.ranking cimport Query, Ranking, settle, thin_out
from fastvec._kernels.simd.primitives cimport prefetch, trailing_zeros


cdef enum:
    SPARSE_GROUP = 32
    LISTED = 512
    AHEAD = 16
    RESCORING_COST = 4  # Of one cell of a row, against one of a column.

ctypedef struct Postings:
    Cells columns
    int64_t all_rows, first_row, row_count
    const double* inverse_norms  # From `first_row` on, and padded to whole groups.
    const float* common_lengths  # The same.
    int64_t common  # A term is common if more rows than this have it.
    bint is_signed  # Whether any cell is negative.
    double row_cells  # Their mean number.
    double* sums  # Zero between queries, as the next two are.
    uint64_t* touched  # A bit for each row, kept only for a query that touches few.
    float* query

ctypedef struct Terms:
    const int32_t* ids
    const float* weights
    int64_t count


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


cdef inline int64_t column_length(const Postings* postings, int64_t term) noexcept nogil:
    return postings.columns.offsets[term + 1] - postings.columns.offsets[term]


cdef inline void add_column(Postings* postings, int64_t term, double weight, bint TRACK) noexcept nogil:
    cdef const int32_t* rows = postings.columns.indices
    cdef const float* values = postings.columns.values
    cdef int64_t start = postings.columns.offsets[term], stop = postings.columns.offsets[term + 1]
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


cdef inline void add_columns(Postings* postings, Terms terms, int64_t longest, bint TRACK) noexcept nogil:
    cdef int64_t at, coming
    for at in range(terms.count):
        coming = postings.columns.offsets[terms.ids[min(at + 1, terms.count - 1)]]
        prefetch(postings.columns.indices + coming)
        prefetch(postings.columns.values + coming)
        if column_length(postings, terms.ids[at]) <= longest:
            add_column(postings, terms.ids[at], terms.weights[at], TRACK)


cdef inline void offer_group(
    Ranking* ranking, Query* query, Postings* postings, int64_t first, bint BOUNDS, float above, float below
) noexcept nogil:
    """With BOUNDS, the sums may be too low by `above` times a row's common length, or too high by `below` times."""
    cdef double* sums = postings.sums + first
    cdef const double* inverse_norms = postings.inverse_norms + first
    cdef const float* lengths = postings.common_lengths + first
    cdef float scores[SPARSE_GROUP]
    cdef float upper[SPARSE_GROUP]
    cdef float lower, slack = 1e-6
    cdef int32_t passing = 0
    cdef int64_t row
    for row in range(SPARSE_GROUP):
        scores[row] = cosine(sums[row], query.inverse_norm, inverse_norms[row])
        upper[row] = scores[row] + above * lengths[row] + slack if BOUNDS else scores[row]
        passing += upper[row] > query.found.threshold
    memset(sums, 0, SPARSE_GROUP * sizeof(double))
    if passing:
        for row in range(min(SPARSE_GROUP, postings.row_count - first)):
            if upper[row] > query.found.threshold:
                lower = scores[row] - below * lengths[row] - slack if BOUNDS else scores[row]
                add_candidate(&query.found, postings.first_row + first + row, lower, upper[row])
        if query.found.count >= ranking.capacity:
            thin_out(ranking, query)


cdef inline void offer_all(Ranking* ranking, Query* query, Postings* postings) noexcept nogil:
    cdef int64_t group
    for group in range((postings.row_count + SPARSE_GROUP - 1) // SPARSE_GROUP):
        offer_group(ranking, query, postings, group * SPARSE_GROUP, False, 0, 0)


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


cdef inline bint offer_by_rare_terms(
    Ranking* ranking, Query* query, Postings* postings, Terms terms, float common_length, double most_rescored
) noexcept nogil:
    """Return False, with nothing offered, if the bounds prune too few rows."""
    cdef int64_t first = 0, before = ranking.rescored, at
    cdef float below = common_length if postings.is_signed else 0
    for at in range(terms.count):
        postings.query[terms.ids[at]] = terms.weights[at]
        below = common_length if terms.weights[at] < 0 else below
    query.vector = postings.query
    add_columns(postings, terms, postings.common, False)
    while first < postings.row_count:
        offer_group(ranking, query, postings, first, True, common_length, below)
        first += SPARSE_GROUP
        if ranking.rescored - before > most_rescored * (0.25 + <double>first / postings.row_count):
            break
    if first >= postings.row_count:
        settle(ranking, query, 1, 1LL << 31)
    else:
        memset(postings.sums, 0, postings.row_count * sizeof(double))
        query.found.count, query.found.threshold = 0, -2
    for at in range(terms.count):
        postings.query[terms.ids[at]] = 0
    return first >= postings.row_count


cdef inline void offer_sparse(Ranking* ranking, Query* query, Postings* postings, Terms terms) noexcept nogil:
    cdef int64_t visits = 0, common_visits = 0, length, at
    cdef double squares = 0, common_squares = 0, square, most_rescored
    for at in range(terms.count):
        square, length = <double>terms.weights[at] * terms.weights[at], column_length(postings, terms.ids[at])
        squares, visits = squares + square, visits + length
        if length > postings.common:
            common_squares, common_visits = common_squares + square, common_visits + length
    query.inverse_norm = inverse_root(squares)
    most_rescored = <double>common_visits * postings.row_count / postings.all_rows / RESCORING_COST / postings.row_cells
    if most_rescored > 4 * ranking.k and common_squares < 0.7 * squares:
        if offer_by_rare_terms(ranking, query, postings, terms, sqrt(common_squares / squares), most_rescored):
            return
    if 4 * visits < postings.all_rows:
        add_columns(postings, terms, visits, True)
        offer_touched(ranking, query, postings)
    else:
        add_columns(postings, terms, visits, False)
        offer_all(ranking, query, postings)
