/* The functions of float64 that sensors and actuators need, with the same bits on every target. */
#ifndef QC_COMPONENTS_ELEMENTARY_H
#define QC_COMPONENTS_ELEMENTARY_H

#include "../math/bits.h"
#include "record.h"

#define QC_LN_2 0.69314718055994530942

// Adding 2^52 leaves no room for a fraction.
QC_INLINE double nearest_whole(double x) {
  const double shift = x < 0 ? -0x1p52 : 0x1p52;
  return real_abs(x) < 0x1p52 ? (x + shift) - shift : x;
}

QC_INLINE double whole_below(double x) {
  const double nearest = nearest_whole(x);
  return nearest > x ? nearest - 1 : nearest;
}

// e^x = 2^k e^r, with |r| <= ln 2 / 2
QC_FUNCTION double exponential(double x) {
  if (!(x > -700)) return x < 0 ? 0 : x;
  const double within = at_most(x, 700), k = nearest_whole(within * (1 / QC_LN_2));
  const double r = within - k * QC_LN_2;
  double sum = 1;
  for (int n = 13; n > 0; n--) sum = 1 + (r / n) * sum;
  return sum * power_of_two((int64_t)k);
}

// ln x = k ln 2 + 2 artanh((m - 1) / (m + 1)), with m near 1. Requires a normal x > 0.
QC_FUNCTION double logarithm(double x) {
  const int64_t k = scale_of(x * 1.4142135623730951);
  const double m = x / power_of_two(k), t = (m - 1) / (m + 1);
  double sum = 0;
  for (int n = 21; n > 0; n -= 2) sum = 1.0 / n + (t * t) * sum;
  return (double)k * QC_LN_2 + 2 * t * sum;
}

QC_FUNCTION double raised(double base, double exponent) {
  return exponential(exponent * logarithm(base));
}

// The angle, less whole turns.
QC_INLINE double wrapped(double angle) {
  return angle - 2 * QC_PI * nearest_whole(angle * (1 / (2 * QC_PI)));
}

QC_FUNCTION qc_phasor phasor_of_any(double angle) { return doubled(phasor_of(wrapped(angle) / 2)); }

// In (0, 1).
QC_INLINE double uniform(qc_u64 key) { return ((double)(qc_i64)(key >> 12) + 0.5) * 0x1p-52; }

// The inverse of the normal distribution, by Peter Acklam's rational fits, to 1.2e-9.
QC_INLINE double gaussian(qc_u64 key) {
  const double q = uniform(key) - 0.5, tail = 0.5 - real_abs(q);
  if (tail >= 0.02425) {
    const double r = q * q, cube = r * r * r;
    const vec3 a = {-39.69683028665376, 220.9460984245205, -275.9285104469687};
    const vec3 b = {138.3577518672690, -30.66479806614716, 2.506628277459239};
    const vec3 c = {-54.47609879822406, 161.5858368580409, -155.6989798598866};
    const vec3 d = {66.80131188771972, -13.28068155288572, 1};
    return q * (quadratic(a, r) * cube + quadratic(b, r)) /
           (quadratic(c, r) * cube + quadratic(d, r));
  }
  const double r = real_sqrt(-2 * logarithm(tail)), cube = r * r * r;
  const vec3 a = {-0.007784894002430293, -0.3223964580411365, -2.400758277161838};
  const vec3 b = {-2.549732539343734, 4.374664141464968, 2.938163982698783};
  const vec3 c = {0, 0.007784695709041462, 0.3224671290700398};
  const vec3 d = {2.445134137142996, 3.754408661907416, 1};
  const double lower =
      (quadratic(a, r) * cube + quadratic(b, r)) / (quadratic(c, r) * cube + quadratic(d, r));
  return q < 0 ? lower : -lower;
}

#endif
