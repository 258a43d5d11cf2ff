/* What passes between the parts of a mixed stack, and how each side converts it. */
#ifndef QC_PARTS_CALLS_H
#define QC_PARTS_CALLS_H

#include "../drive.h"

// All that the rest of the stack reads of the estimator: X(member, count), and then X(member).
// The first five are also the first of QC_STACK_OUTPUTS.
#define QC_ESTIMATE_NUMBERS(X) \
  X(position.value, 3)         \
  X(velocity.value, 3)         \
  X(attitude, 4)               \
  X(rates, 3) X(gyro_bias.value, 3) X(accel_bias.value, 3) X(accel, 3) X(force, 3) X(rotation, 9)
#define QC_ESTIMATE_COUNTS(X) X(is_aligned) X(motion_age) X(accel_age) X(gates[READ_VELOCITY].age)

#define QC_PLUS_NUMBERS(member, count) +count
#define QC_PLUS_COUNTED(member) +1
enum { QC_RATES_AT = 10, QC_ESTIMATE_OUTPUTS = 16 };

typedef struct {
  const qc_times *times;
  qc_health *health;
  const float *inputs;
  unsigned fresh;
  int is_flying, is_clear_of_ground, is_piloted;
  float expected[6];

  // To be written.
  qc_metres origin;
  float false_bias[3], numbers[QC_ESTIMATE_NUMBERS(QC_PLUS_NUMBERS)];
  int counts[QC_ESTIMATE_COUNTS(QC_PLUS_COUNTED)];
} qc_estimator_call;

typedef struct {
  qc_drive_switches how;
  const float *gyro;
  float given[3 + QC_LAW_VALUES];  // qc_drive_numbers

  // To be written. Speeds are shares of the top speed, since each type has its own unit.
  float thrust, speeds[QC_MAX_ROTORS], *throttles;
} qc_drive_call;

// `numbers` is a struct of nothing but `real`.
QC_OUT_OF_LINE float *to_floats(const void *numbers, int count, float *floats) {
  for (int i = 0; i < count; i++)
    floats[i] = real_to_float(((const qc_any_real *)numbers)[i].value);
  return floats + count;
}

QC_OUT_OF_LINE const float *from_floats(const float *floats, int count, void *numbers) {
  for (int i = 0; i < count; i++) ((qc_any_real *)numbers)[i].value = real_of_float(floats[i]);
  return floats + count;
}

/* The inputs from `first` up to `end`. */
QC_FUNCTION void read_floats(const float *inputs, int first, int end, qc_input *in) {
  from_floats(inputs + first, end - first, (real *)((char *)in + offsetof(qc_input, gyro)) + first);
  for (int at = first; REAL_MOVES_ORIGIN && at < end; at++) {
    if (is_a_place(at)) set_input(in, at, (double)inputs[at]);
  }
}

enum { FROM_SENSORS = FROM_IMU | FROM_MAGNETOMETER | FROM_HEIGHT };

QC_FUNCTION int drive_number_count(int rotors) { return 3 + (rotors > 4 ? rotors : 4); }

/* The `run` of an estimator in this type. */
QC_FUNCTION void run_estimator_part(const qc_part *part, void *given) {
  qc_estimator_call *call = (qc_estimator_call *)given;
  qc_estimator *est = (qc_estimator *)part->memory;
  qc_expectation expected = {call->is_flying, call->is_clear_of_ground, call->is_piloted, v3_zero(),
                             v3_zero()};
  from_floats(from_floats(call->expected, 3, &expected.accel), 3, &expected.turning);
  qc_input in = QC_ZEROED;
  read_floats(call->inputs, 0, QC_INPUT_AT(battery), &in);
  const unsigned fresh =
      plausible_sources(&in, call->fresh & FROM_SENSORS) | (call->fresh & ~(unsigned)FROM_SENSORS);
  const vec3 false_bias = run_estimator((const qc_gains *)part->gains, call->times, call->health,
                                        est, &in, fresh, &expected);

  call->origin = est->origin;
  to_floats(&false_bias, 3, call->false_bias);
  float *numbers = call->numbers;
  int *counts = call->counts;
#define QC_SEND_NUMBERS(member, count) numbers = to_floats(&est->member, count, numbers);
#define QC_SEND_COUNT(member) *counts++ = est->member;
  QC_ESTIMATE_NUMBERS(QC_SEND_NUMBERS)
  QC_ESTIMATE_COUNTS(QC_SEND_COUNT)
}

