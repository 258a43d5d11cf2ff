/* A step with all that surrounds it: commands of any kind, their delay, the air and the world. */
#ifndef QC_PHYSICS_FLIGHT_H
#define QC_PHYSICS_FLIGHT_H

#include "../world/air.h"
#include "commands.h"
#include "../world/impulse.h"

typedef struct {
  qc_command_kind kind;
  const real *values;
  const real *voltage;  // measured, or null
} qc_command;

QC_INLINE int is_turbulent(const qc_context *c) {
  return has(c->shape, QC_WORLD) && c->world->is_turbulent;
}

/* Write `air` for the state `x`, with gusts as they will be `ahead` ns later, and the filters. */
QC_INLINE void meet_air(const qc_context *c, const real *x, const qc_clock *clocks, qc_u64 ahead,
                        real *air, real *filters) {
  const vec3 steady = v3_load(c->air);
  vec3 wind = has(c->shape, QC_WORLD) ? add_gusts(c->world, clocks, ahead, steady) : steady;
  for (int i = 0; i < QC_MEMORY_SIZE; i++) filters[i] = REAL(0);
  if (is_turbulent(c)) {
    read_filters(c->world, clocks, x + memory_index(c->shape), filters);
    wind = v3_add(wind, turbulent_velocity(c->world, steady, filters));
  }
  v3_store(air + WIND, wind);
  find_surfaces(c->shape, c->m, c->e, c->world, x, air + SURFACES);
  for (int i = 0; has(c->shape, QC_PUSHED) && i < QC_PUSH_SIZE; i++)
    air[WORLD_PUSH + i] = c->push[i];
}

// The stop, for the centre of mass: on a box's top as on the ground, and short of its other faces.
QC_INLINE void stop_at_boxes(const qc_context *c, qc_pose start, real *x) {
  BOXES_NEAR(near, c->world, box, start.position, v3_load(x + POSITION), REAL(0));
  for (int k = 0; k < near.count; k++) {
    const qc_box *box = c->world->boxes + nearby_number(&near, k);
    const real top = box_top(box);
    if (!mask_any(at_most(x[HEIGHT], start.position.z) <= top)) continue;
    const vec3 end = v3_load(x + POSITION);
    const mask lands = (start.position.z >= top) & sinks_into(c->shape, top, x) &
                       is_in_line_with(box, end, REAL(0));
    const mask enters = (at_most(end.z, start.position.z) < top) &
                        path_meets(box, start.position, v3_sub(end, start.position), REAL(0)) &
                        mask_not(path_meets(box, start.position, v3_zero(), REAL(0)));
    if (mask_any(lands | enters))
      stop(c->shape, c->m, lands | enters, lands, start, choose(lands, top, start.position.z), x);
  }
}

// A millimetre's margin lets a vehicle on the ground touch a pond that is level with it.
QC_INLINE void check_for_water(const qc_context *c, qc_pose start, real *x) {
  const vec3 end = v3_load(x + POSITION), back = v3_sub(start.position, end);
  const real margin = REAL(0.001);
  BOXES_NEAR(near, c->world, water, start.position, end, c->e->reach + margin);
  for (int k = 0; k < near.count; k++) {
    const qc_box *pond = c->world->water + nearby_number(&near, k);
    const mask is_near = path_meets(pond, end, back, c->e->reach + margin);
    if (!mask_any(is_near)) continue;
    const mat3 rotation = quat_matrix(quat_load(x + ATTITUDE));
    for (int i = 0; i <= c->shape.rotors; i++) {
      const qc_sphere sphere = sphere_of(c->shape, c->e, i);
      const vec3 center = v3_add(end, m3_apply(rotation, sphere.offset));
      const mask is_wet = is_near & path_meets(pond, center, back, sphere.radius + margin);
      report_crash(c->shape, is_wet, REAL(CRASH_IN_WATER), x);
    }
  }
}

QC_OUT_OF_LINE void meet_obstacles(const qc_context *c, const qc_departure *from, real dt,
                                   real *x) {
  if (has(c->shape, QC_IMPULSE)) {
    collide(c->shape, c->m, c->e, c->world, from, dt, x);

    // Only a vehicle that began inside the ground can have its centre below it.
    const real height = x[HEIGHT];
    keep_above(c->shape, x, HEIGHT, c->m->ground_z, c->m->ground_z);
    x[HEIGHT] = choose(real_is_finite(height), x[HEIGHT], height);
    if (has(c->shape, QC_CARRIES_SUMS)) {
      real *remainder = x + vector_size(c->shape) + HEIGHT;
      *remainder = choose(height < c->m->ground_z, REAL(0), *remainder);
    }
  } else {
    stop_at_boxes(c, from->pose, x);
  }

  // Water lies on top of whatever else was hit in this step, unless the step diverged.
  real *crash = x + memory_index(c->shape) + CRASH;
  const real now = *crash;
  *crash = from->crash;
  check_for_water(c, from->pose, x);
  *crash = choose((*crash > REAL(0)) & (now < REAL(DIVERGED)), *crash, now);
}

