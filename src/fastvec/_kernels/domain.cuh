// What every CUDA kernel shares. The Python side puts this file before each of the others.

typedef int word_t;
typedef long long offset_t;
typedef unsigned long long bits_t;

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xFFFFFFFF;

__device__ inline offset_t thread_number() { return (offset_t)blockIdx.x * blockDim.x + threadIdx.x; }

template <typename Number>
__device__ inline Number warp_sum(Number value) {
    for (int distance = WARP / 2; distance; distance /= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

// How many of the rising values are below `limit`.
__device__ inline offset_t count_below(const offset_t* values, offset_t size, offset_t limit) {
    offset_t low = 0, high = size;
    while (low < high) {
        offset_t middle = (low + high) / 2;
        if (values[middle] < limit) low = middle + 1;
        else high = middle;
    }
    return low;
}
