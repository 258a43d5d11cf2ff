/* From a collective thrust and three torques to rotor speeds.
 *
 * It works in shares f of each rotor's max_thrust, which must stay within [0, top]. Roll and pitch
 * come first, the collective moves to make room for them, and yaw takes the room that is left. */
#ifndef QC_PHYSICS_MIXER_H
#define QC_PHYSICS_MIXER_H

#include "model.h"

enum { THRUST, ROLL, PITCH, YAW, WRENCH_SIZE };

typedef struct {
  real achieved[WRENCH_SIZE];  // N and N m
  mask gave_up[WRENCH_SIZE];
} qc_mix;

// A divisor that may be 0 where its quotient is not chosen. A tape replaces it there, or the
// quotient's slope would make every gradient NaN.
#ifndef WHERE_NEEDED
#define WHERE_NEEDED(condition, divisor) (divisor)
#endif

// The largest part of `kept`, in [0, 1], for which part * need <= room.
QC_INLINE real part_that_fits(real kept, real need, real room) {
  const mask overflows = kept * need > room;
  return choose(overflows, at_least(room / WHERE_NEEDED(overflows, need), REAL(0)), kept);
}

// A rotor that hardly lifts cannot be given room by the collective, and is only clamped.
QC_INLINE mask lifts(const qc_rotor_extras *rotor) { return rotor->inverse_share > REAL(0); }

// Sets each rotor's share for roll, pitch and the collective. Returns the part of the two torques
// that is kept.
QC_INLINE real mix_tilt(qc_shape shape, const qc_effect_constants *e, const real *tops,
                        mask air_mode, const real *wrench, real *collective, real *shares) {
  // The least collective at which no rotor has to pull.
  real least = REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    const vec3 per_torque = e->rotors[i].torque_share;
    shares[i] = per_torque.x * wrench[ROLL] + per_torque.y * wrench[PITCH];
    least = at_least(least, -shares[i] * e->rotors[i].inverse_share);
  }

  const real asked = at_least(wrench[THRUST], REAL(0));
  real kept = choose(air_mode, REAL(1), part_that_fits(REAL(1), least, asked));
  for (int i = 0; i < shape.rotors; i++) {
    const real need = shares[i] + e->rotors[i].share * least;
    kept = choose(lifts(&e->rotors[i]), part_that_fits(kept, need, tops[i]), kept);
  }

  *collective = at_least(asked, kept * least);
  for (int i = 0; i < shape.rotors; i++) {
    const real most = (tops[i] - kept * shares[i]) * e->rotors[i].inverse_share;
    *collective = choose(lifts(&e->rotors[i]), at_most(*collective, most), *collective);
  }
  for (int i = 0; i < shape.rotors; i++) {
    shares[i] = e->rotors[i].share * *collective + kept * shares[i];
  }
  return kept;
}

// Adds as much of the yaw as fits, and returns that part.
QC_INLINE real mix_yaw(qc_shape shape, const qc_effect_constants *e, const real *tops, real yaw,
                       real *shares) {
  real kept = REAL(1);
  for (int i = 0; i < shape.rotors; i++) {
    const real change = e->rotors[i].torque_share.z * yaw;
    const real room = at_least(choose(change > REAL(0), tops[i] - shares[i], shares[i]), REAL(0));
    kept = choose(lifts(&e->rotors[i]), part_that_fits(kept, real_abs(change), room), kept);
  }
  for (int i = 0; i < shape.rotors; i++) {
    shares[i] = shares[i] + kept * (e->rotors[i].torque_share.z * yaw);
  }
  return kept;
}

// The share that a rotor gives at `speed`, at most 1.
QC_INLINE real share_at_speed(const qc_rotor_extras *rotor, real speed) {
  const vec3 curve = rotor->speed_curve;
  return clamp(((speed + curve.z) * (speed + curve.z) - curve.y) / curve.x, REAL(0), REAL(1));
}

QC_INLINE real speed_at_share(const qc_rotor *base, const qc_rotor_extras *rotor, real share) {
  const vec3 curve = rotor->speed_curve;
  const real speed = real_sqrt(at_least(curve.x * share + curve.y, REAL(0))) - curve.z;
  return clamp(speed, REAL(0), base->max_speed);
}

/* `mix`, for each rotor's greatest share and a wrench whose products do not overflow. */
QC_INLINE qc_mix mix_within(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                            const real *tops, mask air_mode, const real *wrench, real *speeds) {
  real shares[QC_MAX_ROTORS], collective;
  const real tilt_kept = mix_tilt(shape, e, tops, air_mode, wrench, &collective, shares);
  const real yaw_kept = mix_yaw(shape, e, tops, wrench[YAW], shares);

  const real slack = REAL(4 * REAL_EPSILON), zero = REAL(0);
  real thrust = zero;
  vec3 torque = v3_zero();
  mask clamped = mask_none();
  for (int i = 0; i < shape.rotors; i++) {
    const qc_rotor_extras *rotor = &e->rotors[i];
    const real share = clamp(shares[i], zero, tops[i]);
    speeds[i] = speed_at_share(&m->rotors[i], rotor, share);
    clamped = clamped | (mask_not(lifts(rotor)) & (real_abs(share - shares[i]) > slack));
    thrust = thrust + rotor->full_thrust * share;
    torque = v3_add(torque, v3_scale(rotor->full_torque, share));
  }

  const mask moved = real_abs(collective - wrench[THRUST]) > slack * real_abs(wrench[THRUST]);
  const mask less_tilt = tilt_kept < REAL(1) - slack;
  const qc_mix result = {{thrust, torque.x, torque.y, torque.z},
                         {clamped | moved, clamped | (less_tilt & (real_abs(wrench[ROLL]) > zero)),
                          clamped | (less_tilt & (real_abs(wrench[PITCH]) > zero)),
                          clamped | (yaw_kept < REAL(1) - slack)}};
  return result;
}

#ifndef REAL_HOLDS
#define REAL_HOLDS(literal) mask_any(real_is_finite(REAL(literal)))
#endif

// No vehicle can tell a larger request from this one. A type that cannot hold 1e8 gets a multiple
// of all that the rotors can give, or the mixer's products would overflow.
QC_INLINE real largest_request(qc_shape shape, const qc_effect_constants *e, int part) {
  if (REAL_HOLDS(1e8)) return REAL(1e8);
  real total = REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    const vec3 torque = e->rotors[i].full_torque;
    const real full[WRENCH_SIZE] = {e->rotors[i].full_thrust, torque.x, torque.y, torque.z};
    total = total + real_abs(full[part]);
  }
  return REAL(8) * total;
}

/* Write the rotor speeds for the wrench `asked` [N, N m], and return what they achieve in free,
 * still air. `ceilings` is null, or the speeds that the supply can give. Requires finite values. */
QC_FUNCTION qc_mix mix(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                       const real *ceilings, const real *asked, real *speeds) {
  real tops[QC_MAX_ROTORS], wrench[WRENCH_SIZE];
  assume_possible(shape);
  for (int i = 0; i < shape.rotors; i++) {
    tops[i] = ceilings ? share_at_speed(&e->rotors[i], ceilings[i]) : REAL(1);
  }
  for (int k = 0; k < WRENCH_SIZE; k++) {
    const real most = largest_request(shape, e, k);
    wrench[k] = clamp(asked[k], -most, most);
  }
  return mix_within(shape, m, e, tops, e->air_mode > REAL(0), wrench, speeds);
}

#endif
