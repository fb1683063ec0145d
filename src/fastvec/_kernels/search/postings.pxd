# Sparse search: a query's terms add their columns into one sum for each row.
#
# A screen adds up 16-bit codes of the scaled cells, rounding upwards, so that its sums stay in the cache.
# The columns of common terms hold most of the cells and little of the weight, so it leaves them out. What they would
# add to a score is at most the length of the query's common part times that of the row's, once both are scaled.
# Rows that may be among the best are then scored from their own cells.
#
# Where that cannot pay, the columns are added up in float64, which gives the same bits.

from libc.math cimport INFINITY, nextafterf, sqrt
from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.search.candidates cimport Candidates, add_candidate, keep_best, kth_largest_or_less
from fastvec._kernels.search.exact cimport SparseMatrix, exact_score
from fastvec._kernels.search.ranking cimport Query, Ranking, rescore, settle
from fastvec._kernels.simd.primitives cimport anchor, prefetch, trailing_zeros


cdef enum:
    SPARSE_GROUP = 64  # So many rows' sums are compared with the threshold together.
    LISTED = 512  # So many touched rows are listed before they are scored.
    AHEAD = 16  # How many cells ahead memory is prefetched.
    MIN_ROWS_PER_VISIT = 4  # With fewer visits than this allows, noting the touched rows beats looking at all.

    UNIT = 16384  # The screen's sum for vectors that are the same and of length 1.
    CODE_UNIT = 32767  # The code of a scaled cell of 1.
    MAX_SCREENED_TERMS = 8192  # Each may round a sum up by 1, and the sum must not overflow.
    # Costs are in visits to a cell of a column.
    RESCORING_COST = 4  # Of one cell of a row.
    SCREENED_ROWS_PER_VISIT = 32  # The screen looks at every row, which a query must repay with its visits,
    SEEDS_PER_RESULT = 2  # as it must the exact scores behind the first threshold.
    MAX_COMMON_PERCENT = 50  # If the terms left out have more of a query's squared length, too many rows pass.
    COMMON_STEP = 3  # If too many pass, the screen takes in columns up to so many times as long.
    EXACT_COST = 2  # Of a visit with float64 sums.

ctypedef struct Postings:
    SparseMatrix columns
    int64_t all_rows, first_row, row_count
    const double* scales  # From `first_row` on, and padded to whole groups.
    const uint16_t* common_lengths  # From row 0 on, and padded too. They are times 2 * UNIT and rounded up.
    const int16_t* codes  # One for each cell of the columns. Or NULL, and then nothing is screened.
    int64_t common  # A term is common if more rows than this have it.
    double row_cells  # Their mean number.
    double* sums  # Zero between queries, as the next two are.
    uint64_t* touched  # A bit for each row, kept only for a query that touches few.
    float* query

# One query's way through the screen. Its arrays borrow the memory of the float64 sums.
ctypedef struct Screen:
    int16_t* sums
    const uint16_t* common_lengths  # From `first_row` on.
    float* best_sums  # For each group of rows,
    float* best_reaches  # as this is. A row's reach is its sum with the most that the terms left out can add.
    int64_t groups
    uint16_t left_out  # The length of those terms' part of the query, in the unit of the common lengths.
    int slack  # By so much a reach may fall short of the exact score.
    double accepted  # The share of the seeds that the query's list took.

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


cdef inline void encode_columns(
    const Postings* postings, int64_t width, int16_t* codes, float* squares, uint16_t* common_lengths
) noexcept nogil:
    """`squares` starts as a zero for each row."""
    cdef const int32_t* rows = postings.columns.indices
    cdef int64_t term, at, row, common_terms = 0
    cdef bint is_common
    cdef double value, rounding
    for term in range(width):
        is_common = column_length(postings, term) > postings.common
        common_terms += is_common
        for at in range(postings.columns.offsets[term], postings.columns.offsets[term + 1]):
            value = postings.columns.values[at] * postings.scales[rows[at]]
            codes[at] = <int32_t>(value * CODE_UNIT + (CODE_UNIT + 1.5)) - (CODE_UNIT + 1)  # The nearest integer.
            if is_common:
                squares[rows[at]] += <float>(value * value)
    rounding = 1 + common_terms * 1.2e-7
    for row in range(postings.all_rows):
        common_lengths[row] = <uint16_t>(min(sqrt(squares[row] * rounding), 1.0) * 2 * UNIT + 1)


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


