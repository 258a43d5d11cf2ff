/* The estimator's memory, its start, and the sums of the IMU. */
#ifndef QC_ESTIMATION_INERTIAL_H
#define QC_ESTIMATION_INERTIAL_H

#include "../../math/trigonometry.h"
#include "screening.h"

// The level accelerations that GPS and the IMU have lately shown. The angle between them is the
// heading's error.
typedef struct {
  vec3 last_velocity, last_error;
  vec3 by_gps, by_imu;      // band-passed
  vec3 gps_mean, imu_mean;  // what the high-pass takes away, since a tilt's error is in it
  vec3 products;            // means of their dot product, their cross product and their squares
} qc_course;

enum {
  READ_GYRO,
  READ_ACCEL,
  READ_HEIGHT,
  READ_FIELD,
  READ_POSITION,
  READ_VELOCITY,
  READ_ATTITUDE,
  READINGS
};

typedef struct {
  real attitude[4], attitude_remainder[4];
  qc_metres origin;  // of every position
  qc_sum velocity, position, gyro_bias;
  qc_sum accel_bias;  // in the world frame
  vec3 gyro, accel;   // the last good sample
  vec3 rates, force;  // those, less bias; the specific force is in the world frame
  vec3 recent_force;  // low-passed over half the GPS's delay
  vec3 mean_accel, mean_field;
  vec3 earth_field;     // its direction, in the world frame
  real compass_weight;  // its share of the heading; GPS has the rest

  // Of GPS. The means are over about a second.
  vec3 mean_position_error, mean_velocity_error;
  real mean_turn;        // rad/s about the vertical
  vec3 disputed_travel;  // m that a doubted velocity says it has gone
  vec3 steady_bias;      // the gyro's, without the noise that GPS puts into it
  real steady_lift;      // likewise the accelerometer's, upward
  vec3 last_position;
  vec3 travel, lead;  // m that the velocity has lately covered, and the position beyond that
  real scale_error;   // of the velocity, by those two

  int barometer_has_jumped;
  int barometer_metres;  // of its offset
  real barometer_offset;
  real barometer_drift;  // m by which GPS has lately had to move that
  int still_ticks, fixes, fields;
  int is_aligned;
  int levelling_ticks;
  int rough_ticks;  // left to settle in, while the tilt is a guess
  int motion_age;   // ticks since a position or a velocity was used
  int accel_age;
  int compass_probation;  // ticks for which it must agree before it is used again
  mat3 rotation;
  qc_course course;
  qc_history histories[READINGS];
  qc_gate gates[READINGS];
} qc_estimator;

QC_INLINE vec3 gravity_up(const qc_gains *g) { return v3(REAL(0), REAL(0), g->gravity); }

QC_FUNCTION vec3 position_read(const qc_estimator *est, const qc_input *in) {
  return place_from(est->origin, QC_METRES_IN(in->position_metres), v3_load(in->position));
}

/* Keep the origin near the estimate. Nothing moves in the world. */
QC_FUNCTION void follow_with_origin(qc_estimator *est) {
  const qc_metres origin = origin_near(est->origin, est->position.value);
  if (!are_further_than(0, origin, est->origin)) return;
  est->position.value = place_from(origin, est->origin, est->position.value);
  est->last_position = place_from(origin, est->origin, est->last_position);
  est->origin = origin;
}

/* An estimate that is about to be replaced by this reading goes there first, with its origin. */
QC_FUNCTION void leap_to_reading(qc_estimator *est, const qc_input *in) {
  const qc_metres there = QC_METRES_IN(in->position_metres);
  (void)in;
  if (!are_further_than(1, there, est->origin)) return;
  est->barometer_metres =
      metres_plus(est->barometer_metres, metres_between(there.at[2], est->origin.at[2]));
  est->origin = there;
}

QC_OUT_OF_LINE void set_attitude(qc_estimator *est, quat q) {
  quat_store(est->attitude, quat_unit(q));
  for (int i = 0; i < 4; i++) est->attitude_remainder[i] = REAL(0);
  est->rotation = quat_matrix(quat_load(est->attitude));
}

// A small turn in the body frame, given times QC_SUM_GAIN. The same sum restores the norm.
QC_OUT_OF_LINE void turn_by(qc_estimator *est, vec3 gained) {
  const quat q = quat_load(est->attitude);
  const real stretch = (REAL(1) - quat_squared_norm(q)) * REAL(QC_SUM_GAIN / 2);
  real change[4];
  quat_store(change, quat_rate(q, gained));
  for (int i = 0; i < 4; i++) {
    accumulate(est->attitude + i, est->attitude_remainder + i,
               change[i] + stretch * est->attitude[i]);
  }
  est->rotation = quat_matrix(quat_load(est->attitude));
}

// `error` is the turn, in the world frame, that would put the attitude right.
QC_OUT_OF_LINE void correct_attitude(qc_estimator *est, vec3 error, real share, real bias_gain) {
  const vec3 in_body = m3_apply_transposed(est->rotation, error);
  turn_by(est, v3_scale(in_body, share * REAL(QC_SUM_GAIN)));
  add_multiple(&est->gyro_bias, in_body, -bias_gain);
}

