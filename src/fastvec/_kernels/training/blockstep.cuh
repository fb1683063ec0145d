// The one update step of word2vec, as in blockstep.pxd: a few input rows against some labelled output rows.
//
// The threads of a team meet only to add up scores. Besides what hotrows.cuh needs, the Python side defines THREADS and
// TILE (the output rows held at a time, at most 8).

constexpr int TILE_SLOTS = 8;

// Some rows of a matrix to score against. Bit i of `labels` is the label of row i. A row of -1 is no row.
struct Tile {
    word_t rows[TILE];
    unsigned labels;
};

// What one thread has seen.
struct Loss {
    float total;
    int terms;
};

// Sum each of COUNT values over the team. A thread gets the sum of value number lane * COUNT / WARP.
// Lanes trade half of their values at each step, so that all the sums take few more exchanges than there are values.
template <int COUNT>
__device__ inline float team_sums(float (&values)[COUNT]) {
    int lane = threadIdx.x % WARP;
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2) {
        int half = COUNT * distance / WARP;
        bool is_upper = lane & distance;
#pragma unroll
        for (int at = 0; at < COUNT / 2; at++) {
            if (at >= half) break;
            float kept = is_upper ? values[at + half] : values[at], given = is_upper ? values[at] : values[at + half];
            values[at] = kept + __shfl_xor_sync(ALL_LANES, given, distance);
        }
        if (!half) values[0] += __shfl_xor_sync(ALL_LANES, values[0], distance);
    }
    if (THREADS == WARP) return values[0];

    __shared__ float parts[THREADS];
    float sum = 0;
    __syncthreads();
    parts[threadIdx.x] = values[0];
    __syncthreads();
    for (int at = lane; at < THREADS; at += WARP) sum += parts[at];
    return sum;
}

// rate * (label - sigmoid(score)). The decision's loss is added up by one thread alone.
__device__ inline float gradient(float score, bool label, float rate, bool is_counted, Loss& loss) {
    float margin = label ? score : -score, tail = __expf(-fabsf(margin));
    if (is_counted) {
        loss.total += fmaxf(-margin, 0) + __logf(1 + tail);
        loss.terms++;
    }
    return __fdividef((margin < 0 ? 1 : tail) * (label ? rate : -rate), 1 + tail);
}

// Score the first `count` inputs against the tile's rows, update those, and add each input's error to `errors`.
template <int INPUTS>
__device__ inline void block_step(
    const float4 (&inputs)[INPUTS], float4 (&errors)[INPUTS], int count, Matrix matrix, int copied, const Tile& tile,
    float rate, Loss& loss
) {
    constexpr int TOGETHER = INPUTS > 1 ? 2 : 1;  // Inputs whose scores are summed at once.
    constexpr int SLOT_LANES = WARP / (TOGETHER * TILE_SLOTS);
    int slot = threadIdx.x % WARP / SLOT_LANES, own_input = slot / TILE_SLOTS, own_output = slot % TILE_SLOTS;
    bool counts_loss = threadIdx.x < WARP && threadIdx.x % SLOT_LANES == 0;

    float4 outputs[TILE], changes[TILE];
    float shares[TILE];
    unsigned used = 0;
#pragma unroll
    for (int o = 0; o < TILE; o++) {
        word_t row = tile.rows[o];
        outputs[o] = changes[o] = zeros();
        if (row >= copied) outputs[o] = matrix.load(row), shares[o] = matrix.share(row);
        else if (row >= 0) outputs[o] = top_nodes.load(row);
        used |= (row >= 0) << o;
    }
#pragma unroll
    for (int first = 0; first < INPUTS; first += TOGETHER) {
        if (first >= count) break;
        float scores[TOGETHER * TILE_SLOTS] = {};
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
#pragma unroll
            for (int o = 0; o < TILE; o++) scores[i * TILE_SLOTS + o] = dot(inputs[first + i], outputs[o]);
        }
        bool is_used = first + own_input < count && used >> own_output & 1, label = tile.labels >> own_output & 1;
        float own_step = gradient(team_sums(scores), label, is_used ? rate : 0, is_used && counts_loss, loss);
#pragma unroll
        for (int i = 0; i < TOGETHER; i++) {
#pragma unroll
            for (int o = 0; o < TILE; o++) {
                float step = __shfl_sync(ALL_LANES, own_step, (i * TILE_SLOTS + o) * SLOT_LANES);
                errors[first + i] = plus_scaled(errors[first + i], step, outputs[o]);
                changes[o] = plus_scaled(changes[o], step, inputs[first + i]);
            }
        }
    }
#pragma unroll
    for (int o = 0; o < TILE; o++) {
        word_t row = tile.rows[o];
        if (row >= copied) matrix.add(row, shares[o], changes[o]);
        else if (row >= 0) top_nodes.store(row, plus_scaled(outputs[o], 1, changes[o]));
    }
}
