/* Fixed point: a 32-bit integer that counts units of 2^-20, so the range is +-2048. Results round
 * to nearest with ties to even, and saturate. The one pattern that has no negative is NaN.
 *
 * It needs no multiplier wider than 32 bits. FIXED32_IN_HALVES takes that way on any processor. */
#ifndef QC_ARITHMETIC_FIXED32_H
#define QC_ARITHMETIC_FIXED32_H

#include "../math/bits.h"

typedef uint32_t fixed32;

enum { FIXED32_POINT = 20 };
#define FIXED32_ONE (1u << FIXED32_POINT)
#define FIXED32_LARGEST 0x7FFFFFFFu
#define FIXED32_NAN 0x80000000u

QC_CONSTEXPR fixed32 fixed32_negate(fixed32 a) { return 0u - a; }

// `a`, negated if the top bit of `sign` is set.
QC_CONSTEXPR fixed32 fixed32_signed(uint32_t sign, fixed32 a) {
  return (a ^ (0u - (sign >> 31))) + (sign >> 31);
}

QC_INLINE fixed32 fixed32_abs(fixed32 a) { return fixed32_signed(a, a); }

// A saturated value stands for one beyond the range, as an infinity does.
QC_INLINE int fixed32_is_finite(fixed32 a) { return fixed32_abs(a) < FIXED32_LARGEST; }
QC_INLINE int fixed32_equal(fixed32 a, fixed32 b) { return a == b && a != FIXED32_NAN; }
QC_INLINE int fixed32_less(fixed32 a, fixed32 b) {
  return (int32_t)a < (int32_t)b && a != FIXED32_NAN;
}

// From a size, and the bits that follow it, at the top of `rest`.
QC_CONSTEXPR fixed32 fixed32_rounded(uint32_t sign, uint32_t size, uint32_t rest) {
  if (size >= FIXED32_LARGEST) return fixed32_signed(sign, FIXED32_LARGEST);
  return fixed32_signed(sign, size + ((rest | (size & 1u)) > 0x80000000u));
}

QC_OUT_OF_LINE fixed32 fixed32_add(fixed32 a, fixed32 b) {
  const uint32_t sum = a + b;
  if (a == FIXED32_NAN || b == FIXED32_NAN) return FIXED32_NAN;
  const int overflows = ((a ^ sum) & (b ^ sum)) >> 31 || sum == FIXED32_NAN;
  return overflows ? fixed32_signed(a, FIXED32_LARGEST) : sum;
}

QC_INLINE fixed32 fixed32_subtract(fixed32 a, fixed32 b) {
  return fixed32_add(a, fixed32_negate(b));
}

// The upper word of the signed product.
QC_INLINE uint32_t fixed32_high_product(fixed32 a, fixed32 b) {
#if defined(__ARM_ARCH_6M__) || defined(FIXED32_IN_HALVES)  // whose multiplier has no upper word
  const int32_t a_high = (int32_t)a >> 16, b_high = (int32_t)b >> 16;
  const int32_t a_low = (uint16_t)a, b_low = (uint16_t)b;
  const int32_t first = a_high * b_low + (int32_t)((uint32_t)a_low * (uint32_t)b_low >> 16);
  const int32_t second = a_low * b_high + (uint16_t)first;
  return (uint32_t)(a_high * b_high + (first >> 16) + (second >> 16));
#else
  return (uint32_t)((uint64_t)((int64_t)(int32_t)a * (int32_t)b) >> 32);
#endif
}

QC_OUT_OF_LINE fixed32 fixed32_multiply(fixed32 a, fixed32 b) {
  if (a << 1 == 0) return b == FIXED32_NAN ? b : a;  // 0 or NaN
  if (b << 1 == 0) return b;
  const uint32_t low = a * b, high = fixed32_high_product(a, b);
  const uint32_t below = high << (32 - FIXED32_POINT) | low >> FIXED32_POINT;
  const uint32_t nearest = below + ((low << (32 - FIXED32_POINT) | (below & 1u)) > 0x80000000u);
  if (QC_LIKELY((high + (FIXED32_ONE >> 2)) >> (FIXED32_POINT - 1) == 0)) return nearest;
  const int fits = (high + (FIXED32_ONE >> 1)) >> FIXED32_POINT == 0 && nearest != FIXED32_NAN;
  return fits ? nearest : fixed32_signed(high, FIXED32_LARGEST);
}

/* The nearest to the quotient of two integers, and so also to that of two fixed32. */
QC_OUT_OF_LINE fixed32 fixed32_divide(fixed32 a, fixed32 b) {
  const uint32_t x = fixed32_abs(a), y = fixed32_abs(b);
  if ((x | y) >> 31 || (x | y) == 0) return FIXED32_NAN;
  if (x >> (31 - FIXED32_POINT) >= y) return fixed32_signed(a ^ b, FIXED32_LARGEST);
#if SIZE_MAX > 0xFFFFFFFFu && !defined(FIXED32_IN_HALVES)
  const uint32_t size = (uint32_t)(((uint64_t)x << FIXED32_POINT) / y);
  const uint32_t left = (x << FIXED32_POINT) - size * y;
#else
  uint32_t size = x < y ? 0 : x / y, left = x - size * y;
#pragma GCC unroll 20
  for (int bit = 0; bit < FIXED32_POINT; bit++) {
    left += left;
    size += size;
    if (left >= y) {
      left -= y;
      size++;
    }
  }
#endif
  return fixed32_rounded(a ^ b, size, left + left < y ? 0 : 0x80000000u + (left + left > y));
}

// Digit by digit. No root lies halfway between two numbers.
QC_OUT_OF_LINE fixed32 fixed32_sqrt(fixed32 a) {
  if (a >> 31) return FIXED32_NAN;
  uint32_t root = 0, left = 0;
  int digits = 16 + FIXED32_POINT / 2;
  if (a == 0) return 0;
  for (; a >> 28 == 0; a <<= 4) digits -= 2;
  for (; digits > 0; digits--, a <<= 2) {
    left = left << 2 | a >> 30;
    root += root;
    if (left > root + root) {
      left -= root + root + 1;
      root++;
    }
  }
  return root + (left > root);
}

QC_CONSTEXPR fixed32 fixed32_from_double(double x) {
  const uint32_t sign = (uint32_t)(bits_of(x) >> 32);
  const int64_t scale = scale_of(x) + FIXED32_POINT;
  if (scale_of(x) == 1024) return FIXED32_NAN;
  if (scale < -1 || scale > 30) return scale < 0 ? 0 : fixed32_signed(sign, FIXED32_LARGEST);
  const uint64_t significand = bits_of(x) << 11 | (uint64_t)1 << 63;
  const uint64_t rest = significand << (scale + 1);
  return fixed32_rounded(sign, (uint32_t)(significand >> 32) >> 1 >> (30 - scale),
                         (uint32_t)(rest >> 32) | ((uint32_t)rest != 0));
}

QC_INLINE fixed32 fixed32_from_float(float x) { return fixed32_from_double((double)x); }

QC_INLINE double fixed32_to_double(fixed32 a) {
  return a == FIXED32_NAN ? __builtin_nan("") : (int32_t)a * (1.0 / FIXED32_ONE);
}

QC_INLINE float fixed32_to_float(fixed32 a) {
  return a == FIXED32_NAN ? __builtin_nanf("") : (float)(int32_t)a * (1.0f / FIXED32_ONE);
}

#endif
