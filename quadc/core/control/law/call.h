/* What passes between the flight stack and a control law. Each is compiled by itself, so their
 * names cannot clash, and their number types may differ. */
#ifndef QC_LAW_CALL_H
#define QC_LAW_CALL_H

#include "../../math/quaternion.h"

/* Numbers cross as doubles, which hold those of every type. A build that knows both sides to have
 * one type defines QC_LAW_HAS_THE_STACKS_TYPE. */
#ifdef QC_LAW_HAS_THE_STACKS_TYPE
typedef real qc_wire;
QC_INLINE qc_wire to_wire(real x) { return x; }
QC_INLINE real from_wire(qc_wire x) { return x; }
#else
typedef double qc_wire;
QC_INLINE qc_wire to_wire(real x) { return real_to_double(x); }
QC_INLINE real from_wire(qc_wire x) { return REAL(x); }
#endif

typedef struct QC_MAY_ALIAS {
  real value;
} qc_any_real;

#define QC_NUMBERS_IN(type) ((int)(sizeof(type) / sizeof(real)))

// `numbers` is a struct of nothing but `real`.
QC_FUNCTION void send_numbers(const void *numbers, int count, qc_wire *wire) {
  for (int i = 0; i < count; i++) wire[i] = to_wire(((const qc_any_real *)numbers)[i].value);
}

QC_FUNCTION void receive_numbers(const qc_wire *wire, int count, void *numbers) {
  for (int i = 0; i < count; i++) ((qc_any_real *)numbers)[i].value = from_wire(wire[i]);
}

/* Where the vehicle should be, in the world frame. */
typedef struct {
  vec3 position, velocity, acceleration, jerk;
  real yaw, yaw_rate;
} law_point;

/* A share is a part of the rotor's max_thrust. */
typedef struct {
  real share;        // now, by the stack's model of its lag
  real least, most;  // shares: at idle, and at full throttle on this battery
  real full_thrust;  // N along body z, for a share of 1
  vec3 full_torque;  // N m, likewise
} law_rotor;

// `docs/laws.md` gives each one's meaning.
#define QC_LAW_INPUTS                                \
  real dt;                                           \
  vec3 position, velocity;                           \
  quat attitude;                                     \
  mat3 rotation;                                     \
  vec3 body_rates, disturbance, angular_disturbance; \
  real disturbance_bandwidth;                        \
  law_point reference;                               \
  real mass, gravity;                                \
  mat3 inertia;                                      \
  real max_speed, acceleration, tilt_tangent, reach; \
  real max_tilt_rate, max_yaw_rate;                  \
  law_rotor rotors[QC_MAX_ROTORS];

typedef struct {
  QC_LAW_INPUTS
} qc_law_inputs;

enum { LAW_RATES, LAW_WRENCH, LAW_ROTOR_SHARES, LAW_KINDS };
enum { QC_LAW_VALUES = QC_MAX_ROTORS > 4 ? QC_MAX_ROTORS : 4 };

typedef struct qc_law_call {
  const qc_wire *inputs;
  const int *origin;              // in whole metres, from which the positions are
  const void *settings, *tables;  // in the law's type
  void *memory;
  qc_wire *values, *signals;  // to be written
  void (*look_ahead)(const struct qc_law_call *, qc_wire seconds, qc_wire *point);
} qc_law_call;

// Returns the kind of its command; or that it wrote outside its memory, or cannot hold its
// position.
enum { QC_LAW_OVERRAN = -1, QC_LAW_IS_TOO_FAR = -2 };
typedef int qc_law_function(const void *call);

#endif
