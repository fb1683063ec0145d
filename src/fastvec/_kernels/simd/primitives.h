/* Vector primitives, on GCC's and Clang's vector extensions. The compiler's flags choose the width. */
#ifndef FASTVEC_PRIMITIVES_H
#define FASTVEC_PRIMITIVES_H

#include <stdint.h>
#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#define EACH_QUAD(F) F(0), F(4), F(8), F(12)
#elif defined(__AVX2__)
#define LANES 8
#define EACH_QUAD(F) F(0), F(4)
#else
#define LANES 4
#define EACH_QUAD(F) F(0)
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#define PRIMITIVE static inline __attribute__((always_inline, unused))

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

PRIMITIVE vec vload(const float *from) { return *(const unaligned_vec *)from; }
PRIMITIVE void vstore(float *to, vec v) { *(unaligned_vec *)to = v; }
PRIMITIVE vec vsplat(float x) { return x - (vec){0}; }
PRIMITIVE float vlane(vec v, int lane) { return v[lane]; }
PRIMITIVE vec vabs(vec v) { return (vec)((ivec)v & 0x7fffffff); }
PRIMITIVE vec vselect(ivec mask, vec yes, vec no) { return (vec)((mask & (ivec)yes) | (~mask & (ivec)no)); }

PRIMITIVE void prefetch_to_write(const void *address) { __builtin_prefetch(address, 1); }
/* Into the second-level cache, which can wait for many more lines at once than the first. */
PRIMITIVE void prefetch_far(const void *address) { __builtin_prefetch(address, 0, 2); }

/* Stops the compiler from loading a value again for each use. */
PRIMITIVE vec vkeep(vec v) {
#if defined(__x86_64__)
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* Makes the compiler address a row's columns from this one pointer, not from a register each. */
PRIMITIVE float *anchor(float *row) {
    __asm__("" : "+r"(row));
    return row;
}

/* Lane i is yes[i] where bit i is set, and no[i] elsewhere. */
#define QUAD_BITS(q) 1 << q, 2 << q, 4 << q, 8 << q
PRIMITIVE vec vwhere_bit(uint32_t bits, vec yes, vec no) {
#if defined(__AVX512F__)
    return _mm512_mask_blend_ps(bits, no, yes);
#else
    return vselect(((ivec){EACH_QUAD(QUAD_BITS)} & (int32_t)bits) != 0, yes, no);
#endif
}

/* Lane i is yes[i] where a[i] < b[i], and no[i] elsewhere. */
PRIMITIVE vec vwhere_less(vec a, vec b, vec yes, vec no) {
#if defined(__AVX512F__)
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), no, yes);
#elif defined(__AVX2__)
    return _mm256_blendv_ps(no, yes, (vec)(a < b));
#else
    return vselect(a < b, yes, no);
#endif
}

/* Adding ROUNDER leaves a float's nearest integer n in its low bits, from which vpow2_rounded makes 2^n. */
#define ROUNDER 12583039.0f
PRIMITIVE vec vpow2_rounded(vec v) {
    typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
    return (vec)((uvec)v << 23);
}

/* Each quad (four adjacent lanes) becomes the sums of that quad in a, b, c and d. */
#define ZIP_LOW(q) q, q + LANES, q + 1, q + 1 + LANES
#define ZIP_HIGH(q) q + 2, q + 2 + LANES, q + 3, q + 3 + LANES
#define PAIR_LOW(q) q, q + 1, q + LANES, q + 1 + LANES
#define PAIR_HIGH(q) q + 2, q + 3, q + 2 + LANES, q + 3 + LANES
PRIMITIVE vec vsum_within_quads(vec a, vec b, vec c, vec d) {
    vec ab = SHUFFLE(a, b, EACH_QUAD(ZIP_LOW)) + SHUFFLE(a, b, EACH_QUAD(ZIP_HIGH));
    vec cd = SHUFFLE(c, d, EACH_QUAD(ZIP_LOW)) + SHUFFLE(c, d, EACH_QUAD(ZIP_HIGH));
    return SHUFFLE(ab, cd, EACH_QUAD(PAIR_LOW)) + SHUFFLE(ab, cd, EACH_QUAD(PAIR_HIGH));
}

/* Quad i of the result is the sum of all the quads of v[i]. It reads LANES / 4 vectors. */
#define EVEN_QUAD(q) 2 * q, 2 * q + 1, 2 * q + 2, 2 * q + 3
#define ODD_QUAD(q) 2 * q + 4, 2 * q + 5, 2 * q + 6, 2 * q + 7
#define FOLD_QUADS(a, b) (SHUFFLE(a, b, EACH_QUAD(EVEN_QUAD)) + SHUFFLE(a, b, EACH_QUAD(ODD_QUAD)))
PRIMITIVE vec vsum_across_quads(const vec *v) {
#if LANES == 16
    vec low = FOLD_QUADS(v[0], v[1]), high = FOLD_QUADS(v[2], v[3]);
    return FOLD_QUADS(low, high);
#elif LANES == 8
    return FOLD_QUADS(v[0], v[1]);
#else
    return v[0];
#endif
}

PRIMITIVE float vsum(vec v) {
    vec quads = vsum_within_quads(v, v, v, v), all[4] = {quads, quads, quads, quads};
    return vsum_across_quads(all)[0];
}

PRIMITIVE vec vmax(vec a, vec b) {
#if defined(__AVX512F__)
    return _mm512_max_ps(a, b);
#elif defined(__AVX2__)
    return _mm256_max_ps(a, b);
#else
    return vwhere_less(b, a, a, b);
#endif
}

