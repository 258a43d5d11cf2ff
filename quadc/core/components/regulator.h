/* The hover's state feedback as a component. */
#ifndef QC_COMPONENTS_REGULATOR_H
#define QC_COMPONENTS_REGULATOR_H

#include "record.h"
//
#include "../control/state_feedback.h"

// The first five are the signals that it takes for the state.
// clang-format off
#define QC_REGULATOR_FIELDS(X)                                                               \
  X(PLACE, position) X(PLACE, velocity) X(PLACE, attitude) X(PLACE, body_rates)              \
  X(PLACE, rotor_speeds) X(PLACE, output) X(PLACE, goal) X(NUMBER, yaw) X(COUNT, rotors)     \
  X(PLACE, trim_attitude) X(PLACE, trim_speeds) X(PLACE, gain) X(NUMBER, reach)
// clang-format on

QC_RECORD(regulator, QC_REGULATOR_FIELDS);

QC_FUNCTION void run_regulator(qc_regulator *r, const qc_moment *now) {
  double x[QC_MAX_STATE], *memory = now->memory;
  const qc_feedback feedback = {(int)r->rotors, memory + r->trim_attitude, memory + r->trim_speeds,
                                memory + r->gain, r->reach};
  v3_store(x + POSITION, v3_load(memory + r->position));
  v3_store(x + VELOCITY, v3_load(memory + r->velocity));
  quat_store(x + ATTITUDE, quat_load(memory + r->attitude));
  v3_store(x + BODY_RATES, v3_load(memory + r->body_rates));
  for (int i = 0; i < feedback.rotors; i++) x[ROTOR_SPEEDS + i] = memory[r->rotor_speeds + i];
  feed_back(&feedback, x, v3_load(memory + r->goal), r->yaw, memory + r->output);
}

#endif
