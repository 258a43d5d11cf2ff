/* The posit16 engine's steps: unpack what they read, step, and pack the state again. */
#include "unpacked_posit16.h"

#include "views.h"

static void unpack(const void *patterns, int first, int count, void *values) {
  for (int i = first; i < first + count; i++) {
    const real value = {posit16_to_double(((const posit16 *)patterns)[i])};
    __builtin_memcpy((real *)values + i, &value, sizeof value);
  }
}

extern "C" qc_packed_steps qc_posit16_steps;

void qc_posit16_steps(int rotors, unsigned effects, const qc_packed_inputs *in, void *state,
                      int64_t steps) {
  const qc_shape shape = stepping_shape(rotors, effects);
  qc_model m;
  qc_effect_constants e;
  qc_timestep h;
  real air[QC_MAX_AIR], x[2 * QC_MAX_STATE + 1], command[QC_MAX_ROTORS];
  unpack(in->constants, 0, reals_before_rotor<qc_model>(rotors), &m);
  if (has(shape, QC_WITH_EXTRAS))
    unpack(in->extras, 0, reals_before_rotor<qc_effect_constants>(rotors), &e);
  if (has(shape, QC_WIND)) unpack(in->air, WIND, 3, air);
  if (has(shape, QC_GROUND_EFFECT)) unpack(in->air, SURFACES, rotors, air);
  if (has(shape, QC_PUSHED)) unpack(in->air, WORLD_PUSH, QC_PUSH_SIZE, air);
  unpack(in->command, 0, rotors, command);
  unpack(in->timestep, 0, sizeof h / sizeof(real), &h);
  const int changing = memory_index(shape) + has(shape, QC_KEEPS_CRASH);
  unpack(state, 0, changing, x);

  const qc_context context = {shape, &m, &e, nullptr, air, nullptr, &h};
  for (int64_t i = 0; i < steps; i++) step(&context, nullptr, x, command);
  for (int i = 0; i < changing; i++) {
    ((posit16 *)state)[i] = posit16_from_double(x[i].bits);
  }
}
