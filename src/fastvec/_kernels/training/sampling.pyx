"""The random choices of word2vec: which tokens stay, how far each window reaches, and the noise words."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastvec._kernels.domain cimport offset_t, random_bits, skip_draws, span_at, word_t

# For an id of the corpus: the model's id of that word, and its chance to stay, of 2 ** 31.
ctypedef struct Entry:
    word_t word
    uint32_t chance

ctypedef struct Text:
    const word_t* ids
    const Entry* entries
    uint32_t unknown  # The last entry, whose chance is 0.
    uint64_t seed


cdef inline const Entry* entry_at(const Text* text, offset_t position) noexcept nogil:
    return text.entries + min(<uint32_t>text.ids[position], text.unknown)


cdef inline offset_t margin(
    const Text* text, offset_t position, offset_t limit, int direction, int64_t window, int64_t* found
) noexcept nogil:
    """Walk towards `limit` until `window` tokens have stayed, and return the position after the last one seen."""
    found[0] = 0
    while position != limit and found[0] < window:
        found[0] += random_bits(text.seed, position) >> 33 < entry_at(text, position).chance
        position += direction
    return position


def plan_windows(part, offset_t start, offset_t stop, const uint32_t[:, ::1] entries, settings, uint64_t seed):
    """Subsample the positions from `start` to `stop`, with as much text on each side as their windows can reach.

    Return the words, how far the window of each reaches left and right, the range of words that are centres, the first
    sentence, and how many words each sentence has from that one on.
    A token's fate depends on the seed and its position alone, so neighbouring ranges agree on their overlap.
    """
    cdef const word_t[::1] ids = part.ids
    cdef const offset_t[::1] offsets = part.offsets
    cdef int64_t origin = part.origin, window = settings.window
    cdef bint shrink = settings.shrink_windows
    start, stop, seed = start - origin, stop - origin, skip_draws(seed, origin)
    cdef Text text = Text(&ids[0], <const Entry*>&entries[0, 0], entries.shape[0] - 1, seed)
    cdef offset_t sentences = offsets.shape[0] - 1, sentence, position, end, limit
    cdef int64_t before, after, count = 0, opening, at
    cdef const Entry* entry
    cdef uint64_t bits
    with nogil:
        sentence = span_at(&offsets[0], sentences, start)
        limit = min(max(offsets[span_at(&offsets[0], sentences, stop - 1) + 1], stop), ids.shape[0])
        position = margin(&text, start - 1, min(max(offsets[sentence], 0), start) - 1, -1, window, &before) + 1
        limit = margin(&text, stop, limit, 1, window, &after)
    cdef int64_t room = before + stop - start + after + 1
    words_array, reach_array = np.empty(room, np.int32), np.empty((room, 2), np.int32)
    cdef word_t[::1] words = words_array
    cdef int32_t[:, ::1] reach = reach_array
    cdef offset_t first_sentence = sentence
    sizes_array = np.zeros(max(span_at(&offsets[0], sentences, limit - 1) + 1 - sentence, 0), np.int64)
    cdef int64_t[::1] sizes = sizes_array
    with nogil:
        while position < limit and sentence - first_sentence < sizes.shape[0]:
            sentence += 1
            opening, end = count, min(offsets[sentence], limit)
            while position < end and count < room:
                bits, entry = random_bits(seed, position), entry_at(&text, position)
                words[count] = entry.word
                reach[count, 0] = 1 + ((bits & 0xFFFFFFFFU) * window >> 32) if shrink else window
                count += bits >> 33 < entry.chance
                position += 1
            sizes[sentence - 1 - first_sentence] = count - opening
            for at in range(opening, count):
                reach[at, 1] = min(reach[at, 0], count - 1 - at)
                reach[at, 0] = min(reach[at, 0], at - opening)
    return words_array[:count], reach_array[:count], before, count - after, first_sentence, sizes_array


def alias_table(const double[::1] probabilities):
    """Walker's table, by Vose's method: slot i gives i with its chance (of 2 ** 32), and otherwise its alias."""
    cdef int64_t size = probabilities.shape[0], word, large, small_count = 0, large_start = size
    table_array = np.empty((size, 2), np.uint32)
    cdef uint32_t[:, ::1] table = table_array
    cdef double[::1] mass = np.multiply(probabilities, size)
    cdef int64_t[::1] stacks = np.empty(size, np.int64)  # Underfull slots from the front, the others from the back.
    with nogil:
        for word in range(size):
            table[word, 0], table[word, 1] = 0, word
            if mass[word] < 1:
                stacks[small_count] = word
                small_count += 1
            else:
                large_start -= 1
                stacks[large_start] = word
        while small_count and large_start < size:
            small_count -= 1
            word, large = stacks[small_count], stacks[large_start]
            table[word, 0], table[word, 1] = <uint32_t>(mass[word] * 4294967296.0), large
            mass[large] = (mass[large] + mass[word]) - 1
            if mass[large] < 1:
                large_start += 1
                stacks[small_count] = large
                small_count += 1
    return table_array


def draw_noise(const uint32_t[:, ::1] table, int64_t sets, int64_t size, int64_t distance, int64_t uses, uint64_t seed):
    """Sets of noise words. Each set comes `uses` times, `distance` sets apart."""
    noise_array = np.empty((sets, size), np.int32)
    cdef word_t[::1] noise = noise_array.reshape(-1)
    cdef int64_t at, start = 0, fresh = distance * size, total = sets * size
    cdef uint64_t bits, slot
    cdef uint32_t alias
    with nogil:
        while start < total:
            for at in range(start, min(start + fresh, total)):
                bits = random_bits(seed, at)
                slot = (bits >> 32) * table.shape[0] >> 32
                alias = table[slot, 1]
                noise[at] = alias ^ (alias ^ slot) & -<uint32_t>(<uint32_t>bits < table[slot, 0])
            for at in range(start + fresh, min(start + uses * fresh, total)):
                noise[at] = noise[at - fresh]
            start += uses * fresh
    return noise_array


def uniform(int64_t size, uint64_t seed):
    """Numbers between -1 and 1. Seeding NumPy's generator takes longer than inferring a short document's vector."""
    values = np.empty(size, np.float32)
    cdef float[::1] view = values
    cdef int64_t at
    for at in range(size):
        view[at] = <int32_t>random_bits(~seed, at) / 2147483648.0
    return values


def shuffled(int64_t size, int64_t start, int64_t stop, uint64_t seed):
    """A part of a random order of range(size): a Feistel network, applied until its result is in range."""
    order_array = np.empty(stop - start, np.int64)
    cdef int64_t[::1] order = order_array
    cdef int bits = max(int(size - 1).bit_length(), 2), low_bits = bits // 2, turn
    cdef uint64_t value, low, high
    cdef int64_t at
    with nogil:
        for at in range(start, stop):
            value = at
            while True:
                low, high = value & ((1ULL << low_bits) - 1), value >> low_bits
                for turn in range(2):
                    low ^= random_bits(seed + turn, high) >> 64 - low_bits
                    high ^= random_bits(~seed + turn, low) >> 64 - (bits - low_bits)
                value = high << low_bits | low
                if value < <uint64_t>size:
                    break
            order[at - start] = value
    return order_array
