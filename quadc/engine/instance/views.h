/* One block of a fleet, as the kernels take it. */
#ifndef QC_INSTANCE_VIEWS_H
#define QC_INSTANCE_VIEWS_H

// A build for one shape and kind of command is given no other.
#ifdef EXACT_ROTORS
#define EXACT_OR(exact, given) ((void)(given), exact)
#define INLINE_IF_EXACT QC_INLINE
#define QC_POSSIBLE_EFFECTS EXACT_EFFECTS
#else
#define EXACT_OR(exact, given) (given)
#define INLINE_IF_EXACT QC_OUT_OF_LINE
#define QC_POSSIBLE_EFFECTS (~0u)
#endif

#ifdef LANE_VALUE
#define QC_BOX_TREES
#endif

#ifndef REAL_IS_SOFTWARE
#define REAL_IS_SOFTWARE 0
#endif

#include "../../core/physics/flight.h"
#include "../engine.h"
#include "gathering.h"

QC_INLINE qc_shape stepping_shape(int rotors, unsigned effects) {
  const qc_shape shape = {EXACT_OR(EXACT_ROTORS, rotors), EXACT_OR(EXACT_EFFECTS, effects)};
  assume_possible(shape);
  return shape;
}

// Leaving out a zero term can change the sign of a zero, which only a step's sums absorb.
QC_INLINE qc_shape shape_of(const qc_fleet *fleet) {
  qc_shape shape = stepping_shape(fleet->rotors, fleet->effects);
  shape.effects &= ~(unsigned)QC_ZERO_TERMS;
  return shape;
}

#ifdef __cplusplus
// How many numbers a qc_model or a qc_effect_constants has, up to this rotor.
template <typename Type>
int reals_before_rotor(int rotor) {
  return (int)((offsetof(Type, rotors) + (size_t)rotor * sizeof(Type::rotors[0])) / sizeof(real));
}
#endif

QC_INLINE int is_bare(qc_shape shape) {
  return !has(shape, ~(unsigned)(QC_BASE_EFFECTS | QC_ZERO_TERMS));
}

QC_INLINE qc_u64 nanoseconds_in(double dt) { return (qc_u64)QC_STEP_NANOSECONDS(dt); }

QC_INLINE qc_timestep timestep_of(qc_shape shape, double dt) {
  const double gain = has(shape, QC_COMPENSATED) ? QC_REMAINDER_GAIN : 1;
  const qc_timestep h = {QC_STEP_WEIGHTS(REAL, dt, gain)};
  return h;
}

// A flight that has diverged goes on, so that its trace shows it.
#define ASSERT_READY(shape, m, x, command, h) \
  QUADC_ASSERT(LANES > 1 || broken_invariant(shape, m, x) == 4 || can_step(shape, m, x, command, h))

QC_INLINE const void *block_of(qc_strided values, size_t block) {
  return values.first ? (const char *)values.first + block * values.stride : NULL;
}

QC_INLINE const qc_model *block_constants(const qc_fleet *fleet, size_t block) {
  return (const qc_model *)block_of(fleet->constants, block);
}

QC_INLINE real *block_state(const qc_fleet *fleet, size_t block) {
  return (real *)fleet->states + block * (size_t)stored_size(shape_of(fleet));
}

QC_INLINE qc_clock *block_clocks(const qc_fleet *fleet, size_t block) {
  return fleet->clocks ? (qc_clock *)fleet->clocks + block * LANES : NULL;
}

QC_INLINE qc_queue block_queue(const qc_fleet *fleet, size_t block) {
  qc_queue queue = {NULL, fleet->queue_rows, NULL};
  if (queue.rows > 0) {
    queue.past = (real *)fleet->queues + block * (size_t)(queue.rows * shape_of(fleet).rotors);
    queue.delays = fleet->delays + block * LANES;
  }
  return queue;
}

QC_INLINE qc_world world_of(const qc_fleet *fleet) {
  const qc_scenery *s = &fleet->scenery;
  qc_world world;
  world.numbers = (const qc_world_numbers *)s->numbers;
  world.boxes = (const qc_box *)s->boxes;
  world.water = (const qc_box *)s->water;
  world.gusts = (const qc_gust *)s->gusts;
  world.box_count = s->box_count;
  world.water_count = s->water_count;
  world.gust_count = s->gust_count;
  world.is_turbulent = s->is_turbulent;
  world.seed = s->seed;
#ifdef QC_BOX_TREES
  world.box_tree = (const qc_box_node *)s->box_tree;
  world.water_tree = (const qc_box_node *)s->water_tree;
#endif
  return world;
}

QC_INLINE qc_context block_context(const qc_fleet *fleet, size_t block, const qc_world *world,
                                   const qc_timestep *h) {
  const qc_context context = {shape_of(fleet),
                              block_constants(fleet, block),
                              (const qc_effect_constants *)block_of(fleet->extras, block),
                              world,
                              (const real *)block_of(fleet->wind, block),
                              (const real *)fleet->push,
                              h};
  return context;
}

/* A block's command. It points into `room`, which holds QC_MAX_ROTORS + 1 values. */
QC_INLINE qc_command block_command(const qc_fleet *fleet, const qc_order *order, size_t block,
                                   real *room) {
  const size_t first = block * LANES, rows = fleet->count - first;
  qc_command command = {(qc_command_kind)EXACT_OR(EXACT_KIND, order->kind), room, NULL};
  const size_t width =
      command.kind >= QC_WRENCH ? (size_t)WRENCH_SIZE : (size_t)shape_of(fleet).rotors;
  if (rows >= LANES && width == 4) {
    gather_fours(order->commands, order->commands_are_float, first, room);
  } else {
    gather_rows(order->commands, order->commands_are_float, first, rows, width, room);
  }
  if (command.kind == QC_THROTTLE && order->voltages) {
    gather_rows(order->voltages, 0, first, rows, 1, room + QC_MAX_ROTORS);
    command.voltage = room + QC_MAX_ROTORS;
  }
  return command;
}

#endif
