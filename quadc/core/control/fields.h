/* The flight stack's one list of settings, gains, inputs and outputs. */
#ifndef QC_CONTROL_FIELDS_H
#define QC_CONTROL_FIELDS_H

// clang-format off

/* What a user may set: X(kind, name, range, meaning). Whatever is not set is derived.
 * Vectors are by roll, pitch and yaw. */
#define QC_RATE_SETTINGS(X)                                                                       \
  X(NUMBER, rate,               POSITIVE,     "Hz at which it runs")                              \
  X(NUMBER, gyro_delay,         NOT_NEGATIVE, "s by which the gyro is late, before these filters") \
  X(NUMBER, gyro_lowpass,       POSITIVE,     "Hz")                                               \
  X(NUMBER, derivative_lowpass, POSITIVE,     "Hz")                                               \
  X(NUMBER, notch,              NOT_NEGATIVE, "Hz; 0 for none")                                   \
  X(NUMBER, notch_width,        POSITIVE,     "Hz between its half-power points")                 \
  X(VECTOR, rate_p,             POSITIVE,     "1/s: angular acceleration for a rate error")       \
  X(VECTOR, rate_i,             NOT_NEGATIVE, "1/s^2")                                            \
  X(VECTOR, rate_d,             NOT_NEGATIVE, "of the gyro's derivative")                         \
  X(VECTOR, rate_feedforward,   NOT_NEGATIVE, "of the setpoint's derivative")                     \
  X(NUMBER, air_mode,           FLAG,         "lets the mixer raise the collective")              \
  X(NUMBER, sag_compensation,   FLAG,         "keeps the thrust as the battery sags")             \
  X(NUMBER, idle,               FRACTION,     "least share of top speed while armed")

#define QC_CASCADE_SETTINGS(X)                                                                    \
  X(NUMBER, mass,               POSITIVE,     "kg that the stack takes the vehicle to weigh")     \
  X(NUMBER, tilt_p,             POSITIVE,     "1/s: body rate for a tilt error")                  \
  X(NUMBER, yaw_p,              POSITIVE,     "1/s")                                              \
  X(NUMBER, velocity_p,         POSITIVE,     "1/s: acceleration for a velocity error")           \
  X(NUMBER, position_p,         POSITIVE,     "1/s: velocity for a position error")               \
  X(NUMBER, disturbance_bandwidth, NOT_NEGATIVE, "rad/s at which unknown forces are learnt")      \
  X(NUMBER, max_tilt_rate,      POSITIVE,     "rad/s")                                            \
  X(NUMBER, max_yaw_rate,       POSITIVE,     "rad/s")                                            \
  X(NUMBER, max_tilt,           TILT,         "rad, wherever position is controlled")             \
  X(NUMBER, max_speed,          POSITIVE,     "m/s, for full stick and to close an error")        \
  X(NUMBER, climb_speed,        POSITIVE,     "m/s, for full stick and in a take-off")            \
  X(NUMBER, land_speed,         POSITIVE,     "m/s")                                              \
  X(NUMBER, acceleration,       POSITIVE,     "m/s^2 with which references start and stop")       \
  X(NUMBER, max_angle,          TILT,         "rad, for full stick in angle mode")                \
  X(VECTOR, center_rate_deg,    POSITIVE,     "deg/s: Actual rates' centre sensitivity")          \
  X(VECTOR, max_rate_deg,       POSITIVE,     "deg/s at full stick")                              \
  X(VECTOR, expo,               SHARE,        "0 to 1")                                           \
  X(NUMBER, gps_bandwidth,      POSITIVE,     "rad/s")                                            \
  X(NUMBER, mocap_bandwidth,    POSITIVE,     "rad/s")                                            \
  X(NUMBER, barometer_bandwidth, POSITIVE,    "rad/s")                                            \
  X(NUMBER, compass_bandwidth,  POSITIVE,     "rad/s")                                            \
  X(NUMBER, level_bandwidth,    NOT_NEGATIVE, "rad/s toward the accelerometer, with no position") \
  X(NUMBER, gps_delay,          NOT_NEGATIVE, "s")                                                \
  X(NUMBER, mocap_delay,        NOT_NEGATIVE, "s")                                                \
  X(NUMBER, declination,        ANGLE,        "rad from north to the field, positive eastward")   \
  X(NUMBER, sensor_timeout,     POSITIVE,     "s")                                                \
  X(NUMBER, command_timeout,    POSITIVE,     "s")                                                \
  X(NUMBER, coast_time,         POSITIVE,     "s for which the IMU stands in for a position")     \
  X(NUMBER, fence_radius,       NOT_NEGATIVE, "m from home; 0 for none")                          \
  X(NUMBER, fence_height,       NOT_NEGATIVE, "m above home; 0 for none")                         \
  X(NUMBER, low_battery,        FRACTION,     "share of energy left at which it returns home")    \
  X(NUMBER, critical_battery,   FRACTION,     "share of energy left at which it lands")           \
  X(NUMBER, law_rate,           POSITIVE,     "Hz at which a control law runs")                   \
  X(NUMBER, takeover_distance,  POSITIVE,     "m that a law may let the vehicle stray")           \
  X(NUMBER, takeover_tilt,      POSITIVE,     "rad that a law may let it tilt")                   \
  X(VECTOR, takeover_rate,      POSITIVE,     "rad/s that a law may let it turn")

