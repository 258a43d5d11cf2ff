/* Rounds a double to the probe's format, and counts what that did. */
#ifndef QC_INSTRUMENTS_ROUNDING_H
#define QC_INSTRUMENTS_ROUNDING_H

#include "../../core/arithmetic/any_posit.h"
#include "../../core/math/noise.h"
#include "exact.h"
#include "probe.h"

QC_INLINE int is_posit(const qc_probe *p) { return p->family == QC_POSITS; }
QC_INLINE int is_fixed(const qc_probe *p) { return p->family == QC_FIXED_POINT; }

// `error` is what the exact result has beyond x.
QC_INLINE double rounded_to_odd(double x, double error) {
  if (!(__builtin_fabs(error) > 0)) return x;
  return double_of((bits_of(x) - ((error < 0) != (x < 0))) | 1);
}

// `dropped` is a mask of the lowest bits.
QC_INLINE double to_nearest(double x, uint64_t dropped) {
  const uint64_t bits = bits_of(x);
  return double_of((bits + (dropped >> 1) + ((bits & (dropped + 1)) != 0)) & ~dropped);
}

/* Keep `kept` bits of the fraction, from 1 to 51. Rounding by chance takes its luck from the step
 * and the magnitude, so that equal rotors stay equal, and make no torque out of noise. */
QC_INLINE double with_fraction(const qc_probe *p, double x, int64_t kept, int by_chance) {
  const uint64_t bits = bits_of(x), dropped = ~(uint64_t)0 >> (12 + kept);
  if (!by_chance) return to_nearest(x, dropped);
  return double_of((bits + (derive_key(bits << 1, p->steps) & dropped)) & ~dropped);
}

QC_INLINE int64_t max_scale(const qc_probe *p) {
  return is_posit(p) ? (p->width - 2) << p->exponent_bits
                     : ((int64_t)1 << (p->exponent_bits - 1)) - 1;
}

// Near the ends of the range; always to nearest.
QC_OUT_OF_LINE double rounded_at_the_edge(const qc_probe *p, double x) {
  const double size = __builtin_fabs(x);
  if (!(size <= DBL_MAX)) return is_posit(p) ? __builtin_nan("") : x;
  if (is_posit(p)) {
    const posit_layout layout = {(int)p->width, (int)p->exponent_bits};
    const uint32_t pattern = posit_encode(layout, posit_parts_of(x));
    return __builtin_copysign(posit_parts_to_double(posit_decode(layout, pattern)), x);
  }
  if (size >= 1) {
    const double nearest = with_fraction(p, x, p->width - 1, 0);
    return scale_of(nearest) > max_scale(p) ? x * __builtin_inf() : nearest;
  }
  // Doubles near this are as far apart as the subnormals.
  const double offset = power_of_two(52 + 2 - max_scale(p) - p->width);
  return __builtin_copysign((size + offset) - offset, x);
}

// Not above 0 near the ends of the range.
QC_INLINE int64_t fraction_bits(const qc_probe *p, int64_t scale) {
  if (is_fixed(p)) return 0;
  if (!is_posit(p)) return scale > -max_scale(p) && scale < max_scale(p) ? p->width - 1 : 0;
  const int64_t regime = posit_regime_length((int32_t)(scale >> p->exponent_bits));
  return p->width - 1 - regime - p->exponent_bits;
}

QC_INLINE double fixed_unit(const qc_probe *p) { return power_of_two(p->exponent_bits - p->width); }

QC_INLINE double largest_fixed(const qc_probe *p) {
  return power_of_two(p->exponent_bits - 1) - fixed_unit(p);
}

// Doubles near the offset are one unit apart.
QC_INLINE double in_fixed_point(const qc_probe *p, double x) {
  const double offset = 0x1.8p52 * fixed_unit(p), most = largest_fixed(p);
  return x > most ? most : x < -most ? -most : (x + offset) - offset;
}

QC_INLINE double rounded(const qc_probe *p, double x, int by_chance) {
  if (is_fixed(p)) return in_fixed_point(p, x);
  if (x == 0) return x;
  const int64_t kept = fraction_bits(p, scale_of(x));
  return kept > 0 ? with_fraction(p, x, kept, by_chance) : rounded_at_the_edge(p, x);
}

// Only the result that first left the range is counted, and not those that follow from it.
QC_INLINE void count_result(qc_probe *p, double exact, double result) {
  p->operations++;
  const double size = __builtin_fabs(exact);
  if (!(size > 0 && size <= DBL_MAX)) return;
  const int64_t binade = scale_of(exact) + QC_PROBE_BINADES / 2;
  p->binades[binade < 0 ? 0 : binade < QC_PROBE_BINADES ? binade : QC_PROBE_BINADES - 1]++;
  p->underflows += result == 0;
  p->overflows += __builtin_fabs(result) > DBL_MAX;
  p->saturations += is_fixed(p) && size > largest_fixed(p);
  p->saturations +=
      is_posit(p) && (size > power_of_two(max_scale(p)) || size < power_of_two(-max_scale(p)));
}

QC_INLINE double result_of(qc_probe *p, double exact) {
  const double result = p->rounds_results ? rounded(p, exact, (int)p->is_stochastic) : exact;
  if (p->counts) count_result(p, exact, result);
  return result;
}

#endif
