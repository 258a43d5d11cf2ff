/* An engine's entry points for a fleet, one block of LANES vehicles at a time. */
#ifndef QC_INSTANCE_BLOCKS_H
#define QC_INSTANCE_BLOCKS_H

#include "../../core/control/rate_loop.h"
#include "shapes.h"
#include "views.h"

enum { STEPS_WORTH_A_LOOP = 8 };

// With rotor speeds for commands and no extras, nothing surrounds the step.
QC_INLINE void step_bare_blocks(const qc_fleet *fleet, const qc_order *order, size_t first,
                                size_t end) {
  const qc_shape shape = shape_of(fleet);
  const qc_timestep h = timestep_of(shape, order->dt);
  const qc_compiled compiled = fastest_step(shape);
  const int64_t steps = order->steps;
  for (size_t block = first; block < end; block++) {
    const qc_context context = block_context(fleet, block, NULL, &h);
    real *x = block_state(fleet, block), room[QC_MAX_ROTORS + 1];
    const real *speeds = block_command(fleet, order, block, room).values;
    ASSERT_READY(shape, context.m, x, speeds, &h);
    if (steps >= STEPS_WORTH_A_LOOP && compiled.many) {
      compiled.many(&context, x, speeds, steps);
    } else {
      for (int64_t i = 0; i < steps; i++) compiled.one(&context, x, speeds);
    }
  }
}

QC_OUT_OF_LINE void fly_blocks(const qc_fleet *fleet, const qc_order *order, size_t first,
                               size_t end) {
  const qc_shape shape = shape_of(fleet);
  const qc_timestep h = timestep_of(shape, order->dt);
  const qc_u64 nanoseconds = nanoseconds_in(order->dt);
  const qc_world world = world_of(fleet);
  qc_step *const take_step = fastest_step(shape).one;
  for (size_t block = first; block < end; block++) {
    const qc_context context = block_context(fleet, block, &world, &h);
    real *x = block_state(fleet, block), room[QC_MAX_ROTORS + 1];
    const qc_command command = block_command(fleet, order, block, room);
    ASSERT_READY(shape, context.m, x, x + ROTOR_SPEEDS, &h);
    for (int64_t i = 0; i < order->steps; i++) {
      real speeds[QC_MAX_ROTORS];
      const qc_command by_speeds = {QC_SPEED, speeds, NULL};
      if (command.kind == QC_RATES) {
        speeds_for_rates(shape, context.m, context.e, &world,
                         (const qc_rate_gains *)block_of(fleet->rate_gains, block),
                         (qc_onboard_loop *)fleet->rate_loops + block, x, command.values, speeds);
      }
      fly(&context, take_step, x, block_clocks(fleet, block), block_queue(fleet, block),
          command.kind == QC_RATES ? by_speeds : command, nanoseconds);
    }
  }
}

static void step_blocks(const qc_fleet *fleet, const qc_order *order, size_t first, size_t end) {
  if (order->kind == QC_SPEED && is_bare(shape_of(fleet))) {
    step_bare_blocks(fleet, order, first, end);
  } else {
    fly_blocks(fleet, order, first, end);
  }
}

static void observe(const qc_fleet *fleet, void *observations) {
  const qc_world world = world_of(fleet);
  const size_t width = (size_t)(QC_OBSERVED_BEFORE_MOTORS + fleet->rotors);
  for (size_t block = 0; block * LANES < fleet->count; block++) {
    const qc_context context = block_context(fleet, block, &world, NULL);
    const real *x = block_state(fleet, block);
    real air[QC_MAX_AIR], filters[QC_MEMORY_SIZE], *out = (real *)observations + block * width;
    meet_air(&context, x, block_clocks(fleet, block), 0, air, filters);
    v3_store(out, v3_load(air + WIND));
    electrics(context.shape, context.m, context.e, x, out + 3);
  }
}

static void mark_valid(const qc_fleet *fleet, unsigned char *valid) {
  const qc_shape shape = shape_of(fleet);
  for (size_t block = 0; block * LANES < fleet->count; block++) {
    const real *x = block_state(fleet, block);
    mask lanes = is_valid(shape, block_constants(fleet, block), x);
    if (has(shape, QC_KEEPS_CRASH))
      lanes = lanes & (x[memory_index(shape) + CRASH] < REAL(DIVERGED));
    for (size_t index = 0; index < LANES && block * LANES + index < fleet->count; index++) {
      valid[block * LANES + index] = LANE_OF(lanes, index) != 0;
    }
  }
}

// An exponent of all ones, plus one in its lowest place, carries into the sign.
static int commands_are_finite(const qc_order *order, size_t count) {
  typedef uint64_t words __attribute__((vector_size(LANES == 1 ? 16 : sizeof(real))));
  const int is_float = order->commands_are_float;
  const uint64_t exponent = is_float ? 0x7F8000007F800000u : 0x7FF0000000000000u;
  const uint64_t lowest = is_float ? 0x0080000000800000u : 0x0010000000000000u;
  const uint64_t sign = is_float ? 0x8000000080000000u : 0x8000000000000000u;
  const size_t bytes = count * (is_float ? sizeof(float) : sizeof(double));
  const size_t tail = bytes % sizeof(words);

  words chunk = {0};
  __builtin_memcpy(&chunk, (const char *)order->commands + bytes - tail, tail);
  words carries = (chunk & exponent) + lowest;
  for (size_t at = 0; at < bytes - tail; at += sizeof(words)) {
    words next;
    __builtin_memcpy(&next, (const char *)order->commands + at, sizeof next);
    carries |= (next & exponent) + lowest;
  }
  uint64_t any = 0;
  for (size_t i = 0; i < sizeof(words) / sizeof(uint64_t); i++) any |= carries[i];
  return (any & sign) == 0;
}

#endif
