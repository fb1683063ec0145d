"""Cuts UTF-8 into tokens and numbers them. Python says what role each character has.

`cut` walks a copy of the block that ends in NULs, so that no loop needs a bounds check. The tokens that it finds wait
in a batch while their slots of the hash table are fetched, and `number_batch` then gives them their ids. Each thread
has a `Scanner` with its own ids, and one `Lexicon` turns those into the corpus's.
"""

import numpy as np

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.unicode cimport PyUnicode_AsUTF8String, PyUnicode_DATA, PyUnicode_GET_LENGTH
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset, strlen

from fastvec._kernels.text.buffer cimport Buffer, append, copy_as_line, reserve
from fastvec._kernels.domain cimport offset_t, word_t
from fastvec._kernels.simd.primitives cimport byte_ranges, leading_bytes_in, set_byte_range
from fastvec._kernels.text.utf8 cimport INVALID, Character, decode
from fastvec._kernels.text.wordtable cimport (
    FIRST_SLOT_BITS, Token, WordTable, prefetched, find_slot, free_table, key_of, number_word, resize_table, word_at
)

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cpdef enum Role:
    UNSEEN = 0
    SPACE = 1
    GAP = 2  # Separates tokens, but is no space.
    WORD = 3  # A run of these is a token.
    MARK = 4  # Continues a token, and never starts one.
    SINGLE = 5  # A token of its own, with its marks.
    JOINER = 8  # Added to GAP or SINGLE: part of the word when it stands between two WORD characters.

cdef enum:
    BATCH = 64
    PADDING = 32

ROLE_COUNT = INVALID + 1


cdef inline int marker_length(const uint8_t* at) noexcept nogil:
    """The length of <unk>, <s> or </s>, in either case, if one starts here."""
    if at[1] | 0x20 == c"u" and at[2] | 0x20 == c"n" and at[3] | 0x20 == c"k" and at[4] == c">":
        return 5
    if at[1] | 0x20 == c"s" and at[2] == c">":
        return 3
    return 4 if at[1] == c"/" and at[2] | 0x20 == c"s" and at[3] == c">" else 0


cdef inline void copy_lowering_ascii(uint8_t* target, const uint8_t* source, int64_t size) noexcept nogil:
    cdef int64_t at
    for at in range(size):
        target[at] = source[at] + 32 * (<uint8_t>(source[at] - 65) < 26)


cdef object to_array(const Buffer* buffer, dtype):
    return np.frombuffer(PyByteArray_FromStringAndSize(buffer.data, buffer.size), dtype)


def as_lines(list texts):
    """The strings in UTF-8, a line each, with spaces for their own line breaks and NULs."""
    cdef Buffer lines = Buffer(NULL, 0, 0)
    cdef const uint8_t* source
    cdef int64_t size
    try:
        for text in texts:
            if not isinstance(text, str):
                raise TypeError
            if PyUnicode_IS_ASCII(text):
                source, size = <uint8_t*>PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text)
            else:
                encoded = PyUnicode_AsUTF8String(text)
                source, size = encoded, len(encoded)
            copy_as_line(<uint8_t*>append(&lines, size + 1), source, size)
        return lines.data[:lines.size]
    finally:
        free(lines.data)


cdef bytes respelled(bytes words, respell):
    """The words outside ASCII go through `respell` in one call, since a call for each would cost more than its work."""
    cdef list listed = words.split(b"\0")
    cdef list places = [at for at in range(len(listed)) if not listed[at].isascii()]
    spellings = respell(b"\0".join([listed[at] for at in places]).decode()).encode().split(b"\0")
    for at, spelling in zip(places, spellings):
        listed[at] = spelling
    return b"\0".join(listed)


