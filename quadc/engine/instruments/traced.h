/* real = wide = a double that is recorded if it depends on an input.
 *
 * Unlike the kernels, `prepare` branches. Each branch goes the way of the values at hand. */
#ifndef QC_INSTRUMENTS_TRACED_H
#define QC_INSTRUMENTS_TRACED_H

#include "recorder.h"

enum { KNOWN = -1 };  // in place of a node

struct real {
  double value;
  int node;

  real() = default;
  real(double known, int at = KNOWN) : value(known), node(at) {}
  int place() const { return node == KNOWN ? append({QC_TAPE_LITERAL, {}, nullptr, value}) : node; }
};

struct mask {
  bool value;
  int node;

  operator bool() const { return value; }
};

static int traced(int operation, real a, real b) {
  if (a.node == KNOWN && b.node == KNOWN) return KNOWN;
  const int first = a.place(), second = b.place();
  return record(operation, first, second);
}

static real operator+(real a, real b) { return {a.value + b.value, traced(QC_TAPE_add, a, b)}; }
static real operator-(real a, real b) {
  return {a.value - b.value, traced(QC_TAPE_subtract, a, b)};
}
static real operator*(real a, real b) {
  return {a.value * b.value, traced(QC_TAPE_multiply, a, b)};
}
static real operator/(real a, real b) { return {a.value / b.value, traced(QC_TAPE_divide, a, b)}; }
static real operator-(real a) { return {-a.value, traced(QC_TAPE_negate, a, a)}; }
static real real_abs(real a) { return {__builtin_fabs(a.value), traced(QC_TAPE_abs, a, a)}; }
static real real_sqrt(real a) { return {__builtin_sqrt(a.value), traced(QC_TAPE_sqrt, a, a)}; }
static void operator+=(real &a, real b) { a = a + b; }
static void operator-=(real &a, real b) { a = a - b; }
static void operator/=(real &a, real b) { a = a / b; }

static mask operator<(real a, real b) { return {a.value < b.value, traced(QC_TAPE_less, a, b)}; }
static mask operator<=(real a, real b) {
  return {a.value <= b.value, traced(QC_TAPE_less_equal, a, b)};
}
static mask operator>(real a, real b) { return b < a; }
static mask operator>=(real a, real b) { return b <= a; }
static bool real_is_finite(real a) { return __builtin_fabs(a.value) <= DBL_MAX; }

// Only headers that `prepare` includes and does not use combine truth values.
mask operator&(mask a, mask b);

static real choose(mask condition, real yes, real no) {
  const real chosen = condition.value ? yes : no;
  if (condition.node == KNOWN) return chosen;
  const int first = yes.place(), second = no.place();
  return {chosen.value, record(QC_TAPE_select, condition.node, first, second)};
}

typedef real wide;

#define REAL(literal) real(literal)
#define QC_WIDE_IS_TRACED
#define WIDE_LARGEST DBL_MAX
#define WIDE_SQRT real_sqrt
#define WIDE_CHOOSE choose

#endif
