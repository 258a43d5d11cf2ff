/* Actuators: each moves one angle. `output` is the place of the angle, and its rate follows it.
 * A target is held until the next is read, and the motion under it is solved exactly. */
#ifndef QC_COMPONENTS_ACTUATORS_H
#define QC_COMPONENTS_ACTUATORS_H

#include "elementary.h"

// clang-format off
#define QC_SERVO_FIELDS(X)                                                        \
  X(PLACE, output) X(PLACE, target) X(NUMBER, held)                               \
  X(NUMBER, lag) X(NUMBER, max_rate) X(NUMBER, low) X(NUMBER, high)

#define QC_PD_POSITION_FIELDS(X)                                                  \
  X(PLACE, output) X(PLACE, target) X(PLACE, torque)                              \
  X(NUMBER, inertia) X(NUMBER, stiffness) X(NUMBER, damping) X(NUMBER, max_torque)

#define QC_SINUSOID_FIELDS(X)                                                     \
  X(PLACE, output) X(NUMBER, amplitude) X(NUMBER, frequency) X(NUMBER, phase) X(NUMBER, offset)

// `parts` has a bit for each rotor, or each wing, that the angle turns.
#define QC_TILT_FIELDS(X) X(PLACE, angle) X(NUMBER, applied) X(COUNT, parts) X(VECTOR, about)
// clang-format on

QC_RECORD(servo, QC_SERVO_FIELDS);
QC_RECORD(pd_position, QC_PD_POSITION_FIELDS);
QC_RECORD(sinusoid, QC_SINUSOID_FIELDS);
QC_RECORD(tilt, QC_TILT_FIELDS);

enum { ANGLE, ANGLE_RATE };

// angle' = clamp((target - angle) / lag, +-max_rate): a ramp, then a decay
QC_FUNCTION void run_servo(qc_servo *servo, const qc_moment *now) {
  double *out = now->memory + servo->output;
  const double error = servo->held - out[ANGLE], knee = servo->max_rate * servo->lag;
  const double ramp_time = clamp((real_abs(error) - knee) / servo->max_rate, 0, now->elapsed);
  const double left = (real_abs(error) - servo->max_rate * ramp_time) *
                      exponential((ramp_time - now->elapsed) / servo->lag);
  if (now->step > 0) out[ANGLE] = servo->held - (error < 0 ? -left : left);
  servo->held = clamp(now->memory[servo->target], servo->low, servo->high);
  out[ANGLE_RATE] =
      clamp((servo->held - out[ANGLE]) / servo->lag, -servo->max_rate, servo->max_rate);
}

// inertia angle'' = clamp(stiffness (target - angle) - damping angle', +-max_torque)
QC_FUNCTION void run_pd_position(qc_pd_position *joint, const qc_moment *now) {
  double *out = now->memory + joint->output, *torque = now->memory + joint->torque;
  const double gained = *torque / joint->inertia * now->elapsed;
  out[ANGLE] += (out[ANGLE_RATE] + gained / 2) * now->elapsed;
  out[ANGLE_RATE] += gained;
  const double error = now->memory[joint->target] - out[ANGLE];
  *torque = clamp(joint->stiffness * error - joint->damping * out[ANGLE_RATE], -joint->max_torque,
                  joint->max_torque);
}

// angle = offset + amplitude sin(2 pi frequency t + phase)
QC_FUNCTION void run_sinusoid(qc_sinusoid *wave, const qc_moment *now) {
  const double pace = 2 * QC_PI * wave->frequency;
  const qc_phasor at = phasor_of_any(pace * ((double)now->step * now->dt) + wave->phase);
  now->memory[wave->output + ANGLE] = wave->offset + wave->amplitude * at.sine;
  now->memory[wave->output + ANGLE_RATE] = wave->amplitude * pace * at.cosine;
}

/* `v` turned by `angle` about the unit vector `axis` (Rodrigues). */
QC_FUNCTION vec3 turned_about(vec3 axis, double angle, vec3 v) {
  const qc_phasor turn = phasor_of_any(angle);
  const vec3 across = v3_cross(axis, v);
  return v3_add(
      v, v3_add(v3_scale(across, turn.sine), v3_scale(v3_cross(axis, across), 1 - turn.cosine)));
}

#endif
