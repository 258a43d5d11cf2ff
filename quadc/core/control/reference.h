/* Where the vehicle should be, with derivatives up to jerk: along a path, or at a velocity. */
#ifndef QC_CONTROL_REFERENCE_H
#define QC_CONTROL_REFERENCE_H

#include "../math/trigonometry.h"
#include "origin.h"

enum { QC_CURVE_POINTS = 8 };

/* A Bezier curve of degree 7 in x, y, z and yaw, which lasts `ticks`. `pace` is 1 / its duration.
 * With a `pace` of 0 it is a line at a steady velocity, which stands in for its second point. */
typedef struct QC_MAY_ALIAS {
  int ticks;
  real pace, points[4][QC_CURVE_POINTS];
  QC_WITH_ORIGIN(qc_metres metres;)  // from which the points are
} qc_segment;

/* Either segments, or laps of  center + sine sin(a) + cosine cos(a) + twice sin(2 a),  where a
 * turns at `pace` rad/s. With no `laps` it goes on for ever. Without `has_yaw` the heading is kept.
 * Segments are joined at `pace` m/s, or at max_speed if that is 0. */
typedef struct QC_MAY_ALIAS {
  int segment_count, has_yaw, lap_ticks, laps;
  real pace, yaw, center[3], sine[3], cosine[3], twice[3];
  QC_WITH_ORIGIN(qc_metres metres;)  // from which the centre is
} qc_route;

typedef struct {
  const qc_route *route;
  const qc_segment *segments;
} qc_path;

enum { PLACE, SPEED, ACCELERATION, JERK, ORDERS };

typedef struct {
  real at[ORDERS][4];  // x, y, z and yaw
} qc_point;

/* A path is joined by fading to it from `halting`, which is the reference as it would be in a
 * hover. It therefore stays between the two, however long that takes. */
typedef struct {
  qc_point now, halting;
  vec3 remainders[JERK];  // of whichever follows a velocity
  real goal[4];
  qc_metres origin, halting_metres, goal_metres;  // from which `now`, `halting` and `goal` are
  int fade_tick, ramp_ticks, cruise_ticks;        // the fade lasts for a ramp and a cruise
  int part, tick;                                 // the segment or the lap, and how far into it
} qc_reference;

QC_INLINE vec3 wanted(const qc_reference *r, int order) { return v3_load(r->now.at[order]); }

QC_FUNCTION void clear_remainders(qc_reference *r) {
  for (int order = PLACE; order < JERK; order++) r->remainders[order] = v3_zero();
}

QC_FUNCTION void rest_at(qc_point *point, const real *place) {
  for (int k = 0; k < 4; k++) {
    point->at[PLACE][k] = place[k];
    for (int order = SPEED; order < ORDERS; order++) point->at[order][k] = REAL(0);
  }
}

// A derivative is the curve of one degree less through the points' differences. Differences are
// taken first, since those of nearly equal results would lose a narrow type's few bits.
QC_OUT_OF_LINE void add_curve(const qc_segment *curve, int tick, qc_point *point) {
  const real done = ratio_of(tick, curve->ticks),
             left = ratio_of(curve->ticks - tick, curve->ticks);
  if (!(curve->pace > REAL(0))) {
    for (int k = 0; k < 4; k++) {
      const real *line = curve->points[k];
      const real place = line[0] + done * (line[QC_CURVE_POINTS - 1] - line[0]);
      point->at[PLACE][k] = point->at[PLACE][k] + place;
      point->at[SPEED][k] = point->at[SPEED][k] + line[1];
    }
    return;
  }
  real weights[ORDERS][QC_CURVE_POINTS], row[QC_CURVE_POINTS];
  row[0] = REAL(1);
  for (int degree = 1; degree < QC_CURVE_POINTS; degree++) {
    row[degree] = done * row[degree - 1];
    for (int i = degree - 1; i > 0; i--) row[i] = left * row[i] + done * row[i - 1];
    row[0] = left * row[0];
    const int order = QC_CURVE_POINTS - 1 - degree;
    for (int i = 0; order < ORDERS && i <= degree; i++) weights[order][i] = row[i];
  }
  for (int k = 0; k < 4; k++) {
    for (int i = 0; i < QC_CURVE_POINTS; i++) row[i] = curve->points[k][i] - curve->points[k][0];
    point->at[PLACE][k] = point->at[PLACE][k] + curve->points[k][0];
    for (int order = PLACE; order < ORDERS; order++) {
      const int degree = QC_CURVE_POINTS - 1 - order;
      const real factor = ratio_of(degree, 1) * curve->pace;
      real sum = REAL(0);
      for (int i = 0; i <= degree; i++) sum = sum + weights[order][i] * row[i];
      for (int i = 0; i < degree; i++) row[i] = (row[i + 1] - row[i]) * factor;
      point->at[order][k] = point->at[order][k] + sum;
    }
  }
}

