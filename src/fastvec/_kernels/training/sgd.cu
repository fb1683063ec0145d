// Trains word2vec on planned windows. Each team takes one stretch of them, and all add to the same weights.
//
// Besides what blockstep.cuh needs, the Python side defines SKIP_GRAM, CBOW_MEAN, TREE, NEGATIVE, BLOCK_INPUTS and
// RESIDENT_TEAMS.

constexpr int INPUTS = SKIP_GRAM ? BLOCK_INPUTS : 1;

struct Window {
    const word_t* centre;
    int left, size;

    __device__ word_t context(int at) const { return __ldg(centre + at - left + (at >= left)); }
};

struct Trainer {
    Inputs inputs;
    Matrix nodes, outputs;
    const word_t* paths;
    const unsigned char* lengths;
    const bits_t* codes;
    offset_t depth;
    const word_t* noise;  // The next set.
    float rate;
    Loss loss;

    // Have the first `count` rows predict a word by its path, and add up their errors.
    __device__ void follow_path(word_t word, const float4 (&rows)[INPUTS], float4 (&errors)[INPUTS], int count) {
        const word_t* path = paths + word * depth;
        int length = __ldg(lengths + word);
        bits_t code = __ldg(codes + word);
        for (int start = 0; start < length; start += TILE) {
            Tile tile;
#pragma unroll
            for (int o = 0; o < TILE; o++) tile.rows[o] = start + o < length ? __ldg(path + start + o) : -1;
            tile.labels = code >> start;
            block_step(rows, errors, count, nodes, COPIED_NODES, tile, rate, loss);
        }
    }

    // The same by telling the word from the next set of noise.
    __device__ void tell_from_noise(word_t word, const float4 (&rows)[INPUTS], float4 (&errors)[INPUTS], int count) {
#pragma unroll 1
        for (int start = -1; start < NEGATIVE; start += TILE) {  // The word itself stands at -1.
            Tile tile;
#pragma unroll
            for (int o = 0; o < TILE; o++) {
                word_t drawn = 0 <= start + o && start + o < NEGATIVE ? __ldg(noise + start + o) : word;
                tile.rows[o] = drawn != word || start + o < 0 ? drawn : -1;
            }
            tile.labels = start < 0;
            block_step(rows, errors, count, outputs, 0, tile, rate, loss);
        }
        noise += NEGATIVE;
    }

    template <bool BY_PATH>
    __device__ void skip_gram_block(Window window, int first, int count) {
        float4 rows[INPUTS], errors[INPUTS] = {};
        word_t words[INPUTS];
#pragma unroll
        for (int i = 0; i < INPUTS; i++) {
            words[i] = window.context(first + min(i, count - 1));
            rows[i] = i < count ? inputs.load(words[i]) : zeros();
        }
        if (BY_PATH) follow_path(*window.centre, rows, errors, count);
        else tell_from_noise(*window.centre, rows, errors, count);
#pragma unroll
        for (int i = 0; i < INPUTS; i++) {
            if (i < count) inputs.add(words[i], errors[i]);
        }
    }

    __device__ void skip_gram(Window window) {
        for (int first = 0, blocks = (window.size - 1) / INPUTS + 1; blocks; blocks--) {
            int count = (window.size - first - 1) / blocks + 1;
            if (TREE) skip_gram_block<true>(window, first, count);
            if (NEGATIVE) skip_gram_block<false>(window, first, count);
            first += count;
        }
    }

    __device__ void cbow(Window window) {
        float4 hidden[INPUTS] = {}, error[INPUTS] = {};
#pragma unroll 4
        for (int at = 0; at < window.size; at++) hidden[0] = plus_scaled(hidden[0], 1, inputs.load(window.context(at)));
        if (CBOW_MEAN) hidden[0] = scaled(1.0f / window.size, hidden[0]);
        if (TREE) follow_path(*window.centre, hidden, error, 1);
        if (NEGATIVE) tell_from_noise(*window.centre, hidden, error, 1);
        if (!CBOW_MEAN) error[0] = scaled(1.0f / window.size, error[0]);
#pragma unroll 4
        for (int at = 0; at < window.size; at++) inputs.add(window.context(at), error[0]);
    }
};

// Train on the windows around `centres[:size]`. blocks[i] counts the blocks, and so the sets of noise, before window i.
// Add the loss and the numbers of predictions and of binary decisions to `totals`.
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_TEAMS) train(
    float4* inputs, float4* nodes, float4* outputs, const float* input_shares, const float* node_shares,
    const float* output_shares, const offset_t* part_offsets, const word_t* parts, const float* lockf,
    const word_t* paths, const unsigned char* lengths, const bits_t* codes, offset_t depth, const word_t* centres,
    const int2* reach, const offset_t* blocks, offset_t size, const word_t* noise, offset_t merge_period,
    offset_t copied_inputs, double first_rate, double last_rate, double* totals
) {
    offset_t first = count_below(blocks, size, blocks[size] * blockIdx.x / gridDim.x);
    int count = count_below(blocks, size, blocks[size] * (blockIdx.x + 1) / gridDim.x) - first;
    Trainer trainer = {
        {{inputs, input_shares}, part_offsets, parts, lockf}, {nodes, node_shares}, {outputs, output_shares},
        paths, lengths, codes, depth, noise + blocks[first] * NEGATIVE,
    };
    centres += first, reach += first;
    float slope = (last_rate - first_rate) / max(count, 1);
    int ring = COPIED_INPUTS ? copied_inputs : 0, ahead = ring / 2, slot = 0, unmerged = 0;
    double total = 0, terms = 0, predictions = 0;
    copy_top_nodes(trainer.nodes);
    for (int at = -ahead; at <= count + ahead; at++) {  // The ring fills before the first window, and empties after.
        if (ring) {
            trainer.inputs.release(slot);
            if (at + ahead < count) trainer.inputs.copy(slot, __ldg(centres + at + ahead));
            slot = slot + 1 < ring ? slot + 1 : 0;
        }
        int2 sides = 0 <= at && at < count ? __ldg(reach + at) : make_int2(0, 0);
        Window window = {centres + at, sides.x, sides.x + sides.y};
        if (!window.size) continue;
        trainer.rate = (float)first_rate + slope * at;
        if (SKIP_GRAM) trainer.skip_gram(window);
        else trainer.cbow(window);
        total += trainer.loss.total, terms += trainer.loss.terms, predictions += SKIP_GRAM ? window.size : 1;
        trainer.loss = {};
        if (++unmerged < merge_period) continue;
        merge_top_nodes(trainer.nodes);
        copy_top_nodes(trainer.nodes);
        unmerged = 0;
    }
    merge_top_nodes(trainer.nodes);
    total = warp_sum(total), terms = warp_sum(terms);
    if (threadIdx.x == 0) {
        atomicAdd(totals, total);
        atomicAdd(totals + 1, predictions);
        atomicAdd(totals + 2, terms);
    }
}
