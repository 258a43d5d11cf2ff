/* The one list of fields. The structs, the Python binding and the export all come from it. */
#ifndef QC_PHYSICS_FIELDS_H
#define QC_PHYSICS_FIELDS_H

#define QC_WATTS_FACTOR \
  64  // its square is taken out of the unit, which is too large for some types

// clang-format off

/* A vehicle as its user describes it: X(kind, name, range, key, meaning).
 *
 * A row also makes the key of a vehicle file and the attribute of a `Vehicle`. `key` is its default,
 * or REQUIRED, or OPTIONAL (above 0 if it is given), or FLAG (false by default). SCHEMA leaves the
 * key to vehicle/schema.py, for a value that a file gives in another form. */
#define QC_BODY_PARAMETERS(X)                                                                     \
  X(NUMBER, mass,             POSITIVE,     REQUIRED, "kg")                                       \
  X(MATRIX, inertia,          ANY,          SCHEMA,   "kg m^2, about the centre of mass")         \
  X(VECTOR, center_of_mass,   ANY,          0,        "m, from the body origin")                  \
  X(VECTOR, drag_linear,      NOT_NEGATIVE, 0,        "N/(m/s), along the body axes")             \
  X(VECTOR, drag_quadratic,   NOT_NEGATIVE, 0,        "N/(m/s)^2, along the body axes")           \
  X(NUMBER, battery_capacity, POSITIVE,     1e5,      "J")                                        \
  X(NUMBER, battery_sag,      FRACTION,     0,        "share of thrust lost when empty")          \
  X(NUMBER, gravity,          NOT_NEGATIVE, 9.80665,  "m/s^2")                                    \
  X(NUMBER, ground_z,         ANY,          0,        "m")

#define QC_ROTOR_PARAMETERS(X)                                                                    \
  X(VECTOR, position,            ANY,          SCHEMA,   "m, from the body origin")               \
  X(VECTOR, axis,                ANY,          SCHEMA,   "direction of thrust, of any length")    \
  X(NUMBER, spin,                SIGN,         SCHEMA,   "+1 counter-clockwise, -1 clockwise")    \
  X(NUMBER, thrust_coefficient,  POSITIVE,     OPTIONAL, "N/(rad/s)^2")                           \
  X(NUMBER, torque_coefficient,  POSITIVE,     OPTIONAL, "m, reaction torque over thrust")        \
  X(NUMBER, max_thrust,          POSITIVE,     OPTIONAL, "N per rotor")                           \
  X(NUMBER, motor_time_constant, POSITIVE,     OPTIONAL, "s")                                     \
  X(NUMBER, power_coefficient,   NOT_NEGATIVE, 0,        "W/(rad/s)^3")

/* What `prepare` derives for the kernels: X(kind, name, meaning).
 * Forces and moments are divided by the mass, which keeps them near g for any vehicle. */
#define QC_BODY_CONSTANTS(X)                                                             \
  X(NUMBER, gravity,          "g")                                                       \
  X(NUMBER, gravity_rest,     "what rounding took from g")                               \
  X(NUMBER, hover_climb,      "the acceleration upward at hover_speed, which is about 0") \
  X(NUMBER, top_climb,        "the same at max_speed")                                   \
  X(NUMBER, top_climb_rest,   "what rounding took from that")                            \
  X(NUMBER, ground_z,         "height of the ground")                                    \
  X(NUMBER, crash_speed,      "crash_speed")                                             \
  X(NUMBER, drag_least,       "the least of drag_linear / m")                            \
  X(VECTOR, drag_excess,      "drag_linear / m, less its least")                         \
  X(VECTOR, drag_quadratic,   "drag_quadratic / m")                                      \
  X(NUMBER, sag,              "battery_sag")                                             \
  X(NUMBER, inverse_capacity, "1 / battery_capacity")                                    \
  X(MATRIX, inverse_inertia,  "m / J")                                                   \
  X(MATRIX, gyro_products,    "terms of -(W x J W) / J in (Wy Wz, Wz Wx, Wx Wy)")        \
  X(MATRIX, gyro_squares,     "terms of -(W x J W) / J in (Wx^2, Wy^2, Wz^2)")

#define QC_ROTOR_CONSTANTS(X)                                                            \
  X(NUMBER, max_speed,   "w_max")                                                        \
  X(NUMBER, inverse_lag, "1 / tau")                                                      \
  X(NUMBER, thrust,      "k_f / m")                                                      \
  X(VECTOR, lever,       "moment for unit thrust, r x n - s k_m n")                      \
  X(NUMBER, power,       "k_p")                                                          \
  X(VECTOR, axis,        "n")                                                            \
  X(NUMBER, hover_speed, "speed in a level hover on a full battery")

