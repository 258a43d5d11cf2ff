/* nRF51822 with 32 KB of RAM (QEMU's microbit): its UART, sending on P0.24 and receiving on P0.25,
 * at 115200 baud. TIMER0 counts the 16 MHz clock, since this Cortex-M0 has no SysTick. */
#include "board.h"

#include "../runtime/registers.h"

#define UART(offset) REGISTER(0x40002000 + (offset))
#define TIMER(offset) REGISTER(0x40008000 + (offset))

enum { START_RECEIVING = 0x000, START_SENDING = 0x008, HAS_RECEIVED = 0x108, HAS_SENT = 0x11C };
enum { INTERRUPTS_ON = 0x304, ENABLE = 0x500, SENDING_PIN = 0x50C, RECEIVING_PIN = 0x514 };
enum { RECEIVED_BYTE = 0x518, BYTE_TO_SEND = 0x51C, BAUD_RATE = 0x524 };
enum { UART_ON = 4, ON_RECEIVING = 1 << 2, BAUD_115200 = 0x01D7E000, UART_IRQ = 2 };
enum { START = 0x000, CAPTURE = 0x040, WIDTH = 0x508, PRESCALER = 0x510, CAPTURED = 0x540 };
enum { OF_32_BITS = 3 };

const char board_name[] = "nRF51822";

void board_start(void) {
  UART(SENDING_PIN) = 24;
  UART(RECEIVING_PIN) = 25;
  UART(BAUD_RATE) = BAUD_115200;
  UART(ENABLE) = UART_ON;
  UART(INTERRUPTS_ON) = ON_RECEIVING;
  UART(START_SENDING) = 1;
  UART(START_RECEIVING) = 1;
  TIMER(WIDTH) = OF_32_BITS;
  TIMER(PRESCALER) = 0;
  TIMER(START) = 1;
}

void board_send(char byte) {
  UART(BYTE_TO_SEND) = (uint8_t)byte;
  while (!UART(HAS_SENT)) continue;
  UART(HAS_SENT) = 0;
}

uint8_t board_receive(void) {
  while (!UART(HAS_RECEIVED)) sleep_until(UART_IRQ);
  UART(HAS_RECEIVED) = 0;
  return (uint8_t)UART(RECEIVED_BYTE);
}

uint32_t board_clock(void) {
  TIMER(CAPTURE) = 1;
  return TIMER(CAPTURED);
}
