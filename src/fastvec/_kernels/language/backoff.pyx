"""Turns the counts of one level of n-grams into probabilities, and adds up those of a text."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

from fastvec._kernels.domain cimport start_of, word_t
from fastvec._kernels.simd.primitives cimport prefetch
from fastvec._kernels.counts.trie cimport MAX_LEVELS, Level, find_in_level

cdef float NO_NODE = 0  # Read, and never used, in place of an empty level.


def interpolate(
    const int32_t[::1] children, const int32_t[::1] counts, const double[::1] discounts, double added,
    const int32_t[::1] suffixes, const float[::1] lower_order, float[::1] probabilities, float[::1] backoffs,
):
    """Fill in each n-gram's probability and each context's back-off weight.

    The n-grams of a context are children[context]:children[context + 1]. One with a count of 0, 1, 2 or more gives up
    that entry of `discounts`. What they give up, and `added` more, is the context's back-off weight. It is shared out
    in proportion to lower_order[suffix]. A context without counts leaves everything to the lower order.
    """
    cdef int64_t context, at, last = counts.shape[0] - 1
    cdef double total, freed, scale, backoff
    with nogil:
        for context in range(children.shape[0] - 1):
            total = freed = added
            for at in range(children[context], children[context + 1]):
                total += counts[at]
                freed += discounts[min(counts[at], 3)]
            scale = 1 / total if total > 0 else 0
            backoff = freed * scale if total > 0 else 1
            backoffs[context] = backoff
            for at in range(children[context], children[context + 1]):
                prefetch(&lower_order[suffixes[min(at + 24, last)]])
                probabilities[at] = (
                    (counts[at] - discounts[min(counts[at], 3)]) * scale + backoff * lower_order[suffixes[at]]
                )


cdef class Scorer:
    """A trie, with the logarithms of its nodes' probabilities and back-off weights. Their sizes must agree."""

    cdef Level levels[MAX_LEVELS]
    cdef const float* logs[MAX_LEVELS]
    cdef const float* backoffs[MAX_LEVELS]
    cdef int order
    cdef object arrays

    def __cinit__(self, words, children, logs, backoffs):
        cdef const int32_t[::1] bounds, last_words
        cdef const float[::1] values
        cdef int level
        self.arrays, self.order = [*words, *children, *logs, *backoffs], len(logs)
        if self.order > MAX_LEVELS:
            raise ValueError("The trie is too deep.")
        for level in range(self.order):
            values = logs[level]
            self.logs[level] = start_of(values) if len(values) else &NO_NODE
            if level:
                bounds, last_words, values = children[level - 1], words[level], backoffs[level - 1]
                self.backoffs[level - 1] = start_of(values)
                self.levels[level] = Level(start_of(bounds), start_of(last_words), len(bounds) - 1, len(last_words))

    def log_probabilities(self, const word_t[::1] text):
        """For each word of a flat text: that of its longest known n-gram, and the weights of its longer contexts."""
        cdef int64_t size = text.shape[0], level, at
        memory = np.empty(3 * size + 1, np.float32)
        cdef float[::1] scores = memory
        cdef const int32_t* contexts = start_of(text)
        cdef int32_t* nodes
        with nogil:
            for at in range(size):
                scores[at] = self.logs[0][max(text[at], 0)]
            for level in range(1, min(self.order, size)):
                if not self.levels[level].parents:
                    break
                nodes = <int32_t*>&scores[size + level % 2 * size]
                find_in_level(self.levels[level], contexts, &text[level], size - level, nodes)
                back_off(&scores[level], nodes, contexts, size - level, self.logs[level], self.backoffs[level - 1])
                contexts = nodes
        return memory[:size]


cdef inline void back_off(
    float* scores, const int32_t* nodes, const int32_t* contexts, int64_t size, const float* logs, const float* backoffs
) noexcept nogil:
    """Go up one level: a score becomes its n-gram's own if that is known, and else takes on its context's weight."""
    cdef float choices[3]
    cdef int64_t at
    for at in range(size):
        prefetch(logs + max(nodes[min(at + 16, size - 1)], 0))
        prefetch(backoffs + max(contexts[min(at + 16, size - 1)], 0))
        # Choosing by an index, and not by a branch, since known and unknown n-grams alternate at random.
        choices[0], choices[1] = scores[at], scores[at] + backoffs[max(contexts[at], 0)]
        choices[2] = logs[max(nodes[at], 0)]
        scores[at] = choices[(nodes[at] >= 0) + (contexts[at] >= 0)]


def sentence_sums(const float[::1] logs, const word_t[::1] text, const int64_t[::1] starts, word_t start_id):
    """Add up each sentence's logarithms, at the words after its <s>. Return the sums, and those words' number."""
    sums_array = np.empty(starts.shape[0] - 1)
    cdef double[::1] sums = sums_array
    cdef int64_t sentence, at, count = 0
    cdef double total
    with nogil:
        for sentence in range(sums.shape[0]):
            total = 0
            for at in range(starts[sentence], starts[sentence + 1]):
                if text[at] > start_id:
                    total += logs[at]
                    count += 1
            sums[sentence] = total
    return sums_array, count
