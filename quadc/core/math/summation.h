/* Kahan's compensated sum: what rounding drops from one addition is added to the next. */
#ifndef QC_MATH_SUMMATION_H
#define QC_MATH_SUMMATION_H

#include "algebra.h"

// The last three arguments of `add_compensated`. A gain of 1 costs no multiplication.
#define QC_GAIN(gain) (gain) != 1, REAL(gain), REAL(1.0 / (gain))

/* sum += change / gain. The change and the remainder are held times the gain, since a narrow type
 * keeps few bits of a small number. */
QC_INLINE void add_compensated(real *sum, real *remainder, real change, int is_gained, real gain,
                               real per_gain) {
  const real before = *sum, owed = change + *remainder;
  *sum = before + (is_gained ? owed * per_gain : owed);
  const real added = *sum - before;
  *remainder = owed - (is_gained ? added * gain : added);
}

/* Knuth's two-sum: returns a + b, and adds what its rounding drops to `dropped`. */
QC_INLINE real sum_of_two(real a, real b, real *dropped) {
  const real sum = a + b, taken = sum - a;
  *dropped = *dropped + ((a - (sum - taken)) + (b - taken));
  return sum;
}

#endif
