/* One time step: classical Runge-Kutta, then the constraints, then contact. */
#ifndef QC_STEP_H
#define QC_STEP_H

#include "contact.h"
#include "dynamics.h"

// An instrument may be told whether each entry of the state was due to move, and whether it did.
#ifndef QC_WATCH_UPDATE
#define QC_WATCH_UPDATE(entry, is_due, has_moved)
#endif

// What stays the same through the four stages.
typedef struct {
  const qc_model *m;
  const qc_extras *e;
  const real *air;
  const qc_drive *drive;
} qc_inputs;

// The energy, which comes last, changes only with a battery.
QC_INLINE int moving_size(qc_shape shape) {
  return vector_size(shape) - (has(shape, QC_BATTERY) ? 0 : 1);
}

// A constant shape has its dynamics written into each stage, unless it brings a copy to call.
QC_INLINE void slope(qc_shape shape, qc_dynamics *copy, qc_inputs in, const real *x, real *rate) {
  if (copy) {
    copy(shape, in.m, in.e, in.air, x, in.drive, rate);
  } else if (QC_IS_CONSTANT(shape.effects)) {
    dynamics(shape, in.m, in.e, in.air, x, in.drive, rate);
  } else {
    any_dynamics(shape, in.m, in.e, in.air, x, in.drive, rate);
  }
}

// probe = x + h rate, with the rotors at `speeds`. What `dynamics` does not read is left unwritten:
// x and y, the height without ground effect, and the energy without a battery.
QC_INLINE void look_ahead(qc_shape shape, const real *x, real h, const real *rate,
                          const real *speeds, real *probe) {
  const int first = has(shape, QC_GROUND_EFFECT) ? HEIGHT : VELOCITY, energy = energy_index(shape);
  for (int i = first; i < RIGID_BODY_SIZE; i++) probe[i] = x[i] + h * rate[i];
  for (int i = 0; i < shape.rotors; i++) probe[ROTOR_SPEEDS + i] = speeds[i];
  if (has(shape, QC_BATTERY)) probe[energy] = x[energy] + h * rate[energy];
}

// change = dt (k1 + 2 k2 + 2 k3 + k4) / 6, grouped so that four equal slopes round only once. With
// compensation it is dt k2 and a small correction, which equal slopes need not round at all.
QC_INLINE real runge_kutta_change(qc_shape shape, const qc_timestep *h, real k1, real k2, real k3,
                                  real k4) {
  if (has(shape, QC_COMPENSATED)) {
    const real bend = k3 - k2;
    return h->gained * k2 + h->sixth * (((k1 - k2) + (k4 - k2)) + (bend + bend));
  }
  const real middle = k2 + k3;
  return h->sixth * ((k1 + k4) + (middle + middle));
}

QC_INLINE void runge_kutta(qc_shape shape, qc_dynamics *copy, qc_inputs in, const real *x,
                           const qc_timestep *h, real *change) {
  real k1[QC_MAX_STATE], k2[QC_MAX_STATE], k3[QC_MAX_STATE], k4[QC_MAX_STATE];
  real probe[QC_MAX_STATE];
  qc_lag_stages lag;
  find_lag_stages(shape, in.m, in.drive, x, h, &lag);
  slope(shape, copy, in, x, k1);
  look_ahead(shape, x, h->half, k1, lag.speeds[0], probe);
  slope(shape, copy, in, probe, k2);
  look_ahead(shape, x, h->half, k2, lag.speeds[1], probe);
  slope(shape, copy, in, probe, k3);
  look_ahead(shape, x, h->whole, k3, lag.speeds[2], probe);
  slope(shape, copy, in, probe, k4);
  for (int i = 0; i < RIGID_BODY_SIZE; i++) {
    change[i] = runge_kutta_change(shape, h, k1[i], k2[i], k3[i], k4[i]);
  }
  for (int i = 0; i < shape.rotors; i++) change[ROTOR_SPEEDS + i] = lag.change[i];
  if (has(shape, QC_BATTERY)) {
    const int i = energy_index(shape);
    change[i] = runge_kutta_change(shape, h, k1[i], k2[i], k3[i], k4[i]);
  }
}

// x += change. With compensation, what rounding drops is carried to the next step.
QC_INLINE void advance(qc_shape shape, real *x, const real *change) {
  real *remainder = x + vector_size(shape);
  for (int i = 0; i < moving_size(shape); i++) {
    const real before = x[i];
    if (has(shape, QC_COMPENSATED)) {
      const real carried = remainder[i], owed = change[i] + carried;
      x[i] = before + owed * REAL(1.0 / QC_REMAINDER_GAIN);
      remainder[i] = owed - (x[i] - before) * REAL(QC_REMAINDER_GAIN);
      QC_WATCH_UPDATE(i, !(change[i] == REAL(0)), !(x[i] == before && remainder[i] == carried));
    } else {
      x[i] = before + change[i];
      QC_WATCH_UPDATE(i, !(change[i] == REAL(0)), !(x[i] == before));
    }
  }
}

