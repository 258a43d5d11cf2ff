/* posit<16,1> in integer arithmetic.
 *
 * After the sign come a run of equal bits (the regime k), its end bit, one exponent bit e and the
 * fraction f: the value is 2^(2k + e) (1 + f). A negative number is the two's complement.
 * Results round to the nearest pattern, ties to even, and never to zero or NaR. */
#ifndef QC_ARITHMETIC_POSIT16_H
#define QC_ARITHMETIC_POSIT16_H

#include "../math/bits.h"

typedef uint16_t posit16;

#define POSIT16_NAR 0x8000u  // "not a real"
#define POSIT16_LARGEST 0x7FFFu
#define POSIT16_MAX_SCALE 28
#define POSIT16_EPSILON (1.0 / 4096)

// A magnitude, 2^scale * significand / 2^31. The top bit is set; the lowest may mean "and more".
typedef struct {
  int32_t scale;
  uint32_t significand;
} posit16_parts;

QC_INLINE int posit16_is_finite(posit16 a) { return a != POSIT16_NAR; }
QC_INLINE int posit16_is_negative(posit16 a) { return a >> 15; }
QC_INLINE int posit16_is_zero_or_nar(posit16 a) { return (a & POSIT16_LARGEST) == 0; }
QC_CONSTEXPR posit16 posit16_negate(posit16 a) { return (posit16)(0u - a); }

QC_CONSTEXPR posit16 posit16_negate_if(int negative, posit16 a) {
  return (posit16)((a ^ -negative) + negative);
}

QC_INLINE posit16 posit16_abs(posit16 a) { return posit16_negate_if(posit16_is_negative(a), a); }
QC_INLINE int posit16_equal(posit16 a, posit16 b) { return a == b && a != POSIT16_NAR; }

QC_INLINE int posit16_less(posit16 a, posit16 b) {
  return (a ^ 0x8000u) < (b ^ 0x8000u) && a != POSIT16_NAR;
}

// Requires a positive pattern.
QC_INLINE posit16_parts posit16_decode(posit16 magnitude) {
  const uint32_t bits = (uint32_t)magnitude << 17;
  const uint32_t ones = 0u - (bits >> 31);  // all set if the regime is a run of ones
  const int32_t run = __builtin_clz(bits ^ ones);
  const int32_t regime = ones ? run - 1 : -run;
  const uint32_t tail = bits << (run + 1);
  const posit16_parts parts = {2 * regime + (int32_t)(tail >> 31), tail | 0x80000000u};
  return parts;
}

QC_CONSTEXPR posit16 posit16_encode(int negative, int32_t scale, uint32_t significand) {
  if (scale >= POSIT16_MAX_SCALE) return posit16_negate_if(negative, POSIT16_LARGEST);
  if (scale < -POSIT16_MAX_SCALE) return posit16_negate_if(negative, 1);

  // Start from the regime "10" or "01", and lengthen it by a shift that copies its first bit.
  const int32_t regime = scale >> 1;
  const uint32_t head = (regime < 0 ? 2u : 4u) | ((uint32_t)scale & 1u);
  const uint32_t shortest = head << 29 | (significand << 1) >> 3;
  const uint32_t bits = (uint32_t)((int32_t)shortest >> (regime < 0 ? ~regime : regime));

  // The upper 15 bits stay. The two shifts together drop only bits of the significand's lower half.
  const uint32_t sticky = (significand & 0xFFFFu) != 0;
  const uint32_t rounded = ((bits | sticky) + 0xFFFFu + ((bits >> 17) & 1u)) >> 17;
  return posit16_negate_if(negative, (posit16)rounded);
}

// Encodes 2^scale * value / 2^31, for any value but 0.
QC_INLINE posit16 posit16_normalize(int negative, int32_t scale, uint32_t value) {
  const int32_t shift = __builtin_clz(value);
  return posit16_encode(negative, scale - shift, value << shift);
}

