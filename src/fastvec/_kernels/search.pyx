"""Exact cosine top-k. Each way through the rows only proposes candidates; ranking.pxd decides among them."""

from libc.math cimport sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc

from fastvec._kernels.candidates cimport add_candidate
from fastvec._kernels.exact cimport GROUP, cosine, exact_sums, find_inverse_norms, group_at, scale_to_unit
from fastvec._kernels.floatscreen cimport (
    MAX_QUERIES, float_error, inverse_lengths, laid_out_width, lay_out, multiply_all
)
from fastvec._kernels.postings cimport Postings, add_column, offer_all, offer_touched
from fastvec._kernels.ranking cimport Query, Ranking, conclude, set_limit, thin_out
from fastvec._kernels.screen cimport (
    MAX_PANELS, MAX_WIDTH, TILE_QUERIES, Coded, code_offset, encode, multiply_tile, padded, panels, query_words,
    store_in_tile, store_query, tile_rows
)
from fastvec._kernels.simd cimport (
    BYTE_SUM_BITS, LANES, prefetch, trailing_zeros, vbits_not_less, vec, vload, vmax, vsplat, vstore, vsum_across_quads
)

cdef enum:
    BURST = 64  # The most candidates that a query gains between two looks at its list's length.

TILE_ROWS = tile_rows()
SCAN_QUERIES, SCAN_WIDTH = MAX_QUERIES, LANES
SCREEN_WIDTH = MAX_WIDTH if BYTE_SUM_BITS else 0

ctypedef struct Tile:
    const uint8_t* codes
    const float* scales
    const float* errors
    int64_t first, stop