QC_INLINE void renormalize(qc_shape shape, real *x) {
  const quat drifted = quat_load(x + ATTITUDE);
  const quat in_range = quat_within_range(drifted);
  const real factor = quat_inverse_norm(in_range);
  real before[4];
  quat_store(before, drifted);
  quat_store(x + ATTITUDE, quat_scale(in_range, factor));
  if (!has(shape, QC_COMPENSATED)) return;

  // Rounding the product would turn the attitude, so its error joins the remainder. That holds
  // for a small correction; a large one is a clamp.
  real *remainder = x + vector_size(shape) + ATTITUDE;
  const mask small = real_abs(quat_squared_norm(drifted) - REAL(1)) < REAL(0.125);
  const real stretch = (factor - REAL(1)) * REAL(QC_REMAINDER_GAIN);
  for (int i = 0; i < 4; i++) {
    const real applied = (x[ATTITUDE + i] - before[i]) * REAL(QC_REMAINDER_GAIN);
    remainder[i] = choose(small, remainder[i] + (before[i] * stretch - applied), REAL(0));
  }
}

// Keep x[i] within a limit. A clamp zeroes the remainder, as does one that points past the limit.
// Up to `edge`, a value counts as being at the limit.
QC_INLINE void keep_above(qc_shape shape, real *x, int i, real low, real edge) {
  if (has(shape, QC_COMPENSATED)) {
    real *remainder = x + vector_size(shape) + i;
    *remainder =
        choose((x[i] < low) | ((x[i] <= edge) & (*remainder < REAL(0))), REAL(0), *remainder);
  }
  x[i] = at_least(x[i], low);
}

QC_INLINE void keep_below(qc_shape shape, real *x, int i, real high) {
  if (has(shape, QC_COMPENSATED)) {
    real *remainder = x + vector_size(shape) + i;
    *remainder =
        choose((x[i] > high) | ((x[i] >= high) & (*remainder > REAL(0))), REAL(0), *remainder);
  }
  x[i] = at_most(x[i], high);
}

// A posit never rounds to 0, so near it a remainder can outweigh its value.
QC_INLINE void clamp_rotors(qc_shape shape, const qc_model *m, real *x) {
  const real edge = REAL(1.0 / (1 << 20));
  for (int i = 0; i < shape.rotors; i++) {
    keep_above(shape, x, ROTOR_SPEEDS + i, REAL(0), edge);
    keep_below(shape, x, ROTOR_SPEEDS + i, m->rotors[i].max_speed);
  }
  if (has(shape, QC_BATTERY)) keep_above(shape, x, energy_index(shape), REAL(0), edge);
}

/* Advance the state `x` by one time step `h`, holding `command` [one speed a rotor] and `air`.
 * The ground stops it if `stops`. `e` may be null for a shape with no extras, and `copy` always.
 *
 * Requires what `can_step` checks. Leaves the state valid unless the type overflows, which shows
 * as I4. The work depends on the values only through whether the ground is touched. */
QC_INLINE void step(qc_shape shape, qc_dynamics *copy, int stops, const qc_model *m,
                    const qc_extras *e, const real *air, real *QC_RESTRICT x, const real *command,
                    const qc_timestep *h) {
  qc_drive drive;
  real change[QC_MAX_STATE];
  const qc_inputs in = {m, e, air, &drive};
  assume_possible(shape);
  set_drive(shape, m, e, x, command, &drive);
  runge_kutta(shape, copy, in, x, h, change);

  const qc_pose start = pose_of(x);
  advance(shape, x, change);
  renormalize(shape, x);
  clamp_rotors(shape, m, x);
  if (stops) stop_at_ground(shape, m, start, x);
}

// `step`, as compiled for some shape that covers this one.
typedef void qc_step(qc_shape shape, const qc_model *m, const qc_extras *e, const real *air,
                     real *x, const real *command, const qc_timestep *h);

/* The preconditions of `step`, for a debug build to assert. An infinite command is clamped. */
QC_INLINE int can_step(qc_shape shape, const qc_model *m, const real *x, const real *command,
                       const qc_timestep *h) {
  real target[QC_MAX_ROTORS];
  assume_possible(shape);
  target_speeds(shape, m, command, target);
  return broken_invariant(shape, m, x) == 0 && mask_any(all_finite(target, shape.rotors)) &&
         timestep_is_valid(shape, m, h);
}

#endif
