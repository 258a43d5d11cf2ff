/* The air that a vehicle meets: gusts and turbulence, and the surfaces that give ground effect. */
#ifndef QC_WORLD_AIR_H
#define QC_WORLD_AIR_H

#include "../math/quaternion.h"
#include "world.h"

// (1 - cos 2 pi p) / 2 = cos^2(pi (p - 1/2)), by Taylor's series to 5e-7
QC_INLINE real gust_profile(real phase) {
  const real angle = REAL(3.14159265358979323846) * (phase - REAL(0.5)), square = angle * angle;
  const real fourth = square * square;
  const real low = REAL(1) - square * REAL(1.0 / 2),
             middle = REAL(1.0 / 24) - square * REAL(1.0 / 720);
  const real high = REAL(1.0 / 40320) - square * REAL(1.0 / 3628800);
  const real cosine = low + fourth * (middle + fourth * high);
  return cosine * cosine;
}

// Times are cut to 32 bits of about a microsecond, which any processor turns into a float.
QC_INLINE float ticks(qc_u64 nanoseconds) { return (float)(unsigned)(nanoseconds >> 10); }

// The gusts' velocity, `ahead` ns after each vehicle's own time.
QC_INLINE vec3 add_gusts(const qc_world *world, const qc_clock *clocks, qc_u64 ahead, vec3 wind) {
  for (const qc_gust *gust = world->gusts; gust < world->gusts + world->gust_count; gust++) {
    real phase = REAL(-1);
    vec3 peak = v3_zero();
    for (int index = 0; index < LANES; index++) {
      const qc_u64 now = clocks[index].nanoseconds + ahead;
      if (now <= gust->start || now >= gust->end) continue;
      LANE_OF(phase, index) = LANE(ticks(now - gust->start) / ticks(gust->end - gust->start));
      LANE_OF(peak.x, index) = gust->velocity[0];
      LANE_OF(peak.y, index) = gust->velocity[1];
      LANE_OF(peak.z, index) = gust->velocity[2];
    }
    const mask blows = phase >= REAL(0);
    if (mask_any(blows))
      wind = v3_choose(blows, v3_add(wind, v3_scale(peak, gust_profile(phase))), wind);
  }
  return wind;
}

/* Dryden turbulence: a frozen field that the vehicle crosses at its airspeed V. With k = V / L and
 * white noise n, each filter's output has unit variance:
 *
 *   along the wind        u' = -k u + sqrt(2 k) n
 *   across, and upward    y' = -k y + k u (1 - sqrt 3) / sqrt 2 + sqrt(3 k) n, with a u of its own
 *
 * The memory holds the three u, then the two y. The noise drives all five, which keeps them from
 * stalling in a narrow type. */
enum { FIRST_ORDER = TURBULENCE, SECOND_ORDER = TURBULENCE + 2 };  // y of axis 1 and 2
enum { CHANNELS = 8 };  // of noise: three for each step, and five for the start

QC_INLINE void draw_noise(const qc_world *world, const qc_clock *clocks, int first_channel,
                          int count, real *noise) {
  qc_u64 keys[LANES];
  for (int index = 0; index < LANES; index++) {
    keys[index] = derive_key(scramble(world->seed), clocks[index].stream);
  }
  for (int i = 0; i < count; i++) {
    real drawn = REAL(0);
    for (int index = 0; index < LANES; index++) {
      const qc_u64 counter = clocks[index].nanoseconds * CHANNELS + (qc_u64)(first_channel + i);
      LANE_OF(drawn, index) = LANE(unit_noise(derive_key(keys[index], counter)));
    }
    noise[i] = drawn;
  }
}

