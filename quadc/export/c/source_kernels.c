/* The kernels, from the core's own source. */
#include "../../core/prepare/prepare.h"
#include "../../core/prepare/stability.h"
#include "../../core/physics/step.h"

typedef char constants_match[sizeof(qc_model) == sizeof quadc_vehicle.constants ? 1 : -1];

QC_INLINE const qc_model *constants_of(const quadc_model *model) {
  return (const qc_model *)model->constants;
}

QC_INLINE qc_shape shape_with(unsigned effects) {
  const unsigned layouts = QC_COMPENSATED | QC_CARRIES_SUMS | QC_KEEPS_CRASH;
  const unsigned layout =
      (QUADC_REMAINDERS ? QC_CARRIES_SUMS : 0) | (QUADC_HAS_WORLD ? QC_KEEPS_CRASH : 0);
  const qc_shape shape = {QUADC_ROTORS, (effects & ~layouts) | layout};
  return shape;
}

QC_INLINE qc_timestep weights_of(const quadc_timestep *h) {
  const qc_timestep weights = {h->weights[0], h->weights[1], h->weights[2], h->weights[3]};
  return weights;
}

// A step leaves no remainder above the spacing at its sum. A larger one is left over from another
// value, or was never set.
QC_INLINE void drop_if_stale(real sum, real *remainder) {
  if (!(real_abs(*remainder) <= real_abs(sum) * REAL(REAL_EPSILON))) *remainder = REAL(0);
}

QC_INLINE void drop_stale_remainders(qc_shape shape, real *x) {
  if (!has(shape, QC_CARRIES_SUMS)) return;
  real *remainder = x + vector_size(shape);
  for (int i = POSITION; i <= HEIGHT; i++) drop_if_stale(x[i], remainder + i);
  if (has(shape, QC_BATTERY)) drop_if_stale(x[energy_index(shape)], remainder + CARRIED_ENERGY);
}

QC_FUNCTION real divided(real a, real b) { return a / b; }

QC_INLINE void kernel_hover_command(const quadc_model *model, const real *x, real *command) {
  hover_command(shape_with(model->effects), constants_of(model), x, command);
}

QC_INLINE int kernel_check(const quadc_model *model, const real *x) {
  return broken_invariant(shape_with(model->effects), constants_of(model), x);
}

#if QUADC_HAS_EFFECTS

typedef char
    layouts_match[sizeof(qc_effect_constants) == sizeof quadc_vehicle.extras &&
                          sizeof(quadc_box) == sizeof(qc_box) &&
                          sizeof(quadc_gust) == sizeof(qc_gust) &&
                          sizeof(((quadc_state *)0)->memory) == QC_MEMORY_SIZE * sizeof(real)
                      ? 1
                      : -1];

QC_INLINE const qc_effect_constants *extras_of(const quadc_model *model) {
  return (const qc_effect_constants *)model->extras;
}

#define COMMAND_DELAY(model) ((float)extras_of(model)->command_delay)

// `room` receives the core's form of the world.
QC_FUNCTION qc_context context_of(const quadc_model *model, qc_world *room, const qc_timestep *h) {
  const qc_context context = {
      shape_with(model->effects), constants_of(model), extras_of(model), room, model->wind, 0, h};
  const quadc_world *world = QUADC_HAS_WORLD ? model->world : 0;
  room->numbers = (const qc_world_numbers *)(const void *)world;
  room->boxes = world ? (const qc_box *)world->boxes : 0;
  room->water = world ? (const qc_box *)world->water : 0;
  room->gusts = world ? (const qc_gust *)world->gusts : 0;
  room->box_count = world ? world->box_count : 0;
  room->water_count = world ? world->water_count : 0;
  room->gust_count = world ? world->gust_count : 0;
  room->is_turbulent = world && v3_dot(room->numbers->intensity, room->numbers->intensity) > 0;
  room->seed = world ? world->seed : 0;
  return context;
}

