/* real = posit<16,1> on SIMD lanes. A float holds any of them, with NaN for NaR and either zero. */
#ifndef QC_SCALARS_POSIT16_LANES_H
#define QC_SCALARS_POSIT16_LANES_H

#include "simd.h"
//
#include "../arithmetic/posit16.h"

// 1, -1, 0 or NaN. No result of two posits is between 0 and 2^-56.
QC_INLINE simd sign_of(simd x) {
  return simd_lesser(SIMD(1), simd_greater(SIMD(-1), x * SIMD(0x1p60)));
}

/* The posit nearest to a size that x holds rounded. A tie in x is no true one if the size is
 * `above` or `below` it.
 *
 * Less its bias, a float's bits are the posit's scale and then its fraction. Each place of the
 * regime drops one more of them, and in the end the scale's last bit. */
QC_INLINE simd nearest_size(simd x, mask above, mask below) {
  const simd any_size = (simd)((words)x & each_word(0x7FFFFFFFu));
  const words size = (words)simd_lesser(simd_greater(any_size, SIMD(0x1p-28)), SIMD(0x1p28));
  const words bias = each_word(127u << 23), bits = size - bias;
  const words regime = (bits ^ (words)((mask)bits >> 31)) >> 24;
  // Where the scale's last bit is dropped, the even pattern has the odd half scale.
  const words is_odd = (bits ^ each_word(1u << 24)) >> 11 >> regime;
  const words tie_goes_up = (is_odd | (words)above) & (~(words)below & each_word(1));
  const words kept = each_word(0xFFFFF800u) << regime, under_half = ~kept >> 1;
  return (simd)(((bits + under_half + tie_goes_up) & kept) + bias);
}

// `excess` has the sign of the true result less x.
QC_INLINE simd nearest_posit(simd x, simd excess) {
  const simd sign = sign_of(x), outward = excess * sign;
  return nearest_size(x, outward > SIMD(0), outward < SIMD(0)) * sign;
}

// a b - c, with the right sign if c is near a b, and a and b have at most 14 bits
QC_INLINE simd product_less(simd a, simd b, simd c) {
  const simd upper = (simd)((words)a & each_word(0xFFFFC000u));
  return (upper * b - c) + (a - upper) * b;
}

// A posit small enough to break a tie has few bits, so no inexact sum lands on one.
QC_INLINE simd rounded_sum(simd a, simd b) {
  return nearest_size(a + b, mask{}, mask{}) * sign_of(a + b);
}

QC_OUT_OF_LINE simd rounded_product(simd a, simd b) {
  return nearest_posit(a * b, product_less(a, b, a * b));
}

QC_OUT_OF_LINE simd rounded_quotient(simd a, simd b) {
  const simd quotient = simd_choose(b == SIMD(0), SIMD(__builtin_nanf("")), a / b);
  return nearest_posit(quotient, product_less(b, quotient, a) * -b);
}

QC_OUT_OF_LINE simd rounded_root(simd a) {
  const simd root = simd_sqrt(a);
  return nearest_posit(root, -product_less(root, root, a));
}

#define SOFTWARE(name) posit16_##name
#define REAL_EPSILON POSIT16_EPSILON
#define REAL_IS_TAPERED 1

#include "rounded_lanes.h"

#endif
