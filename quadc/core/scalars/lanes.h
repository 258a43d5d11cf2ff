/* real = a SIMD vector of float32 or float64. */
#ifndef QC_SCALARS_LANES_H
#define QC_SCALARS_LANES_H

#include "simd.h"

typedef simd real;

#define REAL(literal) SIMD(literal)
#define REAL_EPSILON FLOAT_OR_DOUBLE(FLT_EPSILON, DBL_EPSILON)
#define REAL_LARGEST FLOAT_OR_DOUBLE(FLT_MAX, DBL_MAX)
#define REAL_GREATER simd_greater
#define REAL_LESSER simd_lesser
#define LANE(number) ((lane)(number))
#define LANE_OF(value, index) ((value)[index])
#define LANE_VALUE(value, index) ((double)(value)[index])

QC_INLINE real choose(mask condition, real yes, real no) { return simd_choose(condition, yes, no); }
QC_INLINE real real_sqrt(real x) { return simd_sqrt(x); }
QC_INLINE real real_abs(real x) { return simd_abs(x); }
QC_INLINE mask real_is_finite(real x) { return real_abs(x) <= REAL(REAL_LARGEST); }

#endif
