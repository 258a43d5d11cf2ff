/* Measures what a piece of code costs. */
#ifndef METER_H
#define METER_H

#include <stdint.h>

typedef struct {
  uint32_t instructions;  // only in QEMU with -icount, where time is a count of instructions
  uint32_t cycles;        // only on hardware, since QEMU has no DWT; otherwise 0
  uint32_t stack_bytes;
} cost;

/* The mean cost of one of `repeats` calls, the call itself and the loop included.
 * They must take fewer than 2^24 cycles together. */
cost measure(void (*work)(void), uint32_t repeats);

/* For code that cannot be repeated: start the meter, then read the clock around each run of it. */
void start_meter(void);
uint32_t meter_now(void);
uint32_t ticks_since(uint32_t start);
uint32_t instructions_in(uint32_t ticks);

/* The deepest that the stack has been since start_meter, in bytes from its top. */
uint32_t stack_used(void);

#endif
