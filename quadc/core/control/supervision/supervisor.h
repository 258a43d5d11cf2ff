/* Which state may follow which: on request, and by a failsafe. */
#ifndef QC_SUPERVISION_SUPERVISOR_H
#define QC_SUPERVISION_SUPERVISOR_H

#include "causes.h"

/* While a cause is present, the stack leaves each of its `states` for the `response`, and refuses a
 * request for one. With no position a return home becomes a landing, and on the ground both disarm.
 */
typedef struct {
  int cause;
  unsigned states;
  int response, refusal;
} qc_failsafe;

// clang-format off
static const qc_failsafe failsafes[] = {
  {CAUSE_IMU,              IN_POWERED,             STATE_EMERGENCY_STOP, SENSOR_LOST},
  {CAUSE_CRASH,            IN_POWERED,             STATE_DISARMED,       NOT_LEVEL},
  {CAUSE_POSITION,         IN_GUIDED,              STATE_FAILSAFE,       NO_POSITION},
  {CAUSE_ROTOR,            IN_GUIDED,              STATE_FAILSAFE,       ROTOR_HAS_FAILED},
  {CAUSE_CRITICAL_BATTERY, IN_GUIDED,              STATE_FAILSAFE,       BATTERY_IS_LOW},
  {CAUSE_PROGRESS,         IN_GUIDED,              STATE_FAILSAFE,       ACCEPTED},
  {CAUSE_STICKS,           IN_PILOTED,             STATE_RETURN_HOME,    NO_STICKS},
  {CAUSE_SETPOINT,         IN_OFFBOARD,            STATE_RETURN_HOME,    NO_SETPOINT},
  {CAUSE_LOW_BATTERY,      IN_ON_DUTY,             STATE_RETURN_HOME,    BATTERY_IS_LOW},
  {CAUSE_FENCE,            IN_ON_DUTY | IN_MANUAL, STATE_RETURN_HOME,    LEAVING_FENCE},
  {CAUSE_SENSOR,           IN_ARMED,               STATE_DISARMED,       SENSOR_LOST}};
// clang-format on

/* The gravest that applies in a state, or null. */
QC_OUT_OF_LINE const qc_failsafe *failsafe_in(int state, unsigned causes) {
  for (unsigned i = 0; i < sizeof failsafes / sizeof *failsafes; i++) {
    if (causes >> failsafes[i].cause & 1 && is_among(state, failsafes[i].states))
      return failsafes + i;
  }
  return 0;
}

QC_FUNCTION int throttle_is_low(const qc_stack *s, int state) {
  return state == STATE_RATES ? s->sticks[THRUST] <= REAL(0)
                              : s->sticks[THROTTLE_STICK] <= REAL(0.05);
}

QC_FUNCTION int refusal_to_arm(const qc_stack *s) {
  if (s->state != STATE_DISARMED) return ALREADY_ARMED;
  if (lost_sensors(s) || !(s->health.seen & FROM_IMU)) return SENSOR_LOST;
  if (!s->estimator.is_aligned) return NOT_ALIGNED;
  return s->estimator.rotation.z.z > REAL(0.7) ? ACCEPTED : NOT_LEVEL;
}

QC_INLINE int is_path(const qc_path *path) {
  if (!path || !path->route) return 0;
  for (int i = 0; i < path->route->segment_count; i++) {
    if (!path->segments || path->segments[i].ticks < 1) return 0;
  }
  return path->route->segment_count > 0 || path->route->lap_ticks > 0;
}

/* Why the stack will not go to the state `next`, or ACCEPTED. */
QC_FUNCTION int refusal_of(const qc_design *d, const qc_stack *s, int next, real climb,
                           const qc_path *path) {
  if (next >= STATE_COUNT || next == STATE_FAILSAFE) return NO_SUCH_REQUEST;
  if (next == STATE_EMERGENCY_STOP) return ACCEPTED;
  if (next == STATE_DISARMED) {
    // A pilot who has cut the throttle may know better than the stack that it has landed.
    const int may_have_landed = is_among(s->state, IN_MANUAL) && throttle_is_low(s, s->state);
    return s->is_airborne && !may_have_landed ? IN_FLIGHT : ACCEPTED;
  }
  if (s->state == STATE_EMERGENCY_STOP) return STOPPED;
  if (next == STATE_ARMED) return refusal_to_arm(s);
  if (s->state == STATE_DISARMED) return NOT_ARMED;

  const qc_failsafe *failsafe = failsafe_in(next, present_causes(d, s) & ~(1u << CAUSE_PROGRESS));
  if (failsafe) return failsafe->refusal;
  if (is_among(next, IN_MANUAL)) {
    return s->is_airborne || throttle_is_low(s, next) ? ACCEPTED : THROTTLE_UP;
  }
  if (!s->is_airborne && lost_sensors(s)) return SENSOR_LOST;
  if (!knows_position(d, s)) return NO_POSITION;
  if (next == STATE_POSITION_HOLD || next == STATE_OFFBOARD) return ACCEPTED;
  if (next == STATE_TAKE_OFF) {
    return s->is_airborne                              ? IN_FLIGHT
           : climb >= REAL(0.1) && climb <= REAL(1000) ? ACCEPTED
                                                       : BAD_CLIMB;
  }
  if (!s->is_airborne) return ON_THE_GROUND;
  if (next != STATE_TRACKING) return ACCEPTED;
  if (!is_path(path)) return NO_PATH;
  const qc_reference *r = &s->reference;
  return are_further_than(reach_in_metres(), r->origin, metres_on(path, r, 0)) ? TOO_FAR : ACCEPTED;
}

