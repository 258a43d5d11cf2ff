/* What a learned policy observes, and what its action commands. The environments, the trainer and
 * the law that flies a policy all use this. It also runs on SIMD lanes, and on a tape. */
#ifndef QC_CONTROL_OBSERVATION_H
#define QC_CONTROL_OBSERVATION_H

#include "../math/quaternion.h"
#include "fields.h"

#define QC_OBSERVATION_NUMBER(name, size, meaning) OBSERVES_##name,
enum { QC_OBSERVATIONS(QC_OBSERVATION_NUMBER) QC_OBSERVATION_COUNT };

typedef struct {
  vec3 center, normal;  // which is level, and points the way through
} qc_race_gate;

// Only what is observed need be set. Vectors are in the world frame, but for the rates.
typedef struct {
  int rotors, actions;
  vec3 position, velocity, body_rates;
  mat3 rotation;
  vec3 target, target_velocity, target_acceleration, target_jerk, target_heading;
  qc_race_gate gates[2];
  const real *over_hover, *past_actions;
} qc_situation;

// A gate that is far away shows its direction, and one that is near its place: the way is under 8.
QC_INLINE vec3 way_to_gate(vec3 gap) { return v3_scale(gap, REAL(8) / (REAL(8) + v3_length(gap))); }

QC_INLINE real *put_in_body_frame(const qc_situation *s, vec3 world, real *to) {
  v3_store(to, m3_apply_transposed(s->rotation, world));
  return to + 3;
}

/* Write one of QC_OBSERVATIONS, and return its end. */
QC_INLINE real *put_observation(int which, const qc_situation *s, real *to) {
  switch (which) {
    case OBSERVES_position:
      return put_in_body_frame(s, v3_sub(s->target, s->position), to);
    case OBSERVES_velocity:
      return put_in_body_frame(s, v3_sub(s->target_velocity, s->velocity), to);
    case OBSERVES_up:
    case OBSERVES_body_rates:
      v3_store(to, which == OBSERVES_up ? s->rotation.z : s->body_rates);
      return to + 3;
    case OBSERVES_rotor_speeds:
      for (int i = 0; i < s->rotors; i++) *to++ = s->over_hover[i] - REAL(1);
      return to;
    case OBSERVES_target_velocity:
      return put_in_body_frame(s, s->target_velocity, to);
    case OBSERVES_target_acceleration:
      return put_in_body_frame(s, s->target_acceleration, to);
    case OBSERVES_target_jerk:
      return put_in_body_frame(s, s->target_jerk, to);
    case OBSERVES_heading: {
      const vec3 heading = m3_apply_transposed(s->rotation, s->target_heading);
      to[0] = heading.x;
      to[1] = heading.y;
      return to + 2;
    }
    case OBSERVES_past_actions:
      for (int i = 0; i < 3 * s->actions; i++) *to++ = s->past_actions[i];
      return to;
    default:
      for (int k = 0; k < 2; k++) {
        to = put_in_body_frame(s, way_to_gate(v3_sub(s->gates[k].center, s->position)), to);
        to = put_in_body_frame(s, s->gates[k].normal, to);
      }
      return to;
  }
}

/* Clip one of the `actions` numbers of an action to [-1, 1], note it among the `past` ones, which
 * start as zeros, and return it. */
QC_INLINE real remember_action(int actions, int i, real action, real *past) {
  const real clipped = clamp(action, REAL(-1), REAL(1)), mean = past[2 * actions + i];
  past[actions + i] = past[i];
  past[i] = clipped;
  past[2 * actions + i] = mean + REAL(0.25) * (clipped - mean);
  return clipped;
}

/* `range` is the command at -1, at 0 and at 1. It is linear between them. */
QC_INLINE real command_for_action(vec3 range, real action) {
  return range.y + action * choose(action < REAL(0), range.y - range.x, range.z - range.y);
}

#define QC_GATE_RADIUS 6  // m: a policy in flight goes on to the next gate after a miss within this

/* Whether a move goes through a gate's plane from the front, within `radius` of its centre. */
QC_INLINE mask passes_gate(qc_race_gate gate, vec3 before, vec3 after, real radius) {
  const vec3 from = v3_sub(before, gate.center), to = v3_sub(after, gate.center);
  return (v3_dot(from, gate.normal) < REAL(0)) & (v3_dot(to, gate.normal) >= REAL(0)) &
         (v3_dot(to, to) < radius * radius);
}

#endif
