# The part of search.pyx that walks through rows in int8 codes, tile by tile. screen.pxd has their arithmetic.

import numpy as np

from libc.stdint cimport int8_t

from fastvec._kernels.search.candidates cimport kth_largest_or_less
from fastvec._kernels.search.ranking cimport set_limit
from fastvec._kernels.search.screen cimport (
    MAX_PANELS, TILE_QUERIES, Coded, code_offset, code_scale, multiply_tile, padded, panels, quantise, query_words,
    store_in_tile, store_query
)
from fastvec._kernels.simd.primitives cimport prefetch, vmax


cdef enum:
    ENCODED_TOGETHER = 8  # One row is a long chain of dependent steps.
    PRIMING_VALUES = 512  # The first threshold comes from so many tiles, over the width.

CODED = np.dtype([("scale", np.float32), ("error", np.float32)])

ctypedef struct Tile:
    const uint8_t* codes
    const float* scales
    const float* errors
    int64_t first, stop


def encode_rows(
    const float[:, ::1] rows, int64_t start, int64_t stop, double[::1] inverse_norms, uint8_t[:, ::1] codes,
    float[:, :, ::1] bounds,
):
    """As `measure`, and fill in each tile's codes and its rows' scales and errors. `start` begins a tile."""
    cdef int64_t width = rows.shape[1], room = padded(width), first = start, bad = -1, tile, place, count, row
    cdef float* units = <float*>allocated(calloc(ENCODED_TOGETHER * room, sizeof(float) + 1))
    cdef uint8_t* row_codes = <uint8_t*>(units + ENCODED_TOGETHER * room)
    with nogil:
        while first < stop or first % tile_rows():
            tile, place, count = first // tile_rows(), first % tile_rows(), min(ENCODED_TOGETHER, stop - first)
            bad = find_inverse_norms(&rows[0, 0], width, first, first + count, &inverse_norms[0])
            if bad >= 0:
                break
            for row in range(count):
                scale_to_unit(&rows[first + row, 0], inverse_norms[first + row], width, units + row * room)
                bounds[tile, 0, place + row] = code_scale(units + row * room, width)
            for row in range(count):
                bounds[tile, 1, place + row] = quantise(
                    units + row * room, width, bounds[tile, 0, place + row], code_offset(), row_codes + row * room
                )
            for row in range(max(count, 0), ENCODED_TOGETHER):
                bounds[tile, 0, place + row] = bounds[tile, 1, place + row] = 0
            for row in range(ENCODED_TOGETHER):
                store_in_tile(&codes[tile, 0], place + row, row_codes + row * room, (width + 3) // 4)
            first += ENCODED_TOGETHER
    free(units)
    return bad


cdef int32_t* query_room(int64_t count, int64_t width) except NULL:
    """Memory for the codes of some queries, with scratch space after it."""
    return <int32_t*>allocated(calloc((count + TILE_QUERIES) * query_words(width) + 2 * padded(width), 4))


cdef inline int32_t* words_of(int32_t* words, int64_t query, int64_t width) noexcept nogil:
    return words + query // TILE_QUERIES * TILE_QUERIES * query_words(width) + query % TILE_QUERIES


cdef Coded encode_query(
    const float* vector, double inverse_norm, int64_t width, int32_t* words, int64_t query, int64_t count
) noexcept nogil:
    cdef float* unit = <float*>words + (count + TILE_QUERIES) * query_words(width)
    cdef uint8_t* codes = <uint8_t*>(unit + padded(width))
    cdef Coded coded
    scale_to_unit(vector, inverse_norm, width, unit)
    coded.scale = code_scale(unit, width)
    coded.error = quantise(unit, width, coded.scale, 0, codes)
    store_query(words_of(words, query, width), <int8_t*>codes, width)
    return coded


cdef inline void estimate_tile(
    const uint8_t* codes, const float* scales, const int32_t* words, Coded query, int64_t width, float lean,
    vec* cosines,
) noexcept nogil:
    """The most (with a `lean` of 1) or the least (with -1) that each row's cosine can be. Errors follow the scales."""
    cdef vec products[1][MAX_PANELS]
    cdef vec error
    cdef int panel
    multiply_tile(codes, words, 1, width, products)
    for panel in range(panels()):
        error = vload(scales + tile_rows() + panel * LANES) * vsplat(1 + query.error) + vsplat(query.error)
        cosines[panel] = products[0][panel] * vload(scales + panel * LANES) * vsplat(query.scale) + vsplat(lean) * error


def bound_cosines(
    const float[:, ::1] queries, int64_t uppers, const uint8_t[:, ::1] codes, const float[:, :, ::1] bounds,
    float[:, ::1] cosines,
):
    """Bound each query's cosines, the first `uppers` from above, for as many tiles as `cosines` has room for."""
    cdef int64_t count = queries.shape[0], width = queries.shape[1], tile, at, panel
    cdef Coded[::1] coded = np.empty(count, CODED)
    cdef int32_t* words = query_room(count, width)
    cdef vec found[MAX_PANELS]
    cdef double inverse_norm = 0
    with nogil:
        for at in range(count):
            find_inverse_norms(&queries[at, 0], width, 0, 1, &inverse_norm)
            coded[at] = encode_query(&queries[at, 0], inverse_norm, width, words, at, count)
        for tile in range(cosines.shape[1] // tile_rows()):
            for at in range(count):
                estimate_tile(
                    &codes[tile, 0], &bounds[tile, 0, 0], words_of(words, at, width), coded[at], width,
                    1 if at < uppers else -1, found,
                )
                for panel in range(panels()):
                    vstore(&cosines[at, tile * tile_rows() + panel * LANES], found[panel])
    free(words)


cdef void prime(
    Ranking* ranking, Query* query, const int32_t* words, const uint8_t* codes, const float* bounds, int64_t tiles
) noexcept nogil:
    """Set a first threshold from the best row at each place of some tiles. Listing all those rows would cost more."""
    cdef int64_t rank = ranking.k + query.found.excluded_count
    cdef int64_t tile_bytes = tile_rows() * ((ranking.width + 3) // 4 * 4)
    cdef float best[MAX_PANELS * LANES]
    cdef vec found[MAX_PANELS]
    cdef vec highest[MAX_PANELS]
    cdef int64_t tile, panel
    if 2 * rank > tile_rows() or tiles < 1:
        return
    for panel in range(panels()):
        highest[panel] = vsplat(-2)
    for tile in range(tiles):
        estimate_tile(codes, bounds, words, Coded(query.scale, query.error), ranking.width, -1, found)
        for panel in range(panels()):
            highest[panel] = vmax(highest[panel], found[panel])
        codes, bounds = codes + tile_bytes, bounds + 2 * tile_rows()
    for panel in range(panels()):
        vstore(best + panel * LANES, highest[panel])
    query.found.threshold = kth_largest_or_less(best, tile_rows(), rank)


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


cdef int64_t screen_rows(
    Ranking* ranking, const uint8_t[:, ::1] codes, const float[:, :, ::1] bounds, int64_t start, int64_t stop
) except -1:
    cdef int64_t width = ranking.width, first = start, opening = start // tile_rows(), at
    cdef int64_t primed = min((stop - start) // tile_rows(), max(PRIMING_VALUES // width, (stop - start) >> 12), 32)
    cdef int32_t* words = query_room(ranking.count, width)
    cdef Query* query
    cdef Coded coded
    cdef Tile tile
    with nogil:
        for at in range(ranking.count):
            query = ranking.queries + at
            coded = encode_query(query.vector, query.inverse_norm, width, words, at, ranking.count)
            query.scale, query.error, query.gain = coded.scale, coded.error, (1 + coded.error) / coded.scale
            prime(ranking, query, words_of(words, at, width), &codes[opening, 0], &bounds[opening, 0, 0], primed)
            set_limit(query)
        while first < stop and ranking.rescored <= ranking.count * (8 * ranking.capacity + (first - start) // 8):
            at = first // tile_rows()
            tile = Tile(&codes[at, 0], &bounds[at, 0, 0], &bounds[at, 1, 0], first, stop)
            screen_queries(ranking, &tile, words, codes.shape[1])
            first += tile_rows()
    free(words)
    return min(first, stop)
