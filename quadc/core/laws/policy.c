/* A learned policy as a law: observe, run the network, and map its action to a command.
 *
 * The host defines POLICY_OBSERVATIONS(X), POLICY_LAYERS(X), POLICY_SIGNALS(X) and the sizes. */
#include "../control/observation.h"
#include "network.h"

#define LAW_RATE POLICY_RATE
#define LAW_LEADS (POLICY_GATES > 0)
#define LAW_IS_RELATIVE (POLICY_GATES == 0)
#define LAW_SETTINGS(X) X(real, reach, 1)  // m: a target further off is seen as this far
#define LAW_SIGNALS POLICY_SIGNALS
#define LAW_MEMORY                       \
  real past_actions[3 * POLICY_ACTIONS]; \
  vec3 last_position;                    \
  int gate, has_begun;

#include "law.h"

typedef struct QC_MAY_ALIAS {
  vec3 ranges[POLICY_ACTIONS];           // in shares of the top speed; or in N and rad/s
  vec3 share_curves[LAW_ROTORS];         // a rotor's share of thrust, in its share of the top speed
  qc_race_gate gates[POLICY_GATES + 2];  // the first two come again at the end
  real network[POLICY_NUMBERS];
} policy_tables;

QC_FUNCTION void find_next_gates(const law_input *in, const policy_tables *t, law_memory *memory,
                                 qc_situation *s) {
  if (memory->has_begun && passes_gate(t->gates[memory->gate], memory->last_position, in->position,
                                       REAL(QC_GATE_RADIUS))) {
    memory->gate = memory->gate + 1 < POLICY_GATES ? memory->gate + 1 : 0;
  }
  memory->has_begun = 1;
  memory->last_position = in->position;
  for (int k = 0; k < 2; k++) s->gates[k] = t->gates[memory->gate + k];
  s->target = s->gates[0].center;
  s->target_heading = s->gates[0].normal;
  s->target_velocity = s->target_acceleration = s->target_jerk = v3_zero();
}

QC_FUNCTION void find_target(const law_input *in, real reach, qc_situation *s) {
  const vec3 gap = v3_sub(in->reference.position, in->position);
  const qc_phasor nose = qc_phasor_at(in->reference.yaw);
  s->target = v3_scale(gap, reach / at_least(distance_of(gap), reach));
  s->position = v3_zero();
  s->target_velocity = in->reference.velocity;
  s->target_acceleration = in->reference.acceleration;
  s->target_jerk = in->reference.jerk;
  s->target_heading = v3(nose.cosine, nose.sine, REAL(0));
}

static law_command control(const law_input *in, const law_settings *settings, law_memory *memory,
                           law_signals *signals) {
  const policy_tables *t = (const policy_tables *)in->call->tables;
  qc_situation s;
  s.rotors = LAW_ROTORS;
  s.actions = POLICY_ACTIONS;
  s.position = in->position;
  s.velocity = in->velocity;
  s.body_rates = in->body_rates;
  s.rotation = in->rotation;
  s.past_actions = memory->past_actions;
  if (POLICY_GATES > 0) {
    find_next_gates(in, t, memory, &s);
  } else {
    find_target(in, settings->reach, &s);
  }

  real values[2][POLICY_WIDEST + NARROW], *end = values[0];
  const real *numbers = t->network;
  int now = 0;
#define OBSERVE(name) end = put_observation(OBSERVES_##name, &s, end);
#define RUN_LAYER(inputs, outputs, kind)                                         \
  numbers = layer(numbers, values[now], inputs, values[1 - now], outputs, kind); \
  now = 1 - now;
  POLICY_OBSERVATIONS(OBSERVE)
  POLICY_LAYERS(RUN_LAYER)

  real commands[POLICY_ACTIONS];
  qc_any_real *published = (qc_any_real *)signals;
  for (int i = 0; i < POLICY_ACTIONS; i++) {
    // Clipping would hide an overflow from the supervisor.
    const real action = published[i].value = values[now][i];
    const real command = command_for_action(
        t->ranges[i], remember_action(POLICY_ACTIONS, i, action, memory->past_actions));
    commands[i] = real_is_finite(action) ? command : action;
  }
#if POLICY_GATES > 0
  signals->gate = REAL(memory->gate);
#endif
#if POLICY_IS_BY_ROTOR
  for (int i = 0; i < LAW_ROTORS; i++) commands[i] = quadratic(t->share_curves[i], commands[i]);
  return law_rotors(commands);
#else
  return law_rates(commands[0], v3_load(commands + 1));
#endif
}
