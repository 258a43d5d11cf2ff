/* From a reference to a thrust vector, and from that to body rates. */
#ifndef QC_CONTROL_CASCADE_H
#define QC_CONTROL_CASCADE_H

#include "estimation/estimator.h"
#include "reference.h"

// The thrust over the mass, in the world frame, and its rate of change.
typedef struct {
  vec3 vector, slope;
} qc_thrust;

/* f = a_ref + k_v (v_ref + k_p (p_ref - p) - v) + g z - disturbance */
QC_FUNCTION qc_thrust thrust_to_follow(const qc_gains *g, const qc_reference *r,
                                       const qc_estimator *est, vec3 disturbance, real most) {
  const vec3 weights = v3(REAL(1), REAL(1), g->height_factor);
  const vec3 gap = v3_mul(v3_sub(wanted(r, PLACE), est->position.value), weights);
  const real distance = as_divisor(distance_of(gap));
  const vec3 velocity =
      v3_add_scaled(wanted(r, SPEED), gap, closing_speed(g->position, distance) / distance);
  const vec3 error = v3_mul(v3_sub(velocity, est->velocity.value), weights);
  const vec3 acceleration = v3_add_scaled(wanted(r, ACCELERATION), error, g->velocity_p);
  const vec3 asked = v3_sub(v3_add(acceleration, gravity_up(g)), disturbance);
  const vec3 given = within_reach(g->gravity, g->tilt_tangent, asked, most);
  // The jerk fades as the thrust meets its limits; a switch would chatter.
  const real excess = v3_length(v3_sub(asked, given)) / g->gravity;
  const real share = at_least(REAL(1) - REAL(10) * excess, REAL(0));
  const qc_thrust thrust = {given, v3_scale(wanted(r, JERK), share)};
  return thrust;
}

typedef struct {
  quat attitude;
  vec3 rates;
  real thrust;  // over the mass
} qc_demand;

/* Point body z along `up` by the shortest way, which is a roll if it is upside down, and let the
 * heading follow as the tilt comes right. `turning` is the wanted attitude's own rate, in the world
 * frame. */
QC_FUNCTION qc_demand steer(const qc_gains *g, const qc_estimator *est, vec3 up, real yaw,
                            vec3 turning) {
  qc_demand demand;
  demand.attitude = quat_product(quat_tilting_to(up), quat_yawing(yaw));
  demand.thrust = REAL(0);

  const quat tilt = quat_tilting_to(m3_apply_transposed(est->rotation, up));
  const real sine = as_divisor(real_sqrt(tilt.x * tilt.x + tilt.y * tilt.y));
  const real tilt_rate = closing_speed(g->tilt, REAL(2) * arc_tangent(sine, tilt.w)) / sine;

  const real yaw_gap =
      yaw_of(quat_product(quat_conjugate(quat_load(est->attitude)), demand.attitude));
  const real yaw_rate = closing_speed(g->yaw, real_abs(yaw_gap)) * (tilt.w * tilt.w);
  demand.rates =
      v3_add(v3(tilt.x * tilt_rate, tilt.y * tilt_rate, yaw_gap < REAL(0) ? -yaw_rate : yaw_rate),
             m3_apply_transposed(est->rotation, turning));
  return demand;
}

/* The thrust's direction n turns at n x f' / |f|. Only the part of f along body z is given,
 * as it will be once the motors have followed. */
QC_FUNCTION qc_demand demand_for(const qc_gains *g, const qc_estimator *est, qc_thrust thrust,
                                 real yaw, real yaw_rate) {
  const real per_size = REAL(1) / at_least(v3_length(thrust.vector), REAL(0.001));
  const vec3 up = v3_scale(thrust.vector, per_size);
  const vec3 tilting = v3_scale(v3_cross(up, thrust.slope), per_size);
  qc_demand demand = steer(g, est, up, yaw, v3_add_scaled(tilting, up, yaw_rate));
  const real lead = g->motor_lag * v3_dot(thrust.slope, up);
  demand.thrust = at_least(v3_dot(thrust.vector, m3_column_z(est->rotation)) + lead, REAL(0));
  return demand;
}

#endif
