/* Linear feedback on the whole state, about a hover:  command = trim - gain error */
#ifndef QC_CONTROL_STATE_FEEDBACK_H
#define QC_CONTROL_STATE_FEEDBACK_H

#include "../physics/shape.h"
#include "../math/trigonometry.h"

// Where each part of the error starts. The attitude's has three numbers.
enum { RATE_ERROR = BODY_RATES - 1, SPEED_ERROR = ROTOR_SPEEDS - 1 };

typedef struct {
  int rotors;
  const real *attitude, *speeds;  // of the hover, facing east
  const real *gain;               // for each rotor, SPEED_ERROR + rotors numbers
  real reach;  // m: a goal further off counts as this far, or twice that in height
} qc_feedback;

/* Position and velocity are taken in the body frame, and the heading apart from the tilt, so that
 * one gain serves every heading. To first order this is the error that the gain was made for. */
QC_FUNCTION void hover_error(const qc_feedback *f, const real *x, vec3 goal, real yaw,
                             real *error) {
  const quat attitude = quat_load(x + ATTITUDE), hover = quat_load(f->attitude);
  const mat3 rotation = quat_matrix(attitude);
  const vec3 whole = v3_sub(v3_load(x + POSITION), goal);
  const vec3 level = v3_within(v3_level(whole), f->reach);
  const vec3 gap = v3(level.x, level.y, clamp(whole.z, REAL(-2) * f->reach, REAL(2) * f->reach));
  v3_store(error + POSITION, m3_apply_transposed(rotation, gap));
  v3_store(error + VELOCITY, m3_apply_transposed(rotation, v3_load(x + VELOCITY)));

  const real heading = yaw_of(quat_product(attitude, quat_conjugate(hover)));
  const real turn = clamp(within_half_turn(heading - yaw), REAL(-0.5), REAL(0.5));
  const quat wanted = quat_product(quat_yawing(heading - turn), hover);
  const int is_long_way = quat_product(quat_conjugate(wanted), attitude).w < REAL(0);
  v3_store(error + ATTITUDE,
           v3_scale(attitude_error(wanted, attitude), is_long_way ? REAL(-1) : REAL(1)));

  v3_store(error + RATE_ERROR, v3_load(x + BODY_RATES));
  for (int i = 0; i < f->rotors; i++) error[SPEED_ERROR + i] = x[ROTOR_SPEEDS + i] - f->speeds[i];
}

/* Write a speed for each rotor, not below 0. `x` is a state vector, which may lack the energy. */
QC_FUNCTION void feed_back(const qc_feedback *f, const real *x, vec3 goal, real yaw,
                           real *command) {
  real error[SPEED_ERROR + QC_MAX_ROTORS];
  const int size = SPEED_ERROR + f->rotors;
  hover_error(f, x, goal, yaw, error);
  for (int i = 0; i < f->rotors; i++) {
    real correction = REAL(0);
    for (int k = 0; k < size; k++) correction = correction + f->gain[i * size + k] * error[k];
    command[i] = at_least(f->speeds[i] - correction, REAL(0));
  }
}

#endif
