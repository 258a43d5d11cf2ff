/* QEMU's virt machine with an RV32IMC core, as the ESP32-C3 has: a 16550 UART, whose interrupt
 * wakes the processor and runs no handler. */
#include "board.h"

#include "../runtime/registers.h"

#define UART(offset) (*(volatile uint8_t *)(0x10000000 + (offset)))
#define PLIC_PRIORITY(irq) REGISTER(0x0C000000 + 4 * (irq))
#define PLIC_ENABLE REGISTER(0x0C002000)
#define PLIC_CLAIM REGISTER(0x0C200004)
#define WITH_CSRS(instruction) ".option push\n.option arch, +zicsr\n" instruction "\n.option pop"

enum { DATA = 0, INTERRUPTS_ON = 1, STATUS = 5 };
enum { ON_RECEIVING = 1, HAS_RECEIVED = 1, HAS_ROOM = 1 << 5, UART_IRQ = 10, EXTERNAL = 1 << 11 };

const char board_name[] = "virt";

void board_start(void) {
  UART(INTERRUPTS_ON) = ON_RECEIVING;
  PLIC_PRIORITY(UART_IRQ) = 1;
  PLIC_ENABLE = 1 << UART_IRQ;
  __asm__ volatile(WITH_CSRS("csrs mie, %0") : : "r"(EXTERNAL));
}

void board_send(char byte) {
  while (!(UART(STATUS) & HAS_ROOM)) continue;
  UART(DATA) = (uint8_t)byte;
}

uint8_t board_receive(void) {
  while (!(UART(STATUS) & HAS_RECEIVED)) {
    __asm__ volatile("wfi" ::: "memory");
    PLIC_CLAIM = PLIC_CLAIM;  // claims it, and completes it
  }
  return UART(DATA);
}

uint32_t board_clock(void) {
  uint32_t instructions;
  __asm__ volatile(WITH_CSRS("csrr %0, minstret") : "=r"(instructions));
  return instructions;
}
