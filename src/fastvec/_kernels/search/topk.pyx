"""Exact top-k. Each way through the rows only proposes candidates, with bounds on their scores.

The screens multiply vectors that are scaled to a length of 1 or less, and such a product times the query's `max_score`
estimates a score. That serves both metrics: `fastvec.vectors.search.metrics` chooses the scales.

    exact.pxd        float64 dot products, the source of every score that is returned
    candidates.pxd   one query's list of candidates
    ranking.pxd      when candidates are dropped, and when they are scored exactly
    floatscreen.pxd  the float32 screen
    screen.pxd       the int8 screen's arithmetic, with tiles.pxd for its rows and queries
    postings.pxd     sparse rows
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc

from fastvec._kernels.domain cimport first_row, start_of
from fastvec._kernels.search.candidates cimport add_candidate, keep_best
from fastvec._kernels.search.exact cimport (
    GROUP, MAX_EXACT_QUERIES, SparseMatrix, exact_queries, exact_score, exact_sums, find_inverse_norms, group_at,
    write_scaled
)
from fastvec._kernels.search.floatscreen cimport (
    MAX_QUERIES, float_error, inverse_lengths, laid_out_width, lay_out, multiply_all
)
from fastvec._kernels.search.postings cimport SPARSE_GROUP, Postings, Terms, encode_columns, offer_sparse
from fastvec._kernels.search.ranking cimport Query, Ranking, set_limit, settle, thin_out
from fastvec._kernels.search.screen cimport (
    MAX_PANELS, MAX_WIDTH, TILE_QUERIES, multiply_tile, padded, panels, query_words, tile_rows
)
from fastvec._kernels.search.tiles cimport (
    ENCODED_TOGETHER, Tile, bound_tile, encode_group, encode_queries, seed_threshold, tile_after, tile_bytes, words_of
)
from fastvec._kernels.simd.primitives cimport (
    BYTE_SUM_BITS, LANES, prefetch, trailing_zeros, vbits_not_less, vec, vload, vmax, vsplat, vstore, vsum_across_quads,
    vwhere_less
)


cdef enum:
    MAX_TILE_ROWS = 64  # On any instruction set. No query gains more candidates between two looks at its list's length.
    SEED_VALUES = 512  # The first threshold comes from so many tiles, over the width.
    MAX_RESCORED_ONE_IN = 8  # The int8 screen gives up if more rows than this need an exact score.

ROW_ALIGNMENT, QUERY_ALIGNMENT, SPARSE_PADDING = MAX_TILE_ROWS, TILE_QUERIES, SPARSE_GROUP
SCAN_QUERIES, SCAN_WIDTH = MAX_QUERIES, LANES
SCREEN_WIDTH = MAX_WIDTH if BYTE_SUM_BITS else 0


cdef void* allocated(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError
    return memory


cdef int32_t* allocate_words(int64_t queries, int64_t width) except NULL:
    """For `encode_queries`."""
    return <int32_t*>allocated(calloc((queries + TILE_QUERIES) * query_words(width) + 2 * padded(width), 4))


cdef Query* cosine_queries(const float[:, ::1] vectors) except NULL:
    """Finite queries without lists of candidates. The caller frees them."""
    cdef Query* queries = <Query*>allocated(calloc(vectors.shape[0] + 1, sizeof(Query)))
    cdef int64_t at
    for at in range(vectors.shape[0]):
        find_inverse_norms(&vectors[at, 0], vectors.shape[1], 0, 1, &queries[at].scale)
        queries[at].vector, queries[at].factor = &vectors[at, 0], queries[at].scale
    return queries


cdef SparseMatrix sparse_matrix(arrays):
    """The arrays must outlive the result."""
    cdef const int64_t[::1] offsets = arrays[0]
    cdef const int32_t[::1] indices = arrays[1]
    cdef const float[::1] values = arrays[2]
    return SparseMatrix(&offsets[0], start_of(indices), start_of(values))


def measure(const float[:, ::1] rows, int64_t start, int64_t stop, double[::1] inverse_norms):
    """Fill in the inverse norms. Return the first row that is not finite, or -1."""
    with nogil:
        start = find_inverse_norms(first_row(rows), rows.shape[1], start, stop, <double*>start_of(inverse_norms))
    return start


cdef inline void score_queries(
    const Query* queries, int QUERIES, const float** rows, const double* row_scales, int count, int64_t width,
    float* scores, int64_t stride,
) noexcept nogil:
    cdef double dots[MAX_EXACT_QUERIES][GROUP]
    cdef int query, row
    exact_sums(queries.vector, QUERIES, rows, width, False, dots)
    for query in range(QUERIES):
        for row in range(count):
            scores[query * stride + row] = exact_score(dots[query][row], queries[query].factor, row_scales[row])


cdef inline void score_group(const Ranking* ranking, int64_t first, float* scores, int64_t stride) noexcept nogil:
    """Write every query's exact scores with the group of rows from `first` on. Each query's are `stride` further."""
    cdef int64_t at = 0, width = ranking.width, count = min(GROUP, ranking.stop - first)
    cdef const double* scales = ranking.row_scales + first
    cdef const float* rows[GROUP]
    group_at(ranking.rows, width, first, ranking.stop, rows)
    while at + exact_queries() <= ranking.count:
        score_queries(ranking.queries + at, exact_queries(), rows, scales, count, width, scores + at * stride, stride)
        at += exact_queries()
    for at in range(at, ranking.count):
        score_queries(ranking.queries + at, 1, rows, scales, count, width, scores + at * stride, stride)


def exact_cosines(
    const float[:, ::1] queries, const float[:, ::1] rows, const double[::1] inverse_norms, int64_t start, int64_t stop,
    float[:, ::1] cosines,
):
    """Fill in each finite query's cosines with some rows."""
    cdef Ranking ranking
    ranking.queries, ranking.count = cosine_queries(queries), queries.shape[0]
    ranking.rows, ranking.row_scales, ranking.width, ranking.stop = &rows[0, 0], &inverse_norms[0], rows.shape[1], stop
    with nogil:
        while start < stop:
            score_group(&ranking, start, &cosines[0, start], cosines.shape[1])
            start += GROUP
    free(ranking.queries)


