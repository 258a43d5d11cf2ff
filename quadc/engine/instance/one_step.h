/* The step itself, in the copies that pay for the build's shape. */
#ifndef QC_INSTANCE_ONE_STEP_H
#define QC_INSTANCE_ONE_STEP_H

#include "views.h"

#define STEP_PARAMETERS \
  const qc_context *QC_RESTRICT c, real *QC_RESTRICT x, const real *QC_RESTRICT speeds

enum { STEPS_WORTH_A_LOOP = 8 };

QC_INLINE qc_context in_stepping_shape(const qc_context *c) {
  return with_shape(c, stepping_shape(c->shape.rotors, c->shape.effects));
}

#ifdef PACKED_STEPS
extern "C" qc_packed_steps PACKED_STEPS;

QC_INLINE void take_steps(STEP_PARAMETERS, int64_t steps) {
  const qc_packed_inputs in = {c->m, c->e, c->air, speeds, c->h};
  PACKED_STEPS(c->shape.rotors, c->shape.effects, &in, x, steps);
}

QC_INLINE void take_step(STEP_PARAMETERS) { take_steps(c, x, speeds, 1); }
#else

QC_OUT_OF_LINE void exact_dynamics(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                                   const real *air, const real *x, const qc_drive *drive,
                                   real *rate) {
  dynamics(stepping_shape(shape.rotors, shape.effects), m, e, air, x, drive, rate);
}

// Four copies of a long derivative would cost more in cache than they save in calls.
#define DYNAMICS (EXACT_OR(EXACT_IS_LONG, 0) ? exact_dynamics : NULL)

QC_OUT_OF_LINE void take_step(STEP_PARAMETERS) {
  const qc_context own = in_stepping_shape(c);
  step(&own, DYNAMICS, x, speeds);
}

// It works out once what no state changes, and readying that would slow a single step. With lanes,
// the results would only spill.
QC_OUT_OF_LINE void take_many_steps(STEP_PARAMETERS, int64_t steps) {
  const qc_context own = in_stepping_shape(c);
  for (; steps > 0; steps--) step(&own, NULL, x, speeds);
}

QC_INLINE void take_steps(STEP_PARAMETERS, int64_t steps) {
  const int loops = EXACT_OR(LANES == 1 && !EXACT_IS_LONG, 0);
  if (loops && steps >= STEPS_WORTH_A_LOOP) {
    take_many_steps(c, x, speeds, steps);
  } else {
    for (; steps > 0; steps--) take_step(c, x, speeds);
  }
}

#endif
#endif
