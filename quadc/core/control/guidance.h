/* What each state of the flight stack wants: its reference, thrust and rates. */
#ifndef QC_CONTROL_GUIDANCE_H
#define QC_CONTROL_GUIDANCE_H

#include "supervisor.h"

// Ticks since any sensor gave the height.
QC_OUT_OF_LINE int height_age(const qc_health *health) {
  const unsigned sources = health->seen & (FROM_POSITION | FROM_BAROMETER);
  int age = QC_LONG_AGO;
  for (int source = 0; source < SOURCE_COUNT; source++) {
    if (sources >> source & 1 && health->ages[source] < age) age = health->ages[source];
  }
  return age;
}

// The IMU's sums serve for a while. Left to them, a vehicle that means to sink ends up climbing.
QC_INLINE int knows_height(const qc_design *d, const qc_stack *s) {
  return height_age(&s->health) <= d->times->reckoning;
}

QC_INLINE int is_told_to_sink(const qc_stack *s) {
  return !is_manual(s->state) && wanted(&s->reference, SPEED).z < REAL(-0.05);
}

/* Whether the ground seems to carry a vehicle that is told to sink. The thrust is then taken away
 * little by little: one that still does not sink has landed. */
QC_INLINE int is_touching(const qc_design *d, const qc_stack *s) {
  const qc_gains *g = d->g;
  if (!knows_height(d, s)) return 0;
  const real gap = wanted(&s->reference, PLACE).z - s->estimator.position.value.z;
  const real asked = wanted(&s->reference, SPEED).z + g->position.x * gap;
  const real climb = s->estimator.velocity.value.z;
  return is_told_to_sink(s) && climb > REAL(-0.3) && climb - asked > REAL(0.4);
}

// The heading moves at the wanted rate, but never far ahead of the vehicle's.
QC_FUNCTION real steered_yaw(const qc_gains *g, qc_stack *s, real rate) {
  real *yaw = &s->reference.now.at[PLACE][3];
  const real actual = yaw_of(quat_load(s->estimator.attitude));
  const real lead = clamp(within_half_turn(*yaw + rate * g->dt - actual), REAL(-0.3), REAL(0.3));
  if (real_abs(rate) > REAL(0)) *yaw = within_half_turn(actual + lead);
  return *yaw;
}

// A moving reference waits for a vehicle that cannot keep up.
QC_FUNCTION void cruise(const qc_gains *g, qc_stack *s, vec3 velocity, real yaw_rate, real most) {
  qc_reference *r = &s->reference;
  follow_velocity(g, &r->now, r->remainders, velocity, level_reach(g, g->gravity, most));
  r->now.at[SPEED][3] = yaw_rate;
  steered_yaw(g, s, yaw_rate);
  const vec3 here = s->estimator.position.value, gap = v3_sub(wanted(r, PLACE), here);
  if (v3_length(velocity) > REAL(0) && v3_length(gap) > REAL(1)) {
    v3_store(r->now.at[PLACE], v3_add(here, v3_within(gap, REAL(1))));
  }
}

// A failsafe does without whatever failed, even if it comes back.
QC_INLINE unsigned trusted_sources(const qc_stack *s) {
  return healthy_sources(&s->health) & ~s->faults;
}

/* Laps end on the move. Anything else ends at a place, and is done when the vehicle is there. One
 * that comes no nearer is too heavy, blocked, or blown away. */
QC_FUNCTION void finish(const qc_design *d, qc_stack *s, int has_laps) {
  const vec3 gap = v3_sub(wanted(&s->reference, PLACE), s->estimator.position.value);
  s->stuck_ticks += !(v3_dot(gap, s->estimator.velocity.value) > REAL(0.1) * v3_length(gap));
  if (has_laps || !has_fallen_behind(s)) {
    enter(s, STATE_HOVER);
  } else if (s->stuck_ticks > d->times->stuck) {
    enter(s, STATE_FAILSAFE);
  }
}

