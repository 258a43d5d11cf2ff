/* What drives a pair of wings. `output` is the place of the stroke's angle, rate and frequency.
 * A command is held until the next is read. */
#ifndef QC_COMPONENTS_STROKES_H
#define QC_COMPONENTS_STROKES_H

#include "wings.h"

// clang-format off
// `phase` is in turns, from 0 to 1. `amplitude` is the one in force.
#define QC_SINUSOIDAL_STROKE_FIELDS(X)                                                         \
  X(PLACE, output) X(PLACE, wing) X(PLACE, frequency_target) X(PLACE, amplitude_target)        \
  X(COUNT, has_amplitude_target) X(NUMBER, phase) X(NUMBER, amplitude)

// `shaft` is the place of the crank's angle and rate, and `motor` that of the motor's signals.
// `inertia` and `damping` are the motor's, as the crank feels them. `motion` is sqrt(J) angle'.
// `turned` is the angle since the last whole turn, which ended `waited` s ago and took `period`.
#define QC_CRANK_FIELDS(X)                                                                     \
  X(PLACE, output) X(PLACE, shaft) X(PLACE, motor) X(PLACE, target) X(WING_MOUNT, mount)       \
  X(NUMBER, resistance) X(NUMBER, torque_constant) X(NUMBER, gear_ratio)                       \
  X(NUMBER, inertia) X(NUMBER, damping) X(NUMBER, max_voltage)                                 \
  X(NUMBER, motion) X(NUMBER, turned) X(NUMBER, waited) X(NUMBER, period)
// clang-format on

QC_RECORD(sinusoidal_stroke, QC_SINUSOIDAL_STROKE_FIELDS);
QC_RECORD(crank, QC_CRANK_FIELDS);

enum { STROKE_FREQUENCY = ANGLE_RATE + 1 };
enum { MOTOR_VOLTAGE, MOTOR_SPEED, MOTOR_CURRENT, MOTOR_LOAD, MOTOR_POWER };
enum { MOST_CRANK_SUBSTEPS = 256 };

// angle = A sin(2 pi phase), with phase' = f. A changes only at mid-stroke, where the angle is 0.
QC_FUNCTION void run_sinusoidal_stroke(qc_sinusoidal_stroke *stroke, const qc_moment *now) {
  double *out = now->memory + stroke->output;
  const qc_wing *wing = (const qc_wing *)(now->memory + stroke->wing);
  const double phase = stroke->phase + out[STROKE_FREQUENCY] * now->elapsed;
  if (phase <= 0 || whole_below(2 * phase) > whole_below(2 * stroke->phase)) {
    const double target = now->memory[stroke->amplitude_target];
    stroke->amplitude =
        stroke->has_amplitude_target ? clamp(target, 0, QC_PI / 2) : wing->amplitude;
  }
  stroke->phase = phase - whole_below(phase);
  out[STROKE_FREQUENCY] = clamp(now->memory[stroke->frequency_target], 0, wing->max_frequency);
  const qc_phasor at = phasor_of_any(2 * QC_PI * stroke->phase);
  out[ANGLE] = stroke->amplitude * at.sine;
  out[ANGLE_RATE] = stroke->amplitude * (2 * QC_PI * out[STROKE_FREQUENCY]) * at.cosine;
}

// The crank at one instant. `rate` and `push` are the derivatives of its angle and its `motion`.
typedef struct {
  double rate, push, stroke, stroke_rate, current, load;
} qc_crank_instant;

/* With the crank at t, the stroke is A sin t, so the crank carries J = J_m + 2 J_w (A cos t)^2.
 * The kinetic energy is p^2 / 2 for p = sqrt(J) t', which turns Lagrange's equation into
 *   sqrt(J) p' = N k i - b t' + Q A cos t,   i = (V - k N t') / R,
 * where Q is the air's torque on both wings. `load` is what the wings take from the crank. */
