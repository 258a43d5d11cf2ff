/* Scaling: power-of-two units that bring a vehicle's large and small numbers near 1. */
#ifndef QC_PREPARE_SCALING_H
#define QC_PREPARE_SCALING_H

#include "../math/bits.h"
#include "prepare.h"

// The largest power of two that is at most x > 0.
QC_SETUP double power_of_two_below(double x) { return power_of_two(scale_of(x)); }

/* Units in which full speed, a spent battery, a rotor's greatest moment and a pulse lie in [1, 2).
 */
QC_SETUP qc_units units_near_one(const qc_parameters *p, int rotors) {
  double speed = 0, moment = 0;
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_parameters *rotor = &p->rotors[i];
    double lever[3];
    rotor_lever(p, i, lever);
    speed = wide_max(speed, speed_for_thrust(rotor, 0, rotor->max_thrust));
    moment = wide_max(moment, wide_sqrt(wide_dot(lever, lever)) * rotor->max_thrust / p->mass);
  }
  if (rotors == 0) {  // 8 m/s^2 at the radius of gyration stands for the greatest moment
    speed = 1;
    moment = 8 * wide_sqrt(p->inertia[0][0] / p->mass);
  }
  const qc_units units = {power_of_two_below(speed), power_of_two_below(p->battery_capacity),
                          power_of_two_below(moment), 1024};
  return units;
}

#endif
