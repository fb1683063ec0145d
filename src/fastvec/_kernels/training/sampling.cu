// The random choices of word2vec, with one thread for each. They are the same draws as those of sampling.pyx.

// SplitMix64 at any point of its stream.
__device__ inline bits_t random_bits(bits_t seed, bits_t counter) {
    bits_t bits = seed + counter * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
}

// For an id of the corpus: the model's id of that word, and its chance to stay, of 2 ** 31.
struct Entry {
    word_t word;
    unsigned chance;
};

// Set stays[i] to 1 if the token at position origin + i survives subsampling. The entry `unknown` has no chance.
extern "C" __global__ void subsample(
    const word_t* ids, offset_t size, offset_t origin, const Entry* entries, offset_t unknown, bits_t seed,
    offset_t* stays
) {
    offset_t at = thread_number();
    if (at >= size) return;
    stays[at] = random_bits(seed, origin + at) >> 33 < entries[min((offset_t)(unsigned)ids[at], unknown)].chance;
}

// List the tokens that stay, and how far each one's window reaches. places[i] counts those that stay before token i.
extern "C" __global__ void plan_windows(
    const word_t* ids, offset_t size, offset_t origin, const Entry* entries, const offset_t* places,
    const offset_t* offsets, offset_t sentences, offset_t window, bool shrink, bits_t seed, word_t* words, int2* reach
) {
    offset_t at = thread_number();
    if (at >= size || places[at] == places[at + 1]) return;
    offset_t place = places[at], sentence = count_below(offsets, sentences, at + 1) - 1;
    offset_t drawn = shrink ? 1 + ((random_bits(seed, origin + at) & 0xFFFFFFFF) * window >> 32) : window;
    words[place] = entries[ids[at]].word;
    reach[place].x = min(drawn, place - places[offsets[sentence]]);
    reach[place].y = min(drawn, places[offsets[sentence + 1]] - 1 - place);
}

// A window is trained in blocks of at most `block_inputs` words, and each block takes a set of noise.
extern "C" __global__ void count_blocks(const int2* reach, offset_t size, offset_t block_inputs, offset_t* counts) {
    offset_t at = thread_number();
    if (at < size) counts[at] = ((offset_t)reach[at].x + reach[at].y + block_inputs - 1) / block_inputs;
}

// Slot i of the alias table gives i with the chance x (of 2 ** 32), and otherwise y.
extern "C" __global__ void draw_noise(const uint2* table, offset_t slots, bits_t seed, word_t* noise, offset_t size) {
    offset_t at = thread_number();
    if (at >= size) return;
    bits_t bits = random_bits(seed, at), slot = (bits >> 32) * slots >> 32;
    noise[at] = (unsigned)bits < table[slot].x ? slot : table[slot].y;
}
