# A block of queries on its way through the rows. Scores stay bounds for as long as they can:
# most candidates are overtaken by later rows, and are dropped without ever being scored exactly.
#
# A search for all the rows above a floor goes the same way. Its threshold never rises, and a full list is emptied.
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int8_t, int32_t, int64_t, uint16_t

from fastvec._kernels.search.candidates cimport Candidates, keep_best, kth_largest_or_less, prune
from fastvec._kernels.search.exact cimport (
    GROUP, SparseMatrix, exact_score, exact_sums, inverse_root, sparse_sums, widen
)
from fastvec._kernels.search.pairs cimport Pair, Pairs, reserve

cdef enum:
    SWEEP_FLOATS = 65536  # Rows of this size together stay in the second-level cache.

ctypedef struct Query:
    Candidates found
    const float* vector
    double scale  # Brings it to a length of 1 or less, for the screens.
    double factor  # Its exact score with a row is their dot product times this and the row's scale.
    float code_scale, code_error
    float gain, limit  # A row passes the int8 screen if product * its code scale + its error * gain reaches limit.
    # Against rotated rows, the first stage adds tail_gain * the row's tail's length. rotated.pxd has the second.
    const int8_t* tail_codes
    float tail_gain, tail_scale, tail_offset
    float cut  # Rescoring passes over the candidates below this, and has come as far as the cursor.
    int64_t cursor
    int64_t next_row  # The rows before it that reach the floor are among the pairs already.

ctypedef struct Ranking:
    Query* queries
    int64_t count
    int64_t k
    int64_t capacity  # A query's list is thinned out when it gets this long.
    # It calls `thin_out`. The loops over the rows need every register, and would be huge with that inlined.
    void (*make_room)(Ranking*, Query*) noexcept nogil
    int32_t* spare_ids
    const float* rows  # Or NULL, and then they are sparse.
    float* widened  # If `rows` really are float16, room for a group of them in float32. Otherwise NULL.
    SparseMatrix sparse_rows
    const double* row_scales  # Or NULL, and then a row's inverse norm is found whenever it is scored.
    int64_t width, stop  # The search ends before the row `stop`.
    int64_t rescored, second_stages
    bint has_floor  # Then the result is `pairs`: all that reach the floor, or their row's own floor if it has one.
    float floor
    const float* row_floors
    Pairs pairs


cdef inline const float* dense_row(const Ranking* ranking, int64_t row, int place) noexcept nogil:
    """It stays valid until another row is asked for at this place of a group."""
    cdef int64_t width = ranking.width
    if not ranking.widened:
        return ranking.rows + row * width
    widen(<const uint16_t*>ranking.rows + row * width, width, ranking.widened + place * width)
    return ranking.widened + place * width


cdef inline void dense_group(const Ranking* ranking, int64_t first, const float** rows) noexcept nogil:
    """Point at the rows from `first` on. The search's last row fills a short group."""
    cdef int place
    for place in range(GROUP):
        rows[place] = dense_row(ranking, min(first + place, ranking.stop - 1), place)


cdef inline void rescore_group(Ranking* ranking, Query* query, const int64_t* places, int count) noexcept nogil:
    cdef Candidates* found = &query.found
    cdef const float* rows[GROUP]
    cdef double sums[2][GROUP]
    cdef int64_t ids[GROUP]
    cdef double scale
    cdef int at
    for at in range(GROUP):
        ids[at] = found.ids[places[min(at, count - 1)]]
        rows[at] = dense_row(ranking, ids[at], at) if ranking.rows else NULL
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


cdef inline void start_at_floor(Query* query, float floor) noexcept nogil:
    """Just below it, since some ways offer only the rows that beat the threshold."""
    query.found.threshold = nextafterf(floor, -INFINITY)


cdef inline void move_to_pairs(Ranking* ranking, Query* query) noexcept nogil:
    """Empty a list. A sparse query may start again by another way, so the same row may come twice."""
    cdef Candidates* found = &query.found
    cdef Pairs* pairs = &ranking.pairs
    cdef int64_t at, row
    query.cursor, query.cut = 0, ranking.floor
    rescore(ranking, query, ranking.stop)
    for at in range(found.count if reserve(pairs, found.count) else 0):
        row = found.ids[at]
        if row >= query.next_row and found.upper[at] >= (ranking.row_floors[row] if ranking.row_floors else query.cut):
            pairs.items[pairs.count] = Pair(query - ranking.queries, row, found.upper[at])
            pairs.count, query.next_row = pairs.count + 1, row + 1
    found.count = 0
    start_at_floor(query, ranking.floor)


cdef inline void thin_out(Ranking* ranking, Query* query) noexcept nogil:
    """Shorten a full list by a third at least, by the cheapest means that does it."""
    cdef Candidates* found = &query.found
    if ranking.has_floor:
        move_to_pairs(ranking, query)
        return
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
    if ranking.has_floor:
        for at in range(count):
            move_to_pairs(ranking, queries + at)
        return
    for at in range(count):
        prune(&queries[at].found, ranking.k)
    refine(ranking, queries, count, True)
    refine(ranking, queries, count, False)
