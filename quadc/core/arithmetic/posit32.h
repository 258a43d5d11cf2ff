/* posit<32,2> in integer arithmetic. Results round to the nearest pattern, ties to even, and never
 * to zero or NaR. */
#ifndef QC_ARITHMETIC_POSIT32_H
#define QC_ARITHMETIC_POSIT32_H

#include "any_posit.h"

typedef uint32_t posit32;

#define POSIT32_NAR 0x80000000u  // "not a real"

QC_CONSTEXPR posit_layout posit32_layout(void) {
  const posit_layout layout = {32, 2};
  return layout;
}

QC_INLINE int posit32_is_finite(posit32 a) { return a != POSIT32_NAR; }
QC_INLINE int posit32_is_zero_or_nar(posit32 a) { return a << 1 == 0; }
QC_CONSTEXPR posit32 posit32_negate(posit32 a) { return 0u - a; }

// `a`, negated if the top bit of `sign` is set.
QC_INLINE posit32 posit32_signed(uint32_t sign, posit32 a) {
  return (a ^ (0u - (sign >> 31))) + (sign >> 31);
}

QC_INLINE posit32 posit32_abs(posit32 a) { return posit32_signed(a, a); }
QC_INLINE int posit32_equal(posit32 a, posit32 b) { return a == b && a != POSIT32_NAR; }

QC_INLINE int posit32_less(posit32 a, posit32 b) {
  return (a ^ POSIT32_NAR) < (b ^ POSIT32_NAR) && a != POSIT32_NAR;
}

QC_INLINE posit_parts posit32_parts(posit32 a) {
  return posit_decode(posit32_layout(), posit32_abs(a));
}

// Encodes 2^scale * value / 2^63, for any value but 0.
QC_INLINE posit32 posit32_of(uint32_t sign, int32_t scale, uint64_t value) {
  const int32_t shift = __builtin_clzll(value);
  const posit_parts parts = {scale - shift, value << shift};
  return posit32_signed(sign, posit_encode(posit32_layout(), parts));
}

QC_OUT_OF_LINE posit32 posit32_add(posit32 a, posit32 b) {
  if (posit32_is_zero_or_nar(a)) return a ? a : b;
  if (posit32_is_zero_or_nar(b)) return b ? b : a;
  const posit32 first = posit32_abs(a) < posit32_abs(b) ? b : a;
  const posit_parts large = posit32_parts(first), small = posit32_parts(first ^ a ^ b);

  // 28 bits shifted by up to 35 places are exact. Beyond 33 places only their presence matters.
  const int32_t gap = large.scale - small.scale;
  const uint64_t aligned = small.significand >> (1 + (gap < 33 ? gap : 33));
  const uint64_t sum = (large.significand >> 1) + ((a ^ b) >> 31 ? 0u - aligned : aligned);
  return sum ? posit32_of(first, large.scale + 1, sum) : 0;
}

QC_INLINE posit32 posit32_subtract(posit32 a, posit32 b) {
  return posit32_add(a, posit32_negate(b));
}

QC_OUT_OF_LINE posit32 posit32_multiply(posit32 a, posit32 b) {
  if (a == POSIT32_NAR || b == POSIT32_NAR) return POSIT32_NAR;
  if (a == 0 || b == 0) return 0;
  const posit_parts x = posit32_parts(a), y = posit32_parts(b);
  return posit32_of(a ^ b, x.scale + y.scale + 1, (x.significand >> 32) * (y.significand >> 32));
}

QC_OUT_OF_LINE posit32 posit32_divide(posit32 a, posit32 b) {
  if (posit32_is_zero_or_nar(b)) return POSIT32_NAR;
  if (posit32_is_zero_or_nar(a)) return a;
  const posit_parts x = posit32_parts(a), y = posit32_parts(b);
  const uint64_t divisor = y.significand >> 32, quotient = x.significand / divisor;
  return posit32_of(a ^ b, x.scale - y.scale + 30,
                    quotient << 1 | (quotient * divisor != x.significand));
}

QC_OUT_OF_LINE posit32 posit32_sqrt(posit32 a) {
  if (a == 0 || a >> 31) return a ? POSIT32_NAR : 0;
  const posit_parts x = posit32_parts(a);
  const uint64_t radicand = x.significand >> (1 - (x.scale & 1));  // 2^62 times [1, 4)
  uint64_t root = 0;
  for (uint64_t bit = (uint64_t)1 << 31; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= radicand) root |= bit;
  }
  return posit32_of(0, x.scale >> 1, root << 32 | (root * root != radicand));
}

QC_CONSTEXPR posit32 posit32_from_double(double x) {
  if (!(__builtin_fabs(x) <= DBL_MAX)) return POSIT32_NAR;
  if (x == 0) return 0;
  const posit32 magnitude = posit_encode(posit32_layout(), posit_parts_of(x));
  return x < 0 ? posit32_negate(magnitude) : magnitude;
}

QC_INLINE double posit32_to_double(posit32 a) {
  if (posit32_is_zero_or_nar(a)) return a ? __builtin_nan("") : 0.0;
  const double size = posit_parts_to_double(posit32_parts(a));
  return a >> 31 ? -size : size;
}

#endif
