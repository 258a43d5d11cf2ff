/* Flies an export of any type as its standard input says, and prints results for the tests to
 * judge.
 *
 * Input: dt, the wind, the start vector, then any number of phases: steps, their dt, and a speed
 * a rotor. */
#include <stdio.h>
#include <stdlib.h>

#include "quadc.h"

static int read_numbers(double *values, int count) {
  for (int i = 0; i < count; i++) {
    if (scanf("%lf", &values[i]) != 1) return 0;
  }
  return 1;
}

static void show(const char *name, const quadc_state *state) {
  double vector[QUADC_VECTOR_SIZE];
  quadc_state_to_si(state, vector);
  printf("%s", name);
  for (int i = 0; i < QUADC_VECTOR_SIZE; i++) printf(" %a", vector[i]);
  printf("\n");
}

static void show_starts(const quadc_model *model) {
  const quadc_real place[3] = {quadc_from_double(0.3), 0, quadc_from_double(7)};
  quadc_state state;
  printf("self_test %d\nname %s\n", quadc_self_test(), QUADC_VEHICLE_NAME);
  printf("default_dt %a\n", QUADC_DEFAULT_DT);
  quadc_rest(model, &state);
  show("rest", &state);
  quadc_hover(model, place, &state);
  show("hover", &state);
}

int main(void) {
  quadc_model model = quadc_vehicle;
  quadc_state state, rate;
  quadc_timestep h;
  quadc_real command[QUADC_ROTORS] = {0}, wind[3];
  double dt, air[3], vector[QUADC_VECTOR_SIZE], steps, speeds[QUADC_ROTORS];

  show_starts(&model);
  if (!read_numbers(&dt, 1) || !read_numbers(air, 3) || !read_numbers(vector, QUADC_VECTOR_SIZE))
    return EXIT_FAILURE;
  const char *refusal = quadc_make_timestep(dt, &h);
  if (refusal) return printf("refused %s\n", refusal) < 0;
  for (int i = 0; i < 3; i++) wind[i] = quadc_from_double(air[i]);
  quadc_set_wind(&model, wind);
  quadc_state_from_si(vector, &state);

  while (read_numbers(&steps, 1) && read_numbers(&dt, 1) && read_numbers(speeds, QUADC_ROTORS)) {
    const quadc_timestep unchecked = QUADC_TIMESTEP(dt);
    if (quadc_make_timestep(dt, &h)) h = unchecked;
    quadc_command_from_si(speeds, command);
    for (int i = 0; i < (int)steps; i++) quadc_step(&model, &state, command, &h);
  }
  show("end", &state);
  printf("check %d\n", quadc_check(&model, &state));
  if (quadc_check(&model, &state) == 4) return 0;

  quadc_derivative(&model, &state, command, &rate);
  show("rate", &rate);
  quadc_hover_command(&model, &state, command);
  printf("hover_command");
  for (int i = 0; i < QUADC_ROTORS; i++) {
    printf(" %a", quadc_to_double(command[i]) * QUADC_SPEED_UNIT);
  }
  printf("\n");
  return 0;
}
