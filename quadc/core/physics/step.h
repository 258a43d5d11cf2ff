/* One time step: classical Runge-Kutta, then the constraints, then contact. */
#ifndef QC_PHYSICS_STEP_H
#define QC_PHYSICS_STEP_H

#include "../math/summation.h"
#include "contact.h"
#include "context.h"
#include "divergence.h"
#include "dynamics.h"

// An instrument may be told whether each entry of the state was due to move, and whether it did.
#ifndef QC_WATCH_UPDATE
#define QC_WATCH_UPDATE(entry, is_due, has_moved)
#endif

// A constant shape has its dynamics written into each stage, unless it brings a copy to call.
QC_INLINE void slope(const qc_context *c, qc_dynamics *copy, const qc_drive *drive, const real *x,
                     real *rate) {
  if (copy) {
    copy(c->shape, c->m, c->e, c->air, x, drive, rate);
  } else if (QC_IS_CONSTANT(c->shape.effects)) {
    dynamics(c->shape, c->m, c->e, c->air, x, drive, rate);
  } else {
    any_dynamics(c->shape, c->m, c->e, c->air, x, drive, rate);
  }
}

// probe = x + h rate, with the rotors at `speeds`. What `dynamics` does not read is left unwritten:
// x and y, the height without ground effect, and the energy without a battery.
QC_INLINE void look_ahead(qc_shape shape, const real *x, real h, const real *rate,
                          const qc_drive *drive, const real *speeds, real *probe) {
  const int first = has(shape, QC_GROUND_EFFECT) ? HEIGHT : VELOCITY, energy = energy_index(shape);
  for (int i = first; i < RIGID_BODY_SIZE; i++) probe[i] = x[i] + h * rate[i];
  if (has(shape, QC_COMPENSATED))
    probe[CLIMB] = x[CLIMB] + h * (rate[CLIMB] + drive->anchor->climb);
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

/* With compensation, the change of each position and velocity has a second, smaller part. The
 * stages' velocities may all round to the first's, so the position's comes from the accelerations:
 * dt v + dt^2 (a1 + a2 + a3) / 6. */
QC_INLINE void split_translation(const qc_context *c, const qc_drive *drive, const real *x,
                                 const real *k1, const real *k2, const real *k3, real *change,
                                 real *lesser) {
  const qc_timestep *h = c->h;
  const real *remainder = x + vector_size(c->shape), climb = drive->anchor->climb;
  for (int v = VELOCITY, p = POSITION; p <= HEIGHT; v++, p++) {
    const real own = k1[v] + k2[v] + k3[v], sum = v == CLIMB ? own + REAL(3) * climb : own;
    change[p] = h->gained * x[v];
    lesser[p] = h->whole * (remainder[v] + h->sixth * sum);
    lesser[v] = v == CLIMB ? h->gained * climb : REAL(0);
  }
}

QC_INLINE void runge_kutta(const qc_context *c, qc_dynamics *copy, const qc_drive *drive,
                           const real *x, real *change, real *lesser) {
  const qc_shape shape = c->shape;
  const qc_timestep *h = c->h;
  real k1[QC_MAX_STATE], k2[QC_MAX_STATE], k3[QC_MAX_STATE], k4[QC_MAX_STATE];
  real probe[QC_MAX_STATE];
  qc_lag_stages lag;
  find_lag_stages(shape, c->m, drive, x, h, &lag);
  slope(c, copy, drive, x, k1);
  look_ahead(shape, x, h->half, k1, drive, lag.speeds[0], probe);
  slope(c, copy, drive, probe, k2);
  look_ahead(shape, x, h->half, k2, drive, lag.speeds[1], probe);
  slope(c, copy, drive, probe, k3);
  look_ahead(shape, x, h->whole, k3, drive, lag.speeds[2], probe);
  slope(c, copy, drive, probe, k4);
  for (int i = 0; i < RIGID_BODY_SIZE; i++) {
    change[i] = runge_kutta_change(shape, h, k1[i], k2[i], k3[i], k4[i]);
  }
  if (has(shape, QC_COMPENSATED)) split_translation(c, drive, x, k1, k2, k3, change, lesser);
  for (int i = 0; i < shape.rotors; i++) change[ROTOR_SPEEDS + i] = lag.change[i];
  if (has(shape, QC_BATTERY)) {
    const int i = energy_index(shape);
    change[i] = runge_kutta_change(shape, h, k1[i], k2[i], k3[i], k4[i]);
  }
}

/* `add_compensated`, for a change in two parts, and with no rounding of its own but the last. */
QC_INLINE void add_both(real *sum, real *remainder, real change, real lesser) {
  real dropped = REAL(0);
  const real before = *sum;
  const real owed = sum_of_two(sum_of_two(change, lesser, &dropped), *remainder, &dropped);
  *sum = before + owed * REAL(1.0 / QC_REMAINDER_GAIN);
  const real added = *sum - before;
  *remainder = (owed - added * REAL(256)) + (added * REAL(256 - QC_REMAINDER_GAIN) + dropped);
}

// x += change, from entry `first` up to `end`. With compensation, what rounding drops is carried to
// the next step.
QC_INLINE void advance(qc_shape shape, int first, int end, real *x, const real *change,
                       const real *lesser) {
  real *remainder = x + vector_size(shape);
  for (int i = first; i < end; i++) {
    const real before = x[i];
    if (has(shape, QC_COMPENSATED)) {
      const real carried = remainder[i];
      if (i < ATTITUDE) {
        add_both(x + i, remainder + i, change[i], lesser[i]);
      } else {
        add_compensated(x + i, remainder + i, change[i], QC_GAIN(QC_REMAINDER_GAIN));
      }
      (void)carried;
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
#define NEAR_ZERO REAL(1.0 / (1 << 20))

QC_INLINE void clamp_rotors(qc_shape shape, const qc_model *m, real *x) {
  for (int i = 0; i < shape.rotors; i++) {
    keep_above(shape, x, ROTOR_SPEEDS + i, REAL(0), NEAR_ZERO);
    keep_below(shape, x, ROTOR_SPEEDS + i, m->rotors[i].max_speed);
  }
}

// Position and energy can grow until a step's change is below their spacing. The energy changes
// only with a battery.
QC_INLINE void advance_sums(qc_shape shape, real *x, const real *change, const real *lesser) {
  const int energy = energy_index(shape);
  real *remainder = x + vector_size(shape);
  if (has(shape, QC_CARRIES_SUMS)) {
    for (int i = POSITION; i <= HEIGHT; i++)
      add_compensated(x + i, remainder + i, change[i], QC_GAIN(1));
    if (has(shape, QC_BATTERY))
      add_compensated(x + energy, remainder + CARRIED_ENERGY, change[energy], QC_GAIN(1));
  } else {
    advance(shape, POSITION, HEIGHT + 1, x, change, lesser);
    if (has(shape, QC_BATTERY)) advance(shape, energy, energy + 1, x, change, lesser);
  }
  if (has(shape, QC_BATTERY)) keep_above(shape, x, energy, REAL(0), NEAR_ZERO);
}

/* Advance the state `x` by one time step, holding `command` [one speed a rotor] and the air. The
 * ground stops it, unless contact is by impulses. `copy` may be null.
 *
 * Requires what `can_step` checks. Leaves the state valid unless the type overflows, which shows
 * as I4. The work depends on the values only through whether the ground is touched. */
QC_INLINE void step(const qc_context *QC_RESTRICT c, qc_dynamics *copy, real *QC_RESTRICT x,
                    const real *command) {
  qc_drive drive;
  qc_anchor anchor;
  real change[QC_MAX_STATE], lesser[ATTITUDE];
  const qc_shape shape = c->shape;
  const qc_model *m = c->m;
  const qc_shape motion = {shape.rotors, shape.effects & ~(unsigned)QC_AFTER_THE_MOTION};
  const qc_context moving = with_shape(c, motion);
  assume_possible(shape);
  const int watches = has(shape, QC_KEEPS_CRASH);
  if (has(shape, QC_QUADRATIC_DRAG) && watches) watch_drag(shape, m, c->air, c->h->whole, x);
  set_drive(motion, m, c->e, x, command, &drive);
  if (has(shape, QC_COMPENSATED)) find_anchor(motion, m, c->e, x, &anchor);
  drive.anchor = has(shape, QC_COMPENSATED) ? &anchor : 0;
  runge_kutta(&moving, copy, &drive, x, change, lesser);

  const qc_pose start = pose_of(x);
  advance(shape, VELOCITY, energy_index(shape), x, change, lesser);
  renormalize(shape, x);
  clamp_rotors(shape, m, x);
  advance_sums(shape, x, change, lesser);
  if (watches) watch_turning(shape, moving.h->whole, x);
  if (!has(shape, QC_IMPULSE)) stop_at_ground(shape, m, start, x);
}

// `step`, as compiled for some shape that covers this one.
typedef void qc_step(const qc_context *c, real *x, const real *command);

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
