#include "observations.h"

// Every such processor has vectors of four floats.
#if defined(__SSE2__) || defined(__aarch64__)
#define LANE_BYTES 4
#define VECTOR_BYTES 16
#include "../core/scalars/lanes.h"
#else
#include "../core/scalars/float32.h"
#endif

#include "../core/math/quaternion.h"
#include "../core/physics/shape.h"

// One value of `count` neighbouring vehicles, and the next values `stride` floats apart.
typedef struct {
  const float *first;
  size_t stride, count;
} columns;

QC_INLINE real column(columns from, size_t index) {
  real values = REAL(0);
  __builtin_memcpy(&values, from.first + index * from.stride, from.count * sizeof(float));
  return values;
}

QC_INLINE vec3 three(columns from, size_t index) {
  return v3(column(from, index), column(from, index + 1), column(from, index + 2));
}

// NaN becomes the bound.
QC_INLINE real bounded(real values, real bound) {
#ifdef __SSE2__
  return _mm_max_ps(_mm_min_ps(values, bound), -bound);  // the same, in a fifth of the instructions
#else
  const real below = choose(values < bound, values, bound);
  return choose(below > -bound, below, -bound);
#endif
}

// Writes each lane `stride` floats after the last, within the bound.
QC_INLINE float *put(float *to, size_t stride, size_t count, real values, real bound) {
  const real within = bounded(values, bound);
  for (size_t index = 0; index < count; index++) to[index * stride] = LANE_OF(within, index);
  return to + 1;
}

QC_INLINE float *put_three(float *to, size_t stride, size_t count, vec3 v, real bound) {
  put(to, stride, count, v.x, bound);
  put(to + 1, stride, count, v.y, bound);
  return put(to + 2, stride, count, v.z, bound);
}

/* `count` vehicles of one block, from vehicle `at`, whose state starts at `state`. */
QC_INLINE void view_some(const qc_sighting *s, const float *state, size_t at, size_t count,
                         float *rows, float *sizes) {
  const columns x = {state, s->lanes, count}, target = {s->targets + at, s->count, count};
  const size_t width = (size_t)(12 + s->rotors + 6 * s->target_moves);
  const real bound = REAL(s->bound);
  const vec3 axis = three(x, ATTITUDE + 1), rates = three(x, BODY_RATES);
  const quat attitude = {column(x, ATTITUDE), axis.x, axis.y, axis.z};
  const mat3 rotation = quat_matrix(attitude);
  const vec3 gap = v3_sub(three(target, 0), three(x, POSITION));
  const vec3 velocity = three(target, 3), closing = v3_sub(velocity, three(x, VELOCITY));

  float *to = rows + at * width;
  to = put_three(to, width, count, m3_apply_transposed(rotation, gap), bound);
  to = put_three(to, width, count, m3_apply_transposed(rotation, closing), bound);
  to = put_three(to, width, count, rotation.z, bound);
  to = put_three(to, width, count, rates, bound);
  for (size_t i = 0; i < (size_t)s->rotors; i++) {
    const real over_hover = column(x, ROTOR_SPEEDS + i) * REAL(s->per_hover[i]) - REAL(1);
    to = put(to, width, count, over_hover, bound);
  }
  if (s->target_moves) {
    to = put_three(to, width, count, m3_apply_transposed(rotation, velocity), bound);
    put_three(to, width, count, m3_apply_transposed(rotation, three(target, 6)), bound);
  }
  put(sizes + at, 1, count, v3_length(gap), bound);
  put(sizes + s->count + at, 1, count, v3_length(rates), bound);
}

void qc_view_from_on_board(const qc_sighting *sighting, float *rows, float *sizes) {
  const qc_sighting s = *sighting;
  for (size_t first = 0; first < s.count; first += s.lanes) {
    const float *block = s.states + first * s.stored_size;
    const size_t end = first + s.lanes < s.count ? first + s.lanes : s.count;
    size_t at = first;
    for (; at + LANES <= end; at += LANES)
      view_some(&s, block + (at - first), at, LANES, rows, sizes);
    for (; at < end; at++) view_some(&s, block + (at - first), at, 1, rows, sizes);
  }
}
