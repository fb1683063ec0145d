# Pairs of a query and a row, with their exact score: a list of them that grows, and each query's best k of them.
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport realloc

ctypedef struct Pair:
    int32_t query, row
    float score

ctypedef struct Pairs:
    Pair* items
    int64_t count, room
    bint is_out_of_memory


cdef inline bint reserve(Pairs* pairs, int64_t more) noexcept nogil:
    """Return whether there is room for so many more."""
    cdef int64_t needed = pairs.count + more
    cdef Pair* items
    if needed > pairs.room and not pairs.is_out_of_memory:
        items = <Pair*>realloc(pairs.items, 2 * needed * sizeof(Pair))
        if items:
            pairs.items, pairs.room = items, 2 * needed
        pairs.is_out_of_memory = not items
    return not pairs.is_out_of_memory


cdef inline void insert_in_order(float* scores, int64_t* ids, int64_t k, float score, int64_t row) noexcept nogil:
    """Put a row into a sorted list, whose last row drops out. Ties go to the lower id, whichever came first."""
    cdef int64_t place = k
    while place and (score > scores[place - 1] or (score == scores[place - 1] and row < ids[place - 1])):
        place -= 1
        if place + 1 < k:
            scores[place + 1], ids[place + 1] = scores[place], ids[place]
    if place < k:
        scores[place], ids[place] = score, row
