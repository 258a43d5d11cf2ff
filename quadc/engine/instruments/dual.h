/* real = a double, with its derivatives along a few directions at once. */
#ifndef QC_INSTRUMENTS_DUAL_H
#define QC_INSTRUMENTS_DUAL_H

#include "../../core/math/compiler.h"

#define DUAL static inline __attribute__((always_inline, unused))

enum { DIRECTIONS = 8 };

// In pairs, which every processor's SIMD unit holds.
struct qc_slopes {
  double __attribute__((vector_size(16))) a, b, c, d;
  double &operator[](int direction) { return ((double *)this)[direction]; }
};

DUAL qc_slopes operator+(const qc_slopes &x, const qc_slopes &y) {
  return {x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d};
}
DUAL qc_slopes operator-(const qc_slopes &x, const qc_slopes &y) {
  return {x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d};
}
DUAL qc_slopes operator*(const qc_slopes &x, double k) {
  return {x.a * k, x.b * k, x.c * k, x.d * k};
}

struct real {
  double value;
  qc_slopes slopes;
};
typedef int mask;

#define REAL(literal) (real{(double)(literal), {}})
#define REAL_EPSILON DBL_EPSILON

// What is set lane by lane is noise or time, which has no slope.
typedef double lane;
#define LANES 1
#define LANE_OF(number, index) (number).value
#define LANE_VALUE(number, index) (number).value
#define LANE(number) ((double)(number))

DUAL real operator+(const real &a, const real &b) {
  return {a.value + b.value, a.slopes + b.slopes};
}
DUAL real operator-(const real &a, const real &b) {
  return {a.value - b.value, a.slopes - b.slopes};
}
DUAL real operator-(const real &a) { return {-a.value, a.slopes * -1}; }

DUAL real operator*(const real &a, const real &b) {
  return {a.value * b.value, a.slopes * b.value + b.slopes * a.value};
}

DUAL real operator/(const real &a, const real &b) {
  const double quotient = a.value / b.value;
  return {quotient, (a.slopes - b.slopes * quotient) * (1 / b.value)};
}

// The root of 0 is that of a length or a clamp, and is given the slope 0.
DUAL real real_sqrt(const real &x) {
  const double root = __builtin_sqrt(x.value);
  return {root, x.slopes * (root > 0 ? 0.5 / root : 0)};
}

DUAL real real_abs(const real &x) {
  return {__builtin_fabs(x.value), x.slopes * (x.value < 0 ? -1.0 : 1.0)};
}

DUAL mask operator<(const real &a, const real &b) { return a.value < b.value; }
DUAL mask operator<=(const real &a, const real &b) { return a.value <= b.value; }
DUAL mask operator>(const real &a, const real &b) { return a.value > b.value; }
DUAL mask operator>=(const real &a, const real &b) { return a.value >= b.value; }
DUAL mask operator==(const real &a, const real &b) { return a.value == b.value; }
DUAL mask real_is_finite(const real &x) { return __builtin_fabs(x.value) <= DBL_MAX; }

DUAL real choose(mask condition, const real &yes, const real &no) { return condition ? yes : no; }
DUAL mask mask_not(mask condition) { return !condition; }
DUAL int mask_any(mask condition) { return condition; }

#endif
