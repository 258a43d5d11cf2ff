/* A computer pilot. It sees the true state, and moves the sticks of a stack in angle mode. */
#ifndef QC_COMPONENTS_RACER_H
#define QC_COMPONENTS_RACER_H

#include "record.h"
//
#include "../control/fields.h"
#include "../physics/shape.h"

// `line` is a closed path of evenly spaced `qc_line_point`s. `mode` is the stack's state.
// clang-format off
#define QC_RACER_FIELDS(X)                                                                  \
  X(PLACE, state) X(PLACE, specific_force) X(PLACE, mode) X(COUNT, angle_mode)              \
  X(PLACE, sticks) X(PLACE, line) X(COUNT, point_count) X(NUMBER, spacing)                  \
  X(NUMBER, gravity) X(NUMBER, max_angle) X(COUNT, nearest) X(NUMBER, hover_throttle)       \
  X(VECTOR, felt)
// clang-format on

QC_RECORD(racer, QC_RACER_FIELDS);

typedef struct QC_MAY_ALIAS {
  vec3 position, velocity, acceleration;
} qc_line_point;

QC_INLINE const qc_line_point *point_ahead(const qc_racer *r, const qc_moment *now, double metres) {
  const qc_i64 index = (r->nearest + (qc_i64)(metres / r->spacing + 0.5)) % r->point_count;
  return (const qc_line_point *)(now->memory + r->line) + index;
}

/* The acceleration that follows the line. A pilot who is off it slows down. */
QC_FUNCTION vec3 pull_to_line(qc_racer *r, const qc_moment *now, vec3 position, vec3 velocity) {
  for (int i = 0; i < 16; i++) {
    const qc_line_point *next = point_ahead(r, now, r->spacing);
    if (v3_dot(v3_sub(position, next->position), next->velocity) < 0) break;
    r->nearest = (r->nearest + 1) % r->point_count;
  }
  const qc_line_point *here = point_ahead(r, now, 0);
  const double wanted_speed = v3_length(here->velocity), speed = v3_length(velocity);
  const vec3 along = v3_scale(here->velocity, 1 / wanted_speed);
  const vec3 to_point = v3_sub(here->position, position);
  const vec3 gap = v3_add_scaled(to_point, along, -v3_dot(to_point, along));
  const double pace = at_most(wanted_speed / (1 + v3_dot(gap, gap)), speed + 2);
  const vec3 wanted = v3_add(v3_scale(along, pace), v3_within(v3_scale(gap, 2), 2.5));

  // The tilt takes some 0.1 s to follow the sticks.
  const double share = at_most(speed / wanted_speed, 1.1);
  const vec3 bend = v3_scale(point_ahead(r, now, 0.1 * speed)->acceleration, share * share);
  return v3_add_scaled(bend, v3_sub(wanted, velocity), 4);
}

QC_FUNCTION void run_racer(qc_racer *r, const qc_moment *now) {
  const double *x = now->memory + r->state;
  double *sticks = now->memory + r->sticks;
  if ((qc_i64)now->memory[r->mode] != r->angle_mode) {
    for (int i = 0; i < 4; i++) sticks[i] = 0;
    return;
  }
  const quat attitude = quat_load(x + ATTITUDE);
  const mat3 rotation = quat_matrix(attitude);
  const vec3 force = v3_load(now->memory + r->specific_force);
  r->felt = v3_toward(r->felt, force, at_most(30 * now->elapsed, 1));

  // What it feels across its thrust is drag, and the thrust must give the rest.
  const vec3 pull = pull_to_line(r, now, v3_load(x + POSITION), v3_load(x + VELOCITY));
  const vec3 drag = m3_apply(rotation, v3_within(v3_level(r->felt), r->gravity));
  const vec3 thrust = v3_sub(pull, drag);
  const double upward = at_least(thrust.z + r->gravity, 0.3 * r->gravity);
  const double level = at_least(v3_length(v3_level(thrust)), 1e-9);
  const double lean = at_most(arc_tangent(level, upward) / r->max_angle, 1) / level;
  const double yaw = yaw_of(attitude);
  const qc_phasor nose = doubled(phasor_of(0.5 * yaw));
  const vec3 ahead = point_ahead(r, now, 3)->velocity;

  // Thrust goes about as the throttle squared. The hover's throttle is learnt from what is felt.
  const double needed = upward / at_least(rotation.z.z, 0.4);
  const double throttle = r->hover_throttle * real_sqrt(needed / r->gravity);
  const double shortfall = clamp((needed - r->felt.z) / r->gravity, -1, throttle < 1);
  r->hover_throttle = clamp(r->hover_throttle * (1 + 3 * shortfall * now->elapsed), 0.02, 1);

  sticks[0] = lean * (thrust.x * nose.sine - thrust.y * nose.cosine);
  sticks[1] = lean * (thrust.x * nose.cosine + thrust.y * nose.sine);
  sticks[2] = at_most(throttle, 1);
  sticks[3] = clamp(within_half_turn(yaw - arc_tangent(ahead.y, ahead.x)), -0.35, 0.35);
}

#endif
