#include "meter.h"

#include "processor.h"

enum { CALIBRATION_INSTRUCTIONS = 2000000, STACK_WORDS_WATCHED = 4096 };

#define STACK_PAINT 0xC0DEFA11u

extern uint32_t bss_end[], stack_top[];

uint32_t meter_now(void) { return read_clock(); }
uint32_t ticks_since(uint32_t start) { return (read_clock() - start) & CLOCK_MASK; }

// A loop of a known length tells how many instructions a tick is.
static uint32_t calibration_ticks(void) {
  uint32_t turns = CALIBRATION_INSTRUCTIONS / 2;
  const uint32_t start = read_clock();
  SPIN(turns);
  return ticks_since(start);
}

static uint32_t calibration;
static volatile uint32_t *painted_from;
static int painted_words;

void start_meter(void) {
  start_counters();
  calibration = calibration_ticks();
  READ_STACK_POINTER(painted_from);
  const int room = (int)(painted_from - bss_end);
  painted_words = room < STACK_WORDS_WATCHED ? room : STACK_WORDS_WATCHED;
  for (int depth = 1; depth <= painted_words; depth++) painted_from[-depth] = STACK_PAINT;
}

static float exact_instructions_in(uint32_t ticks) {
  return (float)ticks / (float)calibration * (float)CALIBRATION_INSTRUCTIONS;
}

uint32_t instructions_in(uint32_t ticks) { return (uint32_t)(exact_instructions_in(ticks) + 0.5f); }

uint32_t stack_used(void) {
  int depth = painted_words;
  while (depth > 0 && painted_from[-depth] == STACK_PAINT) depth--;
  return (uint32_t)stack_top - (uint32_t)(painted_from - depth);
}

cost measure(void (*work)(void), uint32_t repeats) {
  start_meter();
  uint32_t stack;
  READ_STACK_POINTER(stack);
  const uint32_t start_ticks = read_clock(), start_cycles = read_cycles();
  for (uint32_t i = 0; i < repeats; i++) work();
  const uint32_t cycles = read_cycles() - start_cycles, ticks = ticks_since(start_ticks);
  const cost each = {(uint32_t)(exact_instructions_in(ticks) / (float)repeats + 0.5f),
                     cycles / repeats, stack_used() - ((uint32_t)stack_top - stack)};
  return each;
}
