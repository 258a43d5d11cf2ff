/* From a vehicle to its rate loop's settings and gains. A setting that is NaN is derived.
 *
 * Here `real` is `wide`, and the includer supplies `exponential` and `phasor_of_any`. */
#ifndef QC_CONTROL_RATE_TUNING_H
#define QC_CONTROL_RATE_TUNING_H

#include "../prepare/effects.h"
#include "gains.h"

#define QC_SETTING_FIELD(kind, name, range, meaning) QC_WIDE_##kind(name)

typedef struct QC_MAY_ALIAS {
  QC_RATE_SETTINGS(QC_SETTING_FIELD)
  QC_CASCADE_SETTINGS(QC_SETTING_FIELD)
} qc_settings;

// What control needs to know of an airframe.
typedef struct {
  wide lag;          // s: the slowest motor's, up and down averaged
  wide yaw_lead;     // s: the rotors' inertia yaws the body ahead of their drag
  wide gravity;      // never 0
  wide thrust;       // the most, over the mass
  wide at_hover[3];  // rad/s^2 about each axis, with the collective kept
  wide at_most[3];   // likewise, at the best collective
} qc_agility;

QC_SETUP qc_agility agility_of(const qc_parameters *p, const qc_extra_parameters *extra, int rotors,
                               wide mass) {
  qc_agility a = {0, 0, at_least(p->gravity, 0.1), 0, {1e9, 1e9, 1e9}, {1e9, 1e9, 1e9}};
  qc_allocation allocation;
  allocate(p, rotors, &allocation);
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_parameters *rotor = &p->rotors[i];
    const wide up = rotor->motor_time_constant, down = extra->rotors[i].motor_time_constant_down;
    const wide full = rotor->max_thrust;
    const wide hover =
        clamp(allocation.thrust[QC_COLLECTIVE][i] * mass * a.gravity, 0.02 * full, 0.95 * full);
    const wide torque_slope =
        2 * rotor->torque_coefficient * hover / speed_for_thrust(rotor, 0, hover);
    a.lag = at_least(a.lag, down > 0 ? (up + down) / 2 : up);
    a.yaw_lead = at_least(a.yaw_lead, extra->rotors[i].rotor_inertia / torque_slope);
    a.thrust += allocation.effect[QC_COLLECTIVE][i] * full / mass;
    for (int k = 0; k < 3; k++) {
      const wide needed =
          at_least(real_abs(allocation.thrust[QC_ROLL + k][i]) * p->inertia[k][k], 1e-30);
      a.at_hover[k] = at_most(a.at_hover[k], at_most(hover, full - hover) / needed);
      a.at_most[k] = at_most(a.at_most[k], full / 2 / needed);
    }
  }
  return a;
}

QC_SETUP wide unless_set(wide *setting, wide derived) {
  if (!real_is_finite(*setting)) *setting = derived;
  return *setting;
}

QC_SETUP wide pull_of(wide bandwidth, wide dt) { return 1 - exponential(-bandwidth * dt); }

// A low-pass filter's delay at low frequencies.
QC_SETUP wide delay_of_pull(wide pull, wide dt) { return dt * (1 - pull) / pull; }

/* With the motors' lag T, the loop is  T s^2 + (1 + d) s + p,  given a damping of 0.8. Its
 * frequency is bounded by the delay around it, by the lag, and by the torque: a rate error under 2
 * rad/s should not saturate it. Yaw is weak and has the rotors' lead, so it gets no derivative.
 *
 * A vehicle's file often omits some delay, in its motor controllers or its filters. With 8 ms more
 * the derivative's loop, which crosses over near d / T, is still stable, and the damping is 0.6. */
QC_SETUP wide tune_rate_loop(const qc_agility *a, wide command_delay, qc_settings *s) {
  const wide dt = 1 / unless_set(&s->rate, 500), turn = 2 * QC_PI;
  wide delay = dt / 2 + command_delay + unless_set(&s->gyro_delay, 0);
  delay += delay_of_pull(pull_of(turn * unless_set(&s->gyro_lowpass, 150), dt), dt);
  unless_set(&s->notch_width, at_least(unless_set(&s->notch, 0) / 2, 1));
  if (s->notch > 0) delay += s->notch_width / (turn * s->notch * s->notch);
  const wide slope_delay =
      delay + dt / 2 +
      delay_of_pull(pull_of(turn * unless_set(&s->derivative_lowpass, 100), dt), dt);

  // The root of  1 + d = 1.2 T w + T longer w^2  for the greatest d.
  const wide omitted = 0.008, longer = delay + omitted;
  const wide per_lag = 1 / a->lag + 1 / (slope_delay + omitted);
  const wide by_margin = (real_sqrt(0.36 + longer * per_lag) - 0.6) / longer;
  for (int k = 0; k < 2; k++) {
    const wide by_delay =
        at_most((0.45 / slope_delay + 1 / a->lag) / 1.6, real_sqrt(0.35 / (delay * a->lag)));
    const wide by_torque = real_sqrt(a->at_most[k] / 2 / a->lag);
    const wide w = at_most(at_most(by_delay, by_margin), at_most(by_torque, 3 / a->lag));
    const wide p = unless_set(s->rate_p + k, w * w * a->lag), lag_w = real_sqrt(p * a->lag);
    const wide damping = at_least(1.6 * lag_w + p * delay, 1.2 * lag_w + p * longer);
    unless_set(s->rate_d + k, at_least(damping - 1, 0));
  }
  const wide by_lead = 0.3 / delay * at_most(a->lag / at_least(a->yaw_lead, 1e-9), 1);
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
QC_SETUP wide response_time(const qc_settings *s, int k) {
  return (1 + s->rate_d[k]) / s->rate_p[k];
}

QC_SETUP void prepare_rate_gains(const qc_parameters *p, const qc_agility *a, const qc_settings *s,
                                 qc_rate_gains *g) {
  const wide dt = 1 / s->rate, turn = 2 * QC_PI;
  g->gyro_pull = pull_of(turn * s->gyro_lowpass, dt);
  g->slope_pull = pull_of(turn * s->derivative_lowpass, dt);
  g->slope_gain = g->slope_pull / dt;

  // The bilinear transform's band-pass, with its centre and its width kept exact.
  const qc_phasor half_width = phasor_of_any(QC_PI * s->notch_width * dt);
  const wide gain = half_width.sine / (half_width.sine + half_width.cosine);
  const wide centre = phasor_of_any(turn * s->notch * dt).cosine;
  g->notch = s->notch > 0 ? v3(gain, -2 * (1 - gain) * centre, 1 - 2 * gain) : v3_zero();

  wide relax[3];
  for (int k = 0; k < 3; k++) {
    const wide lag = response_time(s, k) - s->rate_feedforward[k] / s->rate_p[k];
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

#endif
