"""Counts and finds n-grams in sorted arrays. Each count packs keys, sorts them, and reads the runs back."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._kernels.domain cimport start_of, word_t
from fastvec._kernels.simd.primitives cimport prefetch
from fastvec._kernels.counts.trie cimport AHEAD, MAX_LEVELS, Level, find_in_level

MAX_ORDER = MAX_LEVELS

cdef enum:
    DIGIT_BITS = 11  # The most bits that one pass of the radix sort takes.
    FEW_KEYS = 200  # Fewer do not repay its tables.

ctypedef fused key_t:
    uint32_t
    uint64_t


def sort_keys(key_t[::1] keys, int low_bit, int high_bit):
    """The keys, which this may overwrite, in the order of some of their bits. Ties keep their order or sort too.

    A radix sort, because NumPy's is four times slower on some CPUs with AVX-512.
    """
    cdef int64_t size = keys.shape[0], at, total
    if size < FEW_KEYS or high_bit <= low_bit:
        return np.sort(keys)
    arrays = [np.asarray(keys), np.empty_like(keys)]
    cdef key_t[::1] spare = arrays[1]
    cdef key_t* source = &keys[0]
    cdef key_t* target = &spare[0]
    cdef int passes = (high_bit - low_bit + DIGIT_BITS - 1) // DIGIT_BITS, turn, shift
    cdef int bits = (high_bit - low_bit + passes - 1) // passes, mask = (1 << bits) - 1
    cdef int64_t counts[1 << DIGIT_BITS]
    cdef int64_t cursors[1 << DIGIT_BITS]
    cdef key_t key
    with nogil:
        memset(counts, 0, sizeof(counts))
        for at in range(size):
            counts[source[at] >> low_bit & mask] += 1
        for turn in range(passes):
            total, shift = 0, low_bit + turn * bits
            for at in range(mask + 1):
                cursors[at], total, counts[at] = total, total + counts[at], 0
            for at in range(size):
                key = source[at]
                target[cursors[key >> shift & mask]] = key
                cursors[key >> shift & mask] += 1
                counts[<uint64_t>key >> shift >> bits & mask] += 1
            source, target = target, source
    return arrays[passes % 2]


def pack_extensions(
    const word_t[::1] text, const int32_t[::1] positions, const int32_t[::1] starts, int64_t length, int word_bits,
    int position_bits,
):
    """For n-grams of this length at positions[starts[i]:starts[i + 1]]: keys of i, the next word and the position."""
    cdef int64_t groups = starts.shape[0] - 1, last = starts[groups] - 1, group, at, size = 0
    keys_array = np.empty(starts[groups] - starts[0], np.uint64)
    cdef uint64_t[::1] keys = keys_array
    cdef word_t word
    with nogil:
        for group in range(groups):
            for at in range(starts[group], starts[group + 1]):
                prefetch(&text[positions[min(at + AHEAD, last)] + length])
                word = text[positions[at] + length]
                keys[size] = (<uint64_t>group << word_bits | <uint32_t>word) << position_bits | positions[at]
                size += word >= 0
    return keys_array[:size]


def unpack_extensions(const uint64_t[::1] keys, int64_t groups, int word_bits, int position_bits):
    """From sorted keys: each group's number of extensions, each extension's word and first key, and the positions."""
    cdef int64_t size = keys.shape[0], at, count = 0
    arrays = np.zeros(groups, np.int32), *np.empty((3, size + 1), np.int32)
    cdef int32_t[::1] children = arrays[0], words = arrays[1], firsts = arrays[2], positions = arrays[3]
    cdef uint64_t ngram, before = ~0ULL
    with nogil:
        for at in range(size):
            ngram = keys[at] >> position_bits
            positions[at] = keys[at] & ((1ULL << position_bits) - 1)
            words[count], firsts[count] = ngram & ((1ULL << word_bits) - 1), at
            children[ngram >> word_bits] += ngram != before
            count += ngram != before
            before = ngram
    return arrays[0], arrays[1][:count], arrays[2][:count], arrays[3][:size]


def find_children(
    const int32_t[::1] children, const word_t[::1] child_words, const int32_t[::1] nodes, const word_t[::1] words
):
    """For each node and word, the place of that word in child_words[children[node]:children[node + 1]], or -1."""
    found_array = np.empty(min(nodes.shape[0], words.shape[0]), np.int32)
    cdef int32_t[::1] found = found_array
    cdef Level level = Level(start_of(children), start_of(child_words), children.shape[0] - 1, child_words.shape[0])
    with nogil:
        find_in_level(level, start_of(nodes), start_of(words), found.shape[0], <int32_t*>start_of(found))
    return found_array


def pack_terms(
    const int32_t[::1] nodes, const int32_t[::1] columns, const int64_t[::1] starts, int column_bits, key_t[::1] keys,
    int64_t size,
):
    """Append a key of document and column for each node that has a column. Return the number of keys."""
    cdef int64_t document, at
    cdef int32_t column
    with nogil:
        for document in range(starts.shape[0] - 1):
            for at in range(starts[document], min(starts[document + 1], nodes.shape[0])):
                column = columns[nodes[at]] if <uint32_t>nodes[at] < columns.shape[0] else -1
                keys[size] = <key_t>document << column_bits | <uint32_t>column
                size += column >= 0
    return size


def unpack_terms(const key_t[::1] keys, int64_t documents, int column_bits):
    """From sorted keys: each document's number of terms, and the terms' columns and counts."""
    cdef int64_t size = keys.shape[0], at, count = 0, document = 0, first_cell = 0
    arrays = np.zeros(documents, np.int64), np.empty(size + 1, np.int32), np.empty(size + 1, np.int64)
    cdef int64_t[::1] lengths = arrays[0], counts = arrays[2]
    cdef int32_t[::1] columns = arrays[1]
    with nogil:
        for at in range(size):
            if <int64_t>(<uint64_t>keys[at] >> column_bits) != document:
                lengths[document] = count - first_cell
                document, first_cell = keys[at] >> column_bits, count
            columns[count], counts[count] = keys[at] & ((1ULL << column_bits) - 1), at
            count += at == 0 or keys[at] != keys[at - 1]
        if size:
            lengths[document] = count - first_cell
        counts[count] = size
        for at in range(count):
            counts[at] = counts[at + 1] - counts[at]
    return arrays[0], arrays[1][:count], arrays[2][:count]
