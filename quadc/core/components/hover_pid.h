/* Flies a flapper through waypoints. Each wingbeat shakes the body, so every loop works on means
 * over the last stroke. The frequency sets the lift, and tilts of the stroke planes the torque. */
#ifndef QC_COMPONENTS_HOVER_PID_H
#define QC_COMPONENTS_HOVER_PID_H

#include "conditioner.h"
#include "wings.h"

// clang-format off
// It leaves the waypoint before at the time `departure`, and gets here at `arrival`.
#define QC_WAYPOINT_FIELDS(X)                                                                  \
  X(VECTOR, position) X(NUMBER, yaw) X(NUMBER, departure) X(NUMBER, arrival) X(COUNT, is_on_ground)

// `effect` is the angular acceleration for 1 rad of a servo's angle, and `share` its inverse.
// A slow servo is driven past its goal, which shortens its lag by the factor `lead`.
#define QC_STROKE_SERVO_FIELDS(X)                                                              \
  X(PLACE, angle) X(PLACE, target) X(VECTOR, effect) X(VECTOR, share) X(NUMBER, lead)

// `drive` is the place of the stroke's command: the quadratic `drive_curve` of the frequency.
// `climb_drag` is over the mass and the speed. `from_surge` and `from_sway` are the angular
// acceleration that 1 m/s^2 forward, or to the left, builds up before a servo can answer.
#define QC_HOVER_PID_FIELDS(X)                                                                 \
  X(PLACE, position) X(PLACE, velocity) X(PLACE, attitude) X(PLACE, body_rates)                \
  X(PLACE, frequency) X(PLACE, drive) X(VECTOR, drive_curve)                                   \
  X(PLACE, servos) X(COUNT, servo_count) X(PLACE, waypoints) X(COUNT, waypoint_count)          \
  X(PLACE, setpoint) X(PLACE, yaw_setpoint) X(PLACE, mean_position) X(CONDITIONER, mean)       \
  X(NUMBER, gravity) X(NUMBER, hover_frequency) X(NUMBER, max_frequency) X(NUMBER, max_tilt)   \
  X(NUMBER, climb_drag) X(VECTOR, from_surge) X(VECTOR, from_sway) X(NUMBER, smoothing)        \
  X(VECTOR, rate_gain) X(NUMBER, attitude_gain) X(NUMBER, drift_gain)                          \
  X(NUMBER, level_bandwidth) X(NUMBER, height_bandwidth)                                       \
  /* what it remembers; `drift` is the level acceleration that the tilt does not explain */    \
  X(COUNT, leg) X(COUNT, has_landed) X(NUMBER, integral) X(VECTOR, drift) X(VECTOR, effect)    \
  X(VECTOR, last_velocity) X(VECTOR, last_rates)
// clang-format on

#define QC_MOST_CLOSING_SPEED 2  // m/s, at which it makes up for a distance from its reference

QC_RECORD(waypoint, QC_WAYPOINT_FIELDS);
QC_RECORD(stroke_servo, QC_STROKE_SERVO_FIELDS);
QC_RECORD(hover_pid, QC_HOVER_PID_FIELDS);

// The means, after those of the rigid body's state: its angular acceleration, and the servos' part.
enum { MEAN_TURNING = ROTOR_SPEEDS, MEAN_EFFECT = MEAN_TURNING + 3, MEAN_COUNT = MEAN_EFFECT + 3 };

typedef struct {
  vec3 position, velocity, acceleration;
  double yaw, yaw_rate;
} qc_hover_goal;

// A straight leg of least jerk: the share flown is 10 s^3 - 15 s^4 + 6 s^5.
QC_FUNCTION qc_hover_goal goal_at(const qc_waypoint *to, double time) {
  const qc_waypoint *from = to - 1;
  const double pace = 1 / (to->arrival - to->departure);
  const double s = clamp((time - to->departure) * pace, 0, 1), bump = s * (1 - s);
  const double share = s * s * s * quadratic(v3(6, -15, 10), s), rate = 30 * bump * bump * pace;
  const vec3 way = v3_sub(to->position, from->position);
  return (qc_hover_goal){v3_add_scaled(from->position, way, share), v3_scale(way, rate),
                         v3_scale(way, 60 * bump * (1 - 2 * s) * pace * pace),
                         from->yaw + (to->yaw - from->yaw) * share, (to->yaw - from->yaw) * rate};
}

