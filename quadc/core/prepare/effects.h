/* The parameters of the further effects, and the constants derived from them. */
#ifndef QC_PREPARE_EFFECTS_H
#define QC_PREPARE_EFFECTS_H

#include "prepare.h"
#include "stability.h"

#define QC_AIR_DENSITY 1.225  // kg/m^3, at sea level

typedef struct QC_MAY_ALIAS {
  QC_ROTOR_EXTRA_CONSTANTS(QC_CONSTANT_FIELD)
} qc_rotor_extra_constants;

// qc_effect_constants before rounding.
typedef struct QC_MAY_ALIAS {
  QC_BODY_EXTRA_CONSTANTS(QC_CONSTANT_FIELD)
  qc_rotor_extra_constants rotors[QC_MAX_ROTORS];
} qc_extra_constants;

QC_SETUP int is_set(const wide *terms) {
  return wide_abs(terms[0]) + wide_abs(terms[1]) + wide_abs(terms[2]) > 0;
}

QC_SETUP const char *bad_rotor_extra(const qc_rotor_extra_parameters *owner, wide voltage) {
  QC_ROTOR_EXTRA_PARAMETERS(QC_CHECK_RANGE)
  if (owner->pulse_high > 0 && owner->pulse_high <= owner->pulse_low) return "pulse_high";
  return owner->motor_kv > 0 && voltage <= 0 ? "nominal_voltage" : 0;
}

/* The name of the first extra parameter that breaks I1, or a null pointer. */
QC_SETUP const char *bad_extra_parameter(const qc_extra_parameters *owner, int rotors) {
  QC_BODY_EXTRA_PARAMETERS(QC_CHECK_RANGE)
  if (owner->battery_cells > 0 && owner->nominal_voltage <= 0) return "nominal_voltage";
  for (int i = 0; i < rotors; i++) {
    const char *name = bad_rotor_extra(&owner->rotors[i], owner->nominal_voltage);
    if (name) return name;
  }
  return 0;
}

// A rotor with what its constants are derived from.
typedef struct {
  const qc_rotor_parameters *base;
  const qc_rotor_extra_parameters *extra;
  wide mass, max_speed;
  qc_units units;
} qc_rotor_source;

// Requires the offset.
QC_SETUP void prepare_air_effects(const qc_rotor_source *r, qc_rotor_extra_constants *c) {
  const wide per_speed = r->units.speed / r->mass, radius = r->extra->rotor_radius;
  const wide down = r->extra->motor_time_constant_down;
  wide axis[3];
  unit_axis(r->base, axis);
  const wide axial_offset = wide_dot(c->offset, axis);
  c->inverse_lag_down = 1 / (down > 0 ? down : r->base->motor_time_constant);
  c->edgewise_drag = -r->extra->edgewise_drag * per_speed;
  c->axial_drag = r->extra->axial_drag * per_speed;
  c->lift = r->extra->translational_lift / r->mass;
  c->hub_tilting =
      (r->extra->flapping + r->extra->edgewise_drag * axial_offset) * per_speed / r->units.moment;
  c->drag_tilting = r->extra->edgewise_drag * axial_offset * per_speed / r->units.moment;
  for (int k = 0; k < 3; k++)
    c->edgewise_offset[k] = (c->offset[k] - axial_offset * axis[k]) / r->units.moment;
  c->spin_inertia = r->base->spin * r->extra->rotor_inertia * per_speed / r->units.moment;
  c->cushion = r->extra->ground_effect > 0 ? radius * radius / 16 : 0;
  c->least_height = radius / 2;  // where thrust is 4/3 of that in free air
  c->radius = radius;
}

// The axial airspeed at which the thrust ends, over the rotor's speed: J_0 D / (2 pi). Or 0.
QC_SETUP wide zero_thrust_pitch(const qc_rotor_extra_parameters *extra) {
  return extra->zero_thrust_advance_ratio * extra->rotor_radius / WIDE(QC_PI);
}

