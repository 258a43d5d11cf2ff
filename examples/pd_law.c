/* A whole control law: PD on position, P on attitude, and the stack's rate loop below it.
 *
 *   quadc run figure_eight --law examples/pd_law.c --out pd.npz
 */
#define LAW_RATE 250       // Hz
#define LAW_IS_RELATIVE 1  // it uses only differences of positions, so a 16-bit type can fly far

// A scenario, a sweep and FlightStack.change can set these. The numbers are their defaults.
#define LAW_SETTINGS(X)                      \
  X(real, stiffness, 4)          /* 1/s^2 */ \
  X(real, damping, 3)            /* 1/s */   \
  X(vec3, attitude_p, 7, 7, 1.5) /* 1/s, by axis */

// These go into the trace, as law/error and law/worst_error.
#define LAW_SIGNALS(X) X(vec3, error, "m") X(real, worst_error, "m")

// What it keeps from one call to the next. All zeros at first.
#define LAW_MEMORY real worst_error;

#include "law.h"

static law_command control(const law_input *in, const law_settings *settings, law_memory *memory,
                           law_signals *signals) {
  const vec3 error = v3_sub(in->reference.position, in->position);
  const vec3 speed_error = v3_sub(in->reference.velocity, in->velocity);
  memory->worst_error = at_least(memory->worst_error, v3_length(error));
  signals->error = error;
  signals->worst_error = memory->worst_error;

  // a = a_ref + k e + c e'. The attitude takes time to follow, so a_ref is from that far ahead.
  const law_point ahead = law_ahead(in, REAL(1) / settings->attitude_p.x);
  const vec3 spring = v3_scale(v3_within(error, REAL(2)), settings->stiffness);
  const vec3 pull = v3_add_scaled(spring, speed_error, settings->damping);
  const vec3 thrust = law_thrust_for(in, v3_add(ahead.acceleration, pull));

  // Turn body z toward the thrust, and give the part of it that body z already points along.
  const vec3 turn = law_turn_to(in, thrust, in->reference.yaw);
  const real collective = in->mass * v3_dot(thrust, m3_column_z(in->rotation));
  return law_rates(collective, v3_mul(settings->attitude_p, turn));
}
