# Rows and queries in int8 codes: writing them, and bounding their products. screen.pxd has the arithmetic.
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t

from fastvec._kernels.search.candidates cimport kth_largest_or_less
from fastvec._kernels.search.exact cimport write_scaled
from fastvec._kernels.search.ranking cimport Query, Ranking
from fastvec._kernels.search.rotated cimport Parts, Tails, encode_parts, offset_product, tail_product
from fastvec._kernels.search.screen cimport (
    MAX_PANELS, TILE_QUERIES, code_offset, code_scale, multiply_tile, padded, panels, quantise, query_words,
    store_in_tile, store_query, tile_rows
)
from fastvec._kernels.simd.primitives cimport LANES, vbits_not_less, vec, vload, vmax, vsplat, vstore

cdef enum:
    ENCODED_TOGETHER = 8  # One row is a long chain of dependent steps.

ctypedef struct Tile:
    uint8_t* codes
    float* scales
    float* errors
    int64_t first_row, width
    const Tails* tails  # Of all the rows, if they are rotated and the tiles hold their leading part. Or NULL.


cdef inline int64_t tile_bytes(int64_t width) noexcept nogil:
    return tile_rows() * 4 * ((width + 3) // 4)


cdef inline Tile tile_after(Tile tile, int64_t count) noexcept nogil:
    """In memory each tile's scales are followed by its errors."""
    cdef int64_t rows = count * tile_rows(), size = count * tile_bytes(tile.width)
    tile.codes, tile.first_row = tile.codes + size, tile.first_row + rows
    tile.scales, tile.errors = tile.scales + 2 * rows, tile.errors + 2 * rows
    return tile


cdef inline void encode_group(
    Tile tile, int64_t place, int64_t count, const float* rows, const double* row_scales, float* scratch
) noexcept nogil:
    """Encode `count` rows into a tile, from this place on. The rest of the group gets the scale 0."""
    cdef int64_t room = padded(tile.width), row
    cdef uint8_t* codes = <uint8_t*>(scratch + ENCODED_TOGETHER * room)
    for row in range(count):
        write_scaled(rows + row * tile.width, row_scales[row], tile.width, scratch + row * room)
        tile.scales[place + row] = code_scale(scratch + row * room, tile.width)
    for row in range(count):
        tile.errors[place + row] = quantise(
            scratch + row * room, tile.width, tile.scales[place + row], code_offset(), codes + row * room
        )
    for row in range(max(count, 0), ENCODED_TOGETHER):
        tile.scales[place + row] = tile.errors[place + row] = 0
    for row in range(ENCODED_TOGETHER):
        store_in_tile(tile.codes, place + row, codes + row * room, (tile.width + 3) // 4)


cdef inline void encode_rotated_row(Tile tile, int64_t row, const float* rotated, float* scratch) noexcept nogil:
    """Encode one of this tile's rows."""
    cdef const Tails* tails = tile.tails
    cdef int64_t place = row - tile.first_row
    cdef uint8_t* codes = <uint8_t*>(scratch + padded(tile.width) + padded(tails.width))
    cdef Parts parts = encode_parts(
        rotated, tile.width, tails.width, code_offset(), scratch, codes, tails.codes + row * padded(tails.width)
    )
    tile.scales[place], tile.errors[place] = parts.leading_scale, parts.error
    tails.scales[row], tails.lengths[row] = parts.tail_scale, parts.tail_length
    store_in_tile(tile.codes, place, codes, (tile.width + 3) // 4)


cdef inline int32_t* words_of(int32_t* words, int64_t query, int64_t width) noexcept nogil:
    """The codes of TILE_QUERIES queries take turns, word by word."""
    return words + query // TILE_QUERIES * TILE_QUERIES * query_words(width) + query % TILE_QUERIES


cdef inline void encode_queries(Query* queries, int64_t count, int64_t width, int32_t* words) noexcept nogil:
    """The memory after the queries' words is scratch space."""
    cdef float* scaled = <float*>words + (count + TILE_QUERIES) * query_words(width)
    cdef uint8_t* codes = <uint8_t*>(scaled + padded(width))
    cdef int64_t at
    for at in range(count):
        write_scaled(queries[at].vector, queries[at].scale, width, scaled)
        queries[at].code_scale = code_scale(scaled, width)
        queries[at].code_error = quantise(scaled, width, queries[at].code_scale, 0, codes)
        queries[at].gain = (1 + queries[at].code_error) / queries[at].code_scale
        store_query(words_of(words, at, width), <int8_t*>codes, width)


cdef inline void encode_rotated_query(
    Query* query, const float* rotated, const Tile* tile, int32_t* words, int8_t* tail_codes, float* scratch
) noexcept nogil:
    cdef int64_t rest = tile.tails.width
    cdef uint8_t* codes = <uint8_t*>(scratch + padded(tile.width) + padded(rest))
    cdef Parts parts = encode_parts(rotated, tile.width, rest, 0, scratch, codes, <uint8_t*>tail_codes)
    query.code_scale, query.code_error = parts.leading_scale, parts.error
    query.gain = (1 + query.code_error) / query.code_scale
    query.tail_gain, query.tail_scale = parts.tail_length / query.code_scale, parts.tail_scale / query.code_scale
    query.tail_codes, query.tail_offset = tail_codes, offset_product(tail_codes, rest)
    store_query(words, <int8_t*>codes, tile.width)


cdef inline void bound_tile(Tile tile, const Query* query, const int32_t* words, float sign, vec* out) noexcept nogil:
    """The most (with a `sign` of 1) or the least (with -1) that the scaled query's product with each row can be."""
    cdef vec products[1][MAX_PANELS]
    cdef vec estimate, error
    cdef int panel
    multiply_tile(tile.codes, words, 1, tile.width, products)
    for panel in range(panels()):
        estimate = products[0][panel] * vload(tile.scales + panel * LANES) * vsplat(query.code_scale)
        error = vload(tile.errors + panel * LANES) * vsplat(1 + query.code_error) + vsplat(query.code_error)
        out[panel] = estimate + vsplat(sign) * error


cdef inline void hide_forbidden(const uint8_t* allowed, vec* bounds) noexcept nogil:
    """Put the bounds of a tile's rows that are not allowed below every score."""
    cdef float penalties[MAX_PANELS * LANES]
    cdef int row, panel
    for row in range(tile_rows()):
        penalties[row] = 0 if allowed[row] else 4
    for panel in range(panels()):
        bounds[panel] = bounds[panel] - vload(penalties + panel * LANES)


cdef inline void seed_threshold(Query* query, const int32_t* words, int64_t k, Tile tile, int64_t count) noexcept nogil:
    """Set a first threshold from the best row at each place of some tiles. Listing all those rows would cost more."""
    cdef int64_t rank = k + query.found.excluded_count, at, panel
    cdef float best[MAX_PANELS * LANES]
    cdef vec lower[MAX_PANELS]
    cdef vec highest[MAX_PANELS]
    if 2 * rank > tile_rows() or count < 1 or query.found.threshold > -INFINITY:
        return
    for panel in range(panels()):
        highest[panel] = vsplat(-2)
    for at in range(count):
        bound_tile(tile_after(tile, at), query, words, -1, lower)
        if query.found.allowed:
            hide_forbidden(query.found.allowed + tile_after(tile, at).first_row, lower)
        for panel in range(panels()):
            highest[panel] = vmax(highest[panel], lower[panel])
    for panel in range(panels()):
        vstore(best + panel * LANES, highest[panel])
    query.found.threshold = kth_largest_or_less(best, tile_rows(), rank, 1) * query.found.max_score


cdef inline vec over_floors(const Query* query, vec reach, const float* floors) noexcept nogil:
    """By how much the rows' upper bounds exceed their own floors."""
    return (reach * vsplat(query.code_scale) + vsplat(query.code_error)) * vsplat(query.found.max_score) - vload(floors)


cdef inline uint64_t passing_rows(
    const Ranking* mirror, const Query* query, const Tile* tile, const float* reach
) noexcept nogil:
    """A bit for each row that may be among the query's best, or among whose own best the query may be."""
    cdef uint64_t passed = 0
    cdef uint32_t bits
    cdef vec value
    cdef int panel
    for panel in range(panels()):
        value = vload(reach + panel * LANES)
        bits = vbits_not_less(value, vsplat(query.limit))
        if mirror:
            value = over_floors(query, value, mirror.row_floors + tile.first_row + panel * LANES)
            bits |= vbits_not_less(value, vsplat(0))
        passed |= <uint64_t>bits << panel * LANES
    return passed


cdef inline float with_tails(const Query* query, const Tails* tails, int64_t row, float reach) noexcept nogil:
    """The second stage: an estimate of the tails' product replaces the bound on it."""
    cdef float product = (tail_product(tails, row, query.tail_codes) - query.tail_offset) * tails.scales[row]
    return reach - tails.lengths[row] * query.tail_gain + product * query.tail_scale