/* Extras are what only the further effects, the mixer and the other kinds of command read.
 * A model that uses none of those stores no extras. 0 switches a parameter's effect off. */
#define QC_BODY_EXTRA_PARAMETERS(X)                                                               \
  X(NUMBER, nominal_voltage,    NOT_NEGATIVE, OPTIONAL, "V at which the throttle curve holds")    \
  X(NUMBER, battery_cells,      NOT_NEGATIVE, SCHEMA,   "lithium cells in series")                \
  X(NUMBER, battery_resistance, NOT_NEGATIVE, 0,        "ohm, of the whole pack")                 \
  X(NUMBER, avionics_power,     NOT_NEGATIVE, 0,        "W")                                      \
  X(NUMBER, command_delay,      NOT_NEGATIVE, SCHEMA,   "s")                                      \
  X(NUMBER, body_radius,        POSITIVE,     OPTIONAL, "m, of the sphere at the centre of mass") \
  X(NUMBER, crash_speed,        POSITIVE,     4,        "m/s, the hardest harmless impact")       \
  X(NUMBER, air_mode,           NOT_NEGATIVE, FLAG,     "1 lets the mixer raise the collective")

#define QC_ROTOR_EXTRA_PARAMETERS(X)                                                              \
  X(NUMBER, motor_time_constant_down, NOT_NEGATIVE, OPTIONAL, "s")                                \
  X(NUMBER, rotor_inertia,      NOT_NEGATIVE, 0,        "kg m^2")                                 \
  X(NUMBER, edgewise_drag,      NOT_NEGATIVE, SCHEMA,   "N/(rad/s)/(m/s)")                        \
  X(NUMBER, axial_drag,         NOT_NEGATIVE, SCHEMA,   "N/(rad/s)/(m/s)")                        \
  X(NUMBER, translational_lift, NOT_NEGATIVE, 0,        "N/(m/s)^2")                              \
  X(NUMBER, flapping,           NOT_NEGATIVE, 0,        "N m/(rad/s)/(m/s)")                      \
  X(NUMBER, zero_thrust_advance_ratio, NOT_NEGATIVE, OPTIONAL, "V / (n D) at which thrust ends")  \
  X(NUMBER, thrust_bend,        NOT_NEGATIVE, 0.6,      "of the thrust against advance ratio")    \
  X(NUMBER, zero_thrust_torque, FRACTION,     0.28,     "share of the torque in still air")       \
  X(NUMBER, torque_rise,        ANY,          0.8,      "of torque over thrust, with advance")    \
  X(NUMBER, rotor_drag_rise,    NOT_NEGATIVE, 0,        "of the edgewise drag, with advance")     \
  X(NUMBER, rotor_radius,       POSITIVE,     OPTIONAL, "m")                                      \
  X(NUMBER, ground_effect,      NOT_NEGATIVE, FLAG,     "1 or 0")                                 \
  X(NUMBER, thrust_slope,       ANY,          SCHEMA,   "N/(rad/s): the thrust's term in w")      \
  X(NUMBER, thrust_offset,      ANY,          SCHEMA,   "N: the thrust's constant term")          \
  X(VECTOR, torque_curve,       ANY,          SCHEMA,   "N m: terms in w^2, w and 1")             \
  X(VECTOR, throttle_curve,     ANY,          SCHEMA,   "rad/s: terms in x^2, x and 1")           \
  X(NUMBER, motor_kv,           NOT_NEGATIVE, OPTIONAL, "rpm/V")                                  \
  X(NUMBER, motor_resistance,   NOT_NEGATIVE, SCHEMA,   "ohm")                                    \
  X(NUMBER, pulse_low,          NOT_NEGATIVE, SCHEMA,   "us, the start of the band")              \
  X(NUMBER, pulse_high,         NOT_NEGATIVE, SCHEMA,   "us, its end")                            \
  X(NUMBER, pulse_slope,        NOT_NEGATIVE, SCHEMA,   "(rad/s)/us; 0 spans 0 to w_max")         \
  X(NUMBER, pulse_offset,       ANY,          SCHEMA,   "rad/s")

