/* Whether a control law has lost the vehicle.
 *
 * Distance from the reference cannot tell, since a setpoint may jump, or run ahead. What counts is
 * how far the vehicle's own motion has taken it, or the point at which it could halt. */
#ifndef QC_SUPERVISION_LAW_WATCH_H
#define QC_SUPERVISION_LAW_WATCH_H

#include "../cascade.h"

typedef struct {
  vec3 last_velocity;
  real last_speed;  // away from the reference
  vec3 last_wanted_place, last_wanted_velocity;
  real strayed, strayed_remainder;  // m, of the halting point
  real swung, swung_remainder;      // m, of the vehicle; below 0 while it is owed room to halt
} qc_law_watch;

/* From a speed v, it would halt after  h = v / 4 + v^2 / g. */
QC_INLINE real halting_distance(const qc_gains *g, real speed) {
  return speed * (REAL(0.25) + speed / g->gravity);
}

/* A law does not answer for the speed that it is handed. */
QC_FUNCTION qc_law_watch fresh_law_watch(const qc_gains *g, const qc_reference *r,
                                         const qc_estimator *est) {
  const real room = halting_distance(g, distance_of(est->velocity.value));
  const qc_law_watch w = {est->velocity.value,
                          REAL(0),
                          wanted(r, PLACE),
                          wanted(r, SPEED),
                          REAL(0),
                          REAL(0),
                          -room,
                          REAL(0)};
  return w;
}

QC_INLINE int is_too_tilted(const qc_gains *g, const qc_estimator *est) {
  return est->rotation.z.z < g->takeover_cosine;
}

QC_INLINE int is_tumbling(const qc_gains *g, const qc_estimator *est) {
  const vec3 rates = v3_abs(est->rates);
  return rates.x > g->takeover_rate.x || rates.y > g->takeover_rate.y;
}

QC_INLINE int is_spinning(const qc_gains *g, const qc_estimator *est) {
  return real_abs(est->rates.z) > g->takeover_rate.z;
}

/* A commanded rate that stays clear of the takeover `limit`. */
QC_FUNCTION real rate_clear_of(real limit, real asked) {
  const real most = REAL(1 / 1.2) * limit;
  return clamp(asked, -most, most);
}

/* The room to halt, in m, that a setpoint has just earned a vehicle at this `speed`: by a jump, or
 * by changing its velocity at more than g / 2. The stack's own references do neither. */
QC_FUNCTION real room_earned(const qc_gains *g, const qc_law_watch *w, const qc_reference *r,
                             real speed) {
  const vec3 moved = v3_sub(wanted(r, PLACE), w->last_wanted_place);
  const real jump = distance_of(v3_add_scaled(moved, w->last_wanted_velocity, -g->dt));
  const real change = distance_of(v3_sub(wanted(r, SPEED), w->last_wanted_velocity));
  const real abrupt = at_least(change - REAL(0.5) * g->gravity * g->dt, REAL(0));
  return jump + abrupt * (REAL(0.25) + (speed + speed) / g->gravity);
}

/* Count a tick. The halting point gives early warning of a runaway. It misses an oscillation, which
 * gains its speed on the way in and brakes on the way out, so the way out is counted too. */
QC_FUNCTION int has_strayed(const qc_gains *g, qc_law_watch *w, const qc_reference *r,
                            int is_setpoint, const qc_estimator *est) {
  const vec3 velocity = est->velocity.value, gap = v3_sub(est->position.value, wanted(r, PLACE));
  const real distance = distance_of(gap);
  const vec3 away = v3_scale(gap, REAL(1) / at_least(distance, REAL(0.01)));
  const real own = v3_dot(velocity, away), relative = own - v3_dot(wanted(r, SPEED), away);
  const real speed = at_least(at_most(own, relative), REAL(0));
  const real gained = at_most(speed - w->last_speed,
                              at_least(v3_dot(v3_sub(velocity, w->last_velocity), away), REAL(0)));
  const real slope = REAL(0.25) + (speed + w->last_speed) / g->gravity;  // of h
  const real outward = at_most(relative, speed) * g->gained_dt;
  accumulate(&w->strayed, &w->strayed_remainder, outward + slope * gained * REAL(QC_SUM_GAIN));
  w->strayed = clamp(w->strayed, REAL(0), distance + halting_distance(g, speed));

  // Coming back undoes a swing, and earns no room for the next.
  const real whole_speed = distance_of(velocity);
  if (outward > REAL(0) || w->swung > REAL(0)) accumulate(&w->swung, &w->swung_remainder, outward);
  if (is_setpoint) w->swung = w->swung - room_earned(g, w, r, whole_speed);
  w->swung = clamp(w->swung, -(distance + halting_distance(g, whole_speed)), distance);
  w->last_velocity = velocity;
  w->last_speed = speed;
  w->last_wanted_place = wanted(r, PLACE);
  w->last_wanted_velocity = wanted(r, SPEED);
  return at_least(w->strayed, w->swung) > g->takeover_distance;
}

/* Sinking, unasked, so fast that the `most` thrust would only just save it. */
QC_FUNCTION int is_falling_to(const qc_gains *g, real ground_level, real asked_climb,
                              const qc_estimator *est, real most) {
  const real height = est->position.value.z - ground_level, speed = -est->velocity.value.z;
  const real unasked = speed + at_most(asked_climb, REAL(0));
  if (!(height > REAL(0) && unasked > REAL(0.5))) return 0;
  const real braking = clamp(most - g->gravity, REAL(0.1) * g->gravity, g->gravity);
  const real fall = speed * (REAL(0.1) + REAL(2) * g->motor_lag + speed / (braking + braking));
  return fall > height;
}

#endif
