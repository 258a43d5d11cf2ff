/* Steps a fleet, one block of LANES vehicles at a time. An engine has this for any shape, and
 * `exact.h` compiles it again for one. */
#ifndef QC_INSTANCE_STEPPING_H
#define QC_INSTANCE_STEPPING_H

#include "one_step.h"
//
#include "../../core/control/rate_loop.h"

// With rotor speeds for commands and no extras, nothing surrounds the step.
QC_INLINE void step_bare_block(const qc_context *c, const qc_order *order, const real *speeds,
                               real *x) {
  ASSERT_READY(c->shape, c->m, x, speeds, c->h);
  if (LANES == 1 && order->applied) target_speeds(c->shape, c->m, speeds, (real *)order->applied);
  take_steps(c, x, speeds, order->steps);
}

// The battery's voltage is measured, so it is the true one whatever vehicle the loop believes in.
QC_INLINE void follow_rates(const qc_context *c, const qc_fleet *fleet, size_t block, int is_stale,
                            qc_supply *supply, const real *x, const real *command, real *speeds) {
  const qc_shape shape = c->shape;
  const qc_rate_gains *gains = (const qc_rate_gains *)block_of(fleet->rate_gains, block);
  const int is_nominal = fleet->nominal_constants != NULL;
  const qc_model *m = is_nominal ? (const qc_model *)fleet->nominal_constants : c->m;
  const qc_effect_constants *e =
      is_nominal ? (const qc_effect_constants *)fleet->nominal_extras : c->e;
  if (is_stale || sags(shape)) {
    const real voltage = supply_voltage(shape, c->m, c->e, x, c->air);
    find_supply(shape, e, gains, voltage, thrust_scale(shape, c->m, x), supply);
  }
  speeds_for_rates(shape, m, e, c->world, gains, supply,
                   (qc_onboard_loop *)fleet->rate_loops + block, x, command, speeds);
  const real *ratio = (const real *)block_of(fleet->speed_ratios, block);
  for (int k = 0; ratio && k < shape.rotors; k++) speeds[k] = speeds[k] * *ratio;
}

// What a command sets is worked out again only where the state can change it.
INLINE_IF_EXACT void fly_block(const qc_context *c, const qc_fleet *fleet, const qc_order *order,
                               size_t block, qc_command command, real *x) {
  const qc_shape shape = c->shape;
  const qc_u64 nanoseconds = nanoseconds_in(order->dt);
  real commanded[QC_MAX_ROTORS], speeds[QC_MAX_ROTORS];
  qc_supply supply;
  ASSERT_READY(shape, c->m, x, x + ROTOR_SPEEDS, c->h);
  for (int64_t i = 0; i < order->steps; i++) {
    const int is_stale = i == 0 || has(shape, QC_PACK);
    if (command.kind == QC_RATES) {
      follow_rates(c, fleet, block, is_stale, &supply, x, command.values, speeds);
      commanded_speeds(shape, c->m, c->e, x, c->air, QC_SPEED, speeds, NULL, commanded);
    } else if (is_stale) {
      commanded_speeds(shape, c->m, c->e, x, c->air, command.kind, command.values, command.voltage,
                       commanded);
    }
    for (int k = 0; k < shape.rotors; k++) speeds[k] = commanded[k];
    if (has(shape, QC_DELAY)) pass_through_queue(shape, block_queue(fleet, block), speeds);
    for (int k = 0; LANES == 1 && order->applied && k < shape.rotors; k++)
      ((real *)order->applied)[k] = speeds[k];
    fly_at(c, take_step, x, block_clocks(fleet, block), speeds, nanoseconds);
  }
}

QC_INLINE void step_each_block(const qc_fleet *fleet, const qc_order *order, size_t first,
                               size_t end) {
  const qc_shape shape = stepping_shape(fleet->rotors, fleet->effects);
  const qc_timestep h = timestep_of(shape, order->dt);
  const qc_world world = world_of(fleet);
  for (size_t block = first; block < end; block++) {
    const qc_context whole = block_context(fleet, block, &world, &h), c = with_shape(&whole, shape);
    real room[QC_MAX_ROTORS + 1];
    const qc_command command = block_command(fleet, order, block, room);
    if (command.kind == QC_SPEED && is_bare(shape)) {
      step_bare_block(&c, order, command.values, block_state(fleet, block));
    } else {
      fly_block(&c, fleet, order, block, command, block_state(fleet, block));
    }
  }
}

#endif
