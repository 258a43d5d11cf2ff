/* A flight stack in a simulation: what it is told before a tick, and what is made of its answer.
 * The tick between them is an engine's, or the firmware's by way of the host. */
#ifndef QC_RUNNER_FLIGHT_STACK_H
#define QC_RUNNER_FLIGHT_STACK_H

#include "../../core/control/fields.h"
#include "../../core/components/record.h"
#include "runner.h"

// clang-format off
// A signal that is copied among the inputs. Its source is fresh when the word at `stamp` changes.
#define QC_FEED_FIELDS(X)                                                                      \
  X(PLACE, signal) X(PLACE, input) X(COUNT, size) X(NUMBER, scale)                             \
  X(PLACE, stamp) X(NUMBER, last_stamp) X(COUNT, source)

// A step of a mission. It is given at the step `at`; or, if that is below 0, `wait` steps after the
// stack has settled. A stack that stays disarmed is told after `patience` more, so that it says why.
// One with `gains` changes the settings, and requests nothing.
#define QC_ORDER_FIELDS(X)                                                                     \
  X(COUNT, request) X(NUMBER, climb) X(PLACE, route) X(PLACE, segments)                        \
  X(COUNT, at) X(COUNT, wait) X(COUNT, patience) X(PLACE, gains) X(PLACE, times)           \
  X(PLACE, law_settings) X(PLACE, law_tables) X(PLACE, estimator_gains) X(PLACE, rate_loop_gains)

// A mixed stack's estimator or rate loop.
#define QC_PART_FIELDS(X) X(COUNT, engine) X(PLACE, constants) X(PLACE, extras) X(PLACE, memory)

#define QC_PILOT_FIELDS(X)                                                                     \
  /* the stack, in its engine's type */                                                        \
  X(COUNT, engine) X(COUNT, rotors) X(COUNT, starts_in_flight) X(PLACE, memory)                \
  X(PLACE, constants) X(PLACE, extras) X(PLACE, gains) X(PLACE, times)                         \
  /* `law` is 1 + its place among the runner's, or 0 for the cascade */                        \
  X(COUNT, law) X(PLACE, law_settings) X(PLACE, law_tables) X(PLACE, law_memory)               \
  /* the records of two parts, or 0 for a stack in one type */                                 \
  X(PLACE, parts) X(PLACE, estimator_gains) X(PLACE, rate_loop_gains)                          \
  /* `urgent` is an order that goes before the mission's, if its request is not below 0 */     \
  X(PLACE, feeds) X(COUNT, feed_count) X(PLACE, orders) X(COUNT, order_count)                  \
  X(COUNT, next_order) X(PLACE, urgent) X(COUNT, ordered_at) X(COUNT, settled_at)             \
  /* a tick's arguments and results */                                                         \
  X(COUNT, fresh) X(COUNT, request) X(PLACE, inputs) X(PLACE, route) X(PLACE, segments)        \
  X(PLACE, climb) X(PLACE, outputs) X(PLACE, state_signal) X(PLACE, command)                   \
  /* QC_STACK_STATUS, in its order, and what of it has been reported */                        \
  X(COUNT, state) X(COUNT, refusal) X(COUNT, faults) X(COUNT, is_settled) X(COUNT, cause)      \
  X(COUNT, distrusted) X(COUNT, failed_rotor) X(COUNT, is_airborne)                            \
  X(COUNT, last_state) X(COUNT, last_cause) X(COUNT, last_health)
// clang-format on

QC_RECORD(feed_record, QC_FEED_FIELDS);
QC_RECORD(order_record, QC_ORDER_FIELDS);
QC_RECORD(part_record, QC_PART_FIELDS);
QC_RECORD(pilot, QC_PILOT_FIELDS);

#define PILOT_STATE(name, text) PILOT_##name,
enum { QC_STACK_STATES(PILOT_STATE) };

// Only a step with a time of its own outlasts a failsafe, so that a mission cannot launch again.
static void drop_untimed_orders(qc_pilot *pilot, const qc_moment *now) {
  const qc_order_record *orders = (const qc_order_record *)(now->memory + pilot->orders);
  while (pilot->next_order < pilot->order_count && orders[pilot->next_order].at < 0) {
    pilot->next_order++;
  }
}

static qc_order_record *order_due(qc_pilot *pilot, const qc_moment *now) {
  qc_order_record *urgent = (qc_order_record *)(now->memory + pilot->urgent);
  if (urgent->request >= 0) return urgent;
  if (pilot->cause && pilot->is_airborne) drop_untimed_orders(pilot, now);
  if (pilot->next_order == pilot->order_count) return NULL;

  qc_order_record *order = (qc_order_record *)(now->memory + pilot->orders) + pilot->next_order;
  if (!pilot->is_settled) pilot->settled_at = -1;
  if (pilot->is_settled && pilot->settled_at < 0) pilot->settled_at = now->step;
  const int has_waited = pilot->is_settled && now->step - pilot->settled_at >= order->wait;
  const int is_stuck = pilot->state == PILOT_DISARMED &&
                       now->step - pilot->ordered_at >= order->wait + order->patience;
  if (order->at >= 0 ? now->step < order->at : !has_waited && !is_stuck) return NULL;
  pilot->next_order++;
  return order;
}

