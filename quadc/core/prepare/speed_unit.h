/* Trimming: a unit of rotor speed in which the type's own arithmetic gets the thrust right.
 *
 * Every constant is still rounded to nearest, so other thrusts are no worse than in any unit. */
#ifndef QC_PREPARE_SPEED_UNIT_H
#define QC_PREPARE_SPEED_UNIT_H

#include "../physics/propeller.h"

typedef struct {
  double thrust, hover_speed, max_speed;
} qc_untrimmed_rotor;

// |sum k_f w^2 / m - g in the type, less the same exactly|, in a unit `ratio` times as large.
QC_FUNCTION double climb_error(const qc_untrimmed_rotor *given, int rotors, double gravity,
                               double ratio, int at_full_speed) {
  const qc_shape bare = {rotors, 0};
  qc_model m;
  real total = REAL(0);
  double exact = -gravity;
  for (int i = 0; i < rotors; i++) {
    const double speed = at_full_speed ? given[i].max_speed : given[i].hover_speed;
    m.rotors[i].thrust = REAL(given[i].thrust * ratio * ratio);
    total = total + propeller_thrust(bare, &m, 0, i, REAL(speed / ratio));
    exact += given[i].thrust * speed * speed;
  }
  return __builtin_fabs(real_to_double(total - REAL(gravity)) - exact);
}

/* By how much, from 1 to 2, to enlarge the unit. A hover lasts longer than full throttle, and so
 * counts for more. */
QC_FUNCTION double trimming_ratio(const qc_untrimmed_rotor *given, int rotors, double gravity) {
  double best = 1, least = DBL_MAX;
  for (double ratio = 1; ratio < 2; ratio += 1.0 / 128) {
    const double error = 16 * climb_error(given, rotors, gravity, ratio, 0) +
                         climb_error(given, rotors, gravity, ratio, 1);
    if (error < least - 1e-12) {
      best = ratio;
      least = error;
    }
  }
  return best;
}

#endif
