/* From a vehicle to the stack's settings and gains, in float64. The caller rounds each gain once.
 *
 * A setting that is NaN is derived from the vehicle and the settings before it. */
#ifndef QC_CONTROL_TUNING_H
#define QC_CONTROL_TUNING_H

#include "../components/elementary.h"
//
#include "../prepare/effects.h"
#include "gains.h"

#define QC_SETTING_FIELD(kind, name, range, meaning) QC_WIDE_##kind(name)

typedef struct QC_MAY_ALIAS {
  QC_RATE_SETTINGS(QC_SETTING_FIELD)
  QC_CASCADE_SETTINGS(QC_SETTING_FIELD)
} qc_settings;

// What control needs to know of an airframe.
typedef struct {
  double lag;          // s: the slowest motor's, up and down averaged
  double yaw_lead;     // s: the rotors' inertia yaws the body ahead of their drag
  double gravity;      // never 0
  double thrust;       // the most, over the mass
  double at_hover[3];  // rad/s^2 about each axis, with the collective kept
  double at_most[3];   // likewise, at the best collective
} qc_agility;

QC_SETUP qc_agility agility_of(const qc_parameters *p, const qc_extra_parameters *extra, int rotors,
                               double mass) {
  qc_agility a = {0, 0, at_least(p->gravity, 0.1), 0, {1e9, 1e9, 1e9}, {1e9, 1e9, 1e9}};
  qc_allocation allocation;
  allocate(p, rotors, &allocation);
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_parameters *rotor = &p->rotors[i];
    const double up = rotor->motor_time_constant, down = extra->rotors[i].motor_time_constant_down;
    const double full = rotor->max_thrust;
    const double hover =
        clamp(allocation.thrust[QC_COLLECTIVE][i] * mass * a.gravity, 0.02 * full, 0.95 * full);
    const double torque_slope =
        2 * rotor->torque_coefficient * hover / speed_for_thrust(rotor, 0, hover);
    a.lag = at_least(a.lag, down > 0 ? (up + down) / 2 : up);
    a.yaw_lead = at_least(a.yaw_lead, extra->rotors[i].rotor_inertia / torque_slope);
    a.thrust += allocation.effect[QC_COLLECTIVE][i] * full / mass;
    for (int k = 0; k < 3; k++) {
      const double needed =
          at_least(real_abs(allocation.thrust[QC_ROLL + k][i]) * p->inertia[k][k], 1e-30);
      a.at_hover[k] = at_most(a.at_hover[k], at_most(hover, full - hover) / needed);
      a.at_most[k] = at_most(a.at_most[k], full / 2 / needed);
    }
  }
  return a;
}

QC_SETUP double unless_set(double *setting, double derived) {
  if (!real_is_finite(*setting)) *setting = derived;
  return *setting;
}

QC_SETUP double pull_of(double bandwidth, double dt) { return 1 - exponential(-bandwidth * dt); }

// A low-pass filter's delay at low frequencies.
QC_SETUP double delay_of_pull(double pull, double dt) { return dt * (1 - pull) / pull; }

/* With the motors' lag T, the loop is  T s^2 + (1 + d) s + p,  given a damping of 0.8. Its
 * frequency is bounded by the delay around it, by the lag, and by the torque: a rate error under 2
 * rad/s should not saturate it. Yaw is weak and has the rotors' lead, so it gets no derivative.
 *
 * A vehicle's file often omits some delay, in its motor controllers or its filters. With 8 ms more
 * the derivative's loop, which crosses over near d / T, is still stable, and the damping is 0.6. */
