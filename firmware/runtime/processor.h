/* What the meter needs of each kind of processor. */
#ifndef PROCESSOR_H
#define PROCESSOR_H

#include "../boards/board.h"
#include "registers.h"

#if defined(__arm__) && __ARM_ARCH >= 7
enum { SYSTICK_ON_CORE_CLOCK = 5, TRACE_ON = 1 << 24 };
#define CLOCK_MASK 0xFFFFFFu
#define DWT_KEY 0xC5ACCE55u

static inline void start_counters(void) {
  SYSTICK_RELOAD = CLOCK_MASK;
  SYSTICK_VALUE = 0;
  SYSTICK_CONTROL = SYSTICK_ON_CORE_CLOCK;
  DEBUG_MONITOR_CONTROL |= TRACE_ON;
  DWT_LOCK = DWT_KEY;
  DWT_CONTROL |= 1;
  while (SYSTICK_VALUE == 0) continue;
}

static inline uint32_t read_clock(void) { return ~SYSTICK_VALUE; }
static inline uint32_t read_cycles(void) { return DWT_CYCLES; }
#else  // which need have neither SysTick nor a count of cycles
#define CLOCK_MASK 0xFFFFFFFFu

static inline void start_counters(void) {}
static inline uint32_t read_clock(void) { return board_clock(); }
static inline uint32_t read_cycles(void) { return 0; }
#endif

// Each turn is two instructions.
#ifdef __riscv
#define SPIN(turns) __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(turns))
#define READ_STACK_POINTER(to) __asm__ volatile("mv %0, sp" : "=r"(to))
#else
#define SPIN(turns) \
  __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b" : "+l"(turns) : : "cc")
#define READ_STACK_POINTER(to) __asm__ volatile("mov %0, sp" : "=r"(to))
#endif

#endif
