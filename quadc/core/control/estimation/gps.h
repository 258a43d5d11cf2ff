/* How GPS corrects the IMU's sums. Its position, its velocity and the IMU are three witnesses, so
 * the one that disagrees can be named.
 */
#ifndef QC_ESTIMATION_GPS_H
#define QC_ESTIMATION_GPS_H

#include "aiding.h"

QC_FUNCTION void forget_course(qc_course *course) {
  course->by_gps = course->by_imu = course->products = v3_zero();
  course->gps_mean = course->imu_mean = v3_zero();
}

/* The heading is right when the IMU and GPS see the same level acceleration. A large angle between
 * them is taken out at once, which also shuts out a compass that caused it. A small one is taken
 * out gradually, by `weight`. Returns whether the estimate jumped. */
QC_FUNCTION int check_heading(const qc_gains *g, qc_estimator *est, vec3 velocity,
                              vec3 velocity_error, real interval, real weight) {
  qc_course *c = &est->course;
  const real pull = interval / (interval + REAL(0.3)), per_interval = REAL(1) / interval;
  const vec3 by_gps = v3_scale(v3_level(v3_sub(velocity, c->last_velocity)), per_interval);
  const vec3 missed = v3_scale(v3_level(v3_sub(velocity_error, c->last_error)), per_interval);
  const vec3 by_imu = v3_sub(by_gps, missed);
  c->by_gps = v3_toward(c->by_gps, v3_sub(by_gps, c->gps_mean), pull);
  c->by_imu = v3_toward(c->by_imu, v3_sub(by_imu, c->imu_mean), pull);
  c->gps_mean = v3_toward(c->gps_mean, by_gps, REAL(0.5) * pull);
  c->imu_mean = v3_toward(c->imu_mean, by_imu, REAL(0.5) * pull);
  const real squares = REAL(0.5) * (v3_dot(c->by_imu, c->by_imu) + v3_dot(c->by_gps, c->by_gps));
  const vec3 products = v3(v3_dot(c->by_imu, c->by_gps), v3_cross(c->by_imu, c->by_gps).z, squares);
  c->products = v3_toward(c->products, products, REAL(0.6) * pull);

  const real strength = c->products.z / (REAL(0.004) * g->gravity * g->gravity);
  if (!(strength > REAL(0.1) && v3_length(v3_level(c->products)) > REAL(0.8) * c->products.z)) {
    return 0;
  }
  const real angle = arc_tangent(c->products.y, c->products.x);
  if (strength > REAL(1) && real_abs(angle) > REAL(0.7)) {
    turn_heading(est, angle);
    return 1;
  }
  correct_attitude(est, v3_upright(angle), REAL(0.15) * weight * pull * at_most(strength, REAL(1)),
                   REAL(0));
  return 0;
}

/* A tilt error t turns the specific force f by t x f, and so shows in the velocity's error. The
 * poles of velocity, tilt and gyro bias are at -w, -w and -w / 4.
 *
 * The bias turns with the body. In a turn faster than w its error would show too late, and be
 * learnt with the wrong sign. */
QC_FUNCTION void correct_velocity(const qc_gains *g, qc_estimator *est, vec3 velocity_error,
                                  real pace, real w) {
  const vec3 force = est->recent_force;
  const real squared = at_least(v3_dot(force, force), g->gravity * g->gravity);
  const real turning = est->mean_turn * est->mean_turn / (w * w);
  const real learning = est->rough_ticks ? REAL(0) : at_least(REAL(1) - REAL(2) * turning, REAL(0));
  add_multiple(&est->velocity, velocity_error, REAL(2.25) * pace);
  add_multiple(&est->accel_bias, v3_upright(velocity_error.z),
               -pace * (est->rough_ticks ? REAL(0.2) * g->gps_bandwidth : w));
  correct_attitude(est, v3_scale(v3_cross(force, velocity_error), REAL(1) / squared),
                   REAL(1.5) * pace * w,
                   REAL(0.25) * learning * pace * w * g->gps_bandwidth /
                       at_least(REAL(2) * v3_length(velocity_error), REAL(1)));
  est->course.imu_mean =
      v3_add_scaled(est->course.imu_mean, v3_level(velocity_error), REAL(1.5) * pace * w);
}

/* The first fixes are averaged. With a barometer, GPS height only finds the barometer's level. An
 * error that lasts shows that the velocity or the barometer is wrong, and is closed faster. */
