/* Attitude, velocity, position and gyro bias: the IMU is integrated, and each other sensor pulls
 * the result with gains that place the error's poles at its bandwidth.
 *
 * There is no covariance, which a 16-bit type could not keep positive. */
#ifndef QC_ESTIMATION_ESTIMATOR_H
#define QC_ESTIMATION_ESTIMATOR_H

#include "gps.h"

// What the rest of the stack knows. `accel` and `turning` are what the motors should be doing.
typedef struct {
  int is_flying, is_clear_of_ground, is_piloted;
  vec3 accel, turning;
} qc_expectation;

QC_FUNCTION void take_state(qc_estimator *est, const qc_input *in) {
  set_attitude(est, quat_load(in->attitude));
  set_sum(&est->position, position_read(est, in));
  set_sum(&est->velocity, v3_load(in->velocity));
  est->rates = v3_sub(est->gyro, est->gyro_bias.value);
  est->force = m3_apply(est->rotation, est->accel);
  est->is_aligned = 1;
  est->motion_age = 0;
}

/* How far a reading should have moved over a sample, as a share of what no sensor is too coarse to
 * show: 2 m, 0.25 m/s, or for motion capture 0.3 m. Any position should move within 20 s of flight.
 */
QC_FUNCTION vec3 expected_change(const qc_gains *g, const qc_estimator *est, int reading,
                                 int source, real interval) {
  const vec3 velocity = est->velocity.value;
  if (reading == READ_VELOCITY) {
    return v3_scale(v3_sub(est->recent_force, gravity_up(g)), interval * REAL(1 / 0.25));
  }
  if (reading == READ_HEIGHT) return v3_upright(velocity.z * interval * REAL(0.5));
  if (reading == READ_FIELD) return v3_scale(m3_apply(est->rotation, est->rates), interval);
  if (reading != READ_POSITION) return v3_zero();
  const real per_metre = source == SOURCE_MOCAP ? REAL(1 / 0.3) : REAL(0.5);
  const real waiting = est->histories[READ_GYRO].changes > 500 ? REAL(0.05) : REAL(0);
  return v3_scale(v3_add(v3_scale(velocity, per_metre), v3_upright(waiting)), interval);
}

/* A bit for each fresh reading that is stuck, if its source is among `judged`. */
QC_FUNCTION unsigned stuck_readings(const qc_gains *g, const qc_health *health, qc_estimator *est,
                                    const qc_input *in, unsigned fresh, unsigned judged) {
  const int locator = fresh & FROM_MOCAP ? SOURCE_MOCAP : SOURCE_GPS;
  const int sources[READINGS] = {SOURCE_IMU, SOURCE_IMU, SOURCE_BAROMETER, SOURCE_MAGNETOMETER,
                                 locator,    SOURCE_GPS, SOURCE_MOCAP};
  const real height[3] = {in->height[0], REAL(0), REAL(0)};
  const real *const readings[READINGS] = {in->gyro,     in->accel,    height,          in->magnetic,
                                          in->position, in->velocity, in->attitude + 1};
  unsigned stuck = 0;
  for (int k = 0; k < READINGS; k++) {
    if (!(fresh >> sources[k] & 1)) continue;
    const int is_judged = judged >> sources[k] & 1;
    const vec3 change =
        is_judged && est->histories[k].repeats
            ? expected_change(g, est, k, sources[k], interval_of(g, health, sources[k]))
            : v3_zero();
    if (is_stuck(est->histories + k, v3_load(readings[k]), change) && is_judged) stuck |= 1u << k;
  }
  // A receiver freezes as a whole. And a vehicle whose gyro has no noise, and reads 0, is at rest.
  if (stuck & 1u << READ_VELOCITY && est->histories[READ_POSITION].repeats > 1)
    stuck |= 1u << READ_POSITION;
  return est->histories[READ_GYRO].repeats && all_within_of_zero(in->gyro, 3, REAL(1e-4)) ? 0
                                                                                          : stuck;
}

/* Take the IMU's sample. Over a gap, the vehicle is taken to do what its motors ask. */
QC_FUNCTION void read_imu(const qc_gains *g, const qc_times *times, const qc_health *health,
                          qc_estimator *est, const qc_input *in, int has_gyro, int has_accel,
                          const qc_expectation *expected) {
  const int gap = health->ages[SOURCE_IMU];
  est->accel_age = has_accel ? 0 : counted_on(est->accel_age);
  if (has_accel) {
    est->accel = v3_load(in->accel);
  } else if (est->accel_age > times->imu_gap && expected->is_flying) {
    est->accel = expected->accel;
  }
  if (has_gyro) {
    if (gap > times->imu_timeout && health->seen & FROM_IMU) doubt_attitude(times, est);
    est->gyro = v3_load(in->gyro);
  } else if (gap >= times->imu_gap) {
    est->gyro = expected->is_flying ? v3_add_scaled(est->gyro, expected->turning, g->dt)
                                    : est->gyro_bias.value;
  }
}

/* What nothing measures stays where it is, and cannot run away. The climb is the exception: in
 * flight the IMU's is all that there is to land by, and at rest it is 0. */
