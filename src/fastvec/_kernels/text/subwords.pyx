"""Hashes the character n-grams of words as fastText does, and adds up their rows."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from fastvec._kernels.domain cimport first_row, offset_t, start_of
from fastvec._kernels.simd.primitives cimport prefetch

cdef uint32_t FNV_BASIS = 2166136261U, FNV_PRIME = 16777619U

cdef enum:
    AHEAD = 4  # How many rows before their turn they are asked for.
    CACHE_LINE = 64


cdef inline bint continues(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline offset_t hash_word(
    const uint8_t* word, offset_t size, int64_t min_n, int64_t max_n, uint32_t bucket, int32_t* found
) noexcept nogil:
    """Count the n-grams of a word that has its brackets. Unless `found` is NULL, write their buckets there."""
    cdef offset_t count = 0, start, stop, n
    cdef uint32_t state
    for start in range(size):
        if continues(word[start]):
            continue
        state, stop, n = FNV_BASIS, start, 0
        while stop < size and n < max_n:
            state = (state ^ <uint32_t><int8_t>word[stop]) * FNV_PRIME  # fastText reads a byte as signed.
            stop += 1
            if stop < size and continues(word[stop]):
                continue
            n += 1
            if n >= min_n and (n > 1 or (start > 0 and stop < size)):  # A bracket alone is no n-gram.
                if found != NULL:
                    found[count] = state % bucket
                count += 1
    return count


def hash_ngrams(const uint8_t[::1] text, const offset_t[::1] starts, int64_t min_n, int64_t max_n, uint32_t bucket):
    """The offsets and buckets of the n-grams of the words that `starts` bounds in the UTF-8 text."""
    cdef int64_t words = starts.shape[0] - 1, word
    cdef const uint8_t* letters = start_of(text)
    offset_array = np.zeros(words + 1, np.int64)
    cdef offset_t[::1] offsets = offset_array
    with nogil:
        for word in range(words):
            offsets[word + 1] = offsets[word] + hash_word(
                letters + starts[word], starts[word + 1] - starts[word], min_n, max_n, bucket, NULL
            )
    bucket_array = np.empty(offsets[words], np.int32)
    cdef const int32_t[::1] buckets = bucket_array
    cdef int32_t* found = <int32_t*>start_of(buckets)
    with nogil:
        for word in range(words):
            hash_word(
                letters + starts[word], starts[word + 1] - starts[word], min_n, max_n, bucket, found + offsets[word]
            )
    return offset_array, bucket_array


def add_rows(const offset_t[::1] offsets, const int32_t[::1] rows, const uint8_t[:, ::1] table, float[:, ::1] sums):
    """Add its rows of the table to each sum, in order. The row -1 adds nothing.

    The table is the bytes of a float32 matrix, since one that is mapped from fastText's file is not aligned.
    """
    cdef int64_t width = sums.shape[1], size = table.shape[1], last = rows.shape[0] - 1, word, at, column, line
    cdef const uint8_t* first = first_row(table)
    cdef const uint8_t* row
    cdef float* total
    cdef float value
    with nogil:
        for word in range(sums.shape[0]):
            total = &sums[word, 0]
            for at in range(offsets[word], offsets[word + 1]):
                if rows[at] < 0:
                    continue
                row = first + max(rows[min(at + AHEAD, last)], 0) * size
                for line in range(size // CACHE_LINE):
                    prefetch(row + line * CACHE_LINE)
                row = first + rows[at] * size
                for column in range(width):
                    memcpy(&value, row + column * sizeof(float), sizeof(float))
                    total[column] += value
