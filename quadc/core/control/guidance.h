/* What each state of the flight stack wants: its reference, thrust and rates. */
#ifndef QC_CONTROL_GUIDANCE_H
#define QC_CONTROL_GUIDANCE_H

#include "supervision/supervisor.h"

// The heading moves at the wanted rate, but never far ahead of the vehicle's.
QC_FUNCTION real steered_yaw(const qc_gains *g, qc_stack *s, real rate) {
  real *yaw = &s->reference.now.at[PLACE][3];
  if (!(real_abs(rate) > REAL(0))) return *yaw;
  const real actual = yaw_of(quat_load(s->estimator.attitude));
  const real lead = clamp(within_half_turn(*yaw + rate * g->dt - actual), REAL(-0.3), REAL(0.3));
  return *yaw = within_half_turn(actual + lead);
}

/* A moving reference waits for a vehicle that cannot keep up, and returns whether it does. A
 * descent never hurries by more than 0.4 m/s to catch up. */
QC_FUNCTION int cruise(const qc_gains *g, qc_stack *s, vec3 velocity, real yaw_rate, real most) {
  qc_reference *r = &s->reference;
  follow_velocity(g, &r->now, r->remainders, velocity,
                  level_reach(g->tilt_tangent, g->gravity, most));
  r->now.at[SPEED][3] = yaw_rate;
  steered_yaw(g, s, yaw_rate);
  const vec3 here = s->estimator.position.value, gap = v3_sub(wanted(r, PLACE), here);
  const int waits = v3_length(velocity) > REAL(0) && v3_length(gap) > REAL(1);
  if (waits) v3_store(r->now.at[PLACE], v3_add(here, v3_within(gap, REAL(1))));
  if (velocity.z < REAL(0)) {
    r->now.at[PLACE][2] =
        at_least(r->now.at[PLACE][2], here.z - REAL(0.4) / (g->position.x * g->height_factor));
  }
  return waits;
}

// A vehicle that comes no nearer is too heavy, blocked, or blown away.
QC_INLINE void count_progress(qc_stack *s, vec3 gap) {
  s->stuck_ticks += !(v3_dot(gap, s->estimator.velocity.value) > REAL(0.1) * distance_of(gap));
}

/* On the way, a vehicle may trail. One that stands still as its reference leaves is blocked, which
 * counts three times. */
QC_FUNCTION void keep_up(qc_stack *s) {
  const vec3 gap = v3_sub(wanted(&s->reference, PLACE), s->estimator.position.value);
  const real squared = v3_dot(gap, gap);
  if (squared < REAL(1)) {
    s->stuck_ticks = 0;
  } else if (v3_length(s->estimator.velocity.value) < REAL(0.15)) {
    s->stuck_ticks += 3;
  } else if (squared > REAL(100)) {
    count_progress(s, gap);
  }
}

/* Laps end on the move. Anything else ends at a place, and is done when the vehicle is there. */
QC_FUNCTION void finish(qc_stack *s, int has_laps) {
  count_progress(s, v3_sub(wanted(&s->reference, PLACE), s->estimator.position.value));
  if (has_laps || !has_fallen_behind(s)) enter(s, STATE_HOVER);
}

/* With no height, the climb is the accelerometer's sum, which drifts. The descent then grows with
 * time faster than any bias can, so that the vehicle does come down. */
QC_FUNCTION real descent_speed(const qc_design *d, const qc_stack *s) {
  const qc_gains *g = d->g;
  if (s->state == STATE_LAND) return g->land_speed;
  if (knows_height(d, s)) {
    const real height = s->estimator.position.value.z - ground_level_of(s);
    return s->has_home && height > QC_SLOW_HEIGHT ? fast_descent(g) : g->land_speed;
  }
  const int age = age_of(&s->health, FROM_HEIGHT);
  const real seconds = seconds_in(g, age < s->state_ticks ? age : s->state_ticks);
  const real late = at_most(seconds * REAL(1.0 / 110), REAL(3)), squared = late * late;
  return (seconds * g->land_speed > QC_SLOW_HEIGHT ? fast_descent(g) : g->land_speed) +
         squared * squared;
}

/* Level flight to above home, at least 1.5 m over the ground there, and then down. */
QC_FUNCTION void return_home(const qc_design *d, qc_stack *s, real most) {
  const qc_gains *g = d->g;
  const vec3 place = wanted(&s->reference, PLACE), gap = v3_level(v3_sub(home_of(s), place));
  const real distance = at_least(distance_of(gap), REAL(0.001));
  const vec3 approach = v3(REAL(0.2) * g->velocity_p, REAL(0.5) * g->position.y, g->position.z);
  const real below = ground_level_of(s) + REAL(1.5) - place.z;
  const int must_climb = below > REAL(0.3) && distance > REAL(1) && !s->is_over_home;
  vec3 velocity =
      v3_scale(gap, must_climb ? REAL(0) : closing_speed(approach, distance) / distance);
  s->is_over_home |= distance < REAL(0.3) && v3_length(wanted(&s->reference, SPEED)) < REAL(0.5);
  velocity.z = s->is_over_home ? -descent_speed(d, s)
               : must_climb    ? at_most(below, g->climb_speed)
                               : REAL(0);
  if (cruise(g, s, velocity, REAL(0), most) && !s->is_over_home) count_progress(s, velocity);
}

