"""Exact top-k. Each way through the rows only proposes candidates, with bounds on their scores.

The screens multiply vectors that are scaled to a length of 1 or less, and such a product times the query's `max_score`
estimates a score. That serves both metrics: `fastvec.vectors.search.metrics` chooses the scales.

    exact.pxd        float64 dot products, the source of every score that is returned
    candidates.pxd   one query's list of candidates
    ranking.pxd      when candidates are dropped, and when they are scored exactly
    pairs.pxd        the results of a search above a floor
    floatscreen.pxd  the float32 screen
    screen.pxd       the int8 screen's arithmetic, with tiles.pxd for its rows and queries
    rotated.pxd      the same in two stages, for rows that were rotated onto their principal axes
    postings.pxd     sparse rows
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy

from fastvec._kernels.domain cimport first_row, start_of
from fastvec._kernels.search.candidates cimport add_candidate, keep_best
from fastvec._kernels.search.exact cimport (
    GROUP, MAX_EXACT_QUERIES, SparseMatrix, exact_queries, exact_score, exact_sums, find_inverse_norms, widen,
    write_scaled
)
from fastvec._kernels.search.floatscreen cimport (
    MAX_QUERIES, float_error, inverse_lengths, laid_out_width, lay_out, multiply_all
)
from fastvec._kernels.search.pairs cimport Pair, insert_in_order
from fastvec._kernels.search.postings cimport SPARSE_GROUP, Postings, Terms, column_length, encode_columns, offer_sparse
from fastvec._kernels.search.ranking cimport Query, Ranking, dense_group, set_limit, settle, start_at_floor, thin_out
from fastvec._kernels.search.rotated cimport AXES_TOGETHER, ROTATED_TOGETHER, Tails, rotate_group
from fastvec._kernels.search.screen cimport (
    MAX_PANELS, MAX_WIDTH, TILE_QUERIES, multiply_tile, padded, panels, query_words, tile_rows
)
from fastvec._kernels.search.tiles cimport (
    ENCODED_TOGETHER, Tile, bound_tile, encode_group, encode_queries, encode_rotated_query, encode_rotated_row,
    passing_rows, seed_threshold, tile_after, tile_bytes, with_tails, words_of
)
from fastvec._kernels.simd.primitives cimport (
    BYTE_SUM_BITS, LANES, prefetch, trailing_zeros, vbits_not_less, vec, vload, vmax, vsplat, vstore, vsum_across_quads,
    vwhere_less
)


cdef enum:
    MAX_TILE_ROWS = 64  # On any instruction set. No query gains more candidates between two looks at its list's length.
    SEED_VALUES = 512  # The first threshold comes from so many tiles, over the width.
    MAX_RESCORED_ONE_IN = 8  # The int8 screen gives up if more rows than this need an exact score.
    GRACE_ROWS = 1024  # A pass rate is judged as if so many more rows had been screened.
    ROTATED_GROUPS = 8  # So many groups of rows stay in the cache while the axes pass by.

ROW_ALIGNMENT, QUERY_ALIGNMENT, SPARSE_PADDING = MAX_TILE_ROWS, TILE_QUERIES, SPARSE_GROUP
SCAN_QUERIES, SCAN_WIDTH = MAX_QUERIES, LANES
SCREEN_WIDTH = MAX_WIDTH if BYTE_SUM_BITS else 0
PAIR = np.dtype([("query", np.int32), ("row", np.int32), ("score", np.float32)])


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


def measure(const float[:, ::1] rows, double[::1] inverse_norms):
    """Fill in the inverse norms. Return the first row that is not finite, or -1."""
    cdef int64_t bad
    with nogil:
        bad = find_inverse_norms(first_row(rows), rows.shape[1], 0, rows.shape[0], <double*>start_of(inverse_norms))
    return bad


def widened(const uint16_t[:, ::1] halves):
    """Float16 rows, given as their bits, in float32."""
    cdef float[:, ::1] rows = np.empty((halves.shape[0], halves.shape[1]), np.float32)
    if halves.shape[0]:
        with nogil:
            widen(&halves[0, 0], halves.shape[0] * halves.shape[1], &rows[0, 0])
    return rows.base


def insert_pairs(const Pair[::1] pairs, float[:, ::1] scores, int64_t[:, ::1] ids, float[::1] floors):
    """Put each pair's row into its query's sorted list. A list's floor rises to its last score."""
    cdef int64_t k = scores.shape[1], at, query
    with nogil:
        for at in range(pairs.shape[0]):
            query = pairs[at].query
            insert_in_order(&scores[query, 0], &ids[query, 0], k, pairs[at].score, pairs[at].row)
            floors[query] = max(floors[query], scores[query, k - 1])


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
    dense_group(ranking, first, rows)
    while at + exact_queries() <= ranking.count:
        score_queries(ranking.queries + at, exact_queries(), rows, scales, count, width, scores + at * stride, stride)
        at += exact_queries()
    for at in range(at, ranking.count):
        score_queries(ranking.queries + at, 1, rows, scales, count, width, scores + at * stride, stride)


