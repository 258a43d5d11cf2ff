/* How long a step can be. RK4 damps a motion x' = -rate x only while |rate| dt is under about 2.6,
 * so no rate may pass 2 / dt. */
#ifndef QC_PREPARE_STABILITY_H
#define QC_PREPARE_STABILITY_H

#include "parameters.h"

/* The longest stable step, in s, at any airspeed that thrust and gravity can give, and at most
 * `longest`. `of_rotors` is `rotor_stiffness`. Where c a + q a^2 balances an acceleration A, the
 * drag's rate c + 2 q a is sqrt(c^2 + 4 q A). */
QC_SETUP wide longest_stable_step(const qc_parameters *p, int rotors, wide of_rotors,
                                  wide longest) {
  wide acceleration = p->gravity;
  for (int i = 0; i < rotors; i++) acceleration += p->rotors[i].max_thrust / p->mass;
  for (int k = 0; k < 3; k++) {
    const wide linear = p->drag_linear[k] / p->mass + of_rotors;
    const wide rate =
        wide_sqrt(linear * linear + 4 * p->drag_quadratic[k] / p->mass * acceleration);
    if (rate * longest > 2) longest = 2 / rate;
  }
  return longest;
}

#endif
