/* An engine's entry points for the flight stack. */
#ifndef QC_INSTANCE_CONTROL_H
#define QC_INSTANCE_CONTROL_H

#include "../../core/control/stack.h"
#include "single.h"

static qc_design design_of(const qc_controller *c) {
  const qc_design design = {c->rotors, (const qc_model *)c->constants,
                            (const qc_effect_constants *)c->extras, (const qc_gains *)c->gains,
                            (const qc_times *)c->times};
  return design;
}

static void start_stack_in_flight(const qc_controller *c) {
  const qc_design design = design_of(c);
  start_in_flight(&design, (qc_stack *)c->memory);
}

static void tick_one_stack(const qc_controller *c, unsigned fresh, int request,
                           const double *inputs, int64_t *status, double *outputs) {
  const qc_design design = design_of(c);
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
}

#endif
