/* bfloat16: the upper half of a binary32, rounded to nearest with ties to even. */
#ifndef QC_ARITHMETIC_BFLOAT16_H
#define QC_ARITHMETIC_BFLOAT16_H

#include "../math/bits.h"

typedef uint16_t bfloat16;

#define BFLOAT16_EPSILON (1.0 / 128)

QC_INLINE float bfloat16_to_float(bfloat16 a) { return float_of_bits((uint32_t)a << 16); }

// Its upper half is the nearest. A NaN survives if its lower half is zero, as is that of any result
// of bfloat16 operands.
#define BFLOAT16_NEAREST(bits) ((bits) + 0x7FFFu + ((bits) >> 16 & 1u))

QC_CONSTEXPR bfloat16 bfloat16_round(uint32_t bits) {
  return (bfloat16)(BFLOAT16_NEAREST(bits) >> 16);
}

#define HALF(name) bfloat16_##name
#define HALF_OPERATION QC_INLINE
#define HALF_RESULT bfloat16_round
#define HALF_INFINITY 0x7F80u
#define HALF_NAN 0x7FC0u
#include "binary32.h"

#endif
