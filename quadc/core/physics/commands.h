/* Every kind of command sets a target speed for each rotor, which may then wait in a queue. */
#ifndef QC_PHYSICS_COMMANDS_H
#define QC_PHYSICS_COMMANDS_H

#include "delay.h"
#include "mixer.h"
#include "rotors.h"

// The last is turned into speeds by a rate loop, before it comes here.
typedef enum { QC_SPEED, QC_THROTTLE, QC_PULSE, QC_WRENCH, QC_RATES } qc_command_kind;

// The steady speed at x = throttle V / V_n. A throttle curve has no load. For a DC motor this is
// the root of x V_n = w / Kv + R Kv Q(w), in a form that does not cancel.
QC_INLINE real speed_at_drive(const qc_rotor_extras *rotor, real drive) {
  const real slowing = REAL(0.5) + real_sqrt(REAL(0.25) + rotor->throttle_load * drive);
  return quadratic(rotor->throttle_curve, drive) / slowing;
}

// The inverse of `speed_at_drive`. A rotor has a load or a curved throttle, and never both.
QC_INLINE real drive_for_speed(const qc_rotor_extras *rotor, real speed) {
  const vec3 curve = rotor->throttle_curve;
  const real gained = at_least(speed - curve.z, REAL(1e-6)), half = REAL(0.5) * curve.y;
  const real unloaded = gained / (half + real_sqrt(real_abs(half * half + curve.x * gained)));
  return unloaded + rotor->throttle_load * (unloaded * unloaded);
}

/* The supply as a share of the nominal voltage: `measured` volts if it is not null, or else the
 * battery's own under the load in this steady `wind`. */
QC_INLINE real voltage_share(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                             const real *x, const real *wind, const real *measured) {
  return measured ? at_most(*measured * e->per_volt, REAL(16))
                  : supply_voltage(shape, m, e, x, wind);
}

QC_INLINE void speeds_for_throttle(qc_shape shape, const qc_effect_constants *e, real voltage,
                                   const real *throttle, real *speeds) {
  for (int i = 0; i < shape.rotors; i++) {
    speeds[i] = speed_at_drive(&e->rotors[i], clamp(throttle[i], REAL(0), REAL(1)) * voltage);
  }
}

QC_INLINE void speeds_for_pulses(qc_shape shape, const qc_effect_constants *e, const real *pulses,
                                 real *speeds) {
  for (int i = 0; i < shape.rotors; i++) {
    speeds[i] = e->rotors[i].pulse_slope * pulses[i] + e->rotors[i].pulse_offset;
  }
}

/* Write what full throttle gives, and return it; or return null for a vehicle with no pack. */
QC_INLINE const real *pack_ceilings(qc_shape shape, const qc_effect_constants *e, real voltage,
                                    real *ceilings) {
  if (!has(shape, QC_PACK)) return 0;
  for (int i = 0; i < shape.rotors; i++) ceilings[i] = speed_at_drive(&e->rotors[i], voltage);
  return ceilings;
}

/* `mix`, within what the pack can give in the state `x`, if that is not null. What the simple
 * battery's sag takes is not made up for, and counts as given up. */
QC_FUNCTION qc_mix mix_in_state(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                const real *x, const real *wind, const real *wrench, real *speeds) {
  real room[QC_MAX_ROTORS];
  assume_possible(shape);
  const real *ceilings =
      x ? pack_ceilings(shape, e, supply_voltage(shape, m, e, x, wind), room) : 0;
  qc_mix result = mix(shape, m, e, ceilings, wrench, speeds);
  if (!x || !has(shape, QC_BATTERY)) return result;
  const real scale = thrust_scale(shape, m, x);
  for (int k = 0; k < WRENCH_SIZE; k++) {
    result.achieved[k] = result.achieved[k] * scale;
    result.gave_up[k] = result.gave_up[k] | ((scale < REAL(1)) & (real_abs(wrench[k]) > REAL(0)));
  }
  return result;
}

/* Write the speeds that `command` sets in the state `x`: within each rotor's range, and within what
 * full throttle gives on a pack. `measured` is as for `voltage_share`. */
QC_FUNCTION void commanded_speeds(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                  const real *x, const real *wind, qc_command_kind kind,
                                  const real *command, const real *measured, real *speeds) {
  real wanted[QC_MAX_ROTORS];
  assume_possible(shape);
  const real voltage = voltage_share(shape, m, e, x, wind, measured);
  if (kind == QC_THROTTLE) {
    speeds_for_throttle(shape, e, voltage, command, wanted);
  } else if (kind == QC_PULSE) {
    speeds_for_pulses(shape, e, command, wanted);
  } else if (kind == QC_WRENCH) {
    mix_in_state(shape, m, e, x, wind, command, wanted);
  } else {
    for (int i = 0; i < shape.rotors; i++) wanted[i] = command[i];
  }
  if (has(shape, QC_PACK) && kind != QC_THROTTLE) {
    for (int i = 0; i < shape.rotors; i++) {
      wanted[i] = at_most(wanted[i], speed_at_drive(&e->rotors[i], voltage));
    }
  }
  target_speeds(shape, m, wanted, speeds);
}

// The speeds of past steps, newest first, each a row of one speed a rotor.
typedef struct {
  real *past;
  int rows;
  const int *delays;  // in steps, one a lane, and none above `rows`
} qc_queue;

/* Put `speeds` into the queue, and replace them by those that have waited long enough. */
QC_FUNCTION void pass_through_queue(qc_shape shape, qc_queue queue, real *speeds) {
  if (queue.rows == 0) return;
  int falls_short = 0;  // of the last row, in any lane
  for (int index = 0; index < LANES; index++) falls_short |= queue.delays[index] ^ queue.rows;
  real due[QC_MAX_ROTORS];
  for (int i = 0; i < shape.rotors; i++) {
    const real *column = queue.past + i;
    due[i] = column[(queue.rows - 1) * shape.rotors];
    for (int index = 0; falls_short && index < LANES; index++) {
      const int row = queue.delays[index] - 1;
      LANE_OF(due[i], index) = LANE_OF(row < 0 ? speeds[i] : column[row * shape.rotors], index);
    }
  }
  for (real *row = queue.past + (queue.rows - 1) * shape.rotors; row > queue.past;
       row -= shape.rotors) {
    for (int i = 0; i < shape.rotors; i++) row[i] = row[i - shape.rotors];
  }
  for (int i = 0; i < shape.rotors; i++) {
    queue.past[i] = speeds[i];
    speeds[i] = due[i];
  }
}

#endif