/* Derived in float64 and rounded once: X(kind, name, meaning). A pull is a low-pass filter's share
 * of the gap for each tick. */
#define QC_RATE_GAINS(X)                                                                          \
  X(NUMBER, gyro_pull,      "")                                                                   \
  X(VECTOR, notch,          "the band-pass that is taken away: its gain, a1 and a2")              \
  X(NUMBER, slope_pull,     "of the derivative's filter")                                         \
  X(NUMBER, slope_gain,     "slope_pull / dt")                                                    \
  X(VECTOR, p,              "")                                                                   \
  X(VECTOR, i,              "rate_i dt")                                                          \
  X(VECTOR, d,              "")                                                                   \
  X(VECTOR, feedforward,    "")                                                                   \
  X(VECTOR, relax_pull,     "of the response that the loop is expected to give")                  \
  X(VECTOR, integral_limit, "rad/s^2")                                                            \
  X(MATRIX, inertia,        "J")                                                                  \
  X(NUMBER, air_mode,       "")                                                                   \
  X(NUMBER, compensation,   "1 or 0")                                                             \
  X(NUMBER, idle,           "")

#define QC_CASCADE_GAINS(X)                                                                       \
  X(NUMBER, dt, "") X(NUMBER, rate, "") X(NUMBER, gained_dt, "dt QC_SUM_GAIN")                    \
  X(NUMBER, mass, "") X(NUMBER, gravity, "") X(NUMBER, battery_pull, "")                          \
  X(NUMBER, motor_lag, "s") X(NUMBER, motor_pull, "")                                             \
  X(VECTOR, tilt,           "gain, braking and top speed of an approach")                         \
  X(VECTOR, yaw,            "likewise")                                                           \
  X(VECTOR, position,       "likewise")                                                           \
  X(NUMBER, velocity_p, "") X(NUMBER, disturbance_pull, "") X(NUMBER, tilt_tangent, "")           \
  X(NUMBER, height_factor,  "on the gains of position and velocity")                              \
  X(NUMBER, climb_speed, "") X(NUMBER, land_speed, "") X(NUMBER, max_angle, "")                   \
  X(VECTOR, center_rate, "") X(VECTOR, further_rate, "at full stick") X(VECTOR, expo, "")         \
  X(NUMBER, gps_bandwidth, "") X(NUMBER, mocap_bandwidth, "") X(NUMBER, barometer_bandwidth, "")  \
  X(NUMBER, compass_bandwidth, "") X(NUMBER, level_bandwidth, "") X(NUMBER, declination, "")      \
  X(NUMBER, gps_delay, "") X(NUMBER, mocap_delay, "")                                             \
  X(NUMBER, gps_pull,       "of the acceleration, over half the delay")                           \
  X(NUMBER, sensing_pull,   "of what shows the ground, or a weak rotor")                          \
  X(NUMBER, fence_radius, "") X(NUMBER, fence_height, "")                                         \
  X(NUMBER, low_battery, "") X(NUMBER, critical_battery, "")                                      \
  X(NUMBER, takeover_distance, "") X(NUMBER, takeover_cosine, "") X(VECTOR, takeover_rate, "")

