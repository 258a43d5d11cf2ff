/* From a collective thrust and body rates to rotor speeds. It also runs on SIMD lanes.
 *
 *   W' = p (wanted - W) + integral + d/dt (feedforward wanted - d W),   torque = J W'
 *
 * W is the filtered gyro. The integral sums W's lag behind the response that is expected of the
 * loop, and not behind the setpoint, so that a quick move leaves nothing in it to overshoot with.
 */
#ifndef QC_CONTROL_RATE_LOOP_H
#define QC_CONTROL_RATE_LOOP_H

#include "../physics/commands.h"
#include "../world/world.h"
#include "gains.h"

// Laid out as a flat array of `real`.
typedef struct QC_MAY_ALIAS {
  vec3 smoothed, notch[2], lagging, expected, integral;
} qc_rate_loop;

// What the battery, and any failure, let the rotors do.
typedef struct {
  real tops[QC_MAX_ROTORS];  // shares of max_thrust
  real per_thrust;           // 1 / the share of thrust that is left
  real per_voltage;          // 1 / the share of the nominal voltage
  real yaw_per_thrust;  // m: the torque that comes with the collective, once a rotor has failed
} qc_supply;

/* `voltage` is a share of the nominal one, and `scale` the simple battery's share of thrust. */
QC_INLINE void find_supply(qc_shape shape, const qc_effect_constants *e, const qc_rate_gains *g,
                           real voltage, real scale, qc_supply *supply) {
  const mask compensates = g->compensation > REAL(0);
  const real assumed = choose(compensates, voltage, REAL(1));
  supply->per_thrust = choose(compensates, REAL(1) / scale, REAL(1));
  supply->yaw_per_thrust = REAL(0);
  supply->per_voltage = REAL(1) / assumed;
  for (int i = 0; i < shape.rotors; i++) {
    supply->tops[i] = share_at_speed(&e->rotors[i], speed_at_drive(&e->rotors[i], assumed));
  }
}

/* As if the gyro had always read `gyro`, and that had been wanted. */
QC_INLINE qc_rate_loop settled_rate_loop(const qc_rate_gains *g, vec3 gyro) {
  const vec3 blocked = v3_scale(gyro, -g->notch.x);
  const qc_rate_loop loop = {
      gyro, {blocked, blocked}, v3_mul(v3_sub(g->feedforward, g->d), gyro), gyro, v3_zero()};
  return loop;
}

// A low-pass, less its own band-pass (in transposed direct form), so that rounded coefficients
// still pass a steady rate whole.
QC_INLINE vec3 filter_gyro(const qc_rate_gains *g, qc_rate_loop *loop, vec3 gyro) {
  const vec3 smoothed = loop->smoothed = v3_toward(loop->smoothed, gyro, g->gyro_pull);
  const vec3 fed = v3_scale(smoothed, g->notch.x), band = v3_add(fed, loop->notch[0]);
  loop->notch[0] = v3_sub(loop->notch[1], v3_scale(band, g->notch.y));
  loop->notch[1] = v3_sub(v3_scale(band, -g->notch.z), fed);
  return v3_sub(smoothed, band);
}

// While the mixer gives an axis up, its integral holds, and nothing more is expected of it.
QC_INLINE void integrate_axis(mask is_saturated, real rate, real wanted, real pull, real gain,
                              real limit, real *expected, real *integral) {
  const real lag = choose(is_saturated, REAL(0), *expected - rate), from = rate + lag;
  const real sum = *integral + gain * lag;
  *integral = choose(real_abs(sum) <= limit, sum, *integral);
  *expected = from + pull * (wanted - from);
}

/* Write the rotor speeds, and return the collective thrust that they give [N].
 * Requires finite values, and rates within some thousands of rad/s. */
QC_INLINE real run_rate_loop(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                             const qc_rate_gains *g, const qc_supply *supply, mask air_mode,
                             qc_rate_loop *QC_RESTRICT loop, vec3 gyro, vec3 wanted, real thrust,
                             real *QC_RESTRICT speeds) {
  const vec3 rates = filter_gyro(g, loop, gyro);
  const vec3 change =
      v3_sub(v3_sub(v3_mul(g->feedforward, wanted), v3_mul(g->d, rates)), loop->lagging);
  loop->lagging = v3_add_scaled(loop->lagging, change, g->slope_pull);
  const vec3 proportional = v3_mul(g->p, v3_sub(wanted, rates));
  const vec3 acceleration =
      v3_add_scaled(v3_add(proportional, loop->integral), change, g->slope_gain);

  real wrench[WRENCH_SIZE];
  wrench[THRUST] = thrust * supply->per_thrust;
  v3_store(wrench + ROLL, m3_apply(g->inertia, v3_scale(acceleration, supply->per_thrust)));
  wrench[YAW] = wrench[YAW] - supply->yaw_per_thrust * wrench[THRUST];
  const qc_mix mixed = mix_within(shape, m, e, supply->tops, air_mode, wrench, speeds);
  for (int i = 0; i < shape.rotors; i++) {
    speeds[i] = at_least(speeds[i], g->idle * m->rotors[i].max_speed);
  }

#define QC_INTEGRATE(axis, AXIS)                                                              \
  integrate_axis(mixed.gave_up[AXIS], rates.axis, wanted.axis, g->relax_pull.axis, g->i.axis, \
                 g->integral_limit.axis, &loop->expected.axis, &loop->integral.axis)
  QC_INTEGRATE(x, ROLL);
  QC_INTEGRATE(y, PITCH);
  QC_INTEGRATE(z, YAW);
  return mixed.achieved[THRUST] / supply->per_thrust;
}

