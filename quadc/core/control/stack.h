/* One tick of the flight stack: estimate, decide, follow, and drive the motors. */
#ifndef QC_CONTROL_STACK_H
#define QC_CONTROL_STACK_H

#include "law/slot.h"
#include "parts/calls.h"

#define QC_STATUS_FIELD(type, name, meaning) type name;

typedef struct QC_MAY_ALIAS {
  QC_STACK_STATUS(QC_STATUS_FIELD)
  QC_STACK_OUTPUTS(QC_NUMBERS_FIELD)
  real throttles[QC_MAX_ROTORS];
} qc_output;

/* For a stack that is switched on in flight: it will hold the place where it finds itself. */
QC_FUNCTION void start_in_flight(const qc_design *d, qc_stack *s) {
  s->state = STATE_HOVER;
  s->is_airborne = s->awaits_estimate = 1;
  s->modelled_thrust = d->g->gravity;
  for (int i = 0; i < shape_in(d).rotors; i++) s->rotors.speeds[i] = d->m->rotors[i].hover_speed;
}

// Returns whether the reading is possible. No pack jumps to a fifth over its nominal voltage.
QC_INLINE int read_battery(const qc_design *d, qc_stack *s, const real *battery) {
  const real drop = d->e->volts > REAL(0) ? REAL(1) - battery[0] * d->e->per_volt : REAL(0);
  const int has_read = (s->health.seen & FROM_BATTERY) != 0;
  if (!(real_abs(drop) < REAL(0.75))) return 0;
  if (has_read && drop < at_most(s->voltage_drop - REAL(0.1), REAL(-0.2))) return 0;
  const real pull = has_read ? d->g->battery_pull : REAL(1);
  s->voltage_drop = s->voltage_drop + pull * (drop - s->voltage_drop);
  s->spent = clamp(REAL(1) - battery[1], REAL(0), REAL(1));
  return 1;
}

QC_FUNCTION qc_expectation expectation_of(const qc_stack *s) {
  const int is_clear = s->is_airborne && !s->ground.is_leaving && !s->ground.touching_ticks;
  qc_expectation expected = {s->is_airborne, is_clear, is_among(s->state, IN_MANUAL),
                             v3_upright(s->modelled_thrust), v3_zero()};
  if (s->estimator.accel_age > 0 || s->health.ages[SOURCE_IMU] > 0) {
    const vec3 others = v3_add(s->disturbance, s->estimator.accel_bias.value);
    expected.accel = v3_add(expected.accel, m3_apply_transposed(s->estimator.rotation, others));
    expected.turning = v3_add(s->rotors.turning, s->rotors.residual);
  }
  return expected;
}

QC_FUNCTION void follow_estimators_origin(qc_stack *s) {
  const qc_metres before = s->reference.origin, origin = s->estimator.origin;
  if (!are_further_than(0, before, origin)) return;
  s->reference.origin = origin;
  measure_from_origin(&s->reference, before);
  s->slot.watch.last_wanted_place = place_from(origin, before, s->slot.watch.last_wanted_place);
}

QC_FUNCTION void read_inputs(const qc_design *d, qc_stack *s, const qc_input *in) {
  qc_estimator *est = &s->estimator;
  // A mixed stack's estimator judges its own readings.
  const unsigned elsewhere = is_mixed(d) ? in->fresh & FROM_SENSORS : 0;
  unsigned fresh = plausible_sources(in, in->fresh & ~elsewhere) | elsewhere;
  if (fresh & FROM_BATTERY && !read_battery(d, s, in->battery)) fresh &= ~(unsigned)FROM_BATTERY;
  for (int i = 0; fresh & FROM_STICKS && i < 4; i++) s->sticks[i] = in->sticks[i];
  for (int i = 0; fresh & FROM_SETPOINT && i < 10; i++) s->setpoint[i] = in->setpoint[i];
  if (fresh & FROM_SETPOINT) s->setpoint_metres = QC_METRES_IN(in->setpoint_metres);
  const qc_expectation expected = expectation_of(s);
  const vec3 false_bias =
      is_mixed(d) ? ask_estimator(d, s, fresh, &expected)
                  : run_estimator(d->g, d->times, &s->health, est, in, fresh, &expected);
  s->disturbance = v3_sub(s->disturbance, false_bias);
  follow_estimators_origin(s);
  if ((s->has_just_learnt = s->awaits_estimate && est->is_aligned)) {
    take_over(s);
    s->rotors.last_rates = est->rates;
    s->ground.force = m3_apply(est->rotation, est->accel);
    s->awaits_estimate = 0;
  }
}

