/* What the tests of `ground.h` mean in each state: take-offs, landings and crashes. */
#ifndef QC_SUPERVISION_LANDING_H
#define QC_SUPERVISION_LANDING_H

#include "../guidance.h"

QC_INLINE int is_told_to_sink(const qc_gains *g, const qc_stack *s) {
  const unsigned states = IN_LAND | IN_FAILSAFE | IN_RETURN_HOME | IN_POSITION_HOLD | IN_OFFBOARD;
  return is_among(s->state, states) &&
         asked_climb(g, s) < -at_most(REAL(0.5) * g->land_speed, REAL(0.05));
}

// Unless a sensor says that it moves.
QC_FUNCTION int may_be_at_rest(const qc_design *d, const qc_stack *s) {
  const vec3 velocity = s->estimator.velocity.value;
  return !knows_height(d, s) || v3_dot(velocity, velocity) < REAL(4);
}

/* A pilot's vehicle may be down once the throttle is low and the sticks are near their middle. */
QC_FUNCTION int seems_down(const qc_design *d, const qc_stack *s, const qc_demand *demand) {
  const qc_gains *g = d->g;
  const qc_ground *ground = &s->ground;
  const int has_accel = s->estimator.accel_age <= d->times->imu_timeout;
  if (has_accel && !is_carried(g, ground)) return 0;
  if (s->health.seen & FROM_STATE && s->estimator.velocity.value.z < REAL(-0.1)) return 0;
  if (is_inverted(&s->estimator)) return is_still(ground) && may_be_at_rest(d, s);
  if (!is_among(s->state, IN_MANUAL)) {
    if (is_probing(d->times, ground) && !may_be_at_rest(d, s)) return 0;
    return is_told_to_sink(g, s) &&
           (ground->touching_ticks > 0 || feels_contact(g, ground, demand->thrust));
  }
  const vec3 rates = s->state == STATE_RATES ? demand->rates : stick_rates(g, s->sticks);
  return demand->thrust < REAL(0.6) * g->gravity && v3_length(rates) < QC_PROBE_RATE &&
         is_still(ground) && may_be_at_rest(d, s);
}

/* A state that a pilot or a program steers goes on after a landing. */
QC_FUNCTION void touch_down(qc_stack *s) {
  come_to_rest(s);
  if (is_inverted(&s->estimator)) {
    fail_safe(s, CAUSE_CRASH, STATE_DISARMED);
  } else if (is_among(s->state, IN_PILOTED | IN_OFFBOARD)) {
    enter(s, s->state);
  } else {
    enter(s, s->cause ? STATE_DISARMED : STATE_ARMED);
  }
}

/* Notice a take-off, a landing or a jam, and fit the demand to it. */
QC_FUNCTION void mind_the_ground(const qc_design *d, qc_stack *s, qc_demand *demand) {
  const qc_gains *g = d->g;
  const qc_times *times = d->times;
  qc_ground *ground = &s->ground;
  const int is_manual = is_among(s->state, IN_MANUAL);
  if (!s->is_airborne) {
    const int is_moved = real_abs(ground->force.z - g->gravity) > REAL(0.5) * g->gravity;
    if (!is_manual || !(demand->thrust > REAL(0.7) * g->gravity || is_moved)) return;
    lift_off(s);
  }
  if (ground->is_leaving) {
    const real upward = s->modelled_thrust * s->estimator.rotation.z.z;
    const vec3 gentle = leaving_rates(g, times, ground, demand->rates, upward);
    if (!is_among(s->state, IN_ACRO | IN_RATES)) demand->rates = gentle;
  }
  if (count_touch(times, ground, seems_down(d, s, demand))) {
    touch_down(s);
    demand->rates = v3_zero();
    demand->thrust = REAL(0);
  } else if (ground->touching_ticks > 0) {
    demand->rates = touching_rates(times, ground);
    const int left = is_probing(times, ground) ? 0 : times->touchdown - ground->touching_ticks;
    if (!is_manual) demand->thrust = demand->thrust * ratio_of(left, times->touchdown);
  } else {
    // A law's rates prove nothing. If the vehicle is held, the cascade takes over and finds it so.
    const int may_be_held = !ground->is_leaving && !s->slot.is_active && may_be_at_rest(d, s);
    count_jam(g, ground, demand->rates, may_be_held);
  }
}

#endif
