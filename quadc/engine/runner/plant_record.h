/* What a simulation keeps of a vehicle, and how its constants follow its parameters. */
#ifndef QC_RUNNER_PLANT_RECORD_H
#define QC_RUNNER_PLANT_RECORD_H

#include "../../core/components/actuators.h"
#include "../../core/components/envelope.h"
#include "../../core/components/faults.h"
#include "../../core/components/stall.h"
//
#include "../../core/prepare/effects.h"
#include "../../core/world/world.h"
#include "runner.h"
#include "../vehicle.h"

// clang-format off
// `wrench` is the place of a force, which a torque follows.
#define QC_PUSH_FIELDS(X) X(PLACE, wrench) X(COUNT, in_body_frame)

#define QC_PLANT_FIELDS(X)                                                                     \
  /* the vehicle, and the effects that its surroundings add */                                 \
  X(PLACE, parameters) X(PLACE, envelope) X(PLACE, units) X(PLACE, state_units)                \
  X(COUNT, surroundings) X(COUNT, is_fixed) X(COUNT, has_unsteady_air) X(NUMBER, max_rate)     \
  /* in the engine's type; `before` is `stored` as the step found it */                        \
  X(PLACE, constants) X(PLACE, extras) X(PLACE, stored) X(PLACE, before) X(PLACE, push)        \
  X(PLACE, clock) X(PLACE, queue) X(COUNT, delay)                                              \
  /* what acts on it; `band` is the lowest and highest value of each number in the command */  \
  X(COUNT, kind) X(PLACE, command) X(COUNT, command_size) X(PLACE, band) X(NUMBER, per_unit)   \
  X(PLACE, pushes) X(COUNT, push_count) X(PLACE, tilts) X(COUNT, tilt_count)                   \
  X(PLACE, faults) X(COUNT, fault_count)                                                       \
  /* signals; `next` is the state vector after the step, until time moves on */                \
  X(PLACE, state) X(PLACE, next) X(PLACE, applied) X(PLACE, acceleration)                      \
  X(PLACE, angular_acceleration) X(PLACE, specific_force) X(PLACE, center) X(PLACE, axes)      \
  X(PLACE, observed) X(PLACE, thrusts) X(PLACE, load)                                          \
  X(COUNT, observed_at) X(COUNT, guard_bits) X(COUNT, crash) X(COUNT, bits)                    \
  /* what `position_stalls` keeps, while `may_stall` */                                        \
  X(PLACE, missed) X(COUNT, may_stall) X(COUNT, has_stalled)
// clang-format on

QC_RECORD(push, QC_PUSH_FIELDS);
QC_RECORD(plant_record, QC_PLANT_FIELDS);

// The record, and the words at one of its places.
#define RECORD(plant) ((qc_plant_record *)(plant)->record)
#define AT(plant, place) ((plant)->memory + RECORD(plant)->place)

enum { MOST_NUMBERS = (sizeof(qc_extra_constants) + sizeof(qc_constants)) / sizeof(double) };

QC_INLINE qc_shape plant_shape(const qc_plant *plant) {
  const qc_shape shape = {plant->fleet.rotors, plant->fleet.effects};
  return shape;
}

QC_INLINE const qc_parameters *parameters_of(const qc_plant *plant) {
  return (const qc_parameters *)AT(plant, parameters);
}

QC_INLINE size_t scalar_bytes(const qc_plant *plant, int count) {
  return (size_t)count * (size_t)plant->engine->scalar_bytes;
}

/* Derive the constants again, from the parameters, the tilts and the rotors' faults, in the units
 * fixed at the start. */
static void refit(qc_plant *plant) {
  const int rotors = plant->fleet.rotors;
  const qc_counts counts = qc_counts_for(rotors);
  double tilted[MOST_NUMBERS], constants[MOST_NUMBERS], extras[MOST_NUMBERS];
  __builtin_memcpy(tilted, parameters_of(plant), counts.parameters * sizeof(double));
  qc_parameters *p = (qc_parameters *)tilted;
  for (int i = 0; i < rotors; i++) {
    vec3 axis = v3_load(p->rotors[i].axis);
    for (qc_i64 k = 0; k < RECORD(plant)->tilt_count; k++) {
      const qc_tilt *tilt = (const qc_tilt *)AT(plant, tilts) + k;
      if (tilt->parts >> i & 1) axis = turned_about(tilt->about, tilt->applied, axis);
    }
    v3_store(p->rotors[i].axis, axis);
    unit_axis(&p->rotors[i], AT(plant, axes) + 3 * i);
  }
  v3_store(AT(plant, center), v3_load(p->center_of_mass));

  const qc_outline outline =
      qc_prepare(tilted, rotors, AT(plant, units), constants, extras, AT(plant, state_units));
  plant->fleet.effects =
      outline.effects | outline.zero_terms | (unsigned)RECORD(plant)->surroundings;
  for (qc_i64 k = 0; k < RECORD(plant)->fault_count; k++) {
    const qc_fault *fault = (const qc_fault *)AT(plant, faults) + k;
    if (!fault->is_applied) continue;
    const double value = plant->memory[fault->values] / (fault->kind == FAULT_OFFSET ? p->mass : 1);
    plant->fleet.effects |=
        impair_rotor(fault->kind, value, (qc_constants *)constants, (int)fault->rotor,
                     ((qc_extra_constants *)extras)->rotors + fault->rotor);
  }
  plant->engine->single->refine(constants);
  plant->engine->single->narrow(constants, AT(plant, constants), counts.constants);
  plant->engine->single->narrow(extras, AT(plant, extras), counts.extras);
  RECORD(plant)->observed_at = -1;
}

#endif
