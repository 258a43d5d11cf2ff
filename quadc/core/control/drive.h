/* The stack's inner part: from what is asked of the vehicle to each motor's throttle. */
#ifndef QC_CONTROL_DRIVE_H
#define QC_CONTROL_DRIVE_H

#include "memory.h"

// Nothing but `real`. `asked` is a thrust and body rates, a wrench or the rotors' shares.
typedef struct QC_MAY_ALIAS {
  real voltage_drop, spent;  // of the battery, as shares
  real loss;                 // the weak rotor's share of thrust that is missing
  real asked[QC_LAW_VALUES];
} qc_drive_numbers;

QC_INLINE void read_supply(const qc_design *d, real voltage_drop, real spent, qc_supply *supply) {
  const real voltage = REAL(1) - voltage_drop, scale = REAL(1) - d->m->sag * spent;
  find_supply(shape_in(d), d->e, &d->g->loop, voltage, scale, supply);
}

/* The rate loop, from the gyro to the rotors' speeds and throttles, with the mixer of `d`. Returns
 * the thrust that they give [N]. */
QC_INLINE real drive_motors(const qc_design *d, qc_rate_loop *QC_RESTRICT loop,
                            const qc_supply *supply, vec3 gyro, const real *asked, int may_lift,
                            real *QC_RESTRICT speeds, real *QC_RESTRICT throttles) {
  const real thrust = run_rate_loop(shape_in(d), d->m, d->e, &d->g->loop, supply, may_lift, loop,
                                    gyro, v3_load(asked + ROLL), asked[THRUST], speeds);
  throttles_for(shape_in(d), d->e, supply, speeds, throttles);
  return thrust;
}

/* As `drive_motors`, from a law's wrench or shares. */
QC_OUT_OF_LINE real drive_motors_by_law(const qc_design *d, const qc_supply *supply, int kind,
                                        const real *asked, int may_lift, real *speeds,
                                        real *throttles) {
  const qc_shape shape = shape_in(d);
  real thrust = REAL(0);
  if (kind == LAW_WRENCH) {
    real wrench[WRENCH_SIZE];
    for (int k = 0; k < WRENCH_SIZE; k++) wrench[k] = asked[k] * supply->per_thrust;
    thrust = mix_within(shape, d->m, d->e, supply->tops, may_lift, wrench, speeds).achieved[THRUST];
  }
  for (int i = 0; i < shape.rotors; i++) {
    if (kind == LAW_ROTOR_SHARES) {
      const real share = at_most(asked[i] * supply->per_thrust, supply->tops[i]);
      speeds[i] = speed_at_share(&d->m->rotors[i], &d->e->rotors[i], share);
      thrust = thrust + d->e->rotors[i].full_thrust * share;
    }
    speeds[i] = at_least(speeds[i], d->g->loop.idle * d->m->rotors[i].max_speed);
  }
  throttles_for(shape, d->e, supply, speeds, throttles);
  return thrust / supply->per_thrust;
}

/* One tick. Returns the thrust [N]. A rate loop that a law bypasses is kept ready to take over. */
QC_FUNCTION real drive(const qc_design *d, qc_rate_loop *loop, qc_supply *supply, vec3 gyro,
                       const qc_drive_switches *how, const qc_drive_numbers *given, real *speeds,
                       real *throttles) {
  const int is_bypassed = QC_MAY_HAVE_LAW && how->kind != LAW_RATES;
  const vec3 integral = how->clears_integral ? v3_zero() : loop->integral;
  if (how->starts_afresh || is_bypassed) *loop = settled_rate_loop(&d->g->loop, gyro);
  if (!how->starts_afresh) loop->integral = integral;
  if (is_bypassed) {
    return drive_motors_by_law(d, supply, how->kind, given->asked, how->may_lift, speeds,
                               throttles);
  }
  qc_design mixing = *d;
  qc_effect_constants impaired;
  if (how->weak_rotor >= 0) {
    make_up_for(shape_in(d), d->e, how->weak_rotor, given->loss, &impaired, supply);
    mixing.e = &impaired;
  }
  return drive_motors(&mixing, loop, supply, gyro, given->asked, how->may_lift, speeds, throttles);
}

#endif
