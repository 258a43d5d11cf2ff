/* From reset to main, on a Cortex-M or an RV32. */
#include "../boards/board.h"
#include "console.h"
#include "registers.h"

extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void reset(void);

static void halt(void) {
  for (;;) __asm__ volatile("wfi");
}

__attribute__((used, aligned(4))) static void fault(void) {
  print("\nfault\n");
  halt();
}

void reset(void) {
#ifdef __ARM_FP
  COPROCESSOR_ACCESS |= 0xFu << 20;  // the floating-point unit
  __asm__ volatile("dsb\n isb" ::: "memory");
#endif

  const uint32_t *from = data_in_flash;
  for (uint32_t *to = data_start; to < data_end; to++) *to = *from++;
  for (uint32_t *to = bss_start; to < bss_end; to++) *to = 0;

  board_start();
  main();
  halt();
}

#ifdef __riscv
__asm__(
    ".section .vectors, \"ax\"\n"
    ".option push\n"
    ".option arch, +zicsr\n"
    "  la sp, stack_top\n"
    "  la t0, fault\n"
    "  csrw mtvec, t0\n"
    "  j reset\n"
    ".option pop\n"
    ".text");
#else
// No interrupt is ever taken, so the table ends after the faults.
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack;
  void (*handlers[6])(void);
} vectors = {stack_top, {reset, fault, fault, fault, fault, fault}};
#endif
