/* Changes the settings of an exported pd_law.c, and prints what ten ticks then give. */
#include <math.h>
#include <stdio.h>

#include "quadc_stack.h"

int main(void) {
  static quadc_stack stack;
  static quadc_stack_input in;
  quadc_stack_output out;
  quadc_stack_settings settings = quadc_stack_exported;
  quadc_stack_gains gains;
  if (!quadc_stack_self_test(&stack)) return 1;

  settings.law.attitude_p[1] = (double)NAN;
  puts(quadc_stack_tune(&settings, &gains));
  settings.law.attitude_p[1] = 5;
  settings.law.stiffness = 9;
  if (quadc_stack_tune(&settings, &gains)) return 2;
  quadc_stack_start(&stack, 1);
  quadc_stack_change(&stack, &gains);

  in.fresh = QUADC_FROM_IMU | QUADC_FROM_STATE;
  in.request = QUADC_NO_REQUEST;
  in.accel[2] = quadc_from_double(9);
  in.attitude[0] = quadc_from_double(1);
  in.position[2] = quadc_from_double(5);
  for (int tick = 0; tick < 10; tick++) {
    in.position[0] = quadc_from_double(tick / 8.0);
    quadc_stack_tick(&stack, &in, 0, &out);
  }
  for (int i = 0; i < QUADC_ROTORS; i++) printf("%a\n", quadc_to_double(out.throttles[i]));
#define PRINT(name, member) printf("%a\n", quadc_to_double(out.law.member));
  QUADC_LAW_SIGNALS(PRINT)
  return 0;
}