/* The `run` of a rate loop in this type. */
QC_FUNCTION void run_rate_loop_part(const qc_part *part, void *given) {
  qc_drive_call *call = (qc_drive_call *)given;
  const qc_design d = {part->rotors,
                       (const qc_model *)part->constants,
                       (const qc_effect_constants *)part->extras,
                       (const qc_gains *)part->gains,
                       0,
                       0,
                       0};
  const int rotors = shape_in(&d).rotors;
  qc_drive_numbers numbers;
  qc_supply supply;
  real gyro[3], speeds[QC_MAX_ROTORS], throttles[QC_MAX_ROTORS];
  from_floats(call->given, drive_number_count(rotors), &numbers);
  from_floats(call->gyro, 3, gyro);
  read_supply(&d, numbers.voltage_drop, numbers.spent, &supply);
  call->thrust = real_to_float(drive(&d, (qc_rate_loop *)part->memory, &supply, v3_load(gyro),
                                     &call->how, &numbers, speeds, throttles));
  for (int i = 0; i < rotors; i++) {
    call->speeds[i] = real_to_float(speeds[i] / d.m->rotors[i].max_speed);
  }
  to_floats(throttles, rotors, call->throttles);
}

/* `run_estimator`, by the part. The stack's own estimator is then only a copy of what it reads. */
QC_FUNCTION vec3 ask_estimator(const qc_design *d, qc_stack *s, unsigned fresh,
                               const qc_expectation *expected) {
  qc_estimator_call call;
  call.times = d->times;
  call.health = &s->health;
  call.inputs = d->parts->inputs;
  call.fresh = fresh;
  call.is_flying = expected->is_flying;
  call.is_clear_of_ground = expected->is_clear_of_ground;
  call.is_piloted = expected->is_piloted;
  to_floats(&expected->turning, 3, to_floats(&expected->accel, 3, call.expected));
  d->parts->estimator.run(&d->parts->estimator, &call);

  qc_estimator *est = &s->estimator;
  float *outputs = d->parts->outputs;
  for (int i = 0; i < QC_ESTIMATE_OUTPUTS; i++) outputs[i] = call.numbers[i];
  for (int k = 0; k < 3; k++) {
    float *place = call.numbers + k;
    outputs[k] += (float)call.origin.at[k];
    *place += (float)metres_between(est->origin.at[k], call.origin.at[k]);
    const int step = *place > 0.75f || *place < -0.75f ? nearest_metres((double)*place) : 0;
    est->origin.at[k] = metres_plus(est->origin.at[k], step);
    *place -= (float)step;
  }
  const float *numbers = call.numbers;
  const int *counts = call.counts;
#define QC_RECEIVE_NUMBERS(member, count) numbers = from_floats(numbers, count, &est->member);
#define QC_RECEIVE_COUNT(member) est->member = *counts++;
  QC_ESTIMATE_NUMBERS(QC_RECEIVE_NUMBERS)
  QC_ESTIMATE_COUNTS(QC_RECEIVE_COUNT)
  vec3 false_bias;
  from_floats(call.false_bias, 3, &false_bias);
  return false_bias;
}

/* `drive`, by the part. */
QC_FUNCTION real ask_rate_loop(const qc_design *d, const qc_drive_switches *how,
                               const qc_drive_numbers *given, real *speeds, real *throttles) {
  const int rotors = shape_in(d).rotors;
  qc_drive_call call;
  call.how = *how;
  call.gyro = d->parts->outputs + QC_RATES_AT;
  call.throttles = d->parts->outputs + QC_OUTPUT_COUNT;
  to_floats(given, drive_number_count(rotors), call.given);
  d->parts->rate_loop.run(&d->parts->rate_loop, &call);
  for (int i = 0; i < rotors; i++) {
    speeds[i] = real_of_float(call.speeds[i]) * d->m->rotors[i].max_speed;
  }
  from_floats(call.throttles, rotors, throttles);
  return real_of_float(call.thrust);
}

#endif