/* Copy the memory's filters. At time 0 they are drawn from their steady distribution. */
QC_INLINE void read_filters(const qc_world *world, const qc_clock *clocks, const real *memory,
                            real *filters) {
  real is_new = REAL(0), noise[5];
  for (int i = TURBULENCE; i < QC_MEMORY_SIZE; i++) filters[i] = memory[i];
  for (int index = 0; index < LANES; index++) {
    if (clocks[index].nanoseconds == 0) LANE_OF(is_new, index) = LANE(1);
  }
  if (!mask_any(is_new > REAL(0))) return;

  draw_noise(world, clocks, 3, 5, noise);
  for (int axis = 1; axis < 3; axis++) {  // y and u correlate by cos 15 degrees
    noise[2 + axis] =
        REAL(0.96592582628906829) * noise[axis] + REAL(0.25881904510252076) * noise[2 + axis];
  }
  for (int i = 0; i < 5; i++) {
    filters[TURBULENCE + i] = choose(is_new > REAL(0), noise[i], filters[TURBULENCE + i]);
  }
}

// Along the steady wind's horizontal part, or eastward if it has none.
QC_INLINE vec3 turbulent_velocity(const qc_world *world, vec3 steady, const real *filters) {
  const vec3 own =
      v3_mul(world->numbers->intensity,
             v3(filters[FIRST_ORDER], filters[SECOND_ORDER + 1], filters[SECOND_ORDER + 2]));
  const real speed = real_sqrt(steady.x * steady.x + steady.y * steady.y);
  const mask blows = speed > REAL(1e-3);
  const real cosine = choose(blows, steady.x / speed, REAL(1)),
             sine = choose(blows, steady.y / speed, REAL(0));
  return v3(cosine * own.x - sine * own.y, sine * own.x + cosine * own.y, own.z);
}

// The trapezoidal rule, under which the variances hold at any step. V is at least 1 m/s, so that
// the air keeps changing around a vehicle that drifts with it.
QC_INLINE void advance_filters(const qc_world *world, const qc_clock *clocks, vec3 through_air,
                               real dt, const real *filters, real *memory) {
  real noise[3], lengths[3];
  draw_noise(world, clocks, 0, 3, noise);
  v3_store(lengths, world->numbers->length_scale);
  const real distance = clamp(v3_length(through_air), REAL(1), REAL(1000)) * dt;
  for (int axis = 0; axis < 3; axis++) {
    const real length = lengths[axis], weight = REAL(1) / (length + REAL(0.5) * distance);
    const real u = filters[FIRST_ORDER + axis];
    const real kick = real_sqrt((distance + distance) * length) * noise[axis];
    const real change = (kick - distance * u) * weight;
    memory[FIRST_ORDER + axis] = u + change;
    if (axis == 0) continue;
    const real y = filters[SECOND_ORDER + axis];
    const real pull = y + REAL(0.51763809020504152) * (u + REAL(0.5) * change);
    memory[SECOND_ORDER + axis] = y + (REAL(1.2247448713915890) * kick - distance * pull) * weight;
  }
}

/* Write the height of what lies below each hub: the ground, or the highest box top. */
QC_INLINE void find_surfaces(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                             const qc_world *world, const real *x, real *surfaces) {
  for (int i = 0; i < shape.rotors; i++) surfaces[i] = m->ground_z;
  if (!has(shape, QC_WORLD) || !has(shape, QC_GROUND_EFFECT)) return;

  const vec3 position = v3_load(x + POSITION);
  BOXES_NEAR(near, world, box, position, position, e->reach);
  for (int k = 0; k < near.count; k++) {
    const qc_box *box = world->boxes + nearby_number(&near, k);
    const mask is_near = is_in_line_with(box, position, e->reach);
    if (!mask_any(is_near)) continue;
    const mat3 rotation = quat_matrix(quat_load(x + ATTITUDE));
    for (int i = 0; i < shape.rotors; i++) {
      // Stopped on a box, a hub can be lower than its top, as it can be lower than the ground.
      const vec3 hub = v3_add(position, m3_apply(rotation, e->rotors[i].offset));
      const mask is_over = is_near & is_in_line_with(box, hub, REAL(0)) &
                           (at_least(hub.z, position.z) >= box_top(box));
      surfaces[i] = choose(is_over, at_least(surfaces[i], box_top(box)), surfaces[i]);
    }
  }
}

#endif
