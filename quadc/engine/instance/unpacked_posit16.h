/* real = a double that holds a posit16. The processor does each operation, and the result is
 * rounded to posit16 at once, so the bits are the core's without its decoding of every operand. */
#ifndef QC_INSTANCE_UNPACKED_POSIT16_H
#define QC_INSTANCE_UNPACKED_POSIT16_H

#include "../../core/arithmetic/posit16.h"

typedef double real_bits;

// By a double's exponent: a number whose last place is the posit's, so that adding it rounds.
// That is 1.5 x 2^(scale - fraction bits + 52), or 0 for zero. Where the posit has no fraction it
// is NaN, which sends the value to the core's rounding.
struct Rounders {
  double by_exponent[2048];

  constexpr Rounders() : by_exponent() {
    for (int exponent = 1; exponent < 2048; exponent++) {
      const int scale = exponent - 1023, fraction_bits = 12 - (scale < 0 ? ~scale : scale) / 2;
      by_exponent[exponent] = __builtin_nan("");
      if (fraction_bits < 1) continue;
      by_exponent[exponent] = 0x1.8p16 * (double)(1ull << (scale - fraction_bits + 36));
    }
  }
};
static constexpr Rounders ROUNDERS;

QC_INLINE double unpacked_from_double(double x) {
  return posit16_to_double(posit16_from_double(x));
}
QC_SETUP double rounded_by_the_core(double x) { return unpacked_from_double(x); }

// A double has over twice a posit16's bits, so rounding it again equals rounding once.
QC_INLINE double rounded(double x) {
  const double rounder = ROUNDERS.by_exponent[bits_of(x) << 1 >> 53];
  const double result = (x + rounder) - rounder;
  return result == result ? result : rounded_by_the_core(x);
}

QC_INLINE double unpacked_add(double a, double b) { return rounded(a + b); }
QC_INLINE double unpacked_multiply(double a, double b) { return rounded(a * b); }
QC_INLINE double unpacked_divide(double a, double b) { return rounded(a / b); }
QC_INLINE double unpacked_sqrt(double a) { return rounded(__builtin_sqrt(a)); }
QC_INLINE double unpacked_to_double(double a) { return a; }
QC_INLINE double unpacked_negate(double a) { return -a; }
QC_INLINE double unpacked_abs(double a) { return __builtin_fabs(a); }
QC_INLINE int unpacked_is_finite(double a) { return a == a; }
QC_INLINE int unpacked_less(double a, double b) { return a < b; }
QC_INLINE int unpacked_equal(double a, double b) { return a == b; }

#define SOFTWARE(name) unpacked_##name
#define REAL_EPSILON POSIT16_EPSILON
#define REAL_IS_TAPERED 1

#include "../../core/scalars/software.h"

#endif
