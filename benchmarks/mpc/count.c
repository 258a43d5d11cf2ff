/* Counts a solver's instructions on the Cortex-M4F. `solvers.py` writes `data.h`. */
#include <stddef.h>

#include "data.h"
#include "runtime/console.h"
#include "runtime/meter.h"
#include "solver.h"

// Eigen allocates.
extern char bss_end[];
void *_sbrk(ptrdiff_t bytes) {
  static char *end = bss_end;
  return (end += bytes) - bytes;
}

int main(void) {
  uint32_t worst = 0;
  const float *plan = NULL;
  set_up(tables);
  forget();
  start_meter();
  for (int i = 0; i < COUNT; i++) {
    const uint32_t start = meter_now();
    plan = solve_one(problems + i * SIZE, ITERATIONS);
    const uint32_t taken = instructions_in(ticks_since(start));
    if (taken > worst) worst = taken;
  }
  print_figure("instructions", worst);
  print_figure("last_command", (uint32_t)((plan[0] + 1) * 1e6f));  // in millionths, from -1
  print("done\n");
  return 0;
}
