/* A SIMD vector of floats or doubles, with one vehicle a lane.
 *
 * The includer defines LANE_BYTES (4 for float, 8 for double) and VECTOR_BYTES, and compiles with
 * the matching instruction set. */
#ifndef QC_SCALARS_SIMD_H
#define QC_SCALARS_SIMD_H

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "../math/bits.h"

#if LANE_BYTES == 4
typedef float lane;
#define FLOAT_OR_DOUBLE(for_float, for_double) for_float
#else
typedef double lane;
#define FLOAT_OR_DOUBLE(for_float, for_double) for_double
#endif

#define LANES (VECTOR_BYTES / LANE_BYTES)

typedef lane simd __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((simd){0} < (simd){0}) mask;  // all ones or all zeros in each lane

#define SIMD(number) ((lane)(number) - (simd){0})

#if VECTOR_BYTES == 64 && defined(__AVX512F__)
// The forms without a mask make GCC 12 warn of a value in its own header.
#define X86(name, ...)                                           \
  FLOAT_OR_DOUBLE(_mm512_maskz_##name##_ps(0xFFFF, __VA_ARGS__), \
                  _mm512_maskz_##name##_pd(0xFF, __VA_ARGS__))
QC_INLINE int mask_any(mask m) { return _mm512_test_epi32_mask((__m512i)m, (__m512i)m) != 0; }
#elif VECTOR_BYTES == 32 && defined(__AVX2__)
#define X86(name, ...) FLOAT_OR_DOUBLE(_mm256_##name##_ps, _mm256_##name##_pd)(__VA_ARGS__)
QC_INLINE int mask_any(mask m) { return _mm256_movemask_epi8((__m256i)m) != 0; }
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
#define X86(name, ...) FLOAT_OR_DOUBLE(_mm_##name##_ps, _mm_##name##_pd)(__VA_ARGS__)
QC_INLINE int mask_any(mask m) { return _mm_movemask_epi8((__m128i)m) != 0; }
#elif VECTOR_BYTES == 16 && defined(__aarch64__)
QC_INLINE int mask_any(mask m) { return vmaxvq_u32((uint32x4_t)m) != 0; }
#else
#error "no SIMD instruction set of this width is enabled"
#endif

// A constant that is loaded, as a float would be. GCC 12 builds an integer one anew at each use.
static inline __attribute__((always_inline)) words each_word(uint32_t bits) {
#if defined(X86) && !defined(__clang__) && LANE_BYTES == 4
  simd loaded = SIMD(float_of_bits(bits));
  __asm__("" : "+v"(loaded));
  return (words)loaded;
#else
  return bits - (words){0};
#endif
}

QC_INLINE mask mask_not(mask condition) { return ~condition; }
QC_INLINE simd simd_abs(simd x) { return (simd)((mask)x & ~(mask)SIMD(-0.0)); }

QC_INLINE simd simd_choose(mask condition, simd yes, simd no) {
#if VECTOR_BYTES == 32
  return X86(blendv, no, yes, (simd)condition);
#else
  return (simd)(((mask)yes & condition) | ((mask)no & ~condition));
#endif
}

// Of equals, or with a NaN, the greater and the lesser are both `b`.
#ifdef X86
QC_INLINE simd simd_greater(simd a, simd b) { return X86(max, a, b); }
QC_INLINE simd simd_lesser(simd a, simd b) { return X86(min, a, b); }
QC_INLINE simd simd_sqrt(simd x) { return X86(sqrt, x); }
#else
QC_INLINE simd simd_greater(simd a, simd b) { return simd_choose(a > b, a, b); }
QC_INLINE simd simd_lesser(simd a, simd b) { return simd_choose(a < b, a, b); }
QC_INLINE simd simd_sqrt(simd x) {
  return (simd)FLOAT_OR_DOUBLE(vsqrtq_f32((float32x4_t)x), vsqrtq_f64((float64x2_t)x));
}
#endif

#endif
