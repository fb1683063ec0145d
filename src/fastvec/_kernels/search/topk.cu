// Exact search. A float16 product on the tensor cores screens the rows, and keeps only the highest score in each group
// of them. The groups that may hold a result are then scored in float64.
//
// The Python side defines TILE (64 rows), GROUP (16 rows), CHUNK (32 columns), LEVELS (of scores from -1 to 1),
// and SCREEN_QUERY_TILES and SCREEN_ROW_TILES (in one block of the screen).

#include <cuda_fp16.h>

constexpr int SLICES = 8;  // Of a tile. Each is the 8 rows that one operand of a tensor-core product holds.
constexpr float SCALE = 16384;  // Keeps the small values of a unit vector clear of float16's subnormal range.

// Codes are stored in the order in which a warp loads them: by tile, chunk, slice and lane, with 8 values a lane.
// This order of the rows leaves each lane with the scores of one whole group.
__device__ inline int row_in_tile(int slice, int row) { return GROUP * (row / 2) + 2 * slice + row % 2; }

// CuPy compiles with subnormal floats flushed to zero, so exact conversions are spelled out.
__device__ inline double widened(float value) {
    double wide;
    asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(value));
    return wide;
}

__device__ inline unsigned rounded_bits(double value) {
    float narrow;
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(narrow) : "d"(value));
    return __float_as_uint(narrow);
}

__device__ inline double value_at(const void* rows, bool is_half, offset_t at) {
    return widened(is_half ? __half2float(((const __half*)rows)[at]) : ((const float*)rows)[at]);
}

extern "C" __global__ void encode(
    const void* rows, bool is_half, offset_t count, offset_t width, const double* scales, offset_t chunks,
    __half* codes, offset_t size
) {
    offset_t at = thread_number();
    if (at >= size) return;
    int lane = at / 8 % WARP, slice = at / (8 * WARP) % SLICES;
    offset_t chunk = at / (TILE * CHUNK) % chunks, tile = at / (TILE * CHUNK) / chunks;
    offset_t row = tile * TILE + row_in_tile(slice, lane / 4);
    offset_t column = chunk * CHUNK + lane % 4 * 8 + at % 8;
    bool exists = row < count && column < width;
    codes[at] = __float2half(exists ? value_at(rows, is_half, row * width + column) * scales[row] * SCALE : 0);
}

// Add the products of 16 queries (two slices) with 8 rows, over 16 columns.
__device__ inline void multiply_add(float (&sums)[4], uint2 upper, uint2 lower, uint2 rows) {
#if __CUDA_ARCH__ >= 800 && !PORTABLE
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(rows.x), "r"(rows.y));
#else
    for (int half = 0; half < 2; half++) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(half ? upper.y : upper.x), "r"(half ? lower.y : lower.x), "r"(half ? rows.y : rows.x));
    }
#endif
}

__device__ inline uint2 half_of(uint4 values, int half) {
    return half ? make_uint2(values.z, values.w) : make_uint2(values.x, values.y);
}

// One warp takes a tile of queries and a tile of rows. maxima[query, group] gets the level of the highest score among
// the rows that have their bit in masks[group].
extern "C" __global__ void __launch_bounds__(WARP * SCREEN_QUERY_TILES * SCREEN_ROW_TILES) screen(
    const uint4* __restrict__ queries, offset_t count, const uint4* __restrict__ rows, const unsigned short* masks,
    offset_t groups, offset_t chunks, unsigned short* maxima
) {
    // Blocks that run together share their rows, which then come from memory only once.
    offset_t query_blocks = (count - 1) / (TILE * SCREEN_QUERY_TILES) + 1;
    int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    offset_t query_tile = blockIdx.x % query_blocks * SCREEN_QUERY_TILES + warp % SCREEN_QUERY_TILES;
    offset_t row_tile = blockIdx.x / query_blocks * SCREEN_ROW_TILES + warp / SCREEN_QUERY_TILES;
    if (query_tile * TILE >= count || row_tile * TILE >= groups * GROUP) return;
    queries += query_tile * chunks * SLICES * WARP + lane;
    rows += row_tile * chunks * SLICES * WARP + lane;

    float sums[SLICES / 2][SLICES][4] = {};
    for (int chunk = 0; chunk < chunks; chunk++, queries += SLICES * WARP, rows += SLICES * WARP) {
        uint4 left[SLICES], right[SLICES];
#pragma unroll
        for (int slice = 0; slice < SLICES; slice++) left[slice] = queries[slice * WARP], right[slice] = rows[slice * WARP];
#pragma unroll
        for (int half = 0; half < 2; half++) {
#pragma unroll
            for (int pair = 0; pair < SLICES / 2; pair++) {
                uint2 upper = half_of(left[2 * pair], half), lower = half_of(left[2 * pair + 1], half);
#pragma unroll
                for (int slice = 0; slice < SLICES; slice++) {
                    multiply_add(sums[pair][slice], upper, lower, half_of(right[slice], half));
                }
            }
        }
    }

    offset_t group = row_tile * (TILE / GROUP) + lane % 4;
    unsigned mask = group < groups ? masks[group] : 0;
#pragma unroll
    for (int query_slice = 0; query_slice < SLICES; query_slice++) {
        float highest = -SCALE * SCALE;
#pragma unroll
        for (int slice = 0; slice < SLICES; slice++) {
            const float* two = sums[query_slice / 2][slice] + query_slice % 2 * 2;
            if (mask >> 2 * slice & 1) highest = fmaxf(highest, two[0]);
            if (mask >> 2 * slice & 2) highest = fmaxf(highest, two[1]);
        }
        offset_t query = query_tile * TILE + row_in_tile(query_slice, lane / 4);
        int level = min((int)((highest / (SCALE * SCALE) + 1) * (LEVELS / 2)), LEVELS - 1);
        if (query < count && group < groups) maxima[query * groups + group] = level;
    }
}

