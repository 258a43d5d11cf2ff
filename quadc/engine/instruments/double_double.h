/* real = the sum of two doubles, with some 104 significant bits: float64's own reference. */
#ifndef QC_INSTRUMENTS_DOUBLE_DOUBLE_H
#define QC_INSTRUMENTS_DOUBLE_DOUBLE_H

#include "exact.h"

typedef qc_pair real_bits;

QC_CONSTEXPR qc_pair pair_from_double(double x) { return {x, 0}; }
QC_INLINE double pair_to_double(qc_pair a) { return a.high; }
QC_CONSTEXPR qc_pair pair_negate(qc_pair a) { return {-a.high, -a.low}; }
QC_INLINE qc_pair pair_abs(qc_pair a) { return a.high < 0 ? pair_negate(a) : a; }
QC_INLINE int pair_is_finite(qc_pair a) { return __builtin_fabs(a.high) <= DBL_MAX; }
QC_INLINE int pair_equal(qc_pair a, qc_pair b) { return a.high == b.high && a.low == b.low; }

QC_INLINE int pair_less(qc_pair a, qc_pair b) {
  return a.high < b.high || (a.high == b.high && a.low < b.low);
}

// An infinity's error is NaN, which must not spoil it.
QC_INLINE qc_pair pair_of(double high, double low) {
  return low == low ? exact_sum(high, low) : pair_from_double(high);
}

QC_OUT_OF_LINE qc_pair pair_add(qc_pair a, qc_pair b) {
  const qc_pair highs = exact_sum(a.high, b.high), lows = exact_sum(a.low, b.low);
  const qc_pair sum = pair_of(highs.high, highs.low + lows.high);
  return pair_of(sum.high, sum.low + lows.low);
}

QC_OUT_OF_LINE qc_pair pair_multiply(qc_pair a, qc_pair b) {
  const qc_pair product = exact_product(a.high, b.high);
  return pair_of(product.high, product.low + (a.high * b.low + a.low * b.high));
}

// Each is float64's answer and a step of Newton's method.
QC_OUT_OF_LINE qc_pair pair_divide(qc_pair a, qc_pair b) {
  const double guess = a.high / b.high;
  return pair_of(guess, pair_add(a, pair_multiply(b, {-guess, 0})).high / b.high);
}

QC_OUT_OF_LINE qc_pair pair_sqrt(qc_pair a) {
  const double guess = __builtin_sqrt(a.high);
  return pair_of(guess, pair_add(a, exact_product(-guess, guess)).high / (guess + guess));
}

#define SOFTWARE(name) pair_##name
#define REAL_MOVES_ORIGIN 0
#define REAL_EPSILON DBL_EPSILON  // so that it accepts float64's states, and keeps its margins

#include "../../core/scalars/software.h"

#endif