/* Counts of ticks: X(name). */
#define QC_STACK_TIMES(X)                                                                         \
  X(alignment) X(imu_gap) X(imu_timeout) X(imu_coast) X(sensor_timeout) X(command_timeout)        \
  X(coast) X(touchdown) X(jam) X(stuck) X(law_period)

/* What brings new numbers: X(name, text). STATE needs no estimator. */
#define QC_SOURCES(X)                                                                             \
  X(IMU, "imu") X(BAROMETER, "barometer") X(MAGNETOMETER, "magnetometer") X(GPS, "gps")           \
  X(MOCAP, "mocap") X(BATTERY, "battery") X(STICKS, "sticks") X(STATE, "state")                   \
  X(SETPOINT, "setpoint")

/* X(name, count, meaning) */
#define QC_STACK_INPUTS(X)                                                                        \
  X(gyro,     3, "IMU: rad/s")                                                                    \
  X(accel,    3, "IMU: specific force, m/s^2")                                                    \
  X(height,   1, "barometer: m, from any level")                                                  \
  X(magnetic, 3, "magnetometer: the field, in any unit")                                          \
  X(position, 3, "GPS, motion capture or state: m")                                               \
  X(velocity, 3, "GPS or state: m/s")                                                             \
  X(attitude, 4, "motion capture or state")                                                       \
  X(battery,  2, "volts, and the share of energy left")                                           \
  X(sticks,   4, "roll, pitch, throttle, yaw; or, for the state RATES, thrust [N] and body rates") \
  X(climb,    1, "m, with the request TAKE_OFF")                                                  \
  X(setpoint, 10, "for the state OFFBOARD: position, velocity, acceleration and yaw")

/* The whole numbers that a tick reports: X(type, name, meaning). */
#define QC_STACK_STATUS(X)                                                                        \
  X(int,      state,        "")                                                                   \
  X(int,      refusal,      "0, or why this tick's request was refused")                          \
  X(unsigned, faults,       "the sources whose loss caused the last failsafe")                    \
  X(int,      is_settled,   "it has done what it was asked; or, disarmed, it can be armed")       \
  X(int,      cause,        "0, or the cause of the last failsafe")                               \
  X(unsigned, distrusted,   "the sensors that it now does without")                               \
  X(int,      failed_rotor, "the rotor that it makes up for, or -1")                              \
  X(int,      is_airborne,  "")

#define QC_STACK_OUTPUTS(X)                                                                       \
  X(estimate_position,   3, "m")                                                                  \
  X(estimate_velocity,   3, "m/s")                                                                \
  X(estimate_attitude,   4, "")                                                                   \
  X(estimate_body_rates, 3, "rad/s")                                                              \
  X(estimate_gyro_bias,  3, "rad/s")                                                              \
  X(setpoint_position,   3, "m")                                                                  \
  X(setpoint_velocity,   3, "m/s")                                                                \
  X(setpoint_attitude,   4, "")                                                                   \
  X(setpoint_body_rates, 3, "rad/s")                                                              \
  X(setpoint_thrust,     1, "N")

/* X(name, text) */
#define QC_STACK_STATES(X)                                                                        \
  X(DISARMED, "disarmed") X(ARMED, "armed") X(TAKE_OFF, "take_off") X(HOVER, "hover")             \
  X(TRACKING, "tracking") X(LAND, "land") X(EMERGENCY_STOP, "emergency_stop")                     \
  X(FAILSAFE, "failsafe") X(POSITION_HOLD, "position_hold") X(ANGLE, "angle") X(ACRO, "acro")     \
  X(RATES, "rates") X(RETURN_HOME, "return_home") X(OFFBOARD, "offboard")

/* Why the stack leaves a state by itself, the gravest first: X(name, words). `supervisor.h` and
 * `law/slot.h` have the responses. One with no words is the loss of the sources in `faults`. */
