/* What is worth an event, as bits, so that an event is a change of the bits. */
#ifndef QC_COMPONENTS_ENVELOPE_H
#define QC_COMPONENTS_ENVELOPE_H

#include "../physics/shape.h"
#include "record.h"

enum {
  FAST_AIR = 1 << 0,
  FAST_TURN = 1 << 1,
  SLOW_ROTOR = 1 << 2,
  FAST_ROTOR = 1 << 3,
  RATES_CLAMPED = 1 << 4,
  STATE_KEPT = 1 << 5,
  CRASH_SHIFT = 6,
  BATTERY_EMPTY = 1 << 16,
  POSITION_STALLED = 1 << 17,
  INSTABILITY_PASSED = 1 << 18,
  WATCHED = ((1 << 8) - 1) | BATTERY_EMPTY | POSITION_STALLED | INSTABILITY_PASSED,

  // Which rotor is named. A change here is no event.
  SLOW_ROTOR_SHIFT = 8,
  FAST_ROTOR_SHIFT = 12
};

/* `limits` are the airspeed, the body rate, the battery's capacity, and each rotor's lowest and
 * highest speed. */
QC_INLINE int envelope_bits(const double *limits, int rotors, const double *x, const double *wind) {
  const vec3 airspeed = v3_sub(v3_load(x + VELOCITY), v3_load(wind));
  const vec3 rates = v3_load(x + BODY_RATES);
  int slow = 0, fast = 0;
  for (int i = rotors - 1; i >= 0; i--) {
    if (x[ROTOR_SPEEDS + i] < limits[3 + 2 * i]) slow = SLOW_ROTOR | i << SLOW_ROTOR_SHIFT;
    if (x[ROTOR_SPEEDS + i] > limits[4 + 2 * i]) fast = FAST_ROTOR | i << FAST_ROTOR_SHIFT;
  }
  return slow | fast | (v3_dot(airspeed, airspeed) > limits[0] * limits[0] ? FAST_AIR : 0) |
         (v3_dot(rates, rates) > limits[1] * limits[1] ? FAST_TURN : 0) |
         (x[ROTOR_SPEEDS + rotors] >= limits[2] ? BATTERY_EMPTY : 0);
}

#endif
