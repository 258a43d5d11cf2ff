/* Flies the first vehicle of flight.h on an export, and sends each phase's last state in
 * hexadecimal. It needs no C library, so that it runs on every target. */
#include "flight.h"
#include "quadc.h"

enum { SIZE = 14 + ROTORS };

#if defined(__wasm__)
__attribute__((import_module("host"), import_name("send"))) void send(int letter);
#define main __attribute__((export_name("fly"))) fly
#elif __ARM_ARCH_PROFILE == 'M'
#include "boards/board.h"
#define send board_send
#else
#include <stdio.h>
#define send putchar
#endif

static const double wind[3] = WIND_VELOCITY;
static const double starts[VEHICLES][SIZE] = STARTS;
static const double commands[PHASES][VEHICLES][WIDTH] = COMMANDS;

static quadc_model model;
static quadc_state state;

static void narrow(const double *values, void *rounded, int count) {
  for (int i = 0; i < count; i++) {
#ifdef QUADC_TAPED
    const quadc_real one = quadc_from_double(values[i]);
#else
    const quadc_real one = (quadc_real)values[i];
#endif
    __builtin_memcpy((char *)rounded + sizeof one * i, &one, sizeof one);
  }
}

#if HAS_WORLD
static void enter_world(void) {
  static const double numbers[8] = WORLD_NUMBERS, sides[][8] = BOXES, peak[3] = GUST;
  static quadc_box boxes[SOLIDS + PONDS];
  static quadc_gust gust = {.start_ns = GUST_START, .end_ns = GUST_END};
  static quadc_world world = {.seed = SEED,
                              .impulse_contact = HAS_IMPULSES,
                              .box_count = SOLIDS,
                              .water_count = PONDS,
                              .gust_count = 1,
                              .boxes = boxes,
                              .water = boxes + SOLIDS,
                              .gusts = &gust};
  narrow(numbers, &world, 8);
  for (int i = 0; i < SOLIDS + PONDS; i++) narrow(sides[i], boxes + i, 8);
  narrow(peak, gust.velocity, 3);
  quadc_set_world(&model, &world);
}
#endif

static void start(void) {
  quadc_real air[3];
  model = quadc_vehicle;
#if HAS_WORLD
  enter_world();
#endif
  narrow(wind, air, 3);
  if (HAS_WIND) quadc_set_wind(&model, air);
#ifdef QUADC_TAPED
  quadc_state_from_si(starts[0], &state);
#else
  quadc_rest(&model, &state);
  narrow(starts[0], &state, SIZE);
#endif
}

static void hold(const double *given) {
  quadc_real command[WIDTH];
#ifdef QUADC_TAPED
  quadc_timestep h;
  quadc_make_timestep(DT, &h);
  quadc_command_from_si(given, command);
#else
  const quadc_timestep h = QUADC_TIMESTEP(DT);
  narrow(given, command, WIDTH);
#endif
  for (int i = 0; i < STEPS_A_PHASE; i++) {
#if KIND
    quadc_step_with(&model, &state, (quadc_command_kind)KIND, command, 0, &h);
#else
    quadc_step(&model, &state, command, &h);
#endif
  }
}

int main(void) {
  start();
  for (int phase = 0; phase < PHASES; phase++) {
    hold(commands[phase][0]);
    const unsigned char *bytes = (const unsigned char *)&state;
    for (unsigned i = 0; i < SIZE * sizeof(quadc_real); i++) {
      send("0123456789abcdef"[bytes[i] >> 4]);
      send("0123456789abcdef"[bytes[i] & 15]);
    }
  }
#if __ARM_ARCH_PROFILE == 'M'
  *(volatile unsigned *)0xE000ED0C = 0x05FA0004;  // a system reset, at which QEMU ends
#endif
  return 0;
}
