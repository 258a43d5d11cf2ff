/* real = posit<16,1>. */
#ifndef QC_SCALARS_POSIT16_H
#define QC_SCALARS_POSIT16_H

#include "../arithmetic/posit16.h"

typedef posit16 real_bits;

#define SOFTWARE(name) posit16_##name
#define REAL_EPSILON POSIT16_EPSILON
#define REAL_IS_TAPERED 1  // precise only near 1, and saturates where a float overflows

#include "software.h"

#endif
