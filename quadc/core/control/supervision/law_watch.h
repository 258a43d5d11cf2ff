/* Whether a control law has lost the vehicle.
 *
 * Distance from the reference cannot tell, since a setpoint may jump, or run ahead. What counts is
 * how far the vehicle's own motion has moved the point at which it could halt. */
#ifndef QC_SUPERVISION_LAW_WATCH_H
#define QC_SUPERVISION_LAW_WATCH_H

#include "../cascade.h"

typedef struct {
  vec3 last_velocity;
  real last_speed;          // away from the reference
  real strayed, remainder;  // m
} qc_law_watch;

QC_INLINE int is_too_tilted(const qc_gains *g, const qc_estimator *est) {
  return est->rotation.z.z < g->takeover_cosine;
}

QC_INLINE int is_spinning(const qc_gains *g, const qc_estimator *est) {
  const vec3 rates = v3_abs(est->rates), most = g->takeover_rate;
  return rates.x > most.x || rates.y > most.y || rates.z > most.z;
}

/* Count a tick. From a speed v, it would halt after  h = v / 4 + v^2 / g. */
QC_FUNCTION int has_strayed(const qc_gains *g, qc_law_watch *w, const qc_reference *r,
                            const qc_estimator *est) {
  const vec3 velocity = est->velocity.value, gap = v3_sub(est->position.value, wanted(r, PLACE));
  const real distance = distance_of(gap);
  const vec3 away = v3_scale(gap, REAL(1) / at_least(distance, REAL(0.01)));
  const real own = v3_dot(velocity, away), relative = own - v3_dot(wanted(r, SPEED), away);
  const real speed = at_least(at_most(own, relative), REAL(0));
  const real gained = at_most(speed - w->last_speed,
                              at_least(v3_dot(v3_sub(velocity, w->last_velocity), away), REAL(0)));
  const real slope = REAL(0.25) + (speed + w->last_speed) / g->gravity;  // of h
  const real moved = at_most(relative, speed) * g->gained_dt + slope * gained * REAL(QC_SUM_GAIN);
  accumulate(&w->strayed, &w->remainder, moved);
  const real most = distance + speed * (REAL(0.25) + speed / g->gravity);
  w->strayed = clamp(w->strayed, REAL(0), most);
  w->last_velocity = velocity;
  w->last_speed = speed;
  return w->strayed > g->takeover_distance;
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