QC_FUNCTION void hold_the_unmeasured(const qc_gains *g, const qc_times *times,
                                     const qc_health *health, qc_estimator *est, unsigned used,
                                     int is_flying) {
  est->velocity.value = v3_upright(est->velocity.value.z);
  est->velocity.remainder = v3_upright(est->velocity.remainder.z);
  if (used & FROM_HEIGHT || age_of(health, FROM_HEIGHT) <= times->coast) return;
  if (!(health->seen & FROM_HEIGHT)) set_sum(&est->position, v3_zero());
  if (is_flying) return;
  set_sum(&est->velocity, v3_zero());
  const real excess = est->force.z - g->gravity;
  if (est->is_aligned && real_abs(excess) < REAL(0.1) * g->gravity) {
    add_multiple(&est->accel_bias, v3_upright(excess), g->dt);
  }
}

/* The sensors that the estimate does without, wholly or in part. */
QC_FUNCTION unsigned distrusted_sensors(const qc_times *times, const qc_health *health,
                                        const qc_estimator *est) {
  unsigned partly = est->accel_age > times->sensor_timeout ? FROM_IMU : 0;
  if (est->gates[READ_VELOCITY].age > times->sensor_timeout) partly |= FROM_GPS;
  return (health->lost | (partly & health->seen)) & ~(unsigned)FROM_COMMANDS;
}

/* One tick. Returns those of the `fresh` sources that it did not reject. */
QC_FUNCTION unsigned estimate(const qc_gains *g, const qc_times *times, const qc_health *health,
                              qc_estimator *est, const qc_input *in, unsigned fresh,
                              const qc_expectation *expected) {
  const int is_flying = expected->is_flying;
  // On the ground a sensor with no noise repeats itself, so only one that is lost stays suspect.
  const unsigned judged =
      expected->is_clear_of_ground ? fresh : distrusted_sensors(times, health, est);
  const unsigned stuck = fresh & FROM_STATE ? 0 : stuck_readings(g, health, est, in, fresh, judged);
  const int has_accel = fresh & FROM_IMU && !(stuck & 1u << READ_ACCEL);
  if (stuck & 1u << READ_GYRO) fresh &= ~(unsigned)FROM_IMU;
  if (stuck & 1u << READ_HEIGHT) fresh &= ~(unsigned)FROM_BAROMETER;
  if (stuck & 1u << READ_FIELD) fresh &= ~(unsigned)FROM_MAGNETOMETER;
  read_imu(g, times, health, est, in, (fresh & FROM_IMU) != 0, has_accel, expected);
  if (fresh & FROM_STATE || (fresh & FROM_POSITION && !(health->seen & FROM_POSITION))) {
    leap_to_reading(est, in);
  }
  if (fresh & FROM_STATE) {
    take_state(est, in);
    return fresh;
  }

  const int was_aligned = est->is_aligned;
  if (was_aligned) {
    predict(g, est);
    if (!is_flying) {
      level_at_rest(g, times, est);
      est->barometer_has_jumped &= !(health->lost & FROM_BAROMETER);
      est->scale_error = est->barometer_drift = REAL(0);
    }
    est->rough_ticks -= est->rough_ticks > 0;
  } else {
    align(g, times, est, in, fresh, health->seen, is_flying);
  }
  est->motion_age = counted_on(est->motion_age);
  if (est->motion_age == times->sensor_timeout && health->seen & FROM_GPS) {
    set_sum(&est->gyro_bias, est->steady_bias);
    set_sum(&est->accel_bias, v3_upright(est->steady_lift));
  }
  for (int k = READ_POSITION; k < READINGS; k++) est->gates[k].age = counted_on(est->gates[k].age);

  const int restarts = has_lost_track(times, health, est) ||
                       (!is_flying && age_of(health, FROM_POSITION) > times->coast);
  unsigned used = fresh;
  if (fresh & FROM_MOCAP && !use_mocap(g, health, est, in, stuck, restarts)) used ^= FROM_MOCAP;
  if (fresh & FROM_GPS && !use_gps(g, times, health, est, in, stuck, restarts)) used ^= FROM_GPS;
  if (fresh & FROM_BAROMETER && !use_barometer(g, health, est, in)) {
    used ^= FROM_BAROMETER;
  }
  if (was_aligned && fresh & FROM_MAGNETOMETER &&
      !((healthy_sources(health) | used) & FROM_MOCAP) &&
      !use_magnetometer(g, times, health, est, v3_load(in->magnetic), is_flying)) {
    used ^= FROM_MAGNETOMETER;
  }
  if (!(used & FROM_POSITION) && has_lost_track(times, health, est)) {
    if (was_aligned) level_by_accelerometer(g, est);
    hold_the_unmeasured(g, times, health, est, used, is_flying);
  }
  return used;
}

QC_INLINE int has_height(const qc_times *times, const qc_health *health) {
  return age_of(health, FROM_HEIGHT) <= times->coast;
}

/* One tick, which also brings `health` up to date. With no accelerometer, what the other sensors
 * take for its bias is a disturbance: that is returned, and forgotten here. */
QC_FUNCTION vec3 run_estimator(const qc_gains *g, const qc_times *times, qc_health *health,
                               qc_estimator *est, const qc_input *in, unsigned fresh,
                               const qc_expectation *expected) {
  update_health(times, health, fresh, estimate(g, times, health, est, in, fresh, expected));
  vec3 false_bias = v3_zero();
  if (est->accel_age > times->sensor_timeout) {
    false_bias = est->accel_bias.value;
    set_sum(&est->accel_bias, v3_zero());
  }
  // A pilot stays near one height on the whole, which bounds the error of an unmeasured climb.
  if (expected->is_piloted && !has_height(times, health)) {
    add_multiple(&est->velocity, est->velocity.value, REAL(-0.01) * g->dt);
  }
  follow_with_origin(est);
  return false_bias;
}

#endif
