/* What the stack is given each tick, and which of its sources can be trusted. */
#ifndef QC_ESTIMATION_INPUTS_H
#define QC_ESTIMATION_INPUTS_H

#include <stddef.h>

#include "../../math/quaternion.h"
#include "../origin.h"

#define QC_SOURCE_NUMBER(name, text) SOURCE_##name,
#define QC_SOURCE_BIT(name, text) FROM_##name = 1 << SOURCE_##name,
enum { QC_SOURCES(QC_SOURCE_NUMBER) SOURCE_COUNT };
enum { QC_SOURCES(QC_SOURCE_BIT) FROM_POSITION = FROM_GPS | FROM_MOCAP | FROM_STATE };
enum { FROM_HEIGHT = FROM_POSITION | FROM_BAROMETER, FROM_COMMANDS = FROM_STICKS | FROM_SETPOINT };

#define QC_NUMBERS_FIELD(name, count, meaning) real name[count];

// `fresh` has a bit for each source that brings new numbers. Those of the others are not read.
typedef struct QC_MAY_ALIAS {
  unsigned fresh;
  int request;  // a state, or below 0
  QC_STACK_INPUTS(QC_NUMBERS_FIELD)
  QC_WITH_ORIGIN(qc_metres position_metres; qc_metres setpoint_metres; int height_metres;)
} qc_input;

// Where an input starts, among the numbers of QC_STACK_INPUTS.
#define QC_INPUT_AT(name) \
  ((int)((offsetof(qc_input, name) - offsetof(qc_input, gyro)) / sizeof(real)))

QC_INLINE int is_a_place(int at) {
  return (unsigned)(at - QC_INPUT_AT(position)) < 3 || (unsigned)(at - QC_INPUT_AT(setpoint)) < 3 ||
         at == QC_INPUT_AT(height);
}

/* Set one of those numbers. A position's whole metres go beside it. */
QC_FUNCTION void set_input(qc_input *in, int at, double value) {
  int metres = 0;
#if defined(REAL_IS_SOFTWARE) && REAL_IS_SOFTWARE
  const unsigned of_position = (unsigned)(at - QC_INPUT_AT(position));
  const unsigned of_setpoint = (unsigned)(at - QC_INPUT_AT(setpoint));
  if (of_position < 3) in->position_metres.at[of_position] = metres = nearest_metres(value);
  if (of_setpoint < 3) in->setpoint_metres.at[of_setpoint] = metres = nearest_metres(value);
  if (at == QC_INPUT_AT(height)) in->height_metres = metres = nearest_metres(value);
#endif
  ((real *)((char *)in + offsetof(qc_input, gyro)))[at] = REAL(metres ? value - metres : value);
}

QC_INLINE int height_metres_of(const qc_input *in) {
  (void)in;
  return 0 QC_WITH_ORIGIN(+in->height_metres);
}

// A source counts from its first good sample on, and is lost while it has none for too long.
// The IMU counts from the start.
typedef struct {
  unsigned seen, lost;
  int ages[SOURCE_COUNT];      // ticks since the last good sample
  int silences[SOURCE_COUNT];  // and since the last of any kind
} qc_health;

// In float16 a limit may itself be infinite.
QC_OUT_OF_LINE int all_within_of_zero(const real *values, int count, real limit) {
  int within = 1;
  for (int i = 0; i < count; i++)
    within &= real_abs(values[i]) <= limit && real_is_finite(values[i]);
  return within;
}

/* Those of the `fresh` sources whose numbers are possible. No NaN passes. */
QC_FUNCTION unsigned plausible_sources(const qc_input *in, unsigned fresh) {
  unsigned good = fresh & ((1u << SOURCE_COUNT) - 1);
#define QC_REQUIRE(sources, condition) \
  if (good & (sources) && !(condition)) good &= ~(unsigned)(sources)
  QC_REQUIRE(FROM_IMU, all_within_of_zero(in->gyro, 3, REAL(200)));
  QC_REQUIRE(FROM_IMU, all_within_of_zero(in->accel, 3, REAL(1e5)));
  QC_REQUIRE(FROM_BAROMETER, all_within_of_zero(in->height, 1, REAL(1e5)));
  QC_REQUIRE(FROM_MAGNETOMETER, all_within_of_zero(in->magnetic, 3, REAL(1e7)));
  QC_REQUIRE(FROM_MAGNETOMETER, !all_within_of_zero(in->magnetic, 3, REAL(0)));
  QC_REQUIRE(FROM_POSITION, all_within_of_zero(in->position, 3, REAL(1e7)));
  QC_REQUIRE(FROM_GPS | FROM_STATE, all_within_of_zero(in->velocity, 3, REAL(1e3)));
  QC_REQUIRE(FROM_MOCAP | FROM_STATE,
             real_abs(quat_squared_norm(quat_load(in->attitude)) - REAL(1)) < REAL(0.125));
  QC_REQUIRE(FROM_BATTERY, all_within_of_zero(in->battery, 2, REAL(1e3)));
  QC_REQUIRE(FROM_STICKS, all_within_of_zero(in->sticks, 4, REAL(1e6)));
  QC_REQUIRE(FROM_SETPOINT, all_within_of_zero(in->setpoint, 10, REAL(1e6)));
  return good;
}

QC_INLINE unsigned healthy_sources(const qc_health *health) { return health->seen & ~health->lost; }

/* Ticks since any of these sources gave a good sample. */
QC_OUT_OF_LINE int age_of(const qc_health *health, unsigned sources) {
  int age = QC_LONG_AGO;
  for (int source = 0; source < SOURCE_COUNT; source++) {
    if ((sources & health->seen) >> source & 1 && health->ages[source] < age) {
      age = health->ages[source];
    }
  }
  return age;
}

/* Call at the end of the tick's estimation, with the sources that came and those that were used. */
QC_FUNCTION void update_health(const qc_times *times, qc_health *health, unsigned fresh,
                               unsigned used) {
  health->seen |= used;
  health->lost = 0;
  for (int source = 0; source < SOURCE_COUNT; source++) {
    const unsigned bit = 1u << source;
    const int limit = bit & FROM_IMU        ? times->imu_timeout
                      : bit & FROM_COMMANDS ? times->command_timeout
                                            : times->sensor_timeout;
    health->silences[source] = fresh & bit ? 0 : counted_on(health->silences[source]);
    health->ages[source] = used & bit ? 0 : counted_on(health->ages[source]);
    if (health->ages[source] > limit) health->lost |= (health->seen | FROM_IMU) & bit;
  }
}

#endif