cdef class Lexicon:
    """Words, numbered by first appearance: those of one scanner, or of all of them together."""

    cdef WordTable table

    def __cinit__(self):
        resize_table(&self.table, FIRST_SLOT_BITS)

    def __dealloc__(self):
        free_table(&self.table)

    def __len__(self):
        return self.table.count

    def number(self, bytes words, respell):
        """The ids of a scanner's new words. Those outside ASCII go through `respell`, unless that is None."""
        if respell is not None and not words.isascii():
            words = respelled(words, respell)
        ids = np.empty(words.count(0), np.int32)
        words += bytes(PADDING)
        cdef word_t[::1] view = ids
        cdef const uint8_t* text = words
        cdef Token batch[BATCH]
        cdef int64_t done = 0, count, at, length
        with nogil:
            while done < view.shape[0]:
                count = min(BATCH, view.shape[0] - done)
                for at in range(count):
                    length = strlen(<const char*>text)
                    batch[at] = prefetched(&self.table, text, length)
                    text += length + 1
                for at in range(count):
                    view[done + at] = number_word(&self.table, batch[at].key, batch[at].text, batch[at].length)
                done += count
        return ids

    def words(self):
        cdef int64_t word, length
        cdef const char* text
        words = []
        for word in range(self.table.count):
            text = word_at(&self.table, word, &length)
            words.append(text[:length].decode("utf-8"))
        return words


cdef class Scanner(Lexicon):
    """One thread's tokeniser. Its numbers for words hold from one block of text to the next."""

    cdef object role_of, shared_roles
    cdef bint lowercase, split_sentences, keep_markers
    cdef byte_ranges plain  # ASCII whose role is WORD, to be skipped 16 bytes at a time.
    cdef uint8_t* roles
    cdef const WordTable* first_table  # The trunk's, if there is one.
    cdef Scanner trunk
    cdef bint numbers_others
    cdef Buffer text, ids, breaks
    cdef Token batch[BATCH]
    cdef int waiting

    def __cinit__(self):
        self.first_table = &self.table

    def __init__(self, role_of, uint8_t[::1] roles, bint lowercase, bint split_sentences, bint keep_markers):
        """`roles` holds the answers of `role_of` for ROLE_COUNT characters, and scanners may share it."""
        self.role_of, self.shared_roles, self.roles = role_of, roles, &roles[0]
        self.lowercase, self.split_sentences, self.keep_markers = lowercase, split_sentences, keep_markers
        self.roles[INVALID] = GAP
        if role_of("!") == WORD:
            set_byte_range(&self.plain, 0, c"!", c"~")
        elif role_of("a") == WORD:
            set_byte_range(&self.plain, 0, c"0", c"9")
            set_byte_range(&self.plain, 1, c"A", c"Z")
            set_byte_range(&self.plain, 2, c"a", c"z")

    def branch(self, bint numbers_others):
        """A scanner that starts from this one's words, which must not change any more.

        Its own words' numbers follow those. Without `numbers_others`, they all get the first such number.
        """
        cdef Scanner branch = Scanner.__new__(Scanner)
        branch.role_of, branch.shared_roles, branch.roles = self.role_of, self.shared_roles, self.roles
        branch.lowercase, branch.split_sentences = self.lowercase, self.split_sentences
        branch.keep_markers, branch.plain = self.keep_markers, self.plain
        branch.trunk, branch.first_table, branch.numbers_others = self, &self.table, numbers_others
        return branch

    def __dealloc__(self):
        free(self.text.data)
        free(self.ids.data)
        free(self.breaks.data)

    def scan(self, bytes block not None):
        """Return the block's ids, its breaks, the words that are new, and where its first bad byte is, or -1.

        A break is twice the number of tokens before it, plus one if it ends a line and not just a sentence.
        The new words are in UTF-8, each with a NUL after it.
        """
        cdef int64_t size = len(block), known = self.table.count, stopped, word, length
        cdef const uint8_t* source = block
        cdef const char* spelling
        with nogil:
            reserve(&self.text, size + PADDING)
            if self.lowercase:
                copy_lowering_ascii(<uint8_t*>self.text.data, source, size)
            else:
                memcpy(self.text.data, source, size)
            memset(self.text.data + size, 0, PADDING)
            self.ids.size = self.breaks.size = 0
            stopped = cut(self, <uint8_t*>self.text.data) - <uint8_t*>self.text.data
            number_batch(self)
            self.text.size = 0
            for word in range(known, self.table.count):
                spelling = word_at(&self.table, word, &length)
                memcpy(append(&self.text, length + 1), spelling, length)
                self.text.data[self.text.size - 1] = 0
        new_words = self.text.data[:self.text.size]
        ids, breaks = to_array(&self.ids, np.int32), to_array(&self.breaks, np.int64)
        return ids, breaks, new_words, stopped if stopped < size else -1