cdef void* allocated(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError
    return memory


def measure(const float[:, ::1] rows, int64_t start, int64_t stop, double[::1] inverse_norms):
    """Fill in the inverse norms. Return the first row that is not finite, or -1."""
    with nogil:
        start = find_inverse_norms(&rows[0, 0], rows.shape[1], start, stop, &inverse_norms[0])
    return start


def encode_rows(
    const float[:, ::1] rows, int64_t start, int64_t stop, double[::1] inverse_norms, uint8_t[:, ::1] codes,
    float[:, :, ::1] bounds,
):
    """As `measure`, and fill in each tile's codes and its rows' scales and errors. `start` begins a tile."""
    cdef int64_t width = rows.shape[1], tile, first, row, bad = -1
    cdef float* unit = <float*>allocated(calloc(padded(width), sizeof(float) + 1))
    cdef uint8_t* row_codes = <uint8_t*>(unit + padded(width))
    cdef Coded coded
    with nogil:
        for tile in range(start // tile_rows(), (stop + tile_rows() - 1) // tile_rows()):
            first = tile * tile_rows()
            bad = find_inverse_norms(&rows[0, 0], width, first, min(first + tile_rows(), stop), &inverse_norms[0])
            if bad >= 0:
                break
            for row in range(tile_rows()):
                coded = Coded(0, 0)
                if first + row < stop:
                    coded = encode(
                        &rows[first + row, 0], inverse_norms[first + row], width, code_offset(), unit, row_codes
                    )
                store_in_tile(&codes[tile, 0], row, row_codes, (width + 3) // 4)
                bounds[tile, 0, row], bounds[tile, 1, row] = coded.scale, coded.error
    free(unit)
    return bad


cdef void make_room(Ranking* ranking, Query* query) noexcept nogil:
    thin_out(ranking, query)


cdef inline void check_room(Ranking* ranking, Query* query) noexcept nogil:
    if query.found.count >= ranking.capacity:
        make_room(ranking, query)


cdef inline void offer_near(
    Ranking* ranking, Query* query, vec scores, float error, int64_t first, int64_t stop
) noexcept nogil:
    """Offer the rows from `first` on, whose cosines are within `error` of these. A NaN says that nothing is known."""
    cdef uint32_t passed = vbits_not_less(scores, vsplat(query.found.threshold - error))
    cdef float lanes[LANES]
    cdef int lane
    if not passed:
        return
    vstore(lanes, scores)
    passed &= (1U << min(stop - first, LANES)) - 1
    while passed:
        lane = trailing_zeros(passed)
        passed &= passed - 1
        if lanes[lane] == lanes[lane]:
            add_candidate(&query.found, first + lane, lanes[lane] - error, lanes[lane] + error)
        else:
            add_candidate(&query.found, first + lane, -1.5, 1.5)
    check_room(ranking, query)


cdef int64_t first_not_finite(const Ranking* ranking, int64_t start, int64_t stop) noexcept nogil:
    """Among at most LANES rows."""
    cdef double unused[LANES]
    cdef int64_t bad = find_inverse_norms(ranking.rows + start * ranking.width, ranking.width, 0, stop - start, unused)
    return start + bad if bad >= 0 else -1


cdef void admit(Ranking* ranking, Query* query, const Tile* tile, const float* reach) noexcept nogil:
    """Add the rows of a tile that passed the screen."""
    cdef uint64_t passed = 0
    cdef float upper
    cdef int panel, row
    for panel in range(panels()):
        passed |= <uint64_t>vbits_not_less(vload(reach + panel * LANES), vsplat(query.limit)) << panel * LANES
    passed &= ~0ULL >> 64 - min(tile.stop - tile.first, 64)
    while passed:
        row = trailing_zeros(passed)
        passed &= passed - 1
        upper = reach[row] * query.scale + query.error
        add_candidate(
            &query.found, tile.first + row, upper - 2 * (tile.errors[row] * (1 + query.error) + query.error), upper
        )
    check_room(ranking, query)


cdef inline void screen_tile(
    Ranking* ranking, const Tile* tile, Query* queries, const int32_t* words, int QUERIES
) noexcept nogil:
    cdef vec products[TILE_QUERIES][MAX_PANELS]
    cdef float reach[TILE_QUERIES][MAX_PANELS * LANES]
    cdef vec value, highest
    cdef uint32_t passed = 0
    cdef int query, panel
    multiply_tile(tile.codes, words, QUERIES, ranking.width, products)
    for query in range(QUERIES):
        for panel in range(panels()):
            value = vload(tile.errors + panel * LANES) * vsplat(queries[query].gain)
            value = value + products[query][panel] * vload(tile.scales + panel * LANES)
            vstore(&reach[query][panel * LANES], value)
            highest = vmax(highest, value) if panel else value
        passed |= (vbits_not_less(highest, vsplat(queries[query].limit)) != 0) << query
    while passed:
        query = trailing_zeros(passed)
        passed &= passed - 1
        admit(ranking, queries + query, tile, reach[query])


cdef void screen_queries(Ranking* ranking, const Tile* tile, const int32_t* words, int64_t tile_bytes) noexcept nogil:
    cdef int64_t left = ranking.count, stride = TILE_QUERIES * query_words(ranking.width), fetched = 0, _
    cdef int64_t lines = tile_bytes * TILE_QUERIES // (64 * left) + 1
    cdef Query* queries = ranking.queries
    while left >= TILE_QUERIES:
        if ranking.count >= 4 * TILE_QUERIES:
            for _ in range(lines):  # The next tile arrives piece by piece while this one is in use.
                prefetch(tile.codes + tile_bytes + fetched)
                fetched += 64
        screen_tile(ranking, tile, queries, words, TILE_QUERIES)
        queries, words, left = queries + TILE_QUERIES, words + stride, left - TILE_QUERIES
    if left >= 3:
        screen_tile(ranking, tile, queries, words, 3)
        queries, words, left = queries + 3, words + 3, left - 3
    if left == 2:
        screen_tile(ranking, tile, queries, words, 2)
    elif left == 1:
        screen_tile(ranking, tile, queries, words, 1)


cdef class Search:
    """The best k of `row_count` rows for a block of queries. Rows must be offered in rising order."""

    cdef Ranking ranking
    cdef float* lists
    cdef int64_t stop
    cdef object arrays

    def __cinit__(self, int64_t count, int64_t k, int64_t row_count, exclusions):
        cdef int64_t capacity = min(max(4 * k, 128), row_count + 1), room = capacity + BURST, at
        cdef const int64_t[::1] excluded, offsets
        cdef Query* query
        self.arrays = [exclusions]
        self.ranking.count, self.ranking.k, self.ranking.capacity = count, k, capacity
        self.ranking.queries = <Query*>allocated(calloc(count, sizeof(Query)))
        self.lists = <float*>allocated(malloc((3 * count + 1) * room * 4))
        self.ranking.spare_ids = <int32_t*>self.lists + 3 * count * room
        if exclusions is not None:
            excluded, offsets = exclusions
        for at in range(count):
            query = self.ranking.queries + at
            query.found.lower, query.found.upper = self.lists + 3 * at * room, self.lists + (3 * at + 1) * room
            query.found.ids, query.found.threshold = <int32_t*>self.lists + (3 * at + 2) * room, -2
            query.scale = 1
            if exclusions is not None:
                query.found.excluded, query.found.excluded_count = &excluded[offsets[at]], offsets[at + 1] - offsets[at]

    def __dealloc__(self):
        free(self.ranking.queries)
        free(self.lists)

    def use_dense(
        self, const float[:, ::1] queries, const float[:, ::1] rows, const double[::1] inverse_norms, int64_t stop
    ):
        """Return the first query that is not finite, or -1. Only `scan` can do without the norms."""
        cdef Ranking* ranking = &self.ranking
        cdef int64_t at
        self.arrays += [queries, rows, inverse_norms]
        self.stop = stop
        ranking.rows, ranking.width = &rows[0, 0], rows.shape[1]
        if inverse_norms is not None:
            ranking.inverse_norms = &inverse_norms[0]
        for at in range(ranking.count):
            ranking.queries[at].vector = &queries[at, 0]
            if find_inverse_norms(&queries[at, 0], ranking.width, 0, 1, &ranking.queries[at].inverse_norm) >= 0:
                return at
        return -1

    def score_all(self, int64_t start, int64_t stop):
        """Score every row exactly."""
        cdef Ranking* ranking = &self.ranking
        cdef const float* rows[GROUP]
        cdef double dots[GROUP]
        cdef int64_t at
        cdef Query* query
        cdef float score
        cdef int row
        with nogil:
            while start < stop:
                group_at(ranking.rows, ranking.width, start, stop, rows)
                for at in range(ranking.count):
                    query = ranking.queries + at
                    exact_sums(query.vector, rows, ranking.width, True, False, dots, NULL)
                    for row in range(min(GROUP, stop - start)):
                        score = cosine(dots[row], query.inverse_norm, ranking.inverse_norms[start + row])
                        if score > query.found.threshold:
                            add_candidate(&query.found, start + row, score, score)
                    check_room(ranking, query)
                start += GROUP

    def scan(self, int64_t start, int64_t stop):
        """Screen in float32: SCAN_QUERIES at most, at least SCAN_WIDTH wide. Return a row that is not finite, or -1."""
        cdef Ranking* ranking = &self.ranking
        cdef int64_t width = ranking.width, stride = laid_out_width(width), bad = -1, at
        cdef float* units = <float*>allocated(malloc((ranking.count + 1) * stride * sizeof(float)))
        cdef const float* rows[GROUP]
        cdef vec quads[4 * MAX_QUERIES + 4]
        cdef vec scales, scores
        with nogil:
            for at in range(width):
                units[at] = 1
            for at in range(ranking.count):
                scale_to_unit(
                    ranking.queries[at].vector, ranking.queries[at].inverse_norm, width, units + (at + 1) * stride
                )
            for at in range(ranking.count + 1):
                lay_out(units + at * stride, width)
            while start < stop:
                for at in range(LANES // GROUP):
                    group_at(ranking.rows, width, start + at * GROUP, stop, rows)
                    multiply_all(rows, width, units, ranking.count, quads + at)
                scales = inverse_lengths(vsum_across_quads(quads))
                if vbits_not_less(vsplat(0), scales):
                    bad = first_not_finite(ranking, start, min(start + LANES, stop))
                    if bad >= 0:
                        break
                for at in range(ranking.count):
                    scores = vsum_across_quads(quads + (at + 1) * (LANES // 4)) * scales
                    offer_near(ranking, ranking.queries + at, scores, float_error(width), start, stop)
                start += LANES
        free(units)
        return bad

    def screen(self, const uint8_t[:, ::1] codes, const float[:, :, ::1] bounds, int64_t start, int64_t stop):
        """Screen the rows from `start`, which begins a tile. Return where it stopped: early, if it prunes little."""
        cdef Ranking* ranking = &self.ranking
        cdef int64_t width = ranking.width, stride = TILE_QUERIES * query_words(width), first = start, at
        cdef int64_t groups = ranking.count // TILE_QUERIES + 1
        cdef float* unit = <float*>allocated(calloc(2 * padded(width) + groups * stride, 4))
        cdef int32_t* words = <int32_t*>unit + 2 * padded(width)
        cdef uint8_t* query_codes = <uint8_t*>(unit + padded(width))
        cdef Query* query
        cdef Coded coded
        cdef Tile tile
        with nogil:
            for at in range(ranking.count):
                query = ranking.queries + at
                coded = encode(query.vector, query.inverse_norm, width, 0, unit, query_codes)
                store_query(words + at // TILE_QUERIES * stride + at % TILE_QUERIES, <int8_t*>query_codes, width)
                query.scale, query.error, query.gain = coded.scale, coded.error, (1 + coded.error) / coded.scale
                set_limit(query)
            while first < stop and ranking.rescored <= ranking.count * (8 * ranking.capacity + (first - start) // 8):
                at = first // tile_rows()
                tile = Tile(&codes[at, 0], &bounds[at, 0, 0], &bounds[at, 1, 0], first, stop)
                screen_queries(ranking, &tile, words, codes.shape[1])
                first += tile_rows()
        free(unit)
        return min(first, stop)

    def filter(self, const float[:, ::1] products, const float[::1] scales, int64_t first, int64_t count):
        """Offer rows by their float32 products with the unit queries. Both arrays have room for a whole last vector."""
        cdef Ranking* ranking = &self.ranking
        cdef float error = float_error(ranking.width)
        cdef int64_t at, column
        cdef vec scores
        with nogil:
            for at in range(ranking.count):
                for column in range((count + LANES - 1) // LANES):
                    scores = vload(&products[at, column * LANES]) * vload(&scales[column * LANES])
                    offer_near(ranking, ranking.queries + at, scores, error, first + column * LANES, first + count)

    def results(self, float[:, ::1] scores, int64_t[:, ::1] ids):
        """Write each query's best rows. Places that stay empty get the score -2."""
        cdef int64_t at, place
        cdef Query* query
        with nogil:
            conclude(&self.ranking, self.stop)
            for at in range(self.ranking.count):
                query = self.ranking.queries + at
                for place in range(query.found.count):
                    scores[at, place], ids[at, place] = query.found.upper[place], query.found.ids[place]
                for place in range(query.found.count, self.ranking.k):
                    scores[at, place], ids[at, place] = -2, -1

    def score_sparse(self, queries, columns, const double[::1] inverse_norms, int64_t start, int64_t stop):
        """Score sparse queries against rows that are stored by column. Each is (offsets, indices, values)."""
        cdef const int64_t[::1] query_offsets = queries[0], offsets = columns[0]
        cdef const int32_t[::1] terms = queries[1], rows = columns[1]
        cdef const float[::1] weights = queries[2], values = columns[2]
        cdef Postings postings = Postings(&rows[0], &values[0], &inverse_norms[start], start, stop - start, NULL, NULL)
        cdef int64_t words = (stop - start) // 64 + 1, at, term, visits
        cdef double squares
        cdef bint touches_few
        postings.sums = <double*>allocated(calloc(words, 65 * sizeof(double)))
        postings.touched = <uint64_t*>(postings.sums + 64 * words)
        with nogil:
            for at in range(self.ranking.count):
                squares = visits = 0
                for term in range(query_offsets[at], query_offsets[at + 1]):
                    squares += <double>weights[term] * weights[term]
                    visits += offsets[terms[term] + 1] - offsets[terms[term]]
                touches_few = 4 * visits < inverse_norms.shape[0]
                for term in range(query_offsets[at], query_offsets[at + 1]):
                    add_column(&postings, offsets[terms[term]], offsets[terms[term] + 1], weights[term], touches_few)
                self.ranking.queries[at].inverse_norm = 1 / sqrt(squares) if squares > 0 else 0
                if touches_few:
                    offer_touched(&self.ranking, self.ranking.queries + at, &postings)
                else:
                    offer_all(&self.ranking, self.ranking.queries + at, &postings)
        free(postings.sums)
