# Finds the extensions of n-grams in one level of a trie of sorted arrays, which may come from a damaged file.

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from fastvec._kernels.domain cimport word_t
from fastvec._kernels.simd cimport prefetch


cdef enum:
    AHEAD = 32
    SEARCHES = 256

ctypedef struct Search:
    int32_t low, span, place
    word_t word

ctypedef struct Level:
    const int32_t* children  # Bounds each parent's nodes.
    const word_t* words
    int64_t parents, size


cdef inline void find_in_level(
    Level level, const int32_t* nodes, const word_t* words, int64_t count, int32_t* found
) noexcept nogil:
    """For each parent and word, the node, or -1. Many binary searches step in turn, so their cache misses overlap."""
    cdef Search searches[SEARCHES + 1]
    cdef Search search
    cdef int64_t first = 0, at, low, high
    cdef int active, kept, half
    memset(found, -1, count * sizeof(int32_t))
    while first < count:
        active = 0
        while first < count and active < SEARCHES:
            prefetch(level.children + max(nodes[min(first + AHEAD, count - 1)], 0))
            if 0 <= nodes[first] < level.parents and words[first] >= 0:
                low, high = max(level.children[nodes[first]], 0), min(level.children[nodes[first] + 1], level.size)
                high = min(high, low + words[first] + 1)  # Ids rise, so a frequent word is among the first.
                searches[active] = Search(low, high - low, first, words[first])
                prefetch(&level.words[(low + high) // 2])
                active += low < high
            first += 1
        while active:
            kept = 0
            for at in range(active):
                search = searches[at]
                half = search.span >> 1
                search.low += half & -(level.words[search.low + half] <= search.word)
                found[search.place] = search.low | -(level.words[search.low] != search.word)
                search.span -= half
                prefetch(&level.words[search.low + (search.span >> 1)])
                searches[kept] = search
                kept += search.span > 1
            active = kept
