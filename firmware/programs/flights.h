/* The precision study's scenarios as data. `quadc/firmware_checks/flights.py` writes the table. */
#ifndef FLIGHTS_H
#define FLIGHTS_H

#include <stdint.h>

#include "step_cost.h"

enum { MAX_PHASES = 4 };

typedef struct {
  uint32_t steps;
  int carries_weight;  // the command is quadc_hover_command's, worked out at each step
  quadc_real command[QUADC_ROTORS];
} phase;

typedef struct {
  const char *name;
  quadc_model model;
  quadc_timestep timestep;
  quadc_real start[STORED_SIZE];
  phase phases[MAX_PHASES];
} flight;

extern const flight flights[];
extern const int flight_count;

#endif