def exact_cosines(
    const float[:, ::1] queries, const float[:, ::1] rows, const double[::1] inverse_norms, float[:, ::1] cosines,
    int64_t column,
):
    """Fill in each finite query's cosines with some rows, from this column on."""
    cdef int64_t start = 0, stop = rows.shape[0]
    cdef Ranking ranking
    ranking.queries, ranking.count, ranking.widened = cosine_queries(queries), queries.shape[0], NULL
    ranking.rows, ranking.row_scales, ranking.width, ranking.stop = &rows[0, 0], &inverse_norms[0], rows.shape[1], stop
    with nogil:
        while start < stop:
            score_group(&ranking, start, &cosines[0, column + start], cosines.shape[1])
            start += GROUP
    free(ranking.queries)


cdef class Int8Codes:
    """Room for the codes of dense rows. They suit this instruction set alone."""

    cdef Tile first
    cdef object arrays

    def __cinit__(self, int64_t count, int64_t width):
        cdef int64_t tiles = count // tile_rows() + 1
        cdef uint8_t[::1] memory = np.empty(tiles * tile_bytes(width) + 64, np.uint8)
        cdef float[::1] bounds = np.zeros(tiles * 2 * tile_rows(), np.float32)
        cdef uint8_t* cache_line = &memory[-<uint64_t>&memory[0] % 64]
        self.arrays, self.first = (memory, bounds), Tile(cache_line, &bounds[0], &bounds[tile_rows()], 0, width, NULL)

    def encode(self, const float[:, ::1] rows, double[::1] scales, int64_t first, bint has_scales):
        """Encode rows whose ids start at `first`, with a tile. Without `has_scales`, also do what `measure` does."""
        cdef float* scratch = <float*>allocated(calloc(ENCODED_TOGETHER * padded(rows.shape[1]), sizeof(float) + 1))
        cdef int64_t bad = -1, start = 0, stop = rows.shape[0], count
        cdef Tile tile
        with nogil:
            while start < stop or start % tile_rows():
                tile = tile_after(self.first, (first + start) // tile_rows())
                count = min(ENCODED_TOGETHER, stop - start)
                if not has_scales:
                    bad = find_inverse_norms(&rows[0, 0], rows.shape[1], start, start + count, &scales[0])
                if bad >= 0:
                    break
                encode_group(tile, start % tile_rows(), count, &rows[min(start, stop), 0], &scales[0] + start, scratch)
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


cdef class RotatedCodes:
    """Room for the codes of dense rows along other axes, which are orthonormal columns. The first ones are leading."""

    cdef Int8Codes leading
    cdef Tails tails
    cdef const float[:, :, ::1] axes
    cdef object arrays

    def __cinit__(self, int64_t count, axes, int64_t leading):
        cdef int64_t width = len(axes), rest = width - leading
        cdef uint8_t[::1] codes = np.zeros(count * padded(rest) + 64, np.uint8)
        cdef float[:, ::1] sizes = np.zeros((2, count + MAX_TILE_ROWS), np.float32)
        self.arrays = codes, sizes
        self.tails = Tails(rest, &codes[-<uint64_t>&codes[0] % 64], &sizes[0, 0], &sizes[1, 0])
        self.leading = Int8Codes(count, leading)
        self.leading.first.tails = &self.tails
        whole_panels = np.pad(axes, [(0, 0), (0, AXES_TOGETHER - 1 - (width - 1) % AXES_TOGETHER)])
        self.axes = np.ascontiguousarray(whole_panels.reshape(width, -1, AXES_TOGETHER).swapaxes(0, 1))

    cdef scratch(self):
        """For both parts of one vector, and the codes of the first."""
        return np.zeros(2 * padded(self.leading.first.width) + padded(self.tails.width), np.float32)

    def rotate(self, const float[:, ::1] rows, const double[::1] scales):
        """The scaled rows along the axes. The result has some spare rows and columns."""
        cdef int64_t count = rows.shape[0], width = rows.shape[1], stride = self.axes.shape[0] * AXES_TOGETHER
        cdef float[:, ::1] rotated = np.empty((count + ROTATED_TOGETHER, stride), np.float32)
        cdef float[:, ::1] scaled = np.zeros((ROTATED_GROUPS * ROTATED_TOGETHER, width), np.float32)
        cdef int64_t first = 0, size, row, panel, group
        with nogil:
            while first < count:
                size = min(scaled.shape[0], count - first)
                for row in range(size):
                    write_scaled(&rows[first + row, 0], scales[first + row], width, &scaled[row, 0])
                for panel in range(self.axes.shape[0]):
                    for group in range((size + ROTATED_TOGETHER - 1) // ROTATED_TOGETHER):
                        row = group * ROTATED_TOGETHER
                        rotate_group(
                            &scaled[row, 0], width, &self.axes[panel, 0, 0],
                            &rotated[first + row, panel * AXES_TOGETHER], stride,
                        )
                first += size
        return rotated.base

    def encode(self, const float[:, ::1] rows, const double[::1] scales, int64_t first):
        """Encode finite rows whose ids start at `first`."""
        cdef const float[:, ::1] rotated = self.rotate(rows, scales)
        cdef float[::1] scratch = self.scratch()
        cdef int64_t row
        cdef Tile tile
        with nogil:
            for row in range(first, first + rows.shape[0]):
                tile = tile_after(self.leading.first, row // tile_rows())
                encode_rotated_row(tile, row, &rotated[row - first, 0], &scratch[0])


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
    thin_out(ranking, query)


cdef inline void check_room(Ranking* ranking, Query* query) noexcept nogil:
    if query.found.count >= ranking.capacity:
        ranking.make_room(ranking, query)


cdef void admit(Ranking* ranking, Ranking* mirror, Query* query, const Tile* tile, const float* reach) noexcept nogil:
    """Add the rows of a tile that passed the int8 screen. It is not inline, since its callers need every register."""
    cdef uint64_t passed = passing_rows(mirror, query, tile, reach)
    cdef Query* mirrored = mirror.queries + (query - ranking.queries) if mirror else NULL
    cdef float most = query.found.max_score, value, upper, lower
    cdef int64_t place, row
    passed &= ~0ULL >> 64 - min(ranking.stop - tile.first_row, 64)
    while passed:
        place = trailing_zeros(passed)
        passed &= passed - 1
        row, value = tile.first_row + place, reach[place]
        if tile.tails:
            value = with_tails(query, tile.tails, row, value)
            ranking.second_stages += 1
        upper = value * query.code_scale + query.code_error
        if value >= query.limit:
            lower = upper - 2 * (tile.errors[place] * (1 + query.code_error) + query.code_error)
            add_candidate(&query.found, row, lower * most, upper * most)
        if mirror and upper * most >= mirror.row_floors[row]:
            add_candidate(&mirrored.found, row, -INFINITY, INFINITY)
    check_room(ranking, query)
    if mirror:
        check_room(mirror, mirrored)


cdef inline void screen_tile(
    Ranking* ranking, Ranking* mirror, const Tile* tile, Query* queries, const int32_t* words, int QUERIES
) noexcept nogil:
    """A row's reach is its upper bound, rearranged so that one comparison with the query's limit decides."""
    cdef vec products[TILE_QUERIES][MAX_PANELS]
    cdef float reach[TILE_QUERIES][MAX_PANELS * LANES]
    cdef vec value, highest
    cdef uint32_t passed = 0
    cdef int query, panel
    multiply_tile(tile.codes, words, QUERIES, tile.width, products)
    cdef const float* tail_lengths = tile.tails.lengths + tile.first_row if tile.tails else NULL
    for query in range(QUERIES):
        for panel in range(panels()):
            value = vload(tile.errors + panel * LANES) * vsplat(queries[query].gain)
            if tail_lengths:
                value = value + vload(tail_lengths + panel * LANES) * vsplat(queries[query].tail_gain)
            value = value + products[query][panel] * vload(tile.scales + panel * LANES)
            vstore(&reach[query][panel * LANES], value)
            highest = vmax(highest, value) if panel else value
        passed |= (vbits_not_less(highest, vsplat(queries[query].limit)) != 0) << query
    if mirror:
        for query in range(QUERIES):
            passed |= (passing_rows(mirror, queries + query, tile, reach[query]) != 0) << query
    while passed:
        query = trailing_zeros(passed)
        passed &= passed - 1
        admit(ranking, mirror, queries + query, tile, reach[query])


cdef void screen_queries(Ranking* ranking, Ranking* mirror, const Tile* tile, const int32_t* words) noexcept nogil:
    cdef int64_t left = ranking.count, stride = TILE_QUERIES * query_words(tile.width), _
    cdef int64_t lines = tile_bytes(tile.width) * TILE_QUERIES // (64 * left) + 1
    cdef const uint8_t* coming = tile.codes + tile_bytes(tile.width)
    cdef Query* queries = ranking.queries
    while left >= TILE_QUERIES:
        if ranking.count >= 4 * TILE_QUERIES:
            for _ in range(lines):  # The next tile arrives piece by piece while this one is in use.
                prefetch(coming)
                coming += 64
        screen_tile(ranking, mirror, tile, queries, words, TILE_QUERIES)
        queries, words, left = queries + TILE_QUERIES, words + stride, left - TILE_QUERIES
    if left >= 3:
        screen_tile(ranking, mirror, tile, queries, words, 3)
        queries, words, left = queries + 3, words + 3, left - 3
    if left == 2:
        screen_tile(ranking, mirror, tile, queries, words, 2)
    elif left == 1:
        screen_tile(ranking, mirror, tile, queries, words, 1)


cdef int64_t screen_tiles(
    Ranking* ranking, Ranking* mirror, Tile tile, const int32_t* words, int64_t stop, double max_pass_rate
) noexcept nogil:
    """From this tile on, for as long as few rows need a second stage or an exact score. Return the row reached."""
    cdef int64_t first = tile.first_row, rescored = ranking.rescored, mirrored = mirror.rescored if mirror else 0
    cdef int64_t rows, allowance, at
    ranking.second_stages = 0
    for at in range(ranking.count):
        set_limit(ranking.queries + at)
    while tile.first_row < stop:
        screen_queries(ranking, mirror, &tile, words)
        tile = tile_after(tile, 1)
        rows = tile.first_row - first
        # Early rows pass a threshold that is still low.
        allowance = ranking.count * (8 * ranking.capacity + rows // MAX_RESCORED_ONE_IN)
        if ranking.rescored - rescored > allowance or (mirror and mirror.rescored - mirrored > allowance):
            break
        if ranking.second_stages > max_pass_rate * ranking.count * (rows + GRACE_ROWS):
            break
    return min(tile.first_row, stop)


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


cdef inline bint listing_pays(const Postings* postings, Terms terms, int64_t rows) noexcept nogil:
    """Whether so many sparse rows have fewer cells than the query's columns."""
    cdef int64_t visits = 0, at
    for at in range(terms.count):
        visits += column_length(postings, terms.ids[at])
    return rows * postings.row_cells < visits


cdef void settle_some(Ranking* ranking, Query* queries, int64_t count) noexcept nogil:
    settle(ranking, queries, count)


cdef void offer_listed(
    Ranking* ranking, int64_t asking, Postings* postings, Terms terms, const int64_t* rows, int64_t count
) noexcept nogil:
    """Score some sparse rows from their own cells."""
    cdef Query* query = ranking.queries + asking
    cdef int64_t at
    for at in range(terms.count):
        postings.query[terms.ids[at]] = terms.weights[at]
    query.vector = postings.query
    for at in range(count):
        if postings.first_row <= rows[at] < ranking.stop:
            add_candidate(&query.found, rows[at], -1.5 * query.found.max_score, 1.5 * query.found.max_score)
            check_room(ranking, query)
    settle_some(ranking, query, 1)
    for at in range(terms.count):
        postings.query[terms.ids[at]] = 0


cdef class Search:
    """The best k of the rows from `start` to `stop`, for a block of queries. Rows must be offered in rising order.

    `max_norm` is 0 for cosines. For dot products it is the inverse of the one scale that all the rows have.
    """

    cdef Ranking ranking
    cdef double max_norm
    cdef float* lists
    cdef const int64_t* allowed_ids
    cdef int64_t allowed_count  # Or 0, if there is no filter.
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
        self.ranking.queries, self.ranking.make_room = <Query*>allocated(calloc(count, sizeof(Query))), make_room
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
        free(self.ranking.widened)
        free(self.ranking.pairs.items)

    def allow(self, const uint8_t[::1] allowed, const int64_t[::1] ids):
        """Find only the rows that are marked here, and that are listed in rising order."""
        cdef int64_t at
        self.arrays += [allowed, ids]
        self.allowed_ids, self.allowed_count = start_of(ids), ids.shape[0]
        for at in range(self.ranking.count):
            self.ranking.queries[at].found.allowed = &allowed[0]

    def start_from(self, const float[::1] floors):
        """Let each query pass over the rows below its floor, since it has k rows elsewhere that reach it."""
        cdef int64_t at
        for at in range(self.ranking.count):
            start_at_floor(self.ranking.queries + at, floors[at])

    def find_above(self, float floor, const float[::1] row_floors=None):
        """Find all the rows that reach the floor, or their own, and not the best k. `pairs` returns them.

        The rows' floors fill whole tiles. Other threads may raise them meanwhile, and any value that one had will do.
        """
        cdef int64_t at
        self.arrays.append(row_floors)
        self.ranking.has_floor, self.ranking.floor = True, floor
        if row_floors is not None:
            self.ranking.row_floors = &row_floors[0]
        for at in range(self.ranking.count):
            start_at_floor(self.ranking.queries + at, floor)

    def use_dense(self, const float[:, ::1] queries, rows, const double[::1] row_scales):
        """Call this before any of the four dense ways. Only `scan`, for float32 cosines, can do without the scales."""
        cdef const uint8_t[:, ::1] row_bytes = rows.view(np.uint8)
        cdef int64_t at
        if rows.itemsize == 2 and not self.ranking.widened:
            self.ranking.widened = <float*>allocated(malloc(GROUP * queries.shape[1] * sizeof(float)))
        self.arrays += [queries, rows, row_scales]
        self.ranking.rows, self.ranking.width = <const float*>&row_bytes[0, 0], queries.shape[1]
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
                    dense_group(ranking, start + at * GROUP, rows)
                    multiply_all(rows, width, scaled, ranking.count, quads + at)
                scales = inverse_lengths(vsum_across_quads(quads))
                if not ranking.row_scales and vbits_not_less(vsplat(0), scales):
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

    def screen(self, Int8Codes codes not None, int64_t start, int64_t stop, Search mirror=None):
        """Screen in int8 from `start`, which begins a tile. Return where it stopped: early, if it prunes little.

        A `mirror` has the same queries, and a floor for each of the same whole tiles of rows. It shares the products.
        """
        cdef Ranking* ranking = &self.ranking
        cdef Ranking* mirrored = NULL if mirror is None else &mirror.ranking
        cdef int64_t width = ranking.width, rows = ranking.stop - start, at
        cdef int64_t seed_tiles = min(rows // tile_rows(), max(SEED_VALUES // width, rows >> 12), 32)
        cdef int32_t* words = allocate_words(ranking.count, width)
        cdef Tile tile = tile_after(codes.first, start // tile_rows())
        with nogil:
            encode_queries(ranking.queries, ranking.count, width, words)
            for at in range(0 if ranking.has_floor else ranking.count):
                seed_threshold(ranking.queries + at, words_of(words, at, width), ranking.k, tile, seed_tiles)
            start = screen_tiles(ranking, mirrored, tile, words, stop, 0)
        free(words)
        return start

    def screen_rotated(
        self, RotatedCodes codes not None, const float[:, ::1] rotated, int64_t start, double max_pass_rate,
        Search mirror=None,
    ):
        """The same in two stages, with the queries also `rotated`. It stops if too many rows go on to the second."""
        cdef Ranking* ranking = &self.ranking
        cdef Ranking* mirrored = NULL if mirror is None else &mirror.ranking
        cdef Tile tile = tile_after(codes.leading.first, start // tile_rows())
        cdef int64_t at
        cdef int32_t[::1] words = np.zeros((ranking.count + TILE_QUERIES) * query_words(tile.width), np.int32)
        cdef int8_t[:, ::1] tails = np.zeros((ranking.count, padded(codes.tails.width)), np.int8)
        cdef float[::1] scratch = codes.scratch()
        with nogil:
            for at in range(ranking.count):
                encode_rotated_query(
                    ranking.queries + at, &rotated[at, 0], &tile, words_of(&words[0], at, tile.width), &tails[at, 0],
                    &scratch[0],
                )
            start = screen_tiles(ranking, mirrored, tile, &words[0], ranking.stop, max_pass_rate)
        return start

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
                if self.allowed_count and listing_pays(&postings, terms, self.allowed_count):
                    offer_listed(&self.ranking, at, &postings, terms, self.allowed_ids, self.allowed_count)
                else:
                    offer_sparse(&self.ranking, self.ranking.queries + at, &postings, terms)
        free(postings.sums)

    def pairs(self):
        """What `find_above` found. Each query's rows rise."""
        with nogil:
            settle_some(&self.ranking, self.ranking.queries, self.ranking.count)
        if self.ranking.pairs.is_out_of_memory:
            raise MemoryError
        cdef Pair[::1] found = np.empty(self.ranking.pairs.count, PAIR)
        if found.shape[0]:
            memcpy(&found[0], self.ranking.pairs.items, found.shape[0] * sizeof(Pair))
        return found.base

    def results(self, float[:, ::1] scores, int64_t[:, ::1] ids):
        """Write each query's best rows in order. Places that stay empty get minus infinity and the id -1."""
        cdef int64_t at, place
        cdef Query* query
        with nogil:
            if self.ranking.rows:  # A sparse query is settled as soon as it has seen its rows.
                settle_some(&self.ranking, self.ranking.queries, self.ranking.count)
            for at in range(self.ranking.count):
                query = self.ranking.queries + at
                keep_best(&query.found, self.ranking.k, self.ranking.spare_ids)
                for place in range(query.found.count):
                    scores[at, place], ids[at, place] = query.found.upper[place], query.found.ids[place]
                for place in range(query.found.count, self.ranking.k):
                    scores[at, place], ids[at, place] = -INFINITY, -1
