/* One engine. The build names it, and compiles a software type as C++. The plant is always in
 * float64, so the other types have only the flight stack. */
#include SCALAR_HEADER
//
#ifdef HAS_THE_PLANT
#include "../../engine/instance/instance.h"
#else
#include "../../engine/instance/control.h"

static const qc_single single = {
    .narrow = narrow, .start_in_flight = start_stack_in_flight, .tick = tick_one_stack};

QC_EXTERN const qc_engine ENGINE;
const qc_engine ENGINE = {.single = &single};
#endif
