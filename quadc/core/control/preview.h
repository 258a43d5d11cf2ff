/* The reference some ticks from now, found without stepping there. */
#ifndef QC_CONTROL_PREVIEW_H
#define QC_CONTROL_PREVIEW_H

#include "reference.h"

/* At a steady acceleration. One that brakes ends when it has done so, unless it `may_reverse`. */
QC_OUT_OF_LINE void carry_on(qc_point *point, real seconds, int may_reverse) {
  const vec3 velocity = v3_load(point->at[SPEED]), acceleration = v3_load(point->at[ACCELERATION]);
  const real braking = -v3_dot(velocity, acceleration);
  const real squared = v3_dot(acceleration, acceleration);
  const int halts = !may_reverse && braking > REAL(0) && braking < seconds * squared;
  const real pushed = halts ? braking / squared : seconds;
  const vec3 gained = v3_scale(acceleration, pushed);
  const vec3 coasted = v3_add_scaled(v3_load(point->at[PLACE]), velocity, seconds);
  v3_store(point->at[PLACE], v3_add_scaled(coasted, gained, seconds - REAL(0.5) * pushed));
  v3_store(point->at[SPEED], v3_add(velocity, gained));
  v3_store(point->at[ACCELERATION], halts ? v3_zero() : acceleration);
  v3_store(point->at[JERK], v3_zero());
  point->at[PLACE][3] =
      point->at[PLACE][3] + clamp(point->at[SPEED][3] * seconds, REAL(-6), REAL(6));
}

/* Make `r->now` what `follow_path` will make it in so many ticks, of 1 or more. Segments stay at
 * their end, and laps go on. The rest of `r` is spoilt. */
QC_FUNCTION void skip_along(const qc_gains *g, qc_reference *r, const qc_path *path, int ticks) {
  const int skipped = ticks - 1, segments = path->route->segment_count;
  const int to_join = r->ramp_ticks + r->cruise_ticks - r->fade_tick;
  if (segments < 1) {
    r->tick = (r->tick + skipped) % path->route->lap_ticks;
  } else if (r->part >= segments) {
    return;  // the caller changed the path
  } else if (skipped > to_join) {
    r->tick += skipped - to_join;
    while (r->part + 1 < segments && r->tick >= path->segments[r->part].ticks) {
      r->tick -= path->segments[r->part++].ticks;
    }
    if (r->tick > path->segments[r->part].ticks) r->tick = path->segments[r->part].ticks;
  }
  qc_metres metres = metres_on(path, r, r->part);
  point_on(path, r, &r->now);
  if (skipped < to_join) {
    r->fade_tick += skipped;
    carry_on(&r->halting, seconds_in(g, ticks), 0);
    fade_in(g, r, &metres);
  }
  measure_from_origin(r, metres);
}

#endif
