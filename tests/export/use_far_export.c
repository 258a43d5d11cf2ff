/* Flies states that were filled in by hand, and prints results for test_export.py to judge. */
#include <stdio.h>
#include <string.h>

#include "quadc.h"

static const quadc_timestep h = QUADC_TIMESTEP(0.001);

static void cruise(const char *name, quadc_state *state) {
  quadc_real command[QUADC_ROTORS];
  state->velocity[0] = 1;
  quadc_hover_command(&quadc_vehicle, state, command);
  for (int i = 0; i < 10000; i++) quadc_step(&quadc_vehicle, state, command, &h);
  printf("%s %a %a\n", name, (double)state->position[0], (double)state->energy_used);
}

int main(void) {
  const quadc_real far[3] = {40000, 0, 100};
  quadc_state state, by_hand;
  quadc_hover(&quadc_vehicle, far, &state);
  by_hand = state;
  cruise("far", &state);

  quadc_step(&quadc_vehicle, &state, by_hand.rotor_speeds, &h);
  state.position[0] = state.energy_used = 0;
  cruise("moved", &state);

  for (int byte = 0x42; byte <= 0xFF; byte += 0xBD) {  // 48.6, and then NaN
    state = by_hand;
    memset(&state.energy_used + 1, byte, QUADC_REMAINDERS * sizeof(quadc_real));
    printf("check %d\n", quadc_check(&quadc_vehicle, &state));
    cruise(byte == 0xFF ? "nan" : "unset", &state);
  }

  quadc_model other = quadc_vehicle;
  quadc_parameters parameters = quadc_vehicle_parameters;
  parameters.drag_linear[2] = 300;
  printf("stiff %s\n", quadc_set_parameters(&other, &parameters));

#ifdef QUADC_MAX_DELAY_STEPS
  quadc_rest(&quadc_vehicle, &state);
  state.position[2] = 100;
  const quadc_real off[QUADC_ROTORS] = {0};
  for (int i = 0; i < 5000; i++) quadc_step(&quadc_vehicle, &state, off, &h);
  printf("crash %d\n", quadc_crash(&state));

  quadc_hover(&quadc_vehicle, far, &state);
  state.body_rates[2] = 2500;
  quadc_step(&quadc_vehicle, &state, off, &h);
  printf("diverged %d\n", quadc_crash(&state));

  parameters = quadc_vehicle_parameters;
  parameters.extras.command_delay = 0.02f;
  quadc_set_parameters(&other, &parameters);
  quadc_step(&other, &state, off, &h);
  printf("overlong_delay %d\n", quadc_check(&other, &state));
#endif
  return 0;
}
