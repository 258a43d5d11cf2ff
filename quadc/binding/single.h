/* An engine's entry points for one vehicle. */
#ifndef QC_BINDING_SINGLE_H
#define QC_BINDING_SINGLE_H

#include "../core/prepare.h"
#include "../core/trimming.h"
#include "shapes.h"
#include "views.h"

static void narrow(const double *values, void *stored, size_t count) {
  for (size_t i = 0; i < count; i++) ((real *)stored)[i] = REAL(values[i]);
}

static void widen(const void *stored, double *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = real_to_double(((const real *)stored)[i]);
}

static double trim(const double *constants, int rotors) {
  const qc_constants *exact = (const qc_constants *)constants;
  qc_untrimmed_rotor given[QC_MAX_ROTORS];
  for (int i = 0; i < rotors; i++) {
    given[i].thrust = exact->rotors[i].thrust;
    given[i].hover_speed = exact->rotors[i].hover_speed;
    given[i].max_speed = exact->rotors[i].max_speed;
  }
  return trimming_ratio(given, rotors, exact->gravity);
}

// Value plus remainder, in SI.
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

// One step, as `step_blocks` takes it.
static void advance_one(const qc_fleet *one, const qc_order *order, double *applied) {
#ifdef QC_WATCH_STEP
  QC_WATCH_STEP();
#endif
  const qc_world world = world_of(one);
  const qc_setting s = block_setting(one, 0, &world);
  const qc_timestep h = timestep_of(s.shape, order->dt);
  real *x = block_state(one, 0), room[QC_MAX_ROTORS + 1], speeds[QC_MAX_ROTORS];
  const qc_command command = block_command(one, order, 0, room);
  if (command.kind == QC_SPEED && is_bare(s.shape)) {
    target_speeds(s.shape, s.m, command.values, speeds);
    fastest_step(s.shape).one(s.shape, s.m, NULL, s.wind, x, speeds, &h);
  } else {
    applied_speeds(&s, x, block_queue(one, 0), command, speeds);
    fly_at(&s, fastest_step(s.shape).one, x, block_clocks(one, 0), speeds, &h,
           nanoseconds_in(order->dt));
  }
  widen(speeds, applied, (size_t)s.shape.rotors);
}

static void thrusts_of_one(const qc_fleet *one, double *thrusts) {
  const qc_world world = world_of(one);
  const qc_setting setting = block_setting(one, 0, &world);
  real result[QC_MAX_ROTORS];
  rotor_thrusts(&setting, block_state(one, 0), result);
  widen(result, thrusts, (size_t)setting.shape.rotors);
}

static void derivative_of_one(const qc_fleet *one, const qc_order *order, double *rate) {
  const qc_world world = world_of(one);
  const qc_setting setting = block_setting(one, 0, &world);
  real room[QC_MAX_ROTORS + 1], result[QC_MAX_STATE];
  const qc_command command = block_command(one, order, 0, room);
  flight_derivative(&setting, block_state(one, 0), block_clocks(one, 0), command, result);
  widen(result, rate, (size_t)vector_size(setting.shape));
}

static void hover_command_of_one(const qc_fleet *one, double *command) {
  real result[QC_MAX_ROTORS];
  hover_command(shape_of(one), block_constants(one, 0), block_state(one, 0), result);
  widen(result, command, (size_t)one->rotors);
}

// Returns a bit for each part of the wrench that was given up. The state may be null.
static unsigned mix_for_one(const qc_fleet *one, const double *wrench, double *speeds,
                            double *achieved) {
  const qc_setting setting = block_setting(one, 0, NULL);
  real asked[WRENCH_SIZE], result[QC_MAX_ROTORS];
  narrow(wrench, asked, WRENCH_SIZE);
  const qc_mix outcome =
      mix_in_state(setting.shape, setting.m, setting.e, (const real *)one->states, asked, result);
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
