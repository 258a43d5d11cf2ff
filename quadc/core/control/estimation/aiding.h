/* How the barometer, the compass and motion capture correct the IMU's sums. Each returns whether
 * its sample was used. */
#ifndef QC_ESTIMATION_AIDING_H
#define QC_ESTIMATION_AIDING_H

#include "inertial.h"

QC_INLINE real interval_of(const qc_gains *g, const qc_health *health, int source) {
  return seconds_in(g, health->silences[source] + 1);
}

// bandwidth T for a sample, kept small enough for a slow source to be stable
QC_INLINE real pace_of(real bandwidth, real interval) {
  return at_most(bandwidth * interval, REAL(0.25));
}

// The bandwidth times `factor`, as far as the source's rate allows.
QC_FUNCTION real raised_bandwidth(real bandwidth, real interval, real factor) {
  return bandwidth * at_most(REAL(0.25) / pace_of(bandwidth, interval), factor);
}

// The IMU's sums alone hold a place for twice `coast_time`. The second half is to halt in.
QC_INLINE int has_lost_track(const qc_times *times, const qc_health *health,
                             const qc_estimator *est) {
  return !(health->seen & FROM_POSITION) || est->motion_age > 2 * times->coast;
}

// How far they may have drifted since, in m.
QC_INLINE real drift_of(const qc_gains *g, const qc_estimator *est) {
  const real seconds = seconds_in(g, est->motion_age);
  return REAL(0.1) * seconds * seconds;
}

// Poles at -w, three times, for position, velocity and the accelerometer's bias.
QC_OUT_OF_LINE void correct_position(qc_estimator *est, vec3 error, real pace, real w) {
  add_multiple(&est->position, error, REAL(3) * pace);
  if (!est->is_aligned) return;
  add_multiple(&est->velocity, error, REAL(3) * pace * w);
  add_multiple(&est->accel_bias, error, -(pace * w) * w);
}

/* Attitude and gyro bias have their poles at -w / 4, twice. `restarts` takes the sample whole. */
QC_FUNCTION int use_mocap(const qc_gains *g, const qc_health *health, qc_estimator *est,
                          const qc_input *in, unsigned stuck, int restarts) {
  if (stuck & 1u << READ_POSITION) return 0;
  if (!est->is_aligned || restarts) {
    set_sum(&est->position, position_read(est, in));
    set_attitude(est, quat_load(in->attitude));
    est->gates[READ_ATTITUDE].age = est->motion_age = est->rough_ticks = 0;
    return 1;
  }
  const real interval = interval_of(g, health, SOURCE_MOCAP);
  const real pace = pace_of(g->mocap_bandwidth, interval), w = pace / interval;
  const vec3 position_error = v3_add_scaled(v3_sub(position_read(est, in), est->position.value),
                                            est->velocity.value, g->mocap_delay);
  const real allowance = REAL(0.4) + REAL(10) * interval + drift_of(g, est);
  const int has_position = passes(est->gates + READ_POSITION, position_error, allowance);
  if (has_position) {
    correct_position(est, position_error, pace, w);
    est->motion_age = 0;
  }

  const quat turn = quat_product(quat_load(in->attitude), quat_conjugate(quat_load(est->attitude)));
  const vec3 error =
      v3_add_scaled(v3_scale(v3(turn.x, turn.y, turn.z), turn.w < REAL(0) ? REAL(-2) : REAL(2)),
                    m3_apply(est->rotation, est->rates), g->mocap_delay);
  const real angle_allowance = REAL(0.25) +
                               REAL(2) * v3_length(est->rates) * (interval + g->mocap_delay) +
                               REAL(0.02) * seconds_in(g, est->gates[READ_ATTITUDE].age);
  if (stuck & 1u << READ_ATTITUDE) return 0;
  if (!passes(est->gates + READ_ATTITUDE, error, est->rough_ticks ? REAL(4) : angle_allowance))
    return 0;
  correct_attitude(est, error, REAL(0.5) * pace, REAL(0.0625) * pace * w);
  return has_position;
}

/* After a silence it goes on from the height that is estimated, and after a jump too if there is no
 * GPS. With GPS it must come back by itself. One that keeps drawing away from GPS is not used again
 * until the vehicle has landed. */