// The waypoint that it is flying to, or holding, at this time. None before `leg` is looked at.
QC_FUNCTION qc_i64 leg_at(const qc_hover_pid *pid, const qc_waypoint *waypoints, double time) {
  qc_i64 leg = pid->leg;
  while (leg + 1 < pid->waypoint_count && time >= waypoints[leg + 1].departure) leg++;
  return leg;
}

QC_FUNCTION void feed_means(qc_hover_pid *pid, const qc_moment *now) {
  const double *memory = now->memory;
  const vec3 rates = v3_load(memory + pid->body_rates);
  vec3 effect = v3_zero();
  for (qc_i64 k = 0; k < pid->servo_count; k++) {
    const qc_stroke_servo *servo = (const qc_stroke_servo *)(memory + pid->servos) + k;
    effect = v3_add_scaled(effect, servo->effect, memory[servo->angle]);
  }
  double values[MEAN_COUNT];
  v3_store(values + POSITION, v3_load(memory + pid->position));
  v3_store(values + VELOCITY, v3_load(memory + pid->velocity));
  quat_store(values + ATTITUDE, quat_load(memory + pid->attitude));
  v3_store(values + BODY_RATES, rates);
  v3_store(values + MEAN_TURNING,
           v3_scale(v3_sub(rates, pid->last_rates), now->step > 0 ? 1 / now->dt : 0));
  v3_store(values + MEAN_EFFECT, effect);
  pid->last_rates = rates;
  feed(&pid->mean, now, values, MEAN_COUNT);
}

/* The upward lift over the mass, from a PID law with three poles at the bandwidth. The integral
 * rests while the lift is at its limit. */
QC_FUNCTION double wanted_climb(qc_hover_pid *pid, const qc_hover_goal *goal, double height,
                                double climb, double elapsed) {
  const double w = pid->height_bandwidth, headroom = pid->max_frequency / pid->hover_frequency;
  const double closing =
      clamp(w * (goal->position.z - height), -QC_MOST_CLOSING_SPEED, QC_MOST_CLOSING_SPEED);
  const double foreseen = pid->gravity + goal->acceleration.z + pid->climb_drag * goal->velocity.z;
  const double lift = foreseen + pid->integral + 3 * w * (closing + goal->velocity.z - climb);
  const double within = clamp(lift, 0.3 * pid->gravity, headroom * headroom * pid->gravity);
  if ((lift - within) * closing <= 0) pid->integral += w * w * closing * elapsed;
  return within;
}

// The level acceleration that a lift along body z gives, while it carries the weight.
QC_INLINE vec3 acceleration_by_tilt(const qc_hover_pid *pid, quat attitude) {
  const vec3 up = quat_z_axis(attitude);
  return v3_scale(v3_level(up), pid->gravity / at_least(up.z, 0.5));
}

/* The level lift over the mass, from two poles at the bandwidth. The integral term is `drift`,
 * which sums the acceleration that was not foreseen: of wind, drag or a shifted centre of mass. */
QC_FUNCTION vec3 wanted_push(qc_hover_pid *pid, const qc_hover_goal *goal, vec3 position,
                             vec3 velocity, quat attitude, double elapsed) {
  const vec3 foreseen = v3_scale(v3_add(acceleration_by_tilt(pid, attitude), pid->drift), elapsed);
  const vec3 surprise = v3_sub(v3_level(v3_sub(velocity, pid->last_velocity)), foreseen);
  if (elapsed > 0) pid->drift = v3_add_scaled(pid->drift, surprise, pid->drift_gain);
  pid->last_velocity = velocity;

  const double w = pid->level_bandwidth;
  const vec3 gap = v3_level(v3_sub(goal->position, position));
  const vec3 closing = v3_within(v3_scale(gap, w / 2), QC_MOST_CLOSING_SPEED);
  const vec3 lacking = v3_add(closing, v3_sub(goal->velocity, velocity));
  return v3_level(v3_add_scaled(v3_sub(goal->acceleration, pid->drift), lacking, 2 * w));
}

/* The attitude's PID law is in incremental form: the servos add to their mean effect whatever the
 * mean angular acceleration lacks. That also cancels the torque of an unknown wind. */
