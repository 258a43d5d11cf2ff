/* Height hold and levelling, as someone would write it with no thought of `real`. */
#include <math.h>

#define LAW_SETTINGS(X) X(float, gain, 4)
#define LAW_SIGNALS(X) X(float, wave, "")
#define LAW_MEMORY float time;
#include "law.h"

static law_command control(const law_input *in, const law_settings *k, law_memory *m,
                           law_signals *out) {
  m->time += in->dt;
  out->wave = sinf(m->time) + expf(-m->time) * powf(1.5f, m->time) + tanhf(m->time);
  const vec3 error = v3_sub(in->reference.position, in->position);
  const vec3 pull =
      v3_add_scaled(v3_scale(error, k->gain), v3_sub(in->reference.velocity, in->velocity), 3);
  const vec3 force = law_thrust_for(in, v3_add(in->reference.acceleration, pull));
  const vec3 turn = law_turn_to(in, force, in->reference.yaw);
  return law_rates(in->mass * force.z / fmaxf(in->rotation.z.z, 0.5f), v3_scale(turn, 6));
}
