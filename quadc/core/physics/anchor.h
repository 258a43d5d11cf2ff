/* A compensated model holds thrust as a departure from an anchor: the rotors at rest, in a hover or
 * at top speed, whichever is nearest. What an anchor gives is known to twice the type's accuracy,
 * and only the departure is rounded. So a hover is exact, and a small torque survives at full
 * throttle. */
#ifndef QC_PHYSICS_ANCHOR_H
#define QC_PHYSICS_ANCHOR_H

#include "lag.h"
#include "propeller.h"

QC_INLINE void find_anchor(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                           const real *x, qc_anchor *anchor) {
  real present = REAL(0), hover = REAL(0), top = REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    present = present + x[ROTOR_SPEEDS + i];
    hover = hover + m->rotors[i].hover_speed;
    top = top + m->rotors[i].max_speed;
  }
  const mask is_top = REAL(2) * present > hover + top, is_rest = present < REAL(0.7) * hover;
  anchor->climb = choose(is_rest, -m->gravity, choose(is_top, m->top_climb, m->hover_climb));
  anchor->climb_rest =
      choose(is_rest, -m->gravity_rest, choose(is_top, m->top_climb_rest, REAL(0)));
  anchor->force = anchor->moment = v3_zero();
  for (int i = 0; i < shape.rotors; i++) {
    const qc_rotor *rotor = &m->rotors[i];
    anchor->speeds[i] =
        choose(is_rest, REAL(0), choose(is_top, rotor->max_speed, rotor->hover_speed));
    const real thrust = anchor->thrusts[i] = propeller_thrust(shape, m, e, i, anchor->speeds[i]);
    anchor->moment = v3_add_scaled(anchor->moment, rotor->lever, thrust);
    if (has(shape, QC_TILTED_ROTORS))
      anchor->force = v3_add_scaled(anchor->force, rotor->axis, thrust);
  }
  anchor->force.z = anchor->climb + m->gravity;
}

// s T(w) - T(a), where  s k_f w^2 - k_f a^2 = k_f d (2 a + d)  for  d = (w - a / sqrt(s)) sqrt(s).
QC_INLINE real thrust_departure(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                const qc_anchor *anchor, int i, real speed, int sags, real scale) {
  const real from = anchor->speeds[i], root = sags ? real_sqrt(scale) : scale;
  const real gap = sags ? (speed - from / root) * root : speed - from;
  real departure = (m->rotors[i].thrust * ((from + from) + gap)) * gap;
  if (has(shape, QC_CURVES)) {
    const qc_rotor_extras *extras = &e->rotors[i];
    departure =
        departure + (extras->thrust_slope * (speed * scale - from) +
                     extras->thrust_offset * (fade(extras, speed) * scale - fade(extras, from)));
  }
  return at_least(departure, -anchor->thrusts[i]);
}

#endif
