/* Notices a step that was unstable: RK4 blows up near a rate times dt of 2.8, and the ground could
 * then hide that it did. `stability.h` rules out what can be known before the flight. */
#ifndef QC_PHYSICS_DIVERGENCE_H
#define QC_PHYSICS_DIVERGENCE_H

#include "model.h"
#include "../math/quaternion.h"

QC_INLINE void report_divergence(qc_shape shape, mask happened, real *x) {
  real *crash = x + memory_index(shape) + CRASH;
  *crash = choose(happened & (*crash < REAL(DIVERGED)), *crash + REAL(DIVERGED), *crash);
}

/* Over 2 rad a step. Even at QC_MAX_DT, that needs over 100 rad/s about some axis. */
QC_INLINE void watch_turning(qc_shape shape, real dt, real *x) {
  const vec3 rates = v3_abs(v3_load(x + BODY_RATES));
  const real fast = REAL(1 / QC_MAX_DT);
  if (QC_LIKELY(!mask_any((rates.x > fast) | (rates.y > fast) | (rates.z > fast)))) return;
  const vec3 turn = v3_scale(rates, dt);
  report_divergence(shape, v3_dot(turn, turn) > REAL(2 * 2), x);
}

/* Quadratic drag damps each axis at the rate 2 q |a|. The limit on that times dt is 2.5, above the
 * 2 that `longest_timestep` allows at the vehicle's own terminal speed. */
QC_INLINE void watch_drag(qc_shape shape, const qc_model *m, const real *air, real dt, real *x) {
  const vec3 velocity = v3_load(x + VELOCITY), q = m->drag_quadratic;
  const vec3 through_air = has(shape, QC_WIND) ? v3_sub(velocity, v3_load(air + WIND)) : velocity;
  const vec3 size = v3_abs(through_air);
  const real limit = REAL(2.5 / 2);
  if (QC_LIKELY(!mask_any((q.x + q.y + q.z) * (size.x + size.y + size.z) * dt > limit))) return;
  const vec3 airspeed = m3_apply_transposed(quat_matrix(quat_load(x + ATTITUDE)), through_air);
  const vec3 share = v3_scale(v3_mul(q, v3_abs(airspeed)), dt);
  report_divergence(shape, (share.x > limit) | (share.y > limit) | (share.z > limit), x);
}

#endif
