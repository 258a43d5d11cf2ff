/* real = IEEE binary32. */
#ifndef QC_SCALARS_FLOAT32_H
#define QC_SCALARS_FLOAT32_H

#include "../math/compiler.h"

typedef float real;

#define REAL_IS_BINARY32 1
#define REAL_EPSILON FLT_EPSILON
#define REAL_LARGEST FLT_MAX

#if defined(__GNUC__)
#define REAL_SQRT __builtin_sqrtf
#define REAL_ABS __builtin_fabsf
#else
float sqrtf(float);
#define REAL_SQRT sqrtf
#define REAL_ABS(x) ((x) <= 0 ? 0 - (x) : (x))
#endif

#include "native.h"

#endif
