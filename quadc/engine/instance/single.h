/* An engine's entry points for one vehicle. */
#ifndef QC_INSTANCE_SINGLE_H
#define QC_INSTANCE_SINGLE_H

#include "../../core/prepare/prepare.h"
#include "../../core/prepare/speed_unit.h"
#include "../instruments/tape.h"
#include "views.h"
//
#include "control.h"

static void mark_finite(const void *stored, unsigned char *finite, size_t count) {
  for (size_t i = 0; i < count; i++) finite[i] = real_is_finite(((const real *)stored)[i]) != 0;
}

static real from_pattern(uint64_t pattern) {
  real x = REAL(0);
  __builtin_memcpy(&x, &pattern, sizeof x < sizeof pattern ? sizeof x : sizeof pattern);
  return x;
}

static uint64_t to_pattern(real x) {
  uint64_t pattern = 0;
  __builtin_memcpy(&pattern, &x, sizeof x < sizeof pattern ? sizeof x : sizeof pattern);
  return pattern;
}

#define RETURN_RESULT(name, result) \
  if (operation == QC_TAPE_##name) return result;

// One of a tape's operations, on bit patterns. A truth value is 0 or 1.
static uint64_t operate(int operation, uint64_t first, uint64_t second, uint64_t third) {
  const real a = from_pattern(first), b = from_pattern(second);
  QC_TAPE_OPERATIONS(RETURN_RESULT)
  return 0;
}

static double trim(const double *constants, int rotors) {
  return trimming_ratio((const qc_constants *)constants, rotors);
}

static void refine(double *constants) {
  if (REAL_IS_SOFTWARE) keep_rests((qc_constants *)constants);
}

// In SI. Compensation adds each remainder, but a carried sum shows as its type holds it.
static void decode(int rotors, unsigned effects, const void *stored, const double *units,
                   double *vector) {
  const qc_shape shape = {rotors, effects};
  const real *x = (const real *)stored, *remainder = x + vector_size(shape);
  for (int i = 0; i < vector_size(shape); i++) {
    double value = real_to_double(x[i]);
    if (has(shape, QC_COMPENSATED)) value += real_to_double(remainder[i]) / QC_REMAINDER_GAIN;
    vector[i] = value * units[i];
  }
}

static void advance_one(qc_step_blocks *steps, const qc_fleet *one, qc_order *order,
                        double *applied) {
#ifdef QC_WATCH_STEP
  QC_WATCH_STEP();
#endif
  real speeds[QC_MAX_ROTORS];
  order->applied = speeds;
  steps(one, order, 0, 1);
  order->applied = NULL;
  widen(speeds, applied, (size_t)one->rotors);
}

static void thrusts_of_one(const qc_fleet *one, double *thrusts) {
  const qc_world world = world_of(one);
  const qc_context context = block_context(one, 0, &world, NULL);
  real result[QC_MAX_ROTORS];
  rotor_thrusts(&context, block_state(one, 0), block_clocks(one, 0), result);
  widen(result, thrusts, (size_t)context.shape.rotors);
}

static void derivative_of_one(const qc_fleet *one, const qc_order *order, double *rate) {
  const qc_world world = world_of(one);
  const qc_context context = block_context(one, 0, &world, NULL);
  real room[QC_MAX_ROTORS + 1], result[QC_MAX_STATE];
  room[0] = REAL(0);  // with no rotors nothing else writes it, and the compiler would warn
  const qc_command command = block_command(one, order, 0, room);
  flight_derivative(&context, block_state(one, 0), block_clocks(one, 0), command, result);
  widen(result, rate, (size_t)vector_size(context.shape));
}

static void hover_command_of_one(const qc_fleet *one, double *command) {
  real result[QC_MAX_ROTORS];
  hover_command(shape_of(one), block_constants(one, 0), block_state(one, 0), result);
  widen(result, command, (size_t)one->rotors);
}

// Returns a bit for each part of the wrench that was given up. The state may be null.
static unsigned mix_for_one(const qc_fleet *one, const double *wrench, double *speeds,
                            double *achieved) {
  const qc_context context = block_context(one, 0, NULL, NULL);
  real asked[WRENCH_SIZE], result[QC_MAX_ROTORS];
  narrow(wrench, asked, WRENCH_SIZE);
  const qc_mix outcome = mix_in_state(context.shape, context.m, context.e,
                                      (const real *)one->states, context.air, asked, result);
  widen(result, speeds, (size_t)one->rotors);
  widen(outcome.achieved, achieved, WRENCH_SIZE);
  unsigned gave_up = 0;
  for (int k = 0; k < WRENCH_SIZE; k++) gave_up |= outcome.gave_up[k] ? 1u << k : 0;
  return gave_up;
}

static int broken_invariant_of_one(const qc_fleet *one) {
  return broken_invariant(shape_of(one), block_constants(one, 0), block_state(one, 0));
}

#endif
