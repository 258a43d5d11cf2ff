/* Sums and products of doubles with their rounding errors (Knuth's and Dekker's), barring overflow.
 */
#ifndef QC_INSTRUMENTS_EXACT_H
#define QC_INSTRUMENTS_EXACT_H

#include "../../core/math/compiler.h"

struct qc_pair {
  double high, low;
};

QC_INLINE qc_pair exact_sum(double a, double b) {
  const double sum = a + b, b_taken = sum - a;
  return {sum, (a - (sum - b_taken)) + (b - b_taken)};
}

// Two halves of 26 bits, whose products are exact.
QC_INLINE qc_pair halves_of(double x) {
  const double spread = x * (0x1p27 + 1), high = spread - (spread - x);
  return {high, x - high};
}

QC_INLINE qc_pair exact_product(double a, double b) {
  const qc_pair x = halves_of(a), y = halves_of(b);
  const double product = a * b;
  return {product, ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low};
}

#endif
