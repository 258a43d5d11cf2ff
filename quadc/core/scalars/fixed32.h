/* real = fixed point, with 20 of its 32 bits after the point. */
#ifndef QC_SCALARS_FIXED32_H
#define QC_SCALARS_FIXED32_H

#include "../arithmetic/fixed32.h"

typedef fixed32 real_bits;

#define SOFTWARE(name) fixed32_##name
#define REAL_EPSILON (1.0 / FIXED32_ONE)
#define REAL_IS_FIXED 1
#define REAL_CONVERTS_FLOATS
#define REAL_RATIO(part, whole) (real{fixed32_divide((fixed32)(part), (fixed32)(whole))})
#define REAL_TRUNCATED(x) ((int32_t)(x).bits / (int32_t)FIXED32_ONE)

#include "software.h"

#endif
