/* What makes a state valid. Each test judges stored values against rounded constants. */
#ifndef QC_PHYSICS_INVARIANTS_H
#define QC_PHYSICS_INVARIANTS_H

#include "model.h"
#include "../math/quaternion.h"

// I2
QC_INLINE mask attitude_is_unit(const real *x) {
  return real_abs(quat_squared_norm(quat_load(x + ATTITUDE)) - REAL(1)) <= REAL(8 * REAL_EPSILON);
}

// I3
QC_INLINE mask rotors_are_in_range(qc_shape shape, const qc_model *m, const real *x) {
  mask in_range = x[energy_index(shape)] >= REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    const real speed = x[ROTOR_SPEEDS + i];
    in_range = in_range & (speed >= REAL(0)) & (speed <= m->rotors[i].max_speed);
  }
  return in_range;
}

// I4. In hardware a product is quicker than a test, and 0 stays 0 until it meets infinity or NaN.
QC_INLINE mask all_finite(const real *values, int count) {
#ifdef REAL_IS_NATIVE
  real product = REAL(0);
  for (int i = 0; i < count; i++) product = product * values[i];
  return product <= REAL(0);
#else
  mask finite = real_is_finite(values[0]);
  for (int i = 1; i < count; i++) finite = finite & real_is_finite(values[i]);
  return finite;
#endif
}

// A carried remainder is finite if its sum is.
QC_INLINE mask state_is_finite(qc_shape shape, const real *x) {
  const mask finite = all_finite(x, vector_size(shape) * (has(shape, QC_COMPENSATED) ? 2 : 1));
  if (!has(shape, QC_WORLD)) return finite;
  return finite & all_finite(x + memory_index(shape), QC_MEMORY_SIZE);
}

// I5
QC_INLINE mask is_above_ground(const qc_model *m, const real *x) {
  return x[HEIGHT] >= m->ground_z;
}

QC_INLINE mask is_valid(qc_shape shape, const qc_model *m, const real *x) {
  return state_is_finite(shape, x) & attitude_is_unit(x) & rotors_are_in_range(shape, m, x) &
         is_above_ground(m, x);
}

/* The number of the first invariant that one vehicle's state breaks, or 0. */
QC_INLINE int broken_invariant(qc_shape shape, const qc_model *m, const real *x) {
  if (!mask_any(state_is_finite(shape, x))) return 4;
  if (!mask_any(attitude_is_unit(x))) return 2;
  if (!mask_any(rotors_are_in_range(shape, m, x))) return 3;
  if (!mask_any(is_above_ground(m, x))) return 5;
  return 0;
}

/* Whether 0 < dt <= min(10 ms, tau), with a margin for the rounding of both. */
QC_INLINE int timestep_is_valid(qc_shape shape, const qc_model *m, const qc_timestep *h) {
  mask valid = (h->whole > REAL(0)) & (h->whole <= REAL(QC_MAX_DT));
  for (int i = 0; i < shape.rotors; i++) {
    valid = valid & (h->whole * m->rotors[i].inverse_lag <= REAL(1.0625));
  }
  return mask_any(valid);
}

#endif
