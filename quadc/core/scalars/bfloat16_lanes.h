/* real = bfloat16 on SIMD lanes. */
#ifndef QC_SCALARS_BFLOAT16_LANES_H
#define QC_SCALARS_BFLOAT16_LANES_H

#include "simd.h"
//
#include "../arithmetic/bfloat16.h"

QC_INLINE simd rounded(simd x) { return (simd)(BFLOAT16_NEAREST((words)x) & 0xFFFF0000u); }

#define SOFTWARE(name) bfloat16_##name
#define REAL_EPSILON BFLOAT16_EPSILON

#include "../arithmetic/binary32_lanes.h"
#include "rounded_lanes.h"

#endif
