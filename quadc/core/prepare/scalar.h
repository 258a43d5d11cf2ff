/* `wide`, the type in which a vehicle's constants are derived, and its small vector algebra. */
#ifndef QC_PREPARE_SCALAR_H
#define QC_PREPARE_SCALAR_H

#include "../math/compiler.h"

// Float is for processors whose firmware must do without double-precision routines.
#if defined(QC_WIDE_IS_TRACED)  // the includer has defined it
#elif defined(QC_WIDE_IS_FLOAT)
typedef float wide;
#define WIDE_LARGEST FLT_MAX
#define WIDE_SQRT REAL_SQRT
#elif defined(__GNUC__)
typedef double wide;
#define WIDE_LARGEST DBL_MAX
#define WIDE_SQRT __builtin_sqrt
#else
typedef double wide;
double sqrt(double);
#define WIDE_LARGEST DBL_MAX
#define WIDE_SQRT sqrt
#endif

#define WIDE(literal) ((wide)(literal))

// A choice that a recording keeps open. It takes every other branch as the vehicle at hand does.
#ifndef WIDE_CHOOSE
#define WIDE_CHOOSE(condition, yes, no) ((condition) ? (yes) : (no))
#endif

#define QC_WIDE_NUMBER(name) wide name;
#define QC_WIDE_VECTOR(name) wide name[3];
#define QC_WIDE_MATRIX(name) wide name[3][3];
enum { QC_COUNT_NUMBER = 1, QC_COUNT_VECTOR = 3, QC_COUNT_MATRIX = 9 };

QC_FUNCTION int next_axis(int axis) { return axis == 2 ? 0 : axis + 1; }
QC_FUNCTION wide wide_abs(wide x) { return WIDE_CHOOSE(x < 0, -x, x); }
QC_FUNCTION wide wide_min(wide a, wide b) { return WIDE_CHOOSE(b < a, b, a); }
QC_FUNCTION wide wide_max(wide a, wide b) { return WIDE_CHOOSE(a < b, b, a); }
QC_FUNCTION int wide_is_zero(wide x) { return x >= 0 && x <= 0; }
QC_SETUP wide wide_sqrt(wide x) { return WIDE_SQRT(x); }

QC_SETUP wide wide_dot(const wide *a, const wide *b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

QC_SETUP void wide_cross(const wide *a, const wide *b, wide *product) {
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

QC_SETUP void wide_invert_symmetric(const wide matrix[3][3], wide inverse[3][3]) {
  for (int i = 0; i < 3; i++) {
    wide cofactors[3];
    wide_cross(matrix[next_axis(i)], matrix[next_axis(next_axis(i))], cofactors);
    const wide determinant = wide_dot(matrix[i], cofactors);
    for (int j = 0; j < 3; j++) inverse[i][j] = cofactors[j] / determinant;
  }
}

#endif
