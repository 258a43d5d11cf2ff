/* The stop: a vehicle that touches something stays where and how it was. */
#ifndef QC_PHYSICS_CONTACT_H
#define QC_PHYSICS_CONTACT_H

#include "invariants.h"

typedef struct {
  vec3 position;
  quat attitude;
} qc_pose;

// The part of the state vector that contact can change.
enum { RIGID_BODY_SIZE = ROTOR_SPEEDS };

QC_INLINE qc_pose pose_of(const real *x) {
  const qc_pose pose = {v3_load(x + POSITION), quat_load(x + ATTITUDE)};
  return pose;
}

/* Remember a vehicle's first crash. Requires QC_KEEPS_CRASH. */
QC_INLINE void report_crash(qc_shape shape, mask happened, real cause, real *x) {
  real *crash = x + memory_index(shape) + CRASH;
  *crash = choose(happened & (*crash <= REAL(0)), cause, *crash);
}

/* Where `touches`, take the rigid body's values from `after` and drop their remainders. */
QC_INLINE void apply_contact(qc_shape shape, mask touches, const real *after, real *x) {
  const mask applies = touches & all_finite(x, RIGID_BODY_SIZE);  // an overflow stays in sight
  real *remainder = x + vector_size(shape);
  for (int i = 0; i < RIGID_BODY_SIZE; i++) {
    x[i] = choose(applies, after[i], x[i]);
    if (has(shape, QC_COMPENSATED) || (has(shape, QC_CARRIES_SUMS) && i <= HEIGHT)) {
      remainder[i] = choose(applies, REAL(0), remainder[i]);
    }
  }
}

// The stop takes all of the velocity, so all of it counts as the impact.
QC_INLINE void judge_stop(qc_shape shape, const qc_model *m, mask touches, mask lands,
                          qc_pose start, real *x) {
  const vec3 velocity = v3_load(x + VELOCITY);
  const mask is_hard = v3_dot(velocity, velocity) > m->crash_speed * m->crash_speed;
  const mask is_inverted = quat_z_axis(start.attitude).z < REAL(0);
  report_crash(shape, touches & is_hard, REAL(CRASH_BY_IMPACT), x);
  report_crash(shape, lands & is_inverted, REAL(CRASH_INVERTED), x);
}

// It `lands` where what it touches is below it.
QC_INLINE void stop(qc_shape shape, const qc_model *m, mask touches, mask lands, qc_pose start,
                    real height, real *x) {
  real stopped[RIGID_BODY_SIZE];
  if (has(shape, QC_KEEPS_CRASH)) judge_stop(shape, m, touches, lands, start, x);
  v3_store(stopped + POSITION, v3(start.position.x, start.position.y, height));
  v3_store(stopped + VELOCITY, v3_zero());
  quat_store(stopped + ATTITUDE, start.attitude);
  v3_store(stopped + BODY_RATES, v3_zero());
  apply_contact(shape, touches, stopped, x);
}

// A first climb may be too small to change the height, so level with a surface the velocity
// decides.
QC_INLINE mask sinks_into(qc_shape shape, real surface, const real *x) {
  mask sinking = x[VELOCITY + 2] <= REAL(0);
  if (has(shape, QC_COMPENSATED)) sinking = sinking | (x[vector_size(shape) + HEIGHT] < REAL(0));
  return (x[HEIGHT] < surface) | ((x[HEIGHT] <= surface) & sinking);
}

/* Apply the stop to `x`, the outcome of a free step from `start`. */
QC_INLINE void stop_at_ground(qc_shape shape, const qc_model *m, qc_pose start, real *x) {
  if (QC_LIKELY(!mask_any(x[HEIGHT] <= m->ground_z))) return;
  const mask lands = sinks_into(shape, m->ground_z, x);
  if (mask_any(lands)) stop(shape, m, lands, lands, start, m->ground_z, x);
}

#endif
