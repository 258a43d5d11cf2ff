/* A board on the host. Its UART is standard input and output, and it ends with its input. */
#include <stdio.h>
#include <stdlib.h>

#include "boards/board.h"
#include "runtime/meter.h"

void board_send(char byte) { putchar(byte); }

uint8_t board_receive(void) {
  const int byte = getchar();
  if (byte == EOF) exit(0);
  return (uint8_t)byte;
}

void start_meter(void) {}
uint32_t meter_now(void) { return 0; }
uint32_t ticks_since(uint32_t start) { return start; }
uint32_t instructions_in(uint32_t ticks) { return ticks; }
uint32_t stack_used(void) { return 0; }
