/* The flight stack's reference alone, in float64, for a controller that looks ahead. */
#include "../core/control/tuning.h"
//
#include "../core/control/reference.h"
#include "vehicle.h"

const int qc_reference_bytes = sizeof(qc_reference);

int qc_preview(const double *gains, void *memory, const void *route, const void *segments,
               int joins, int ticks, double *points) {
  const qc_gains *g = (const qc_gains *)gains;
  const qc_path path = {(const qc_route *)route, (const qc_segment *)segments};
  qc_reference *r = (qc_reference *)memory;
  const double reach = g->gravity * g->tilt_tangent;
  if (joins) join(g, r, &path, joining_speed(g, &path));
  for (int tick = 0; tick < ticks; tick++) {
    int goes_on = 1;
    if (route) {
      goes_on = follow_path(g, r, &path, reach);
    } else {
      follow_velocity(g, &r->now, r->remainders, v3_zero(), reach);
    }
    ((qc_point *)points)[tick] = r->now;
    if (!goes_on) return tick + 1;
  }
  return ticks + 1;
}
