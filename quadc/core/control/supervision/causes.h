/* Which causes of a failsafe are present. `supervisor.h` responds to them. */
#ifndef QC_SUPERVISION_CAUSES_H
#define QC_SUPERVISION_CAUSES_H

#include "../memory.h"

#define QC_SLOW_HEIGHT REAL(5)  // m: the last part of every descent is at land_speed

// It is gentle enough for ground that is higher than home's.
QC_INLINE real fast_descent(const qc_gains *g) {
  return at_least(g->land_speed, at_most(g->climb_speed, REAL(1.4)));
}

/* The share of the battery that a second of hover takes, with a quarter to spare. */
QC_FUNCTION real drain_of(const qc_design *d) {
  const qc_shape shape = {shape_in(d).rotors, QC_AVIONICS | QC_DC_MOTOR};
  real x[ROTOR_SPEEDS + QC_MAX_ROTORS];
  for (int i = 0; i < shape.rotors; i++) x[ROTOR_SPEEDS + i] = d->m->rotors[i].hover_speed;
  return REAL(1.25) * power_drawn(shape, d->m, d->e, x, 0) * d->m->inverse_capacity;
}

/* The battery is low at its threshold, or earlier if the way home would make it critical. It is
 * critical at that threshold, or earlier if the descent would empty it. */
QC_FUNCTION unsigned battery_warnings(const qc_design *d, const qc_stack *s) {
  const qc_gains *g = d->g;
  if (!(healthy_sources(&s->health) & FROM_BATTERY)) return 0;
  real to_land = REAL(0), to_return = REAL(0);
  if (s->is_airborne && s->has_home) {
    const vec3 here = s->estimator.position.value;
    const real height = at_least(here.z - ground_level_of(s), REAL(0)), drain = drain_of(d);
    const real slow = at_most(height, QC_SLOW_HEIGHT);
    const real way_home = distance_of(v3_level(v3_sub(here, home_of(s))));
    to_land = in_full(drain * ((height - slow) / fast_descent(g) + slow / g->land_speed),
                      size_of_gap(s->estimator.origin.at[2], s->ground_metres));
    to_return = to_land + in_full(drain * (way_home / g->position.z),
                                  metres_apart(s->estimator.origin, s->home_metres));
  }
  const real left = REAL(1) - s->spent;
  const int is_low =
      g->low_battery > REAL(0) && left < at_least(g->low_battery, g->critical_battery + to_return);
  const int is_critical =
      g->critical_battery > REAL(0) && left < at_least(g->critical_battery, REAL(0.03) + to_land);
  return (unsigned)is_low << CAUSE_LOW_BATTERY | (unsigned)is_critical << CAUSE_CRITICAL_BATTERY;
}

QC_FUNCTION void watch_battery(const qc_design *d, qc_stack *s) {
  enum { EVERY = 16 };  // ticks
  if (s->state_ticks % EVERY) return;
  const unsigned warnings = battery_warnings(d, s);
  s->drained_ticks = warnings ? counted_on(s->drained_ticks) : 0;
  s->battery_causes = s->drained_ticks > d->times->alignment / EVERY ? warnings : 0;
}

// Whether it moves outward and would halt beyond the limit; or is well beyond, and not coming back.
QC_FUNCTION int overruns(const qc_gains *g, real limit, real distance, real speed) {
  if (!(limit > REAL(0))) return 0;
  const real to_halt =
      REAL(0.6) / g->velocity_p + speed / (REAL(2) * g->position.y);  // s at this speed
  if (speed > REAL(0.1)) return distance + speed * to_halt > limit;
  return speed > REAL(-0.1) && distance > limit + REAL(1);
}

QC_FUNCTION int is_leaving_fence(const qc_gains *g, const qc_stack *s) {
  if (!s->has_home || !s->is_airborne || !(g->fence_radius + g->fence_height > REAL(0))) return 0;
  const vec3 away = v3_sub(s->estimator.position.value, home_of(s)),
             v = s->estimator.velocity.value;
  const real distance = at_least(distance_of(v3_level(away)), REAL(0.01));
  const int apart = metres_apart(s->estimator.origin, s->home_metres);
  return overruns(g, g->fence_radius, in_full(distance, apart),
                  v3_dot(v3_scale(v3_level(away), REAL(1) / distance), v)) ||
         overruns(g, g->fence_height, in_full(away.z, apart), v.z);
}

QC_INLINE unsigned lost_sensors(const qc_stack *s) {
  return s->health.lost & ~(unsigned)(FROM_COMMANDS | FROM_BATTERY);
}

/* A bit for each cause. */
QC_OUT_OF_LINE unsigned present_causes(const qc_design *d, const qc_stack *s) {
  const unsigned healthy = healthy_sources(&s->health);
  const int has_crashed =
      s->is_airborne ? s->ground.jammed_ticks > d->times->jam : is_inverted(&s->estimator);
  unsigned causes = s->battery_causes;
#define QC_CAUSE(name, condition) causes |= condition ? 1u << CAUSE_##name : 0
  QC_CAUSE(IMU, (s->health.ages[SOURCE_IMU] > d->times->imu_coast));
  QC_CAUSE(CRASH, has_crashed);
  QC_CAUSE(POSITION, (!knows_position(d, s) && s->ticks > d->times->sensor_timeout));
  QC_CAUSE(ROTOR, s->rotors.has_failed);
  QC_CAUSE(PROGRESS, (s->stuck_ticks > d->times->stuck));
  QC_CAUSE(STICKS, !(healthy & FROM_STICKS));
  QC_CAUSE(SETPOINT, !(healthy & FROM_SETPOINT));
  QC_CAUSE(FENCE, is_leaving_fence(d->g, s));
  QC_CAUSE(SENSOR, (lost_sensors(s) & ~(unsigned)FROM_IMU));
  return causes;
}

/* The sources whose loss a cause is. A stack that never had a position has lost each at once. */
QC_FUNCTION unsigned sources_behind(const qc_stack *s, int cause) {
  const unsigned positions = s->health.lost & FROM_POSITION;
  if (cause == CAUSE_POSITION) return positions ? positions : (unsigned)FROM_POSITION;
  if (cause == CAUSE_IMU) return FROM_IMU;
  if (cause == CAUSE_STICKS) return FROM_STICKS;
  if (cause == CAUSE_SETPOINT) return FROM_SETPOINT;
  return cause == CAUSE_SENSOR ? lost_sensors(s) : 0u;
}

#endif
