#include "vehicle.h"

#define QC_SETUP QC_FUNCTION  // a batch may prepare thousands of vehicles at each reset

#include "../core/physics/delay.h"
#include "../core/physics/timestep.h"
#include "../core/prepare/effects.h"
#include "../core/prepare/scaling.h"

const int qc_max_rotors = QC_MAX_ROTORS, qc_remainder_gain = QC_REMAINDER_GAIN;

static const qc_extra_parameters *extra_parameters(const double *parameters, int rotors) {
  return (const qc_extra_parameters *)(((const qc_parameters *)parameters)->rotors + rotors);
}

int qc_vector_size(int rotors, unsigned effects) {
  return vector_size((qc_shape){rotors, effects});
}

int qc_memory_index(int rotors, unsigned effects) {
  return memory_index((qc_shape){rotors, effects});
}

int qc_stored_size(int rotors, unsigned effects) {
  return stored_size((qc_shape){rotors, effects});
}

int qc_delay_in_steps(double delay, double dt) { return delay_in_steps((float)delay, (float)dt); }

void qc_fit_queue(void *queue, int row_bytes, int held, double old_dt, int rows, double dt,
                  const void *speeds) {
  fit_queue(queue, row_bytes, held, (float)old_dt, rows, (float)dt, speeds);
}

void qc_step_weights(double dt, int compensated, double *weights) {
  const double exact[] = {QC_STEP_WEIGHTS((double), dt, compensated ? QC_REMAINDER_GAIN : 1)};
  __builtin_memcpy(weights, exact, sizeof exact);
}

const char *qc_bad_parameter(const double *parameters, int rotors) {
  const char *name = bad_parameter((const qc_parameters *)parameters, rotors);
  return name ? name : bad_extra_parameter(extra_parameters(parameters, rotors), rotors);
}

double qc_speed_for_thrust(const double *parameters, int rotors, int rotor, double thrust) {
  return speed_for_thrust(&((const qc_parameters *)parameters)->rotors[rotor],
                          &extra_parameters(parameters, rotors)->rotors[rotor], thrust);
}

// The lag is as stable as the drag, up to a rate of 2 / dt. In a tenth of a second, a turn at 20
// rad/s reaches that limit too.
double qc_longest_prediction(const double *parameters, int rotors) {
  return longest_timestep((const qc_parameters *)parameters, extra_parameters(parameters, rotors),
                          rotors, 0.1, 2);
}

// Each of these structs ends in its rotors.
#define WORDS_IN(type) \
  ((offsetof(type, rotors) + (size_t)(rotors) * sizeof(((type *)0)->rotors[0])) / sizeof(double))

qc_counts qc_counts_for(int rotors) {
  return (qc_counts){WORDS_IN(qc_parameters) + WORDS_IN(qc_extra_parameters),
                     WORDS_IN(qc_constants), WORDS_IN(qc_extra_constants)};
}

void qc_choose_units(const double *parameters, int rotors, int scaled, double *units) {
  const qc_units chosen =
      scaled ? units_near_one((const qc_parameters *)parameters, rotors) : (qc_units){1, 1, 1, 1};
  __builtin_memcpy(units, &chosen, sizeof chosen);
}

qc_outline qc_prepare(const double *parameters, int rotors, const double *chosen, double *constants,
                      double *extras, double *state_units) {
  const qc_parameters *p = (const qc_parameters *)parameters;
  const qc_extra_parameters *extra = extra_parameters(parameters, rotors);
  const qc_shape shape = {rotors, effects_in_use(p, rotors) | extra_effects_in_use(extra, rotors)};
  const qc_units units = {chosen[0], chosen[1], chosen[2], chosen[3]};
  prepare(p, extra, rotors, units, (qc_constants *)constants);
  const unsigned controllable =
      prepare_extras(p, extra, rotors, units, (qc_extra_constants *)extras);

  for (int i = 0; i < vector_size(shape); i++) state_units[i] = 1;
  for (int i = 0; i < rotors; i++) state_units[ROTOR_SPEEDS + i] = units.speed;
  state_units[energy_index(shape)] = units.energy;

  const unsigned zeros =
      zero_terms((qc_constants *)constants, (qc_extra_constants *)extras, rotors);
  return (qc_outline){shape.effects, zeros, controllable,
                      longest_timestep(p, extra, rotors, QC_MAX_DT, 1)};
}
