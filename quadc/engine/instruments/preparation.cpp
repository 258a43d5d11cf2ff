/* Records how a vehicle's constants, step weights and rate gains follow from its parameters. */
#include "traced.h"
//
#include "../../core/math/trigonometry.h"

// Only the settings and dt reach these, and with a rate loop none of them varies.
static real exponential(real x) { return qc_exponential(x.value); }

static qc_phasor phasor_of_any(real angle) {
  double cosine, sine;
  qc_phasor_of(angle.value, &cosine, &sine);
  return {cosine, sine};
}

#include "../../core/control/rate_tuning.h"

namespace {

// The numbers of a struct that ends after its last rotor.
template <typename Type>
int count_in(int rotors) {
  return (int)((offsetof(Type, rotors) + (size_t)rotors * sizeof(Type::rotors[0])) / sizeof(wide));
}

struct Output {
  const char *array;
  wide *values;
  int count;
};

void tune_for(const qc_parameters *p, const qc_extra_parameters *extra, int rotors, wide dt,
              qc_rate_gains *gains) {
  qc_settings settings;
  for (size_t i = 0; i < sizeof settings / sizeof(wide); i++)
    ((wide *)&settings)[i] = __builtin_nan("");
  settings.rate = wide_min(1 / dt, 1e6);
  const qc_agility agility = agility_of(p, extra, rotors, p->mass);
  tune_rate_loop(&agility, extra->command_delay, &settings);
  prepare_rate_gains(p, &agility, &settings, gains);
}

}  // namespace

int qc_record_preparation(const qc_preparation *given, qc_node *nodes, int room) {
  const int rotors = given->rotors, base = count_in<qc_parameters>(rotors);
  const int count = base + count_in<qc_extra_parameters>(rotors);
  wide values[(sizeof(qc_parameters) + sizeof(qc_extra_parameters)) / sizeof(wide) + 1];
  recorder = {nullptr, nodes, 0, room};
  for (int i = 0; i <= count; i++) {
    values[i] = {given->values[i],
                 given->varies[i] ? append({QC_TAPE_INPUT, {}, "parameters", 0}) : (int)KNOWN};
  }

  const qc_parameters *p = (const qc_parameters *)values;
  const qc_extra_parameters *extra = (const qc_extra_parameters *)(values + base);
  const qc_units si = {1, 1, 1, 1};
  const wide dt = values[count], gain = given->is_compensated ? QC_REMAINDER_GAIN : 1;
  wide weights[] = {QC_STEP_WEIGHTS(WIDE, dt, gain)}, top_speeds[QC_MAX_ROTORS];
  qc_constants constants;
  qc_extra_constants extras;
  qc_rate_gains gains;
  prepare(p, extra, rotors, si, &constants);
  prepare_extras(p, extra, rotors, si, &extras);
  if (given->has_rate_loop) tune_for(p, extra, rotors, dt, &gains);
  for (int i = 0; i < rotors; i++) top_speeds[i] = constants.rotors[i].max_speed;

  const Output outputs[] = {
      {"constants", (wide *)&constants, count_in<qc_constants>(rotors)},
      {"extras", (wide *)&extras, count_in<qc_extra_constants>(rotors)},
      {"timestep", weights, sizeof weights / sizeof(wide)},
      {"top_speeds", top_speeds, rotors},
      {"gains", (wide *)&gains, given->has_rate_loop ? (int)(sizeof gains / sizeof(wide)) : 0}};
  for (const Output &each : outputs) {  // no operation may follow an output
    for (int i = 0; i < each.count; i++) each.values[i].node = each.values[i].place();
  }
  for (const Output &each : outputs) {
    for (int i = 0; i < each.count; i++)
      append({QC_TAPE_OUTPUT, {each.values[i].node}, each.array, 0});
  }
  return recorder.count;
}
