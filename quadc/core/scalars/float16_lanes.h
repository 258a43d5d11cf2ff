/* real = IEEE binary16 on SIMD lanes, rounded by the processor's conversions. */
#ifndef QC_SCALARS_FLOAT16_LANES_H
#define QC_SCALARS_FLOAT16_LANES_H

#include "simd.h"
//
#include "../arithmetic/float16.h"

QC_INLINE simd rounded(simd x) {
#if VECTOR_BYTES == 64
  return _mm512_maskz_cvtph_ps(0xFFFF, _mm512_maskz_cvtps_ph(0xFFFF, x, _MM_FROUND_TO_NEAREST_INT));
#elif VECTOR_BYTES == 32
  return _mm256_cvtph_ps(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#else
  return (simd)vcvt_f32_f16(vcvt_f16_f32((float32x4_t)x));
#endif
}

#define SOFTWARE(name) float16_##name
#define REAL_EPSILON FLOAT16_EPSILON

#include "../arithmetic/binary32_lanes.h"
#include "rounded_lanes.h"

#endif
