#include "observations.h"

// Every such processor has vectors of four floats.
#if defined(__SSE2__) || defined(__aarch64__)
#define LANE_BYTES 4
#define VECTOR_BYTES 16
#include "../core/scalars/lanes.h"
#else
#include "../core/scalars/float32.h"
#endif

#include "../core/control/observation.h"
#include "../core/math/bits.h"
#include "../core/math/noise.h"
#include "../core/physics/shape.h"

enum { MOST_ACTIONS = QC_MAX_ROTORS > 4 ? QC_MAX_ROTORS : 4 };
enum { MOST_OBSERVED = 12 * QC_OBSERVATION_COUNT + 4 * MOST_ACTIONS };
enum { MOST_GROUPS = 8 };
enum { PUSH_CHANNEL = MOST_OBSERVED };  // each number observed has one before it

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

QC_INLINE void put_column(float *to, size_t count, real values) {
  __builtin_memcpy(to, &values, count * sizeof(float));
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

// Writes each lane's values as a row, within the bound.
QC_INLINE void put_rows(float *to, size_t stride, size_t count, const real *values, size_t width,
                        real bound) {
  size_t i = 0;
#ifdef __SSE2__
  for (; count == LANES && width >= 4 && i < width; i += 4) {
    if (i + 4 > width) i = width - 4;  // which writes some twice
    __m128 square[4] = {values[i], values[i + 1], values[i + 2], values[i + 3]};
    _MM_TRANSPOSE4_PS(square[0], square[1], square[2], square[3]);
    for (size_t row = 0; row < 4; row++)
      put_column(to + row * stride + i, 4, bounded(square[row], bound));
  }
#endif
  for (; i < width; i++) {
    const real within = bounded(values[i], bound);
    for (size_t row = 0; row < count; row++) to[row * stride + i] = LANE_OF(within, row);
  }
}

QC_INLINE qc_u64 key_of_step(const qc_episodes *episodes, size_t row) {
  return derive_key(episodes->keys[row], (qc_u64)episodes->steps[row]);
}

QC_INLINE void add_noise(const qc_sighting *s, size_t at, size_t count, real *values,
                         size_t width) {
  qc_u64 keys[LANES];
  for (size_t row = 0; row < count; row++) keys[row] = key_of_step(&s->episodes, at + row);
  for (size_t i = 0; i < width; i++) {
    if (!(s->noise[i] > 0)) continue;
    real noise = REAL(0);
    for (size_t row = 0; row < count; row++)
      LANE_OF(noise, row) = unit_noise(derive_key(keys[row], i));
    values[i] = values[i] + REAL(s->noise[i]) * noise;
  }
}

QC_INLINE void read_past(const qc_sighting *s, size_t at, size_t count, real *past) {
  const size_t actions = (size_t)s->actions;
  for (size_t age = 0; age < 3; age++) {
    const float *rows = s->past + (age * s->episodes.count + at) * actions;
    for (size_t i = 0; i < actions; i++) {
      real values = REAL(0);
      for (size_t row = 0; row < count; row++) LANE_OF(values, row) = rows[row * actions + i];
      past[age * actions + i] = values;
    }
  }
}

// `count` neighbours in one block, from vehicle `at`.
typedef struct {
  const float *state;
  size_t at;
  mat3 rotation;
} neighbours;

/* This is compiled for each name, and then reads only what that one needs. */
QC_INLINE real *observe(int name, const qc_sighting *s, const neighbours *some, size_t count,
                        real *to) {
  const columns x = {some->state, s->lanes, count};
  const columns target = {s->targets + some->at, s->episodes.count, count};
  real over_hover[QC_MAX_ROTORS], past[3 * MOST_ACTIONS];
  if (name == OBSERVES_past_actions) read_past(s, some->at, count, past);
  for (int i = 0; name == OBSERVES_rotor_speeds && i < s->rotors; i++)
    over_hover[i] = column(x, ROTOR_SPEEDS + (size_t)i) * REAL(s->per_hover[i]);
  const qc_situation now = {
      .rotors = s->rotors,
      .actions = s->actions,
      .position = three(x, POSITION),
      .velocity = three(x, VELOCITY),
      .body_rates = three(x, BODY_RATES),
      .rotation = some->rotation,
      .target = three(target, 0),
      .target_velocity = three(target, 3),
      .target_acceleration = three(target, 6),
      .target_jerk = three(target, 9),
      .target_heading = three(target, 12),
      .gates = {{three(target, 15), three(target, 18)}, {three(target, 21), three(target, 24)}},
      .over_hover = over_hover,
      .past_actions = past};
  return put_observation(name, &now, to);
}

/* Up to MOST_GROUPS groups of `count` neighbours, from vehicle `first`. They go together through
 * one name after another, so that the choice of name costs little. */
QC_INLINE void view_groups(const qc_sighting *s, size_t first, size_t groups, size_t count,
                           size_t width, float *rows, size_t stride, float *sizes) {
  neighbours each[MOST_GROUPS];
  real values[MOST_GROUPS * MOST_OBSERVED], *begun = values, *end = values;
  for (size_t g = 0, lane_index = first % s->lanes; g < groups; g++) {
    const size_t at = first + g * count, all = s->episodes.count;
    const float *state = s->states + (at - lane_index) * s->stored_size + lane_index;
    lane_index = lane_index + count < s->lanes ? lane_index + count : 0;
    const columns x = {state, s->lanes, count}, target = {s->targets + at, all, count};
    const vec3 axis = three(x, ATTITUDE + 1), gap = v3_sub(three(target, 0), three(x, POSITION));
    const quat attitude = {column(x, ATTITUDE), axis.x, axis.y, axis.z};
    each[g] = (neighbours){state, at, quat_matrix(attitude)};
    put_column(sizes + at, count, bounded(v3_length(gap), REAL(1e9)));
    put_column(sizes + all + at, count, bounded(v3_length(three(x, BODY_RATES)), REAL(1e9)));
    put_column(sizes + 2 * all + at, count, s->crash_index ? column(x, s->crash_index) : REAL(0));
  }

#define OBSERVE(name, size, meaning)                                         \
  case OBSERVES_##name:                                                      \
    for (size_t g = groups; g-- > 0;)                                        \
      end = observe(OBSERVES_##name, s, each + g, count, begun + g * width); \
    break;
  for (int k = 0; k < s->name_count; k++, begun = end) {
    switch (s->names[k]) { QC_OBSERVATIONS(OBSERVE) }
  }

  for (size_t g = 0; g < groups; g++) {
    if (s->noise) add_noise(s, each[g].at, count, values + g * width, width);
    put_rows(rows + each[g].at * stride, stride, count, values + g * width, width, REAL(s->bound));
  }
}

size_t qc_observed_width(const qc_sighting *s) {
#define SIZE_OF(name, size, meaning) size,
  const int rotors = s->rotors, actions = s->actions, sizes[] = {QC_OBSERVATIONS(SIZE_OF)};
  unsigned seen = 0;
  int width = 0;
  for (int k = 0; k < s->name_count; k++) {
    const int name = s->names[k];
    if (name < 0 || name >= QC_OBSERVATION_COUNT || seen >> name & 1) return 0;
    seen |= 1u << name;
    width += sizes[name];
  }
  return actions <= MOST_ACTIONS && width <= MOST_OBSERVED ? (size_t)width : 0;
}

void qc_view_from_on_board(const qc_sighting *sighting, float *rows, size_t stride, float *sizes) {
  const qc_sighting s = *sighting;
  const size_t width = qc_observed_width(&s), all = s.episodes.count;
  size_t at = 0;
  while (s.lanes % LANES == 0 && all - at >= LANES) {
    const size_t left = (all - at) / LANES, groups = left < MOST_GROUPS ? left : MOST_GROUPS;
    view_groups(&s, at, groups, LANES, width, rows, stride, sizes);
    at += groups * LANES;
  }
  for (; at < all; at++) view_groups(&s, at, 1, 1, width, rows, stride, sizes);
}

// Each number of an action is treated alike, so the lanes run along the rows.
QC_INLINE void command_some(size_t ages, size_t total, size_t count, const float *actions,
                            vec3 range, float *past, float *commands) {
  const columns given = {actions, 0, count}, before = {past, total, count};
  real own[3] = {REAL(0), REAL(0), REAL(0)};
  for (size_t age = 0; ages == 3 && age < 3; age++) own[age] = column(before, age);
  const real action = remember_action(1, 0, column(given, 0), own);
  put_column(commands, count, command_for_action(range, action));
  put_column(past, count, own[0]);
  for (size_t age = 1; ages == 3 && age < 3; age++) put_column(past + age * total, count, own[age]);
}

QC_INLINE int has_nan(const float *numbers, size_t count) {
  uint32_t carries = 0;  // a NaN is above infinity, so adding to it reaches the sign
  for (size_t at = 0; at < count; at++)
    carries |= (bits_of_float(numbers[at]) & 0x7FFFFFFFu) + 0x007FFFFFu;
  return (int)(carries >> 31);
}

int qc_commands_for_actions(size_t count, size_t width, const float *actions, const float *ranges,
                            size_t ages, float *past, float *commands) {
  const size_t total = count * width;
  if (has_nan(actions, total) || width > MOST_ACTIONS) return 0;

  vec3 from[MOST_ACTIONS];  // the ranges of lanes that begin at each number of an action
  for (size_t i = 0; i < width; i++) {
    from[i] = v3_zero();
    for (size_t index = 0; index < LANES; index++) {
      const float *range = ranges + 3 * ((i + index) % width);
      LANE_OF(from[i].x, index) = range[0];
      LANE_OF(from[i].y, index) = range[1];
      LANE_OF(from[i].z, index) = range[2];
    }
  }
  const size_t turn = LANES % width;
  size_t at = 0;
  for (size_t i = 0; at + LANES <= total; at += LANES, i += turn - (i + turn < width ? 0 : width))
    command_some(ages, total, LANES, actions + at, from[i], past + at, commands + at);
  for (; at < total; at++)
    command_some(ages, total, 1, actions + at, from[at % width], past + at, commands + at);
  return 1;
}

QC_INLINE double share_of(qc_u64 key) { return (double)(int64_t)(key >> 11) * 0x1p-53; }

size_t qc_choose_kicks(const qc_episodes *episodes, double chance, ptrdiff_t *rows, double *kicks) {
  size_t chosen = 0;
  for (size_t row = 0; row < episodes->count; row++) {
    const qc_u64 key = derive_key(key_of_step(episodes, row), PUSH_CHANNEL);
    if (share_of(key) >= chance) continue;
    for (size_t i = 0; i < QC_KICK_SIZE; i++) *kicks++ = 2 * share_of(derive_key(key, i)) - 1;
    rows[chosen++] = (ptrdiff_t)row;
  }
  return chosen;
}
