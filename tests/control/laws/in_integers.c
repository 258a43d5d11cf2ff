/* Height hold in millimetres. */
#include <stdint.h>

#include "law.h"

static law_command control(const law_input *in, const law_settings *k, law_memory *m,
                           law_signals *out) {
  const int32_t error = (int32_t)((in->reference.position.z - in->position.z) * 1000);
  const int32_t climb = (int32_t)(in->velocity.z * 1000), push = 9807 + 4 * error - 3 * climb;
  (void)k, (void)m, (void)out;
  return law_rates(in->mass * (real)push / 1000, v3_scale(law_turn_to(in, v3(0, 0, 1), 0), 5));
}