// A narrow type holds the angle from the nearest quarter turn, which is eight times as accurate.
QC_FUNCTION qc_phasor phasor_of_lap(int tick, int length) {
  if (!REAL_MOVES_ORIGIN) {
    const int nearer = 2 * tick > length ? tick - length : tick;
    return doubled(phasor_of(REAL(QC_PI) * ratio_of(nearer, length)));
  }
  long long beyond = 4LL * tick;
  int quarters = 0;
  for (; 2 * beyond > length && quarters < 4; quarters++) beyond -= length;
  qc_phasor turned = phasor_of(REAL(QC_PI / 2) * ratio_of((int)beyond, length));
  for (; quarters > 0; quarters--) {
    const qc_phasor further = {-turned.sine, turned.cosine};
    turned = further;
  }
  return turned;
}

QC_FUNCTION void add_lap(const qc_route *route, int tick, qc_point *point) {
  qc_phasor once = phasor_of_lap(tick, route->lap_ticks), twice = doubled(once);
  v3_store(point->at[PLACE], v3_load(route->center));
  point->at[PLACE][3] = route->yaw;
  for (int order = PLACE; order < ORDERS; order++) {
    for (int k = 0; k < 3; k++) {
      const real first = route->sine[k] * once.sine + route->cosine[k] * once.cosine;
      point->at[order][k] = point->at[order][k] + (first + route->twice[k] * twice.sine);
    }
    const real w = route->pace;
    const qc_phasor slope = {-w * once.sine, w * once.cosine};
    const qc_phasor double_slope = {-(w + w) * twice.sine, (w + w) * twice.cosine};
    once = slope;
    twice = double_slope;
  }
}

/* What `point_on` measures its point from, in this part of the path. */
QC_INLINE qc_metres metres_on(const qc_path *path, const qc_reference *r, int part) {
  (void)part;
  if (!path) return r->goal_metres;
  return path->route->segment_count > 0 ? QC_METRES_IN(path->segments[part].metres)
                                        : QC_METRES_IN(path->route->metres);
}

// With no path, the point is the goal. Without the path's yaw, the goal's is kept.
QC_OUT_OF_LINE void point_on(const qc_path *path, const qc_reference *r, qc_point *point) {
  const real origin[4] = {REAL(0), REAL(0), REAL(0), REAL(0)};
  rest_at(point, path ? origin : r->goal);
  if (!path) return;
  if (path->route->segment_count > 0) {
    add_curve(path->segments + r->part, r->tick, point);
  } else {
    add_lap(path->route, r->tick, point);
  }
  if (!path->route->has_yaw) point->at[PLACE][3] = r->goal[3];
}

/* Move a tick toward this velocity, with a limited acceleration that builds up gradually.
 * `reach` is the level acceleration that the vehicle has; some is left to correct errors. The
 * height has a limit of its own, so that a fast vehicle does not sink for as long as it brakes. */
QC_OUT_OF_LINE void follow_velocity(const qc_gains *g, qc_point *point, vec3 *remainders,
                                    vec3 velocity, real reach) {
  const real w = g->velocity_p;
  const real limit = at_most(g->position.y, at_least(REAL(0.8) * reach, REAL(0.05) * g->gravity));
  const vec3 error = v3_sub(velocity, v3_load(point->at[SPEED]));
  const vec3 acceleration = v3_load(point->at[ACCELERATION]);
  vec3 push = v3_within(v3_scale(v3_level(error), REAL(0.6) * w), limit);
  push.z = clamp(error.z * (REAL(0.6) * w), -limit, limit);
  v3_store(point->at[JERK], v3_scale(v3_sub(push, acceleration), REAL(2) * w));
  const int has_arrived = v3_length(error) < REAL(0.002) && v3_length(acceleration) < REAL(0.02);
  for (int order = SPEED; has_arrived && order < ORDERS; order++) {
    v3_store(point->at[order], order == SPEED ? velocity : v3_zero());
    if (order < JERK) remainders[order] = v3_zero();
  }

  // Without remainders, a step too small for the type would leave the reference moving for ever.
  for (int order = ACCELERATION; order >= PLACE; order--) {
    qc_sum sum = {v3_load(point->at[order]), remainders[order]};
    add_gained(&sum, v3_scale(v3_load(point->at[order + 1]), g->gained_dt));
    v3_store(point->at[order], sum.value);
    remainders[order] = sum.remainder;
  }
}

