/* Changes settings in flight, follows a setpoint, and prints the throttles' bits. */
#include <stdio.h>

#include "quadc_stack.h"

int main(void) {
  static quadc_stack stack;
  static quadc_stack_input input;
  quadc_stack_output output;
  quadc_stack_gains gains;
  quadc_stack_settings settings = quadc_stack_exported;
  settings.max_tilt = 40;
  puts(quadc_stack_tune(&settings, &gains));
  settings.max_tilt = QUADC_DERIVED;
  settings.mass = 1.3;
  settings.rate_p[0] = settings.rate_p[1] = 50;
  settings.rate_p[2] = 9;
  if (quadc_stack_tune(&settings, &gains)) return 1;

  input.fresh = QUADC_FROM_IMU | QUADC_FROM_STATE | QUADC_FROM_SETPOINT;
  input.accel[2] = 9;
  input.attitude[0] = input.position[2] = input.setpoint[0] = input.setpoint[2] = 1;
  quadc_stack_start(&stack, 1);
  for (int tick = 0; tick < 40; tick++) {
    if (tick == 20) quadc_stack_change(&stack, &gains);
    input.request = tick == 0 ? QUADC_OFFBOARD : QUADC_NO_REQUEST;
    quadc_stack_tick(&stack, &input, 0, &output);
    for (int i = 0; i < QUADC_ROTORS; i++) printf("%a\n", (double)output.throttles[i]);
  }
  return output.state == QUADC_OFFBOARD ? 0 : 2;
}
