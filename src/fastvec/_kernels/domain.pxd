# The types of the library's arrays, and the random numbers that its kernels share.
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

ctypedef int32_t word_t
ctypedef int64_t offset_t

# SciPy's indices.
ctypedef fused index_t:
    int32_t
    int64_t

ctypedef fused item_t:
    uint8_t
    uint64_t
    int32_t
    int64_t
    float
    double


cdef inline const item_t* start_of(const item_t[::1] array) noexcept nogil:
    """For an array that may be empty, where a build with bounds checks would refuse &array[0]."""
    return <const item_t*>array._data


cdef inline item_t* first_row(const item_t[:, ::1] matrix) noexcept nogil:
    """The same for a matrix."""
    return <item_t*>matrix._data


cdef inline uint64_t skip_draws(uint64_t seed, uint64_t count) noexcept nogil:
    return seed + count * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t random_bits(uint64_t seed, uint64_t counter) noexcept nogil:
    """SplitMix64 at any point of its stream, so that no draw depends on which thread makes it."""
    cdef uint64_t bits = skip_draws(seed, counter)
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline offset_t span_at(const offset_t* offsets, offset_t spans, offset_t position) noexcept nogil:
    """The last of the spans that starts at or before `position`."""
    cdef offset_t low = 0, high = spans, middle
    while high - low > 1:
        middle = (low + high) // 2
        if offsets[middle] <= position:
            low = middle
        else:
            high = middle
    return low
