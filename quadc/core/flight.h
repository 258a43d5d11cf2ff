/* A step with all that surrounds it: commands of any kind, their delay, the air and the world. */
#ifndef QC_FLIGHT_H
#define QC_FLIGHT_H

#include "air.h"
#include "commands.h"
#include "impulse.h"

// `world` is read only if the shape has QC_WORLD, and `push` only with QC_PUSHED.
typedef struct {
  qc_shape shape;
  const qc_model *m;
  const qc_extras *e;
  const qc_world *world;
  const real *wind, *push;
} qc_setting;

typedef struct {
  qc_command_kind kind;
  const real *values;
  const real *voltage;  // measured, or null
} qc_command;

QC_INLINE int is_turbulent(const qc_setting *s) {
  return has(s->shape, QC_WORLD) && s->world->is_turbulent;
}

/* Write `air` for the state `x`, with gusts as they will be `ahead` ns later, and the filters. */
QC_INLINE void meet_air(const qc_setting *s, const real *x, const qc_clock *clocks, qc_u64 ahead,
                        real *air, real *filters) {
  const vec3 steady = v3_load(s->wind);
  vec3 wind = has(s->shape, QC_WORLD) ? add_gusts(s->world, clocks, ahead, steady) : steady;
  for (int i = 0; i < QC_MEMORY_SIZE; i++) filters[i] = REAL(0);
  if (is_turbulent(s)) {
    read_filters(s->world, clocks, x + memory_index(s->shape), filters);
    wind = v3_add(wind, turbulent_velocity(s->world, steady, filters));
  }
  v3_store(air + WIND, wind);
  find_surfaces(s->shape, s->m, s->e, s->world, x, air + SURFACES);
  for (int i = 0; has(s->shape, QC_PUSHED) && i < QC_PUSH_SIZE; i++)
    air[WORLD_PUSH + i] = s->push[i];
}

// The stop, for the centre of mass: on a box's top as on the ground, and short of its other faces.
QC_INLINE void stop_at_boxes(const qc_setting *s, qc_pose start, real *x) {
  for (const qc_box *box = s->world->boxes; box < s->world->boxes + s->world->box_count; box++) {
    const real top = box_top(box);
    if (!mask_any(at_most(x[HEIGHT], start.position.z) <= top)) continue;
    const vec3 end = v3_load(x + POSITION);
    const mask lands = (start.position.z >= top) & sinks_into(s->shape, top, x) &
                       is_in_line_with(box, end, REAL(0));
    const mask enters = (at_most(end.z, start.position.z) < top) &
                        path_meets(box, start.position, v3_sub(end, start.position), REAL(0)) &
                        mask_not(path_meets(box, start.position, v3_zero(), REAL(0)));
    if (mask_any(lands | enters))
      stop(s->shape, lands | enters, start, choose(lands, top, start.position.z), x);
  }
}

// A millimetre's margin lets a vehicle on the ground touch a pond that is level with it.
QC_INLINE void check_for_water(const qc_setting *s, qc_pose start, real *x) {
  const vec3 end = v3_load(x + POSITION), back = v3_sub(start.position, end);
  const real margin = REAL(0.001);
  for (const qc_box *pond = s->world->water; pond < s->world->water + s->world->water_count;
       pond++) {
    const mask is_near = path_meets(pond, end, back, s->e->reach + margin);
    if (!mask_any(is_near)) continue;
    const mat3 rotation = quat_matrix(quat_load(x + ATTITUDE));
    for (int i = 0; i <= s->shape.rotors; i++) {
      const qc_sphere sphere = sphere_of(s->shape, s->e, i);
      const vec3 center = v3_add(end, m3_apply(rotation, sphere.offset));
      const mask is_wet = is_near & path_meets(pond, center, back, sphere.radius + margin);
      report_crash(s->shape, is_wet, REAL(CRASH_IN_WATER), x);
    }
  }
}

QC_OUT_OF_LINE void meet_obstacles(const qc_setting *s, qc_pose start, real start_climb, real dt,
                                   real *x) {
  const int collides = has(s->shape, QC_IMPULSE);
  if (collides) {
    real *crash = x + memory_index(s->shape) + CRASH;
    const real earlier = *crash;
    collide(s->shape, s->m, s->e, s->world, start, start_climb, dt, x);

    // Only a vehicle that began inside the ground can have its centre below it.
    const real height = x[HEIGHT];
    keep_above(s->shape, x, HEIGHT, s->m->ground_z, s->m->ground_z);
    x[HEIGHT] = choose(real_is_finite(height), x[HEIGHT], height);

    // Water lies on top of whatever else was hit in this step.
    const real now = *crash;
    *crash = earlier;
    check_for_water(s, start, x);
    *crash = choose(*crash > REAL(0), *crash, now);
  } else {
    stop_at_boxes(s, start, x);
    check_for_water(s, start, x);
  }
}

