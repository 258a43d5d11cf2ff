/* Finds a rotor that gives less than it is asked for, and has the others make up for it.
 *
 * The vehicle's own model turns the commands into the accelerations that they should give. What the
 * IMU shows beyond those is the residual. A rotor that has lost a share of its thrust leaves that
 * share of its own roll, pitch, yaw and lift in it, and little else does all four. */
#ifndef QC_SUPERVISION_ROTOR_WATCH_H
#define QC_SUPERVISION_ROTOR_WATCH_H

#include "../../physics/dynamics.h"
#include "../counting.h"
#include "../rate_loop.h"

typedef struct {
  real speeds[QC_MAX_ROTORS];   // the commands, after the motors' lag
  real thrusts[QC_MAX_ROTORS];  // over the mass, and low-passed as the residual is
  vec3 last_rates, turning;     // and the angular acceleration that the model expects
  vec3 residual, usual;         // rad/s^2; a centre of mass that is off leaves a usual one
  real lift_residual, usual_lift;
  real loss;              // the suspect's share of thrust that is missing
  int suspect, evidence;  // a rotor plus 1, and for how many ticks it has fitted
  int has_failed, was_so_at_first, flown_ticks;
} qc_rotor_watch;

/* Follow this tick's commands. `accel` is the specific force along body z. */
QC_FUNCTION void model_rotors(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                              const qc_gains *g, qc_rotor_watch *w, const real *commands,
                              real per_thrust, vec3 rates, real accel) {
  const qc_shape whole = {shape.rotors, QC_CURVES | QC_FULL_INERTIA};
  const real pull = g->sensing_pull, scale = REAL(1) / per_thrust;
  const vec3 measured = v3_scale(v3_sub(rates, w->last_rates), g->rate);
  w->residual = v3_toward(w->residual, v3_sub(measured, w->turning), pull);
  w->last_rates = rates;

  vec3 moment = v3_zero();
  for (int i = 0; i < shape.rotors; i++) {
    const real change = g->motor_pull * (commands[i] - w->speeds[i]);
    w->speeds[i] = w->speeds[i] + change;
    const real thrust = propeller_thrust(whole, m, e, i, w->speeds[i]) * scale;
    w->thrusts[i] = w->thrusts[i] + pull * (thrust - w->thrusts[i]);
    moment = v3_add_scaled(moment, m->rotors[i].lever, thrust);
    moment.z = moment.z - (e->rotors[i].spin_inertia * g->rate) * change;
    accel = accel - thrust * m->rotors[i].axis.z;
  }
  w->turning = angular_acceleration(whole, m, rates, moment);
  w->lift_residual = w->lift_residual + pull * (accel - w->lift_residual);
}

/* The share of this rotor's thrust whose loss would best explain the residual's roll and pitch.
 * Returns whether its direction, its yaw and the lift agree. */
QC_OUT_OF_LINE int explains_residual(const qc_model *m, const qc_rotor_watch *w, int i,
                                     real *loss) {
  const vec3 own = m3_apply(m->inverse_inertia, v3_scale(m->rotors[i].lever, w->thrusts[i]));
  const real per_size = REAL(1) / at_least(real_abs(own.x) + real_abs(own.y), REAL(0.01));
  const vec3 unit = v3_scale(own, per_size);
  const vec3 missing = v3_scale(v3_sub(w->usual, w->residual), per_size);
  const real along = missing.x * unit.x + missing.y * unit.y;
  *loss = along / at_least(unit.x * unit.x + unit.y * unit.y, REAL(0.5));
  const real by_yaw = missing.z * unit.z, expected = *loss * (unit.z * unit.z);
  return real_abs(v3_cross(missing, unit).z) < REAL(0.35) * along &&
         by_yaw > REAL(0.3) * expected && by_yaw < REAL(3) * expected &&
         w->usual_lift - w->lift_residual > REAL(0.3) * *loss * w->thrusts[i];
}

/* One tick in free flight. A loss of a quarter, for half a second, is a failure. The first second
 * teaches it what is usual: a loss seen then may be how the vehicle is built or loaded, and is made
 * up for, but is a failure only above 60 %, or if the vehicle starts to spin. */
