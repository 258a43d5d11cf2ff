/* The stack's side of a control law: when it flies, what it is told, and when it is overruled. */
#ifndef QC_LAW_SLOT_H
#define QC_LAW_SLOT_H

#include "../preview.h"
#include "../supervision/landing.h"

// Taking off, landing and every failsafe are left to the cascade.
enum { IN_LAWFUL = IN_HOVER | IN_TRACKING | IN_POSITION_HOLD | IN_OFFBOARD };

typedef struct {
  qc_law_call call;
  const qc_design *d;
  const qc_stack *s;
  const qc_path *path;
} qc_law_context;

QC_FUNCTION law_point point_for_a_law(const qc_point *p) {
  const law_point point = {v3_load(p->at[PLACE]),
                           v3_load(p->at[SPEED]),
                           v3_load(p->at[ACCELERATION]),
                           v3_load(p->at[JERK]),
                           within_half_turn(p->at[PLACE][3]),
                           p->at[SPEED][3]};
  return point;
}

QC_OUT_OF_LINE void preview_for_law(const qc_law_call *call, qc_wire wired, qc_wire *result) {
  const qc_law_context *c = (const qc_law_context *)(const void *)call;
  const real asked = from_wire(wired),
             seconds = asked > REAL(0) ? at_most(asked, REAL(60)) : REAL(0);
  const int ticks = ticks_of(c->d->g, seconds + REAL(0.5) * c->d->g->dt) - 1;
  qc_reference r = c->s->reference;
  if (ticks > 0 && c->s->state == STATE_TRACKING) {
    skip_along(c->d->g, &r, c->path, ticks);
  } else if (ticks > 0) {
    carry_on(&r.now, seconds, c->s->state == STATE_OFFBOARD);
  }
  const law_point point = point_for_a_law(&r.now);
  send_numbers(&point, QC_NUMBERS_IN(law_point), result);
}

QC_FUNCTION void write_inputs(const qc_design *d, const qc_stack *s, const qc_supply *supply,
                              qc_wire *wire) {
  const qc_gains *g = d->g;
  const qc_estimator *est = &s->estimator;
  const real scale = REAL(1) / supply->per_thrust;
  qc_law_inputs in;
  in.dt = seconds_in(g, d->times->law_period);
  in.position = est->position.value;
  in.velocity = est->velocity.value;
  in.attitude = quat_load(est->attitude);
  in.rotation = est->rotation;
  in.body_rates = est->rates;
  in.disturbance = s->disturbance;
  in.angular_disturbance = s->slot.angular_disturbance;
  in.disturbance_bandwidth = g->disturbance_pull * g->rate;
  in.reference = point_for_a_law(&s->reference.now);
  in.mass = g->mass;
  in.gravity = g->gravity;
  in.inertia = g->loop.inertia;
  in.max_speed = g->position.z;
  in.acceleration = g->position.y;
  in.tilt_tangent = g->tilt_tangent;
  in.max_tilt_rate = g->tilt.z;
  in.max_yaw_rate = g->yaw.z;
  in.reach = thrust_limit(d, s, supply);
  for (int i = 0; i < shape_in(d).rotors; i++) {
    const qc_rotor_extras *own = &d->e->rotors[i];
    const law_rotor rotor = {scale * share_at_speed(own, s->rotors.speeds[i]),
                             scale * share_at_speed(own, g->loop.idle * d->m->rotors[i].max_speed),
                             scale * supply->tops[i], own->full_thrust, own->full_torque};
    in.rotors[i] = rotor;
  }
  const int unused = (QC_MAX_ROTORS - shape_in(d).rotors) * QC_NUMBERS_IN(law_rotor);
  send_numbers(&in, QC_NUMBERS_IN(qc_law_inputs) - unused, wire);
}

QC_INLINE int are_finite(const real *values, int count) {
  int all = 1;
  for (int i = 0; i < count; i++) all &= real_is_finite(values[i]);
  return all;
}

/* Give the law its turn. Returns why its command cannot be flown, or CAUSE_NONE. */
QC_OUT_OF_LINE int call_law(const qc_design *d, qc_stack *s, const qc_path *path,
                            const qc_supply *supply) {
  const qc_law *law = d->law;
  qc_slot *slot = &s->slot;
  qc_wire inputs[QC_NUMBERS_IN(qc_law_inputs)], values[QC_LAW_VALUES],
      signals[QC_MAX_LAW_SIGNALS + 1];
  write_inputs(d, s, supply, inputs);
  const qc_law_context context = {{inputs, s->estimator.origin.at, law->settings, law->tables,
                                   law->memory, values, signals, preview_for_law},
                                  d,
                                  s,
                                  path};
  const int kind = law->run(&context.call);
  if (kind == QC_LAW_OVERRAN) return CAUSE_LAW_MEMORY;
  if (kind == QC_LAW_IS_TOO_FAR) return CAUSE_LAW_TOO_FAR;
  slot->kind = kind;
  const int count = slot->kind == LAW_ROTOR_SHARES ? shape_in(d).rotors : (int)WRENCH_SIZE;
  receive_numbers(values, count, slot->values);
  receive_numbers(signals, law->signal_count, slot->signals + 1);
  return (unsigned)kind < LAW_KINDS && are_finite(slot->values, count) ? CAUSE_NONE
                                                                       : CAUSE_LAW_NOT_FINITE;
}

/* A pilot or a setpoint takes off and lands within its state, so there the first and the last
 * 30 cm are the cascade's. So is a rotor that has just weakened, if the law would bypass the mixer
 * that makes up for it. */
