/* What a board supplies to the programs. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

extern const char board_name[];

/* Start the clocks and the UART. */
void board_start(void);

/* Send one byte over the UART, waiting until there is room. */
void board_send(char byte);

/* Wait for one byte from the UART. */
uint8_t board_receive(void);

/* A count that rises with time, for the meter. A Cortex-M4 or M7 has SysTick instead. */
uint32_t board_clock(void);

#endif