/* Write the speeds that the rotors make for in this step, and move the queue on. */
QC_INLINE void applied_speeds(const qc_context *c, const real *x, qc_queue queue,
                              qc_command command, real *speeds) {
  commanded_speeds(c->shape, c->m, c->e, x, c->air, command.kind, command.values, command.voltage,
                   speeds);
  if (has(c->shape, QC_DELAY)) pass_through_queue(c->shape, queue, speeds);
}

/* `fly`, for speeds that have been through the queue. */
QC_INLINE void fly_at(const qc_context *c, qc_step *take_step, real *x, qc_clock *clocks,
                      const real *held, qc_u64 nanoseconds) {
  real air[QC_MAX_AIR], filters[QC_MEMORY_SIZE];
  const qc_shape shape = c->shape;
  assume_possible(shape);
  meet_air(c, x, clocks, nanoseconds / 2, air, filters);

  const qc_departure from = departure_of(shape, x);
  if (is_turbulent(c)) {  // before the step, whose work hides this one's long waits
    const vec3 through_air = v3_sub(v3_load(x + VELOCITY), v3_load(c->air));
    advance_filters(c->world, clocks, through_air, c->h->whole, filters, x + memory_index(shape));
  }
  const qc_context in_this_air = {shape, c->m, c->e, c->world, air, c->push, c->h};
  take_step(&in_this_air, x, held);
  if (!has(shape, QC_WORLD)) return;

  const int has_obstacles =
      has(shape, QC_IMPULSE) || c->world->box_count + c->world->water_count > 0;
  if (has_obstacles) meet_obstacles(c, &from, c->h->whole, x);
  if (is_turbulent(c) || c->world->gust_count > 0) {
    for (int index = 0; index < LANES; index++) clocks[index].nanoseconds += nanoseconds;
  }
}

/* Advance `x`, its clocks (one a lane) and its queue by one step, which is `nanoseconds` long.
 * The command's speeds, the wind and the surfaces below are held through the step.
 *
 * `take_step` is `step` for this shape. Its requirements and promises hold here too. */
QC_FUNCTION void fly(const qc_context *c, qc_step *take_step, real *x, qc_clock *clocks,
                     qc_queue queue, qc_command command, qc_u64 nanoseconds) {
  real speeds[QC_MAX_ROTORS];
  const int is_direct = command.kind == QC_SPEED && !has(c->shape, QC_PACK | QC_DELAY);
  if (!is_direct) applied_speeds(c, x, queue, command, speeds);
  fly_at(c, take_step, x, clocks, is_direct ? command.values : speeds, nanoseconds);
}

/* Write each rotor's thrust over the mass, with the battery's sag, ground effect and advance. */
QC_FUNCTION void rotor_thrusts(const qc_context *c, const real *x, const qc_clock *clocks,
                               real *thrusts) {
  real air[QC_MAX_AIR], filters[QC_MEMORY_SIZE], room[QC_MAX_ROTORS];
  meet_air(c, x, clocks, 0, air, filters);
  const real *advance = advance_in_wind(c->shape, c->m, c->e, x, air + WIND, room);
  const vec3 up = quat_matrix(quat_load(x + ATTITUDE)).z;
  const real scale = thrust_scale(c->shape, c->m, x);
  for (int i = 0; i < c->shape.rotors; i++) {
    const qc_wrench wrench = thrust_wrench(c->shape, c->m, c->e, 0, i, air, x, advance, up, scale);
    thrusts[i] = dot_axis(c->shape, &c->m->rotors[i], wrench.force);
  }
}

/* Write x' under a command of any kind. The delay and contact play no part. */
QC_FUNCTION void flight_derivative(const qc_context *c, const real *x, const qc_clock *clocks,
                                   qc_command command, real *rate) {
  real speeds[QC_MAX_ROTORS], air[QC_MAX_AIR], filters[QC_MEMORY_SIZE];
  commanded_speeds(c->shape, c->m, c->e, x, c->air, command.kind, command.values, command.voltage,
                   speeds);
  meet_air(c, x, clocks, 0, air, filters);
  derivative(c->shape, c->m, c->e, air, x, speeds, rate);
}

#endif
