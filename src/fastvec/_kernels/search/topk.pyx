"""Exact cosine top-k. Each way through the rows only proposes candidates; ranking.pxd decides among them."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc

from fastvec._kernels.search.candidates cimport add_candidate
from fastvec._kernels.domain cimport first_row, start_of
from fastvec._kernels.search.exact cimport (
    GROUP, MAX_EXACT_QUERIES, Cells, cosine, exact_queries, exact_sums, find_inverse_norms, group_at, scale_to_unit
)
from fastvec._kernels.search.floatscreen cimport (
    MAX_QUERIES, float_error, inverse_lengths, laid_out_width, lay_out, multiply_all
)
from fastvec._kernels.search.postings cimport Postings, Terms, offer_sparse
from fastvec._kernels.search.ranking cimport Query, Ranking, conclude, thin_out
from fastvec._kernels.search.screen cimport MAX_WIDTH, tile_rows
from fastvec._kernels.simd.primitives cimport (
    BYTE_SUM_BITS, LANES, trailing_zeros, vbits_not_less, vec, vload, vsplat, vstore, vsum_across_quads
)


cdef enum:
    BURST = 64  # The most candidates that a query gains between two looks at its list's length.

TILE_ROWS = tile_rows()
SCAN_QUERIES, SCAN_WIDTH = MAX_QUERIES, LANES
SCREEN_WIDTH = MAX_WIDTH if BYTE_SUM_BITS else 0


cdef void* allocated(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError
    return memory


def measure(const float[:, ::1] rows, int64_t start, int64_t stop, double[::1] inverse_norms):
    """Fill in the inverse norms. Return the first row that is not finite, or -1."""
    with nogil:
        start = find_inverse_norms(first_row(rows), rows.shape[1], start, stop, <double*>start_of(inverse_norms))
    return start


cdef inline void write_cosines(
    const float* queries, const double* query_norms, int QUERIES, const float** rows, const double* row_norms,
    int count, int64_t width, float* cosines, int64_t stride,
) noexcept nogil:
    cdef double dots[MAX_EXACT_QUERIES][GROUP]
    cdef int query, row
    exact_sums(queries, QUERIES, rows, width, False, dots)
    for query in range(QUERIES):
        for row in range(count):
            cosines[query * stride + row] = cosine(dots[query][row], query_norms[query], row_norms[row])


def exact_cosines(
    const float[:, ::1] queries, const float[:, ::1] rows, const double[::1] inverse_norms, int64_t start, int64_t stop,
    float[:, ::1] cosines,
):
    """Fill in each finite query's cosines with some rows."""
    cdef int64_t count = queries.shape[0], width = rows.shape[1], at
    cdef double* norms = <double*>allocated(malloc((count + 1) * sizeof(double)))
    cdef const float* group[GROUP]
    cdef int size
    with nogil:
        find_inverse_norms(first_row(queries), width, 0, count, norms)
        while start < stop:
            group_at(&rows[0, 0], width, start, stop, group)
            at, size = 0, min(GROUP, stop - start)
            while at < count:
                if at + exact_queries() <= count:
                    write_cosines(
                        &queries[at, 0], norms + at, exact_queries(), group, &inverse_norms[start], size, width,
                        &cosines[at, start], cosines.shape[1],
                    )
                    at += exact_queries()
                else:
                    write_cosines(
                        &queries[at, 0], norms + at, 1, group, &inverse_norms[start], size, width,
                        &cosines[at, start], 0,
                    )
                    at += 1
            start += GROUP
    free(norms)


cdef void make_room(Ranking* ranking, Query* query) noexcept nogil:
    thin_out(ranking, query)


cdef inline void check_room(Ranking* ranking, Query* query) noexcept nogil:
    if query.found.count >= ranking.capacity:
        make_room(ranking, query)


include "search/tiles.pxi"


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


cdef inline void offer_exact(
    Ranking* ranking, Query* queries, int QUERIES, const float** rows, int64_t start, int64_t stop
) noexcept nogil:
    cdef double dots[MAX_EXACT_QUERIES][GROUP]
    cdef float score
    cdef int at, row
    exact_sums(queries.vector, QUERIES, rows, ranking.width, False, dots)
    for at in range(QUERIES):
        for row in range(min(GROUP, stop - start)):
            score = cosine(dots[at][row], queries[at].inverse_norm, ranking.inverse_norms[start + row])
            if score > queries[at].found.threshold:
                add_candidate(&queries[at].found, start + row, score, score)
        check_room(ranking, queries + at)


cdef Cells cells_of(matrix):
    """The arrays must outlive the result."""
    cdef const int64_t[::1] offsets = matrix[0]
    cdef const int32_t[::1] indices = matrix[1]
    cdef const float[::1] values = matrix[2]
    return Cells(&offsets[0], start_of(indices), start_of(values))


cdef class Search:
    """The best k of `row_count` rows for a block of queries. Rows must be offered in rising order."""

    cdef Ranking ranking
    cdef float* lists
    cdef int64_t stop
    cdef object arrays

    def __cinit__(self, int64_t count, int64_t k, int64_t row_count, int64_t width, exclusions):
        # The wider the rows, the less their cosines differ, and the more of them a bound lets through.
        cdef int64_t capacity = min(max(min(max(width // 48, 5), 16) * k, 128), row_count + 1)
        cdef int64_t room = capacity + BURST, at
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
                query.found.excluded = start_of(excluded) + offsets[at]
                query.found.excluded_count = offsets[at + 1] - offsets[at]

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
        cdef int64_t at
        with nogil:
            while start < stop:
                group_at(ranking.rows, ranking.width, start, stop, rows)
                for at in range(ranking.count // exact_queries()):
                    offer_exact(ranking, ranking.queries + at * exact_queries(), exact_queries(), rows, start, stop)
                for at in range(ranking.count - ranking.count % exact_queries(), ranking.count):
                    offer_exact(ranking, ranking.queries + at, 1, rows, start, stop)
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
        return screen_rows(&self.ranking, codes, bounds, start, stop)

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

    def score_sparse(self, queries, index, int64_t start, int64_t stop):
        """Score sparse queries, given as (offsets, indices, values), against some rows of a `SparseRows`."""
        cdef const int64_t[::1] offsets = queries[0]
        cdef const double[::1] inverse_norms = index.inverse_norms
        cdef const float[::1] common_lengths = index.common_lengths
        cdef Cells asked = cells_of(queries)
        cdef int64_t words = (stop - start) // 64 + 1, height = index.shape[0], at
        cdef Postings postings = Postings(
            cells_of(index.by_column), height, start, stop - start, &inverse_norms[start], &common_lengths[start],
            index.common, index.is_signed, len(index.by_row[1]) / <double>height + 16, NULL, NULL, NULL,
        )
        cdef Terms terms
        self.ranking.cells, self.ranking.inverse_norms = cells_of(index.by_row), &inverse_norms[0]
        postings.sums = <double*>allocated(calloc(2 * 65 * words + len(index.by_column[0]), sizeof(float)))
        postings.touched, postings.query = <uint64_t*>(postings.sums + 64 * words), <float*>(postings.sums + 65 * words)
        with nogil:
            for at in range(self.ranking.count):
                terms = Terms(asked.indices + offsets[at], asked.values + offsets[at], offsets[at + 1] - offsets[at])
                offer_sparse(&self.ranking, self.ranking.queries + at, &postings, terms)
        free(postings.sums)
