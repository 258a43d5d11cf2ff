/* What acts on a simulated vehicle: its command, pushes, tilts and faults. */
#ifndef QC_RUNNER_PLANT_INPUTS_H
#define QC_RUNNER_PLANT_INPUTS_H

#include "plant_record.h"

QC_INLINE int first_not_finite(const double *values, int count) {
  for (int i = 0; i < count; i++) {
    if (!real_is_finite(values[i])) return i;
  }
  return -1;
}

/* The place of the first input that the step cannot take, or -1. */
QC_INLINE qc_i64 bad_input(const qc_plant *plant) {
  const qc_plant_record *r = RECORD(plant);
  const double *command = AT(plant, command), *band = AT(plant, band);
  for (qc_i64 i = 0; i < r->command_size; i++) {
    if (!(command[i] >= band[2 * i] && command[i] <= band[2 * i + 1])) return r->command + i;
  }
  for (qc_i64 k = 0; k < r->push_count; k++) {
    const qc_i64 place = ((const qc_push *)AT(plant, pushes))[k].wrench;
    const int bad = first_not_finite(plant->memory + place, 6);
    if (bad >= 0) return place + bad;
  }
  for (qc_i64 k = 0; k < r->tilt_count; k++) {
    const qc_i64 place = ((const qc_tilt *)AT(plant, tilts))[k].angle;
    if (!real_is_finite(plant->memory[place])) return place;
  }
  return -1;
}

static void follow_tilts(qc_plant *plant) {
  int has_moved = 0;
  for (qc_i64 k = 0; k < RECORD(plant)->tilt_count; k++) {
    qc_tilt *tilt = (qc_tilt *)AT(plant, tilts) + k;
    has_moved |= !wide_is_zero(plant->memory[tilt->angle] - tilt->applied);
    tilt->applied = plant->memory[tilt->angle];
  }
  if (has_moved) refit(plant);
}

static void follow_faults(qc_plant *plant, qc_i64 step) {
  int has_changed = 0;
  for (qc_i64 k = 0; k < RECORD(plant)->fault_count; k++) {
    qc_fault *fault = (qc_fault *)AT(plant, faults) + k;
    has_changed |= fault->is_applied != is_active(fault, step);
    fault->is_applied = is_active(fault, step);
  }
  if (has_changed) refit(plant);
}

static void sum_pushes(qc_plant *plant) {
  const double mass = parameters_of(plant)->mass;
  const double moment_unit = mass * ((const qc_units *)AT(plant, units))->moment;
  double sum[QC_PUSH_SIZE] = {0};
  for (qc_i64 k = 0; k < RECORD(plant)->push_count; k++) {
    const qc_push *push = (const qc_push *)AT(plant, pushes) + k;
    double *in_frame = sum + (push->in_body_frame ? BODY_PUSH - WORLD_PUSH : 0);
    for (int i = 0; i < 6; i++) {
      in_frame[i] += plant->memory[push->wrench + i] / (i < 3 ? mass : moment_unit);
    }
  }
  plant->engine->single->narrow(sum, AT(plant, push), QC_PUSH_SIZE);
}

#endif
