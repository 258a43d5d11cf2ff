/* Whether the vehicle is on the ground, from the IMU alone, and so on any surface.
 *
 * The ground carries a vehicle whose thrust is gone, but so does a strong updraft. Only the ground
 * also keeps it from turning. So the thrust is taken away, a small roll is asked for, and a vehicle
 * that neither falls nor rolls has landed. */
#ifndef QC_SUPERVISION_GROUND_H
#define QC_SUPERVISION_GROUND_H

#include "../cascade.h"

#define QC_PROBE_RATE REAL(0.4)  // rad/s

typedef struct {
  vec3 force, rates;            // low-passed
  real support, usual_support;  // the upward force that the thrust does not explain
  int touching_ticks, jammed_ticks;
  int is_leaving, free_ticks;  // it has been told to take off, and may not have yet
  int probes_leftward;         // every other probe rolls the other way
} qc_ground;

QC_FUNCTION void feel_ground(const qc_gains *g, qc_ground *ground, const qc_estimator *est,
                             real thrust) {
  const real support = est->force.z - thrust * est->rotation.z.z;
  ground->force = v3_toward(ground->force, est->force, g->sensing_pull);
  ground->rates = v3_toward(ground->rates, v3_level(est->rates), g->sensing_pull);
  ground->support = ground->support + g->sensing_pull * (support - ground->support);
  const real pull = ground->is_leaving ? REAL(1) : REAL(0.2) * g->dt;
  ground->usual_support = ground->usual_support + pull * (ground->support - ground->usual_support);
}

QC_INLINE int is_still(const qc_ground *ground) {
  return v3_dot(ground->rates, ground->rates) < REAL(0.15 * 0.15);
}

QC_INLINE int is_carried(const qc_gains *g, const qc_ground *ground) {
  return ground->force.z > REAL(0.75) * g->gravity;
}

QC_INLINE int is_inverted(const qc_estimator *est) { return est->rotation.z.z < REAL(0.2); }

QC_INLINE int feels_contact(const qc_gains *g, const qc_ground *ground, real thrust) {
  return ground->support - ground->usual_support > REAL(0.15) * g->gravity ||
         thrust < REAL(0.25) * g->gravity;
}

QC_INLINE int is_probing(const qc_times *times, const qc_ground *ground) {
  return ground->touching_ticks > times->touchdown;
}

/* Count a tick in which the vehicle seems to be down, or start again. Returns whether it has
 * landed. */
QC_FUNCTION int count_touch(const qc_times *times, qc_ground *ground, int seems_down) {
  if (seems_down && (!is_probing(times, ground) || is_still(ground))) {
    return ++ground->touching_ticks > 2 * times->touchdown;
  }
  if (ground->touching_ticks > 0) ground->usual_support = ground->support;
  ground->probes_leftward ^= is_probing(times, ground);
  ground->touching_ticks = 0;
  return 0;
}

/* While it touches, nothing but the probe tries to turn it. */
QC_FUNCTION vec3 touching_rates(const qc_times *times, const qc_ground *ground) {
  const real roll = ground->probes_leftward ? -QC_PROBE_RATE : QC_PROBE_RATE;
  return v3(is_probing(times, ground) ? roll : REAL(0), REAL(0), REAL(0));
}

/* The rates to ask for in a take-off. On a slope the body cannot turn until it is free, and the
 * torque would come out of the thrust. So they start small, and grow as it responds. */
QC_FUNCTION vec3 leaving_rates(const qc_gains *g, const qc_times *times, qc_ground *ground,
                               vec3 rates, real upward_thrust) {
  const int is_held =
      is_still(ground) && v3_length(v3_sub(ground->force, gravity_up(g))) < REAL(0.06) * g->gravity;
  const int should_move =
      v3_length(v3_level(rates)) > QC_PROBE_RATE || upward_thrust < REAL(0.9) * g->gravity;
  ground->free_ticks = is_held && should_move ? 0 : ground->free_ticks + 1;
  ground->is_leaving = ground->free_ticks < times->touchdown;
  const real freedom = ratio_of(ground->free_ticks, times->touchdown);
  return v3_within(rates, QC_PROBE_RATE * (REAL(1) + REAL(10) * freedom));
}

/* A vehicle that is asked to turn and does not, and is not falling, is held by something. */
QC_FUNCTION void count_jam(const qc_gains *g, qc_ground *ground, vec3 rates, int may_be_at_rest) {
  const int is_jammed = may_be_at_rest && is_still(ground) &&
                        v3_length(v3_level(rates)) > REAL(1.5) * QC_PROBE_RATE &&
                        real_abs(v3_length(ground->force) - g->gravity) < REAL(0.2) * g->gravity;
  ground->jammed_ticks += is_jammed ? 1 : -(ground->jammed_ticks > 0);
}

#endif