QC_FUNCTION void close_on_fix(const qc_health *health, qc_estimator *est, vec3 position_error,
                              real pace, real least_gain) {
  est->mean_position_error =
      est->fixes ? v3_toward(est->mean_position_error, position_error, pace) : v3_zero();
  const real noise = REAL(0.3) + REAL(0.4) * est->gates[READ_POSITION].scatter;
  const real level_excess =
      at_least(v3_length(v3_level(est->mean_position_error)) - noise, REAL(0));
  const int has_barometer = (healthy_sources(health) & FROM_BAROMETER) != 0;
  const real height_excess = at_least(
      real_abs(est->mean_position_error.z) - (has_barometer ? REAL(2) : REAL(1)) * noise, REAL(0));
  const real height_gain = (has_barometer ? REAL(0.03) : least_gain) + height_excess;

  const real mean_share = ratio_of(1, est->fixes = counted_on(est->fixes));
  const real share = at_least(mean_share, at_most(least_gain + level_excess, REAL(3)) * pace);
  const real rise = position_error.z * at_least(mean_share, at_most(height_gain, REAL(3)) * pace);
  add_multiple(&est->position, v3(position_error.x * share, position_error.y * share, rise),
               REAL(1));
  if (!est->barometer_has_jumped) est->barometer_offset = est->barometer_offset - rise;
  if (has_barometer && est->fixes > SAMPLES_REMEMBERED &&
      real_abs(est->barometer_drift) <= REAL(3)) {
    est->barometer_drift = est->barometer_drift * (REAL(1) - REAL(0.15) * pace) + rise;
  }
}

/* After the velocity has jumped, the position is watched until it has either followed or not.
 * Returns whether it has not. If it followed, the IMU was wrong, and GPS is taken as it is. */
QC_FUNCTION int is_velocity_wrong(const qc_times *times, qc_estimator *est, vec3 position_error,
                                  vec3 velocity_error, real interval) {
  const real enough = REAL(1) + REAL(2) * est->gates[READ_POSITION].scatter;
  if (v3_length(est->disputed_travel) > enough) return 1;
  est->disputed_travel = v3_add_scaled(est->disputed_travel, velocity_error, interval);
  if (!(v3_length(est->disputed_travel) > enough)) return 0;
  if (v3_length(position_error) < v3_length(v3_sub(position_error, est->disputed_travel))) return 1;
  add_multiple(&est->velocity, velocity_error, REAL(1));
  add_multiple(&est->position, position_error, REAL(1));
  est->disputed_travel = v3_zero();
  doubt_attitude(times, est);
  return 0;
}

/* The position's change and the velocity's sum must agree, whatever the IMU says. A velocity that
 * is out by a quarter would set the vehicle swinging, and is not used again until it has landed. */
QC_FUNCTION void check_scale(qc_estimator *est, const qc_input *in, real interval) {
  const real pull = interval / (interval + REAL(2)), noise = est->gates[READ_POSITION].scatter;
  const vec3 velocity = v3_toward(est->course.last_velocity, v3_load(in->velocity), REAL(0.5));
  const vec3 step = v3_scale(velocity, interval);
  const vec3 beyond = v3_sub(v3_sub(position_read(est, in), est->last_position), step);
  est->travel = v3_add_scaled(step, est->travel, REAL(1) - pull);
  est->lead = v3_add_scaled(beyond, est->lead, REAL(1) - pull);
  const real squared = v3_dot(est->travel, est->travel) + REAL(0.5) + noise * noise;
  const real error = v3_dot(est->lead, est->travel) / squared;
  est->scale_error = est->scale_error + REAL(0.7) * pull * (error - est->scale_error);
}

/* Means over half a minute, to coast on. They are never far from a bias that has just changed. */
QC_FUNCTION void steady_biases(qc_estimator *est, real pace) {
  const real kept = REAL(1) - at_least(REAL(0.04) * pace, ratio_of(1, est->fixes + 1));
  const real lift = est->accel_bias.value.z;
  const vec3 wander = v3_within(v3_sub(est->steady_bias, est->gyro_bias.value), REAL(0.002));
  est->steady_bias = v3_add_scaled(est->gyro_bias.value, wander, kept);
  est->steady_lift = lift + kept * clamp(est->steady_lift - lift, REAL(-0.06), REAL(0.06));
}

/* With no velocity, the position alone drives the same corrections, with all poles near -w. */
QC_FUNCTION void follow_position_alone(const qc_gains *g, const qc_health *health,
                                       qc_estimator *est, vec3 position_error, real interval) {
  const real w = REAL(0.75) * g->gps_bandwidth, pace = pace_of(w, interval);
  close_on_fix(health, est, position_error, pace, REAL(3));
  if (healthy_sources(health) & FROM_BAROMETER) position_error = v3_level(position_error);
  if (est->is_aligned) correct_velocity(g, est, v3_scale(position_error, REAL(1.33) * w), pace, w);
}

/* A lasting error of velocity that the position bears out is the IMU's, and is corrected up to
 * three times faster. */
QC_FUNCTION real present_bandwidth(const qc_gains *g, const qc_estimator *est, real interval) {
  const real excess =
      v3_length(est->mean_velocity_error) - (REAL(0.15) + est->gates[READ_VELOCITY].scatter);
  const int is_borne_out = v3_dot(est->mean_velocity_error, est->mean_position_error) >= REAL(0);
  const real factor = est->rough_ticks ? REAL(3)
                      : is_borne_out   ? clamp(REAL(1) + REAL(4) * excess, REAL(1), REAL(3))
                                       : REAL(1);
  return raised_bandwidth(g->gps_bandwidth, interval, factor);
}

