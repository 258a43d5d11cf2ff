/* Defines one engine. The generated stub that includes this has chosen `real`, and names the
 * engine with ENGINE, SCALAR_NAME and INSTRUCTION_SET. */

#ifdef VECTOR_BYTES
#define SINGLE NULL
#else
#include "control.h"
#define SINGLE &single
static const qc_single single = {narrow,
                                 widen,
                                 operate,
                                 trim,
                                 decode,
                                 advance_one,
                                 thrusts_of_one,
                                 derivative_of_one,
                                 hover_command_of_one,
                                 mix_for_one,
                                 broken_invariant_of_one,
                                 start_stack_in_flight,
                                 tick_one_stack,
                                 sizeof(qc_stack),
                                 sizeof(qc_route),
                                 sizeof(qc_segment)};
#endif

#include "blocks.h"

#ifndef REAL_IS_SOFTWARE
#define REAL_IS_SOFTWARE 0
#endif

static double epsilon(void) { return (double)REAL_EPSILON; }

QC_EXTERN const qc_engine ENGINE;
const qc_engine ENGINE = {SCALAR_NAME,
                          INSTRUCTION_SET,
                          LANES,
                          sizeof(real) / LANES,
                          REAL_IS_SOFTWARE,
                          epsilon,
                          step_blocks,
                          mark_valid,
                          observe,
                          commands_are_finite,
                          SINGLE};
