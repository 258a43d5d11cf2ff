/* What every sensor does to the truth, in this order:
 * low-pass, averaging and delay, on every step; then, for each sample, bias, noise, quantisation
 * and saturation. */
#ifndef QC_COMPONENTS_CONDITIONER_H
#define QC_COMPONENTS_CONDITIONER_H

#include "elementary.h"

// clang-format off
#define QC_CHANNEL_FIELDS(X)                                                    \
  X(NUMBER, noise) X(NUMBER, bias_low) X(NUMBER, bias_high)                     \
  X(NUMBER, bias) X(NUMBER, last_input) X(NUMBER, filtered)

// `history` is a ring of `rows`, one a step, of which `newest` is one. `delay` and `window` are in
// steps, whole or not. With `is_uneven`, each window is the steps since the sample before.
#define QC_CONDITIONER_FIELDS(X)                                                \
  X(PLACE, output) X(PLACE, channels) X(COUNT, size) X(KEY, key)                \
  X(NUMBER, lag) X(NUMBER, pull) X(NUMBER, lead)                                \
  X(PLACE, history) X(COUNT, rows) X(COUNT, newest)                             \
  X(NUMBER, delay) X(NUMBER, window) X(COUNT, is_uneven)                        \
  X(NUMBER, resolution) X(NUMBER, low) X(NUMBER, high)
// clang-format on

QC_RECORD(channel, QC_CHANNEL_FIELDS);
QC_RECORD(conditioner, QC_CONDITIONER_FIELDS);
typedef qc_conditioner qc_field_CONDITIONER;

QC_INLINE qc_channel *channels_of(const qc_conditioner *c, const qc_moment *now) {
  return (qc_channel *)(now->memory + c->channels);
}

// As if the truth had always been what it is now.
QC_SETUP void start_conditioner(qc_conditioner *c, const qc_moment *now, const double *truth) {
  if (c->lag > 0) {
    c->pull = 1 - exponential(-now->dt / c->lag);
    c->lead = 1 - c->pull * c->lag / now->dt;
  }
  for (qc_i64 i = 0; i < c->size; i++) {
    qc_channel *channel = channels_of(c, now) + i;
    const double share = uniform(derive_key(derive_key(c->key, 0), (qc_u64)i));
    channel->bias = channel->bias_low + share * (channel->bias_high - channel->bias_low);
    channel->last_input = channel->filtered = truth[i];
    for (qc_i64 row = 0; row < c->rows; row++) {
      now->memory[c->history + row * c->size + i] = truth[i];
    }
  }
}

/* Take this step's truth. y' = (u - y) / lag is solved exactly for a u that ramps between steps. */
QC_INLINE void feed(qc_conditioner *c, const qc_moment *now, const double *truth, qc_i64 size) {
  if (now->step == 0) start_conditioner(c, now, truth);
  c->newest = c->newest + 1 < c->rows ? c->newest + 1 : 0;
  double *row = now->memory + c->history + c->newest * size;
  for (qc_i64 i = 0; i < size; i++) {
    row[i] = truth[i];
    if (c->lag > 0) {
      qc_channel *channel = channels_of(c, now) + i;
      const double before = channel->last_input;
      channel->filtered += c->pull * (before - channel->filtered) + c->lead * (truth[i] - before);
      channel->last_input = truth[i];
      row[i] = channel->filtered;
    }
  }
}

/* Write the mean of the window that ended `delay` steps ago, summed from the oldest row. A row
 * stands for one step, and counts for as much of that step as lies within the window. */
QC_INLINE void recall(const qc_conditioner *c, const qc_moment *now, double *values, qc_i64 size) {
  const double *history = now->memory + c->history;
  if (c->rows == 1) {
    for (qc_i64 i = 0; i < size; i++) values[i] = 0 + history[i];  // as a sum, which has no -0
    return;
  }
  const double window =
      c->is_uneven && now->step > 0 ? nearest_whole(now->elapsed / now->dt) : c->window;
  qc_i64 row = c->newest;
  double total = 0;  // of the shares as they round, so that a steady 1 stays 1
  for (qc_i64 i = 0; i < size; i++) values[i] = 0;
  for (double age = (double)c->rows; age > c->delay; age--) {
    row = row + 1 < c->rows ? row + 1 : 0;
    const double share = at_most(age, c->delay + window) - at_least(age - 1, c->delay);
    if (share <= 0) continue;
    total += share;
    for (qc_i64 i = 0; i < size; i++) values[i] += share * history[row * size + i];
  }
  for (qc_i64 i = 0; total != 1 && i < size; i++) values[i] /= total;
}

QC_INLINE void degrade(const qc_conditioner *c, const qc_moment *now, double *values, qc_i64 size) {
  const qc_u64 sample = derive_key(c->key, (qc_u64)now->step + 1);
  for (qc_i64 i = 0; i < size; i++) {
    const qc_channel *channel = channels_of(c, now) + i;
    double value = values[i] + channel->bias;
    if (channel->noise > 0) value += channel->noise * gaussian(derive_key(sample, (qc_u64)i));
    if (c->resolution > 0) value = c->resolution * nearest_whole(value / c->resolution);
    values[i] = clamp(value, c->low, c->high);
  }
}

/* Take this step's truth, and publish a sample if one is due. */
QC_INLINE void condition(qc_conditioner *c, const qc_moment *now, const double *truth,
                         qc_i64 size) {
  feed(c, now, truth, size);
  if (!now->is_due) return;
  recall(c, now, now->memory + c->output, size);
  degrade(c, now, now->memory + c->output, size);
}

QC_FUNCTION void condition_number(qc_conditioner *c, const qc_moment *now, double truth) {
  condition(c, now, &truth, 1);
}

QC_FUNCTION void condition_vector(qc_conditioner *c, const qc_moment *now, vec3 truth) {
  double values[3];
  v3_store(values, truth);
  condition(c, now, values, 3);
}

#endif
