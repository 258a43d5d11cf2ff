/* Runs the kernels on the recording type, with named arrays going in and coming out. */
#include "recording.h"
#include "../instance/views.h"
//
#include "../../core/control/observation.h"
#include "../../core/control/rate_loop.h"

namespace {

enum { WEIGHT_COUNT = sizeof(qc_timestep) / sizeof(real) };

void take(const char *array, void *values, int count) {
  for (int i = 0; i < count; i++) {
    const real input = {append({QC_TAPE_INPUT, {}, array, 0})};
    __builtin_memcpy((real *)values + i, &input, sizeof input);
  }
}

// Outputs end a tape: no operation may follow one.
void give(const char *array, const void *values, int count) {
  for (int i = 0; i < count; i++) {
    real output;
    __builtin_memcpy(&output, (const real *)values + i, sizeof output);
    append({QC_TAPE_OUTPUT, {output.node}, array, 0});
  }
}

void give(const char *name, mask holds) { append({QC_TAPE_OUTPUT, {holds.node}, name, 0}); }

// What every function may read.
struct Flight {
  qc_model m;
  qc_effect_constants e;
  real wind[3], x[2 * QC_MAX_STATE], speeds[QC_MAX_ROTORS];
  qc_timestep h;
  const qc_shape shape;
  const qc_context context = {shape, &m, &e, nullptr, wind, nullptr, &h};
  const qc_command command = {QC_SPEED, speeds, nullptr};