QC_INLINE void kernel_derivative(const quadc_model *model, const quadc_state *state,
                                 const real *command, real *rate) {
  qc_world world;
  const qc_context context = context_of(model, &world, 0);
  const qc_command speeds = {QC_SPEED, command, 0};
  flight_derivative(&context, (const real *)state, (const qc_clock *)state->clock, speeds, rate);
}

#define EXPORTED_SHAPE shape_with((EXPORTED_EFFECTS | QC_WIND) & ~(unsigned)QC_AROUND_THE_STEP)

QC_OUT_OF_LINE void exported_dynamics(qc_shape shape, const qc_model *m,
                                      const qc_effect_constants *e, const real *air, const real *x,
                                      const qc_drive *drive, real *rate) {
  (void)shape;
  dynamics(EXPORTED_SHAPE, m, e, air, x, drive, rate);
}

// A model whose effects changed at run time takes the general dynamics.
QC_OUT_OF_LINE void take_step(const qc_context *c, real *x, const real *command) {
  const qc_context own = with_shape(c, shape_with(c->shape.effects));
  const int is_exported =
      ((c->shape.effects | QC_WIND) & ~(unsigned)QC_AROUND_THE_STEP) == EXPORTED_SHAPE.effects;
  step(&own, is_exported ? exported_dynamics : any_dynamics, x, command);
}

QC_OUT_OF_LINE void advance_state(const quadc_model *model, quadc_state *state, qc_command command,
                                  const quadc_timestep *h) {
  const qc_queue queue = {state->queue, state->queued, &state->queued};
  const qc_timestep weights = weights_of(h);
  qc_world world;
  const qc_context context = context_of(model, &world, &weights);
  QUADC_ASSERT(can_step(context.shape, context.m, (real *)state, state->rotor_speeds, &weights));
  drop_stale_remainders(context.shape, (real *)state);
  fly(&context, take_step, (real *)state, (qc_clock *)state->clock, queue, command, h->nanoseconds);
  QUADC_ASSERT(all_finite(state->rotor_speeds, QUADC_ROTORS));
}

QC_INLINE void kernel_step(const quadc_model *model, quadc_state *state, const real *command,
                           const quadc_timestep *h) {
  const qc_command speeds = {QC_SPEED, command, 0};
  advance_state(model, state, speeds, h);
}

#else  // The base equations read nothing but the wind, so their step is called directly.

QC_INLINE void kernel_derivative(const quadc_model *model, const quadc_state *state,
                                 const real *command, real *rate) {
  derivative(shape_with(model->effects), constants_of(model), 0, model->wind, (const real *)state,
             command, rate);
}

QC_INLINE void step_in_shape(qc_shape shape, const quadc_model *model, quadc_state *state,
                             const real *command, const quadc_timestep *h) {
  const qc_timestep weights = weights_of(h);
  const qc_context context = {shape, constants_of(model), 0, 0, model->wind, 0, &weights};
  QUADC_ASSERT(can_step(shape, context.m, (real *)state, command, &weights));
  drop_stale_remainders(shape, (real *)state);
  step(&context, 0, (real *)state, command);
}

// For a model that gained an effect at run time.
QC_SETUP void step_any_shape(const quadc_model *model, quadc_state *state, const real *command,
                             const quadc_timestep *h) {
  step_in_shape(shape_with(model->effects & ~(unsigned)QC_IMPULSE), model, state, command, h);
}

QC_INLINE void kernel_step(const quadc_model *model, quadc_state *state, const real *command,
                           const quadc_timestep *h) {
  if (QUADC_HAS_PARAMETERS && (model->effects & ~(EXPORTED_EFFECTS | QC_WIND))) {
    step_any_shape(model, state, command, h);
  } else {
    step_in_shape(shape_with(EXPORTED_EFFECTS | QC_WIND), model, state, command, h);
  }
}

#endif
