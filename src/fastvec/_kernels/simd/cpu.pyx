"""Asks the CPU, through the compiler's runtime, which instruction sets it and the system support."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #include <cpuid.h>
    #define HAS(feature) __builtin_cpu_supports(feature)
    /* Older compilers do not know this feature by name. */
    static int has_avx_vnni(void) {
        unsigned a, b, c, d;
        return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 4 & 1);
    }
    #else
    #define HAS(feature) 0
    #define has_avx_vnni() 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))
    #define HAS_AVX512 (HAS_AVX2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
    #define HAS_AVX2_VNNI (HAS_AVX2 && has_avx_vnni())
    #define HAS_AVX512_VNNI (HAS_AVX512 && HAS("avx512vnni"))
    """
    bint HAS_AVX2, HAS_AVX512, HAS_AVX2_VNNI, HAS_AVX512_VNNI


def supports(isa):
    plain = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512}
    return {**plain, "avx2_vnni": HAS_AVX2_VNNI, "avx512_vnni": HAS_AVX512_VNNI}[isa]
