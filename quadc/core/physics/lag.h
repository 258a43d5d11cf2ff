/* The motors' lag, w' = (target - w) / tau, and its Runge-Kutta stages in closed form. */
#ifndef QC_PHYSICS_LAG_H
#define QC_PHYSICS_LAG_H

#include "model.h"

QC_INLINE void target_speeds(qc_shape shape, const qc_model *m, const real *command, real *target) {
  for (int i = 0; i < shape.rotors; i++) {
    target[i] = clamp(command[i], REAL(0), m->rotors[i].max_speed);
  }
}

// The rotors at rest, in a hover or at top speed. See `anchor.h`.
typedef struct {
  real speeds[QC_MAX_ROTORS], thrusts[QC_MAX_ROTORS];
  vec3 force, moment;
  real climb, climb_rest;  // force.z - g, in two parts
} qc_anchor;

// What the motors are told for a step. A rotor never passes its target, so its lag stays the same.
typedef struct {
  real target[QC_MAX_ROTORS];
  real inverse_lag[QC_MAX_ROTORS];  // only with two lags
  const qc_anchor *anchor;          // only with compensation
} qc_drive;

QC_INLINE void set_drive(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                         const real *x, const real *command, qc_drive *drive) {
  target_speeds(shape, m, command, drive->target);
  for (int i = 0; has(shape, QC_TWO_LAGS) && i < shape.rotors; i++) {
    const mask slows = drive->target[i] < x[ROTOR_SPEEDS + i];
    drive->inverse_lag[i] = choose(slows, e->rotors[i].inverse_lag_down, m->rotors[i].inverse_lag);
  }
}

QC_INLINE real inverse_lag_of(qc_shape shape, const qc_model *m, const qc_drive *drive, int i) {
  return has(shape, QC_TWO_LAGS) ? drive->inverse_lag[i] : m->rotors[i].inverse_lag;
}

QC_INLINE real rotor_acceleration(qc_shape shape, const qc_model *m, const qc_drive *drive, int i,
                                  const real *x) {
  return (drive->target[i] - x[ROTOR_SPEEDS + i]) * inverse_lag_of(shape, m, drive, i);
}

// The lag is linear, so each stage of a step closes a fixed share of the gap to the target.
typedef struct {
  real second, third, fourth;
  real step;  // times QC_REMAINDER_GAIN in a compensated model
} qc_lag_shares;

// Each stage's slope is (1 - its share) gap / tau. `h->sixth` has the same gain as `h->gained`.
QC_INLINE qc_lag_shares lag_shares(qc_shape shape, const qc_timestep *h, real inverse_lag) {
  const real whole = h->whole * inverse_lag;
  const real gained = has(shape, QC_COMPENSATED) ? h->gained * inverse_lag : whole;
  qc_lag_shares shares;
  shares.second = h->half * inverse_lag;
  shares.third = shares.second - shares.second * shares.second;
  shares.fourth = whole - whole * shares.third;
  const real middle = shares.second + shares.third;
  shares.step = gained - (h->sixth * inverse_lag) * ((middle + middle) + shares.fourth);
  return shares;
}

// The rotors' speeds at the second, third and fourth stages, and their change over the step.
typedef struct {
  real speeds[3][QC_MAX_ROTORS], change[QC_MAX_ROTORS];
} qc_lag_stages;

QC_INLINE void find_lag_stages(qc_shape shape, const qc_model *m, const qc_drive *drive,
                               const real *x, const qc_timestep *h, qc_lag_stages *stages) {
  if (shape.rotors == 0) return;
  qc_lag_shares shares = lag_shares(shape, h, inverse_lag_of(shape, m, drive, 0));
  for (int i = 0; i < shape.rotors; i++) {
    if (i > 0 && has(shape, QC_UNEQUAL_LAGS | QC_TWO_LAGS)) {
      shares = lag_shares(shape, h, inverse_lag_of(shape, m, drive, i));
    }
    const real speed = x[ROTOR_SPEEDS + i], gap = drive->target[i] - speed;
    stages->speeds[0][i] = speed + shares.second * gap;
    stages->speeds[1][i] = speed + shares.third * gap;
    stages->speeds[2][i] = speed + shares.fourth * gap;
    stages->change[i] = shares.step * gap;
  }
}

#endif
