/* real = IEEE binary64. */
#ifndef QC_SCALARS_FLOAT64_H
#define QC_SCALARS_FLOAT64_H

#include "../math/compiler.h"

typedef double real;

#define REAL_EPSILON DBL_EPSILON
#define REAL_LARGEST DBL_MAX

#if defined(__GNUC__)
#define REAL_SQRT __builtin_sqrt
#define REAL_ABS __builtin_fabs
#else
double sqrt(double);
#define REAL_SQRT sqrt
#define REAL_ABS(x) ((x) <= 0 ? 0 - (x) : (x))
#endif

#include "native.h"

#endif