/* A new mass may be one that has just changed, or one that the disturbance has already learnt. The
 * smaller disturbance tells which. */
QC_FUNCTION void take_up_mass(const qc_gains *g, qc_stack *s) {
  if (s->mass > REAL(0) && real_abs(s->mass - g->mass) > REAL(0)) {
    const real thrust = s->modelled_thrust * (s->mass / g->mass);
    const real relearnt = s->disturbance.z + (s->modelled_thrust - thrust);
    if (real_abs(relearnt) < real_abs(s->disturbance.z)) s->disturbance.z = relearnt;
    s->modelled_thrust = thrust;
  }
  s->mass = g->mass;
}

/* What the accelerometer feels beyond the modelled thrust is drag, wind or a changed mass. The
 * position loop takes it off, and so needs no integral. Until a take-off has left the ground, the
 * ground's push is kept out of it. */
QC_FUNCTION void learn_disturbance(const qc_gains *g, qc_stack *s) {
  const vec3 thrust = v3_scale(m3_column_z(s->estimator.rotation), s->modelled_thrust);
  const vec3 unexplained = v3_within(v3_sub(s->estimator.force, thrust), REAL(2) * g->gravity);
  s->disturbance = v3_toward(s->disturbance, unexplained, g->disturbance_pull);
  if (s->ground.is_leaving && !is_told_to_sink(g, s)) {
    const vec3 level = s->ground.free_ticks > 0 ? s->disturbance : v3_zero();
    s->disturbance = v3(level.x, level.y, at_most(s->disturbance.z, REAL(0)));
  }
}

/* On the ground the body cannot turn, so the loop must not wind up, nor air mode lift it again. A
 * pilot's quad is not watched: it has no rotor to spare, and its flight is the hardest to model. */
QC_FUNCTION void meet_demand(const qc_design *d, qc_stack *s, qc_supply *supply,
                             const qc_demand *demand, real *throttles) {
  const qc_gains *g = d->g;
  const qc_estimator *est = &s->estimator;
  const int is_free = s->is_airborne && s->ground.touching_ticks == 0;
  const int may_touch = is_told_to_sink(g, s) && est->rotation.z.z > REAL(0.9);
  const int may_lift =
      (is_free && !may_touch && g->loop.air_mode > REAL(0)) || is_probing(d->times, &s->ground);
  if (is_among(s->state, IN_MANUAL) && d->rotors <= 4) {
    s->rotors.suspect = s->rotors.flown_ticks = 0;
  } else if (is_free && !s->ground.is_leaving) {
    watch_rotors(shape_in(d), d->m, g, d->times, &s->rotors);
  }

  const int is_bypassed = law_bypasses_rate_loop(d, s);
  const qc_drive_switches how = {is_bypassed ? s->slot.kind : (int)LAW_RATES, may_lift,
                                 !is_free || (s->ground.is_leaving && s->ground.free_ticks == 0),
                                 s->has_just_learnt, s->rotors.suspect - 1};
  qc_drive_numbers given = {
      s->voltage_drop,
      s->spent,
      s->rotors.loss,
      {demand->thrust * g->mass, demand->rates.x, demand->rates.y, demand->rates.z}};
  for (int i = 0; is_bypassed && i < QC_LAW_VALUES; i++) given.asked[i] = s->slot.values[i];
  real speeds[QC_MAX_ROTORS];
  const real thrust = is_mixed(d)
                          ? ask_rate_loop(d, &how, &given, speeds, throttles)
                          : drive(d, &s->loop, supply, est->rates, &how, &given, speeds, throttles);
  s->modelled_thrust = s->modelled_thrust + g->motor_pull * (thrust / g->mass - s->modelled_thrust);
  model_rotors(shape_in(d), d->m, d->e, g, &s->rotors, speeds, supply->per_thrust, est->rates,
               est->accel.z);
}

QC_FUNCTION int is_settled(const qc_stack *s) {
  if (s->state == STATE_DISARMED) return refusal_to_arm(s) == ACCEPTED;
  if (s->state == STATE_HOVER) return v3_length(wanted(&s->reference, SPEED)) < REAL(0.01);
  return is_among(s->state, IN_ARMED | IN_EMERGENCY_STOP | IN_PILOTED | IN_OFFBOARD);
}

