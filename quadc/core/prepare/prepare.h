/* From a vehicle's parameters to the kernels' constants. The caller rounds each, once. */
#ifndef QC_PREPARE_PREPARE_H
#define QC_PREPARE_PREPARE_H

#include "allocation.h"

#define QC_CONSTANT_FIELD(kind, name, meaning) QC_WIDE_##kind(name)

typedef struct QC_MAY_ALIAS {
  QC_ROTOR_CONSTANTS(QC_CONSTANT_FIELD)
} qc_rotor_constants;

// qc_model before rounding.
typedef struct QC_MAY_ALIAS {
  QC_BODY_CONSTANTS(QC_CONSTANT_FIELD)
  qc_rotor_constants rotors[QC_MAX_ROTORS];
} qc_constants;

// What a stored 1 stands for, in SI. Each is a power of two, unless the speed's is trimmed.
typedef struct QC_MAY_ALIAS {
  wide speed;   // of a rotor
  wide energy;  // drawn from the battery
  wide moment;  // divided by the mass
  wide pulse;   // of a pulse width, in us
} qc_units;

// The larger root of k_f w^2 + slope w + offset = T, which is sqrt(T / k_f + B) - C.
QC_INLINE void invert_thrust_curve(const qc_rotor_parameters *rotor,
                                   const qc_rotor_extra_parameters *extra, wide *b, wide *c) {
  *c = extra->thrust_slope / (2 * rotor->thrust_coefficient);
  *b = *c * *c - extra->thrust_offset / rotor->thrust_coefficient;
}

// With no `extra`, the thrust is k_f w^2 alone.
QC_SETUP wide speed_for_thrust(const qc_rotor_parameters *rotor,
                               const qc_rotor_extra_parameters *extra, wide thrust) {
  wide b = 0, c = 0;
  if (extra) invert_thrust_curve(rotor, extra, &b, &c);
  if (thrust <= 0) return 0;
  return wide_max(0, wide_sqrt(wide_max(0, thrust / rotor->thrust_coefficient + b)) - c);
}

// W x J W is the sum over j and k of W_j W_k (e_j x J_k); this is one term's vector.
QC_SETUP void gyroscopic_term(const wide inertia[3][3], int j, int k, wide *term) {
  const int second = next_axis(j), third = next_axis(second);
  term[j] = 0;
  term[second] = -inertia[k][third];
  term[third] = inertia[k][second];
}

QC_SETUP void prepare_inertia(const qc_parameters *p, qc_units units, qc_constants *c) {
  wide inverse[3][3];
  wide_invert_symmetric(p->inertia, inverse);
  for (int column = 0; column < 3; column++) {
    const int j = next_axis(column), k = next_axis(j);
    wide square[3], product[3], mirrored[3];
    gyroscopic_term(p->inertia, column, column, square);
    gyroscopic_term(p->inertia, j, k, product);
    gyroscopic_term(p->inertia, k, j, mirrored);
    subtract_multiple(product, -1, mirrored, 3);
    for (int row = 0; row < 3; row++) {
      c->inverse_inertia[row][column] = inverse[row][column] * p->mass * units.moment;
      c->gyro_products[row][column] = -wide_dot(inverse[row], product);
      c->gyro_squares[row][column] = -wide_dot(inverse[row], square);
    }
  }
}

QC_SETUP void prepare_rotors(const qc_parameters *p, const qc_extra_parameters *extra, int rotors,
                             qc_units units, qc_constants *c) {
  qc_allocation allocation;
  allocate(p, rotors, &allocation);
  c->hover_climb = c->top_climb = -p->gravity;
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_parameters *given = &p->rotors[i];
    const qc_rotor_extra_parameters *curve = extra ? &extra->rotors[i] : 0;
    qc_rotor_constants *rotor = &c->rotors[i];
    const wide hover_thrust = allocation.thrust[QC_COLLECTIVE][i] * (p->mass * p->gravity);
    const wide squared_unit = units.speed * units.speed;
    rotor->max_speed = speed_for_thrust(given, curve, given->max_thrust) / units.speed;
    rotor->hover_speed = speed_for_thrust(given, curve, hover_thrust) / units.speed;
    rotor->inverse_lag = 1 / given->motor_time_constant;
    rotor->thrust = given->thrust_coefficient / p->mass * squared_unit;
    rotor->power = given->power_coefficient * squared_unit * units.speed / units.energy;
    unit_axis(given, rotor->axis);
    c->hover_climb += rotor->axis[2] * wide_max(hover_thrust, 0) / p->mass;
    c->top_climb += rotor->axis[2] * given->max_thrust / p->mass;
    for (int k = 0; k < 3; k++) rotor->lever[k] = allocation.effect[QC_ROLL + k][i] / units.moment;
  }
  if (wide_abs(c->hover_climb) <= WIDE(1e-6) * p->gravity) c->hover_climb = 0;
}

QC_SETUP wide least_drag(const qc_parameters *p) {
  return wide_min(wide_min(p->drag_linear[0], p->drag_linear[1]), p->drag_linear[2]);
}

/* Derive the base equations' constants. Requires parameters that obey I1. `extra` may be null. */
QC_SETUP void prepare(const qc_parameters *p, const qc_extra_parameters *extra, int rotors,
                      qc_units units, qc_constants *c) {
  c->gravity = p->gravity;
  c->gravity_rest = c->top_climb_rest = 0;  // `speed_unit.h` knows the type
  c->ground_z = p->ground_z;
  c->crash_speed = extra ? extra->crash_speed : 0;
  c->drag_least = least_drag(p) / p->mass;
  for (int k = 0; k < 3; k++) {
    c->drag_excess[k] = (p->drag_linear[k] - least_drag(p)) / p->mass;
    c->drag_quadratic[k] = p->drag_quadratic[k] / p->mass;
  }
  c->sag = p->battery_sag;
  c->inverse_capacity = units.energy / p->battery_capacity;
  prepare_inertia(p, units, c);
  prepare_rotors(p, extra, rotors, units, c);
}

/* The least shape that flies these parameters. */
QC_SETUP unsigned effects_in_use(const qc_parameters *p, int rotors) {
  unsigned effects = p->battery_sag > 0 ? QC_BATTERY : 0;
  for (int k = 0; k < 3; k++) {
    if (!wide_is_zero(p->inertia[k][next_axis(k)])) effects |= QC_FULL_INERTIA;
    if (!wide_is_zero(p->inertia[next_axis(k)][k])) effects |= QC_FULL_INERTIA;
    if (p->drag_linear[k] > 0) effects |= QC_DRAG;
    if (k < 2 && p->drag_linear[k] > least_drag(p)) effects |= QC_SIDEWAYS_DRAG;
    if (p->drag_quadratic[k] > 0) effects |= QC_DRAG | QC_QUADRATIC_DRAG;
  }
  for (int i = 0; i < rotors; i++) {
    const wide *axis = p->rotors[i].axis;
    if (!wide_is_zero(axis[0]) || !wide_is_zero(axis[1]) || axis[2] < 0)
      effects |= QC_TILTED_ROTORS;
    if (!wide_is_zero(p->rotors[i].motor_time_constant - p->rotors[0].motor_time_constant))
      effects |= QC_UNEQUAL_LAGS;
    if (p->rotors[i].power_coefficient > 0) effects |= QC_BATTERY;
  }
  return effects;
}

#endif
