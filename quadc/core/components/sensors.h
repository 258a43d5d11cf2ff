/* The sensors. Each works out its truth from the vehicle's signals, and conditions it.
 * `state` is the place of the state vector, `center` that of the centre of mass, and `mount`
 * is measured from the body origin. */
#ifndef QC_COMPONENTS_SENSORS_H
#define QC_COMPONENTS_SENSORS_H

#include "../world/ray.h"
#include "conditioner.h"

// clang-format off
#define QC_IMU_FIELDS(X)                                                                   \
  X(PLACE, state) X(PLACE, specific_force) X(PLACE, angular_acceleration) X(PLACE, center) \
  X(VECTOR, mount) X(COUNT, is_offset) X(PLACE, euler)                                     \
  X(CONDITIONER, gyro) X(CONDITIONER, accel) X(CONDITIONER, attitude)

// `seen` and `rate_seen` carry whether anything was in reach, through each output's delay.
#define QC_RANGEFINDER_FIELDS(X)                                                           \
  X(PLACE, state) X(PLACE, center) X(VECTOR, mount) X(COUNT, is_offset) X(VECTOR, axis)    \
  X(NUMBER, reach) X(NUMBER, ground_z) X(PLACE, boxes) X(COUNT, box_count) X(PLACE, box_tree)               \
  X(CONDITIONER, range) X(CONDITIONER, rate) X(CONDITIONER, seen) X(CONDITIONER, rate_seen)

#define QC_JOINT_FIELDS(X) X(PLACE, angle) X(PLACE, rate)

// It reads the rotors, unless `joints` is the place of a joint for each output.
#define QC_ENCODER_FIELDS(X)                                                               \
  X(PLACE, state) X(PLACE, joints) X(NUMBER, counts) X(PLACE, turned) X(PLACE, speeds)     \
  X(CONDITIONER, angle) X(CONDITIONER, speed)

#define QC_LOAD_CELL_FIELDS(X)                                                             \
  X(PLACE, load) X(PLACE, center) X(VECTOR, mount) X(COUNT, is_offset) X(VECTOR, tare)     \
  X(VECTOR, tare_torque) X(CONDITIONER, force) X(CONDITIONER, torque)

#define QC_BAROMETER_FIELDS(X)                                                             \
  X(PLACE, state) X(NUMBER, elevation) X(PLACE, height) X(CONDITIONER, pressure)

#define QC_MAGNETOMETER_FIELDS(X) X(PLACE, state) X(VECTOR, earth) X(CONDITIONER, field)

#define QC_GPS_FIELDS(X)                                                                   \
  X(PLACE, state) X(VECTOR, origin) X(PLACE, geodetic)                                     \
  X(CONDITIONER, position) X(CONDITIONER, velocity)

#define QC_MOCAP_FIELDS(X)                                                                 \
  X(PLACE, state) X(PLACE, euler) X(CONDITIONER, position) X(CONDITIONER, attitude)

#define QC_BATTERY_MONITOR_FIELDS(X)                                                       \
  X(PLACE, volts) X(PLACE, share) X(CONDITIONER, voltage) X(CONDITIONER, charge)
// clang-format on

QC_RECORD(imu, QC_IMU_FIELDS);
QC_RECORD(rangefinder, QC_RANGEFINDER_FIELDS);
QC_RECORD(joint, QC_JOINT_FIELDS);
QC_RECORD(encoder, QC_ENCODER_FIELDS);
QC_RECORD(load_cell, QC_LOAD_CELL_FIELDS);
QC_RECORD(barometer, QC_BAROMETER_FIELDS);
QC_RECORD(magnetometer, QC_MAGNETOMETER_FIELDS);
QC_RECORD(gps, QC_GPS_FIELDS);
QC_RECORD(mocap, QC_MOCAP_FIELDS);
QC_RECORD(battery_monitor, QC_BATTERY_MONITOR_FIELDS);

// From the centre of mass, which can move in flight, to a sensor that is not at it.
#define QC_ARM_OF(sensor, now)                                                              \
  ((sensor)->is_offset ? v3_sub((sensor)->mount, v3_load((now)->memory + (sensor)->center)) \
                       : v3_zero())