/* Write the speeds that the rotors make for in this step, and move the queue on. */
QC_INLINE void applied_speeds(const qc_setting *s, const real *x, qc_queue queue,
                              qc_command command, real *speeds) {
  commanded_speeds(s->shape, s->m, s->e, x, command.kind, command.values, command.voltage, speeds);
  if (has(s->shape, QC_DELAY)) pass_through_queue(s->shape, queue, speeds);
}

/* `fly`, for speeds that have been through the queue. */
QC_INLINE void fly_at(const qc_setting *s, qc_step *take_step, real *x, qc_clock *clocks,
                      const real *held, const qc_timestep *h, qc_u64 nanoseconds) {
  real air[QC_MAX_AIR], filters[QC_MEMORY_SIZE];
  const qc_shape shape = s->shape;
  assume_possible(shape);
  meet_air(s, x, clocks, nanoseconds / 2, air, filters);

  const qc_pose start = pose_of(x);
  const vec3 velocity = v3_load(x + VELOCITY);
  if (is_turbulent(s)) {  // before the step, whose work hides this one's long waits
    const vec3 through_air = v3_sub(velocity, v3_load(s->wind));
    advance_filters(s->world, clocks, through_air, h->whole, filters, x + memory_index(shape));
  }
  take_step(shape, s->m, s->e, air, x, held, h);
  if (!has(shape, QC_WORLD)) return;

  const int has_obstacles =
      has(shape, QC_IMPULSE) || s->world->box_count + s->world->water_count > 0;
  if (has_obstacles) meet_obstacles(s, start, velocity.z, h->whole, x);
  if (is_turbulent(s) || s->world->gust_count > 0) {
    for (int index = 0; index < LANES; index++) clocks[index].nanoseconds += nanoseconds;
  }
}

/* Advance `x`, its clocks (one a lane) and its queue by a step `h`, which is `nanoseconds` long.
 * The command's speeds, the wind and the surfaces below are held through the step.
 *
 * `take_step` is `step` for this shape. Its requirements and promises hold here too. */
QC_FUNCTION void fly(const qc_setting *s, qc_step *take_step, real *x, qc_clock *clocks,
                     qc_queue queue, qc_command command, const qc_timestep *h, qc_u64 nanoseconds) {
  real speeds[QC_MAX_ROTORS];
  const int is_direct = command.kind == QC_SPEED && !has(s->shape, QC_PACK | QC_DELAY);
  if (!is_direct) applied_speeds(s, x, queue, command, speeds);
  fly_at(s, take_step, x, clocks, is_direct ? command.values : speeds, h, nanoseconds);
}

/* Write each rotor's thrust over the mass, with the battery's sag and ground effect. */
QC_FUNCTION void rotor_thrusts(const qc_setting *s, const real *x, real *thrusts) {
  real air[QC_MAX_AIR];
  find_surfaces(s->shape, s->m, s->e, s->world, x, air + SURFACES);
  const vec3 up = quat_matrix(quat_load(x + ATTITUDE)).z;
  const real scale = thrust_scale(s->shape, s->m, x);
  for (int i = 0; i < s->shape.rotors; i++) {
    const qc_wrench wrench = thrust_wrench(s->shape, s->m, s->e, i, air, x, up, scale);
    thrusts[i] = dot_axis(s->shape, &s->m->rotors[i], wrench.force);
  }
}

/* Write x' under a command of any kind. The delay and contact play no part. */
QC_FUNCTION void flight_derivative(const qc_setting *s, const real *x, const qc_clock *clocks,
                                   qc_command command, real *rate) {
  real speeds[QC_MAX_ROTORS], air[QC_MAX_AIR], filters[QC_MEMORY_SIZE];
  commanded_speeds(s->shape, s->m, s->e, x, command.kind, command.values, command.voltage, speeds);
  meet_air(s, x, clocks, 0, air, filters);
  derivative(s->shape, s->m, s->e, air, x, speeds, rate);
}

#endif