QC_FUNCTION vec3 wanted_effect(const qc_hover_pid *pid, const qc_hover_goal *goal,
                               const double *mean, quat attitude, vec3 lift) {
  const quat wanted = quat_product(quat_tilting_to(v3_scale(lift, 1 / v3_length(lift))),
                                   quat_yawing(wrapped(goal->yaw)));
  const double shorter_way = quat_product(quat_conjugate(attitude), wanted).w < 0 ? -1 : 1;
  const vec3 turn = v3_within(v3_scale(attitude_error(attitude, wanted), shorter_way), 1);
  const vec3 rates = v3_add_scaled(v3_upright(goal->yaw_rate), turn, pid->attitude_gain);
  const vec3 turning = v3_mul(v3_sub(rates, v3_load(mean + BODY_RATES)), pid->rate_gain);

  const vec3 gaining = m3_apply_transposed(quat_matrix(attitude),
                                           v3_add(acceleration_by_tilt(pid, attitude), pid->drift));
  const vec3 coming =
      v3_add_scaled(v3_scale(pid->from_surge, gaining.x), pid->from_sway, gaining.y);
  return v3_add(v3_load(mean + MEAN_EFFECT),
                v3_sub(turning, v3_add(v3_load(mean + MEAN_TURNING), coming)));
}

// The wings stop at the first touch on the way to a waypoint on the ground.
QC_FUNCTION qc_hover_goal follow_waypoints(qc_hover_pid *pid, const qc_moment *now) {
  const double time = (double)now->step * now->dt, soon = time + 1 / pid->attitude_gain;
  const qc_waypoint *waypoints = (const qc_waypoint *)(now->memory + pid->waypoints);
  pid->leg = leg_at(pid, waypoints, time);
  const qc_waypoint *to = waypoints + pid->leg;
  const int touches = now->memory[pid->position + HEIGHT] < to->position.z + 0.001;
  pid->has_landed = to->is_on_ground && (pid->has_landed || touches);

  qc_hover_goal goal = goal_at(to, time);
  v3_store(now->memory + pid->setpoint, goal.position);
  now->memory[pid->yaw_setpoint] = wrapped(goal.yaw);
  if (to->is_on_ground && time > to->arrival) goal.position.z -= 0.03;

  // A tilt takes time, so it is asked for early.
  const vec3 ahead = goal_at(waypoints + leg_at(pid, waypoints, soon), soon).acceleration;
  goal.acceleration = v3(ahead.x, ahead.y, goal.acceleration.z);
  return goal;
}

QC_FUNCTION void run_hover_pid(qc_hover_pid *pid, const qc_moment *now) {
  double *memory = now->memory, mean[MEAN_COUNT];
  feed_means(pid, now);
  if (!now->is_due) return;
  const double beating = memory[pid->frequency] > 0 ? memory[pid->frequency] : pid->hover_frequency;
  pid->mean.window = clamp(1 / (beating * now->dt), 1, (double)pid->mean.rows);
  recall(&pid->mean, now, mean, MEAN_COUNT);
  v3_store(memory + pid->mean_position, v3_load(mean + POSITION));
  const qc_hover_goal goal = follow_waypoints(pid, now);

  // The means are half a stroke old.
  const quat attitude = quat_unit(quat_load(mean + ATTITUDE));
  const vec3 velocity = v3_load(mean + VELOCITY);
  const vec3 position =
      v3_add_scaled(v3_load(mean + POSITION), velocity, (pid->mean.window - 1) * now->dt / 2);
  const double elapsed = pid->has_landed ? 0 : now->elapsed;
  const double up = wanted_climb(pid, &goal, position.z, velocity.z, elapsed);
  const vec3 push = wanted_push(pid, &goal, position, velocity, attitude, elapsed);
  const vec3 lift =
      v3_add(v3_within(push, 0.6 * pid->gravity), v3_upright(at_least(up, 0.7 * pid->gravity)));

  // Lift goes as the square of the frequency.
  const double share = up / (pid->gravity * at_least(quat_z_axis(attitude).z, 0.5));
  const double frequency = pid->hover_frequency * real_sqrt(share);
  memory[pid->drive] =
      pid->has_landed ? 0 : quadratic(pid->drive_curve, at_most(frequency, pid->max_frequency));

  // A servo that moved much within a stroke would beat with the wings' drag.
  const vec3 effect = pid->has_landed ? v3_zero() : wanted_effect(pid, &goal, mean, attitude, lift);
  pid->effect = v3_toward(pid->effect, effect,
                          now->elapsed / at_least(pid->smoothing + now->elapsed, now->dt));
  for (qc_i64 k = 0; k < pid->servo_count; k++) {
    const qc_stroke_servo *servo = (const qc_stroke_servo *)(memory + pid->servos) + k;
    const double gap = v3_dot(servo->share, pid->effect) - memory[servo->angle];
    memory[servo->target] =
        clamp(memory[servo->angle] + servo->lead * gap, -pid->max_tilt, pid->max_tilt);
  }
}

#endif