cdef inline void add_columns(Postings* postings, Terms terms, bint TRACK) noexcept nogil:
    cdef int64_t at, coming
    for at in range(terms.count):
        coming = postings.columns.offsets[terms.ids[min(at + 1, terms.count - 1)]]
        prefetch(postings.columns.indices + coming)
        prefetch(postings.columns.values + coming)
        add_column(postings, terms.ids[at], terms.weights[at], TRACK)


cdef inline void offer_group(Ranking* ranking, Query* query, Postings* postings, int64_t first) noexcept nogil:
    cdef double* sums = postings.sums + first
    cdef const double* scales = postings.scales + first
    cdef float scores[SPARSE_GROUP]
    cdef int32_t passing = 0
    cdef int64_t row
    for row in range(SPARSE_GROUP):
        scores[row] = exact_score(sums[row], query.factor, scales[row])
        passing += scores[row] > query.found.threshold
    memset(sums, 0, SPARSE_GROUP * sizeof(double))
    if passing:
        for row in range(min(SPARSE_GROUP, postings.row_count - first)):
            if scores[row] > query.found.threshold:
                add_candidate(&query.found, postings.first_row + first + row, scores[row], scores[row])
        if query.found.count >= ranking.capacity:
            ranking.make_room(ranking, query)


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
                    ranking.make_room(ranking, query)


cdef inline int64_t visits_to(const Postings* postings, Terms terms, int64_t shortest, int64_t longest) noexcept nogil:
    """The cells of the columns whose lengths are in this range. Only their share in this task's rows counts."""
    cdef int64_t visits = 0, length, at
    for at in range(terms.count):
        length = column_length(postings, terms.ids[at])
        visits += length if shortest <= length <= longest else 0
    return <int64_t>(<double>visits * postings.row_count / postings.all_rows)


cdef inline double share_left_out(const Postings* postings, Terms terms, double scale, int64_t longest) noexcept nogil:
    """Of the query's squared length, if longer columns are left out."""
    cdef double share = 0
    cdef int64_t at
    for at in range(terms.count):
        if column_length(postings, terms.ids[at]) > longest:
            share += (terms.weights[at] * scale) ** 2
    return share


cdef inline void add_column_codes(
    const int32_t* rows, const int16_t* codes, int64_t count, int32_t negated, int16_t* sums
) noexcept nogil:
    """The shift rounds down, so the weight is negated for the sum to round up."""
    cdef const int32_t* end = rows + count
    cdef int at
    sums = <int16_t*>anchor(<float*>sums)
    while end - rows >= 8:
        for at in range(8):
            sums[rows[at]] -= negated * codes[at] >> 16
        rows, codes = rows + 8, codes + 8
    for at in range(end - rows):
        sums[rows[at]] -= negated * codes[at] >> 16


cdef inline void add_codes(
    const Postings* postings, Terms terms, double scale, int64_t shortest, int64_t longest, int16_t* sums
) noexcept nogil:
    """Of the columns whose lengths are in this range."""
    cdef const int32_t* rows = postings.columns.indices
    cdef const int16_t* codes = postings.codes
    cdef int64_t first_row = postings.first_row, term, start, stop
    cdef int32_t negated
    for term in range(terms.count):
        start = postings.columns.offsets[terms.ids[min(term + 1, terms.count - 1)]]
        prefetch(rows + start)
        prefetch(codes + start)
        start, stop = postings.columns.offsets[terms.ids[term]], postings.columns.offsets[terms.ids[term] + 1]
        if not shortest <= stop - start <= longest:
            continue
        start = place_of(rows, start, stop, first_row)
        stop = place_of(rows, start, stop, first_row + postings.row_count)
        negated = 65536 - <int32_t>(terms.weights[term] * scale * (65536.0 * UNIT / CODE_UNIT) + 65536.5)
        add_column_codes(rows + start, codes + start, stop - start, negated, sums - first_row)


