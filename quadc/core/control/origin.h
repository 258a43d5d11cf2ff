/* A stack in a software type holds each position from an origin that follows the vehicle in whole
 * metres, so that it is as accurate far away as at home. Like ticks, those metres are integers.
 *
 * In float32 and float64 the origin stays at 0, and none of this makes any code. */
#ifndef QC_CONTROL_ORIGIN_H
#define QC_CONTROL_ORIGIN_H

#include "counting.h"

typedef struct {
  int at[3];
} qc_metres;

// Inputs and paths have their whole metres only in a software type.
#if defined(REAL_IS_SOFTWARE) && REAL_IS_SOFTWARE
#define QC_WITH_ORIGIN(members) members
#define QC_METRES_IN(member) (member)
#else
#define QC_WITH_ORIGIN(members)
#define QC_METRES_IN(member) no_metres()
#endif

QC_INLINE qc_metres no_metres(void) {
  const qc_metres none = {{0, 0, 0}};
  return none;
}

// No difference overflows, whatever an input holds.
QC_INLINE int metres_between(int from, int to) { return (int)((unsigned)to - (unsigned)from); }
QC_INLINE int metres_plus(int a, int b) { return (int)((unsigned)a + (unsigned)b); }

/* The furthest, on each axis, that the type can look. */
QC_INLINE int reach_in_metres(void) { return real_is_finite(REAL(60000)) ? 30000 : 1000; }

QC_FUNCTION real real_of_metres(int metres) {
  const int reach = reach_in_metres();
  return metres ? ratio_of(metres < -reach ? -reach : metres > reach ? reach : metres, 1) : REAL(0);
}

QC_INLINE int size_of_gap(int from, int to) {
  const int gap = metres_between(from, to);
  return gap < -QC_LONG_AGO ? QC_LONG_AGO : gap < 0 ? -gap : gap;
}

// On the axis on which they are furthest apart.
QC_FUNCTION int metres_apart(qc_metres a, qc_metres b) {
  int most = 0;
  for (int k = 0; REAL_MOVES_ORIGIN && k < 3; k++) {
    const int gap = size_of_gap(a.at[k], b.at[k]);
    most = gap > most ? gap : most;
  }
  return most;
}

QC_INLINE int are_further_than(int most, qc_metres a, qc_metres b) {
  return metres_apart(a, b) > most;
}

/* What is beyond reach is seen at that reach. This makes a length or a time true again. */
QC_INLINE real in_full(real seen, int metres) {
  if (!REAL_MOVES_ORIGIN || metres <= reach_in_metres()) return seen;
  return seen * ratio_of(metres, reach_in_metres());
}

/* What is `rest` from `base`, as it is from `origin`. */
QC_INLINE real level_from(int origin, int base, real rest) {
  if (!REAL_MOVES_ORIGIN || base == origin) return rest;
  return rest + real_of_metres(metres_between(origin, base));
}

// One that is beyond reach keeps its direction.
QC_FUNCTION vec3 place_from(qc_metres origin, qc_metres base, vec3 rest) {
  const int apart = metres_apart(origin, base);
  if (REAL_MOVES_ORIGIN && apart > reach_in_metres()) {
    real way[3];
    for (int k = 0; k < 3; k++) way[k] = ratio_of(metres_between(origin.at[k], base.at[k]), apart);
    return v3_scale(v3_load(way), real_of_metres(apart));
  }
  return v3(level_from(origin.at[0], base.at[0], rest.x),
            level_from(origin.at[1], base.at[1], rest.y),
            level_from(origin.at[2], base.at[2], rest.z));
}

/* The origin that is near this place. It waits for 0.75 m, so that a hover does not move it. */
QC_FUNCTION qc_metres origin_near(qc_metres origin, vec3 place) {
  const real along[3] = {place.x, place.y, place.z};
  for (int k = 0; REAL_MOVES_ORIGIN && k < 3; k++) {
    if (!(real_abs(along[k]) > REAL(0.75) && real_is_finite(along[k]))) continue;
    const int step = whole_part(along[k] + (along[k] > REAL(0) ? REAL(0.5) : REAL(-0.5)));
    origin.at[k] = metres_plus(origin.at[k], step);
  }
  return origin;
}

/* For whatever makes the inputs. One beyond 1e7 m stays whole, and the stack rejects it. */
QC_FUNCTION int nearest_metres(double x) {
  return REAL_MOVES_ORIGIN && x > -1e7 && x < 1e7 ? (int)(x + (x > 0 ? 0.5 : -0.5)) : 0;
}

#endif