cdef class Int8Codes:
    """Room for the codes of dense rows. They suit this instruction set alone."""

    cdef Tile first
    cdef object arrays

    def __cinit__(self, int64_t count, int64_t width):
        cdef int64_t tiles = count // tile_rows() + 1
        cdef uint8_t[::1] memory = np.empty(tiles * tile_bytes(width) + 64, np.uint8)
        cdef float[::1] bounds = np.empty(tiles * 2 * tile_rows(), np.float32)
        cdef uint8_t* cache_line = &memory[-<uint64_t>&memory[0] % 64]
        self.arrays, self.first = (memory, bounds), Tile(cache_line, &bounds[0], &bounds[tile_rows()], 0, width)

    def encode(self, const float[:, ::1] rows, int64_t start, int64_t stop, double[::1] scales, bint has_scales):
        """Encode the rows from `start`, which begins a tile. Without `has_scales`, also do what `measure` does."""
        cdef float* scratch = <float*>allocated(calloc(ENCODED_TOGETHER * padded(rows.shape[1]), sizeof(float) + 1))
        cdef int64_t bad = -1, count
        cdef Tile tile
        with nogil:
            while start < stop or start % tile_rows():
                tile, count = tile_after(self.first, start // tile_rows()), min(ENCODED_TOGETHER, stop - start)
                if not has_scales:
                    bad = find_inverse_norms(&rows[0, 0], rows.shape[1], start, start + count, &scales[0])
                if bad >= 0:
                    break
                encode_group(tile, start, count, &rows[0, 0], &scales[0], scratch)
                start += ENCODED_TOGETHER
        free(scratch)
        return bad

    def bound_cosines(self, const float[:, ::1] vectors, int64_t uppers, int64_t rows):
        """Bound each query's cosines with the first rows: the first `uppers` queries' from above, the rest below."""
        cdef int64_t count = vectors.shape[0], width = vectors.shape[1], tiles = (rows - 1) // tile_rows() + 1
        bounds_array = np.empty((count, tiles * tile_rows()), np.float32)
        cdef float[:, ::1] bounds = bounds_array
        cdef Query* queries = cosine_queries(vectors)
        cdef int32_t* words = allocate_words(count, width)
        cdef vec found[MAX_PANELS]
        cdef int64_t tile, at, panel
        with nogil:
            encode_queries(queries, count, width, words)
            for tile in range(tiles):
                for at in range(count):
                    bound_tile(
                        tile_after(self.first, tile), queries + at, words_of(words, at, width),
                        1 if at < uppers else -1, found,
                    )
                    for panel in range(panels()):
                        vstore(&bounds[at, tile * tile_rows() + panel * LANES], found[panel])
        free(queries)
        free(words)
        return bounds_array[:, :rows]


cdef class InvertedIndex:
    """Sparse rows, by row and by column. postings.pxd says what the other arguments are."""

    cdef Postings postings
    cdef SparseMatrix rows
    cdef int64_t width
    cdef object arrays

    def __cinit__(self, by_row, by_column, const double[::1] scales, int64_t common):
        """With `common` at 0, no codes are made."""
        cdef int64_t height = len(by_row[0]) - 1, cells = len(by_row[1])
        self.arrays = [by_row, by_column, scales]
        self.rows, self.width = sparse_matrix(by_row), len(by_column[0]) - 1
        self.postings = Postings(
            sparse_matrix(by_column), height, 0, height, &scales[0], NULL, NULL, common,
            cells / <double>max(height, 1) + 16, NULL, NULL, NULL,
        )
        if not common:
            return
        cdef int16_t[::1] codes = np.empty(cells + 1, np.int16)
        cdef uint16_t[::1] lengths = np.zeros(scales.shape[0], np.uint16)
        cdef float[::1] squares = np.zeros(scales.shape[0], np.float32)
        self.arrays += [codes, lengths]
        self.postings.codes, self.postings.common_lengths = &codes[0], &lengths[0]
        with nogil:
            encode_columns(&self.postings, self.width, &codes[0], &squares[0], &lengths[0])


cdef void make_room(Ranking* ranking, Query* query) noexcept nogil:
    """Not inline, as `admit` is not: the loops that call them need every register."""
    thin_out(ranking, query)


cdef inline void check_room(Ranking* ranking, Query* query) noexcept nogil:
    if query.found.count >= ranking.capacity:
        make_room(ranking, query)


cdef void admit(Ranking* ranking, Query* query, const Tile* tile, const float* reach) noexcept nogil:
    """Add the rows of a tile that passed the int8 screen."""
    cdef uint64_t passed = 0
    cdef float upper, lower
    cdef int panel, row
    for panel in range(panels()):
        passed |= <uint64_t>vbits_not_less(vload(reach + panel * LANES), vsplat(query.limit)) << panel * LANES
    passed &= ~0ULL >> 64 - min(ranking.stop - tile.first_row, 64)
    while passed:
        row = trailing_zeros(passed)
        passed &= passed - 1
        upper = reach[row] * query.code_scale + query.code_error
        lower = upper - 2 * (tile.errors[row] * (1 + query.code_error) + query.code_error)
        add_candidate(&query.found, tile.first_row + row, lower * query.found.max_score, upper * query.found.max_score)
    check_room(ranking, query)


cdef inline void screen_tile(
    Ranking* ranking, const Tile* tile, Query* queries, const int32_t* words, int QUERIES
) noexcept nogil:
    """A row's reach is its upper bound, rearranged so that one comparison with the query's limit decides."""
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


cdef void screen_queries(Ranking* ranking, const Tile* tile, const int32_t* words) noexcept nogil:
    cdef int64_t left = ranking.count, stride = TILE_QUERIES * query_words(ranking.width), _
    cdef int64_t lines = tile_bytes(tile.width) * TILE_QUERIES // (64 * left) + 1
    cdef const uint8_t* coming = tile.codes + tile_bytes(tile.width)
    cdef Query* queries = ranking.queries
    while left >= TILE_QUERIES:
        if ranking.count >= 4 * TILE_QUERIES:
            for _ in range(lines):  # The next tile arrives piece by piece while this one is in use.
                prefetch(coming)
                coming += 64
        screen_tile(ranking, tile, queries, words, TILE_QUERIES)
        queries, words, left = queries + TILE_QUERIES, words + stride, left - TILE_QUERIES
    if left >= 3:
        screen_tile(ranking, tile, queries, words, 3)
        queries, words, left = queries + 3, words + 3, left - 3
    if left == 2:
        screen_tile(ranking, tile, queries, words, 2)
    elif left == 1:
        screen_tile(ranking, tile, queries, words, 1)


cdef inline void offer_near(Ranking* ranking, Query* query, vec products, int64_t first) noexcept nogil:
    """Offer the rows from `first` on by their scaled float32 products. A NaN says that nothing is known."""
    cdef float most = query.found.max_score, error = float_error(ranking.width) * most
    cdef vec estimates = products * vsplat(most)
    cdef uint32_t passed = vbits_not_less(estimates, vsplat(query.found.threshold - error))
    cdef float lanes[LANES]
    cdef int lane
    if not passed:
        return
    vstore(lanes, estimates)
    passed &= (1U << min(ranking.stop - first, LANES)) - 1
    while passed:
        lane = trailing_zeros(passed)
        passed &= passed - 1
        if lanes[lane] == lanes[lane]:
            add_candidate(&query.found, first + lane, lanes[lane] - error, lanes[lane] + error)
        else:
            add_candidate(&query.found, first + lane, -1.5 * most, 1.5 * most)
    check_room(ranking, query)


cdef int64_t first_not_finite(const Ranking* ranking, int64_t start) noexcept nogil:
    """Among the LANES rows from `start` on."""
    cdef double unused[LANES]
    cdef int64_t count = min(LANES, ranking.stop - start)
    cdef int64_t bad = find_inverse_norms(ranking.rows + start * ranking.width, ranking.width, 0, count, unused)
    return start + bad if bad >= 0 else -1


cdef class Search:
    """The best k of the rows from `start` to `stop`, for a block of queries. Rows must be offered in rising order.

    `max_norm` is 0 for cosines. For dot products it is the inverse of the one scale that all the rows have.
    """

    cdef Ranking ranking
    cdef double max_norm
    cdef float* lists
    cdef object arrays

    def __cinit__(
        self, const double[::1] scales, double max_norm, int64_t k, exclusions, int64_t width, int64_t start,
        int64_t stop,
    ):
        # The wider the rows, the less their scores differ, and the more of them a bound lets through.
        cdef int64_t capacity = min(max(min(max(width // 48, 5), 16) * k, 128), stop - start + 1)
        cdef int64_t count = scales.shape[0], room = capacity + MAX_TILE_ROWS, at
        cdef const int64_t[::1] excluded, offsets
        cdef Query* query
        self.arrays, self.max_norm = [exclusions], max_norm
        self.ranking.count, self.ranking.k, self.ranking.capacity, self.ranking.stop = count, k, capacity, stop
        self.ranking.queries = <Query*>allocated(calloc(count, sizeof(Query)))
        self.lists = <float*>allocated(malloc((3 * count + 1) * room * 4))
        self.ranking.spare_ids = <int32_t*>self.lists + 3 * count * room
        if exclusions is not None:
            excluded, offsets = exclusions
        for at in range(count):
            query = self.ranking.queries + at
            query.scale, query.factor, query.code_scale = scales[at], max_norm or scales[at], 1
            query.found.max_score = query.factor / query.scale if query.scale else 1
            query.found.lower, query.found.upper = self.lists + 3 * at * room, self.lists + (3 * at + 1) * room
            query.found.ids, query.found.threshold = <int32_t*>self.lists + (3 * at + 2) * room, -INFINITY
            if exclusions is not None:
                query.found.excluded = start_of(excluded) + offsets[at]
                query.found.excluded_count = offsets[at + 1] - offsets[at]

    def __dealloc__(self):
        free(self.ranking.queries)
        free(self.lists)

    def use_dense(self, const float[:, ::1] queries, const float[:, ::1] rows, const double[::1] row_scales):
        """Call this before any of the four dense ways. Only `scan`, for cosines, can do without the scales."""
        cdef int64_t at
        self.arrays += [queries, rows, row_scales]
        self.ranking.rows, self.ranking.width = &rows[0, 0], rows.shape[1]
        self.ranking.row_scales = NULL if row_scales is None else <double*>start_of(row_scales)
        for at in range(self.ranking.count):
            self.ranking.queries[at].vector = &queries[at, 0]

    def score_all(self, int64_t start):
        """Score every row from `start` on exactly."""
        cdef Ranking* ranking = &self.ranking
        cdef float* scores = <float*>allocated(malloc(ranking.count * GROUP * sizeof(float)))
        cdef int64_t at, row
        cdef float score
        with nogil:
            while start < ranking.stop:
                score_group(ranking, start, scores, GROUP)
                for at in range(ranking.count):
                    for row in range(min(GROUP, ranking.stop - start)):
                        score = scores[at * GROUP + row]
                        if score > ranking.queries[at].found.threshold:
                            add_candidate(&ranking.queries[at].found, start + row, score, score)
                    check_room(ranking, ranking.queries + at)
                start += GROUP
        free(scores)

    def scan(self, int64_t start):
        """Screen in float32: SCAN_QUERIES at most, at least SCAN_WIDTH wide. Return a row that is not finite, or -1."""
        cdef Ranking* ranking = &self.ranking
        cdef int64_t width = ranking.width, stride = laid_out_width(width), bad = -1, at
        cdef float* scaled = <float*>allocated(malloc((ranking.count + 1) * stride * sizeof(float)))
        cdef const float* rows[GROUP]
        cdef vec quads[4 * MAX_QUERIES + 4]
        cdef vec scales, products
        with nogil:
            for at in range(width):
                scaled[at] = 1
            for at in range(ranking.count):
                write_scaled(ranking.queries[at].vector, ranking.queries[at].scale, width, scaled + (at + 1) * stride)
            for at in range(ranking.count + 1):
                lay_out(scaled + at * stride, width)
            while start < ranking.stop:
                for at in range(LANES // GROUP):
                    group_at(ranking.rows, width, start + at * GROUP, ranking.stop, rows)
                    multiply_all(rows, width, scaled, ranking.count, quads + at)
                scales = inverse_lengths(vsum_across_quads(quads))
                if vbits_not_less(vsplat(0), scales):
                    bad = first_not_finite(ranking, start)
                    if bad >= 0:
                        break
                if self.max_norm:  # A NaN stays, since that row's products are not to be trusted.
                    scales = vwhere_less(vsplat(0), scales, vsplat(1 / self.max_norm), scales)
                for at in range(ranking.count):
                    products = vsum_across_quads(quads + (at + 1) * (LANES // 4)) * scales
                    offer_near(ranking, ranking.queries + at, products, start)
                start += LANES
        free(scaled)
        return bad

    def screen(self, Int8Codes codes not None, int64_t start):
        """Screen in int8 from `start`, which begins a tile. Return where it stopped: early, if it prunes little."""
        cdef Ranking* ranking = &self.ranking
        cdef int64_t width = ranking.width, rows = ranking.stop - start, at
        cdef int64_t seed_tiles = min(rows // tile_rows(), max(SEED_VALUES // width, rows >> 12), 32)
        cdef int64_t allowance = 8 * ranking.capacity  # For each query. Early rows pass a threshold that is still low.
        cdef int32_t* words = allocate_words(ranking.count, width)
        cdef Tile tile = tile_after(codes.first, start // tile_rows())
        with nogil:
            encode_queries(ranking.queries, ranking.count, width, words)
            for at in range(ranking.count):
                seed_threshold(ranking.queries + at, words_of(words, at, width), ranking.k, tile, seed_tiles)
                set_limit(ranking.queries + at)
            while tile.first_row < ranking.stop and ranking.rescored <= ranking.count * allowance:
                screen_queries(ranking, &tile, words)
                tile = tile_after(tile, 1)
                allowance += tile_rows() // MAX_RESCORED_ONE_IN
        free(words)
        return min(tile.first_row, ranking.stop)

    def filter(self, const float[:, ::1] products, const float[::1] scales, int64_t start):
        """Offer rows by their float32 products with the scaled queries. Both arrays are whole vectors wide."""
        cdef Ranking* ranking = &self.ranking
        cdef int64_t count = min(scales.shape[0], ranking.stop - start), at, column
        cdef vec scaled
        with nogil:
            for at in range(ranking.count):
                for column in range((count + LANES - 1) // LANES):
                    scaled = vload(&products[at, column * LANES]) * vload(&scales[column * LANES])
                    offer_near(ranking, ranking.queries + at, scaled, start + column * LANES)

    def score_sparse(self, queries, InvertedIndex index not None, int64_t start):
        """Score the sparse rows from `start` on, for sparse queries."""
        cdef SparseMatrix asked = sparse_matrix(queries)
        cdef Postings postings = index.postings
        cdef int64_t words = (self.ranking.stop - start) // 64 + 1, first, at
        cdef Terms terms
        self.ranking.sparse_rows, self.ranking.row_scales = index.rows, postings.scales
        postings.first_row, postings.row_count = start, self.ranking.stop - start
        postings.scales += start
        postings.sums = <double*>allocated(calloc(2 * 65 * words + index.width, sizeof(float)))
        postings.touched, postings.query = <uint64_t*>(postings.sums + 64 * words), <float*>(postings.sums + 65 * words)
        with nogil:
            for at in range(self.ranking.count):
                first = asked.offsets[at]
                terms = Terms(asked.indices + first, asked.values + first, asked.offsets[at + 1] - first)
                offer_sparse(&self.ranking, self.ranking.queries + at, &postings, terms)
        free(postings.sums)

    def results(self, float[:, ::1] scores, int64_t[:, ::1] ids):
        """Write each query's best rows in order. Places that stay empty get minus infinity and the id -1."""
        cdef int64_t at, place
        cdef Query* query
        with nogil:
            if self.ranking.rows:  # A sparse query is settled as soon as it has seen its rows.
                settle(&self.ranking, self.ranking.queries, self.ranking.count)
            for at in range(self.ranking.count):
                query = self.ranking.queries + at
                keep_best(&query.found, self.ranking.k, self.ranking.spare_ids)
                for place in range(query.found.count):
                    scores[at, place], ids[at, place] = query.found.upper[place], query.found.ids[place]
                for place in range(query.found.count, self.ranking.k):
                    scores[at, place], ids[at, place] = -INFINITY, -1