cdef inline int16_t reach_of(const Screen* screen, int64_t row) noexcept nogil:
    return screen.sums[row] + <uint16_t>(<uint32_t>screen.common_lengths[row] * screen.left_out >> 16)


cdef inline void find_best_of_groups(Screen* screen) noexcept nogil:
    cdef int16_t best_sum, best_reach
    cdef int64_t group, row
    for group in range(screen.groups):
        best_sum = best_reach = -2 * UNIT
        for row in range(SPARSE_GROUP):
            best_sum = max(best_sum, screen.sums[group * SPARSE_GROUP + row])
            best_reach = max(best_reach, reach_of(screen, group * SPARSE_GROUP + row))
        screen.best_sums[group], screen.best_reaches[group] = best_sum, best_reach


cdef inline void seed_by_best_sums(Ranking* ranking, Query* query, Postings* postings, Screen* screen) noexcept nogil:
    """Raise the threshold to just below the k-th exact score of some promising rows. The list is left empty."""
    cdef Candidates* found = &query.found
    cdef int64_t wanted = SEEDS_PER_RESULT * ranking.k, offered = 0, group, row
    cdef float least, threshold = found.threshold
    while found.count < ranking.k and wanted <= screen.groups:  # Some rows may be excluded.
        least, found.count, offered = kth_largest_or_less(screen.best_sums, screen.groups, wanted, UNIT), 0, 0
        for group in range(screen.groups):
            if screen.best_sums[group] >= least and found.count < min(ranking.capacity, wanted):
                for row in range(group * SPARSE_GROUP, min((group + 1) * SPARSE_GROUP, postings.row_count)):
                    if screen.sums[row] == <int16_t>screen.best_sums[group]:
                        add_candidate(found, postings.first_row + row, -INFINITY, INFINITY)
                        offered += 1
        wanted *= 4
    if found.count >= ranking.k:
        screen.accepted, query.cursor, query.cut = <double>found.count / offered, 0, -INFINITY
        rescore(ranking, query, ranking.stop)
        keep_best(found, ranking.k, ranking.spare_ids)
        found.threshold = max(threshold, nextafterf(found.upper[ranking.k - 1], -INFINITY))
    found.count = 0


cdef inline int16_t least_reach(const Query* query, const Screen* screen) noexcept nogil:
    """No row with less can beat the threshold."""
    cdef double reach = <double>query.found.threshold / query.found.max_score * UNIT - screen.slack
    return <int16_t>min(max(reach, -2.0 * UNIT), 2.0 * UNIT - 1)


cdef inline bint passes_at_most(const Screen* screen, int16_t least, double most) noexcept nogil:
    cdef int64_t passing = 0, group, row
    cdef int16_t in_group
    for group in range(screen.groups):
        if screen.best_reaches[group] >= least:
            in_group = 0
            for row in range(SPARSE_GROUP):
                in_group += reach_of(screen, group * SPARSE_GROUP + row) >= least
            passing += in_group
            if passing > most:
                return False
    return True


cdef inline void offer_passing(Ranking* ranking, Query* query, Postings* postings, Screen* screen) noexcept nogil:
    """The screen has no lower bounds. Its threshold comes from exact scores."""
    cdef Candidates* found = &query.found
    cdef int16_t least = least_reach(query, screen), reach
    cdef float step = found.max_score / UNIT
    cdef int64_t group, row
    for group in range(screen.groups):
        if screen.best_reaches[group] >= least:
            for row in range(group * SPARSE_GROUP, min((group + 1) * SPARSE_GROUP, postings.row_count)):
                reach = reach_of(screen, row)
                if reach >= least:
                    add_candidate(found, postings.first_row + row, -2 * found.max_score, (reach + screen.slack) * step)
            if found.count >= ranking.capacity:
                ranking.make_room(ranking, query)
                least = least_reach(query, screen)
    settle(ranking, query, 1)