QC_OUT_OF_LINE void turn_heading(qc_estimator *est, real yaw) {
  set_attitude(est, quat_product(quat_yawing(yaw), quat_load(est->attitude)));
}

QC_INLINE void doubt_attitude(const qc_times *times, qc_estimator *est) {
  est->rough_ticks = 6 * times->alignment;
}

// The accelerometer's sample is a mean over the tick, so it is turned back by half of it.
QC_FUNCTION void predict(const qc_gains *g, qc_estimator *est) {
  const vec3 rates = v3_sub(est->gyro, est->gyro_bias.value);
  const vec3 mean_rates = v3_toward(est->rates, rates, REAL(0.5));
  est->rates = rates;
  turn_by(est, v3_scale(mean_rates, g->gained_dt));
  const vec3 felt = v3_add_scaled(est->accel, v3_cross(est->accel, mean_rates), REAL(0.5) * g->dt);
  est->force = v3_sub(m3_apply(est->rotation, felt), est->accel_bias.value);
  est->recent_force = v3_toward(est->recent_force, est->force, g->gps_pull);

  const vec3 before = est->velocity.value;
  add_gained(&est->velocity, v3_scale(v3_sub(est->force, gravity_up(g)), g->gained_dt));
  add_gained(&est->position,
             v3_scale(v3_toward(before, est->velocity.value, REAL(0.5)), g->gained_dt));
}

// The turn about z that takes this field, in the body frame, to magnetic north.
QC_FUNCTION real heading_error(const qc_gains *g, const qc_estimator *est, vec3 field) {
  const vec3 in_world = m3_apply(est->rotation, field);
  return within_half_turn(arc_tangent(in_world.x, in_world.y) - g->declination);
}

/* At rest the gyro reads its bias, and the accelerometer points up. Means of them start the
 * estimate. A stack that starts in flight has only one sample, and learns the bias later. */
QC_FUNCTION void align(const qc_gains *g, const qc_times *times, qc_estimator *est,
                       const qc_input *in, unsigned fresh, unsigned seen, int is_flying) {
  if (fresh & FROM_MAGNETOMETER) {
    est->fields = counted_on(est->fields);
    est->mean_field = v3_toward(est->mean_field, v3_load(in->magnetic), ratio_of(1, est->fields));
  }
  if (!((fresh | seen) & FROM_IMU)) return;
  const real share = ratio_of(1, ++est->still_ticks);
  est->mean_accel = v3_toward(est->mean_accel, est->accel, share);
  if (!is_flying) add_multiple(&est->gyro_bias, v3_sub(est->gyro, est->gyro_bias.value), share);
  est->rates = v3_sub(est->gyro, est->gyro_bias.value);
  est->recent_force = est->force = gravity_up(g);

  const real size = v3_length(est->mean_accel);
  if (!(seen & FROM_MOCAP)) {
    const vec3 up = size > REAL(0.1) ? v3_scale(est->mean_accel, REAL(1) / size)
                                     : v3(REAL(0), REAL(0), REAL(1));
    set_attitude(est, quat_conjugate(quat_tilting_to(up)));
    if (est->fields) turn_heading(est, heading_error(g, est, est->mean_field));
  }
  if (!is_flying && est->still_ticks < times->alignment) return;
  est->is_aligned = is_flying || (v3_length(est->gyro_bias.value) < REAL(0.5) &&
                                  real_abs(size - g->gravity) < REAL(1) + REAL(0.1) * g->gravity);
  est->still_ticks = 0;
  est->steady_bias = est->gyro_bias.value;
  if (is_flying) doubt_attitude(times, est);
}

// With no position, the specific force is taken to point up on the whole.
QC_FUNCTION void level_by_accelerometer(const qc_gains *g, qc_estimator *est) {
  if (!(real_abs(v3_length(est->force) - g->gravity) < REAL(0.1) * g->gravity)) return;
  const vec3 error = v3(est->force.y / g->gravity, -est->force.x / g->gravity, REAL(0));
  correct_attitude(est, error, g->level_bandwidth * g->dt, REAL(0));
}

/* At rest it does point up, so a tilt of any size is put right within two seconds. One that starts
 * under 3 degrees may be the accelerometer's bias, and is left to the other sensors. */
QC_FUNCTION void level_at_rest(const qc_gains *g, const qc_times *times, qc_estimator *est) {
  const vec3 force = m3_apply(est->rotation, est->accel);
  const real size = v3_length(force);
  const int is_still =
      v3_length(est->rates) < REAL(0.1) && real_abs(size - g->gravity) < REAL(0.1) * g->gravity;
  if (!is_still) return;
  if (force.z < REAL(0.9986) * size) est->levelling_ticks = 2 * times->alignment;
  if (est->levelling_ticks == 0) return;
  est->levelling_ticks--;
  const quat tilt = quat_tilting_to(v3_scale(force, REAL(1) / size));
  correct_attitude(est, v3(-tilt.x, -tilt.y, REAL(0)), REAL(6) * g->dt, REAL(0));
}

#endif
