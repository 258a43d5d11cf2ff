/* The hyperbolic tangent, with no branch, to within 3e-7. */
#ifndef QC_MATH_TANH_H
#define QC_MATH_TANH_H

#include "algebra.h"

// tanh(x / 2) = p / q by Lambert's continued fraction, and tanh x = 2 p q / (p^2 + q^2).
QC_INLINE real real_tanh(real x) {
  const real y = REAL(0.5) * clamp(x, REAL(-9), REAL(9)), s = y * y;
  const real p =
      y * (REAL(1) + s * (REAL(5.0 / 39) + s * (REAL(2.0 / 715) + s * REAL(1.0 / 135135))));
  const real q = REAL(1) + s * (REAL(6.0 / 13) + s * (REAL(10.0 / 429) + s * REAL(4.0 / 19305)));
  return (p + p) * q / (p * p + q * q);
}

#endif
