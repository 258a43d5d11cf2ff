/* What a pilot's sticks ask for. Up and right are positive: roll right, nose down, yaw right. */
#ifndef QC_CONTROL_STICKS_H
#define QC_CONTROL_STICKS_H

#include "../physics/commands.h"
#include "../math/trigonometry.h"
#include "gains.h"

enum { ROLL_STICK, PITCH_STICK, THROTTLE_STICK, YAW_STICK };

QC_INLINE real deflection(real stick) { return clamp(stick, REAL(-1), REAL(1)); }

// Betaflight's Actual rates: C x + (M - C) |x| (e x^5 + (1 - e) x)
QC_FUNCTION real actual_rate(real stick, real center, real further, real expo) {
  const real x = deflection(stick), square = x * x;
  return center * x + further * real_abs(x) * (x * (expo * (square * square) + (REAL(1) - expo)));
}

QC_FUNCTION vec3 stick_rates(const qc_gains *g, const real *sticks) {
  return v3(actual_rate(sticks[ROLL_STICK], g->center_rate.x, g->further_rate.x, g->expo.x),
            actual_rate(sticks[PITCH_STICK], g->center_rate.y, g->further_rate.y, g->expo.y),
            -actual_rate(sticks[YAW_STICK], g->center_rate.z, g->further_rate.z, g->expo.z));
}

/* The thrust [N] that this throttle gives on every motor, at the nominal voltage. */
QC_FUNCTION real stick_thrust(qc_shape shape, const qc_effect_constants *e, const real *sticks) {
  const real throttle = clamp(sticks[THROTTLE_STICK], REAL(0), REAL(1));
  real thrust = REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    const qc_rotor_extras *rotor = &e->rotors[i];
    thrust = thrust + rotor->full_thrust * share_at_speed(rotor, speed_at_drive(rotor, throttle));
  }
  return thrust;
}

// Forward and to the right of the heading, as a level vector no longer than 1.
QC_FUNCTION vec3 stick_direction(real forward, real right, real yaw) {
  const qc_phasor nose = doubled(phasor_of(REAL(0.5) * yaw));
  const vec3 direction = v3(forward * nose.cosine + right * nose.sine,
                            forward * nose.sine - right * nose.cosine, REAL(0));
  return v3_within(direction, REAL(1));
}

/* Angle mode: body z leans in proportion to the stick. */
QC_FUNCTION vec3 stick_up(const qc_gains *g, const real *sticks, real yaw) {
  const vec3 lean =
      stick_direction(deflection(sticks[PITCH_STICK]), deflection(sticks[ROLL_STICK]), yaw);
  const real size = as_divisor(v3_length(lean));
  const qc_phasor tilt = phasor_of(size * g->max_angle);
  return v3(lean.x * (tilt.sine / size), lean.y * (tilt.sine / size), tilt.cosine);
}

// The middle twentieth of each side is 0, so that a stick that is let go holds still.
QC_FUNCTION real beyond_middle(real stick) {
  return (deflection(stick) - clamp(stick, REAL(-0.05), REAL(0.05))) * REAL(1 / 0.95);
}

/* Position hold: the throttle stick climbs above its middle. */
QC_FUNCTION vec3 stick_velocity(const qc_gains *g, const real *sticks, real yaw) {
  const vec3 direction =
      stick_direction(beyond_middle(sticks[PITCH_STICK]), beyond_middle(sticks[ROLL_STICK]), yaw);
  const real climb = beyond_middle(REAL(2) * sticks[THROTTLE_STICK] - REAL(1));
  return v3(direction.x * g->position.z, direction.y * g->position.z, climb * g->climb_speed);
}

#endif
