/* What the motors draw, and what that does to the battery. */
#ifndef QC_PHYSICS_BATTERY_H
#define QC_PHYSICS_BATTERY_H

#include "advance.h"

QC_INLINE real share_spent(qc_shape shape, const qc_model *m, const real *x) {
  return x[energy_index(shape)] * m->inverse_capacity;
}

// The simple model: 1 - sag min(E / capacity, 1)
QC_INLINE real thrust_scale(qc_shape shape, const qc_model *m, const real *x) {
  if (has(shape, QC_NO_SAG)) return REAL(1);
  return REAL(1) - m->sag * at_most(share_spent(shape, m, x), REAL(1));
}

// What `in_still_air` becomes, if it goes as rotor i's torque. `advance` is each rotor's, or null.
// A propeller that the air drives gives no power back.
QC_INLINE real under_load(const qc_effect_constants *e, const real *advance, int i,
                          real in_still_air) {
  if (!advance) return in_still_air;
  return in_still_air * at_least(REAL(1) + torque_excess(&e->rotors[i], advance[i]), REAL(0));
}

// P = avionics + sum (k_p w^3 + Q w + R I^2), the last two for a DC motor, with I = Kv Q
QC_INLINE real power_drawn(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                           const real *x, const real *advance) {
  real power = has(shape, QC_AVIONICS) ? e->avionics_power : REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    const real speed = x[ROTOR_SPEEDS + i];
    power = power + under_load(e, advance, i, (m->rotors[i].power * speed) * (speed * speed));
    if (has(shape, QC_DC_MOTOR)) {
      const qc_rotor_extras *motor = &e->rotors[i];
      const real torque = under_load(e, advance, i, propeller_torque(shape, motor, speed));
      power = power + torque * (motor->shaft_power * speed + motor->copper_loss * torque);
    }
  }
  return power;
}

// A lithium-polymer cell at rest, by the share s of its energy that is spent:
// 4.2 - 0.97 s + 0.49 s^2 - 0.45 s^32 volts. It collapses within a few percent of empty.
QC_INLINE real cell_voltage(real spent) {
  real knee = at_least(spent, REAL(0.125));  // less adds nothing, and would be slowly subnormal
  for (int i = 0; i < 5; i++) knee = knee * knee;
  const real plateau = quadratic(v3(REAL(0.49), REAL(-0.97), REAL(4.2)), spent);
  return plateau - REAL(0.45) * knee;
}

QC_INLINE real resting_voltage(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                               const real *x) {
  return cell_voltage(clamp(share_spent(shape, m, x), REAL(0), REAL(1.0625))) * e->cell_share;
}

// V = V_rest - R P / V. No load pulls it below half of V_rest, where the pack gives its most.
QC_INLINE real loaded_voltage(const qc_effect_constants *e, real resting, real power) {
  const real discriminant = at_least(resting * resting - e->pack_drop * power, REAL(0));
  return REAL(0.5) * (resting + real_sqrt(discriminant));
}

/* The supply's voltage, as a share of the nominal one. */
QC_INLINE real supply_voltage(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                              const real *x, const real *wind) {
  if (!has(shape, QC_PACK)) return REAL(1);
  real room[QC_MAX_ROTORS];
  const real power = power_drawn(shape, m, e, x, advance_in_wind(shape, m, e, x, wind, room));
  return loaded_voltage(e, resting_voltage(shape, m, e, x), power);
}

// E' = P, and for a pack the heat in its resistance too: V_rest P / V
QC_INLINE real energy_rate(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                           const real *x, const real *advance) {
  const real power = power_drawn(shape, m, e, x, advance);
  if (!has(shape, QC_PACK)) return power;
  const real resting = resting_voltage(shape, m, e, x);
  return power * (resting / loaded_voltage(e, resting, power));
}

enum { VOLTAGE, CURRENT, POWER, CHARGE, MOTOR_CURRENTS };

/* Write the supply's volts, amperes and watts, the share of energy left, and each motor's amperes.
 * With no nominal voltage the first two are 0, as is the current of a motor with no Kv. */
QC_FUNCTION void electrics(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                           const real *x, const real *wind, real *out) {
  real room[QC_MAX_ROTORS];
  const real *advance = advance_in_wind(shape, m, e, x, wind, room);
  out[VOLTAGE] = supply_voltage(shape, m, e, x, wind) * e->volts;
  out[POWER] = power_drawn(shape, m, e, x, advance) * e->watts * REAL(QC_WATTS_FACTOR) *
               REAL(QC_WATTS_FACTOR);
  out[CURRENT] = choose(e->volts > REAL(0), out[POWER] / out[VOLTAGE], REAL(0));
  out[CHARGE] = at_least(REAL(1) - share_spent(shape, m, x), REAL(0));
  for (int i = 0; i < shape.rotors; i++) {
    const real torque = propeller_torque(shape, &e->rotors[i], x[ROTOR_SPEEDS + i]);
    out[MOTOR_CURRENTS + i] = e->rotors[i].amps * under_load(e, advance, i, torque);
  }
}

#endif