QC_INLINE void throttles_for(qc_shape shape, const qc_effect_constants *e, const qc_supply *supply,
                             const real *speeds, real *throttles) {
  for (int i = 0; i < shape.rotors; i++) {
    throttles[i] =
        at_most(drive_for_speed(&e->rotors[i], speeds[i]) * supply->per_voltage, REAL(1));
  }
}

// A loop in a batch, which starts afresh wherever `has_run` is 0.
typedef struct QC_MAY_ALIAS {
  qc_rate_loop loop;
  real has_run;
} qc_onboard_loop;

/* Whether the ground or a box carries the vehicle. The stop holds its centre on the surface. With
 * impulses it stands within its reach of one, still, on less thrust than its weight. */
QC_INLINE mask is_resting(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                          const qc_world *world, const real *x) {
  const vec3 position = v3_load(x + POSITION);
  const real reach = has(shape, QC_IMPULSE) ? e->reach : REAL(0);
  mask is_near = position.z - reach <= m->ground_z;
  if (has(shape, QC_WORLD)) {
    BOXES_NEAR(near, world, box, position, position, reach);
    for (int k = 0; k < near.count; k++) {
      const qc_box *box = world->boxes + nearby_number(&near, k);
      is_near = is_near | (is_in_line_with(box, position, reach) & (position.z >= box_top(box)) &
                           (position.z - reach <= box_top(box)));
    }
  }
  if (!has(shape, QC_IMPULSE) || !mask_any(is_near)) return is_near;
  real thrust = REAL(0);
  for (int i = 0; i < shape.rotors; i++) {
    thrust = thrust + propeller_thrust(shape, m, e, i, x[ROTOR_SPEEDS + i]);
  }
  return is_near & (real_abs(x[VELOCITY + 2]) < REAL(0.1)) & (thrust < REAL(0.9) * m->gravity);
}

/* The supply in the true state `x`. It changes only with a pack or a sagging battery. */
QC_FUNCTION void supply_in_state(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                 const qc_rate_gains *g, const real *x, const real *wind,
                                 qc_supply *supply) {
  assume_possible(shape);
  find_supply(shape, e, g, supply_voltage(shape, m, e, x, wind), thrust_scale(shape, m, x), supply);
}

/* The rate loop on the true state `x`. `command` is the thrust and the body rates. */
QC_FUNCTION void speeds_for_rates(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                  const qc_world *world, const qc_rate_gains *g,
                                  const qc_supply *supply, qc_onboard_loop *onboard, const real *x,
                                  const real *command, real *speeds) {
  assume_possible(shape);
  const vec3 gyro = v3_load(x + BODY_RATES);
  const mask is_new = onboard->has_run <= REAL(0);
  if (mask_any(is_new)) {
    const qc_rate_loop fresh = settled_rate_loop(g, gyro);
    real *values = (real *)&onboard->loop;
    for (unsigned i = 0; i < sizeof fresh / sizeof(real); i++) {
      values[i] = choose(is_new, ((const real *)&fresh)[i], values[i]);
    }
    onboard->has_run = REAL(1);
  }
  real asked[WRENCH_SIZE];
  for (int k = 0; k < WRENCH_SIZE; k++) asked[k] = clamp(command[k], REAL(-1e6), REAL(1e6));

  // On the ground the body cannot turn, so air mode would only wind the loop up into a take-off.
  const mask is_aloft = mask_not(is_resting(shape, m, e, world, x));
  onboard->loop.integral = v3_choose(is_aloft, onboard->loop.integral, v3_zero());
  run_rate_loop(shape, m, e, g, supply, is_aloft & (g->air_mode > REAL(0)), &onboard->loop, gyro,
                v3_load(asked + ROLL), asked[THRUST], speeds);
}

#endif
