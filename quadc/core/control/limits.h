/* What a controller may ask of the vehicle: how fast to close a gap, and which thrust vectors. */
#ifndef QC_CONTROL_LIMITS_H
#define QC_CONTROL_LIMITS_H

#include "../math/algebra.h"

/* The speed at which to close a gap. `approach` is the gain, the braking and the top speed: far
 * away, it is the speed from which that braking stops in time. */
QC_FUNCTION real closing_speed(vec3 approach, real gap) {
  const real linear = approach.x * gap, knee = approach.y / approach.x;
  const real speed = linear <= knee ? linear : real_sqrt((linear + linear - knee) * knee);
  return at_most(speed, approach.z);
}

// Kept above 0, even in fixed point that is too narrow for a millionth.
QC_FUNCTION real as_divisor(real size) {
  return at_least(size, REAL(1e-6) > REAL(0) ? REAL(1e-6) : REAL(1e-3));
}

// Scaled by a power of two, so that float16 does not overflow on the way.
QC_FUNCTION real distance_of(vec3 v) {
  const real scale = real_abs(v.x) + real_abs(v.y) + real_abs(v.z) > REAL(32) ? REAL(128) : REAL(1);
  return scale * v3_length(v3_scale(v, REAL(1) / scale));
}

/* The horizontal thrust that the tilt limit and the `most` thrust leave beside `upward`. */
QC_FUNCTION real level_reach(real tilt_tangent, real upward, real most) {
  const real left = real_sqrt(at_least((most - upward) * (most + upward), REAL(0)));
  return at_most(upward * tilt_tangent, left);
}

/* Height comes first, but leaves the level part most of the reach that it has in a hover. With none
 * left, a vehicle that is short of thrust could not brake. Thrusts are over the mass. */
QC_FUNCTION vec3 within_reach(real gravity, real tilt_tangent, vec3 thrust, real most) {
  const real kept =
      at_most(v3_length(v3_level(thrust)), REAL(0.7) * level_reach(tilt_tangent, gravity, most));
  const real ceiling = real_sqrt((most - kept) * (most + kept));
  const real upward = at_most(at_least(thrust.z, REAL(0.2) * gravity), ceiling);
  const vec3 level = v3_within(v3_level(thrust), level_reach(tilt_tangent, upward, most));
  return v3(level.x, level.y, upward);
}

#endif
