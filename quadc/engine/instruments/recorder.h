/* The tape that this thread is writing. */
#ifndef QC_INSTRUMENTS_RECORDER_H
#define QC_INSTRUMENTS_RECORDER_H

#include "../../core/math/compiler.h"
#include "tape.h"

static __thread struct {
  const qc_tape_subject *subject;
  qc_node *nodes;
  int count, room;
} recorder;

static int append(qc_node node) {
  if (recorder.count < recorder.room) recorder.nodes[recorder.count] = node;
  return recorder.count++;
}

static int record(int operation, int a, int b = 0, int c = 0) {
  return append({operation, {a, b, c}, nullptr, 0});
}

#endif