// By momentum theory the induced velocity in still air is sqrt(T / (2 rho A)).
QC_SETUP void prepare_advance(const qc_rotor_source *r, qc_rotor_extra_constants *c) {
  const wide radius = r->extra->rotor_radius, pitch = zero_thrust_pitch(r->extra);
  const wide inflow =
      wide_sqrt(r->base->thrust_coefficient / WIDE(2 * QC_AIR_DENSITY * QC_PI)) / radius;
  c->hover_inflow = pitch > 0 ? inflow * r->units.speed : 0;
  c->per_advance = pitch > 0 ? inflow / pitch : 0;
  c->thrust_bend = r->extra->thrust_bend;
  c->lifting_torque = 1 - r->extra->zero_thrust_torque;
  c->torque_rise = r->extra->torque_rise;
  c->drag_rise = r->extra->rotor_drag_rise;
  c->spin = r->base->spin;
}

// Q = k_m T, unless the rotor has a curve of its own. In SI.
QC_SETUP void torque_terms(const qc_rotor_source *r, wide *terms) {
  const wide thrust[3] = {r->base->thrust_coefficient, r->extra->thrust_slope,
                          r->extra->thrust_offset};
  for (int k = 0; k < 3; k++) {
    terms[k] = is_set(r->extra->torque_curve) ? r->extra->torque_curve[k]
                                              : r->base->torque_coefficient * thrust[k];
  }
}

QC_SETUP void prepare_curves(const qc_rotor_source *r, qc_rotor_extra_constants *c) {
  const wide speed = r->units.speed, torque_unit = r->mass * r->units.moment;
  wide torque[3];
  torque_terms(r, torque);
  c->thrust_slope = r->extra->thrust_slope * speed / r->mass;
  c->thrust_offset = r->extra->thrust_offset / r->mass;
  c->fade = wide_min(1000 * speed / r->max_speed, 2000);  // which fixed point can hold
  c->torque_curve[0] = torque[0] * speed * speed / torque_unit;
  c->torque_curve[1] = torque[1] * speed / torque_unit;
  c->torque_curve[2] = torque[2] / torque_unit;
  c->torque_ratio = r->base->torque_coefficient / r->units.moment;
  c->curve_spin = is_set(r->extra->torque_curve) ? r->base->spin : 0;
}

QC_SETUP void prepare_motor(const qc_rotor_source *r, wide voltage, qc_rotor_extra_constants *c) {
  const wide kv = r->extra->motor_kv * WIDE(QC_PI / 30);  // (rad/s)/V, and A/(N m)
  const wide resistance = r->extra->motor_resistance, torque_unit = r->mass * r->units.moment;
  c->amps = kv * torque_unit;
  c->shaft_power = kv > 0 ? torque_unit * r->units.speed / r->units.energy : 0;
  c->copper_loss = resistance * c->amps * c->amps / r->units.energy;

  wide torque[3], curve[3] = {0, r->max_speed, 0};
  torque_terms(r, torque);
  c->throttle_load = 0;
  if (kv > 0) {
    // x V_n = (1 / Kv + R Kv Q_1) w + R Kv Q_2 w^2
    const wide volts_per_speed = wide_max(1 / kv + resistance * kv * torque[1], WIDE(0.01) / kv);
    curve[1] = voltage / volts_per_speed;
    c->throttle_load = wide_max(0, resistance * kv * torque[0]) * curve[1] / volts_per_speed;
  }
  for (int k = 0; k < 3; k++) {
    const int is_given = kv <= 0 && is_set(r->extra->throttle_curve);
    c->throttle_curve[k] = (is_given ? r->extra->throttle_curve[k] : curve[k]) / r->units.speed;
  }
}

QC_SETUP void prepare_pulses(const qc_rotor_source *r, qc_rotor_extra_constants *c) {
  const wide low = r->extra->pulse_low, high = r->extra->pulse_high;
  const int spans_band = r->extra->pulse_slope <= 0 && high > low;
  const wide slope = spans_band ? r->max_speed / (high - low) : r->extra->pulse_slope;
  c->pulse_low = low / r->units.pulse;
  c->pulse_high = high / r->units.pulse;
  c->pulse_slope = slope * r->units.pulse / r->units.speed;
  c->pulse_offset = (spans_band ? -slope * low : r->extra->pulse_offset) / r->units.speed;
}

