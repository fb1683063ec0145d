# Sparse search: a query's terms add their columns into one sum for each row, and only touched rows are looked at.
#
# The columns of common terms hold most of the cells and little of the weight, so a query may leave them out. What
# they would add to a score is at most the length of its common part times that of the row's, once both are scaled.
# Rows that this could lift among the best are then scored from their own cells, which gives the same bits.

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.search.candidates cimport add_candidate
from fastvec._kernels.search.exact cimport SparseMatrix, exact_score
from fastvec._kernels.search.ranking cimport Query, Ranking, settle, thin_out
from fastvec._kernels.simd.primitives cimport prefetch, trailing_zeros


cdef enum:
    SPARSE_GROUP = 32  # So many rows' sums are compared with the threshold together.
    LISTED = 512  # So many touched rows are listed before they are scored.
    AHEAD = 16  # How many cells ahead memory is prefetched.
    RESCORING_COST = 4  # Of one cell of a row, against one of a column.
    MIN_RESCORED_PER_RESULT = 4  # Leaving out common terms must save enough to rescore so many rows for each result.
    MAX_COMMON_PERCENT = 70  # If they have more of a query's squared length, their bound prunes too little.
    MIN_ROWS_PER_VISIT = 4  # With fewer visits than this allows, noting the touched rows beats looking at all.

ctypedef struct Postings:
    SparseMatrix columns
    int64_t all_rows, first_row, row_count
    const double* scales  # From `first_row` on, and padded to whole groups.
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
    cdef const double* scales = postings.scales + first
    cdef const float* lengths = postings.common_lengths + first
    cdef float scores[SPARSE_GROUP]
    cdef float upper[SPARSE_GROUP]
    cdef float lower, slack = <float>1e-6 * query.found.max_score
    cdef int32_t passing = 0
    cdef int64_t row
    for row in range(SPARSE_GROUP):
        scores[row] = exact_score(sums[row], query.factor, scales[row])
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
            prefetch(postings.scales + row)
            row = listed[at]
            score, postings.sums[row] = exact_score(postings.sums[row], query.factor, postings.scales[row]), 0
            if score > query.found.threshold:
                add_candidate(&query.found, postings.first_row + row, score, score)
                if query.found.count >= ranking.capacity:
                    thin_out(ranking, query)


cdef inline bint offer_by_rare_terms(
    Ranking* ranking, Query* query, Postings* postings, Terms terms, float common_bound, double most_rescored
) noexcept nogil:
    """Return False, with nothing offered, if the bounds prune too few rows."""
    cdef int64_t first = 0, before = ranking.rescored, at
    cdef float below = common_bound if postings.is_signed else 0
    for at in range(terms.count):
        postings.query[terms.ids[at]] = terms.weights[at]
        below = common_bound if terms.weights[at] < 0 else below
    query.vector = postings.query
    add_columns(postings, terms, postings.common, False)
    while first < postings.row_count:
        offer_group(ranking, query, postings, first, True, common_bound, below)
        first += SPARSE_GROUP
        if ranking.rescored - before > most_rescored * (0.25 + <double>first / postings.row_count):
            break
    if first >= postings.row_count:
        settle(ranking, query, 1)
    else:
        memset(postings.sums, 0, postings.row_count * sizeof(double))
        query.found.count, query.found.threshold = 0, -INFINITY
    for at in range(terms.count):
        postings.query[terms.ids[at]] = 0
    return first >= postings.row_count


cdef inline void offer_sparse(Ranking* ranking, Query* query, Postings* postings, Terms terms) noexcept nogil:
    """Choose among the three ways: by the rare terms alone, by the touched rows, or by all the rows."""
    cdef int64_t visits = 0, common_visits = 0, length, at
    cdef double common_share = 0, most_rescored
    for at in range(terms.count):
        length = column_length(postings, terms.ids[at])
        visits += length
        if length > postings.common:
            common_visits += length
            common_share += (terms.weights[at] * query.scale) ** 2
    most_rescored = <double>common_visits * postings.row_count / postings.all_rows / RESCORING_COST / postings.row_cells
    if most_rescored > MIN_RESCORED_PER_RESULT * ranking.k and 100 * common_share < MAX_COMMON_PERCENT:
        if offer_by_rare_terms(
            ranking, query, postings, terms, sqrt(common_share) * query.found.max_score, most_rescored
        ):
            return
    if MIN_ROWS_PER_VISIT * visits < postings.all_rows:
        add_columns(postings, terms, visits, True)
        offer_touched(ranking, query, postings)
    else:
        add_columns(postings, terms, visits, False)
        for at in range((postings.row_count + SPARSE_GROUP - 1) // SPARSE_GROUP):
            offer_group(ranking, query, postings, at * SPARSE_GROUP, False, 0, 0)
