#include "step_cost.h"

#include <string.h>

#include "../runtime/console.h"
#include "../runtime/meter.h"

// A long step is repeated less often, or it would outlast the meter.
enum { LONG_STEP = 20000, LONG_STEPS_MEASURED = 10, SHORT_STEPS_MEASURED = 200 };

static quadc_state state;
static quadc_real command[QUADC_ROTORS];

static void take_step(void) {
  quadc_step(&quadc_vehicle, &state, command, &quadc_default_timestep);
}

static cost cost_of_step(void) {
  const int is_long = measure(take_step, 1).instructions > LONG_STEP;
  return measure(take_step, is_long ? LONG_STEPS_MEASURED : SHORT_STEPS_MEASURED);
}

void report_step_cost(void) {
  quadc_rest(&quadc_vehicle, &state);
  const cost grounded = cost_of_step();

  // Software arithmetic is quicker on zeros, so this flight is a lopsided one.
  quadc_rest(&quadc_vehicle, &state);
  memcpy(&state, measured_start, sizeof measured_start);
  memcpy(command, measured_command, sizeof measured_command);
  const cost flying = cost_of_step();

  if (flying.cycles > 0) {
    print_figure("cycles_in_flight", flying.cycles);
    print_figure("cycles_on_ground", grounded.cycles);
  } else {
    print_figure("instructions_in_flight", flying.instructions);
    print_figure("instructions_on_ground", grounded.instructions);
  }
  print_figure("stack_bytes", flying.stack_bytes);
}
