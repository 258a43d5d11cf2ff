/* Counts of ticks, and sums of small increments. Time is an integer, so that it cannot stall. */
#ifndef QC_CONTROL_COUNTING_H
#define QC_CONTROL_COUNTING_H

#include "../math/summation.h"
#include "gains.h"
#include "limits.h"

enum { QC_LONG_AGO = 1 << 30 };

#ifndef REAL_MOVES_ORIGIN
#define REAL_MOVES_ORIGIN 0
#endif

#if defined(REAL_RATIO)
QC_INLINE real ratio_of(int part, int whole) { return REAL_RATIO(part, whole); }
QC_INLINE int truncated(real x) { return REAL_TRUNCATED(x); }
#elif defined(REAL_IS_SOFTWARE) && REAL_IS_SOFTWARE
QC_INLINE real ratio_of(int part, int whole) { return REAL((double)part / whole); }
QC_INLINE int truncated(real x) { return (int)real_to_double(x); }
#else
QC_INLINE real ratio_of(int part, int whole) { return (real)part / (real)whole; }
QC_INLINE int truncated(real x) { return (int)x; }
#endif

// Whatever x is, several results can be added.
QC_INLINE int whole_part(real x) {
  return real_is_finite(x) && real_abs(x) <= REAL(QC_LONG_AGO / 8) ? truncated(x) : QC_LONG_AGO / 8;
}

QC_INLINE int counted_on(int ticks) { return ticks + (ticks < QC_LONG_AGO); }

// These two are scaled by powers of two, so that float16 does not overflow on the way.
QC_INLINE real seconds_in(const qc_gains *g, int ticks) {
  return (g->dt * REAL(64)) * ratio_of(ticks, 64);
}

QC_INLINE real frequency_of(const qc_gains *g, int ticks) {
  if (REAL_MOVES_ORIGIN) {  // nor does fixed point, however long it is
    const int rate = whole_part(g->rate);
    return ratio_of(rate, ticks) * (g->rate / ratio_of(rate, 1));
  }
  return (g->rate * REAL(1.0 / 64)) / ratio_of(ticks, 64);
}

/* Add an increment, given times QC_SUM_GAIN, and keep what rounding drops for next time. */
QC_INLINE void accumulate(real *value, real *remainder, real gained) {
  add_compensated(value, remainder, gained, QC_GAIN(QC_SUM_GAIN));
}

typedef struct {
  vec3 value, remainder;
} qc_sum;

QC_OUT_OF_LINE void add_gained(qc_sum *sum, vec3 gained) {
  accumulate(&sum->value.x, &sum->remainder.x, gained.x);
  accumulate(&sum->value.y, &sum->remainder.y, gained.y);
  accumulate(&sum->value.z, &sum->remainder.z, gained.z);
}

// sum += k v
QC_INLINE void add_multiple(qc_sum *sum, vec3 v, real k) {
  add_gained(sum, v3_scale(v, k * REAL(QC_SUM_GAIN)));
}

QC_INLINE void set_sum(qc_sum *sum, vec3 value) {
  sum->value = value;
  sum->remainder = v3_zero();
}

#endif
