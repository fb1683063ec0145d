// The weights that all the teams train at once, and the rows of which a team keeps its own copies for a while.
//
// A team is a block of threads. Each thread has the same four columns of every row, so it shares no copy with another.
// The Python side defines COLUMNS (the threads that have columns), STRIDE (of rows, in fours), COPIED_NODES,
// COPIED_INPUTS (at most 32), SUBWORDS and LOCKF.

__device__ inline float4 zeros() { return make_float4(0, 0, 0, 0); }
__device__ inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
__device__ inline float4 plus_scaled(float4 sum, float scale, float4 v) {
    return make_float4(sum.x + scale * v.x, sum.y + scale * v.y, sum.z + scale * v.z, sum.w + scale * v.w);
}
__device__ inline float4 scaled(float scale, float4 v) {
    return make_float4(scale * v.x, scale * v.y, scale * v.z, scale * v.w);
}

__device__ inline bool has_columns() { return threadIdx.x < COLUMNS; }

// A row takes only `shares[row]` of a change, since other teams' changes to it are under way.
struct Matrix {
    float4* rows;
    const float* shares;

    __device__ float4* columns(word_t row) const { return rows + (offset_t)row * STRIDE + threadIdx.x; }

    // Past the first-level cache, which would not show what other teams have added.
    __device__ float4 load(word_t row) const { return has_columns() ? __ldcg(columns(row)) : zeros(); }

    __device__ float share(word_t row) const { return __ldg(shares + row); }

    __device__ void add(word_t row, float share, float4 change) const {
        if (!has_columns()) return;
        float4* target = columns(row);
        change = scaled(share, change);
#if __CUDA_ARCH__ >= 900 && !PORTABLE
        atomicAdd(target, change);
#else
        atomicAdd(&target->x, change.x);
        atomicAdd(&target->y, change.y);
        atomicAdd(&target->z, change.z);
        atomicAdd(&target->w, change.w);
#endif
    }
};

template <int COUNT>
struct Copies {
    float4 own[COUNT ? COUNT : 1][COUNT ? COLUMNS : 1];
    float4 base[COUNT ? COUNT : 1][COUNT ? COLUMNS : 1];  // As they stood when they were copied.

    __device__ float4 load(int slot) const { return has_columns() ? own[slot][threadIdx.x] : zeros(); }

    __device__ void store(int slot, float4 row) {
        if (has_columns()) own[slot][threadIdx.x] = row;
    }

    __device__ void start(int slot, float4 row) {
        if (has_columns()) own[slot][threadIdx.x] = base[slot][threadIdx.x] = row;
    }

    __device__ float4 change(int slot) const {
        return has_columns() ? plus_scaled(own[slot][threadIdx.x], -1, base[slot][threadIdx.x]) : zeros();
    }
};

// Every path starts at the root, so all additions would queue there: each team trains its own copy of the top nodes.
__shared__ Copies<COPIED_NODES> top_nodes;

__device__ inline void copy_top_nodes(Matrix nodes) {
#pragma unroll
    for (int row = 0; row < COPIED_NODES; row++) top_nodes.start(row, nodes.load(row));
}

__device__ inline void merge_top_nodes(Matrix nodes) {
#pragma unroll
    for (int row = 0; row < COPIED_NODES; row++) nodes.add(row, nodes.share(row), top_nodes.change(row));
}

// A word is in several windows in a row. A ring of copies lets them read it once, and add their changes once.
__shared__ Copies<COPIED_INPUTS> nearby_inputs;

// The words' input rows. With SUBWORDS each is the mean of its parts, and every part takes its whole change.
struct Inputs {
    Matrix matrix;
    const offset_t* part_offsets;
    const word_t* parts;
    const float* lockf;
    word_t copied = -1;  // Lane i of each warp knows the word in slot i of the ring.

    __device__ float4 load_shared(word_t word) const {
        if (!SUBWORDS) return matrix.load(word);
        offset_t start = __ldg(part_offsets + word), stop = __ldg(part_offsets + word + 1);
        float4 sum = zeros();
#pragma unroll 8
        for (offset_t at = start; at < stop; at++) sum = plus_scaled(sum, 1, matrix.load(__ldg(parts + at)));
        return scaled(1.0f / (stop - start), sum);
    }

    __device__ void add_shared(word_t word, float4 change) const {
        if (!SUBWORDS) return matrix.add(word, matrix.share(word), change);
        offset_t start = __ldg(part_offsets + word), stop = __ldg(part_offsets + word + 1);
#pragma unroll 8
        for (offset_t at = start; at < stop; at++) {
            word_t part = __ldg(parts + at);
            matrix.add(part, matrix.share(part), change);
        }
    }

    __device__ int slot_of(word_t word) const {
        return COPIED_INPUTS ? __ffs(__ballot_sync(ALL_LANES, copied == word)) - 1 : -1;
    }

    __device__ float4 load(word_t word) const {
        int slot = slot_of(word);
        return slot < 0 ? load_shared(word) : nearby_inputs.load(slot);
    }

    __device__ void add(word_t word, float4 change) const {
        int slot = slot_of(word);
        if (LOCKF) change = scaled(__ldg(lockf + word), change);
        if (slot < 0) add_shared(word, change);
        else nearby_inputs.store(slot, plus_scaled(nearby_inputs.load(slot), 1, change));
    }

    __device__ void release(int slot) {
        word_t word = __shfl_sync(ALL_LANES, copied, slot);
        if (word >= 0) add_shared(word, nearby_inputs.change(slot));
        if (threadIdx.x % WARP == slot) copied = -1;
    }

    // Into a free slot. A word has one copy at most, which is never older than one turn of the ring.
    __device__ void copy(int slot, word_t word) {
        int earlier = slot_of(word);
        if (earlier >= 0) release(earlier);
        nearby_inputs.start(slot, load_shared(word));
        if (threadIdx.x % WARP == slot) copied = word;
    }
};