  explicit Flight(qc_shape of_vehicle) : shape(of_vehicle) {
    take("constants", &m, reals_before_rotor<qc_model>(shape.rotors));
    take("extras", &e, reals_before_rotor<qc_effect_constants>(shape.rotors));
    take("wind", wind, 3);
    take("state", x, stored_size(shape));
    take("command", speeds, shape.rotors);
  }
};

void take_step(const qc_context *c, real *x, const real *command) { step(c, nullptr, x, command); }

// A queue only moves values, so one row stands for any number: the oldest in, the newest out.
void record_step(Flight &f) {
  real waiting[QC_MAX_ROTORS];
  const int rows = has(f.shape, QC_DELAY);
  take("timestep", &f.h, WEIGHT_COUNT);
  take("queue", waiting, rows * f.shape.rotors);
  fly(&f.context, take_step, f.x, nullptr, {waiting, rows, &rows}, f.command, 0);
  give("state", f.x, stored_size(f.shape));
  give("queue", waiting, rows * f.shape.rotors);
}

template <qc_command_kind kind>
void record_commanded_speeds(Flight &f) {
  real wrench[WRENCH_SIZE], speeds[QC_MAX_ROTORS];
  if (kind == QC_WRENCH) take("wrench", wrench, WRENCH_SIZE);
  commanded_speeds(f.shape, &f.m, &f.e, f.x, f.context.air, kind,
                   kind == QC_WRENCH ? wrench : f.speeds, nullptr, speeds);
  give("speeds", speeds, f.shape.rotors);
}

void record_rate_loop(Flight &f) {
  qc_rate_gains gains;
  qc_onboard_loop loop;
  qc_supply supply;
  real rates[WRENCH_SIZE], wanted[QC_MAX_ROTORS], speeds[QC_MAX_ROTORS];
  take("rates", rates, WRENCH_SIZE);
  take("gains", &gains, sizeof gains / sizeof(real));
  take("loop", &loop, sizeof loop / sizeof(real));
  supply_in_state(f.shape, &f.m, &f.e, &gains, f.x, f.context.air, &supply);
  speeds_for_rates(f.shape, &f.m, &f.e, nullptr, &gains, &supply, &loop, f.x, rates, wanted);
  commanded_speeds(f.shape, &f.m, &f.e, f.x, f.context.air, QC_SPEED, wanted, nullptr, speeds);
  give("speeds", speeds, f.shape.rotors);
  give("loop", &loop, sizeof loop / sizeof(real));
}

void record_step_at(Flight &f) {
  take("timestep", &f.h, WEIGHT_COUNT);
  fly_at(&f.context, take_step, f.x, nullptr, f.speeds, 0);
  give("state", f.x, stored_size(f.shape));
}

void record_derivative_at(Flight &f) {
  real rate[QC_MAX_STATE], air[QC_MAX_AIR], filters[QC_MEMORY_SIZE];
  meet_air(&f.context, f.x, nullptr, 0, air, filters);
  derivative(f.shape, &f.m, &f.e, air, f.x, f.speeds, rate);
  give("state", rate, vector_size(f.shape));
}

void record_derivative(Flight &f) {
  real rate[QC_MAX_STATE];
  flight_derivative(&f.context, f.x, nullptr, f.command, rate);
  give("rate", rate, vector_size(f.shape));
}

void record_hover_command(Flight &f) {
  real speeds[QC_MAX_ROTORS];
  hover_command(f.shape, &f.m, f.x, speeds);
  give("speeds", speeds, f.shape.rotors);
}

// In the order of `broken_invariant`, which branches and so cannot be recorded.
void record_invariants(Flight &f) {
  const mask finite = state_is_finite(f.shape, f.x), unit = attitude_is_unit(f.x);
  const mask in_range = rotors_are_in_range(f.shape, &f.m, f.x), above = is_above_ground(&f.m, f.x);
  give("I4", finite);
  give("I2", unit);
  give("I3", in_range);
  give("I5", above);
}

// Each of QC_OBSERVATIONS under its own name, for an action of 4 numbers or of one a rotor.
template <bool is_by_rotor>
void record_observations(Flight &f) {
  const int rotors = f.shape.rotors, actions = is_by_rotor ? rotors : (int)WRENCH_SIZE;
  real over_hover[QC_MAX_ROTORS], past[3 * QC_MAX_ROTORS], all[9 * 3 + 12 + 4 * QC_MAX_ROTORS];
  qc_situation s;
  take("target", &s.target, 5 * 3);
  take("gates", s.gates, 2 * 6);
  take("over_hover", over_hover, rotors);
  take("past", past, 3 * actions);
  s.rotors = rotors;
  s.actions = actions;
  s.position = v3_load(f.x + POSITION);
  s.velocity = v3_load(f.x + VELOCITY);
  s.body_rates = v3_load(f.x + BODY_RATES);
  s.rotation = quat_matrix(quat_load(f.x + ATTITUDE));
  s.over_hover = over_hover;
  s.past_actions = past;
  real *ends[1 + QC_OBSERVATION_COUNT] = {all}, **part = ends;
  for (int i = 0; i < QC_OBSERVATION_COUNT; i++) ends[i + 1] = put_observation(i, &s, ends[i]);
#define GIVE_OBSERVATION(name, size, meaning)     \
  give(#name, part[0], (int)(part[1] - part[0])); \
  part++;
  QC_OBSERVATIONS(GIVE_OBSERVATION)
}

// One number of an action, with its three past values.
void record_action(Flight &) {
  real action, past[3];
  vec3 range;
  take("action", &action, 1);
  take("past", past, 3);
  take("range", &range, 3);
  const real command = command_for_action(range, remember_action(1, 0, action, past));
  give("command", &command, 1);
  give("past", past, 3);
}

void record_passing(Flight &) {
  qc_race_gate gate;
  vec3 ends[2];
  take("gate", &gate, 6);
  take("move", ends, 6);
  give("passes", passes_gate(gate, ends[0], ends[1], REAL(QC_GATE_RADIUS)));
}

const struct {
  const char *name;
  void (*record)(Flight &);
} FUNCTIONS[] = {{"step", record_step},
                 {"commanded_speeds", record_commanded_speeds<QC_SPEED>},
                 {"speeds_for_throttle", record_commanded_speeds<QC_THROTTLE>},
                 {"speeds_for_pulse", record_commanded_speeds<QC_PULSE>},
                 {"speeds_for_wrench", record_commanded_speeds<QC_WRENCH>},
                 {"speeds_for_rates", record_rate_loop},
                 {"step_at", record_step_at},
                 {"derivative_at", record_derivative_at},
                 {"derivative", record_derivative},
                 {"hover_command", record_hover_command},
                 {"invariants", record_invariants},
                 {"observations_for_rotors", record_observations<true>},
                 {"observations_for_rates", record_observations<false>},
                 {"action", record_action},
                 {"passing", record_passing}};

}  // namespace

#define OPERATION_NAME(name, result) #name,
const char *const qc_tape_operations[] = {QC_TAPE_OPERATIONS(OPERATION_NAME) nullptr};

int qc_record(const char *function, const qc_tape_subject *subject, qc_node *nodes, int room) {
  for (const auto &known : FUNCTIONS) {
    if (__builtin_strcmp(known.name, function) != 0) continue;
    recorder = {subject, nodes, 0, room};
    Flight flight({subject->rotors, subject->effects});
    known.record(flight);
    return recorder.count;
  }
  return -1;
}
