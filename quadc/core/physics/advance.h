/* A propeller in moving air. Its thrust and torque follow s, which is its advance ratio over that
 * of zero thrust. Edgewise flow lowers s, since it takes away induced velocity. */
#ifndef QC_PHYSICS_ADVANCE_H
#define QC_PHYSICS_ADVANCE_H

#include "../math/quaternion.h"
#include "propeller.h"

// In units of the induced velocity of a hover, with x the axial airspeed and u the edgewise one,
// momentum theory gives about  v_i(x, u) = 1 / sqrt(1 + x + x^2 / 2 + u^2).
// The axial airspeed that would give the same inflow alone is  x + v_i(x, u) - v_i(x, 0).
QC_INLINE real advance_of(qc_shape shape, const qc_rotor *rotor, const qc_rotor_extras *extras,
                          real speed, vec3 at_hub) {
  const vec3 size = v3_abs(at_hub);
  const real least = REAL(0.0625) * (size.x + size.y + size.z) + REAL(0.0078125);  // bounds `flow`
  const vec3 flow = v3_scale(at_hub, REAL(1) / at_least(extras->hover_inflow * speed, least));
  const real axial = dot_axis(shape, rotor, flow);
  const vec3 edgewise = add_along_axis(shape, rotor, flow, -axial);
  const real head_on = REAL(1) + axial * (REAL(1) + REAL(0.5) * axial);
  const real relief =
      REAL(1) / real_sqrt(head_on) - REAL(1) / real_sqrt(head_on + v3_dot(edgewise, edgewise));
  return clamp((axial - relief) * extras->per_advance, REAL(-1), REAL(QC_MOST_ADVANCE));
}

// Write each rotor's s. `airspeed` is in the body frame.
QC_INLINE void find_advance(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                            const real *x, vec3 airspeed, real *advance) {
  for (int i = 0; i < shape.rotors; i++) {
    const vec3 swing = swing_of_hub(shape, v3_load(x + BODY_RATES), e->rotors[i].offset);
    advance[i] = advance_of(shape, &m->rotors[i], &e->rotors[i], x[ROTOR_SPEEDS + i],
                            v3_add(airspeed, swing));
  }
}

// The same for a caller with no airspeed at hand. Returns `advance`, or null without the effect.
QC_INLINE const real *advance_in_wind(qc_shape shape, const qc_model *m,
                                      const qc_effect_constants *e, const real *x, const real *wind,
                                      real *advance) {
  if (!has(shape, QC_ADVANCE)) return 0;
  const vec3 velocity = v3_load(x + VELOCITY);
  const vec3 through_air = has(shape, QC_WIND) ? v3_sub(velocity, v3_load(wind)) : velocity;
  const mat3 rotation = quat_matrix(quat_load(x + ATTITUDE));
  find_advance(shape, m, e, x, m3_apply_transposed(rotation, through_air), advance);
  return advance;
}

// T / T_0 - 1 = -s (1 - c + c |s|)
QC_INLINE real thrust_excess(const qc_rotor_extras *extras, real s) {
  return -(s * (REAL(1) + extras->thrust_bend * (real_abs(s) - REAL(1))));
}

// Q / Q_0 - 1, with  Q / Q_0 = f + (1 - f) (T / T_0) (1 + b s): the blades' drag, and the work of
// their thrust on an inflow that grows with s.
QC_INLINE real torque_excess(const qc_rotor_extras *extras, real s) {
  const real thrust = thrust_excess(extras, s);
  return extras->lifting_torque * (thrust + (extras->torque_rise * s) * (REAL(1) + thrust));
}

#endif