// The lag acts on the quaternion, and the errors on its Euler angles.
QC_INLINE void sense_attitude(qc_conditioner *c, const qc_moment *now, const double *attitude,
                              double *euler) {
  feed(c, now, attitude, 4);
  if (!now->is_due) return;
  double lagged[4];
  recall(c, now, lagged, 4);
  v3_store(euler, euler_angles(quat_load(lagged)));
  degrade(c, now, euler, 3);
  for (int i = 0; i < 3; i++) euler[i] = wrapped(euler[i]);
  const quat q = quat_from_euler(v3_load(euler));
  const double agreement = q.w * lagged[0] + q.x * lagged[1] + q.y * lagged[2] + q.z * lagged[3];
  quat_store(now->memory + c->output, quat_scale(q, agreement < 0 ? -1 : 1));
}

// f = f_center + W' x r + W x (W x r)
QC_FUNCTION void run_imu(qc_imu *imu, const qc_moment *now) {
  const double *x = now->memory + imu->state;
  const vec3 rates = v3_load(x + BODY_RATES);
  vec3 force = v3_load(now->memory + imu->specific_force);
  if (imu->is_offset) {
    const vec3 arm = QC_ARM_OF(imu, now);
    const vec3 tangential = v3_cross(v3_load(now->memory + imu->angular_acceleration), arm);
    force = v3_add(force, v3_add(tangential, v3_cross(rates, v3_cross(rates, arm))));
  }
  condition_vector(&imu->gyro, now, rates);
  condition_vector(&imu->accel, now, force);
  sense_attitude(&imu->attitude, now, x + ATTITUDE, now->memory + imu->euler);
}

// The point that is hit stays in its plane: n . (v + W x (r + d a) + d' a) = 0.
QC_FUNCTION void run_rangefinder(qc_rangefinder *finder, const qc_moment *now) {
  const double *x = now->memory + finder->state;
  const mat3 rotation = quat_matrix(quat_load(x + ATTITUDE));
  const vec3 arm = QC_ARM_OF(finder, now), direction = m3_apply(rotation, finder->axis);
  const vec3 origin = v3_add(v3_load(x + POSITION), m3_apply(rotation, arm));
  const qc_hit nothing = {finder->reach, v3_zero()};
  qc_hit hit = cast_at_ground(finder->ground_z, origin, direction, nothing);
  qc_nearby near;
  BOXES_ON_RAY(finder, now->memory, origin, direction, hit.distance, &near);
  for (int k = 0; k < near.count; k++) {
    const qc_box *box = (const qc_box *)(now->memory + finder->boxes) + nearby_number(&near, k);
    hit = cast_at_box(box, origin, direction, hit);
  }

  const double facing = v3_dot(hit.normal, direction);
  const vec3 tip = v3_add(arm, v3_scale(finder->axis, hit.distance));
  const vec3 swing = m3_apply(rotation, v3_cross(v3_load(x + BODY_RATES), tip));
  const double closing = v3_dot(hit.normal, v3_add(v3_load(x + VELOCITY), swing));
  condition_number(&finder->range, now, hit.distance);
  condition_number(&finder->rate, now, facing < 0 ? -closing / facing : 0);
  condition_number(&finder->seen, now, facing < 0);
  condition_number(&finder->rate_seen, now, facing < 0);
  if (now->memory[finder->rate_seen.output] < 1) now->memory[finder->rate.output] = 0;
  if (now->memory[finder->seen.output] < 1) {
    now->memory[finder->range.output] = finder->reach;
    now->memory[finder->seen.output] = 0;
  }
}

// A rotor's angle is its speed's integral, by the trapezoidal rule. Each is counted within a turn.
QC_FUNCTION void run_encoder(qc_encoder *encoder, const qc_moment *now) {
  double *turned = now->memory + encoder->turned, *speeds = now->memory + encoder->speeds;
  const qc_i64 size = encoder->angle.size;
  for (qc_i64 i = 0; i < size; i++) {
    if (encoder->joints) {
      const qc_joint *joint = (const qc_joint *)(now->memory + encoder->joints) + i;
      turned[i] = now->memory[joint->angle] * encoder->counts / (2 * QC_PI);
      speeds[i] = now->memory[joint->rate];
    } else {
      const double speed = now->memory[encoder->state + ROTOR_SPEEDS + i];
      if (now->step > 0) turned[i] += (speeds[i] + speed) * now->dt * encoder->counts / (4 * QC_PI);
      speeds[i] = speed;
    }
  }
  condition(&encoder->angle, now, turned, size);
  condition(&encoder->speed, now, speeds, size);
  for (qc_i64 i = 0; now->is_due && i < size; i++) {
    double *angle = now->memory + encoder->angle.output + i;
    const double count = whole_below(*angle);
    *angle = count - encoder->counts * whole_below(count / encoder->counts);
  }
}

