#include "vehicle.h"

#include "../core/extras.h"
#include "../core/scaling.h"

#define PARAMETER_ROW(kind, name, range, meaning) {#name, "", meaning, QC_COUNT_##kind},
#define CONSTANT_ROW(kind, name, meaning) {#name, "", meaning, QC_COUNT_##kind},
#define STATE_ROW(name, components, meaning) {#name, components, meaning, 0},
#define LAST_ROW {0, 0, 0, 0}

const qc_field qc_body_parameter_fields[] = {QC_BODY_PARAMETERS(PARAMETER_ROW) LAST_ROW};
const qc_field qc_rotor_parameter_fields[] = {QC_ROTOR_PARAMETERS(PARAMETER_ROW) LAST_ROW};
const qc_field qc_body_constant_fields[] = {QC_BODY_CONSTANTS(CONSTANT_ROW) LAST_ROW};
const qc_field qc_rotor_constant_fields[] = {QC_ROTOR_CONSTANTS(CONSTANT_ROW) LAST_ROW};
const qc_field qc_state_fields[] = {QC_STATE_FIELDS(STATE_ROW) LAST_ROW};

const qc_field qc_body_extra_parameter_fields[] = {QC_BODY_EXTRA_PARAMETERS(PARAMETER_ROW)
                                                       LAST_ROW};
const qc_field qc_rotor_extra_parameter_fields[] = {QC_ROTOR_EXTRA_PARAMETERS(PARAMETER_ROW)
                                                        LAST_ROW};
const qc_field qc_body_extra_constant_fields[] = {QC_BODY_EXTRA_CONSTANTS(CONSTANT_ROW) LAST_ROW};
const qc_field qc_rotor_extra_constant_fields[] = {QC_ROTOR_EXTRA_CONSTANTS(CONSTANT_ROW) LAST_ROW};

#define FLAG_ROW(name) {#name, "", "", QC_##name}
const qc_field qc_effect_flags[] = {
    FLAG_ROW(WIND),   FLAG_ROW(BATTERY), FLAG_ROW(COMPENSATED),   FLAG_ROW(BASE_EFFECTS),
    FLAG_ROW(PACK),   FLAG_ROW(DELAY),   FLAG_ROW(WORLD),         FLAG_ROW(IMPULSE),
    FLAG_ROW(PUSHED), FLAG_ROW(DRAG),    FLAG_ROW(SIDEWAYS_DRAG), FLAG_ROW(UNEQUAL_LAGS),
    LAST_ROW};

const int qc_max_rotors = QC_MAX_ROTORS, qc_remainder_gain = QC_REMAINDER_GAIN;

static const qc_extra_parameters *extra_parameters(const double *parameters, int rotors) {
  return (const qc_extra_parameters *)(((const qc_parameters *)parameters)->rotors + rotors);
}

int qc_vector_size(int rotors, unsigned effects) {
  return vector_size((qc_shape){rotors, effects});
}

int qc_stored_size(int rotors, unsigned effects) {
  return stored_size((qc_shape){rotors, effects});
}

int qc_delay_in_steps(double delay, double dt) { return delay_in_steps((float)delay, (float)dt); }

const char *qc_bad_parameter(const double *parameters, int rotors) {
  const char *name = bad_parameter((const qc_parameters *)parameters, rotors);
  return name ? name : bad_extra_parameter(extra_parameters(parameters, rotors), rotors);
}

double qc_speed_for_thrust(const double *parameters, int rotors, int rotor, double thrust) {
  return speed_on_curve(&((const qc_parameters *)parameters)->rotors[rotor],
                        &extra_parameters(parameters, rotors)->rotors[rotor], thrust);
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
  prepare(p, rotors, units, (qc_constants *)constants);
  const unsigned controllable = prepare_extras(p, extra, rotors, units, (qc_constants *)constants,
                                               (qc_extra_constants *)extras);

  for (int i = 0; i < vector_size(shape); i++) state_units[i] = 1;
  for (int i = 0; i < rotors; i++) state_units[ROTOR_SPEEDS + i] = units.speed;
  state_units[energy_index(shape)] = units.energy;

  const double longest = longest_timestep_with_extras(extra, rotors, longest_timestep(p, rotors));
  return (qc_outline){shape.effects, controllable, longest};
}
