"""Turns the counts of one level of n-grams into probabilities, and adds up those of a text."""

from libc.stdint cimport int32_t, int64_t

from fastvec._kernels.simd cimport prefetch


def interpolate(
    const int32_t[::1] children, const int32_t[::1] counts, const int32_t[::1] suffixes, const float[::1] lower,
    const double[::1] discounts, double added, float[::1] chances, float[::1] weights,
):
    """Fill in each child's probability and each context's back-off weight.

    A count of 1, 2 or more gives up that discount. What is given up, and `added` more, is shared out as the
    probabilities `lower` of the level below are. A context without counts leaves all to those.
    """
    cdef int64_t context, at, last = counts.shape[0] - 1
    cdef double total, spare, scale
    with nogil:
        for context in range(children.shape[0] - 1):
            total = spare = added
            for at in range(children[context], children[context + 1]):
                total += counts[at]
                spare += discounts[min(counts[at], 3)]
            scale = 1 / total if total > 0 else 0
            spare = spare * scale if total > 0 else 1
            weights[context] = spare
            for at in range(children[context], children[context + 1]):
                prefetch(&lower[suffixes[min(at + 24, last)]])
                chances[at] = (counts[at] - discounts[min(counts[at], 3)]) * scale + spare * lower[suffixes[at]]


def back_off(
    float[::1] scores, const int32_t[::1] nodes, const int32_t[::1] contexts, const float[::1] logs,
    const float[::1] weights,
):
    """Go up one level: a score becomes its n-gram's own if that is known, and else takes on its context's weight."""
    cdef int64_t at, last = min(scores.shape[0], nodes.shape[0]) - 1
    with nogil:
        for at in range(last + 1):
            prefetch(&logs[nodes[min(at + 16, last)]])
            prefetch(&weights[contexts[min(at + 16, last)]])
            if nodes[at] >= 0:
                scores[at] = logs[nodes[at]]
            elif contexts[at] >= 0:
                scores[at] += weights[contexts[at]]
