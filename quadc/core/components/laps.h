/* Times laps through gates, which must be passed in order and from the front.
 * A crash ends the race: the times stay as they were. */
#ifndef QC_COMPONENTS_LAPS_H
#define QC_COMPONENTS_LAPS_H

#include "envelope.h"
#include "record.h"
//
#include "../world/world.h"

// A gate is a box whose x axis is the way through. `output` is the place of a `qc_lap_times`.
// `bits` is the place of the vehicle's, as in envelope.h.
// clang-format off
#define QC_LAPS_FIELDS(X)                                                                   \
  X(PLACE, state) X(PLACE, bits) X(PLACE, gates) X(COUNT, gate_count) X(PLACE, output)      \
  X(VECTOR, before) X(COUNT, has_begun) X(NUMBER, began_at)
// clang-format on

QC_RECORD(laps, QC_LAPS_FIELDS);

typedef struct QC_MAY_ALIAS {
  double next_gate, count, time, last, best;
} qc_lap_times;

QC_FUNCTION void run_laps(qc_laps *laps, const qc_moment *now) {
  const qc_field_COUNT *bits = (const qc_field_COUNT *)(now->memory + laps->bits);
  if ((*bits >> CRASH_SHIFT) & 3) return;

  qc_lap_times *out = (qc_lap_times *)(now->memory + laps->output);
  const int next = (int)out->next_gate;
  const qc_box *gate = (const qc_box *)(now->memory + laps->gates) + next;
  const vec3 position = v3_load(now->memory + laps->state + POSITION);
  const vec3 from = place_in_box(gate, laps->before), to = place_in_box(gate, position);
  const double time = (double)now->step * now->dt;
  laps->before = position;

  if (now->step > 0 && from.x < 0 && to.x >= 0) {
    const double share_after = to.x / (to.x - from.x),
                 passed_at = time - share_after * now->elapsed;
    const vec3 through = v3_abs(v3_add_scaled(to, v3_sub(from, to), share_after));
    if (through.y <= gate->half_size.y && through.z <= gate->half_size.z) {
      if (next == 0 && laps->has_begun) {
        out->last = passed_at - laps->began_at;
        out->best = out->count > 0 ? at_most(out->best, out->last) : out->last;
        out->count += 1;
      }
      if (next == 0) laps->began_at = passed_at;
      laps->has_begun = 1;
      out->next_gate = (double)((next + 1) % laps->gate_count);
    }
  }
  out->time = laps->has_begun ? time - laps->began_at : 0;
}

#endif
