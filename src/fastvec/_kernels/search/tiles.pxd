# Rows and queries in int8 codes: writing them, and bounding their products. screen.pxd has the arithmetic.
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

from fastvec._kernels.search.candidates cimport kth_largest_or_less
from fastvec._kernels.search.exact cimport write_scaled
from fastvec._kernels.search.ranking cimport Query
from fastvec._kernels.search.screen cimport (
    MAX_PANELS, TILE_QUERIES, code_offset, code_scale, multiply_tile, padded, panels, quantise, query_words,
    store_in_tile, store_query, tile_rows
)
from fastvec._kernels.simd.primitives cimport LANES, vec, vload, vmax, vsplat, vstore

cdef enum:
    ENCODED_TOGETHER = 8  # One row is a long chain of dependent steps.

ctypedef struct Tile:
    uint8_t* codes
    float* scales
    float* errors
    int64_t first_row, width


cdef inline int64_t tile_bytes(int64_t width) noexcept nogil:
    return tile_rows() * 4 * ((width + 3) // 4)


cdef inline Tile tile_after(Tile tile, int64_t count) noexcept nogil:
    """In memory each tile's scales are followed by its errors."""
    cdef int64_t rows = count * tile_rows(), size = count * tile_bytes(tile.width)
    return Tile(tile.codes + size, tile.scales + 2 * rows, tile.errors + 2 * rows, tile.first_row + rows, tile.width)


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