#define QC_CAUSES(X)                                                                              \
  X(NONE,             "")                                                                         \
  X(OVERFLOW,         "its number type overflowed")                                               \
  X(IMU,              "")                                                                         \
  X(CRASH,            "it is upside down, or held fast")                                          \
  X(POSITION,         "")                                                                         \
  X(ROTOR,            "a rotor has failed")                                                       \
  X(CRITICAL_BATTERY, "the battery is critical")                                                  \
  X(PROGRESS,         "no nearer to its goal")                                                    \
  X(STICKS,           "")                                                                         \
  X(SETPOINT,         "")                                                                         \
  X(LOW_BATTERY,      "the battery is low")                                                       \
  X(FENCE,            "it has reached the fence")                                                 \
  X(SENSOR,           "")                                                                         \
  X(LAW_MEMORY,       "the law wrote outside its LAW_MEMORY")                                     \
  X(LAW_NOT_FINITE,   "the law gave a value that is not finite")                                  \
  X(LAW_TILT,         "the law let the vehicle tilt beyond takeover_tilt")                        \
  X(LAW_TUMBLE,       "the law let the vehicle roll or pitch faster than takeover_rate")          \
  X(LAW_SPIN,         "the law let the vehicle yaw faster than takeover_rate's z")                \
  X(LAW_FALL,         "the law let the vehicle fall toward the ground")                           \
  X(LAW_STRAY,        "the law let the vehicle stray beyond takeover_distance")                   \
  X(LAW_TOO_FAR,      "the law's type cannot hold positions so far out; see LAW_IS_RELATIVE")

#define QC_REFUSALS(X)                                                                            \
  X(ACCEPTED,        "")                                                                          \
  X(NO_SUCH_REQUEST, "no such state can be requested")                                            \
  X(NOT_ARMED,       "it is not armed")                                                           \
  X(ALREADY_ARMED,   "it is already armed")                                                       \
  X(STOPPED,         "after an emergency stop it must be disarmed first")                         \
  X(IN_FLIGHT,       "it is in flight")                                                           \
  X(ON_THE_GROUND,   "it has not taken off")                                                      \
  X(NOT_ALIGNED,     "the estimator has not yet had half a second of stillness")                  \
  X(SENSOR_LOST,     "a sensor is silent or bad")                                                 \
  X(NOT_LEVEL,       "it is tilted by more than 45 degrees")                                      \
  X(NO_POSITION,     "it has no position and heading: it needs GPS with a magnetometer, or "      \
                     "motion capture")                                                            \
  X(NO_STICKS,       "no sticks are arriving")                                                    \
  X(THROTTLE_UP,     "the throttle is not low")                                                   \
  X(NO_PATH,         "it has no path")                                                            \
  X(BAD_CLIMB,       "the climb must be from 0.1 to 1000 m")                                      \
  X(NO_SETPOINT,     "no setpoints are arriving")                                                 \
  X(BATTERY_IS_LOW,  "the battery is too low")                                                    \
  X(ROTOR_HAS_FAILED, "a rotor has failed")                                                       \
  X(LEAVING_FENCE,   "it is flying out through the fence")                                        \
  X(TOO_FAR,         "the path starts further away than its number type can hold")

/* What a learned policy may observe: X(name, size, meaning). Vectors are in the body frame. */
#define QC_OBSERVATIONS(X)                                                                        \
  X(position,            3,           "m from the vehicle to the target")                         \
  X(velocity,            3,           "m/s: the target's, less the vehicle's")                    \
  X(up,                  3,           "the world's z axis")                                       \
  X(body_rates,          3,           "rad/s")                                                    \
  X(rotor_speeds,        rotors,      "each over the nominal hover speed, less 1")                \
  X(target_velocity,     3,           "m/s")                                                      \
  X(target_acceleration, 3,           "m/s^2")                                                    \
  X(target_jerk,         3,           "m/s^3")                                                    \
  X(heading,             2,           "x and y of the level direction that it should face")       \
  X(past_actions,        3 * actions, "the last, the one before, and a running mean")             \
  X(gates,               12,          "for each of the next two, the way to it and the way through")

// clang-format on

#ifndef QC_MAX_LAW_SIGNALS
#define QC_MAX_LAW_SIGNALS 64  // numbers
#endif

#define QC_PLUS_COUNT(name, count, meaning) +count
#define QC_PLUS_ONE(type, name, meaning) +1
enum { QC_STATUS_COUNT = QC_STACK_STATUS(QC_PLUS_ONE) };
enum { QC_INPUT_COUNT = QC_STACK_INPUTS(QC_PLUS_COUNT) };
enum { QC_OUTPUT_COUNT = QC_STACK_OUTPUTS(QC_PLUS_COUNT) };

#endif