/* The last setpoint, carried on to the present. One below home's ground is met at land_speed. */
QC_FUNCTION void follow_setpoint(const qc_gains *g, qc_stack *s) {
  qc_point *now = &s->reference.now;
  const real age = seconds_in(g, s->health.ages[SOURCE_SETPOINT]), yaw = s->setpoint[9];
  const vec3 velocity = v3_load(s->setpoint + 3), acceleration = v3_load(s->setpoint + 6);
  const vec3 mean = v3_add_scaled(velocity, acceleration, REAL(0.5) * age);
  const real turns = ratio_of(whole_part(yaw * REAL(0.5 / QC_PI)), 1);
  v3_store(now->at[PLACE], v3_add_scaled(setpoint_place(s), mean, age));
  const real lowest = at_most(ground_level_of(s), s->estimator.position.value.z);
  now->at[PLACE][2] =
      at_least(now->at[PLACE][2], lowest - g->land_speed / (g->position.x * g->height_factor));
  v3_store(now->at[SPEED], v3_add_scaled(velocity, acceleration, age));
  v3_store(now->at[ACCELERATION], acceleration);
  v3_store(now->at[JERK], v3_zero());
  now->at[PLACE][3] = within_half_turn(clamp(yaw - turns * REAL(2 * QC_PI), REAL(-7), REAL(7)));
  now->at[SPEED][3] = REAL(0);
}

/* The climb that the state asks for, in m/s. A setpoint's height counts beyond 10 cm. */
QC_FUNCTION real asked_climb(const qc_gains *g, const qc_stack *s) {
  if (s->state == STATE_OFFBOARD) {
    const real gap = setpoint_place(s).z - s->estimator.position.value.z;
    return s->setpoint[5] + g->position.x * (gap - clamp(gap, REAL(-0.1), REAL(0.1)));
  }
  if (s->state == STATE_POSITION_HOLD && !s->is_airborne) {
    return stick_velocity(g, s->sticks, REAL(0)).z;
  }
  return wanted(&s->reference, SPEED).z;
}

/* Move the reference, and leave a state that has done its work. */
QC_FUNCTION void move_reference(const qc_design *d, qc_stack *s, const qc_path *path, real most) {
  const qc_gains *g = d->g;
  if (is_among(s->state, IN_TAKE_OFF | IN_TRACKING)) {
    const int is_tracking = s->state == STATE_TRACKING;
    const real reach = level_reach(g->tilt_tangent, g->gravity, most);
    if (is_tracking && !is_path(path)) {
      enter(s, STATE_HOVER);
    } else if (!follow_path(g, &s->reference, is_tracking ? path : 0, reach)) {
      finish(s, is_tracking && path->route->segment_count < 1);
    } else if (is_tracking) {
      keep_up(s);
    }
  } else if (s->state == STATE_OFFBOARD) {
    follow_setpoint(g, s);
  } else if (s->state == STATE_RETURN_HOME) {
    return_home(d, s, most);
  } else if (s->state == STATE_POSITION_HOLD) {
    const real yaw_rate = -beyond_middle(s->sticks[YAW_STICK]) * g->yaw.z;
    cruise(g, s, stick_velocity(g, s->sticks, s->reference.now.at[PLACE][3]), yaw_rate, most);
  } else {
    cruise(g, s, v3_upright(s->state == STATE_HOVER ? REAL(0) : -descent_speed(d, s)), REAL(0),
           most);
  }
}

// The most thrust over the mass that guidance may ask for. A tenth is left for steering.
QC_FUNCTION real thrust_limit(const qc_design *d, const qc_stack *s, const qc_supply *supply) {
  real most = REAL(0);
  for (int i = 0; i < shape_in(d).rotors; i++) {
    const real lost = i == s->rotors.suspect - 1 ? s->rotors.loss : REAL(0);
    most = most + d->e->rotors[i].full_thrust * supply->tops[i] * (REAL(1) - lost);
  }
  return REAL(0.9) * most / (supply->per_thrust * d->g->mass);
}

/* With no position it stays level, and with no height it follows only the reference's climb. A
 * position that comes back may be anywhere, so the reference starts again from there. */
QC_FUNCTION qc_demand guided_demand(const qc_design *d, qc_stack *s, real most) {
  qc_reference *r = &s->reference;
  const qc_estimator *est = &s->estimator;
  const int is_blind = has_lost_track(d->times, &s->health, est) || !s->has_home;
  if (s->was_blind && !is_blind && s->state == STATE_FAILSAFE) take_over(s);
  s->was_blind = is_blind;
  if (is_blind) {
    r->now.at[PLACE][0] = est->position.value.x;
    r->now.at[PLACE][1] = est->position.value.y;
    if (!knows_height(d, s)) r->now.at[PLACE][2] = est->position.value.z;
  }
  qc_thrust thrust = thrust_to_follow(d->g, r, est, s->disturbance, most);
  if (is_blind) {
    thrust.vector = v3_upright(thrust.vector.z);
    thrust.slope = v3_zero();
  }
  if (s->rotors.has_failed) r->now.at[PLACE][3] = yaw_of(quat_load(est->attitude));
  qc_demand demand = demand_for(d->g, est, thrust, r->now.at[PLACE][3], r->now.at[SPEED][3]);
  if (s->ground.is_leaving)
    demand.thrust = thrust.vector.z / at_least(est->rotation.z.z, REAL(0.5));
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
  v3_store(s->reference.now.at[PLACE], s->estimator.position.value);
  v3_store(s->reference.now.at[SPEED], s->estimator.velocity.value);
  return demand;
}

#endif
