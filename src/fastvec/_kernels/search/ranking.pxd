# A block of queries on its way through the rows. Scores stay bounds for as long as they can:
# most candidates are overtaken by later rows, and are dropped without ever being scored exactly.
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from fastvec._kernels.search.candidates cimport Candidates, keep_best, kth_largest_or_less, prune
from fastvec._kernels.search.exact cimport GROUP, SparseMatrix, exact_score, exact_sums, inverse_root, sparse_sums

cdef enum:
    SWEEP_FLOATS = 65536  # Rows of this size together stay in the second-level cache.

ctypedef struct Query:
    Candidates found
    const float* vector
    double scale  # Brings it to a length of 1 or less, for the screens.
    double factor  # Its exact score with a row is their dot product times this and the row's scale.
    float code_scale, code_error
    float gain, limit  # A row passes the int8 screen if product * its code scale + its error * gain reaches limit.
    float cut  # Rescoring passes over the candidates below this, and has come as far as the cursor.
    int64_t cursor

ctypedef struct Ranking:
    Query* queries
    int64_t count
    int64_t k
    int64_t capacity  # A query's list is thinned out when it gets this long.
    int32_t* spare_ids
    const float* rows  # Or NULL, and then they are sparse.
    SparseMatrix sparse_rows
    const double* row_scales  # Or NULL, and then a row's inverse norm is found whenever it is scored.
    int64_t width, stop  # The search ends before the row `stop`.
    int64_t rescored


cdef inline void rescore_group(Ranking* ranking, Query* query, const int64_t* places, int count) noexcept nogil:
    cdef Candidates* found = &query.found
    cdef const float* rows[GROUP]
    cdef double sums[2][GROUP]
    cdef int64_t ids[GROUP]
    cdef double scale
    cdef int at
    for at in range(GROUP):
        ids[at] = found.ids[places[min(at, count - 1)]]
        rows[at] = ranking.rows + ids[at] * ranking.width if ranking.rows else NULL
    if not ranking.rows:
        sparse_sums(query.vector, &ranking.sparse_rows, ids, count, sums[0])
    elif ranking.row_scales:
        exact_sums(query.vector, 1, rows, ranking.width, False, sums)
    else:
        exact_sums(query.vector, 1, rows, ranking.width, True, sums)
    for at in range(count):
        scale = ranking.row_scales[ids[at]] if ranking.row_scales else inverse_root(sums[1][at])
        found.lower[places[at]] = found.upper[places[at]] = exact_score(sums[0][at], query.factor, scale)
    ranking.rescored += count


cdef inline void rescore(Ranking* ranking, Query* query, int64_t stop) noexcept nogil:
    """From the cursor on, score exactly the candidates that reach the cut, until a full group passes row `stop`."""
    cdef Candidates* found = &query.found
    cdef int64_t places[GROUP]
    cdef int64_t at = query.cursor
    cdef int waiting = 0
    while at < found.count and (waiting or found.ids[at] < stop):
        places[waiting] = at
        waiting += (found.upper[at] >= query.cut) & (found.upper[at] > found.lower[at])
        at += 1
        if waiting == GROUP:
            rescore_group(ranking, query, places, GROUP)
            waiting = 0
    if waiting:
        rescore_group(ranking, query, places, waiting)
    query.cursor = at


cdef inline void refine(Ranking* ranking, Query* queries, int64_t count, bint best_only) noexcept nogil:
    """Rescore the k most promising candidates of some queries, or all of them, and prune.

    Where the queries share many rows, they sweep over them together, so that each row comes from memory once.
    """
    cdef int64_t sweep = max(SWEEP_FLOATS // max(ranking.width, 1), 16), rows = ranking.stop, stop = 0, at
    cdef Candidates* found
    if count == 1 or count * ranking.k < rows or sweep * ranking.k < rows:
        sweep = rows
    for at in range(count):
        found = &queries[at].found
        queries[at].cursor, queries[at].cut = 0, -INFINITY
        if best_only and found.count > ranking.k:
            queries[at].cut = kth_largest_or_less(found.upper, found.count, ranking.k, found.max_score)
    while stop < rows:
        stop += sweep
        for at in range(count):
            rescore(ranking, queries + at, stop)
    for at in range(count):
        prune(&queries[at].found, ranking.k)


cdef inline void set_limit(Query* query) noexcept nogil:
    query.limit = (query.found.threshold / query.found.max_score - query.code_error) / query.code_scale


cdef inline void thin_out(Ranking* ranking, Query* query) noexcept nogil:
    """Shorten a full list by a third at least, by the cheapest means that does it."""
    cdef Candidates* found = &query.found
    prune(found, ranking.k)
    if 3 * found.count > 2 * ranking.capacity:
        refine(ranking, query, 1, True)
    if 3 * found.count > 2 * ranking.capacity:
        refine(ranking, query, 1, False)
    if 3 * found.count > 2 * ranking.capacity:
        keep_best(found, ranking.k, ranking.spare_ids)
    if query.scale == 0:
        found.threshold = INFINITY  # A zero query ties with every row, and later rows lose ties.
    set_limit(query)


cdef inline void settle(Ranking* ranking, Query* queries, int64_t count) noexcept nogil:
    """Leave these queries with exact scores alone."""
    cdef int64_t at
    for at in range(count):
        prune(&queries[at].found, ranking.k)
    refine(ranking, queries, count, True)
    refine(ranking, queries, count, False)
