/* A mirrored pair of flapping wings, as quasi-steady blade elements.
 *
 * Each wing is a flat plate that sweeps about its hinge. It flips at each reversal, so that its
 * leading edge leads. Vectors are in the body frame, and a positive stroke angle is forward. */
#ifndef QC_COMPONENTS_WINGS_H
#define QC_COMPONENTS_WINGS_H

#include "../physics/shape.h"
#include "actuators.h"
#include "faults.h"

// clang-format off
// The left wing. The chord of each strip follows the record, from the root to the tip.
#define QC_WING_FIELDS(X)                                                                      \
  X(VECTOR, hinge) X(NUMBER, length) X(COUNT, strips) X(NUMBER, angle_of_attack)               \
  X(NUMBER, lift_coefficient) X(NUMBER, least_drag) X(NUMBER, most_drag)                       \
  X(NUMBER, air_density) X(NUMBER, inertia) X(NUMBER, amplitude) X(NUMBER, max_frequency)

// Where the wings find their shape, their surroundings, the joints that tilt them, and their
// faults. Each of those scales the air's force on the wing whose number is its `rotor`.
#define QC_WING_MOUNT_FIELDS(X)                                                                \
  X(PLACE, wing) X(PLACE, state) X(PLACE, wind) X(PLACE, center)                               \
  X(PLACE, tilts) X(COUNT, tilt_count) X(PLACE, faults) X(COUNT, fault_count)

// `each` is the place of a force, centre of pressure, span and chord for each wing in turn.
#define QC_WINGS_FIELDS(X)                                                                     \
  X(WING_MOUNT, mount) X(PLACE, angle) X(PLACE, rate)                                          \
  X(PLACE, wrench) X(PLACE, power) X(PLACE, each) X(NUMBER, last_angle) X(NUMBER, last_rate)
// clang-format on

QC_RECORD(wing, QC_WING_FIELDS);
QC_RECORD(wing_mount, QC_WING_MOUNT_FIELDS);
typedef qc_wing_mount qc_field_WING_MOUNT;
QC_RECORD(wings, QC_WINGS_FIELDS);

enum { LEFT_WING, RIGHT_WING, WING_COUNT };

// One wing's stroke plane, and how that moves through the air.
typedef struct {
  vec3 hinge, outward, forward, up;
  vec3 airspeed, body_rates;  // the airspeed is the hinge's
  double strength;            // 1 with no fault
} qc_stroke_plane;

typedef struct {
  vec3 force, moment;    // the moment is about the hinge
  vec3 center;           // of pressure, from the hinge
  vec3 span, chord;      // unit vectors, to the tip and to the trailing edge
  double stroke_torque;  // the air's, in the sense of the stroke angle
} qc_wing_load;

QC_INLINE qc_stroke_plane still_stroke_plane(const qc_wing *wing, int side) {
  const double sign = side == LEFT_WING ? 1 : -1;
  const vec3 hinge = {wing->hinge.x, sign * wing->hinge.y, wing->hinge.z};
  return (qc_stroke_plane){hinge, {0, sign, 0}, {1, 0, 0}, {0, 0, 1}, {0, 0, 0}, {0, 0, 0}, 1};
}

QC_FUNCTION qc_stroke_plane stroke_plane_of(const qc_wing_mount *mount, const qc_moment *now,
                                            int side) {
  const double *memory = now->memory, *x = memory + mount->state;
  qc_stroke_plane plane = still_stroke_plane((const qc_wing *)(memory + mount->wing), side);
  for (qc_i64 k = 0; k < mount->tilt_count; k++) {
    const qc_tilt *tilt = (const qc_tilt *)(memory + mount->tilts) + k;
    if (!(tilt->parts >> side & 1)) continue;
    plane.outward = turned_about(tilt->about, memory[tilt->angle], plane.outward);
    plane.forward = turned_about(tilt->about, memory[tilt->angle], plane.forward);
    plane.up = turned_about(tilt->about, memory[tilt->angle], plane.up);
  }
  for (qc_i64 k = 0; k < mount->fault_count; k++) {
    const qc_fault *fault = (const qc_fault *)(memory + mount->faults) + k;
    if (fault->rotor == side && is_active(fault, now->step))
      plane.strength *= memory[fault->values];
  }
  const vec3 through_air = v3_sub(v3_load(x + VELOCITY), v3_load(memory + mount->wind));
  const vec3 arm = v3_sub(plane.hinge, v3_load(memory + mount->center));
  plane.body_rates = v3_load(x + BODY_RATES);
  plane.airspeed = v3_add(m3_apply_transposed(quat_matrix(quat_load(x + ATTITUDE)), through_air),
                          v3_cross(plane.body_rates, arm));
  return plane;
}

/* A strip of area S that meets the air at the speed U and the angle a feels rho U^2 S / 2 times
 *   C_L = C_L,max sin 2a,   C_D = C_D,min cos^2 a + C_D,max sin^2 a,
 * at 0.05 + 0.82 a / pi of its chord behind the edge that meets the air. These are Whitney and
 * Wood's (2010) curves for Dickinson, Lehmann and Sane's (1999) wing. Flow along the span does
 * nothing. Within, `ahead` is toward the leading edge and `normal` is square to the plate. */
