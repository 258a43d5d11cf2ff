/* One tick of the flight stack: estimate, decide, follow, and drive the motors. */
#ifndef QC_CONTROL_STACK_H
#define QC_CONTROL_STACK_H

#include "guidance.h"

typedef struct QC_MAY_ALIAS {
  int state;
  int refusal;      // of this tick's request
  unsigned faults;  // as in qc_stack
  int is_settled;   // it has done what it was asked; or, disarmed, it can be armed
  QC_STACK_OUTPUTS(QC_NUMBERS_FIELD)
  real throttles[QC_MAX_ROTORS];
} qc_output;

/* For a stack that is switched on in flight: it will hold the place where it finds itself. */
QC_FUNCTION void start_in_flight(const qc_gains *g, qc_stack *s) {
  s->state = STATE_HOVER;
  s->is_airborne = s->awaits_estimate = 1;
  s->modelled_thrust = g->gravity;
}

// Returns whether the reading is possible.
QC_INLINE int read_battery(const qc_design *d, qc_stack *s, const real *battery) {
  const real drop = d->e->volts > REAL(0) ? REAL(1) - battery[0] * d->e->per_volt : REAL(0);
  if (!(real_abs(drop) < REAL(0.75))) return 0;
  const real pull = s->health.seen & FROM_BATTERY ? d->g->battery_pull : REAL(1);
  s->voltage_drop = s->voltage_drop + pull * (drop - s->voltage_drop);
  s->spent = clamp(REAL(1) - battery[1], REAL(0), REAL(1));
  return 1;
}

QC_FUNCTION void read_inputs(const qc_design *d, qc_stack *s, const qc_input *in) {
  unsigned fresh = plausible_sources(in);
  if (fresh & FROM_BATTERY && !read_battery(d, s, in->battery)) fresh &= ~(unsigned)FROM_BATTERY;
  for (int i = 0; fresh & FROM_STICKS && i < 4; i++) s->sticks[i] = in->sticks[i];
  const unsigned used =
      estimate(d->g, d->times, &s->health, &s->estimator, in, fresh, s->is_airborne);
  update_health(d->times, &s->health, used);

  if (s->awaits_estimate && s->estimator.is_aligned) {
    take_over(s);
    s->loop = settled_rate_loop(&d->g->loop, s->estimator.rates);
    s->awaits_estimate = 0;
  }
}

/* What the accelerometer feels beyond the modelled thrust is drag, wind or a changed mass. The
 * position loop takes it off, and so needs no integral. Until a take-off has left the ground, the
 * ground's push is kept out of it. */
QC_FUNCTION void learn_disturbance(const qc_design *d, qc_stack *s) {
  const qc_gains *g = d->g;
  const vec3 thrust = v3_scale(m3_column_z(s->estimator.rotation), s->modelled_thrust);
  const vec3 unexplained = v3_within(v3_sub(s->estimator.force, thrust), REAL(2) * g->gravity);
  s->disturbance = v3_toward(s->disturbance, unexplained, g->disturbance_pull);
  const int is_leaving = s->state == STATE_TAKE_OFF || s->state == STATE_POSITION_HOLD;
  if (is_leaving && s->state_ticks < d->times->alignment &&
      wanted(&s->reference, SPEED).z >= REAL(0)) {
    s->disturbance.z = at_most(s->disturbance.z, REAL(0));
  }
}

QC_OUT_OF_LINE void read_supply(const qc_design *d, const qc_stack *s, qc_supply *supply) {
  const real voltage = REAL(1) - s->voltage_drop, scale = REAL(1) - d->m->sag * s->spent;
  find_supply(shape_in(d), d->e, &d->g->loop, voltage, scale, supply);
}

/* The rate loop, from the gyro to the throttles. Returns the thrust that they give [N]. */
QC_OUT_OF_LINE real drive_motors(const qc_design *d, qc_rate_loop *QC_RESTRICT loop,
                                 const qc_supply *supply, const real *gyro, const real *asked,
                                 int may_lift, real *QC_RESTRICT throttles) {
  real speeds[QC_MAX_ROTORS];
  const qc_rate_gains *g = &d->g->loop;
  const real thrust =
      run_rate_loop(shape_in(d), d->m, d->e, g, supply, may_lift && g->air_mode > REAL(0), loop,
                    v3_load(gyro), v3_load(asked + ROLL), asked[THRUST], speeds);
  throttles_for(shape_in(d), d->e, supply, speeds, throttles);
  return thrust;
}

