# A hash table that numbers byte strings in the order in which it first sees them. They hold no NUL byte.
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy, strlen

from fastvec._kernels.text.buffer cimport Buffer, append
from fastvec._kernels.domain cimport random_bits, word_t
from fastvec._kernels.simd.primitives cimport prefetch

cdef extern from "<string.h>" nogil:
    size_t strnlen(const char* text, size_t most)

cdef enum:
    INLINE_BYTES = 16
    FIRST_SLOT_BITS = 8
    MAX_WORDS = 0x7FFFFFFE

# A short word is its own key, padded with NULs. A longer one has its hash, behind a NUL, in `low`,
# and in `high` the place of its bytes among `long_words`.
ctypedef struct Key:
    uint64_t low
    uint64_t high

ctypedef struct Token:
    Key key
    const uint8_t* text
    int64_t length

ctypedef struct WordTable:
    uint32_t* slots  # Each holds a word's number plus one, or 0.
    int slot_bits
    int64_t count
    Buffer keys
    Buffer long_words


cdef inline Key key_of(const uint8_t* text, int64_t length) noexcept nogil:
    """Reads up to 16 bytes past the word."""
    cdef const char* masks = b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff" \
        b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
    cdef Key key, mask
    cdef uint64_t piece, digest
    cdef int64_t at
    if length <= INLINE_BYTES:
        memcpy(&key, text, 16)
        memcpy(&mask, masks + 16 - length, 16)
        return Key(key.low & mask.low, key.high & mask.high)
    memcpy(&digest, text + length - 8, 8)
    for at in range(0, length - 8, 8):
        memcpy(&piece, text + at, 8)
        digest = random_bits(digest ^ piece, length)
    return Key(digest << 8, 0)


cdef inline uint64_t slot_of(const WordTable* table, uint64_t low, uint64_t high) noexcept nogil:
    cdef uint64_t mixed = low * 0x9E3779B97F4A7C15ULL + high * 0xC2B2AE3D27D4EB4FULL
    return ((mixed ^ (mixed >> 32)) * 0xBF58476D1CE4E5B9ULL) >> (64 - table.slot_bits)


cdef inline Token prefetched(const WordTable* table, const uint8_t* text, int64_t length) noexcept nogil:
    """Tokens wait in a batch, so that their cache misses in the table overlap."""
    cdef Key key = key_of(text, length)
    prefetch(table.slots + slot_of(table, key.low, key.high))
    return Token(key, text, length)


cdef inline int resize_table(WordTable* table, int slot_bits) except -1 nogil:
    cdef uint32_t* slots = <uint32_t*>calloc(1ULL << slot_bits, sizeof(uint32_t))
    cdef const Key* keys = <Key*>table.keys.data
    cdef uint64_t slot
    cdef int64_t word
    if slots == NULL:
        with gil:
            raise MemoryError
    free(table.slots)
    table.slots, table.slot_bits = slots, slot_bits
    for word in range(table.count):
        slot = slot_of(table, keys[word].low, keys[word].high if keys[word].low & 0xFF else 0)
        while slots[slot]:
            slot = (slot + 1) & ((1ULL << slot_bits) - 1)
        slots[slot] = word + 1
    return 0


cdef inline word_t add_word(
    WordTable* table, uint64_t slot, Key key, const uint8_t* text, int64_t length
) except -1 nogil:
    cdef char* copy
    if table.count == MAX_WORDS:
        with gil:
            raise MemoryError("A corpus can have at most 2,147,483,646 different words.")
    if length > INLINE_BYTES:
        key.high = table.long_words.size
        copy = <char*>append(&table.long_words, length + 1)
        memcpy(copy, text, length)
        copy[length] = 0
    (<Key*>append(&table.keys, sizeof(Key)))[0] = key
    table.count += 1
    table.slots[slot] = table.count
    if 3 * table.count > 1LL << table.slot_bits:
        resize_table(table, table.slot_bits + 1)
    return table.count - 1


cdef inline bint is_long_word(const WordTable* table, int64_t at, const uint8_t* text, int64_t length) noexcept nogil:
    return (
        at + length < table.long_words.size
        and table.long_words.data[at + length] == 0
        and memcmp(table.long_words.data + at, text, length) == 0
    )


cdef inline uint64_t find_slot(const WordTable* table, Key key, const uint8_t* text, int64_t length) noexcept nogil:
    """The word's slot, or the empty one that it would take."""
    cdef uint64_t slot = slot_of(table, key.low, key.high)
    cdef const Key* held
    while table.slots[slot]:
        held = <Key*>table.keys.data + table.slots[slot] - 1
        if held.low == key.low:
            if held.high == key.high if length <= INLINE_BYTES else is_long_word(table, held.high, text, length):
                break
        slot = (slot + 1) & ((1ULL << table.slot_bits) - 1)
    return slot


cdef inline word_t number_word(WordTable* table, Key key, const uint8_t* text, int64_t length) except -1 nogil:
    cdef uint64_t slot = find_slot(table, key, text, length)
    return table.slots[slot] - 1 if table.slots[slot] else add_word(table, slot, key, text, length)


cdef inline const char* word_at(const WordTable* table, int64_t word, int64_t* length) noexcept nogil:
    cdef const Key* key = <Key*>table.keys.data + word
    cdef const char* text = <const char*>key
    if text[0] == 0:
        text = table.long_words.data + key.high
        length[0] = strlen(text)
    else:
        length[0] = strnlen(text, INLINE_BYTES)
    return text


cdef inline void free_table(WordTable* table) noexcept nogil:
    free(table.slots)
    free(table.keys.data)
    free(table.long_words.data)
