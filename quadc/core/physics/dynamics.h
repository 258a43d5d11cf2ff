/* The equations of motion: x' = f(x, drive). */
#ifndef QC_PHYSICS_DYNAMICS_H
#define QC_PHYSICS_DYNAMICS_H

#include "../math/quaternion.h"
#include "rotors.h"

// R. Without QC_SIDEWAYS its first two columns are left as zeros, so that its last row is not the
// way up. `to_body` and `to_world` then skip those columns.
QC_INLINE mat3 body_rotation(qc_shape shape, quat attitude) {
  return has(shape, QC_SIDEWAYS) ? quat_matrix(attitude) : m3_of_column_z(quat_z_axis(attitude));
}

QC_INLINE vec3 to_body(qc_shape shape, mat3 rotation, vec3 v) {
  return has(shape, QC_SIDEWAYS) ? m3_apply_transposed(rotation, v)
                                 : v3_upright(v3_dot(m3_column_z(rotation), v));
}

QC_INLINE vec3 to_world(qc_shape shape, mat3 rotation, vec3 v) {
  return has(shape, QC_SIDEWAYS) ? m3_apply(rotation, v) : v3_scale(m3_column_z(rotation), v.z);
}

// force - (drag_excess + drag_quadratic |a|) a, by component
QC_INLINE vec3 less_body_drag(qc_shape shape, const qc_model *m, vec3 force, vec3 airspeed) {
  const int has_excess = !has(shape, QC_NO_EXCESS_DRAG);
  if (!has_excess && !has(shape, QC_QUADRATIC_DRAG)) return force;
  if (!has(shape, QC_SIDEWAYS)) return v3_upright(force.z - m->drag_excess.z * airspeed.z);
  vec3 coefficient = m->drag_excess;
  if (has(shape, QC_QUADRATIC_DRAG)) {
    const vec3 growing = v3_mul(m->drag_quadratic, v3_abs(airspeed));
    coefficient = has_excess ? v3_add(coefficient, growing) : growing;
  }
  return v3_sub(force, v3_mul(coefficient, airspeed));
}

// v' = R F / m - drag_least (v - wind) - g z. Drag that is alike on all axes needs no rotation.
// With an anchor, F is the departure from it, and the result lacks its `climb`.
QC_INLINE vec3 linear_acceleration(qc_shape shape, const qc_model *m, const qc_anchor *anchor,
                                   quat q, mat3 rotation, vec3 force, vec3 through_air) {
  vec3 world = to_world(shape, rotation, force);
  if (anchor) {
    const real dip = q.x * (q.x + q.x) + q.y * (q.y + q.y);  // 1 - R_zz
    world = v3_add_scaled(world, v3(rotation.x.z, rotation.y.z, -dip), anchor->force.z);
  }
  world.z = anchor ? world.z + anchor->climb_rest : world.z - m->gravity;
  if (!has(shape, QC_DRAG) || has(shape, QC_NO_LEAST_DRAG)) return world;
  return v3_sub(world, v3_scale(through_air, m->drag_least));
}

// Euler's equation, J W' = moment - W x J W, with the last term multiplied out.
QC_INLINE vec3 angular_acceleration(qc_shape shape, const qc_model *m, vec3 rates, vec3 moment) {
  const vec3 products = v3(rates.y * rates.z, rates.z * rates.x, rates.x * rates.y);
  if (!has(shape, QC_FULL_INERTIA)) {
    return v3_add(v3_mul(m3_diagonal(m->inverse_inertia), moment),
                  v3_mul(m3_diagonal(m->gyro_products), products));
  }
  const vec3 gyroscopic =
      v3_add(m3_apply(m->gyro_products, products), m3_apply(m->gyro_squares, v3_mul(rates, rates)));
  return v3_add(m3_apply(m->inverse_inertia, moment), gyroscopic);
}

QC_INLINE qc_wrench external_wrench(mat3 rotation, const real *air) {
  qc_wrench wrench = {m3_apply_transposed(rotation, v3_load(air + WORLD_PUSH)),
                      m3_apply_transposed(rotation, v3_load(air + WORLD_PUSH + 3))};
  const qc_wrench with_body = {v3_load(air + BODY_PUSH), v3_load(air + BODY_PUSH + 3)};
  add_wrench(&wrench, with_body);
  return wrench;
}