/* 1 / sqrt(v), within 4e-4 relative. */
PRIMITIVE vec vrsqrt(vec v) {
#if defined(__AVX512F__)
    return _mm512_rsqrt14_ps(v);
#elif defined(__AVX2__)
    return _mm256_rsqrt_ps(v);
#else
    for (int lane = 0; lane < LANES; lane++) v[lane] = 1 / __builtin_sqrtf(v[lane]);
    return v;
#endif
}

PRIMITIVE float vlargest(vec v) {
#if defined(__AVX512F__)
    return _mm512_reduce_max_ps(v);
#else
    float largest = v[0];
    for (int lane = 1; lane < LANES; lane++) largest = v[lane] > largest ? v[lane] : largest;
    return largest;
#endif
}

/* Bit i is set unless a[i] < b[i], so also where either is NaN. */
PRIMITIVE uint32_t vbits_not_less(vec a, vec b) {
#if defined(__AVX512F__)
    return _mm512_cmp_ps_mask(a, b, _CMP_NLT_UQ);
#elif defined(__AVX2__)
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_NLT_UQ));
#else
    ivec bits = ~(a < b) & (ivec){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* LANES / 2 doubles, loaded from as many floats. */
typedef double dvec __attribute__((vector_size(4 * LANES)));
PRIMITIVE dvec dzero(void) { return (dvec){0}; }
PRIMITIVE dvec dload(const float *from) {
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return (dvec){from[0], from[1]};
#endif
}
PRIMITIVE double dsum(dvec v) {
#if defined(__AVX512F__)
    return _mm512_reduce_add_pd(v);
#elif defined(__AVX2__)
    return (v[0] + v[2]) + (v[1] + v[3]);
#else
    return v[0] + v[1];
#endif
}

/* Stores the low byte of each lane, which holds a whole number. */
PRIMITIVE void vstore_bytes(uint8_t *to, vec v) {
    typedef uint8_t low_bytes __attribute__((vector_size(LANES)));
    low_bytes bytes = __builtin_convertvector(__builtin_convertvector(v, ivec), low_bytes);
    memcpy(to, &bytes, LANES);
}

/* Byte products. idot adds to each lane its four unsigned bytes times the four signed bytes of `factors`.
   With VNNI a lane is one 32-bit sum. Otherwise it is two 16-bit sums that wrap, each of two products that
   saturate, and iwiden adds the two. The baseline has no such instruction. */
PRIMITIVE ivec iload(const void *from) { ivec v; memcpy(&v, from, sizeof v); return v; }
PRIMITIVE ivec isplat(int32_t x) { return x + (ivec){0}; }
PRIMITIVE vec ifloat(ivec v) { return __builtin_convertvector(v, vec); }
#if defined(FASTVEC_VNNI)
#define BYTE_SUM_BITS 32
PRIMITIVE ivec idot(ivec sums, ivec bytes, ivec factors) {
#if LANES == 16
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(bytes), "v"(factors));
#else
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(bytes), "x"(factors));
#endif
    return sums;
}
PRIMITIVE ivec iwiden(ivec sums) { return sums; }
#elif defined(__AVX2__)
#define BYTE_SUM_BITS 16
PRIMITIVE ivec idot(ivec sums, ivec bytes, ivec factors) {
    ivec products;
    __asm__("vpmaddubsw %3, %2, %1; vpaddw %1, %0, %0" : "+v"(sums), "=&v"(products) : "v"(bytes), "v"(factors));
    return sums;
}
PRIMITIVE ivec iwiden(ivec sums) {
    __asm__("vpmaddwd %1, %0, %0" : "+v"(sums) : "v"(isplat(0x00010001)));
    return sums;
}
#else
#define BYTE_SUM_BITS 0
PRIMITIVE ivec idot(ivec sums, ivec bytes, ivec factors) { return sums; }
PRIMITIVE ivec iwiden(ivec sums) { return sums; }
#endif

/* Bit i is set where values[i] is the wanted one. */
PRIMITIVE uint32_t places_of_eight(const int32_t *values, int32_t wanted) {
    typedef int32_t quad __attribute__((vector_size(16)));
    quad low, high;
    memcpy(&low, values, 16);
    memcpy(&high, values + 4, 16);
#if defined(__x86_64__)
    return _mm_movemask_ps((__m128)(low == wanted)) | _mm_movemask_ps((__m128)(high == wanted)) << 4;
#else
    quad bits = ((low == wanted) & (quad){1, 2, 4, 8}) | ((high == wanted) & (quad){16, 32, 64, 128});
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* How many of the 16 bytes at `text` lie, from the first on, in one of three ranges of ASCII or, if asked, past it. */
typedef int8_t bytes16 __attribute__((vector_size(16)));
typedef struct { bytes16 below[3], above[3]; } byte_ranges;
PRIMITIVE void set_byte_range(byte_ranges *ranges, int which, int8_t first, int8_t last) {
    ranges->below[which] = (int8_t)(first - 1) + (bytes16){0};
    ranges->above[which] = (int8_t)(last + 1) + (bytes16){0};
}
PRIMITIVE int leading_bytes_in(const uint8_t *text, const byte_ranges *ranges, int or_past_ascii) {
    bytes16 bytes, inside = {0};
    memcpy(&bytes, text, 16);
    if (or_past_ascii) inside = bytes < inside;
    for (int i = 0; i < 3; i++) inside |= (bytes > ranges->below[i]) & (bytes < ranges->above[i]);
#if defined(__x86_64__)
    return __builtin_ctz(~_mm_movemask_epi8((__m128i)inside));
#else
    uint64_t halves[2];
    memcpy(halves, &inside, 16);
    return ~halves[0] ? __builtin_ctzll(~halves[0]) / 8 : ~halves[1] ? 8 + __builtin_ctzll(~halves[1]) / 8 : 16;
#endif
}

#endif
