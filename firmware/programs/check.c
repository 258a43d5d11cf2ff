/* Runs the self-test, measures a step and flies every scenario, reporting over the UART. */
#include <string.h>

#include "../boards/board.h"
#include "../runtime/console.h"
#include "../runtime/crc.h"
#include "flights.h"

static quadc_state state;
static quadc_real command[QUADC_ROTORS];

// The checksum covers every bit of every state on the way.
static void fly(const flight *plan) {
  uint32_t crc = 0;
  quadc_rest(&plan->model, &state);
  memcpy(&state, plan->start, sizeof plan->start);
  for (const phase *now = plan->phases; now < plan->phases + MAX_PHASES; now++) {
    for (uint32_t i = 0; i < now->steps; i++) {
      if (now->carries_weight) quadc_hover_command(&plan->model, &state, command);
      quadc_step(&plan->model, &state, now->carries_weight ? command : now->command,
                 &plan->timestep);
      crc = crc32(crc, &state, sizeof plan->start);
    }
  }
  print("flight ");
  print(plan->name);
  print_decimal(crc);
  print_bytes(&state, sizeof plan->start);
  print("\n");
}

static void report_derived_constants(void) {
#if QUADC_HAS_PARAMETERS
  static quadc_model derived;  // all zeros, so that every constant has to be derived
  quadc_set_parameters(&derived, &quadc_vehicle_parameters);
  print("derived_constants");
  print_bytes(derived.constants, sizeof derived.constants);
  print("\n");
#endif
}

int main(void) {
  print("board ");
  print(board_name);
  print("\n");
  print_figure("self_test", (uint32_t)quadc_self_test());
  report_step_cost();
  report_derived_constants();
  for (int i = 0; i < flight_count; i++) fly(&flights[i]);
  print("done\n");
  return 0;
}
