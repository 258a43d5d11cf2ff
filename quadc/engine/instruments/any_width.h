/* real = a double that holds a number of the probe's format. It has the values of each software
 * type, operation for operation. */
#ifndef QC_INSTRUMENTS_ANY_WIDTH_H
#define QC_INSTRUMENTS_ANY_WIDTH_H

#include "rounding.h"

typedef double real_bits;

static qc_probe idle_probe;  // all zeros, and never written: it rounds nothing
static thread_local qc_probe *thread_probe = &idle_probe;

// Past 25 bits, rounding a double again can differ from rounding once, unless it is rounded to odd.
QC_INLINE int needs_error(const qc_probe *p) { return p->family != QC_FLOATS && p->width > 26; }

void qc_use_probe(qc_probe *p) {
  thread_probe = p ? p : &idle_probe;
  for (int exponent = 0; p && exponent < QC_PROBE_EXPONENTS; exponent++) {
    const int64_t kept = exponent == 0 && !is_fixed(p) ? 1 : fraction_bits(p, exponent - 1023);
    const int is_plain = !p->counts && !p->is_stochastic && !needs_error(p);
    p->dropped[exponent] = is_plain && kept > 0 ? ~(uint64_t)0 >> (12 + kept) : 0;

    // With no rounding of results, only a double's last bit goes, which keeps to the fast path.
    if (!p->rounds_results && !p->counts && exponent + 1 < QC_PROBE_EXPONENTS)
      p->dropped[exponent] = 1;
  }
}

QC_OUT_OF_LINE double rounded_input(double x) {
  const qc_probe *p = thread_probe;
  if (!p->rounds_inputs) return x;
  return is_fixed(p) && __builtin_fabs(x) > DBL_MAX ? __builtin_nan("") : rounded(p, x, 0);
}

// A law's static constants are made before there is a probe, and so are rounded as they are used.
#ifdef QC_HAS_CONSTEXPR
#define IS_STATIC_CONSTANT __builtin_is_constant_evaluated()
#define OPERAND(x) (thread_probe->rounds_results ? rounded_input(x) : x)
#else
#define IS_STATIC_CONSTANT 0
#define OPERAND(x) x
#endif

QC_CONSTEXPR double any_from_double(double x) {
  if (IS_STATIC_CONSTANT) return x;
  return __builtin_constant_p(x) && (x == 0 || x == 1) ? x : rounded_input(x);
}

QC_INLINE double any_to_double(double a) { return a; }
QC_CONSTEXPR double any_negate(double a) { return -a; }
QC_INLINE double any_abs(double a) { return __builtin_fabs(a); }

QC_INLINE int any_is_finite(double a) {
  const qc_probe *p = thread_probe;
  return is_fixed(p) ? __builtin_fabs(a) < largest_fixed(p) : __builtin_fabs(a) <= DBL_MAX;
}

QC_INLINE int any_less(double a, double b) { return a < b; }
QC_INLINE int any_equal(double a, double b) { return a == b; }

QC_OUT_OF_LINE double slow_sum(qc_probe *p, double a, double b) {
  return result_of(p, needs_error(p) ? rounded_to_odd(a + b, exact_sum(a, b).low) : a + b);
}

QC_OUT_OF_LINE double slow_product(qc_probe *p, double a, double b) {
  return result_of(p, needs_error(p) ? rounded_to_odd(a * b, exact_product(a, b).low) : a * b);
}

QC_INLINE double any_add(double first, double second) {
  const double a = OPERAND(first), b = OPERAND(second);
  const uint64_t dropped = thread_probe->dropped[scale_of(a + b) + 1023];
  return dropped ? to_nearest(a + b, dropped) : slow_sum(thread_probe, a, b);
}

QC_INLINE double any_multiply(double first, double second) {
  const double a = OPERAND(first), b = OPERAND(second);
  const uint64_t dropped = thread_probe->dropped[scale_of(a * b) + 1023];
  return dropped ? to_nearest(a * b, dropped) : slow_product(thread_probe, a, b);
}

// a - b c, with the right sign if b c is near a
QC_INLINE double shortfall(double a, double b, double c) {
  const qc_pair product = exact_product(b, c);
  return (a - product.high) - product.low;
}

QC_OUT_OF_LINE double any_divide(double first, double second) {
  const double a = OPERAND(first), b = OPERAND(second);
  qc_probe *p = thread_probe;
  return result_of(p, needs_error(p) ? rounded_to_odd(a / b, shortfall(a, b, a / b) / b) : a / b);
}

QC_OUT_OF_LINE double any_sqrt(double a) {
  qc_probe *p = thread_probe;
  const double root = __builtin_sqrt(a);
  return result_of(p, needs_error(p) ? rounded_to_odd(root, shortfall(a, root, root)) : root);
}

QC_INLINE double spacing_above_one(const qc_probe *p) {
  if (p == &idle_probe) return DBL_EPSILON;
  if (is_fixed(p)) return fixed_unit(p);
  return power_of_two(is_posit(p) ? 3 + p->exponent_bits - p->width : 1 - p->width);
}

QC_INLINE int is_float32(const qc_probe *p) {
  return p->family == QC_FLOATS && p->width == 24 && p->exponent_bits == 8;
}

QC_INLINE void count_update(int entry, int is_due, int has_moved) {
  qc_probe *p = thread_probe;
  if (!p->counts) return;
  p->updates[entry] += is_due;
  p->stalls[entry] += is_due && !has_moved;
}

QC_INLINE void count_step(void) {
  if (thread_probe != &idle_probe) thread_probe->steps++;
}

#define SOFTWARE(name) any_##name
#define REAL_EPSILON spacing_above_one(thread_probe)
#define REAL_IS_TAPERED is_posit(thread_probe)
#define REAL_IS_FIXED is_fixed(thread_probe)
#define REAL_MOVES_ORIGIN (!is_float32(thread_probe))
#define QC_WATCH_UPDATE count_update
#define QC_WATCH_STEP count_step
#define QC_THREADS_PROBE thread_probe

#include "../../core/scalars/software.h"

#endif