QC_FUNCTION int use_barometer(const qc_gains *g, const qc_health *health, qc_estimator *est,
                              const qc_input *in) {
  const int metres = height_metres_of(in);
  const unsigned healthy = healthy_sources(health);
  if (real_abs(est->barometer_drift) > REAL(3)) return 0;
  const int must_return = est->barometer_has_jumped && health->seen & FROM_GPS;
  if ((!(healthy & FROM_BAROMETER) && !must_return) || healthy & FROM_MOCAP) {
    if (!(health->seen & FROM_HEIGHT) && !est->fixes) {
      est->position.value.z = in->height[0];
      est->origin.at[2] = metres;
    }
    est->barometer_metres = metres_between(est->origin.at[2], metres);
    est->barometer_offset = in->height[0] - est->position.value.z;
    return 1;
  }
  const real height =
      level_from(est->origin.at[2], metres_between(est->barometer_metres, metres), in->height[0]);
  const real interval = interval_of(g, health, SOURCE_BAROMETER), w = g->barometer_bandwidth;
  const vec3 error = v3_upright((height - est->barometer_offset) - est->position.value.z);
  est->barometer_has_jumped =
      !passes(est->gates + READ_HEIGHT, error, REAL(1) + REAL(10) * interval);
  if (est->barometer_has_jumped) return 0;
  correct_position(est, error, est->is_aligned ? pace_of(w, interval) : REAL(0.05), w);
  return 1;
}

QC_FUNCTION vec3 direction_of(vec3 v) {
  const vec3 sizes = v3_abs(v);
  const real largest = at_least(at_least(sizes.x, sizes.y), sizes.z);
  const vec3 reduced = v3(v.x / largest, v.y / largest, v.z / largest);
  return v3_scale(reduced, REAL(1) / v3_length(reduced));
}

/* A faulty compass is right in some attitudes, and leaves them smoothly. So the jump is taken over
 * a third of a second, and after one it must agree for up to a second. */
QC_FUNCTION int compass_agrees(const qc_times *times, const qc_health *health, qc_estimator *est,
                               vec3 innovation, real allowance, real interval) {
  qc_gate *gate = est->gates + READ_FIELD;
  const qc_gate before = *gate;
  const int ticks = health->silences[SOURCE_MAGNETOMETER] + 1, longest = 2 * times->alignment;
  if (!passes(gate, innovation, allowance)) {
    est->compass_probation += ticks < longest ? 4 * ticks : longest;
    if (est->compass_probation > longest) est->compass_probation = longest;
    return 0;
  }
  if (est->compass_probation > 0) {
    est->compass_probation -= ticks < longest ? ticks : longest;
    *gate = before;
    return 0;
  }
  if (before.samples == SAMPLES_REMEMBERED)
    gate->scatter = before.scatter;  // or a slide would widen it
  const real pull = est->rough_ticks ? REAL(1) : interval / (interval + REAL(0.3));
  gate->last = v3_toward(before.last, innovation, pull);
  return 1;
}

/* Poles at -w and about -w / 8.
 *
 * Where the field is steep, an error in tilt looks like a larger one in heading. So that the two
 * corrections cannot feed each other, this one turns about the specific force, the one axis that
 * GPS does not see. `effect` is the change of heading for a unit turn about it. The further that
 * force leans, the more the heading is left to GPS, which then sees it well. */
QC_FUNCTION int use_magnetometer(const qc_gains *g, const qc_times *times, const qc_health *health,
                                 qc_estimator *est, vec3 reading, int is_flying) {
  const vec3 field = direction_of(reading);
  const real yaw = heading_error(g, est, field);
  if (!(health->seen & FROM_MAGNETOMETER)) turn_heading(est, yaw);
  const vec3 in_world = m3_apply(est->rotation, field);
  if (est->gates[READ_FIELD].samples == 0) est->earth_field = in_world;
  if (!(health->seen & FROM_MAGNETOMETER)) return 1;

  const real interval = interval_of(g, health, SOURCE_MAGNETOMETER);
  const real angle_allowance = REAL(0.02) + REAL(0.25) * v3_length(v3_level(est->earth_field)) +
                               v3_length(est->rates) * (interval + REAL(0.02));
  if (!compass_agrees(times, health, est, v3_sub(in_world, est->earth_field), angle_allowance,
                      interval)) {
    return 0;
  }

  const int is_quick = est->rough_ticks || (!is_flying && real_abs(yaw) > REAL(0.2));
  const vec3 level = v3_level(in_world);
  const real per_level = REAL(1) / at_least(v3_dot(level, level), REAL(0.001));
  const int has_gps = is_flying && healthy_sources(health) & FROM_GPS;
  const vec3 axis = has_gps ? v3_scale(est->recent_force,
                                       REAL(1) / at_least(v3_length(est->recent_force), g->gravity))
                            : v3_upright(REAL(1));
  const real lean = (axis.x * axis.x + axis.y * axis.y) * per_level;
  est->compass_weight = REAL(1) / (REAL(1) + lean);
  const real w = raised_bandwidth(est->compass_weight * g->compass_bandwidth, interval,
                                  is_quick ? REAL(20) : REAL(1));
  const real pace = pace_of(w, interval);
  est->earth_field = v3_toward(est->earth_field, in_world, REAL(0.25) * pace);

  const real effect = axis.z - in_world.z * v3_dot(axis, level) * per_level;
  correct_attitude(est, v3_scale(axis, yaw * (effect / at_least(effect * effect, REAL(1)))), pace,
                   is_quick ? REAL(0) : REAL(0.11) * pace * w);
  return 1;
}

#endif
