/* The step for one shape and one kind of command, which `quadc.compiler` builds at run time. The
 * source that includes this has chosen `real`, and EXACT_ROTORS, _EFFECTS, _KIND and _IS_LONG. */
#include "stepping.h"

QC_EXTERN qc_step_blocks qc_exact_steps;

__attribute__((flatten, visibility("default"))) void qc_exact_steps(const qc_fleet *fleet,
                                                                    const qc_order *order,
                                                                    size_t first, size_t end) {
  step_each_block(fleet, order, first, end);
}
