/* A device's registers, and the Cortex-M system registers that the runtime uses. */
#ifndef REGISTERS_H
#define REGISTERS_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)
#define DEBUG_MONITOR_CONTROL REGISTER(0xE000EDFC)
#define DWT_CONTROL REGISTER(0xE0001000)
#define DWT_CYCLES REGISTER(0xE0001004)
#define DWT_LOCK REGISTER(0xE0001FB0)
#define INTERRUPT_ENABLE(irq) REGISTER(0xE000E100 + (irq) / 32 * 4)
#define INTERRUPT_CLEAR_PENDING(irq) REGISTER(0xE000E280 + (irq) / 32 * 4)

#ifdef __arm__
/* Interrupts stay masked: one that is pending wakes the processor, and runs no handler. */
static inline void sleep_until(unsigned irq) {
  __asm__ volatile("cpsid i" ::: "memory");
  INTERRUPT_ENABLE(irq) = 1u << irq % 32;
  __asm__ volatile("dsb\n wfi" ::: "memory");
  INTERRUPT_CLEAR_PENDING(irq) = 1u << irq % 32;
}
#endif

#endif