/* Put the reference where the vehicle is, moving as it does. */
QC_OUT_OF_LINE void take_over(qc_stack *s) {
  real place[4];
  v3_store(place, s->estimator.position.value);
  place[3] = yaw_of(quat_load(s->estimator.attitude));
  rest_at(&s->reference.now, place);
  if (s->is_airborne) v3_store(s->reference.now.at[SPEED], s->estimator.velocity.value);
  clear_remainders(&s->reference);
}

QC_OUT_OF_LINE int has_fallen_behind(const qc_stack *s) {
  return v3_length(v3_sub(wanted(&s->reference, PLACE), s->estimator.position.value)) > REAL(0.5);
}

QC_FUNCTION void lift_off(qc_stack *s) {
  s->is_airborne = s->ground.is_leaving = 1;
  s->ground.free_ticks = 0;
}

QC_FUNCTION void come_to_rest(qc_stack *s) {
  s->is_airborne = s->awaits_estimate = s->ground.is_leaving = s->ground.jammed_ticks = 0;
  s->rotors.suspect = s->rotors.evidence = s->rotors.has_failed = s->rotors.flown_ticks = 0;
  s->rotors.loss = REAL(0);
}

// The next state starts from the reference only if the vehicle has been following that.
QC_OUT_OF_LINE void enter(qc_stack *s, int next) {
  const int is_left_behind = is_among(s->state, IN_TAKE_OFF | IN_TRACKING) && has_fallen_behind(s);
  if (is_among(s->state, IN_MANUAL | IN_OFFBOARD | IN_FAILSAFE) || !s->is_airborne ||
      is_left_behind) {
    take_over(s);
  }
  if (next == STATE_ARMED || !is_among(next, IN_POWERED)) come_to_rest(s);
  s->state = next;
  s->state_ticks = s->ground.touching_ticks = s->stuck_ticks = s->is_over_home = 0;
}

/* Act on a request, and return ACCEPTED or the reason not to. */
QC_FUNCTION int take_request(const qc_design *d, qc_stack *s, int next, real climb,
                             const qc_path *path) {
  const int refusal = refusal_of(d, s, next, climb, path);
  if (refusal != ACCEPTED) return refusal;
  enter(s, next);
  if (is_among(next, IN_POWERED)) s->faults = (unsigned)(s->cause = CAUSE_NONE);
  if (next == STATE_ARMED) s->has_home = s->slot.is_barred = 0;
  qc_reference *r = &s->reference;
  if (next == STATE_TAKE_OFF) {
    const int metres = REAL_MOVES_ORIGIN ? whole_part(climb) : 0;
    r->goal_metres = r->origin;
    r->goal_metres.at[2] = metres_plus(r->origin.at[2], metres);
    v3_store(r->goal, v3_add(wanted(r, PLACE), v3_upright(level_from(metres, 0, climb))));
    lift_off(s);
  }
  if (next == STATE_TAKE_OFF || next == STATE_TRACKING) {
    const int climbs = next == STATE_TAKE_OFF;
    join(d->g, r, climbs ? 0 : path, climbs ? d->g->climb_speed : joining_speed(d->g, path));
  }
  return ACCEPTED;
}

QC_FUNCTION void fail_safe(qc_stack *s, int cause, int response) {
  s->cause = cause;
  s->faults = sources_behind(s, cause);
  enter(s, response);
}

/* Note where home is, and respond to any cause. */
QC_FUNCTION void supervise(const qc_design *d, qc_stack *s) {
  watch_battery(d, s);
  if (!is_among(s->state, IN_POWERED)) return;
  if (!s->has_home && s->estimator.is_aligned && knows_position(d, s)) {
    s->has_home = 1;
    s->home = s->estimator.position.value;
    s->home_metres = s->estimator.origin;
    const int home_metres = s->home_metres.at[2];
    const int is_above =
        s->is_airborne && !(s->home.z < level_from(home_metres, 0, d->m->ground_z));
    s->ground_level = is_above ? d->m->ground_z : s->home.z;
    s->ground_metres = is_above ? 0 : home_metres;
  }
  const qc_failsafe *failsafe = failsafe_in(s->state, present_causes(d, s));
  if (!failsafe) return;
  int response = failsafe->response;
  if (response == STATE_RETURN_HOME && !knows_position(d, s)) response = STATE_FAILSAFE;
  if (response != STATE_EMERGENCY_STOP && !s->is_airborne) response = STATE_DISARMED;
  fail_safe(s, failsafe->cause, response);
}

#endif
