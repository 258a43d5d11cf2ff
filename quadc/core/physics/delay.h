/* The queue of delayed commands: a row of rotor speeds for each past step, newest first. Nothing
 * here depends on the number type. */
#ifndef QC_PHYSICS_DELAY_H
#define QC_PHYSICS_DELAY_H

#include "../math/compiler.h"

/* A delay in whole steps. It is worked out in float, so that every target rounds a tie alike. */
QC_FUNCTION int delay_in_steps(float delay, float dt) {
  const float steps = delay > 0 ? delay / dt + 0.5f : 0;
  return steps < 1e9f ? (int)steps : 1000000000;
}

/* Make a queue of `held` rows, each `old_dt` long, into one of `rows` rows of `dt`, in place. Each
 * new row is the old one of the same age, or else the oldest. An empty queue is filled with the
 * rotors' present `speeds`. */
QC_FUNCTION void fit_queue(void *queue, int row_bytes, int held, float old_dt, int rows, float dt,
                           const void *speeds) {
  volatile unsigned char *const bytes = (unsigned char *)queue;  // or a compiler may call memcpy
  const float ratio = held > 0 && old_dt > 0 ? dt / old_dt : 1;
  for (int k = 0; k < rows; k++) {
    const int row = ratio > 1 ? k : rows - 1 - k;      // so that each is read before it is replaced
    const float age = (float)row * ratio * 1.000001f;  // rounding must not leave it a row short
    const int old = age < (float)held ? (int)age : held - 1;
    const volatile unsigned char *from =
        held > 0 ? bytes + old * row_bytes : (const unsigned char *)speeds;
    for (int i = 0; i < row_bytes; i++) bytes[row * row_bytes + i] = from[i];
  }
}

#endif
