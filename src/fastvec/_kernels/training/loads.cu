// How often a span of text updates each row.

extern "C" __global__ void count_words(const word_t* words, offset_t size, float* counts) {
    offset_t at = thread_number();
    if (at < size) atomicAdd(counts + words[at], 1);
}

// Add each word's load to the inner nodes on its path.
extern "C" __global__ void add_to_paths(
    const float* loads, offset_t words, const word_t* paths, const unsigned char* lengths, offset_t depth, float* nodes
) {
    offset_t word = thread_number();
    if (word >= words || !loads[word]) return;
    for (int at = 0; at < lengths[word]; at++) atomicAdd(nodes + paths[word * depth + at], loads[word]);
}

// Add each word's load to the rows that it is composed of.
extern "C" __global__ void add_to_parts(
    const float* loads, offset_t words, const offset_t* offsets, const word_t* parts, float* rows
) {
    offset_t word = thread_number();
    if (word >= words || !loads[word]) return;
    for (offset_t at = offsets[word]; at < offsets[word + 1]; at++) atomicAdd(rows + parts[at], loads[word]);
}
