/* real = a SIMD vector with one vehicle a lane.
 *
 * The includer defines LANE_BYTES (4 for float, 8 for double) and VECTOR_BYTES, and compiles with
 * the matching instruction set. */
#ifndef QC_SCALARS_LANES_H
#define QC_SCALARS_LANES_H

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "../math/compiler.h"

#if LANE_BYTES == 4
typedef float lane;
#define REAL_EPSILON FLT_EPSILON
#define REAL_LARGEST FLT_MAX
#define FLOAT_OR_DOUBLE(for_float, for_double) for_float
#else
typedef double lane;
#define REAL_EPSILON DBL_EPSILON
#define REAL_LARGEST DBL_MAX
#define FLOAT_OR_DOUBLE(for_float, for_double) for_double
#endif

#define LANES (VECTOR_BYTES / LANE_BYTES)
#define LANE_OF(value, index) ((value)[index])
#define LANE(number) ((lane)(number))

typedef lane real __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((real){0} < (real){0}) mask;  // all ones or all zeros in each lane

#define REAL(literal) ((lane)(literal) - (real){0})

QC_INLINE real choose(mask condition, real yes, real no) {
  return (real)(((mask)yes & condition) | ((mask)no & ~condition));
}

QC_INLINE mask mask_not(mask condition) { return ~condition; }
QC_INLINE real real_abs(real x) { return (real)((mask)x & ~(mask)REAL(-0.0)); }
QC_INLINE mask real_is_finite(real x) { return real_abs(x) <= REAL(REAL_LARGEST); }

#if VECTOR_BYTES == 64 && defined(__AVX512F__)
QC_INLINE real real_sqrt(real x) { return FLOAT_OR_DOUBLE(_mm512_sqrt_ps, _mm512_sqrt_pd)(x); }
QC_INLINE int mask_any(mask m) { return _mm512_test_epi32_mask((__m512i)m, (__m512i)m) != 0; }
#elif VECTOR_BYTES == 32 && defined(__AVX2__)
QC_INLINE real real_sqrt(real x) { return FLOAT_OR_DOUBLE(_mm256_sqrt_ps, _mm256_sqrt_pd)(x); }
QC_INLINE int mask_any(mask m) { return _mm256_movemask_epi8((__m256i)m) != 0; }
#elif VECTOR_BYTES == 16 && defined(__SSE2__)
QC_INLINE real real_sqrt(real x) { return FLOAT_OR_DOUBLE(_mm_sqrt_ps, _mm_sqrt_pd)(x); }
QC_INLINE int mask_any(mask m) { return _mm_movemask_epi8((__m128i)m) != 0; }
#elif VECTOR_BYTES == 16 && defined(__aarch64__)
QC_INLINE real real_sqrt(real x) {
  return (real)FLOAT_OR_DOUBLE(vsqrtq_f32((float32x4_t)x), vsqrtq_f64((float64x2_t)x));
}
QC_INLINE int mask_any(mask m) { return vmaxvq_u32((uint32x4_t)m) != 0; }
#else
#error "no SIMD instruction set of this width is enabled"
#endif

#endif
