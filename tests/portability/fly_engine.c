/* Flies flight.h on the engine that ENGINE names, as `Batch` would, and prints each phase's last
 * states in hexadecimal. It stands in for Python, which another processor's emulator lacks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../core/arithmetic/bfloat16.h"
#include "../core/arithmetic/float16.h"
#include "../core/arithmetic/posit16.h"
#include "../core/physics/shape.h"
#include "engine.h"
#include "flight.h"
#include "vehicle.h"

enum { SIZE = 14 + ROTORS, ROOM = 1024, MOST_LANES = 16, MOST_DELAY = 16, ALIGNMENT = 64 };

extern const qc_engine ENGINE;

static const double wind[3] = WIND_VELOCITY, delays[VEHICLES] = DELAYS;
static const double parameters[VEHICLES][ROOM] = PARAMETERS;
static const double starts[VEHICLES][SIZE] = STARTS;
static const double commands[PHASES][VEHICLES][WIDTH] = COMMANDS;

static double constants[VEHICLES][ROOM], extras[VEHICLES][ROOM], units[VEHICLES][SIZE];

static void narrow(double value, void *stored) {
#ifdef TO_PATTERN  // lanes hold a 16-bit type's values as floats
  value = FROM_PATTERN(TO_PATTERN(value));
#endif
  const float single = (float)value;
  if (ENGINE.is_software && ENGINE.single) {
    ENGINE.single->narrow(&value, stored, 1);
  } else {
    memcpy(stored, ENGINE.scalar_bytes == 4 ? (const void *)&single : &value, ENGINE.scalar_bytes);
  }
}

// Where a vehicle's value is, among blocks of `width` values for each lane.
static char *place(void *blocks, size_t width, int vehicle, size_t column) {
  const size_t row = vehicle / ENGINE.lanes * width + column;
  return (char *)blocks + (row * ENGINE.lanes + vehicle % ENGINE.lanes) * ENGINE.scalar_bytes;
}

// Spare lanes repeat the last vehicle. With a `stride` of 0, all have the same row.
static qc_strided in_blocks(const double *rows, size_t stride, size_t width) {
  const int places = (VEHICLES + ENGINE.lanes - 1) / ENGINE.lanes * ENGINE.lanes;
  void *blocks = aligned_alloc(ALIGNMENT, ALIGNMENT * places * width);
  for (int i = 0; i < places; i++) {
    const double *row = rows + stride * (i < VEHICLES ? i : VEHICLES - 1);
    for (size_t k = 0; k < width; k++) narrow(row[k], place(blocks, width, i, k));
  }
  return (qc_strided){blocks, stride ? width * ENGINE.lanes * ENGINE.scalar_bytes : 0};
}

static void prepare(qc_fleet *fleet) {
  for (int i = 0; i < VEHICLES; i++) {
    double chosen[4];
    qc_choose_units(parameters[i], ROTORS, ENGINE.is_software, chosen);
    fleet->effects |=
        qc_prepare(parameters[i], ROTORS, chosen, constants[i], extras[i], units[i]).effects;
  }
  fleet->constants = in_blocks(*constants, ROOM, qc_counts_for(ROTORS).constants);
  fleet->extras = in_blocks(*extras, ROOM, qc_counts_for(ROTORS).extras);
  fleet->wind = in_blocks(wind, 0, 3);
}

#if HAS_WORLD
static void enter_world(qc_fleet *fleet) {
  static const double numbers[8] = WORLD_NUMBERS, boxes[][8] = BOXES, peak[3] = GUST;
  static uint64_t gust[5] = {GUST_START, GUST_END}, clocks[2 * (VEHICLES + MOST_LANES)];
  for (int i = 0; i < 3; i++) narrow(peak[i], (char *)(gust + 2) + i * ENGINE.scalar_bytes);
  fleet->effects |= QC_WORLD | (HAS_IMPULSES ? QC_IMPULSE : 0);
  fleet->clocks = clocks;
  fleet->scenery = (qc_scenery){.numbers = in_blocks(numbers, 0, 8).first,
                                .boxes = in_blocks(boxes[0], 0, 8 * SOLIDS).first,
                                .water = in_blocks(boxes[SOLIDS], 0, 8 * PONDS).first,
                                .gusts = gust,
                                .box_count = SOLIDS,
                                .water_count = PONDS,
                                .gust_count = 1,
                                .is_turbulent = 1,
                                .seed = SEED};
}
#endif

// A queue starts full of the rotors' present speeds.
static void start(qc_fleet *fleet) {
  static double states[VEHICLES][ROOM], queues[VEHICLES][ROOM];
  static int waits[VEHICLES + MOST_LANES];
  for (int i = 0; i < VEHICLES; i++) {
    for (int k = 0; k < SIZE; k++) states[i][k] = starts[i][k] / units[i][k];
    for (int k = 0; k < MOST_DELAY * ROTORS; k++) {
      queues[i][k] = states[i][ROTOR_SPEEDS + k % ROTORS];
    }
    waits[i] = qc_delay_in_steps(delays[i], DT);
    if (waits[i] > fleet->queue_rows) fleet->queue_rows = waits[i];
  }
  fleet->states = (void *)in_blocks(*states, ROOM, qc_stored_size(ROTORS, fleet->effects)).first;
  fleet->queues = (void *)in_blocks(*queues, ROOM, fleet->queue_rows * ROTORS).first;
  fleet->delays = waits;
}

static void hold(const qc_fleet *fleet, const double given[VEHICLES][WIDTH]) {
  double scaled[VEHICLES][WIDTH];
  for (int i = 0; i < VEHICLES; i++) {
    for (int k = 0; k < WIDTH; k++)
      scaled[i][k] = given[i][k] / (KIND ? 1 : units[i][ROTOR_SPEEDS]);
  }
  const qc_order order = {.kind = KIND, .commands = scaled, .dt = DT, .steps = STEPS_A_PHASE};
  qc_step_fleet(&ENGINE, ENGINE.step_blocks, fleet, &order, NULL, 1);
}

static void print_states(const qc_fleet *fleet) {
  const int width = qc_stored_size(ROTORS, fleet->effects);
  for (int i = 0; i < VEHICLES; i++) {
    for (int k = 0; k < SIZE; k++) {
      const unsigned char *bytes = (unsigned char *)place(fleet->states, width, i, k);
#ifdef TO_PATTERN
      const unsigned pattern = TO_PATTERN(*(const float *)bytes);
      printf("%02x%02x", pattern & 0xFF, pattern >> 8);
#else
      for (int b = 0; b < ENGINE.scalar_bytes; b++) printf("%02x", bytes[b]);
#endif
    }
  }
}

int main(void) {
  qc_fleet fleet = {.count = VEHICLES, .rotors = ROTORS};
  fleet.effects = (HAS_WIND ? QC_WIND : 0) | LAYOUT;
  prepare(&fleet);
#if HAS_WORLD
  enter_world(&fleet);
#endif
  start(&fleet);
  for (int phase = 0; phase < PHASES; phase++) {
    hold(&fleet, commands[phase]);
    print_states(&fleet);
  }
  return 0;
}
