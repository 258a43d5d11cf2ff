/* What a control law is written with. `docs/laws.md` is its guide, and `examples/pd_law.c` a whole
 * one. Before including this, a law may define LAW_RATE, LAW_SETTINGS, LAW_SIGNALS, LAW_MEMORY
 * and LAW_IS_RELATIVE. */
#ifndef QC_LAW_LAW_H
#define QC_LAW_LAW_H

#include "../../math/trigonometry.h"
#include "../limits.h"
#include "call.h"

#ifndef LAW_SETTINGS
#define LAW_SETTINGS(X)
#endif
#ifndef LAW_SIGNALS
#define LAW_SIGNALS(X)
#endif
#ifndef LAW_IS_RELATIVE
#define LAW_IS_RELATIVE 0
#endif
#ifndef LAW_MEMORY
#define LAW_MEMORY
#endif

// The last member of each is there because C has no empty struct.
#define QC_LAW_MEMBER(type, name, ...) type name;
typedef struct QC_MAY_ALIAS {
  LAW_SETTINGS(QC_LAW_MEMBER)
  real qc_end;
} law_settings;

typedef struct {
  LAW_SIGNALS(QC_LAW_MEMBER)
  real qc_end;
} law_signals;

typedef struct QC_MAY_ALIAS {
  LAW_MEMORY
  char qc_end;
} law_memory;

typedef struct {
  const qc_law_call *call;  // private
  QC_LAW_INPUTS
} law_input;

// Make one with law_rates, law_wrench or law_rotors.
typedef struct {
  int kind;
  real values[QC_LAW_VALUES];
} law_command;

/* The law itself. */
static law_command control(const law_input *in, const law_settings *settings, law_memory *memory,
                           law_signals *signals);

QC_FUNCTION law_command qc_command_of(int kind, real thrust, vec3 turning) {
  law_command command;
  command.kind = kind;
  for (int i = 4; i < QC_LAW_VALUES; i++) command.values[i] = REAL(0);
  command.values[0] = thrust;
  v3_store(command.values + 1, turning);
  return command;
}

/* A thrust [N] and body rates [rad/s], for the stack's rate loop. */
QC_FUNCTION law_command law_rates(real thrust, vec3 body_rates) {
  return qc_command_of(LAW_RATES, thrust, body_rates);
}

/* A thrust [N] and a torque [N m], for the mixer. */
QC_FUNCTION law_command law_wrench(real thrust, vec3 torque) {
  return qc_command_of(LAW_WRENCH, thrust, torque);
}

// In C, the compiler can then see that an array is too short.
#ifdef __cplusplus
#define QC_AT_LEAST
#else
#define QC_AT_LEAST static
#endif

/* Each of the LAW_ROTORS rotors' share of its max_thrust. */
QC_FUNCTION law_command law_rotors(const real shares[QC_AT_LEAST LAW_ROTORS]) {
  law_command command = qc_command_of(LAW_ROTOR_SHARES, REAL(0), v3_zero());
  for (int i = 0; i < LAW_ROTORS; i++) command.values[i] = shares[i];
  return command;
}

/* A position as the law wants it: in the world, unless it uses only their differences. */
QC_FUNCTION vec3 qc_for_the_law(const qc_law_call *call, vec3 from_origin) {
  const int *at = call->origin;
  if (LAW_IS_RELATIVE || !(at[0] | at[1] | at[2])) return from_origin;
  return v3_add(from_origin, v3(REAL(at[0]), REAL(at[1]), REAL(at[2])));
}

/* The reference, up to a minute from now. */
QC_FUNCTION law_point law_ahead(const law_input *in, real seconds) {
  qc_wire wire[QC_NUMBERS_IN(law_point)];
  law_point point;
  in->call->look_ahead(in->call, to_wire(seconds), wire);
  receive_numbers(wire, QC_NUMBERS_IN(law_point), &point);
  point.position = qc_for_the_law(in->call, point.position);
  return point;
}

/* The thrust over the mass, in the world frame, that gives this acceleration against gravity and
 * the disturbance; or the nearest that max_tilt and the rotors allow. */
QC_FUNCTION vec3 law_thrust_for(const law_input *in, vec3 acceleration) {
  const vec3 thrust = v3_sub(v3_add(acceleration, v3_upright(in->gravity)), in->disturbance);
  return within_reach(in->gravity, in->tilt_tangent, thrust, in->reach);
}

/* The turn that points body z along `up` by the shortest way, about body x and y; and in z, the
 * turn that is then left to the heading `yaw`. In rad. */
QC_FUNCTION vec3 law_turn_to(const law_input *in, vec3 up, real yaw) {
  const vec3 unit = v3_scale(up, REAL(1) / at_least(v3_length(up), REAL(0.001)));
  const quat tilt = quat_tilting_to(m3_apply_transposed(in->rotation, unit));
  const real sine = at_least(real_sqrt(tilt.x * tilt.x + tilt.y * tilt.y), REAL(0.0001));
  const real per_sine = REAL(2) * arc_tangent(sine, tilt.w) / sine;
  const quat wanted = quat_product(quat_tilting_to(unit), quat_yawing(yaw));
  return v3(tilt.x * per_sine, tilt.y * per_sine,
            yaw_of(quat_product(quat_conjugate(in->attitude), wanted)));
}

// Each requires an angle within 3 pi of 0.
QC_FUNCTION qc_phasor qc_phasor_at(real angle) {
  return doubled(phasor_of(REAL(0.5) * within_half_turn(angle)));
}
QC_FUNCTION real real_sin(real angle) { return qc_phasor_at(angle).sine; }
QC_FUNCTION real real_cos(real angle) { return qc_phasor_at(angle).cosine; }
QC_FUNCTION real real_atan2(real y, real x) { return arc_tangent(y, x); }

#endif