cdef inline bint offer_screened(Ranking* ranking, Query* query, Postings* postings, Terms terms) noexcept nogil:
    """Take in longer columns until few rows pass. Return False, with nothing offered, if that never happens."""
    cdef int64_t shortest = 0, longest = postings.common, at
    cdef bint is_done = False
    cdef double share, next_cost, row_cost = RESCORING_COST * postings.row_cells
    cdef Screen screen
    screen.groups, screen.accepted = (postings.row_count + SPARSE_GROUP - 1) // SPARSE_GROUP, 1
    screen.sums, screen.best_sums = <int16_t*>postings.sums, <float*>postings.sums + screen.groups * SPARSE_GROUP // 2
    screen.best_reaches = screen.best_sums + screen.groups
    screen.common_lengths = postings.common_lengths + postings.first_row
    # Each side's codes are off by a quarter of a step times the other side's cells, whose squares add up to 1 at most.
    screen.slack = <int>(0.51 * sqrt(terms.count)) + 5
    for at in range(terms.count):
        postings.query[terms.ids[at]] = terms.weights[at]
    query.vector = postings.query
    while not is_done and shortest <= postings.all_rows:
        share = share_left_out(postings, terms, query.scale, longest)
        next_cost = visits_to(postings, terms, longest + 1, COMMON_STEP * longest)
        if share == 0:
            longest, next_cost = postings.all_rows, EXACT_COST * visits_to(postings, terms, 0, postings.all_rows)
        if share == 0 or 100 * share < MAX_COMMON_PERCENT and next_cost:
            add_codes(postings, terms, query.scale, shortest, longest, screen.sums)
            shortest, screen.left_out = longest + 1, <uint16_t>(sqrt(share) * 2 * UNIT + 1)
            find_best_of_groups(&screen)
            if not ranking.has_floor:
                seed_by_best_sums(ranking, query, postings, &screen)
            next_cost += postings.row_count // SCREENED_ROWS_PER_VISIT + seeding_cost(ranking, postings)
            is_done = passes_at_most(&screen, least_reach(query, &screen), next_cost / row_cost / screen.accepted)
        longest *= COMMON_STEP
    if is_done:
        offer_passing(ranking, query, postings, &screen)
    memset(screen.sums, 0, screen.groups * (SPARSE_GROUP * sizeof(int16_t) + 2 * sizeof(float)))
    for at in range(terms.count):
        postings.query[terms.ids[at]] = 0
    return is_done


cdef inline double seeding_cost(const Ranking* ranking, const Postings* postings) noexcept nogil:
    return SEEDS_PER_RESULT * ranking.k * RESCORING_COST * postings.row_cells


cdef inline bint screening_pays(
    const Ranking* ranking, const Query* query, const Postings* postings, Terms terms, int64_t visits
) noexcept nogil:
    if not postings.codes or query.scale == 0 or terms.count > MAX_SCREENED_TERMS:
        return False
    if postings.row_count < SEEDS_PER_RESULT * ranking.k * SPARSE_GROUP:  # A group gives one seed.
        return False
    return visits > postings.row_count // SCREENED_ROWS_PER_VISIT + seeding_cost(ranking, postings)


cdef inline void offer_sparse(Ranking* ranking, Query* query, Postings* postings, Terms terms) noexcept nogil:
    """Choose among the three ways: through the screen, by the touched rows, or by all the rows."""
    cdef int64_t visits = visits_to(postings, terms, 0, postings.all_rows), group
    if screening_pays(ranking, query, postings, terms, visits) and offer_screened(ranking, query, postings, terms):
        return
    if MIN_ROWS_PER_VISIT * visits < postings.row_count:
        add_columns(postings, terms, True)
        offer_touched(ranking, query, postings)
    else:
        add_columns(postings, terms, False)
        for group in range((postings.row_count + SPARSE_GROUP - 1) // SPARSE_GROUP):
            offer_group(ranking, query, postings, group * SPARSE_GROUP)