QC_FUNCTION qc_wing_load wing_load(const qc_wing *wing, const qc_stroke_plane *plane, double angle,
                                   double rate) {
  const qc_phasor stroke = phasor_of_any(angle);
  const vec3 span =
      v3_add_scaled(v3_scale(plane->outward, stroke.cosine), plane->forward, stroke.sine);
  const vec3 sweep =
      v3_add_scaled(v3_scale(plane->forward, stroke.cosine), plane->outward, -stroke.sine);
  qc_phasor pitch = phasor_of(real_abs(rate) > 1e-3 ? wing->angle_of_attack : QC_PI / 2);
  if (rate < 0) pitch.cosine = -pitch.cosine;
  const vec3 ahead = v3_add_scaled(v3_scale(sweep, pitch.cosine), plane->up, pitch.sine);
  const vec3 normal = v3_add_scaled(v3_scale(plane->up, pitch.cosine), sweep, -pitch.sine);
  const vec3 per_radius = v3_add_scaled(v3_cross(plane->body_rates, span), sweep, rate);

  const double *chords = (const double *)(wing + 1), width = wing->length / (double)wing->strips;
  qc_wing_load load = {.span = span, .chord = v3_scale(ahead, -1)};
  double weights = 0;
  for (qc_i64 i = 0; i < wing->strips; i++) {
    const double radius = ((double)i + 0.5) * width;
    const vec3 velocity = v3_add_scaled(plane->airspeed, per_radius, radius);
    const double u = v3_dot(velocity, ahead), w = v3_dot(velocity, normal);
    const double speed = at_least(real_sqrt(u * u + w * w), 1e-30);
    const double scale = 0.5 * plane->strength * wing->air_density * chords[i] * width / speed;
    const double lift = -2 * wing->lift_coefficient * u * w * scale;  // each over the speed
    const double drag = (wing->least_drag * u * u + wing->most_drag * w * w) * scale;
    const vec3 force =
        v3_add_scaled(v3_scale(ahead, -lift * w - drag * u), normal, lift * u - drag * w);

    const double behind = 0.05 + 0.82 / QC_PI * arc_tangent(real_abs(w), real_abs(u));
    const double from_leading_edge = chords[i] * (u < 0 ? 1 - behind : behind);
    const vec3 point = v3_add_scaled(v3_scale(span, radius), ahead, -from_leading_edge);
    const double weight = v3_length(force) + 1e-60;  // with no force, the strips count alike
    load.force = v3_add(load.force, force);
    load.moment = v3_add(load.moment, v3_cross(point, force));
    load.stroke_torque += radius * v3_dot(force, sweep);
    load.center = v3_add_scaled(load.center, point, weight);
    weights += weight;
  }
  load.center = v3_scale(load.center, 1 / weights);
  return load;
}

// A drive that has failed leaves its last rate published, and its wings stand still.
QC_FUNCTION void run_wings(qc_wings *wings, const qc_moment *now) {
  double *memory = now->memory;
  const qc_wing *wing = (const qc_wing *)(memory + wings->mount.wing);
  const double angle = memory[wings->angle], given = memory[wings->rate];
  const int is_jammed =
      now->step > 0 &&
      real_abs(angle - wings->last_angle) + real_abs(given - wings->last_rate) <= 0;
  const double rate = is_jammed ? 0 : given;
  wings->last_angle = angle;
  wings->last_rate = given;
  vec3 force = v3_zero(), torque = v3_zero();
  memory[wings->power] = 0;
  for (int side = 0; side < WING_COUNT; side++) {
    const qc_stroke_plane plane = stroke_plane_of(&wings->mount, now, side);
    const qc_wing_load load = wing_load(wing, &plane, angle, rate);
    const vec3 arm = v3_sub(plane.hinge, v3_load(memory + wings->mount.center));
    force = v3_add(force, load.force);
    torque = v3_add(torque, v3_add(load.moment, v3_cross(arm, load.force)));
    memory[wings->power] -= load.stroke_torque * rate;

    const vec3 published[4] = {load.force, v3_add(plane.hinge, load.center), load.span, load.chord};
    for (int k = 0; k < 4; k++) v3_store(memory + wings->each + 12 * side + 3 * k, published[k]);
  }
  v3_store(memory + wings->wrench, force);
  v3_store(memory + wings->wrench + 3, torque);
}

/* Write the left wing's force, its moment about the hinge, and the power that it takes: means over
 * a sinusoidal stroke at `pace` rad/s, where `motion` is the hinge's airspeed and the body rates.
 */
QC_FUNCTION void mean_wing_load(const qc_wing *wing, double amplitude, double pace,
                                const double *motion, double *means) {
  enum { PHASES = 64 };
  qc_stroke_plane plane = still_stroke_plane(wing, LEFT_WING);
  plane.airspeed = v3_load(motion);
  plane.body_rates = v3_load(motion + 3);
  vec3 force = v3_zero(), moment = v3_zero();
  means[6] = 0;
  for (int k = 0; k < PHASES; k++) {
    const qc_phasor at = phasor_of_any(2 * QC_PI * (k + 0.5) / PHASES);
    const double rate = amplitude * pace * at.cosine;
    const qc_wing_load load = wing_load(wing, &plane, amplitude * at.sine, rate);
    force = v3_add_scaled(force, load.force, 1.0 / PHASES);
    moment = v3_add_scaled(moment, load.moment, 1.0 / PHASES);
    means[6] -= load.stroke_torque * rate / PHASES;
  }
  v3_store(means, force);
  v3_store(means + 3, moment);
}

#endif
