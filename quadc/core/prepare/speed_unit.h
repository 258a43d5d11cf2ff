/* What a compensated model's constants take from its number type. */
#ifndef QC_PREPARE_SPEED_UNIT_H
#define QC_PREPARE_SPEED_UNIT_H

#include "../math/bits.h"
#include "../physics/model.h"
#include "prepare.h"

QC_FUNCTION double rounded_off(double x) { return x - real_to_double(REAL(x)); }
QC_FUNCTION double relative_error(double x) { return x > 0 ? wide_abs(rounded_off(x)) / x : 0; }

/* By how much, from 1 to 2, to enlarge the unit of rotor speed, so that the speeds at the anchors
 * and the thrust coefficient all round well. Commands are finest just under a power of two. */
QC_FUNCTION double trimming_ratio(const qc_constants *c, int rotors) {
  double best = 1, least = DBL_MAX;
  for (double ratio = 1; ratio < 2; ratio += 1.0 / 128) {
    double error = 0;
    for (int i = 0; i < rotors; i++) {
      const qc_rotor_constants *rotor = &c->rotors[i];
      const double top = rotor->max_speed / ratio;
      error += relative_error(top) + relative_error(rotor->hover_speed / ratio) +
               relative_error(rotor->thrust * ratio * ratio) / 2 +
               (double)REAL_EPSILON * power_of_two(scale_of(top)) / top;
    }
    if (error < least - 1e-12) {
      best = ratio;
      least = error;
    }
  }
  return best;
}

/* Keep what rounding will take from the anchors' accelerations. */
QC_FUNCTION void keep_rests(qc_constants *c) {
  c->gravity_rest = rounded_off(c->gravity);
  c->top_climb_rest = rounded_off(c->top_climb);
}

#endif
