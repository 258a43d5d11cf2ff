/* Defines one engine. The generated stub that includes this has chosen `real`, and names the
 * engine with ENGINE, SCALAR_NAME and INSTRUCTION_SET. */

#include "views.h"  // first, since it says which effects are possible

#ifdef VECTOR_BYTES
#define SINGLE NULL
#else
#include "single.h"
#define SINGLE &single
static const qc_single single = {narrow,
                                 widen,
                                 mark_finite,
                                 operate,
                                 trim,
                                 refine,
                                 decode,
                                 advance_one,
                                 thrusts_of_one,
                                 derivative_of_one,
                                 hover_command_of_one,
                                 mix_for_one,
                                 broken_invariant_of_one,
                                 start_stack_in_flight,
                                 tick_one_stack,
                                 run_estimator_part,
                                 run_rate_loop_part,
                                 moves_origin,
                                 sizeof(qc_stack),
                                 sizeof(qc_estimator),
                                 sizeof(qc_route),
                                 sizeof(qc_segment)};
#endif

#include "blocks.h"

static double epsilon(void) { return (double)REAL_EPSILON; }

QC_EXTERN const qc_engine ENGINE;
const qc_engine ENGINE = {SCALAR_NAME,
                          INSTRUCTION_SET,
                          LANES,
                          sizeof(real) / LANES,
                          REAL_IS_SOFTWARE,
                          epsilon,
                          step_blocks,
                          read_vectors,
                          mark_valid,
                          observe,
                          commands_are_finite,
                          SINGLE};
