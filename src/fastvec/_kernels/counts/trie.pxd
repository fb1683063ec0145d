# Finds the extensions of n-grams in one level of a trie of sorted arrays, which may come from a damaged file.

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from fastvec._kernels.domain cimport word_t
from fastvec._kernels.simd.primitives cimport places_of_eight, prefetch, trailing_zeros


cdef enum:
    MAX_LEVELS = 32
    AHEAD = 32  # Memory is fetched so many items before it is read.
    SEARCHES = 256  # So many binary searches step in turn.
    FEW_WORDS = 8  # So many are compared at once.

ctypedef struct Search:
    int32_t low, span, place
    word_t word

ctypedef struct Level:
    const int32_t* children  # Bounds each parent's nodes.
    const word_t* words
    int64_t parents, size


cdef inline Search begin_search(const Level* level, int32_t node, word_t word, int32_t place) noexcept nogil:
    """Without a branch, since known and unknown parents alternate at random. An unknown one gets no span."""
    cdef int64_t is_known = -((<uint32_t>node < level.parents) & (word >= 0))
    cdef int64_t low = max(level.children[node & is_known], 0), high = level.children[(node & is_known) + 1]
    high = min(high, level.size, low + word + 1)  # Ids rise, so a frequent word is among the first.
    return Search(low, max(high - low, 0) & is_known, place, word)


cdef inline int32_t last_step(const Level* level, Search search) noexcept nogil:
    cdef int32_t at
    if search.low + <int64_t>FEW_WORDS <= level.size:
        at = trailing_zeros(places_of_eight(level.words + search.low, search.word) | 1 << FEW_WORDS)
        return (search.low + at) | -(at >= search.span)
    for at in range(search.low, search.low + search.span):
        if level.words[at] == search.word:
            return at
    return -1


cdef inline void find_in_level(
    Level level, const int32_t* nodes, const word_t* words, int64_t count, int32_t* found
) noexcept nogil:
    """For each parent and word, the node, or -1. Many binary searches step in turn, so their cache misses overlap."""
    cdef Search searches[SEARCHES + 1]
    cdef int32_t unfinished[SEARCHES + 1]
    cdef Search* search
    cdef int64_t first = 0, at
    cdef int begun, active, kept, half
    memset(found, -1, count * sizeof(int32_t))
    if level.parents < 1:
        return
    while first < count:
        begun = active = 0
        while first < count and begun < SEARCHES:
            prefetch(level.children + max(nodes[min(first + AHEAD, count - 1)], 0))
            search = searches + begun
            search[0], unfinished[active] = begin_search(&level, nodes[first], words[first], first), begun
            prefetch(level.words + search.low + (search.span >> 1))
            begun, active, first = begun + (search.span > 0), active + (search.span > FEW_WORDS), first + 1
        while active:
            kept = 0
            for at in range(active):
                search, unfinished[kept] = searches + unfinished[at], unfinished[at]
                half = search.span >> 1
                search.low += half & -(level.words[search.low + half] <= search.word)
                search.span -= half
                prefetch(level.words + search.low + (search.span >> 1))
                kept += search.span > FEW_WORDS
            active = kept
        for at in range(begun):
            found[searches[at].place] = last_step(&level, searches[at])