QC_OUT_OF_LINE posit16 posit16_add(posit16 a, posit16 b) {
  if (posit16_is_zero_or_nar(a)) return a ? a : b;
  if (posit16_is_zero_or_nar(b)) return b ? b : a;
  const posit16 size_a = posit16_abs(a), size_b = posit16_abs(b);
  const posit16_parts large = posit16_decode(size_a < size_b ? size_b : size_a);
  const posit16_parts small = posit16_decode(size_a < size_b ? size_a : size_b);

  // 13 bits shifted by up to 18 places are exact. Beyond 17 places only their presence matters.
  const int32_t gap = large.scale - small.scale;
  const uint32_t aligned = small.significand >> (1 + (gap < 17 ? gap : 17));
  const uint32_t sum = (large.significand >> 1) + ((a ^ b) >> 15 ? 0u - aligned : aligned);
  if (sum == 0) return 0;
  return posit16_normalize(posit16_is_negative(size_a < size_b ? b : a), large.scale + 1, sum);
}

QC_INLINE posit16 posit16_subtract(posit16 a, posit16 b) {
  return posit16_add(a, posit16_negate(b));
}

QC_OUT_OF_LINE posit16 posit16_multiply(posit16 a, posit16 b) {
  if (posit16_is_zero_or_nar(a) || posit16_is_zero_or_nar(b)) {
    return a == POSIT16_NAR || b == POSIT16_NAR ? POSIT16_NAR : 0;
  }
  const posit16_parts x = posit16_decode(posit16_abs(a)), y = posit16_decode(posit16_abs(b));
  const uint32_t product = (x.significand >> 16) * (y.significand >> 16);
  return posit16_normalize((a ^ b) >> 15, x.scale + y.scale + 1, product);
}

QC_OUT_OF_LINE posit16 posit16_divide(posit16 a, posit16 b) {
  if (posit16_is_zero_or_nar(b)) return POSIT16_NAR;
  if (posit16_is_zero_or_nar(a)) return a;
  const posit16_parts x = posit16_decode(posit16_abs(a)), y = posit16_decode(posit16_abs(b));
  const uint32_t divisor = y.significand >> 19;
  const uint32_t quotient = (x.significand / divisor) << 1 | (x.significand % divisor != 0);
  return posit16_normalize((a ^ b) >> 15, x.scale - y.scale + 11, quotient);
}

QC_OUT_OF_LINE posit16 posit16_sqrt(posit16 a) {
  if (a == 0) return 0;
  if (posit16_is_negative(a)) return POSIT16_NAR;
  const posit16_parts x = posit16_decode(a);
  const uint32_t radicand = x.significand >> (1 - (x.scale & 1));  // 2^30 times [1, 4)
  uint32_t root = 0;
  for (uint32_t bit = 1u << 15; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= radicand) root |= bit;
  }
  return posit16_encode(0, x.scale >> 1, root << 16 | (root * root != radicand));
}

QC_CONSTEXPR posit16 posit16_from_double(double x) {
  const uint64_t bits = bits_of(x);
  const int32_t exponent = (int32_t)(bits >> 52) & 0x7FF;
  if (exponent == 0x7FF) return POSIT16_NAR;
  if (bits << 1 == 0) return 0;
  const uint32_t significand = 0x80000000u | (uint32_t)(bits >> 21) | (bits << 43 != 0);
  return posit16_encode((int)(bits >> 63), exponent - 1023, significand);
}

QC_INLINE double posit16_to_double(posit16 a) {
  if (posit16_is_zero_or_nar(a)) return a ? __builtin_nan("") : 0.0;
  const posit16_parts parts = posit16_decode(posit16_abs(a));
  const uint64_t bits = (uint64_t)posit16_is_negative(a) << 63 |
                        (uint64_t)(parts.scale + 1023) << 52 |
                        (uint64_t)(parts.significand << 1) << 20;
  return double_of(bits);
}

#endif