/* Write the rate of change of the state vector `x`. The rotors' entries are left unwritten. */
QC_INLINE void dynamics(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                        const real *air, const real *x, const qc_drive *drive,
                        real *QC_RESTRICT rate) {
  const vec3 velocity = v3_load(x + VELOCITY);
  const quat attitude = quat_load(x + ATTITUDE);
  const vec3 body_rates = v3_load(x + BODY_RATES);
  const mat3 rotation = body_rotation(shape, attitude);
  const int feels_wind = has(shape, QC_WIND) && has(shape, QC_DRAG | QC_HUB_AIR | QC_ADVANCE);
  const vec3 through_air = feels_wind ? v3_sub(velocity, v3_load(air + WIND)) : velocity;

  real room[QC_MAX_ROTORS];
  const real *advance = has(shape, QC_ADVANCE) ? room : 0;
  if (advance) find_advance(shape, m, e, x, to_body(shape, rotation, through_air), room);

  rate[energy_index(shape)] =
      has(shape, QC_BATTERY) ? energy_rate(shape, m, e, x, advance) : REAL(0);

  const qc_anchor *anchor = has(shape, QC_COMPENSATED) ? drive->anchor : 0;
  QC_ASSUME(anchor || !has(shape, QC_COMPENSATED));
  qc_wrench wrench = total_thrust_wrench(shape, m, e, anchor, air, x, advance, rotation.z);
  if (has(shape, QC_DRAG | QC_HUB_AIR)) {
    const vec3 airspeed = to_body(shape, rotation, through_air);
    if (has(shape, QC_DRAG)) wrench.force = less_body_drag(shape, m, wrench.force, airspeed);
    if (has(shape, QC_HUB_AIR))
      add_wrench(&wrench, total_hub_air(shape, m, e, x, airspeed, advance));
  }
  if (has(shape, QC_ROTOR_INERTIA)) {
    wrench.moment = v3_sub(wrench.moment, rotor_momentum_rate(shape, m, e, x, drive));
  }
  if (has(shape, QC_PUSHED)) add_wrench(&wrench, external_wrench(rotation, air));

  v3_store(rate + BODY_RATES, angular_acceleration(shape, m, body_rates, wrench.moment));
  quat_store(rate + ATTITUDE, quat_rate(attitude, body_rates));
  v3_store(rate + VELOCITY,
           linear_acceleration(shape, m, anchor, attitude, rotation, wrench.force, through_air));
  v3_store(rate + POSITION, velocity);
}

typedef void qc_dynamics(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                         const real *air, const real *x, const qc_drive *drive, real *rate);

#ifndef QC_ANY_SHAPE
#define QC_ANY_SHAPE QC_OUT_OF_LINE
#endif

// The one copy that serves every shape known only at run time.
QC_ANY_SHAPE void any_dynamics(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                               const real *air, const real *x, const qc_drive *drive, real *rate) {
  assume_possible(shape);
  dynamics(shape, m, e, air, x, drive, rate);
}

/* Write x' under `command` [one speed a rotor]. The ground plays no part.
 *
 * Requires a valid model. `x` need only be finite, and must not overlap `rate`. */
QC_INLINE void derivative(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                          const real *air, const real *x, const real *command, real *rate) {
  qc_drive drive;
  qc_anchor anchor;
  assume_possible(shape);
  set_drive(shape, m, e, x, command, &drive);
  if (has(shape, QC_COMPENSATED)) find_anchor(shape, m, e, x, &anchor);
  drive.anchor = has(shape, QC_COMPENSATED) ? &anchor : 0;
  any_dynamics(shape, m, e, air, x, &drive, rate);
  if (has(shape, QC_COMPENSATED)) rate[CLIMB] = rate[CLIMB] + anchor.climb;
  for (int i = 0; i < shape.rotors; i++) {
    rate[ROTOR_SPEEDS + i] = rotor_acceleration(shape, m, &drive, i, x);
  }
}

#endif
