/* From the rotors' geometry to the thrusts that give a collective thrust and three torques. */
#ifndef QC_PREPARE_ALLOCATION_H
#define QC_PREPARE_ALLOCATION_H

#include "parameters.h"

enum { QC_COLLECTIVE, QC_ROLL, QC_PITCH, QC_YAW, QC_CONTROL_AXES };

typedef struct {
  wide effect[QC_CONTROL_AXES][QC_MAX_ROTORS];  // of 1 N on each rotor: N along body z, and N m
  wide thrust[QC_CONTROL_AXES][QC_MAX_ROTORS];  // N on each rotor for 1 N or 1 N m on this axis
  int controllable[QC_CONTROL_AXES];
} qc_allocation;

QC_SETUP void unit_axis(const qc_rotor_parameters *rotor, wide *axis) {
  const wide length = wide_sqrt(wide_dot(rotor->axis, rotor->axis));
  for (int k = 0; k < 3; k++) axis[k] = rotor->axis[k] / length;
}

// The moment about the centre of mass for unit thrust: r x n - s k_m n
QC_SETUP void rotor_lever(const qc_parameters *p, int i, wide *lever) {
  const qc_rotor_parameters *rotor = &p->rotors[i];
  wide axis[3], offset[3];
  unit_axis(rotor, axis);
  for (int k = 0; k < 3; k++) offset[k] = rotor->position[k] - p->center_of_mass[k];
  wide_cross(offset, axis, lever);
  for (int k = 0; k < 3; k++) lever[k] -= rotor->spin * rotor->torque_coefficient * axis[k];
}

QC_SETUP wide sum_of_products(const wide *a, const wide *b, int count) {
  wide sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

// a -= factor b
QC_SETUP void subtract_multiple(wide *a, wide factor, const wide *b, int count) {
  for (int i = 0; i < count; i++) a[i] -= factor * b[i];
}

/* The pseudo-inverse of the effects, weighted so that a stronger rotor takes a larger share.
 *
 * Axes join one at a time (Greville's method). One that the rotors cannot move apart from those
 * before it is not controllable, and gets no thrusts. Only rotors whose axis has an upward part
 * above `least_lift` take part. Returns whether every axis is controllable. */
QC_SETUP int allocate_among(const qc_parameters *p, int rotors, wide least_lift, qc_allocation *a) {
  int controls_all = 1;
  wide force_scale = 0, torque_scale = 0;
  for (int i = 0; i < rotors; i++) {
    wide axis[3], lever[3];
    unit_axis(&p->rotors[i], axis);
    rotor_lever(p, i, lever);
    a->effect[QC_COLLECTIVE][i] = axis[2];
    for (int k = 0; k < 3; k++) a->effect[QC_ROLL + k][i] = lever[k];
    force_scale += p->rotors[i].max_thrust;
    torque_scale += p->rotors[i].max_thrust * wide_dot(lever, lever);
  }

  for (int axis = 0; axis < QC_CONTROL_AXES; axis++) {
    const wide *effect = a->effect[axis];
    wide *thrust = a->thrust[axis];

    // Push along the axis, then take out whatever that does to the earlier ones.
    for (int i = 0; i < rotors; i++) {
      thrust[i] = WIDE_CHOOSE(a->effect[QC_COLLECTIVE][i] > least_lift,
                              p->rotors[i].max_thrust * effect[i], 0);
    }
    for (int earlier = 0; earlier < axis; earlier++) {
      const wide spill = sum_of_products(a->effect[earlier], thrust, rotors);
      subtract_multiple(thrust, spill, a->thrust[earlier], rotors);
    }

    const wide reach = sum_of_products(effect, thrust, rotors);
    a->controllable[axis] =
        reach > WIDE(1e-6) * (axis == QC_COLLECTIVE ? force_scale : torque_scale);
    for (int i = 0; i < rotors; i++) thrust[i] = a->controllable[axis] ? thrust[i] / reach : 0;

    for (int earlier = 0; earlier < axis; earlier++) {
      const wide spill = sum_of_products(effect, a->thrust[earlier], rotors);
      subtract_multiple(a->thrust[earlier], spill, thrust, rotors);
    }
    controls_all &= a->controllable[axis];
  }
  return controls_all;
}

/* A pusher would add a force that nobody asked for, so it takes part only if it is needed. */
QC_SETUP void allocate(const qc_parameters *p, int rotors, qc_allocation *a) {
  if (!allocate_among(p, rotors, WIDE(0.25), a)) allocate_among(p, rotors, -2, a);
}

#endif