// A query wants the level that so many groups reach, but none below `least`.
struct Wanted {
    offset_t groups, least;
};

// One block a query. Its floor is `margin` below the level that it wants. Count the groups from there up.
extern "C" __global__ void find_floors(
    const unsigned short* maxima, offset_t groups, const Wanted* wanted, offset_t margin, int* floors, offset_t* counts
) {
    __shared__ int histogram[LEVELS];
    for (int level = threadIdx.x; level < LEVELS; level += blockDim.x) histogram[level] = 0;
    __syncthreads();
    maxima += blockIdx.x * groups;
#pragma unroll 8
    for (offset_t group = threadIdx.x; group < groups; group += blockDim.x) atomicAdd(histogram + maxima[group], 1);
    __syncthreads();
    if (threadIdx.x >= WARP) return;

    int floor = LEVELS, count = 0;
    offset_t needed = wanted[blockIdx.x].groups, least = wanted[blockIdx.x].least;
    while (floor - WARP >= least) {  // Long strides first, over the levels that few groups reach.
        int more = warp_sum(histogram[floor - WARP + threadIdx.x]);
        if (count + more >= needed) break;
        floor -= WARP, count += more;
    }
    while (floor > least && count < needed) count += histogram[--floor];
    for (int lowered = 0; floor && lowered < margin; lowered++) count += histogram[--floor];
    floors[blockIdx.x] = floor;
    counts[blockIdx.x] = count;
}

// One block a query. Write query << 32 | group for each group that reaches the floor, in any order, from its start on.
extern "C" __global__ void list_groups(
    const unsigned short* maxima, offset_t groups, const int* floors, const offset_t* starts, offset_t* pairs
) {
    __shared__ int listed;
    listed = 0;
    __syncthreads();
    maxima += blockIdx.x * groups, pairs += starts[blockIdx.x];
    int floor = floors[blockIdx.x];
#pragma unroll 8
    for (offset_t group = threadIdx.x; group < groups; group += blockDim.x) {
        if (__ldg(maxima + group) >= floor) pairs[atomicAdd(&listed, 1)] = (offset_t)blockIdx.x << 32 | group;
    }
}

// One warp for each row of each listed group. A row that is masked or excluded scores minus infinity.
// The keys rise with the query, and then fall with the score.
extern "C" __global__ void rescore(
    const offset_t* pairs, offset_t size, const float* queries, const double* query_scales, double max_norm,
    const offset_t* excluded, const offset_t* offsets, const void* rows, bool is_half, const double* scales,
    const unsigned short* masks, offset_t width, unsigned* scores, bits_t* keys
) {
    constexpr unsigned SIGN = 0x80000000, MINUS_INFINITY = 0xFF800000;
    offset_t candidate = thread_number() / WARP;
    if (candidate >= size) return;
    offset_t pair = pairs[candidate / GROUP], query = pair >> 32, row = (pair & 0xFFFFFFFF) * GROUP + candidate % GROUP;
    offset_t place = offsets[query] + count_below(excluded + offsets[query], offsets[query + 1] - offsets[query], row);
    unsigned bits = MINUS_INFINITY;
    if (masks[row / GROUP] >> row % GROUP & 1 && (place == offsets[query + 1] || excluded[place] != row)) {
        double dot = 0;
#pragma unroll 4
        for (offset_t at = threadIdx.x % WARP; at < width; at += WARP) {
            dot += widened(queries[query * width + at]) * value_at(rows, is_half, row * width + at);
        }
        bits = rounded_bits(warp_sum(dot) * ((max_norm ? max_norm : query_scales[query]) * scales[row]));
        bits = bits == SIGN ? 0 : bits;  // -0 ties with 0.
    }
    scores[candidate] = bits;
    keys[candidate] = query << 32 | (bits & SIGN ? bits : bits ^ ~SIGN);
}

// One thread for each result. `order` sorts the candidates by their keys.
extern "C" __global__ void take_best(
    const offset_t* order, const offset_t* starts, const offset_t* pairs, const unsigned* scores, offset_t k,
    unsigned* best_scores, offset_t* best_ids, offset_t size
) {
    offset_t at = thread_number();
    if (at >= size) return;
    offset_t candidate = order[starts[at / k] * GROUP + at % k];
    best_scores[at] = scores[candidate];
    best_ids[at] = (pairs[candidate / GROUP] & 0xFFFFFFFF) * GROUP + candidate % GROUP;
}