QC_FUNCTION qc_crank_instant crank_at(const qc_crank *crank, const qc_wing *wing,
                                      const qc_stroke_plane *planes, double voltage, double angle,
                                      double motion) {
  const qc_phasor at = phasor_of_any(angle);
  const double lever = wing->amplitude * at.cosine, stroke = wing->amplitude * at.sine;
  const double inertia = crank->inertia + 2 * wing->inertia * lever * lever;
  const double root = real_sqrt(inertia), rate = motion / root;
  const double per_amp = crank->gear_ratio * crank->torque_constant;
  const double current = (voltage - per_amp * rate) / crank->resistance;
  const double drive = per_amp * current - crank->damping * rate;
  double air = 0;
  for (int side = 0; side < WING_COUNT; side++)
    air += wing_load(wing, planes + side, stroke, lever * rate).stroke_torque * lever;

  const double acceleration =
      (drive + air + 2 * wing->inertia * lever * stroke * rate * rate) / inertia;
  const double load = drive - crank->inertia * acceleration;
  return (qc_crank_instant){rate, (drive + air) / root, stroke, lever * rate, current, load};
}

// The frequency is that of the last whole turn, or lower once the next has taken longer.
QC_INLINE void count_turns(qc_crank *crank, double turn, double time) {
  crank->turned += turn;
  crank->waited += time;
  if (real_abs(crank->turned) < 2 * QC_PI) return;
  crank->turned += crank->turned > 0 ? -2 * QC_PI : 2 * QC_PI;
  const double since = time * crank->turned / turn;
  crank->period = crank->waited - since;
  crank->waited = since;
}

// Substeps resolve the motor's time constant, and the crank's rush through each reversal.
QC_INLINE int crank_substeps(const qc_crank *crank, const qc_wing *wing, double voltage,
                             double time) {
  const double per_amp = crank->gear_ratio * crank->torque_constant;
  const double settling = (per_amp * per_amp / crank->resistance + crank->damping) / crank->inertia;
  const double swing =
      real_sqrt(1 + 2 * wing->inertia * wing->amplitude * wing->amplitude / crank->inertia);
  const double fastest =
      at_least(real_abs(crank->motion) / real_sqrt(crank->inertia), real_abs(voltage) / per_amp);
  const double wanted = time * (2 * settling + 2 * swing * fastest);
  return wanted < MOST_CRANK_SUBSTEPS ? 1 + (int)wanted : MOST_CRANK_SUBSTEPS;
}

// Runge-Kutta, with the body's motion and the tilts held.
QC_FUNCTION void run_crank(qc_crank *crank, const qc_moment *now) {
  double *memory = now->memory, *out = memory + crank->output;
  double *shaft = memory + crank->shaft, *motor = memory + crank->motor;
  const qc_wing *wing = (const qc_wing *)(memory + crank->mount.wing);
  const qc_stroke_plane planes[WING_COUNT] = {stroke_plane_of(&crank->mount, now, LEFT_WING),
                                              stroke_plane_of(&crank->mount, now, RIGHT_WING)};
  const double held = motor[MOTOR_VOLTAGE];
  const int substeps = crank_substeps(crank, wing, held, now->elapsed);
  const double h = now->elapsed / substeps;
  for (int i = 0; i < substeps; i++) {
    const double t = shaft[ANGLE], p = crank->motion;
    const qc_crank_instant a = crank_at(crank, wing, planes, held, t, p);
    const qc_crank_instant b =
        crank_at(crank, wing, planes, held, t + h / 2 * a.rate, p + h / 2 * a.push);
    const qc_crank_instant c =
        crank_at(crank, wing, planes, held, t + h / 2 * b.rate, p + h / 2 * b.push);
    const qc_crank_instant d = crank_at(crank, wing, planes, held, t + h * c.rate, p + h * c.push);
    const double turn = h / 6 * (a.rate + 2 * (b.rate + c.rate) + d.rate);
    shaft[ANGLE] += turn;
    crank->motion += h / 6 * (a.push + 2 * (b.push + c.push) + d.push);
    count_turns(crank, turn, h);
  }

  const double voltage = clamp(memory[crank->target], -crank->max_voltage, crank->max_voltage);
  const qc_crank_instant at = crank_at(crank, wing, planes, voltage, shaft[ANGLE], crank->motion);
  shaft[ANGLE_RATE] = at.rate;
  out[ANGLE] = at.stroke;
  out[ANGLE_RATE] = at.stroke_rate;
  out[STROKE_FREQUENCY] = crank->period > 0 ? 1 / at_least(crank->period, crank->waited) : 0;
  motor[MOTOR_VOLTAGE] = voltage;
  motor[MOTOR_SPEED] = crank->gear_ratio * at.rate;
  motor[MOTOR_CURRENT] = at.current;
  motor[MOTOR_LOAD] = at.load / crank->gear_ratio;
  motor[MOTOR_POWER] = voltage * at.current;
}

#endif
