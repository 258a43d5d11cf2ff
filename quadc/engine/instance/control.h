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
                            0,
                            0};
  return design;
}

static void start_stack_in_flight(const qc_controller *c) {
  const qc_design design = design_of(c);
  start_in_flight(&design, (qc_stack *)c->memory);
}

static int moves_origin(void) { return REAL_MOVES_ORIGIN; }

static void tick_in_one_type(const qc_controller *c, const qc_design *design, unsigned fresh,
                             int request, const double *inputs, const qc_path *path, qc_output *out,
                             double *outputs) {
  qc_stack *stack = (qc_stack *)c->memory;
  qc_input in;
  in.fresh = fresh;
  in.request = request;
  for (int at = 0; at < QC_INPUT_COUNT; at++) set_input(&in, at, inputs[at]);
  tick_stack(design, stack, &in, path, out);
  widen((char *)out + offsetof(qc_output, estimate_position), outputs,
        (size_t)(QC_OUTPUT_COUNT + c->rotors));
  for (int k = 0; k < 3; k++) {
    if (!stack->estimator.origin.at[k]) continue;
    outputs[k] += stack->estimator.origin.at[k];
    outputs[QC_ESTIMATE_OUTPUTS + k] += stack->estimator.origin.at[k];
  }
}

static void tick_in_parts(const qc_controller *c, qc_design *design, unsigned fresh, int request,
                          const double *inputs, const qc_path *path, qc_output *out,
                          double *outputs) {
  float given[QC_INPUT_COUNT], results[QC_OUTPUT_COUNT + QC_MAX_ROTORS];
  qc_parts parts = {c->estimator, c->rate_loop, given, results};
  design->parts = &parts;
  for (int i = 0; i < QC_INPUT_COUNT; i++) given[i] = (float)inputs[i];
  tick_mixed_stack(design, (qc_stack *)c->memory, fresh, request, path, out);
  design->parts = 0;
  for (int i = 0; i < QC_OUTPUT_COUNT + c->rotors; i++) outputs[i] = (double)results[i];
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
  qc_output out;
  if (c->estimator.run) {
    tick_in_parts(c, &design, fresh, request, inputs, &path, &out, outputs);
  } else {
    tick_in_one_type(c, &design, fresh, request, inputs, &path, &out, outputs);
  }
#define COPY_STATUS(type, name, meaning) *status++ = out.name;
  QC_STACK_STATUS(COPY_STATUS)
  widen(((qc_stack *)c->memory)->slot.signals, outputs + QC_OUTPUT_COUNT + c->rotors,
        c->law ? (size_t)(1 + c->law->signal_count) : 0);
  for (int i = 0; c->law && c->estimator.run && i <= c->law->signal_count; i++) {
    double *signal = outputs + QC_OUTPUT_COUNT + c->rotors + i;
    *signal = (double)(float)*signal;
  }
}

#endif
