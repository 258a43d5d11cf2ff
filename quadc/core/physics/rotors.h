/* The rotors together: the force and moment that they put on the body. */
#ifndef QC_PHYSICS_ROTORS_H
#define QC_PHYSICS_ROTORS_H

#include "anchor.h"
#include "battery.h"

QC_INLINE int sags(qc_shape shape) { return has(shape, QC_BATTERY) && !has(shape, QC_NO_SAG); }

// force = T n;  moment = T (r x n - s k_m n).  A torque curve Q takes the place of k_m T.
// With an anchor, T is the departure from that. `advance` is each rotor's, or null.
QC_INLINE qc_wrench thrust_wrench(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                  const qc_anchor *anchor, int i, const real *air, const real *x,
                                  const real *advance, vec3 up, real scale) {
  const qc_rotor *rotor = &m->rotors[i];
  const real speed = x[ROTOR_SPEEDS + i];
  const real in_free_air = propeller_thrust(shape, m, e, i, speed);
  real thrust = sags(shape) ? in_free_air * scale : in_free_air;
  if (anchor) thrust = thrust_departure(shape, m, e, anchor, i, speed, sags(shape), scale);
  const real in_flow = advance ? thrust_excess(&e->rotors[i], advance[i]) : REAL(0);
  if (advance) thrust = thrust + (anchor ? anchor->thrusts[i] + thrust : thrust) * in_flow;
  if (has(shape, QC_GROUND_EFFECT)) {
    const real excess =
        ground_excess(shape, rotor, &e->rotors[i], up, x[HEIGHT] - air[SURFACES + i]);
    thrust = anchor ? thrust + (anchor->thrusts[i] + thrust) * excess : thrust * (REAL(1) + excess);
  }
  qc_wrench wrench = {along_axis(shape, rotor, thrust), v3_scale(rotor->lever, thrust)};
  if (has(shape, QC_CURVES)) {
    const qc_rotor_extras *extras = &e->rotors[i];
    const real shortfall =
        extras->torque_ratio * in_free_air - propeller_torque(shape, extras, speed);
    const real reaction = extras->curve_spin * shortfall;
    wrench.moment =
        add_along_axis(shape, rotor, wrench.moment, sags(shape) ? reaction * scale : reaction);
  }
  if (advance) {  // the lever took the torque to change as the thrust does
    const qc_rotor_extras *extras = &e->rotors[i];
    const real change = propeller_torque(shape, extras, speed) * torque_excess(extras, advance[i]);
    const real reaction = extras->spin * ((extras->torque_ratio * in_free_air) * in_flow - change);
    wrench.moment =
        add_along_axis(shape, rotor, wrench.moment, sags(shape) ? reaction * scale : reaction);
  }
  return wrench;
}

QC_INLINE qc_wrench total_thrust_wrench(qc_shape shape, const qc_model *m,
                                        const qc_effect_constants *e, const qc_anchor *anchor,
                                        const real *air, const real *x, const real *advance,
                                        vec3 up) {
  const real scale = sags(shape) ? thrust_scale(shape, m, x) : REAL(1);
#if QC_LEAST_ROTORS == 0
  const qc_wrench none = {v3_zero(), v3_zero()};
  if (shape.rotors == 0) return none;
#endif
  qc_wrench total = thrust_wrench(shape, m, e, anchor, 0, air, x, advance, up, scale);
  for (int i = 1; i < shape.rotors; i++) {
    add_wrench(&total, thrust_wrench(shape, m, e, anchor, i, air, x, advance, up, scale));
  }
  if (anchor) {  // its force along z joins last of all
    const qc_wrench steady = {v3_level(anchor->force), anchor->moment};
    add_wrench(&total, steady);
  }
  return total;
}

QC_INLINE qc_wrench total_hub_air(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                  const real *x, vec3 airspeed, const real *advance) {
  const vec3 rates = v3_load(x + BODY_RATES);
  const real *speeds = x + ROTOR_SPEEDS;
  qc_wrench total =
      hub_air(shape, &m->rotors[0], &e->rotors[0], speeds[0], airspeed, rates, advance);
  for (int i = 1; i < shape.rotors; i++) {
    add_wrench(&total, hub_air(shape, &m->rotors[i], &e->rotors[i], speeds[i], airspeed, rates,
                               advance ? advance + i : 0));
  }
  return total;
}

// h' + W x h, with the rotors' angular momentum h = sum s J_r w n
QC_INLINE vec3 rotor_momentum_rate(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                   const real *x, const qc_drive *drive) {
  vec3 momentum = v3_zero(), change = v3_zero();
  for (int i = 0; i < shape.rotors; i++) {
    const real inertia = e->rotors[i].spin_inertia;
    momentum = add_along_axis(shape, &m->rotors[i], momentum, inertia * x[ROTOR_SPEEDS + i]);
    const real acceleration = rotor_acceleration(shape, m, drive, i, x);
    change = add_along_axis(shape, &m->rotors[i], change, inertia * acceleration);
  }
  const vec3 rates = v3_load(x + BODY_RATES);
  if (has(shape, QC_TILTED_ROTORS)) return v3_add(change, v3_cross(rates, momentum));
  return v3(rates.y * momentum.z, -(rates.x * momentum.z), change.z);
}

/* The rotor speeds that carry the weight at the battery's present thrust scale. */
QC_INLINE void hover_command(qc_shape shape, const qc_model *m, const real *x, real *command) {
  const real root = real_sqrt(thrust_scale(shape, m, x));
  for (int i = 0; i < shape.rotors; i++) command[i] = m->rotors[i].hover_speed / root;
}

#endif