cdef inline int role(Scanner self, int32_t code) except -1 nogil:
    if self.roles[code] == UNSEEN:
        with gil:
            self.roles[code] = self.role_of(chr(code))
    return self.roles[code]


cdef inline word_t number_in_branch(Scanner self, const Token* token) except -1 nogil:
    cdef const WordTable* trunk = self.first_table
    cdef word_t held = trunk.slots[find_slot(trunk, token.key, token.text, token.length)]
    if held:
        return held - 1
    return trunk.count + (number_word(&self.table, token.key, token.text, token.length) if self.numbers_others else 0)


cdef int number_batch(Scanner self) except -1 nogil:
    cdef word_t* ids
    cdef int i
    if self.waiting:
        ids = <word_t*>append(&self.ids, self.waiting * sizeof(word_t))
        if self.first_table == &self.table:
            for i in range(self.waiting):
                ids[i] = number_word(&self.table, self.batch[i].key, self.batch[i].text, self.batch[i].length)
        else:
            for i in range(self.waiting):
                ids[i] = number_in_branch(self, self.batch + i)
        self.waiting = 0
    return 0


cdef inline int emit(Scanner self, const uint8_t* text, int64_t length) except -1 nogil:
    self.batch[self.waiting] = prefetched(self.first_table, text, length)
    self.waiting += 1
    return number_batch(self) if self.waiting == BATCH else 0


cdef inline int add_break(Scanner self, bint ends_line) except -1 nogil:
    cdef offset_t tokens = self.ids.size // sizeof(word_t) + self.waiting
    (<offset_t*>append(&self.breaks, sizeof(offset_t)))[0] = 2 * tokens + ends_line
    return 0


cdef inline const uint8_t* end_of_word(Scanner self, const uint8_t* at) except NULL nogil:
    cdef Character character
    cdef int found
    while True:
        character = decode(at)
        found = role(self, character.code)
        if found != WORD and found != MARK:
            if not (found & JOINER and role(self, decode(at + character.size).code) == WORD):
                return at
        at += character.size


cdef inline const uint8_t* end_of_marks(Scanner self, const uint8_t* at) except NULL nogil:
    cdef Character character = decode(at)
    while role(self, character.code) == MARK:
        at += character.size
        character = decode(at)
    return at


cdef inline int ends_sentence(Scanner self, const uint8_t* start, const uint8_t* end) except -1 nogil:
    cdef int32_t last = (end - 1)[0]
    if last == c"." or last == c"!" or last == c"?":
        return role(self, decode(end).code) == SPACE
    last = decode(end - 3).code if end - start >= 3 else 0
    return last == 0x3002 or last == 0xFF01 or last == 0xFF1F


cdef const uint8_t* cut(Scanner self, const uint8_t* at) except NULL nogil:
    """Emit tokens and breaks up to the first invalid byte, and return its place."""
    cdef const uint8_t* end
    cdef Character character
    cdef int found, plain, length
    while True:
        plain, length = leading_bytes_in(at, &self.plain, False), leading_bytes_in(at, &self.plain, True)
        # Bytes that were a token before are one again, so only a new word's characters need a look.
        if length and at[length] == c" " and not self.split_sentences:
            if length == plain or self.first_table.slots[find_slot(self.first_table, key_of(at, length), at, length)]:
                emit(self, at, length)
                at += length + 1
                continue

        character = decode(at)
        if character.code == INVALID:
            return at
        found = role(self, character.code) & ~JOINER
        end = at + character.size
        if found == WORD:
            end = end_of_word(self, at + plain)
            emit(self, at, end - at)
        elif character.code == c"\n" or character.code == c"\r":
            end += character.code == c"\r" and end[0] == c"\n"
            add_break(self, True)
        elif character.code == c"<" and self.keep_markers and marker_length(at):
            end = at + marker_length(at)
            emit(self, at, end - at)
        elif found == SINGLE:
            end = end_of_marks(self, end)
            emit(self, at, end - at)
        if self.split_sentences and ends_sentence(self, at, end):
            add_break(self, False)
        at = end + (end[0] == c" ")
