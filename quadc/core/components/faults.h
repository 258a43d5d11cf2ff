/* Faults in signals and rotors. A faulty signal's writer keeps its own words, and a relay passes
 * them on to the words that every reader sees. */
#ifndef QC_COMPONENTS_FAULTS_H
#define QC_COMPONENTS_FAULTS_H

#include "../prepare/effects.h"
#include "sensors.h"

enum { FAULT_SILENT, FAULT_STUCK, FAULT_OFFSET, FAULT_SCALE };

// What a sensor works out from a faulty output.
enum { DERIVES_NOTHING, DERIVES_HEIGHT, DERIVES_PRESSURE, DERIVES_GEODETIC };

// clang-format off
// It acts from the step `start` until `end`. `values` has a number for each of the signal's.
#define QC_FAULT_FIELDS(X)                                                                 \
  X(COUNT, kind) X(COUNT, start) X(COUNT, end) X(PLACE, values)                            \
  X(COUNT, rotor) X(COUNT, is_applied)

// `band` is 0, or the lowest and highest value of each number. `origin` is the sensor's.
#define QC_RELAY_FIELDS(X)                                                                 \
  X(PLACE, source) X(PLACE, source_stamp) X(NUMBER, last_stamp)                            \
  X(PLACE, output) X(PLACE, stamp) X(COUNT, size) X(PLACE, band)                           \
  X(PLACE, faults) X(COUNT, fault_count)                                                   \
  X(COUNT, derives) X(PLACE, derived) X(VECTOR, origin)
// clang-format on

QC_RECORD(fault, QC_FAULT_FIELDS);
QC_RECORD(relay, QC_RELAY_FIELDS);

QC_INLINE int is_active(const qc_fault *fault, qc_i64 step) {
  return fault->start <= step && step < fault->end;
}

QC_FUNCTION void derive_from(const qc_relay *relay, double *memory) {
  const double *output = memory + relay->output;
  double *derived = memory + relay->derived;
  if (relay->derives == DERIVES_HEIGHT) *derived = altitude_at(*output) - relay->origin.z;
  if (relay->derives == DERIVES_PRESSURE) *derived = pressure_at(*output + relay->origin.z);
  if (relay->derives == DERIVES_GEODETIC) {
    v3_store(derived, geodetic_of(relay->origin, v3_load(output)));
  }
}

/* A silent signal keeps its value and brings no news. A stuck one brings the same value again. */
QC_FUNCTION void run_relay(qc_relay *relay, const qc_moment *now) {
  const qc_fault *faults = (const qc_fault *)(now->memory + relay->faults);
  unsigned kinds = 0;
  for (qc_i64 k = 0; k < relay->fault_count; k++) {
    if (is_active(faults + k, now->step)) kinds |= 1u << faults[k].kind;
  }
  const int is_new = now->memory[relay->source_stamp] > relay->last_stamp;
  relay->last_stamp = now->memory[relay->source_stamp];
  if (kinds & 1u << FAULT_SILENT) return;
  const int has_value = now->memory[relay->stamp] > 0;
  now->memory[relay->stamp] += is_new;
  if (kinds & 1u << FAULT_STUCK && has_value) return;

  for (qc_i64 i = 0; i < relay->size; i++) {
    double value = now->memory[relay->source + i];
    for (const qc_fault *fault = faults; kinds && fault < faults + relay->fault_count; fault++) {
      if (!is_active(fault, now->step)) continue;
      if (fault->kind == FAULT_OFFSET) value += now->memory[fault->values + i];
      if (fault->kind == FAULT_SCALE) value *= now->memory[fault->values + i];
    }
    const double *band = now->memory + relay->band + 2 * i;
    now->memory[relay->output + i] = kinds && relay->band ? clamp(value, band[0], band[1]) : value;
  }
  if (kinds) derive_from(relay, now->memory);
}

// Adds `sign` times a rotor's lift to each anchor's acceleration.
QC_SETUP void count_lift(qc_constants *c, int i, const qc_rotor_extra_constants *extra,
                         double sign) {
  const qc_rotor_constants *rotor = &c->rotors[i];
  const double speeds[2] = {rotor->hover_speed, rotor->max_speed};
  double *const climbs[2] = {&c->hover_climb, &c->top_climb};
  for (int k = 0; k < 2; k++) {
    const double w = speeds[k], offset = extra->thrust_offset * wide_min(w * extra->fade, 1);
    const double thrust = (rotor->thrust * w + extra->thrust_slope) * w + offset;
    *climbs[k] += sign * rotor->axis[2] * wide_max(thrust, 0);
  }
}

QC_SETUP unsigned apply_fault(qc_i64 kind, double value, qc_rotor_constants *rotor,
                              qc_rotor_extra_constants *extra) {
  if (kind == FAULT_STUCK) {
    rotor->inverse_lag = extra->inverse_lag_down = 0;
    return QC_UNEQUAL_LAGS;
  }
  if (kind == FAULT_OFFSET) {
    extra->thrust_offset += value;
    return QC_CURVES;
  }
  const double share = kind == FAULT_SILENT ? 0 : value;
  rotor->thrust *= share;
  rotor->power *= share;
  extra->thrust_slope *= share;
  extra->thrust_offset *= share;
  for (int k = 0; k < 3; k++) extra->torque_curve[k] *= share;
  return 0;
}

/* Put a fault into rotor i's constants, and return the effects that it needs. An offset is a thrust
 * over the mass. */
QC_SETUP unsigned impair_rotor(qc_i64 kind, double value, qc_constants *c, int i,
                               qc_rotor_extra_constants *extra) {
  count_lift(c, i, extra, -1);
  const unsigned effects = apply_fault(kind, value, &c->rotors[i], extra);
  count_lift(c, i, extra, 1);
  return effects;
}

#endif