// `load` is the force, then the torque about the centre of mass.
QC_FUNCTION void run_load_cell(qc_load_cell *cell, const qc_moment *now) {
  const vec3 force = v3_load(now->memory + cell->load), arm = QC_ARM_OF(cell, now);
  const vec3 torque = v3_sub(v3_load(now->memory + cell->load + 3), v3_cross(arm, force));
  if (now->step == 0) cell->tare_torque = v3_cross(cell->tare, arm);
  condition_vector(&cell->force, now, v3_sub(force, cell->tare));
  condition_vector(&cell->torque, now, v3_sub(torque, cell->tare_torque));
}

// The standard atmosphere's lowest layer: p = p_0 (1 - h / 44330.77)^5.25588
#define QC_SEA_LEVEL_PRESSURE 101325
#define QC_ATMOSPHERE_TOP 44330.77
#define QC_PRESSURE_EXPONENT 5.25588

QC_FUNCTION double pressure_at(double altitude) {
  const double share = clamp(1 - altitude / QC_ATMOSPHERE_TOP, 1e-3, 2);
  return QC_SEA_LEVEL_PRESSURE * raised(share, QC_PRESSURE_EXPONENT);
}

QC_FUNCTION double altitude_at(double pressure) {
  const double share = at_least(pressure / QC_SEA_LEVEL_PRESSURE, 1e-16);
  return QC_ATMOSPHERE_TOP * (1 - raised(share, 1 / QC_PRESSURE_EXPONENT));
}

QC_FUNCTION void run_barometer(qc_barometer *barometer, const qc_moment *now) {
  const double altitude = now->memory[barometer->state + HEIGHT] + barometer->elevation;
  condition_number(&barometer->pressure, now, pressure_at(altitude));
  if (!now->is_due) return;
  now->memory[barometer->height] =
      altitude_at(now->memory[barometer->pressure.output]) - barometer->elevation;
}

QC_FUNCTION void run_magnetometer(qc_magnetometer *compass, const qc_moment *now) {
  const mat3 rotation = quat_matrix(quat_load(now->memory + compass->state + ATTITUDE));
  condition_vector(&compass->field, now, m3_apply_transposed(rotation, compass->earth));
}

// Degrees and metres, on a flat map with WGS 84's radii of curvature at the origin.
QC_FUNCTION vec3 geodetic_of(vec3 origin, vec3 position) {
  const double equator = 6378137, eccentricity_squared = 6.69437999014e-3, degree = QC_PI / 180;
  const qc_phasor latitude = phasor_of(origin.x * degree);
  const double flattened = 1 - eccentricity_squared * latitude.sine * latitude.sine;
  const double across = equator / real_sqrt(flattened);
  const double along = across * (1 - eccentricity_squared) / flattened;
  const double longitude = origin.y * degree + position.x / ((across + origin.z) * latitude.cosine);
  return v3(origin.x + position.y / (along + origin.z) / degree, wrapped(longitude) / degree,
            origin.z + position.z);
}

QC_FUNCTION void run_gps(qc_gps *gps, const qc_moment *now) {
  condition_vector(&gps->position, now, v3_load(now->memory + gps->state + POSITION));
  condition_vector(&gps->velocity, now, v3_load(now->memory + gps->state + VELOCITY));
  if (!now->is_due) return;
  const vec3 fix = v3_load(now->memory + gps->position.output);
  v3_store(now->memory + gps->geodetic, geodetic_of(gps->origin, fix));
}

QC_FUNCTION void run_mocap(qc_mocap *mocap, const qc_moment *now) {
  const double *x = now->memory + mocap->state;
  condition_vector(&mocap->position, now, v3_load(x + POSITION));
  sense_attitude(&mocap->attitude, now, x + ATTITUDE, now->memory + mocap->euler);
}

QC_FUNCTION void run_battery_monitor(qc_battery_monitor *monitor, const qc_moment *now) {
  condition_number(&monitor->voltage, now, now->memory[monitor->volts]);
  condition_number(&monitor->charge, now, now->memory[monitor->share]);
}

#endif
