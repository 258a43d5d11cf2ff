/* Notices that rounding has stalled a position. States are vectors in SI. */
#ifndef QC_COMPONENTS_STALL_H
#define QC_COMPONENTS_STALL_H

#include "../physics/shape.h"
#include "record.h"

/* Add to `missed` [m, on each axis] what rounding took from the move from `x` to `next`, and return
 * whether that has come to 1 cm. Each step is forgiven 1 % of its move, and as much as its change
 * of velocity could explain, since contact acts within a step. */
QC_INLINE int position_stalls(double *missed, const double *x, const double *next, double dt) {
  const vec3 before = v3_load(x + VELOCITY), after = v3_load(next + VELOCITY);
  const vec3 jump = v3_abs(v3_sub(after, before));
  int stalls = 0;
  for (int k = 0; k < 3; k++) {
    const double due = (x[VELOCITY + k] + next[VELOCITY + k]) / 2 * dt;
    const double forgiven = 0.01 * real_abs(due) + (jump.x + jump.y + jump.z) * dt;
    missed[k] += due - (next[POSITION + k] - x[POSITION + k]);
    missed[k] -= clamp(missed[k], -forgiven, forgiven);
    stalls |= real_abs(missed[k]) > 0.01;
  }
  return stalls;
}

#endif
