"""Lays a corpus out as flat text for counting, and indexes where each word stands in it.

Flat text is an array of word ids in which END closes every sentence, so that a walk needs no offsets.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t

from fastvec._kernels.domain cimport offset_t, start_of, word_t
from fastvec._kernels.simd.primitives cimport prefetch_to_write

# What a corpus's id can become, other than a word.
cpdef enum Mark:
    END = -1  # Nothing reaches across it.
    DROP = -2  # Its neighbours close over it.
    OPEN = -3  # The literal start and end of a sentence, in a language model.
    CLOSE = -4


cdef inline word_t new_id(const word_t* new_ids, uint32_t count, word_t word, word_t other) noexcept nogil:
    return new_ids[word] if <uint32_t>word < count else other


def flatten(const word_t[::1] ids, const offset_t[::1] offsets, const word_t[::1] new_ids, word_t other):
    """Return the flat text of these sentences, which starts with END too, and the sentences' offsets in it.

    An id past `new_ids` becomes `other`.
    """
    cdef int64_t sentences = offsets.shape[0] - 1, sentence, at, size = 1
    arrays = np.empty(offsets[sentences] - offsets[0] + sentences + 1, np.int32), np.empty(sentences + 1, np.int64)
    cdef word_t[::1] text = arrays[0]
    cdef offset_t[::1] starts = arrays[1]
    cdef const word_t* known = start_of(new_ids)
    cdef word_t word
    with nogil:
        text[0], starts[0] = END, 1
        for sentence in range(sentences):
            for at in range(offsets[sentence], offsets[sentence + 1]):
                word = new_id(known, new_ids.shape[0], ids[at], other)
                text[size] = word
                size += word != DROP
            text[size] = END
            size += 1
            starts[sentence + 1] = size
    return arrays[0][:size], arrays[1]


def flatten_marked(
    const word_t[::1] ids, const offset_t[::1] offsets, const word_t[::1] new_ids, word_t unknown, word_t opening,
    word_t closing,
):
    """As `flatten`, with each sentence between the words `opening` and `closing`.

    OPEN and CLOSE start and end a sentence where they stand, and are not doubled at the edges of a line.
    """
    cdef int64_t sentences = offsets.shape[0] - 1, sentence, at, size = 1, room = 1 + 3 * sentences
    cdef const word_t* known = start_of(new_ids)
    cdef word_t word
    cdef bint is_open
    with nogil:
        for at in range(offsets[0], offsets[sentences]):
            room += 4 if new_id(known, new_ids.shape[0], ids[at], unknown) < 0 else 1
    arrays = np.empty(room, np.int32), np.empty(sentences + 1, np.int64)
    cdef word_t[::1] text = arrays[0]
    cdef offset_t[::1] starts = arrays[1]
    with nogil:
        text[0], starts[0] = END, 1
        for sentence in range(sentences):
            text[size], is_open = opening, True
            size += 1
            for at in range(offsets[sentence], offsets[sentence + 1]):
                word = new_id(known, new_ids.shape[0], ids[at], unknown)
                if is_open and (word == CLOSE or (word == OPEN and text[size - 1] != opening)):
                    text[size], text[size + 1], is_open = closing, END, False
                    size += 2
                if not is_open and word != CLOSE:
                    text[size], is_open = opening, True
                    size += 1
                if word >= 0:
                    text[size] = word
                    size += 1
            if is_open:
                text[size], text[size + 1] = closing, END
                size += 2
            starts[sentence + 1] = size
    return arrays[0][:size], arrays[1]


def place(const word_t[::1] text, int64_t start, int64_t stop, int64_t[::1] cursors, int32_t[::1] positions):
    """One part of a counting sort: write each position in text[start:stop] at its word's cursor."""
    cdef int64_t at
    cdef word_t word
    with nogil:
        for at in range(start, stop):
            word = text[min(at + 24, stop - 1)]
            prefetch_to_write(&positions[0] + cursors[max(word, 0)])
            word = text[at]
            if word >= 0:
                positions[cursors[word]] = at
                cursors[word] += 1


def gather(const word_t[::1] ids, const offset_t[::1] offsets, const word_t[::1] picks):
    """Join the spans ids[offsets[pick]:offsets[pick + 1]]. Return them, and their offsets."""
    cdef int64_t at, place, size = 0
    starts_array = np.zeros(picks.shape[0] + 1, np.int64)
    cdef offset_t[::1] starts = starts_array
    with nogil:
        for at in range(picks.shape[0]):
            starts[at + 1] = starts[at] + offsets[picks[at] + 1] - offsets[picks[at]]
    joined_array = np.empty(starts[picks.shape[0]], np.int32)
    cdef word_t[::1] joined = joined_array
    with nogil:
        for at in range(picks.shape[0]):
            for place in range(offsets[picks[at]], offsets[picks[at] + 1]):
                joined[size] = ids[place]
                size += 1
    return joined_array, starts_array