QC_FUNCTION int is_settled(const qc_stack *s) {
  if (s->state == STATE_DISARMED) return refusal_to_arm(s) == ACCEPTED;
  if (s->state == STATE_HOVER) return v3_length(wanted(&s->reference, SPEED)) < REAL(0.01);
  return s->state == STATE_ARMED || s->state == STATE_EMERGENCY_STOP || is_piloted(s->state);
}

QC_FUNCTION void report(const qc_gains *g, const qc_stack *s, const qc_demand *demand,
                        qc_output *out) {
  const qc_estimator *est = &s->estimator;
  out->state = s->state;
  out->faults = s->faults;
  out->is_settled = is_settled(s);
  v3_store(out->estimate_position, est->position.value);
  v3_store(out->estimate_velocity, est->velocity.value);
  quat_store(out->estimate_attitude, quat_load(est->attitude));
  v3_store(out->estimate_body_rates, est->rates);
  v3_store(out->estimate_gyro_bias, est->gyro_bias.value);
  v3_store(out->setpoint_position, wanted(&s->reference, PLACE));
  v3_store(out->setpoint_velocity, wanted(&s->reference, SPEED));
  quat_store(out->setpoint_attitude, demand->attitude);
  v3_store(out->setpoint_body_rates, demand->rates);
  out->setpoint_thrust[0] = demand->thrust * g->mass;
}

/* Run one tick. `path` may be null, and must stay the same while it is tracked.
 * Whatever the inputs, each throttle is within 0 and 1. */
QC_FUNCTION void tick_stack(const qc_design *d, qc_stack *s, const qc_input *in,
                            const qc_path *path, qc_output *out) {
  const qc_gains *g = d->g;
  read_inputs(d, s, in);
  out->refusal = in->request < 0 ? ACCEPTED : take_request(g, s, in->request, in->climb[0], path);
  watch_sources(s);
  s->state_ticks = counted_on(s->state_ticks);

  if (s->state == STATE_POSITION_HOLD && !s->is_airborne) {
    enter(s, STATE_POSITION_HOLD);
    s->is_airborne = stick_velocity(g, s->sticks, REAL(0)).z > REAL(0);
  }
  const int is_guided = s->is_airborne && !s->awaits_estimate && !is_manual(s->state);
  if (is_guided && !knows_position(healthy_sources(&s->health)) && s->state != STATE_FAILSAFE &&
      s->state_ticks > d->times->sensor_timeout) {
    s->faults |= FROM_POSITION & ~s->health.seen;
    enter(s, STATE_FAILSAFE);
  }
  qc_supply supply;
  read_supply(d, s, &supply);
  const real most = thrust_limit(d, &supply);
  if (is_guided) move_reference(d, s, path, most);

  qc_demand demand = {quat_load(s->estimator.attitude), s->estimator.rates, REAL(0)};
  if (is_manual(s->state)) {
    demand = manual_demand(d, s);
  } else if (s->awaits_estimate) {
    demand.thrust = g->gravity;
  } else if (s->is_airborne) {
    demand = guided_demand(d, s, most);
  } else {
    take_over(s);
  }

  // On the ground the body cannot turn, so the loop must not wind up, nor air mode lift it again.
  if (s->is_airborne) {
    learn_disturbance(d, s);
  } else {
    s->disturbance = v3_zero();
  }
  const int is_free = s->is_airborne && s->touching_ticks == 0;
  const int may_touch = is_told_to_sink(s) && s->estimator.rotation.z.z > REAL(0.9);
  if (!is_free) s->loop.integral = v3_zero();
  const vec3 rates = s->estimator.rates;
  const real gyro[3] = {rates.x, rates.y, rates.z};
  const real asked[WRENCH_SIZE] = {demand.thrust * g->mass, demand.rates.x, demand.rates.y,
                                   demand.rates.z};
  const real thrust =
      drive_motors(d, &s->loop, &supply, gyro, asked, is_free && !may_touch, out->throttles);
  s->modelled_thrust = s->modelled_thrust + g->motor_pull * (thrust / g->mass - s->modelled_thrust);

  if (is_powered(s->state) && !all_within_of_zero(out->throttles, shape_in(d).rotors, REAL(1))) {
    enter(s, STATE_EMERGENCY_STOP);  // the type overflowed
  }
  for (int i = 0; !is_powered(s->state) && i < shape_in(d).rotors; i++) out->throttles[i] = REAL(0);
  report(g, s, &demand, out);
}

#endif
