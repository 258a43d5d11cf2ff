/* What the flight stack is made from, and all that it remembers. */
#ifndef QC_CONTROL_MEMORY_H
#define QC_CONTROL_MEMORY_H

#include "law/call.h"
#include "parts/part.h"
#include "supervision/ground.h"
#include "supervision/law_watch.h"
#include "supervision/rotor_watch.h"
#include "sticks.h"

#define QC_STATE_NUMBER(name, text) STATE_##name,
#define QC_STATE_BIT(name, text) IN_##name = 1 << STATE_##name,
#define QC_CAUSE_NUMBER(name, words) CAUSE_##name,
#define QC_REFUSAL_NUMBER(name, text) name,
enum { QC_STACK_STATES(QC_STATE_NUMBER) STATE_COUNT };
enum { QC_CAUSES(QC_CAUSE_NUMBER) CAUSE_COUNT };
enum { QC_REFUSALS(QC_REFUSAL_NUMBER) REFUSAL_COUNT };
enum {
  QC_STACK_STATES(QC_STATE_BIT) IN_MANUAL = IN_ANGLE | IN_ACRO | IN_RATES,
  IN_PILOTED = IN_MANUAL | IN_POSITION_HOLD,
  IN_ON_DUTY = IN_TAKE_OFF | IN_HOVER | IN_TRACKING | IN_POSITION_HOLD | IN_OFFBOARD,
  IN_GUIDED = IN_ON_DUTY | IN_LAND | IN_RETURN_HOME,
  IN_POWERED = IN_ARMED | IN_GUIDED | IN_MANUAL | IN_FAILSAFE
};

QC_INLINE int is_among(int state, unsigned states) { return states >> state & 1; }

// A control law in the cascade's place. The caller owns its memory too.
typedef struct {
  qc_law_function *run;
  const void *settings, *tables;
  void *memory;
  int memory_bytes, signal_count;
  int leads;  // it chooses its own way, and follows no reference
} qc_law;

// The vehicle as the stack believes it to be, and the gains.
typedef struct {
  int rotors;
  const qc_model *m;
  const qc_effect_constants *e;
  const qc_gains *g;
  const qc_times *times;
  const qc_law *law;  // or null
  qc_parts *parts;    // null unless the stack is mixed
} qc_design;

// A build for the cascade alone leaves the slot's code out.
#ifdef QC_CASCADE_ONLY
#define QC_MAY_HAVE_LAW 0
#else
#define QC_MAY_HAVE_LAW 1
#endif

QC_INLINE int has_law(const qc_design *d) { return QC_MAY_HAVE_LAW && d->law != 0; }

// Likewise for a stack in one number type.
QC_INLINE int is_mixed(const qc_design *d) {
#ifdef QC_ONE_TYPE
  (void)d;
  return 0;
#else
  return d->parts != 0;
#endif
}

// A build for one vehicle fixes the count, so that the loops over rotors unroll.
QC_INLINE qc_shape shape_in(const qc_design *d) {
#ifdef QC_FIXED_ROTORS
  const qc_shape shape = {QC_FIXED_ROTORS, 0};
  (void)d;
#else
  const qc_shape shape = {d->rotors, 0};
#endif
  assume_possible(shape);
  return shape;
}

typedef struct {
  int is_active, is_barred;
  int kind, wait;  // of its last command; and the ticks until its next
  real values[QC_LAW_VALUES];
  vec3 angular_disturbance;  // rad/s^2 that the rotors do not explain
  qc_law_watch watch;
  real signals[1 + QC_MAX_LAW_SIGNALS];  // whether it is active, and then its own
} qc_slot;

// All zeros is disarmed, and knows nothing.
typedef struct QC_MAY_ALIAS {
  int state, is_airborne;
  int awaits_estimate;  // it started in flight, and has yet to learn where
  int has_just_learnt;  // that, in this tick
  int cause;            // of the last failsafe
  unsigned faults;      // the sources whose loss that was
  int ticks, state_ticks, stuck_ticks;
  int drained_ticks;
  unsigned battery_causes;  // once they have lasted half a second
  int has_home, is_over_home, was_blind;
  qc_health health;
  qc_estimator estimator;
  qc_reference reference;
  qc_rate_loop loop;
  qc_ground ground;
  qc_rotor_watch rotors;
  vec3 home;          // where it armed, or started in flight
  real ground_level;  // there
  real sticks[4], setpoint[10];
  qc_metres home_metres, setpoint_metres;
  int ground_metres;
  real voltage_drop, spent;  // shares of the nominal voltage, and of the battery's energy
  real mass;                 // that the next two are over
  real modelled_thrust;      // after the motors' lag
  vec3 disturbance;          // the specific force that thrust does not explain
  qc_slot slot;
} qc_stack;

// GPS alone cannot say which way a vehicle at rest is facing. In flight it can.
QC_FUNCTION int knows_position(const qc_design *d, const qc_stack *s) {
  const unsigned with_heading =
      s->health.seen & FROM_MAGNETOMETER ? FROM_POSITION : FROM_MOCAP | FROM_STATE;
  return age_of(&s->health, with_heading) <= d->times->coast;
}

QC_INLINE int knows_height(const qc_design *d, const qc_stack *s) {
  return has_height(d->times, &s->health);
}

QC_INLINE vec3 home_of(const qc_stack *s) {
  return place_from(s->estimator.origin, s->home_metres, s->home);
}

QC_INLINE real ground_level_of(const qc_stack *s) {
  return level_from(s->estimator.origin.at[2], s->ground_metres, s->ground_level);
}

QC_INLINE vec3 setpoint_place(const qc_stack *s) {
  return place_from(s->estimator.origin, s->setpoint_metres, v3_load(s->setpoint));
}

#endif
