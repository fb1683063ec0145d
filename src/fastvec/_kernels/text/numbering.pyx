"""Turns tokens into ids, and counts and renumbers ids."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fastvec._kernels.domain cimport first_row, offset_t, random_bits, word_t

import numpy as np

ctypedef fused count_t:
    int32_t
    int64_t


cdef enum:
    KEY_BYTES = 12
    ID_BITS = 27  # They share 32 bits with a key's size and kind.

# A short string, whole: its first, middle and last four bytes, which may overlap, and their number and kind.
ctypedef struct Key:
    uint64_t low, high


cdef inline uint64_t four_bytes(const uint8_t* place) noexcept:
    cdef uint32_t value
    memcpy(&value, place, 4)
    return value


cdef inline Key key_of(PyObject* token) noexcept:
    """All zero for any other token."""
    if type(<object>token) is not str:
        return Key(0, 0)
    cdef uint64_t kind = PyUnicode_KIND(<object>token), size = kind * PyUnicode_GET_LENGTH(<object>token)
    cdef uint64_t shape = (size << 1 | kind >> 1) << ID_BITS
    cdef const uint8_t* text = <const uint8_t*>PyUnicode_DATA(<object>token)
    if size - 1 >= KEY_BYTES or kind > 2:
        return Key(0, 0)
    if size < 4:
        return Key(text[0] | text[size // 2] << 8 | text[size - 1] << 16, shape)
    return Key(four_bytes(text) | four_bytes(text + size // 2 - 2) << 32, four_bytes(text + size - 4) << 32 | shape)


cdef inline word_t number_of(token, dict numbers) except -1:
    cdef PyObject* known = PyDict_GetItemWithError(numbers, token)
    if known != NULL:
        return <object>known
    numbers[token] = len(numbers)
    return len(numbers) - 1


def number_tokens(list tokens, dict numbers, uint64_t[:, ::1] recent=None):
    """Each token's id in `numbers`, to which new tokens are added with the next ids.

    `recent` starts as zeros, two wide, and keeps the ids of short strings. It saves hashing each new string object.
    """
    ids = np.empty(len(tokens), np.int32)
    cdef word_t[::1] view = ids
    cdef Key* slot
    cdef Key key
    cdef Py_ssize_t at
    for at in range(view.shape[0]):
        token = tokens[at]
        key = Key(0, 0) if recent is None else key_of(<PyObject*>token)
        if not key.high:
            view[at] = number_of(token, numbers)
            continue
        slot = <Key*>first_row(recent) + (random_bits(key.low, key.high) >> 32) * recent.shape[0] // (1ULL << 32)
        if slot.low == key.low and slot.high >> ID_BITS == key.high >> ID_BITS:
            view[at] = slot.high - key.high
        else:
            view[at] = number_of(token, numbers)
            if not view[at] >> ID_BITS:
                slot[0] = Key(key.low, key.high + view[at])
    return ids


def count(const word_t[::1] ids, count_t[::1] counts):
    """Add each id's occurrences to `counts`. Ids outside it are left out."""
    cdef int64_t at
    with nogil:
        for at in range(ids.shape[0]):
            if <uint32_t>ids[at] < counts.shape[0]:
                counts[ids[at]] += 1


def cursors_from_counts(int64_t[:, ::1] counts):
    """Turn each part's counts into where it writes each id in a counting sort. Return each id's offset."""
    starts_array = np.zeros(counts.shape[1] + 1, np.int64)
    cdef int64_t[::1] starts = starts_array
    cdef int64_t total = 0, at, part
    with nogil:
        for at in range(counts.shape[1]):
            for part in range(counts.shape[0]):
                counts[part, at], total = total, total + counts[part, at]
            starts[at + 1] = total
    return starts_array


def mark(const word_t[::1] ids, uint8_t[::1] flags):
    """Set the flag of each id."""
    cdef int64_t at
    with nogil:
        for at in range(ids.shape[0]):
            if <uint32_t>ids[at] < flags.shape[0]:
                flags[ids[at]] = 1