QC_FUNCTION void report(const qc_design *d, const qc_stack *s, const qc_demand *demand,
                        qc_output *out) {
  const qc_estimator *est = &s->estimator;
  out->state = s->state;
  out->faults = s->faults;
  out->is_settled = is_settled(s);
  out->cause = s->cause;
  out->distrusted = distrusted_sensors(d->times, &s->health, est);
  out->failed_rotor = s->rotors.has_failed ? s->rotors.suspect - 1 : -1;
  out->is_airborne = s->is_airborne;
  v3_store(out->estimate_position, est->position.value);
  v3_store(out->estimate_velocity, est->velocity.value);
  quat_store(out->estimate_attitude, quat_load(est->attitude));
  v3_store(out->estimate_body_rates, est->rates);
  v3_store(out->estimate_gyro_bias, est->gyro_bias.value);
  v3_store(out->setpoint_position, wanted(&s->reference, PLACE));
  v3_store(out->setpoint_velocity, wanted(&s->reference, SPEED));
  quat_store(out->setpoint_attitude, demand->attitude);
  v3_store(out->setpoint_body_rates, demand->rates);
  out->setpoint_thrust[0] = demand->thrust * d->g->mass;
}

/* Run one tick. The positions in `out` are from the estimator's origin. `path` may be null, and
 * must stay the same while it is tracked. The gains may differ from the last tick's, but for the
 * rate. Whatever the inputs, each throttle is within 0 and 1. */
QC_FUNCTION void tick_stack(const qc_design *d, qc_stack *s, const qc_input *in,
                            const qc_path *path, qc_output *out) {
  const qc_gains *g = d->g;
  take_up_mass(g, s);
  read_inputs(d, s, in);
  feel_ground(g, &s->ground, &s->estimator, s->modelled_thrust);
  out->refusal = in->request < 0 ? ACCEPTED : take_request(d, s, in->request, in->climb[0], path);
  supervise(d, s);
  s->ticks = counted_on(s->ticks);
  s->state_ticks = counted_on(s->state_ticks);

  if (!s->is_airborne) {
    take_over(s);
    if (is_among(s->state, IN_POSITION_HOLD | IN_OFFBOARD) && asked_climb(g, s) > REAL(0))
      lift_off(s);
  }
  qc_supply supply;
  read_supply(d, s->voltage_drop, s->spent, &supply);
  qc_demand demand = {quat_load(s->estimator.attitude), s->estimator.rates, REAL(0)};
  if (is_among(s->state, IN_MANUAL)) {
    demand = manual_demand(d, s);
  } else if (s->awaits_estimate) {
    demand.thrust = g->gravity;
  } else if (s->is_airborne) {
    const real most = thrust_limit(d, s, &supply);
    move_reference(d, s, path, most);
    demand = guided_demand(d, s, most);
  }
  if (has_law(d)) consult_law(d, s, path, &supply, &demand);
  if (!s->awaits_estimate) mind_the_ground(d, s, &demand);
  if (s->is_airborne) {
    learn_disturbance(g, s);
  } else {
    s->disturbance = v3_zero();
  }
  meet_demand(d, s, &supply, &demand, out->throttles);

  if (is_among(s->state, IN_POWERED) &&
      !all_within_of_zero(out->throttles, shape_in(d).rotors, REAL(1))) {
    fail_safe(s, CAUSE_OVERFLOW, STATE_EMERGENCY_STOP);
  }
  for (int i = 0; !is_among(s->state, IN_POWERED) && i < shape_in(d).rotors; i++) {
    out->throttles[i] = REAL(0);
  }
  report(d, s, &demand, out);
}

/* `tick_stack` for a mixed stack, whose numbers are those of `d->parts`. Their positions are in the
 * world. `out` has the status. */
QC_FUNCTION void tick_mixed_stack(const qc_design *d, qc_stack *s, unsigned fresh, int request,
                                  const qc_path *path, qc_output *out) {
  qc_input in = QC_ZEROED;
  in.fresh = fresh;
  in.request = request;
  read_floats(d->parts->inputs, QC_INPUT_AT(battery), QC_INPUT_COUNT, &in);
  tick_stack(d, s, &in, path, out);

  float *setpoint = d->parts->outputs + QC_ESTIMATE_OUTPUTS;
  float *throttles = to_floats((const char *)out + offsetof(qc_output, setpoint_position),
                               QC_OUTPUT_COUNT - QC_ESTIMATE_OUTPUTS, setpoint);
  for (int k = 0; k < 3; k++) setpoint[k] += (float)s->estimator.origin.at[k];
  for (int i = 0; !is_among(s->state, IN_POWERED) && i < shape_in(d).rotors; i++) throttles[i] = 0;
}

#endif
