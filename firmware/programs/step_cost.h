/* What a step costs. `quadc/firmware/measuring.py` writes the flight that is measured. */
#ifndef STEP_COST_H
#define STEP_COST_H

#include "quadc.h"

// The state vector, and then its remainders if it has any.
enum { STORED_SIZE = QUADC_VECTOR_SIZE + QUADC_REMAINDERS };

extern const quadc_real measured_start[STORED_SIZE], measured_command[QUADC_ROTORS];

/* Print the cost of a step in flight, and of one at rest on the ground. */
void report_step_cost(void);

#endif
