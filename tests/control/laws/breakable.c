/* A sound law that gives any of the three kinds of command, until its settings break it. */
#define LAW_SETTINGS(X)                             \
  X(real, kind, 0) /* rates, a wrench, or rotors */ \
  X(vec3, position_sign, 1)                         \
  X(vec3, velocity_sign, 1)                         \
  X(vec3, turn_sign, 1)                             \
  X(vec3, rate_sign, 1)                             \
  X(real, thrust_sign, 1)                           \
  X(real, divisor, 1) X(real, agility, 1) X(real, look_ahead, 0.3) X(real, crashes, 0)
#define LAW_SIGNALS(X) \
  X(vec3, ahead, "m") X(vec3, speed_ahead, "m/s") X(real, calls, "") X(real, dt, "s")
#define LAW_MEMORY real calls;

#include "law.h"

static law_command control(const law_input *in, const law_settings *k, law_memory *memory,
                           law_signals *signals) {
  const law_point ahead = law_ahead(in, k->look_ahead);
  signals->ahead = ahead.position;
  signals->speed_ahead = ahead.velocity;
  signals->calls = memory->calls += REAL(1);
  signals->dt = in->dt;
  if (k->crashes > REAL(0) && memory->calls > k->crashes) __builtin_trap();

  const real w = k->agility;
  const vec3 error = v3_within(v3_sub(in->reference.position, in->position), REAL(3));
  const vec3 lag = v3_sub(in->reference.velocity, in->velocity);
  const vec3 pull = v3_add(v3_scale(v3_mul(error, k->position_sign), REAL(2) * w * w),
                           v3_scale(v3_mul(lag, k->velocity_sign), REAL(2) * w));
  const vec3 force = law_thrust_for(in, v3_add(in->reference.acceleration, pull));
  const real thrust =
      k->thrust_sign * in->mass * v3_dot(force, m3_column_z(in->rotation)) / k->divisor;
  const vec3 turn = v3_mul(law_turn_to(in, force, in->reference.yaw), k->turn_sign);
  const vec3 rates = v3_mul(turn, v3(REAL(5) * w, REAL(5) * w, w));
  if (k->kind < REAL(1)) return law_rates(thrust, rates);

  const vec3 lack = v3_sub(rates, v3_mul(in->body_rates, k->rate_sign));
  const vec3 wanted = v3_mul(lack, v3(REAL(12) * w, REAL(12) * w, REAL(4) * w));
  const vec3 torque = m3_apply(in->inertia, v3_sub(wanted, in->angular_disturbance));
  if (k->kind < REAL(2)) return law_wrench(thrust, torque);

  // Right for a symmetric frame, whose four effects are orthogonal.
  real shares[LAW_ROTORS], lift = REAL(0);
  vec3 sums = v3_zero();
  for (int i = 0; i < LAW_ROTORS; i++) {
    lift += in->rotors[i].full_thrust;
    sums = v3_add(sums, v3_mul(in->rotors[i].full_torque, in->rotors[i].full_torque));
  }
  const vec3 each = v3(torque.x / sums.x, torque.y / sums.y, torque.z / sums.z);
  for (int i = 0; i < LAW_ROTORS; i++) {
    shares[i] = thrust / lift + v3_dot(in->rotors[i].full_torque, each);
  }
  return law_rotors(shares);
}