// A narrow type cannot hold the count, so whole seconds are multiplied as integers.
QC_FUNCTION int ticks_of(const qc_gains *g, real seconds) {
  if (!REAL_MOVES_ORIGIN) return whole_part(at_most(seconds * g->rate + REAL(1), REAL(1e8)));
  const int whole = whole_part(seconds), rate = whole_part(g->rate);
  if (whole > 100000000 / (rate + 1)) return 100000000;
  const real rest =
      (seconds - ratio_of(whole, 1)) * g->rate + ratio_of(whole, 1) * (g->rate - ratio_of(rate, 1));
  return whole * rate + whole_part(rest) + 1;
}

QC_INLINE real joining_speed(const qc_gains *g, const qc_path *path) {
  const int has_speed = path->route->segment_count > 0 && path->route->pace > REAL(0);
  return has_speed ? path->route->pace : g->position.z;
}

/* Start from the present reference for a path, or for `r->goal`, within a speed and the
 * acceleration. Over a distance d, the fade peaks at d / cruise and at 15/8 d / (cruise ramp). */
QC_FUNCTION void join(const qc_gains *g, qc_reference *r, const qc_path *path, real speed) {
  qc_point start;
  r->fade_tick = r->ramp_ticks = r->cruise_ticks = r->part = r->tick = 0;
  r->goal[3] = r->now.at[PLACE][3];
  r->halting_metres = r->origin;
  point_on(path, r, &start);
  const real turn = within_half_turn(r->goal[3] - start.at[PLACE][3]);
  for (int order = PLACE; order < ORDERS; order++) {
    v3_store(r->halting.at[order], wanted(r, order));
    r->halting.at[order][3] = order == PLACE ? start.at[PLACE][3] + turn : REAL(0);
  }

  const real acceleration = g->position.y;
  const real to_halt = v3_length(wanted(r, SPEED)) / acceleration;
  const real to_match = to_halt + REAL(2) * v3_length(v3_load(start.at[SPEED])) / acceleration;
  const vec3 stop = v3_add_scaled(wanted(r, PLACE), wanted(r, SPEED), REAL(0.5) * to_halt);
  const real distance = distance_of(
      v3_sub(place_from(r->origin, metres_on(path, r, 0), v3_load(start.at[PLACE])), stop));
  if (distance + real_abs(turn) + to_match < REAL(1e-4)) return;

  const real shortest = at_least(to_match, REAL(1) / g->velocity_p);
  const real area = REAL(1.875) * at_least(distance / acceleration, real_abs(turn) / g->yaw.y);
  const real cruise = at_least(at_least(distance / speed, real_abs(turn) / g->yaw.z),
                               at_least(real_sqrt(area), shortest));
  r->cruise_ticks = ticks_of(g, cruise);
  r->ramp_ticks = ticks_of(g, clamp(area / cruise, shortest, cruise));

  // Counted laps are whole ones: the first begins as the fade ends.
  if (path && path->route->segment_count < 1 && path->route->laps > 0) {
    const int length = path->route->lap_ticks;
    r->tick = (length - (r->cruise_ticks + r->ramp_ticks) % length) % length;
  }
}

// How far a fade is from its nearer end: `share`, which on the cruise is `part` / `whole`.
typedef struct {
  int is_late, is_ramping, part, whole;
  real share;
} qc_way;

/* The share of the way that is left, and its derivatives. Its slope builds up over the ramp as
 * 10 u^3 - 15 u^4 + 6 u^5, holds, and dies away likewise. */
