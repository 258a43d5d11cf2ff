/* The core's lists of fields, as one table for Python. */
#include "../core/control/fields.h"
#include "../core/prepare/parameters.h"
#include "vehicle.h"

#define PARAMETER_ROW(kind, name, range, key, meaning) \
  {#name, #range " " #key, meaning, QC_COUNT_##kind},
#define STATE_ROW(name, components, meaning) {#name, components, meaning, 0},
#define FLAG_ROW(name) {#name, "", "", QC_##name},
#define SETTING_ROW(kind, name, range, meaning) {#name, #range, meaning, QC_COUNT_##kind},
#define CONSTANT_ROW(kind, name, meaning) {#name, "", meaning, QC_COUNT_##kind},
#define TIME_ROW(name) {#name, "", "", 1},
#define NUMBERS_ROW(name, count, meaning) {#name, "", meaning, count},
#define STATUS_ROW(type, name, meaning) {#name, #type, meaning, 1},
#define TEXT_ROW(name, text) {#name, "", text, 0},
#define OBSERVATION_ROW(name, size, meaning) {#name, #size, meaning, 0},
#define TABLE(name) {#name, "", "", -1},

// Each table begins with its name, in a row whose count is -1.
// clang-format off
const qc_field qc_tables[] = {
    TABLE(body_parameters) QC_BODY_PARAMETERS(PARAMETER_ROW)
    TABLE(rotor_parameters) QC_ROTOR_PARAMETERS(PARAMETER_ROW)
    TABLE(body_extra_parameters) QC_BODY_EXTRA_PARAMETERS(PARAMETER_ROW)
    TABLE(rotor_extra_parameters) QC_ROTOR_EXTRA_PARAMETERS(PARAMETER_ROW)
    TABLE(body_constants) QC_BODY_CONSTANTS(CONSTANT_ROW)
    TABLE(rotor_constants) QC_ROTOR_CONSTANTS(CONSTANT_ROW)
    TABLE(body_extra_constants) QC_BODY_EXTRA_CONSTANTS(CONSTANT_ROW)
    TABLE(rotor_extra_constants) QC_ROTOR_EXTRA_CONSTANTS(CONSTANT_ROW)
    TABLE(state_fields) QC_STATE_FIELDS(STATE_ROW)
    TABLE(effects) FLAG_ROW(WIND) FLAG_ROW(BATTERY) FLAG_ROW(COMPENSATED) FLAG_ROW(BASE_EFFECTS)
        FLAG_ROW(PACK) FLAG_ROW(DELAY) FLAG_ROW(WORLD) FLAG_ROW(IMPULSE) FLAG_ROW(PUSHED) FLAG_ROW(DRAG)
        FLAG_ROW(SIDEWAYS_DRAG) FLAG_ROW(UNEQUAL_LAGS) FLAG_ROW(CARRIES_SUMS) FLAG_ROW(KEEPS_CRASH)
        FLAG_ROW(ZERO_TERMS)
    TABLE(rate_settings) QC_RATE_SETTINGS(SETTING_ROW)
    TABLE(cascade_settings) QC_CASCADE_SETTINGS(SETTING_ROW)
    TABLE(rate_gains) QC_RATE_GAINS(CONSTANT_ROW)
    TABLE(cascade_gains) QC_CASCADE_GAINS(CONSTANT_ROW)
    TABLE(times) QC_STACK_TIMES(TIME_ROW)
    TABLE(sources) QC_SOURCES(TEXT_ROW)
    TABLE(inputs) QC_STACK_INPUTS(NUMBERS_ROW)
    TABLE(status) QC_STACK_STATUS(STATUS_ROW)
    TABLE(outputs) QC_STACK_OUTPUTS(NUMBERS_ROW)
    TABLE(states) QC_STACK_STATES(TEXT_ROW)
    TABLE(causes) QC_CAUSES(TEXT_ROW)
    TABLE(refusals) QC_REFUSALS(TEXT_ROW)
    TABLE(observations) QC_OBSERVATIONS(OBSERVATION_ROW)
    {0, 0, 0, 0}};
// clang-format on
