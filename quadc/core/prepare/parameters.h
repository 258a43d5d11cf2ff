/* A vehicle's parameters in SI units, and invariant I1.
 *
 * These are in `wide`, which is double unless the includer defines QC_WIDE_IS_FLOAT. */
#ifndef QC_PREPARE_PARAMETERS_H
#define QC_PREPARE_PARAMETERS_H

#include "../physics/fields.h"
#include "../physics/shape.h"
#include "scalar.h"

#define QC_PARAMETER_FIELD(kind, name, range, key, meaning) QC_WIDE_##kind(name)

typedef struct QC_MAY_ALIAS {
  QC_ROTOR_PARAMETERS(QC_PARAMETER_FIELD)
} qc_rotor_parameters;

// Laid out as a flat array of `wide`, which may end after the last rotor in use.
typedef struct QC_MAY_ALIAS {
  QC_BODY_PARAMETERS(QC_PARAMETER_FIELD)
  qc_rotor_parameters rotors[QC_MAX_ROTORS];
} qc_parameters;

typedef struct QC_MAY_ALIAS {
  QC_ROTOR_EXTRA_PARAMETERS(QC_PARAMETER_FIELD)
} qc_rotor_extra_parameters;

typedef struct QC_MAY_ALIAS {
  QC_BODY_EXTRA_PARAMETERS(QC_PARAMETER_FIELD)
  qc_rotor_extra_parameters rotors[QC_MAX_ROTORS];
} qc_extra_parameters;

typedef enum { QC_ANY, QC_POSITIVE, QC_NOT_NEGATIVE, QC_FRACTION, QC_SIGN } qc_range;

QC_SETUP int all_within(qc_range range, const wide *values, int count) {
  for (int i = 0; i < count; i++) {
    const wide x = values[i];
    if (!(x >= -WIDE_LARGEST && x <= WIDE_LARGEST)) return 0;
    if (range == QC_POSITIVE && x <= 0) return 0;
    if (range == QC_NOT_NEGATIVE && x < 0) return 0;
    if (range == QC_FRACTION && (x < 0 || x >= 1)) return 0;
    if (range == QC_SIGN && (x * x < 1 || x * x > 1)) return 0;
  }
  return 1;
}

// Whether diagonal I + factor J is positive definite, by its leading minors.
QC_SETUP int is_positive_definite(wide diagonal, wide factor, const wide inertia[3][3]) {
  const wide xx = diagonal + factor * inertia[0][0], xy = factor * inertia[0][1];
  const wide yy = diagonal + factor * inertia[1][1], yz = factor * inertia[1][2];
  const wide zz = diagonal + factor * inertia[2][2], xz = factor * inertia[0][2];
  const wide minor = xx * yy - xy * xy;
  return xx > 0 && minor > 0 && zz * minor + 2 * xy * yz * xz - xx * yz * yz - yy * xz * xz > 0;
}

// Symmetric, with each principal moment positive and at most 1.01 times the sum of the other two,
// which is 1.01 / 2.01 = 0.5024876 of the trace.
QC_SETUP int inertia_is_possible(const wide inertia[3][3]) {
  const wide trace = inertia[0][0] + inertia[1][1] + inertia[2][2];
  for (int i = 0; i < 3; i++) {
    const wide skew = inertia[i][next_axis(i)] - inertia[next_axis(i)][i];
    if (wide_abs(skew) > WIDE(1e-6) * trace) return 0;
  }
  return is_positive_definite(0, 1 / trace, inertia) &&
         is_positive_definite(WIDE(0.5024876), -1 / trace, inertia);
}

#define QC_CHECK_RANGE(kind, name, range, key, meaning) \
  if (!all_within(QC_##range, (const wide *)&owner->name, QC_COUNT_##kind)) return #name;

QC_SETUP const char *bad_rotor_parameter(const qc_rotor_parameters *owner) {
  QC_ROTOR_PARAMETERS(QC_CHECK_RANGE)
  return wide_dot(owner->axis, owner->axis) > 0 ? 0 : "axis";
}

/* The name of the first parameter that breaks I1, or a null pointer. */
QC_SETUP const char *bad_parameter(const qc_parameters *owner, int rotors) {
  QC_BODY_PARAMETERS(QC_CHECK_RANGE)
  if (!inertia_is_possible(owner->inertia)) return "inertia";
  for (int i = 0; i < rotors; i++) {
    const char *name = bad_rotor_parameter(&owner->rotors[i]);
    if (name) return name;
  }
  return 0;
}

#endif