/* Move the reference, and leave a state that has done its work. */
QC_FUNCTION void move_reference(const qc_design *d, qc_stack *s, const qc_path *path, real most) {
  const qc_gains *g = d->g;
  if (s->state == STATE_TAKE_OFF || s->state == STATE_TRACKING) {
    const int is_tracking = s->state == STATE_TRACKING;
    const real reach = level_reach(g, g->gravity, most);
    if (is_tracking && !is_path(path)) {
      enter(s, STATE_HOVER);
    } else if (!follow_path(g, &s->reference, is_tracking ? path : 0, reach)) {
      finish(d, s, is_tracking && path->route->segment_count < 1);
    }
    return;
  }
  if (s->state == STATE_POSITION_HOLD) {
    const real yaw_rate = -beyond_middle(s->sticks[YAW_STICK]) * g->yaw.z;
    cruise(g, s, stick_velocity(g, s->sticks, s->reference.now.at[PLACE][3]), yaw_rate, most);
  } else {
    cruise(g, s, v3(REAL(0), REAL(0), s->state == STATE_HOVER ? REAL(0) : -g->land_speed), REAL(0),
           most);
  }
  s->touching_ticks = is_touching(d, s) ? s->touching_ticks + 1 : 0;
  if (s->touching_ticks <= d->times->touchdown) return;
  s->is_airborne = 0;
  enter(s, s->state == STATE_LAND       ? STATE_ARMED
           : s->state == STATE_FAILSAFE ? STATE_DISARMED
                                        : s->state);
}

/* Level, and sinking. With no height at all it sinks on less than its weight, until it hits
 * something or the time is up. */
QC_FUNCTION qc_thrust blind_descent(const qc_design *d, qc_stack *s, qc_thrust guided) {
  const qc_thrust level = {
      v3(REAL(0), REAL(0), knows_height(d, s) ? guided.vector.z : REAL(0.9) * d->g->gravity),
      v3_zero()};
  const int has_hit = v3_length(s->estimator.accel) > REAL(4) * d->g->gravity + s->modelled_thrust;
  const int is_late = s->state_ticks > d->times->blind_descent &&
                      height_age(&s->health) - d->times->reckoning > d->times->blind_descent;
  if (!knows_height(d, s) && (has_hit || is_late)) enter(s, STATE_DISARMED);
  return level;
}

// The most thrust over the mass that guidance may ask for. A tenth is left for steering.
QC_FUNCTION real thrust_limit(const qc_design *d, const qc_supply *supply) {
  real most = REAL(0);
  for (int i = 0; i < shape_in(d).rotors; i++) {
    most = most + d->e->rotors[i].full_thrust * supply->tops[i];
  }
  return REAL(0.9) * most / (supply->per_thrust * d->g->mass);
}

QC_FUNCTION qc_demand guided_demand(const qc_design *d, qc_stack *s, real most) {
  qc_reference *r = &s->reference;
  const int is_blind = !(trusted_sources(s) & FROM_POSITION);
  for (int k = 0; is_blind && k < 2; k++) {
    r->now.at[PLACE][k] = k ? s->estimator.position.value.y : s->estimator.position.value.x;
  }
  qc_thrust thrust = thrust_to_follow(d->g, r, &s->estimator, s->disturbance, most);
  if (is_blind) thrust = blind_descent(d, s, thrust);
  qc_demand demand =
      demand_for(d->g, &s->estimator, thrust, r->now.at[PLACE][3], r->now.at[SPEED][3]);
  if (s->touching_ticks > 0) {
    demand.rates = v3_zero();
    demand.thrust =
        demand.thrust * ratio_of(d->times->touchdown - s->touching_ticks, d->times->touchdown);
  }
  return demand;
}

QC_FUNCTION qc_demand manual_demand(const qc_design *d, qc_stack *s) {
  const qc_gains *g = d->g;
  qc_demand demand = {quat_load(s->estimator.attitude), stick_rates(g, s->sticks), REAL(0)};
  const real yaw = steered_yaw(g, s, demand.rates.z);
  if (s->state == STATE_ANGLE) {
    const vec3 turning = v3(REAL(0), REAL(0), demand.rates.z);
    demand = steer(g, &s->estimator, stick_up(g, s->sticks, yaw), yaw, turning);
  } else if (s->state == STATE_RATES) {
    demand.rates = v3_within(v3_load(s->sticks + ROLL), REAL(1000));
  }
  const real thrust =
      s->state == STATE_RATES ? s->sticks[THRUST] : stick_thrust(shape_in(d), d->e, s->sticks);
  demand.thrust = at_least(thrust, REAL(0)) / g->mass;
  if (demand.thrust > REAL(0.7) * g->gravity) s->is_airborne = 1;
  v3_store(s->reference.now.at[PLACE], s->estimator.position.value);
  v3_store(s->reference.now.at[SPEED], s->estimator.velocity.value);
  return demand;
}

#endif
