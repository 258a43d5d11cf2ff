/* A table of values by time. */
#ifndef QC_COMPONENTS_SCHEDULE_H
#define QC_COMPONENTS_SCHEDULE_H

#include "record.h"

// Times are in steps, and rise. `passed` counts the rows whose time has come.
// clang-format off
#define QC_SCHEDULE_FIELDS(X)                                                     \
  X(PLACE, output) X(COUNT, size) X(PLACE, times) X(PLACE, values) X(COUNT, rows) \
  X(COUNT, interpolates) X(COUNT, passed)
// clang-format on

QC_RECORD(schedule, QC_SCHEDULE_FIELDS);

/* Nothing is written before the first row, and the last one holds. */
QC_FUNCTION void run_schedule(qc_schedule *table, const qc_moment *now) {
  const double *times = now->memory + table->times, step = (double)now->step;
  while (table->passed < table->rows && times[table->passed] <= step) table->passed++;
  if (table->passed == 0) return;

  const qc_i64 row = table->passed - 1;
  const double *from = now->memory + table->values + row * table->size, *to = from + table->size;
  double *out = now->memory + table->output;
  if (table->interpolates && table->passed < table->rows) {
    const double share = (step - times[row]) / (times[row + 1] - times[row]);
    for (qc_i64 i = 0; i < table->size; i++) out[i] = from[i] + share * (to[i] - from[i]);
  } else {
    for (qc_i64 i = 0; i < table->size; i++) out[i] = from[i];
  }
}

#endif