QC_FUNCTION int may_law_fly(const qc_design *d, const qc_stack *s) {
  const qc_slot *slot = &s->slot;
  if (slot->is_barred || !is_among(s->state, IN_LAWFUL) || !s->is_airborne) return 0;
  if (d->law->leads && s->state != STATE_HOVER) return 0;
  if (s->awaits_estimate || s->was_blind || s->ground.touching_ticks) return 0;
  if (slot->kind != LAW_RATES && s->rotors.loss > REAL(0.25) && !s->rotors.was_so_at_first)
    return 0;
  const int is_low = is_among(s->state, IN_POSITION_HOLD | IN_OFFBOARD) &&
                     real_abs(s->estimator.position.value.z - ground_level_of(s)) < REAL(0.3);
  if (slot->is_active) return !(is_low && is_told_to_sink(d->g, s));
  return !is_low && !s->ground.is_leaving && !is_too_tilted(d->g, &s->estimator) &&
         !is_tumbling(d->g, &s->estimator) && !is_spinning(d->g, &s->estimator);
}

QC_FUNCTION void engage_law(const qc_design *d, qc_stack *s) {
  s->slot.watch = fresh_law_watch(d->g, &s->reference, &s->estimator);
  s->slot.wait = 0;
  for (int i = 0; i < d->law->memory_bytes; i++) ((char *)d->law->memory)[i] = 0;
}

/* Why the law must give way, or CAUSE_NONE. */
QC_FUNCTION int cause_against_law(const qc_design *d, qc_stack *s, const qc_supply *supply) {
  const qc_estimator *est = &s->estimator;
  if (is_too_tilted(d->g, est)) return CAUSE_LAW_TILT;
  if (is_tumbling(d->g, est)) return CAUSE_LAW_TUMBLE;
  if (is_spinning(d->g, est)) return CAUSE_LAW_SPIN;
  const int leads = d->law->leads;
  const real asked = leads ? REAL(0) : wanted(&s->reference, SPEED).z;
  if ((leads || est->position.value.z < wanted(&s->reference, PLACE).z) &&
      is_falling_to(d->g, ground_level_of(s), asked, est, thrust_limit(d, s, supply))) {
    return CAUSE_LAW_FALL;
  }
  if (leads) return CAUSE_NONE;
  const int is_stuck = s->state == STATE_TRACKING && s->stuck_ticks > d->times->stuck / 2;
  return has_strayed(d->g, &s->slot.watch, &s->reference, s->state == STATE_OFFBOARD, est) ||
                 is_stuck
             ? CAUSE_LAW_STRAY
             : CAUSE_NONE;
}

/* The law's command as a demand. No request is so large that a narrow type overflows on it. */
QC_FUNCTION qc_demand demand_of_law(const qc_design *d, qc_stack *s) {
  real *values = s->slot.values;
  qc_demand demand = {quat_load(s->estimator.attitude), s->estimator.rates, REAL(0)};
  if (s->slot.kind == LAW_ROTOR_SHARES) {
    for (int i = 0; i < shape_in(d).rotors; i++) {
      values[i] = clamp(values[i], REAL(0), REAL(1));
      demand.thrust = demand.thrust + values[i] * d->e->rotors[i].full_thrust;
    }
  } else {
    for (int k = 0; k < WRENCH_SIZE; k++) {
      const real most = s->slot.kind == LAW_RATES && k != THRUST
                            ? REAL(100)
                            : largest_request(shape_in(d), d->e, k);
      values[k] = clamp(values[k], k == THRUST ? REAL(0) : -most, most);
    }
    demand.thrust = values[THRUST];
    if (s->slot.kind == LAW_RATES) {
      const vec3 limit = d->g->takeover_rate;
      demand.rates = v3(rate_clear_of(limit.x, values[ROLL]), rate_clear_of(limit.y, values[PITCH]),
                        rate_clear_of(limit.z, values[YAW]));
    }
  }
  demand.thrust = demand.thrust / d->g->mass;
  return demand;
}

/* Put the law's demand in place of the cascade's, if the law is to fly this tick. One that is
 * overruled flies no more until the stack is armed again. A route then ends in a hover. */
QC_FUNCTION void consult_law(const qc_design *d, qc_stack *s, const qc_path *path,
                             const qc_supply *supply, qc_demand *demand) {
  qc_slot *slot = &s->slot;
  const int is_free = s->is_airborne && !s->ground.is_leaving && !s->ground.touching_ticks;
  slot->angular_disturbance = v3_toward(
      slot->angular_disturbance, is_free ? s->rotors.residual : v3_zero(), d->g->disturbance_pull);

  const int was_active = slot->is_active;
  if ((slot->is_active = may_law_fly(d, s))) {
    if (!was_active) engage_law(d, s);
    if (d->law->leads) take_over(s);  // the reference follows, ready for the cascade
    int cause = cause_against_law(d, s, supply);
    if (!cause && --slot->wait <= 0) {
      slot->wait = d->times->law_period;
      cause = call_law(d, s, path, supply);
    }
    if (cause) {
      slot->is_active = !(slot->is_barred = 1);
      fail_safe(s, cause, s->state == STATE_TRACKING ? (int)STATE_HOVER : s->state);
    } else {
      *demand = demand_of_law(d, s);
    }
  }
  slot->signals[0] = slot->is_active ? REAL(1) : REAL(0);
  for (int i = 1; was_active && !slot->is_active && i <= d->law->signal_count; i++) {
    slot->signals[i] = REAL(0);
  }
}

QC_INLINE int law_bypasses_rate_loop(const qc_design *d, const qc_stack *s) {
  return has_law(d) && s->slot.is_active && s->slot.kind != LAW_RATES && s->is_airborne &&
         !s->ground.touching_ticks;
}

#endif
