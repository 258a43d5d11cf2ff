/* What a port supplies to the flight program: time, sensors in, and motors out. */
#ifndef FLIGHT_BOARD_H
#define FLIGHT_BOARD_H

#include "quadc_stack.h"

typedef enum { BOARD_TICK, BOARD_RESTART, BOARD_RESTART_IN_FLIGHT, BOARD_CHANGE } board_event;

/* Wait until the next tick is due, QUADC_STACK_RATE times a second. A real vehicle's board only
 * ever returns BOARD_TICK or BOARD_CHANGE; a simulator's may start the stack again. */
board_event board_wait(void);

/* The program's own. Point it at new gains, and return BOARD_CHANGE. */
extern const quadc_stack_gains *board_gains;

/* Write the samples that are new since the last tick, and any request. Returns the path to track,
 * or a null pointer. */
const quadc_path *board_read(quadc_stack_input *input);

/* Give the throttles to the motors. They must stop by themselves if these calls do. */
void board_write(const quadc_stack_output *output);

#endif