/* `is_in_sequence` says that the velocity before this one was used too. */
QC_FUNCTION void follow_gps_velocity(const qc_gains *g, const qc_times *times,
                                     const qc_health *health, qc_estimator *est, vec3 velocity,
                                     vec3 velocity_error, real w, int is_in_sequence) {
  const real interval = interval_of(g, health, SOURCE_GPS), pace = pace_of(w, interval);
  const real weight =
      healthy_sources(health) & FROM_MAGNETOMETER ? REAL(1) - est->compass_weight : REAL(1);
  const int has_turned =
      is_in_sequence && check_heading(g, est, velocity, velocity_error, interval, weight);
  if (has_turned) {
    add_multiple(&est->velocity, velocity_error, REAL(1));
    doubt_attitude(times, est);
    velocity_error = v3_zero();
  }
  if (has_turned || !is_in_sequence) forget_course(&est->course);
  correct_velocity(g, est, velocity_error, pace, w);
  est->course.last_velocity = velocity;
  est->course.last_error = v3_scale(velocity_error, REAL(1) - REAL(2.25) * pace);
  est->mean_velocity_error = v3_toward(est->mean_velocity_error, velocity_error, REAL(2) * pace);
  est->disputed_travel = v3_zero();
  steady_biases(est, pace);
}

/* Returns whether the position was used. `restarts` takes the fix as it is. */
QC_FUNCTION int use_gps(const qc_gains *g, const qc_times *times, const qc_health *health,
                        qc_estimator *est, const qc_input *in, unsigned stuck, int restarts) {
  qc_gate *position_gate = est->gates + READ_POSITION, *velocity_gate = est->gates + READ_VELOCITY;
  const vec3 position = position_read(est, in), velocity = v3_load(in->velocity);
  if (restarts) {
    if (stuck & (1u << READ_POSITION | 1u << READ_VELOCITY)) return 0;
    est->fixes = position_gate->samples = velocity_gate->samples = 0;
    set_sum(&est->velocity, est->is_aligned ? velocity : v3_zero());
    if (est->is_aligned && health->seen & FROM_GPS) doubt_attitude(times, est);
  }
  const int ticks = health->silences[SOURCE_GPS] + 1;
  const int is_regular = !restarts && ticks <= times->sensor_timeout;
  const int had_velocity = is_regular && velocity_gate->age <= ticks;
  const int had_position = is_regular && position_gate->age <= ticks;

  // The fix is late, so the estimate is taken back by the delay.
  const vec3 gained = v3_scale(v3_sub(est->recent_force, gravity_up(g)), g->gps_delay);
  const vec3 moved = v3_scale(v3_add_scaled(est->velocity.value, gained, REAL(-0.5)), g->gps_delay);
  const vec3 position_error = v3_add(v3_sub(position, est->position.value), moved);
  const vec3 velocity_error = v3_add(v3_sub(velocity, est->velocity.value), gained);

  const real interval = seconds_in(g, ticks);
  const real velocity_allowance = REAL(0.4) + REAL(3) * interval + REAL(2) * v3_length(gained) +
                                  REAL(0.2) * seconds_in(g, est->motion_age);
  const real position_allowance = REAL(1.5) + v3_length(velocity_error) * interval +
                                  drift_of(g, est) + REAL(0.05) * seconds_in(g, position_gate->age);
  const int is_unusable = stuck & 1u << READ_VELOCITY || (real_abs(est->scale_error) > REAL(0.25) &&
                                                          !(stuck & 1u << READ_POSITION));
  const int has_velocity =
      !is_unusable &&
      passes(velocity_gate, velocity_error, est->rough_ticks ? REAL(1000) : velocity_allowance);
  const int has_position =
      !(stuck & 1u << READ_POSITION) && passes(position_gate, position_error, position_allowance);
  if (!has_velocity && !has_position) return 0;

  const real w = present_bandwidth(g, est, interval), pace = pace_of(w, interval);
  est->motion_age = 0;
  est->mean_turn = est->mean_turn + pace * (v3_dot(est->rotation.z, est->rates) - est->mean_turn);
  if (has_velocity) {
    if (has_position) close_on_fix(health, est, position_error, pace, REAL(0.3));
    if (has_position && had_position && had_velocity && !est->histories[READ_POSITION].repeats)
      check_scale(est, in, interval);
    est->last_position = position;
    if (est->is_aligned)
      follow_gps_velocity(g, times, health, est, velocity, velocity_error, w, had_velocity);
  } else if (is_unusable ||
             is_velocity_wrong(times, est, position_error, velocity_error, interval)) {
    follow_position_alone(g, health, est, position_error, interval);
  }
  return has_position;
}

#endif
