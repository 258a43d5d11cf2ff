/* From a vehicle to the stack's settings and gains, in float64. The caller rounds each gain once.
 *
 * A setting that is NaN is derived from the vehicle and the settings before it. */
#ifndef QC_CONTROL_TUNING_H
#define QC_CONTROL_TUNING_H

#include "../components/elementary.h"
//
#include "rate_tuning.h"

/* Each loop is some three times slower than the one inside it. */
QC_SETUP void tune_cascade(const qc_agility *a, qc_settings *s) {
  const double degree = QC_PI / 180, g = a->gravity;
  const double weakest = at_most(a->at_hover[0], a->at_hover[1]);
  const double slowest = at_least(response_time(s, 0), response_time(s, 1));
  unless_set(&s->tilt_p, at_most(at_most(0.36 / slowest, real_sqrt(2 * weakest)), 12));
  unless_set(&s->yaw_p, at_most(0.3 / response_time(s, 2), s->tilt_p / 2));
  // In weak gravity the same acceleration takes more tilt, and there is less thrust to tilt with.
  unless_set(&s->velocity_p, 0.4 * s->tilt_p * at_most(g / 9, 1));
  unless_set(&s->position_p, s->velocity_p / 3);
  unless_set(&s->disturbance_bandwidth, s->velocity_p);
  unless_set(&s->max_tilt_rate, 10);
  unless_set(&s->max_yaw_rate, at_most(real_sqrt(a->at_hover[2]) / 2, 2));
  const qc_phasor tilt = phasor_of(unless_set(&s->max_tilt, 40 * degree));
  unless_set(&s->max_speed, 5);
  unless_set(&s->climb_speed, 2);
  unless_set(&s->land_speed, 0.7);
  const double spare = at_least(0.9 * a->thrust - g, 0.1 * g);
  const double by_thrust = 0.5 * at_most(g * tilt.sine / tilt.cosine, at_most(spare, g));
  unless_set(&s->acceleration, at_most(by_thrust, 0.1 * g * s->tilt_p));
  unless_set(&s->max_angle, 55 * degree);
  for (int k = 0; k < 3; k++) {
    unless_set(s->center_rate_deg + k, 70);
    unless_set(s->max_rate_deg + k, 670);
    unless_set(s->expo + k, 0);
  }
  const double gps_delay = unless_set(&s->gps_delay, 0.1),
               mocap_delay = unless_set(&s->mocap_delay, 0.01);
  unless_set(&s->gps_bandwidth, 0.8 / at_least(gps_delay / 0.2, 1));
  unless_set(&s->mocap_bandwidth, 8 / at_least(mocap_delay / 0.03, 1));
  unless_set(&s->barometer_bandwidth, 0.5);
  unless_set(&s->compass_bandwidth, 0.5);
  unless_set(&s->level_bandwidth, 0.1);
  unless_set(&s->declination, 0);
  unless_set(&s->sensor_timeout, 0.5);
  unless_set(&s->command_timeout, 0.5);
  unless_set(&s->coast_time, at_least(2 * s->sensor_timeout, 5));
  unless_set(&s->fence_radius, 0);
  unless_set(&s->fence_height, 0);
  unless_set(&s->low_battery, 0.2);
  unless_set(&s->critical_battery, s->low_battery / 2);
  unless_set(&s->law_rate, s->rate);
  unless_set(&s->takeover_distance, 2);
  unless_set(&s->takeover_tilt, s->max_tilt + 30 * degree);
  // The cascade cannot right a vehicle that spins about z faster than its tilt loop follows.
  for (int k = 0; k < 2; k++) unless_set(s->takeover_rate + k, 1.2 * s->max_tilt_rate);
  unless_set(s->takeover_rate + 2, at_least(2 * s->max_yaw_rate, 0.5 * s->tilt_p));
}

