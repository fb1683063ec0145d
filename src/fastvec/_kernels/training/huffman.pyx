"""Builds Huffman trees, and lists each word's path.

A tree of V words is one array of links: V for the words, then V - 1 for the inner nodes. A link is twice the
parent's number plus the branch. The root is node 0, its link is -1, and every node comes after its parent.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint64_t

from fastvec._kernels.domain cimport word_t

MAX_DEPTH = 64  # A path has one bit of a uint64 for each node.


def build(const double[::1] weights, const int64_t[::1] lightest_first):
    """Join the two lightest trees until one is left. New trees come in rising order, so two queues need no heap."""
    cdef int64_t words = weights.shape[0], next_word = 0, next_node = words - 2, node, branch
    links_array = np.full(2 * words - 1, -1, np.int64)
    cdef int64_t[::1] links = links_array
    cdef double[::1] joined = np.zeros(words - 1)
    with nogil:
        for node in range(words - 2, -1, -1):
            for branch in range(2):
                if next_word < words and (next_node == node or weights[lightest_first[next_word]] <= joined[next_node]):
                    links[lightest_first[next_word]] = 2 * node + branch
                    joined[node] += weights[lightest_first[next_word]]
                    next_word += 1
                else:
                    links[words + next_node] = 2 * node + branch
                    joined[node] += joined[next_node]
                    next_node -= 1
    return links_array


def list_paths(const int64_t[::1] links):
    """Each word's nodes from its leaf up, their number, and its branches as bits. The links must form a tree."""
    cdef int64_t words = (links.shape[0] + 1) // 2, word, node, link, deepest = 1
    cdef int64_t[::1] depths = np.ones(words - 1, np.int64)
    for node in range(1, words - 1):
        depths[node] = depths[links[words + node] >> 1] + 1
        deepest = max(deepest, depths[node])
    if deepest > MAX_DEPTH:
        raise ValueError(f"the tree is deeper than {MAX_DEPTH} levels")
    arrays = np.zeros((words, deepest), np.int32), np.zeros(words, np.uint8), np.zeros(words, np.uint64)
    cdef word_t[:, ::1] paths = arrays[0]
    cdef uint8_t[::1] lengths = arrays[1]
    cdef uint64_t[::1] codes = arrays[2]
    with nogil:
        for word in range(words):
            link = links[word]
            while link >= 0:
                paths[word, lengths[word]] = link >> 1
                codes[word] |= <uint64_t>(link & 1) << lengths[word]
                lengths[word] += 1
                link = links[words + (link >> 1)]
    return arrays


def node_weights(const word_t[:, ::1] paths, const uint8_t[::1] lengths, const double[::1] weights, int64_t nodes):
    """The summed weight of the words below each inner node."""
    totals_array = np.zeros(nodes)
    cdef double[::1] totals = totals_array
    cdef int64_t word, at
    with nogil:
        for word in range(weights.shape[0]):
            for at in range(lengths[word]):
                totals[paths[word, at]] += weights[word]
    return totals_array
