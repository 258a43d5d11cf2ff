/* Solves a sequence of problems on the host, in one call from Python. */
#include <string.h>

#include "solver.h"

enum { PLAN_SIZE = LAW_ROTORS * MPC_HORIZON };

void replay(const NUMBER *problems, int count, int size, int iterations, int is_warm,
            NUMBER *plans) {
  for (int i = 0; i < count; i++) {
    if (i == 0 || !is_warm) forget();
    memcpy(plans + i * PLAN_SIZE, solve_one(problems + i * size, iterations),
           PLAN_SIZE * sizeof *plans);
  }
}