QC_SETUP double tune_rate_loop(const qc_agility *a, double command_delay, qc_settings *s) {
  const double dt = 1 / unless_set(&s->rate, 500), turn = 2 * QC_PI;
  double delay = dt / 2 + command_delay + unless_set(&s->gyro_delay, 0);
  delay += delay_of_pull(pull_of(turn * unless_set(&s->gyro_lowpass, 150), dt), dt);
  unless_set(&s->notch_width, at_least(unless_set(&s->notch, 0) / 2, 1));
  if (s->notch > 0) delay += s->notch_width / (turn * s->notch * s->notch);
  const double slope_delay =
      delay + dt / 2 +
      delay_of_pull(pull_of(turn * unless_set(&s->derivative_lowpass, 100), dt), dt);

  // The root of  1 + d = 1.2 T w + T longer w^2  for the greatest d.
  const double omitted = 0.008, longer = delay + omitted;
  const double per_lag = 1 / a->lag + 1 / (slope_delay + omitted);
  const double by_margin = (real_sqrt(0.36 + longer * per_lag) - 0.6) / longer;
  for (int k = 0; k < 2; k++) {
    const double by_delay =
        at_most((0.45 / slope_delay + 1 / a->lag) / 1.6, real_sqrt(0.35 / (delay * a->lag)));
    const double by_torque = real_sqrt(a->at_most[k] / 2 / a->lag);
    const double w = at_most(at_most(by_delay, by_margin), at_most(by_torque, 3 / a->lag));
    const double p = unless_set(s->rate_p + k, w * w * a->lag), lag_w = real_sqrt(p * a->lag);
    const double damping = at_least(1.6 * lag_w + p * delay, 1.2 * lag_w + p * longer);
    unless_set(s->rate_d + k, at_least(damping - 1, 0));
  }
  const double by_lead = 0.3 / delay * at_most(a->lag / at_least(a->yaw_lead, 1e-9), 1);
  unless_set(s->rate_p + 2, at_most(0.4 / (a->lag + delay), by_lead));
  unless_set(s->rate_d + 2, 0);
  for (int k = 0; k < 3; k++) {
    unless_set(s->rate_i + k, 0.1 * s->rate_p[k] * s->rate_p[k] / (1 + s->rate_d[k]));
    unless_set(s->rate_feedforward + k, (k < 2 ? 0.3 : 0.1) * (1 + s->rate_d[k]));
  }
  unless_set(&s->air_mode, 1);
  unless_set(&s->sag_compensation, 1);
  unless_set(&s->idle, 0.055);
  return delay;
}

// How long the closed rate loop takes to follow, in seconds.
QC_SETUP double response_time(const qc_settings *s, int k) {
  return (1 + s->rate_d[k]) / s->rate_p[k];
}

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
}

QC_SETUP void prepare_rate_gains(const qc_parameters *p, const qc_agility *a, const qc_settings *s,
                                 qc_rate_gains *g) {
  const double dt = 1 / s->rate, turn = 2 * QC_PI;
  g->gyro_pull = pull_of(turn * s->gyro_lowpass, dt);
  g->slope_pull = pull_of(turn * s->derivative_lowpass, dt);
  g->slope_gain = g->slope_pull / dt;

  // The bilinear transform's band-pass, with its centre and its width kept exact.
  const qc_phasor half_width = phasor_of_any(QC_PI * s->notch_width * dt);
  const double gain = half_width.sine / (half_width.sine + half_width.cosine);
  const double centre = phasor_of_any(turn * s->notch * dt).cosine;
  g->notch = s->notch > 0 ? v3(gain, -2 * (1 - gain) * centre, 1 - 2 * gain) : v3_zero();

  double relax[3];
  for (int k = 0; k < 3; k++) {
    const double lag = response_time(s, k) - s->rate_feedforward[k] / s->rate_p[k];
    relax[k] = dt / at_least(lag, dt);
  }
  g->p = v3_load(s->rate_p);
  g->i = v3_scale(v3_load(s->rate_i), dt);
  g->d = v3_load(s->rate_d);
  g->feedforward = v3_load(s->rate_feedforward);
  g->relax_pull = v3_load(relax);
  g->integral_limit = v3_scale(v3_load(a->at_most), 0.6);
  const mat3 inertia = {v3_load(p->inertia[0]), v3_load(p->inertia[1]), v3_load(p->inertia[2])};
  g->inertia = inertia;
  g->air_mode = s->air_mode;
  g->compensation = s->sag_compensation;
  g->idle = s->idle;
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
}

#endif