def renumber(word_t[::1] ids, const word_t[::1] new_ids):
    """Replace each id with `new_ids[id]`, or with -1 if it has none."""
    cdef int64_t at
    with nogil:
        for at in range(ids.shape[0]):
            ids[at] = new_ids[ids[at]] if <uint32_t>ids[at] < new_ids.shape[0] else -1


def number_ids(word_t[::1] ids, word_t[::1] places, word_t[::1] order, int64_t seen):
    """Renumber ids by first appearance, after `seen` earlier ones. Return how many there are now.

    `places` has the new number of each old id, or -1, and `order` the old id of each new number.
    """
    cdef int64_t at
    with nogil:
        for at in range(ids.shape[0]):
            if places[ids[at]] < 0:
                places[ids[at]], order[seen] = seen, ids[at]
                seen += 1
            ids[at] = places[ids[at]]
    return seen


def join_phrases(
    const word_t[::1] ids, const offset_t[::1] offsets, const int64_t[::1] starts, const word_t[::1] nexts,
    const word_t[::1] joined,
):
    """Join phrases from the left, by walking a trie whose first nodes are the words.

    After node n may come the rising words nexts[starts[n]:starts[n + 1]]. For each, `joined` has the phrase that it
    ends, or else the complement of the next node. Return the new ids, and where each sentence ends in them.
    """
    cdef int64_t sentences = offsets.shape[0] - 1, sentence, at, end, size = 0, low, span, ahead
    arrays = np.empty(offsets[sentences] - offsets[0], np.int32), np.empty(sentences, np.int64)
    cdef word_t[::1] result = arrays[0]
    cdef offset_t[::1] ends = arrays[1]
    cdef word_t word, node
    with nogil:
        for sentence in range(sentences):
            at, end = offsets[sentence], offsets[sentence + 1]
            while at < end:
                word = node = ids[at]
                at += 1
                for ahead in range(at, end):
                    low, span = starts[node], starts[node + 1] - starts[node]
                    while span > 1:
                        low += span // 2 * (nexts[low + span // 2] <= ids[ahead])
                        span -= span // 2
                    if not span or nexts[low] != ids[ahead]:
                        break
                    if joined[low] >= 0:
                        word, at = joined[low], ahead + 1
                        break
                    node = ~joined[low]
                result[size] = word
                size += 1
            ends[sentence] = size
    return arrays[0][:size], arrays[1]


cdef class SentenceEnds:
    """Turns the scanner's breaks into offsets. A sentence end counts only between two tokens of one document."""

    cdef offset_t tokens, sentences, last, pending

    def settle(self, const offset_t[::1] breaks, offset_t tokens):
        """Take the breaks among the next tokens. Return the new offsets of sentences and of documents, after a 0."""
        arrays = np.empty(breaks.shape[0] + 2, np.int64), np.empty(breaks.shape[0] + 1, np.int64)
        cdef offset_t[::1] offsets = arrays[0], documents = arrays[1]
        cdef offset_t at, offset, ends = 1, document_ends = 1
        offsets[0], documents[0] = 0, 0
        for at in range(breaks.shape[0]):
            offset = self.tokens + (breaks[at] >> 1)
            if self.last < self.pending < offset:
                offsets[ends] = self.last = self.pending
                ends += 1
            self.pending = offset
            if breaks[at] & 1:
                offsets[ends] = self.last = offset
                ends += 1
                documents[document_ends] = self.sentences + ends - 1
                document_ends += 1
        self.tokens += tokens
        self.sentences += ends - 1
        return arrays[0][:ends], arrays[1][:document_ends]


def prefix_keys(list words):
    """For each string, a number that rises with its first eight characters. Anything else gets 0."""
    keys = np.zeros(len(words), np.uint64)
    cdef uint64_t[::1] view = keys
    cdef Py_ssize_t at, place
    cdef uint64_t code
    cdef str word
    for at in range(view.shape[0]):
        if type(words[at]) is str:
            word = words[at]
            for place in range(min(len(word), 8)):
                code = min(<uint32_t><Py_UCS4>word[place], 255)
                view[at] |= code << 56 - 8 * place
                if code == 255:
                    break
    return keys