/* Voltages are shares of the nominal voltage, V_n. */
#define QC_BODY_EXTRA_CONSTANTS(X)                                                       \
  X(NUMBER, per_moment_unit,  "1 / the unit of moment")                                  \
  X(NUMBER, avionics_power,   "avionics_power")                                          \
  X(NUMBER, cell_share,       "cells / V_n")                                             \
  X(NUMBER, pack_drop,        "4 R / V_n^2")                                             \
  X(NUMBER, volts,            "V_n")                                                     \
  X(NUMBER, per_volt,         "1 / V_n")                                                 \
  X(NUMBER, watts,            "the unit of power / QC_WATTS_FACTOR^2")                   \
  X(NUMBER, command_delay,    "command_delay")                                           \
  X(NUMBER, air_mode,         "air_mode")                                                \
  X(MATRIX, inertia,          "J / m")                                                   \
  X(NUMBER, body_radius,      "body_radius")                                             \
  X(NUMBER, reach,            "radius of a sphere around all the others")                \
  X(NUMBER, rest_height,      "of the centre of mass, level on the spheres")

#define QC_ROTOR_EXTRA_CONSTANTS(X)                                                      \
  X(VECTOR, offset,           "r")                                                       \
  X(NUMBER, inverse_lag_down, "1 / tau while slowing")                                   \
  X(NUMBER, edgewise_drag,    "-k_d / m")                                                \
  X(NUMBER, axial_drag,       "k_z / m")                                                 \
  X(NUMBER, lift,             "k_h / m")                                                 \
  X(NUMBER, hub_tilting,      "(k + k_d r . n) / m")                                     \
  X(NUMBER, drag_tilting,     "k_d r . n / m")                                           \
  X(VECTOR, edgewise_offset,  "r - (r . n) n")                                           \
  X(NUMBER, hover_inflow,     "induced velocity in still air, for unit speed")           \
  X(NUMBER, per_advance,      "that over the airspeed of zero thrust, or 0")             \
  X(NUMBER, thrust_bend,      "c")                                                       \
  X(NUMBER, lifting_torque,   "1 - f")                                                   \
  X(NUMBER, torque_rise,      "b")                                                       \
  X(NUMBER, drag_rise,        "rotor_drag_rise")                                         \
  X(NUMBER, spin,             "s")                                                       \
  X(NUMBER, spin_inertia,     "s J_r / m")                                               \
  X(NUMBER, cushion,          "(radius / 4)^2 with ground effect, else 0")               \
  X(NUMBER, least_height,     "below which ground effect grows no more")                 \
  X(NUMBER, thrust_slope,     "thrust_slope / m")                                        \
  X(NUMBER, thrust_offset,    "thrust_offset / m")                                       \
  X(NUMBER, fade,             "1 / the speed below which constant terms fade out")       \
  X(VECTOR, torque_curve,     "reaction torque / m: terms in w^2, w and 1")              \
  X(NUMBER, torque_ratio,     "k_m")                                                     \
  X(NUMBER, curve_spin,       "s with a torque curve of its own, else 0")                \
  X(NUMBER, shaft_power,      "m, so that it times w times torque / m is a power")       \
  X(NUMBER, copper_loss,      "R (Kv m)^2")                                              \
  X(NUMBER, amps,             "Kv m")                                                    \
  X(VECTOR, throttle_curve,   "unloaded speed: terms in x^2, x and 1")                   \
  X(NUMBER, throttle_load,    "how much the propeller slows a DC motor")                 \
  X(NUMBER, pulse_low,        "pulse_low")                                               \
  X(NUMBER, pulse_high,       "pulse_high")                                              \
  X(NUMBER, pulse_slope,      "speed for unit pulse width")                              \
  X(NUMBER, pulse_offset,     "speed at no pulse width")                                 \
  X(NUMBER, share,            "share of max_thrust for 1 N of collective")               \
  X(NUMBER, inverse_share,    "1 / share, or 0 for a rotor that hardly lifts")           \
  X(VECTOR, torque_share,     "share of max_thrust for 1 N m about each axis")           \
  X(NUMBER, full_thrust,      "N along body z, at max_thrust")                           \
  X(VECTOR, full_torque,      "N m, at max_thrust")                                      \
  X(VECTOR, speed_curve,      "(A, B, C): a share f needs the speed sqrt(A f + B) - C")  \
  X(NUMBER, radius,           "rotor_radius")

/* The state vector, in order: X(name, components, meaning).
 * The components are one letter each; "#" means one a rotor, and "" a single number. */
#define QC_STATE_FIELDS(X)                                                               \
  X(position,     "xyz",  "m, of the centre of mass, east-north-up")                     \
  X(velocity,     "xyz",  "m/s, east-north-up")                                          \
  X(attitude,     "wxyz", "unit quaternion (w, x, y, z), body to world")                 \
  X(body_rates,   "xyz",  "rad/s, forward-left-up")                                      \
  X(rotor_speeds, "#",    "rad/s")                                                       \
  X(energy_used,  "",     "J")

// clang-format on

#endif
