/* An engine's entry points for the flight stack, and its conversions. */
#ifndef QC_INSTANCE_CONTROL_H
#define QC_INSTANCE_CONTROL_H

#include "../../core/control/stack.h"
#include "../engine.h"

static void narrow(const double *values, void *stored, size_t count) {
  for (size_t i = 0; i < count; i++) ((real *)stored)[i] = REAL(values[i]);
}

static void widen(const void *stored, double *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = real_to_double(((const real *)stored)[i]);
}

static qc_design design_of(const qc_controller *c) {
  const qc_design design = {c->rotors,
                            (const qc_model *)c->constants,
                            (const qc_effect_constants *)c->extras,
                            (const qc_gains *)c->gains,
                            (const qc_times *)c->times,
                            0};
  return design;
}

static void start_stack_in_flight(const qc_controller *c) {
  const qc_design design = design_of(c);
  start_in_flight(&design, (qc_stack *)c->memory);
}

static void tick_one_stack(const qc_controller *c, unsigned fresh, int request,
                           const double *inputs, int64_t *status, double *outputs) {
  qc_design design = design_of(c);
  qc_law law;
  if (c->law) {
    const qc_law given = {c->law->run,          c->law_settings,      c->law_tables, c->law_memory,
                          c->law->memory_bytes, c->law->signal_count, c->law->leads};
    law = given;
    design.law = &law;
#ifdef QC_THREADS_PROBE
    c->law->adopt_probe(QC_THREADS_PROBE);
#endif
  }
  const qc_path path = {(const qc_route *)c->route, (const qc_segment *)c->segments};
  qc_input in;
  qc_output out;
  in.fresh = fresh;
  in.request = request;
  narrow(inputs, (char *)&in + offsetof(qc_input, gyro), QC_INPUT_COUNT);
  tick_stack(&design, (qc_stack *)c->memory, &in, &path, &out);
#define COPY_STATUS(type, name, meaning) *status++ = out.name;
  QC_STACK_STATUS(COPY_STATUS)
  widen((char *)&out + offsetof(qc_output, estimate_position), outputs,
        (size_t)(QC_OUTPUT_COUNT + c->rotors));
  widen(((qc_stack *)c->memory)->slot.signals, outputs + QC_OUTPUT_COUNT + c->rotors,
        c->law ? (size_t)(1 + c->law->signal_count) : 0);
}

#endif
