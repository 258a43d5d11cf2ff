/* real = bfloat16. */
#ifndef QC_SCALARS_BFLOAT16_H
#define QC_SCALARS_BFLOAT16_H

#include "../arithmetic/bfloat16.h"

typedef bfloat16 real_bits;

#define SOFTWARE(name) bfloat16_##name
#define REAL_EPSILON BFLOAT16_EPSILON
#define REAL_CONVERTS_FLOATS

#include "software.h"

#endif
