# primitives.h, as Cython sees it. Cython takes `vec` for a float, so that + - * / pass through to the C compiler.
from libc.stdint cimport int8_t, int32_t, uint8_t, uint32_t, uint64_t

cdef extern from "primitives.h" nogil:
    enum:
        LANES
        REGISTERS
        BYTE_SUM_BITS
    const float ROUNDER
    ctypedef float vec
    ctypedef double dvec
    ctypedef int ivec

    vec vload(const float* source)
    void vstore(float* target, vec v)
    vec vsplat(float x)
    float vlane(vec v, int lane)
    vec vabs(vec v)
    vec vkeep(vec v)
    float* anchor(float* row)
    vec vwhere_bit(uint32_t bits, vec yes, vec no)
    vec vwhere_less(vec a, vec b, vec yes, vec no)
    vec vpow2_rounded(vec v)
    vec vsum_within_quads(vec a, vec b, vec c, vec d)
    vec vsum_across_quads(const vec* v)
    float vsum(vec v)
    vec vmax(vec a, vec b)
    vec vrsqrt(vec v)
    float vlargest(vec v)
    uint32_t vbits_not_less(vec a, vec b)

    dvec dzero()
    dvec dload(const float* source)
    double dsum(dvec v)

    void vstore_bytes(uint8_t* target, vec v)
    ivec iload(const void* source)
    ivec isplat(int32_t x)
    vec ifloat(ivec v)
    ivec idot(ivec sums, ivec unsigned_bytes, ivec factors)
    ivec iwiden(ivec sums)

    uint32_t places_of_eight(const int32_t* values, int32_t wanted)

    ctypedef struct byte_ranges:
        pass
    void set_byte_range(byte_ranges* ranges, int which, int8_t first, int8_t last)
    int leading_bytes_in(const uint8_t* text, const byte_ranges* ranges, bint or_past_ascii)

    void prefetch "__builtin_prefetch"(const void* address)
    void prefetch_far(const void* address)
    void prefetch_to_write(const void* address)
    int trailing_zeros "__builtin_ctzll"(uint64_t bits)
