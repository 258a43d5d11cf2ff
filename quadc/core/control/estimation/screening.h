/* Two tests that each sensor's numbers must pass before the estimator uses them. */
#ifndef QC_ESTIMATION_SCREENING_H
#define QC_ESTIMATION_SCREENING_H

#include "inputs.h"

enum { CHANGES_OF_A_LIVE_SENSOR = 5, MOST_CHANCE_REPEATS = 10 };
enum { SAMPLES_TO_LEARN_FROM = 5, SAMPLES_REMEMBERED = 20 };

typedef struct {
  vec3 last;
  vec3 expected;         // how far it should have moved since it last changed, in tolerances
  int changes, repeats;  // samples in a row that changed, and that then repeated
  int by_chance;         // the most repeats that have ended by themselves
} qc_history;

/* Whether a reading repeats although it should not: because it used to change with every sample, or
 * because the other sensors say that it must have moved. The second catches one that is coarse,
 * slow, or was stuck from the start. */
QC_OUT_OF_LINE int is_stuck(qc_history *h, vec3 reading, vec3 expected_change) {
  const int is_same = reading.x <= h->last.x && reading.x >= h->last.x && reading.y <= h->last.y &&
                      reading.y >= h->last.y && reading.z <= h->last.z && reading.z >= h->last.z;
  if (!is_same) {
    if (h->repeats > h->by_chance && h->repeats <= MOST_CHANCE_REPEATS) h->by_chance = h->repeats;
    h->changes = h->repeats ? 0 : counted_on(h->changes);
    h->repeats = 0;
    h->last = reading;
    h->expected = v3_zero();
    return 0;
  }
  h->repeats = counted_on(h->repeats);
  if (v3_dot(h->expected, h->expected) < REAL(1))
    h->expected = v3_add(h->expected, expected_change);
  return v3_dot(h->expected, h->expected) >= REAL(1) ||
         (h->changes >= CHANGES_OF_A_LIVE_SENSOR && h->repeats > 2 * h->by_chance);
}

/* An innovation is a reading less its prediction. The IMU's errors make one grow gradually, while a
 * sensor's fault makes it jump. */
typedef struct {
  vec3 last;     // the last innovation that passed
  real scatter;  // the mean jump: the sensor's noise
  int samples, age;
} qc_gate;

/* Whether the innovation is near the last that passed, or near 0. */
QC_OUT_OF_LINE int passes(qc_gate *gate, vec3 innovation, real allowance) {
  const real jump = v3_length(v3_sub(innovation, gate->last));
  const real limit = allowance + REAL(3) * gate->scatter;
  const int is_learning = gate->samples < SAMPLES_TO_LEARN_FROM;
  if (!is_learning && !(jump < limit) && !(v3_length(innovation) < limit)) return 0;
  if (gate->samples > 0 && (is_learning || jump < limit)) {
    const real counted = is_learning ? jump : at_most(jump, REAL(3) * gate->scatter + REAL(0.001));
    gate->scatter = gate->scatter + (counted - gate->scatter) * ratio_of(1, gate->samples);
  }
  gate->samples += gate->samples < SAMPLES_REMEMBERED;
  gate->last = innovation;
  gate->age = 0;
  return 1;
}

#endif