QC_SETUP void prepare_mixing(const qc_rotor_source *r, const qc_allocation *a, int i,
                             wide all_thrust, qc_rotor_extra_constants *c) {
  const wide full = r->base->max_thrust, speed = r->units.speed;
  c->share = a->thrust[QC_COLLECTIVE][i] / full;
  const wide lifting = c->share * all_thrust - WIDE(0.05);
  c->inverse_share = WIDE_CHOOSE(lifting > 0, 1 / WIDE_CHOOSE(lifting > 0, c->share, 1), 0);
  c->full_thrust = a->effect[QC_COLLECTIVE][i] * full;
  for (int k = 0; k < 3; k++) {
    c->torque_share[k] = a->thrust[QC_ROLL + k][i] / full;
    c->full_torque[k] = a->effect[QC_ROLL + k][i] * full;
  }
  invert_thrust_curve(r->base, r->extra, &c->speed_curve[1], &c->speed_curve[2]);
  c->speed_curve[0] = full / r->base->thrust_coefficient / (speed * speed);
  c->speed_curve[1] /= speed * speed;
  c->speed_curve[2] /= speed;
}

QC_SETUP void prepare_body_extras(const qc_parameters *p, const qc_extra_parameters *extra,
                                  qc_units units, qc_extra_constants *c) {
  c->per_moment_unit = 1 / units.moment;
  c->avionics_power = extra->avionics_power / units.energy;
  c->volts = extra->nominal_voltage;
  c->per_volt = c->volts > 0 ? 1 / c->volts : 0;
  c->cell_share = extra->battery_cells * c->per_volt;
  c->pack_drop = 4 * extra->battery_resistance * units.energy * c->per_volt * c->per_volt;
  c->watts = units.energy / (QC_WATTS_FACTOR * QC_WATTS_FACTOR);
  c->command_delay = extra->command_delay;
  c->air_mode = extra->air_mode;
  for (int k = 0; k < 9; k++) c->inertia[k / 3][k % 3] = p->inertia[k / 3][k % 3] / p->mass;
  c->reach = c->rest_height = c->body_radius = extra->body_radius;
}

/* Derive the further effects' constants. Requires parameters that obey I1. Returns a bit for each
 * axis that can be controlled. */
QC_SETUP unsigned prepare_extras(const qc_parameters *p, const qc_extra_parameters *extra,
                                 int rotors, qc_units units, qc_extra_constants *c) {
  qc_allocation allocation;
  wide all_thrust = 0;
  allocate(p, rotors, &allocation);
  for (int i = 0; i < rotors; i++) all_thrust += p->rotors[i].max_thrust;

  prepare_body_extras(p, extra, units, c);
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_parameters *given = &p->rotors[i];
    const wide max_speed = speed_for_thrust(given, &extra->rotors[i], given->max_thrust);
    const qc_rotor_source source = {given, &extra->rotors[i], p->mass, max_speed, units};
    qc_rotor_extra_constants *rotor = &c->rotors[i];
    for (int k = 0; k < 3; k++) rotor->offset[k] = given->position[k] - p->center_of_mass[k];
    prepare_air_effects(&source, rotor);
    prepare_advance(&source, rotor);
    prepare_curves(&source, rotor);
    prepare_motor(&source, extra->nominal_voltage, rotor);
    prepare_pulses(&source, rotor);
    prepare_mixing(&source, &allocation, i, all_thrust, rotor);

    c->reach =
        wide_max(c->reach, wide_sqrt(wide_dot(rotor->offset, rotor->offset)) + rotor->radius);
    c->rest_height = wide_max(c->rest_height, rotor->radius - rotor->offset[2]);
  }

  unsigned controllable = 0;
  for (int k = 0; k < QC_CONTROL_AXES; k++)
    controllable |= allocation.controllable[k] ? 1u << k : 0;
  return controllable;
}