QC_FUNCTION void watch_rotors(qc_shape shape, const qc_model *m, const qc_gains *g,
                              const qc_times *times, qc_rotor_watch *w) {
  const int is_learning = (w->flown_ticks = counted_on(w->flown_ticks)) < 2 * times->alignment;
  const vec3 unusual = v3_sub(w->residual, w->usual);
  const int is_quiet = real_abs(unusual.x) + real_abs(unusual.y) < REAL(0.05) * g->tilt.y;
  real loss;
  for (int i = 0; !w->suspect && !is_quiet && i < shape.rotors; i++) {
    if (explains_residual(m, w, i, &loss) && loss > REAL(0.15)) {
      w->was_so_at_first = is_learning;
      w->suspect = i + 1;
    }
  }
  if (!w->suspect) {
    const real pull = (is_learning ? REAL(4) : REAL(0.5)) * g->dt;
    w->usual = v3_toward(w->usual, w->residual, pull);
    w->usual_lift = w->usual_lift + REAL(2) * pull * (w->lift_residual - w->usual_lift);
    return;
  }

  const int fits = explains_residual(m, w, w->suspect - 1, &loss);
  if (w->thrusts[w->suspect - 1] > REAL(0.02) * g->gravity)
    w->loss = clamp(loss, REAL(0), REAL(0.98));
  w->evidence += fits ? w->evidence < times->alignment : -1;
  const int is_bearable = w->was_so_at_first && real_abs(w->last_rates.z) < g->yaw.z + REAL(0.5);
  w->has_failed |=
      w->evidence >= times->alignment && w->loss > (is_bearable ? REAL(0.6) : REAL(0.25));
  if (w->loss < REAL(0.1) ? !w->has_failed || w->evidence < 0 : w->evidence < 0 && !w->has_failed) {
    w->suspect = w->evidence = w->has_failed = 0;
    w->loss = REAL(0);
  }
  if (w->evidence < 0) w->evidence = 0;
}

/* Write a mixer in which the weak rotor k is asked for what it always was, so that it shows if it
 * recovers, and the others supply the thrust, roll and pitch that it does not. That costs a yaw
 * torque, which the mixer then takes back as far as there is room.
 *
 * With the effects B and the mixer's matrix A, column k of I - A B moves rotor k and has no effect.
 * `tilting` is that column without B's yaw. */
QC_SETUP void make_up_for(qc_shape shape, const qc_effect_constants *e, int k, real loss,
                          qc_effect_constants *mixer, qc_supply *supply) {
  const qc_rotor_extras *weak = &e->rotors[k];
  real tilting[QC_MAX_ROTORS], neutral[QC_MAX_ROTORS];
  for (int i = 0; i < shape.rotors; i++) {
    const qc_rotor_extras *rotor = &e->rotors[i];
    tilting[i] = (i == k ? REAL(1) : REAL(0)) - rotor->share * weak->full_thrust -
                 v3_dot(v3_level(rotor->torque_share), weak->full_torque);
    neutral[i] = tilting[i] - rotor->torque_share.z * weak->full_torque.z;
  }
  const real moved = loss / at_least(tilting[k], REAL(0.05));
  const real yaw_moved = neutral[k] > REAL(0.1) ? weak->torque_share.z / neutral[k] : REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    qc_rotor_extras *rotor = &mixer->rotors[i];
    *rotor = e->rotors[i];
    rotor->share = rotor->share - (moved * tilting[i]) * weak->share;
    const int lifts_enough = rotor->share * rotor->inverse_share > REAL(0.05);
    rotor->inverse_share = lifts_enough ? REAL(1) / rotor->share : REAL(0);
    rotor->torque_share =
        v3_add_scaled(rotor->torque_share, v3_level(weak->torque_share), -(moved * tilting[i]));
    rotor->torque_share.z = rotor->torque_share.z - yaw_moved * neutral[i];
  }
  const real left = REAL(1) - loss;
  mixer->rotors[k].speed_curve.x = weak->speed_curve.x / left;
  supply->tops[k] = supply->tops[k] * left;
  supply->yaw_per_thrust = -(moved * weak->share) * weak->full_torque.z;
}

#endif
