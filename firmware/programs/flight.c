/* The flight program: all that it knows of the hardware is in flight_board.h. */
#include "../boards/flight_board.h"

const quadc_stack_gains *board_gains;

static quadc_stack stack;
static quadc_stack_input input;
static quadc_stack_output output;

int main(void) {
  if (!quadc_stack_self_test(&stack)) return 1;  // built with flags that change its arithmetic
  quadc_stack_start(&stack, 0);
  for (;;) {
    const board_event event = board_wait();
    if (event == BOARD_TICK) {
      const quadc_path *path = board_read(&input);
      quadc_stack_tick(&stack, &input, path, &output);
      board_write(&output);
    } else if (event == BOARD_CHANGE) {
      quadc_stack_change(&stack, board_gains);
    } else {
      quadc_stack_start(&stack, event == BOARD_RESTART_IN_FLIGHT);
    }
  }
}