/* What the extras add to `effects_in_use`. */
QC_SETUP unsigned extra_effects_in_use(const qc_extra_parameters *extra, int rotors) {
  unsigned effects = extra->command_delay > 0 ? QC_DELAY : 0;
  if (extra->battery_cells > 0) effects |= QC_PACK | QC_BATTERY;
  if (extra->avionics_power > 0) effects |= QC_AVIONICS | QC_BATTERY;
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_extra_parameters *r = &extra->rotors[i];
    if (r->edgewise_drag + r->axial_drag + r->translational_lift + r->flapping > 0)
      effects |= QC_HUB_AIR;
    if (r->zero_thrust_advance_ratio > 0) effects |= QC_ADVANCE;
    if (r->rotor_inertia > 0) effects |= QC_ROTOR_INERTIA;
    if (r->ground_effect > 0) effects |= QC_GROUND_EFFECT;
    if (r->motor_time_constant_down > 0) effects |= QC_TWO_LAGS;
    if (wide_abs(r->thrust_slope) + wide_abs(r->thrust_offset) > 0 || is_set(r->torque_curve))
      effects |= QC_CURVES;
    if (r->motor_kv > 0) effects |= QC_DC_MOTOR | QC_BATTERY;
  }
  return effects;
}

/* Those of QC_ZERO_TERMS that hold for these constants. */
QC_SETUP unsigned zero_terms(const qc_constants *c, const qc_extra_constants *e, int rotors) {
  unsigned present = c->sag > 0 ? QC_NO_SAG : 0;
  if (c->drag_least > 0) present |= QC_NO_LEAST_DRAG;
  if (is_set(c->drag_excess)) present |= QC_NO_EXCESS_DRAG;
  for (int i = 0; i < rotors; i++) {
    if (!wide_is_zero(e->rotors[i].lift)) present |= QC_NO_HUB_LIFT;
    if (!wide_is_zero(e->rotors[i].hub_tilting)) present |= QC_NO_HUB_TILTING;
    if (!wide_is_zero(e->rotors[i].offset[2])) present |= QC_NO_HUB_HEIGHT;
  }
  return QC_ZERO_TERMS & ~present;
}

/* A bound on the rate, in 1/s, at which rotors at top speed damp the body's motion and its turning,
 * and make it precess. */
QC_SETUP wide rotor_stiffness(const qc_parameters *p, const qc_extra_parameters *extra,
                              int rotors) {
  wide drag = 0, damping = 0, momentum[2] = {0, 0}, inverse[3][3], per_inertia = 0;
  for (int i = 0; i < rotors; i++) {
    const qc_rotor_parameters *rotor = &p->rotors[i];
    const qc_rotor_extra_parameters *more = &extra->rotors[i];
    const wide speed = speed_for_thrust(rotor, more, rotor->max_thrust);
    const wide pitch = zero_thrust_pitch(more), bend = more->thrust_bend;
    const wide steepest = 1 + bend * WIDE(2 * QC_MOST_ADVANCE - 1);  // of T / T_0 against s
    const wide unloading = pitch > 0 ? steepest * rotor->max_thrust / (pitch * speed) : 0;
    const wide sweep =
        pitch > 0 ? speed * (1 + more->rotor_drag_rise * WIDE(QC_MOST_ADVANCE)) : speed;
    const wide own_drag =
        wide_max(more->edgewise_drag * sweep, more->axial_drag * speed + unloading);
    wide offset[3];
    for (int k = 0; k < 3; k++) offset[k] = rotor->position[k] - p->center_of_mass[k];
    const wide arm = wide_sqrt(wide_dot(offset, offset));
    drag += own_drag;
    damping += (own_drag * arm + more->flapping * speed) * arm;
    momentum[rotor->spin > 0] += more->rotor_inertia * speed;
  }
  wide_invert_symmetric(p->inertia, inverse);
  for (int k = 0; k < 3; k++) {
    const wide *row = inverse[k];
    per_inertia = wide_max(per_inertia, wide_abs(row[0]) + wide_abs(row[1]) + wide_abs(row[2]));
  }
  return drag / p->mass + (damping + wide_max(momentum[0], momentum[1])) * per_inertia;
}

/* The longest stable step, in s: at most `most`, and at most `lags` times any motor's lag. */
QC_SETUP wide longest_timestep(const qc_parameters *p, const qc_extra_parameters *extra, int rotors,
                               wide most, wide lags) {
  wide longest = longest_stable_step(p, rotors, rotor_stiffness(p, extra, rotors), most);
  for (int i = 0; i < rotors; i++) {
    const wide down = extra->rotors[i].motor_time_constant_down;
    longest = wide_min(longest, lags * p->rotors[i].motor_time_constant);
    if (down > 0) longest = wide_min(longest, lags * down);
  }
  return longest;
}

#endif