static void brief(qc_pilot *pilot, const qc_moment *now) {
  pilot->fresh = 0;
  for (qc_i64 k = 0; k < pilot->feed_count; k++) {
    qc_feed_record *feed = (qc_feed_record *)(now->memory + pilot->feeds) + k;
    if (now->memory[feed->stamp] > feed->last_stamp) pilot->fresh |= 1 << feed->source;
    feed->last_stamp = now->memory[feed->stamp];
    for (qc_i64 i = 0; i < feed->size; i++) {
      now->memory[feed->input + i] = now->memory[feed->signal + i] * feed->scale;
    }
  }

  qc_order_record *order = order_due(pilot, now);
  pilot->request = order ? order->request : -1;
  if (!order) return;
  now->memory[pilot->climb] = order->climb;
  if (order->gains) {
    pilot->gains = order->gains;
    pilot->times = order->times;
    pilot->law_settings = order->law_settings;
    pilot->law_tables = order->law_tables;
    pilot->estimator_gains = order->estimator_gains;
    pilot->rate_loop_gains = order->rate_loop_gains;
  }
  if (order->route) {
    pilot->route = order->route;
    pilot->segments = order->segments;
  }
  order->request = -1;
  pilot->ordered_at = now->step;
  pilot->settled_at = -1;
}

static qc_part part_of(const qc_pilot *pilot, double *at, const qc_runner *runner,
                       int is_rate_loop) {
  qc_part part = {0};
  if (!pilot->parts) return part;
  const qc_part_record *record = (const qc_part_record *)(at + pilot->parts) + is_rate_loop;
  const qc_single *single = runner->engines[record->engine]->single;
  part.run = is_rate_loop ? single->run_rate_loop : single->run_estimator;
  part.rotors = (int)pilot->rotors;
  part.constants = at + record->constants;
  part.extras = at + record->extras;
  part.gains = at + (is_rate_loop ? pilot->rate_loop_gains : pilot->estimator_gains);
  part.memory = at + record->memory;
  return part;
}

static void tick_in_engine(qc_pilot *pilot, const qc_moment *now, const qc_runner *runner) {
  const qc_engine *engine = runner->engines[pilot->engine];
  double *at = now->memory;
  const qc_controller c = {(int)pilot->rotors,
                           at + pilot->constants,
                           at + pilot->extras,
                           at + pilot->gains,
                           at + pilot->times,
                           at + pilot->memory,
                           pilot->route ? at + pilot->route : NULL,
                           at + pilot->segments,
                           pilot->law ? runner->laws[pilot->law - 1] : NULL,
                           at + pilot->law_settings,
                           at + pilot->law_tables,
                           at + pilot->law_memory,
                           part_of(pilot, at, runner, 0),
                           part_of(pilot, at, runner, 1)};
  if (now->step == 0 && pilot->starts_in_flight) engine->single->start_in_flight(&c);
  int64_t status[QC_STATUS_COUNT];
  engine->single->tick(&c, (unsigned)pilot->fresh, (int)pilot->request, at + pilot->inputs, status,
                       at + pilot->outputs);
  __builtin_memcpy(&pilot->state, status, sizeof status);
}

/* Publish the results. Returns 0 if nothing is news. Otherwise it gives, a byte each, the state,
 * the one before, the request, the refusal and the cause; then, 9 bits each, the faults and the
 * distrusted sensors; and then the failed rotor plus 1. */
static qc_i64 debrief(qc_pilot *pilot, const qc_moment *now) {
  const qc_i64 before = pilot->last_state;
  const qc_i64 health = pilot->distrusted | (pilot->failed_rotor + 1) << 9;
  const int has_new_cause = pilot->cause && pilot->cause != pilot->last_cause;
  const int is_news =
      pilot->state != before || pilot->refusal || health != pilot->last_health || has_new_cause;
  if (has_new_cause) drop_untimed_orders(pilot, now);
  pilot->last_state = pilot->state;
  pilot->last_cause = pilot->cause;
  pilot->last_health = health;
  now->memory[pilot->state_signal] = (double)pilot->state;
  for (qc_i64 i = 0; i < pilot->rotors; i++) {
    now->memory[pilot->command + i] = now->memory[pilot->outputs + QC_OUTPUT_COUNT + i];
  }
  if (!is_news) return 0;
  return pilot->state | before << 8 | (pilot->request & 0xFF) << 16 | pilot->refusal << 24 |
         pilot->cause << 32 | pilot->faults << 40 | health << 49;
}

#endif