QC_SETUP void prepare_cascade_gains(const qc_agility *a, const qc_settings *s, double delay,
                                    qc_gains *g) {
  const double dt = g->dt = 1 / s->rate, degree = QC_PI / 180;
  const qc_phasor tilt = phasor_of(s->max_tilt);
  g->rate = s->rate;
  g->gained_dt = dt * QC_SUM_GAIN;
  g->mass = s->mass;
  g->gravity = a->gravity;
  g->motor_pull = pull_of(1 / (a->lag + delay), dt);
  g->motor_lag = a->lag + delay;
  g->battery_pull = 0.25;
  g->tilt = v3(s->tilt_p, 0.4 * at_most(a->at_hover[0], a->at_hover[1]), s->max_tilt_rate);
  g->yaw = v3(s->yaw_p, 0.4 * a->at_hover[2], s->max_yaw_rate);
  g->position = v3(s->position_p, s->acceleration, s->max_speed);
  g->velocity_p = s->velocity_p;
  // Height needs no tilting, so only the motors limit how fast it is held.
  g->height_factor = clamp(at_most(0.35 / g->motor_lag, 1.5) / s->velocity_p, 1, 3);
  g->disturbance_pull = pull_of(s->disturbance_bandwidth, dt);
  g->tilt_tangent = tilt.sine / tilt.cosine;
  g->climb_speed = s->climb_speed;
  g->land_speed = s->land_speed;
  g->max_angle = s->max_angle;
  g->center_rate = v3_scale(v3_load(s->center_rate_deg), degree);
  const vec3 further = v3_sub(v3_scale(v3_load(s->max_rate_deg), degree), g->center_rate);
  g->further_rate = v3(at_least(further.x, 0), at_least(further.y, 0), at_least(further.z, 0));
  g->expo = v3_load(s->expo);
  g->gps_bandwidth = s->gps_bandwidth;
  g->mocap_bandwidth = s->mocap_bandwidth;
  g->barometer_bandwidth = s->barometer_bandwidth;
  g->compass_bandwidth = s->compass_bandwidth;
  g->level_bandwidth = s->level_bandwidth;
  g->declination = s->declination;
  g->gps_delay = s->gps_delay;
  g->mocap_delay = s->mocap_delay;
  g->gps_pull = dt / (dt + s->gps_delay / 2);
  g->sensing_pull = pull_of(25, dt);
  g->fence_radius = s->fence_radius;
  g->fence_height = s->fence_height;
  g->low_battery = s->low_battery;
  g->critical_battery = s->critical_battery;
  g->takeover_distance = s->takeover_distance;
  g->takeover_cosine = s->takeover_tilt < 3.14 ? phasor_of_any(s->takeover_tilt).cosine : -2;
  g->takeover_rate = v3_load(s->takeover_rate);
}

QC_SETUP int ticks_in(double seconds, double rate) {
  return (int)clamp(seconds * rate + 0.5, 1, 1 << 28);
}

/* Complete `s`, and derive the gains from it. Requires a vehicle that can control every axis. */
QC_SETUP void tune(const qc_parameters *p, const qc_extra_parameters *extra, int rotors,
                   qc_settings *s, qc_gains *g, qc_times *times) {
  const qc_agility agility = agility_of(p, extra, rotors, unless_set(&s->mass, p->mass));
  const double delay = tune_rate_loop(&agility, extra->command_delay, s);
  tune_cascade(&agility, s);
  prepare_rate_gains(p, &agility, s, &g->loop);
  prepare_cascade_gains(&agility, s, delay, g);
  times->alignment = ticks_in(0.5, s->rate);
  times->imu_gap = ticks_in(0.01, s->rate);
  times->imu_timeout = ticks_in(0.05, s->rate);
  times->imu_coast = ticks_in(1, s->rate);
  times->sensor_timeout = ticks_in(s->sensor_timeout, s->rate);
  times->command_timeout = ticks_in(s->command_timeout, s->rate);
  times->coast = ticks_in(s->coast_time, s->rate);
  times->touchdown =
      ticks_in(at_least(2 * (response_time(s, 0) + agility.lag) + 4 * delay + 0.1, 0.25), s->rate);
  times->jam = ticks_in(1.5, s->rate);
  times->stuck = ticks_in(5, s->rate);
  times->law_period = ticks_in(1 / s->law_rate, s->rate);
}

#endif
