/* One propeller: its thrust and torque, and what the air at its hub and the ground do to it. */
#ifndef QC_PHYSICS_PROPELLER_H
#define QC_PHYSICS_PROPELLER_H

#include "model.h"

// Force and moment about the centre of mass, in the body frame, divided by the mass.
typedef struct {
  vec3 force, moment;
} qc_wrench;

QC_INLINE void add_wrench(qc_wrench *total, qc_wrench more) {
  total->force = v3_add(total->force, more.force);
  total->moment = v3_add(total->moment, more.moment);
}

// These three know the axis n to be body z where no rotor is tilted.
QC_INLINE vec3 along_axis(qc_shape shape, const qc_rotor *rotor, real length) {
  return has(shape, QC_TILTED_ROTORS) ? v3_scale(rotor->axis, length) : v3_upright(length);
}

QC_INLINE real dot_axis(qc_shape shape, const qc_rotor *rotor, vec3 v) {
  return has(shape, QC_TILTED_ROTORS) ? v3_dot(v, rotor->axis) : v.z;
}

QC_INLINE vec3 add_along_axis(qc_shape shape, const qc_rotor *rotor, vec3 v, real length) {
  return has(shape, QC_TILTED_ROTORS) ? v3_add(v, v3_scale(rotor->axis, length))
                                      : v3(v.x, v.y, v.z + length);
}

// A fitted curve's constant term fades out as the rotor stops.
QC_INLINE real fade(const qc_rotor_extras *extras, real speed) {
  return at_most(speed * extras->fade, REAL(1));
}

// T = k_f w^2, or a full quadratic floored at 0
QC_INLINE real propeller_thrust(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                int i, real speed) {
  const real square_term = m->rotors[i].thrust * (speed * speed);
  if (!has(shape, QC_CURVES)) return square_term;
  const qc_rotor_extras *extras = &e->rotors[i];
  const real others = extras->thrust_slope * speed + extras->thrust_offset * fade(extras, speed);
  return at_least(square_term + others, REAL(0));
}

QC_INLINE real propeller_torque(qc_shape shape, const qc_rotor_extras *extras, real speed) {
  const vec3 terms = extras->torque_curve;
  if (!has(shape, QC_CURVES)) return at_least((terms.x * speed) * speed, REAL(0));
  return at_least(quadratic(v3(terms.x, terms.y, terms.z * fade(extras, speed)), speed), REAL(0));
}

// Cheeseman and Bennett's 1 / (1 - (radius / 4z)^2), less 1. That fades with the square of the
// axis's upward part. `up` is the world's z in the body frame.
QC_INLINE real ground_excess(qc_shape shape, const qc_rotor *rotor, const qc_rotor_extras *extras,
                             vec3 up, real clearance) {
  const vec3 r = extras->offset;
  const real rise = has(shape, QC_NO_HUB_HEIGHT) ? up.x * r.x + up.y * r.y : v3_dot(up, r);
  const real height = at_least(clearance + rise, extras->least_height);
  const real upward = at_least(dot_axis(shape, rotor, up), REAL(0));
  return (upward * upward) * (extras->cushion / (height * height - extras->cushion));
}

// W x r
QC_INLINE vec3 swing_of_hub(qc_shape shape, vec3 rates, vec3 r) {
  if (!has(shape, QC_NO_HUB_HEIGHT)) return v3_cross(rates, r);
  return v3(-(rates.z * r.y), rates.z * r.x, rates.x * r.y - rates.y * r.x);
}

// With the hub's airspeed a = a_n + a_p, along and across the axis:
//   force = -w (k_d a_p + k_z a_n) + k_h |a_p|^2 n;   moment = r x force + k w (a x n)
// The part of r along n only adds to k, so `hub_tilting` holds both. An `advance` raises k_d.
QC_INLINE qc_wrench hub_air(qc_shape shape, const qc_rotor *rotor, const qc_rotor_extras *extras,
                            real speed, vec3 airspeed, vec3 body_rates, const real *advance) {
  const vec3 at_hub = v3_add(airspeed, swing_of_hub(shape, body_rates, extras->offset));
  const real axial = dot_axis(shape, rotor, at_hub);
  const real sweep =
      advance ? speed * at_least(REAL(1) + extras->drag_rise * *advance, REAL(0)) : speed;
  const real edgewise_drag = extras->edgewise_drag * sweep;
  const real axial_drag = (extras->axial_drag * speed) * axial;
  const int lifts = !has(shape, QC_NO_HUB_LIFT), tilts = !has(shape, QC_NO_HUB_TILTING);
  real flapping = tilts ? extras->hub_tilting * speed : REAL(0);
  if (tilts && advance) flapping = flapping + extras->drag_tilting * (sweep - speed);
  const vec3 r = extras->edgewise_offset;
  qc_wrench wrench;
  if (has(shape, QC_TILTED_ROTORS)) {
    const vec3 edgewise = add_along_axis(shape, rotor, at_hub, -axial);
    const real along = lifts ? extras->lift * v3_dot(edgewise, edgewise) - axial_drag : -axial_drag;
    wrench.force = add_along_axis(shape, rotor, v3_scale(edgewise, edgewise_drag), along);
    wrench.moment = v3_cross(r, wrench.force);
    if (tilts)
      wrench.moment = v3_add_scaled(wrench.moment, v3_cross(at_hub, rotor->axis), flapping);
  } else {  // the same, without the terms that are zero
    const real along = lifts
                           ? extras->lift * (at_hub.x * at_hub.x + at_hub.y * at_hub.y) - axial_drag
                           : -axial_drag;
    const vec3 force = wrench.force = v3(at_hub.x * edgewise_drag, at_hub.y * edgewise_drag, along);
    const real roll = r.y * along, pitch = r.x * along;
    wrench.moment =
        v3(tilts ? roll + at_hub.y * flapping : roll,
           -(tilts ? pitch + at_hub.x * flapping : pitch), r.x * force.y - r.y * force.x);
  }
  return wrench;
}

#endif
