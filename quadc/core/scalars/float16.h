/* real = IEEE binary16. */
#ifndef QC_SCALARS_FLOAT16_H
#define QC_SCALARS_FLOAT16_H

#include "../arithmetic/float16.h"

typedef float16 real_bits;

#define SOFTWARE(name) float16_##name
#define REAL_EPSILON FLOAT16_EPSILON
#define REAL_CONVERTS_FLOATS

#include "software.h"

#endif