QC_FUNCTION qc_way fade_of(const qc_gains *g, const qc_reference *r, real *fade) {
  const int ramp = r->ramp_ticks, left = ramp + r->cruise_ticks - r->fade_tick;
  const int is_late = left < r->fade_tick, from_end = is_late ? left : r->fade_tick;
  const int is_ramping = from_end < ramp;
  const real u = is_ramping ? ratio_of(from_end, ramp) : REAL(1), v = REAL(1) - u, uu = u * u;
  const real per_cruise = frequency_of(g, r->cruise_ticks);
  const real per_ramp = frequency_of(g, ramp);
  const real way =
      is_ramping ? ratio_of(ramp, r->cruise_ticks) * (uu * uu) * (REAL(0.5) + v * (REAL(1) + v))
                 : ratio_of(2 * from_end - ramp, 2 * r->cruise_ticks);
  const real bend = per_cruise * per_ramp * (REAL(30) * uu * (v * v));
  fade[PLACE] = is_late ? way : REAL(1) - way;
  fade[SPEED] = -per_cruise * (uu * u * (REAL(1) + v * (REAL(3) + REAL(6) * v)));
  fade[ACCELERATION] = is_late ? bend : -bend;
  fade[JERK] = per_cruise * per_ramp * per_ramp * (REAL(60) * u * v * (u - v));
  const qc_way gone = {is_late, is_ramping, 2 * from_end - ramp, 2 * r->cruise_ticks, way};
  return gone;
}

/* The share that is left of so many metres. Returns the whole ones, and adds the rest to `place`.
 */
QC_FUNCTION int metres_left(qc_way way, int metres, real *place) {
  const long long product = (long long)metres * way.part;
  const int whole = way.is_ramping ? 0 : (int)(product / way.whole);
  const real rest = way.is_ramping
                        ? way.share * real_of_metres(metres)
                        : ratio_of((int)(product - (long long)whole * way.whole), way.whole);
  *place = way.is_late ? *place + rest : *place - rest;
  return way.is_late ? whole : metres - whole;
}

/* now += fade (halting - now), with derivatives by Leibniz's rule. `now` is from `metres`, before
 * and after. */
QC_FUNCTION void fade_in(const qc_gains *g, qc_reference *r, qc_metres *metres) {
  real f[ORDERS], gap[ORDERS];
  const qc_way way = fade_of(g, r, f);
  for (int k = 0; k < 4; k++) {
    for (int n = PLACE; n < ORDERS; n++) gap[n] = r->halting.at[n][k] - r->now.at[n][k];
    real nearer = f[0] * gap[0];
    const int apart =
        REAL_MOVES_ORIGIN && k < 3 ? metres_between(metres->at[k], r->halting_metres.at[k]) : 0;
    if (apart) {
      metres->at[k] = metres_plus(metres->at[k], metres_left(way, apart, &nearer));
      gap[0] = gap[0] + real_of_metres(apart);
    }
    const real added[ORDERS] = {
        nearer, f[1] * gap[0] + f[0] * gap[1],
        f[2] * gap[0] + REAL(2) * f[1] * gap[1] + f[0] * gap[2],
        f[3] * gap[0] + REAL(3) * (f[2] * gap[1] + f[1] * gap[2]) + f[0] * gap[3]};
    for (int n = PLACE; n < ORDERS; n++) r->now.at[n][k] = r->now.at[n][k] + added[n];
  }
}

/* Make `now`, which is from `metres`, be from the origin. */
QC_INLINE void measure_from_origin(qc_reference *r, qc_metres metres) {
  v3_store(r->now.at[PLACE], place_from(r->origin, metres, wanted(r, PLACE)));
}

/* Move a tick along, and return whether there is more. Segments wait until they are reached; laps
 * turn while they are joined. */
QC_FUNCTION int follow_path(const qc_gains *g, qc_reference *r, const qc_path *path, real reach) {
  const int is_joining = r->fade_tick < r->ramp_ticks + r->cruise_ticks;
  const int segments = path ? path->route->segment_count : 0;
  if (segments > 0 && r->part >= segments) return 0;  // the caller changed the path
  qc_metres metres = metres_on(path, r, r->part);
  point_on(path, r, &r->now);
  if (is_joining) {
    follow_velocity(g, &r->halting, r->remainders, v3_zero(), reach);
    fade_in(g, r, &metres);
    r->fade_tick++;
  } else {
    clear_remainders(r);
  }
  measure_from_origin(r, metres);
  r->now.at[PLACE][3] = within_half_turn(r->now.at[PLACE][3]);
  if (!path || (segments > 0 && is_joining)) return is_joining;

  const int length = segments > 0 ? path->segments[r->part].ticks : path->route->lap_ticks;
  const int is_last = !is_joining && r->part + 1 == (segments > 0 ? segments : path->route->laps);
  if (is_last && r->tick >= length) return 0;
  if (++r->tick >= length && !is_last) {
    r->tick = 0;
    if (!is_joining) r->part = counted_on(r->part);
  }
  return 1;
}

#endif
