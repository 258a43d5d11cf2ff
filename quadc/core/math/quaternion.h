/* Hamilton quaternions (w, x, y, z) that turn body vectors into world vectors. */
#ifndef QC_MATH_QUATERNION_H
#define QC_MATH_QUATERNION_H

#include "algebra.h"

typedef struct {
  real w, x, y, z;
} quat;

QC_INLINE quat quat_load(const real *from) {
  const quat q = {from[0], from[1], from[2], from[3]};
  return q;
}

QC_INLINE void quat_store(real *to, quat q) {
  to[0] = q.w;
  to[1] = q.x;
  to[2] = q.y;
  to[3] = q.z;
}

QC_INLINE quat quat_scale(quat q, real k) {
  const quat scaled = {q.w * k, q.x * k, q.y * k, q.z * k};
  return scaled;
}

QC_INLINE real quat_squared_norm(quat q) {
  return (q.w * q.w + q.x * q.x) + (q.y * q.y + q.z * q.z);
}

// 1 / |q|, written so that an overflowed norm gives NaN and not 0.
QC_INLINE real quat_inverse_norm(quat q) {
  const real squared = quat_squared_norm(q);
  return real_sqrt(squared) / squared;
}

// q with a norm that the type can square accurately. Any q near unit length is unchanged.
QC_INLINE quat quat_within_range(quat q) {
#ifdef REAL_IS_TAPERED
  if (!(REAL_IS_TAPERED)) return q;  // the probe knows only at run time
  const real largest =
      at_least(at_least(real_abs(q.w), real_abs(q.x)), at_least(real_abs(q.y), real_abs(q.z)));
  const real divisor = choose((largest > REAL(1.5)) | (largest < REAL(0.375)), largest, REAL(1));
  const quat reduced = {q.w / divisor, q.x / divisor, q.y / divisor, q.z / divisor};
  return reduced;
#else
  return q;
#endif
}

QC_FUNCTION quat quat_unit(quat q) { return quat_scale(q, quat_inverse_norm(q)); }

QC_INLINE quat quat_conjugate(quat q) {
  const quat conjugate = {q.w, -q.x, -q.y, -q.z};
  return conjugate;
}

QC_FUNCTION quat quat_product(quat a, quat b) {
  const quat product = {a.w * b.w - (a.x * b.x + a.y * b.y + a.z * b.z),
                        (a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
                        (a.w * b.y + a.y * b.w) + (a.z * b.x - a.x * b.z),
                        (a.w * b.z + a.z * b.w) + (a.x * b.y - a.y * b.x)};
  return product;
}

// The small turn e, in the body frame, for which q = from (1, e / 2).
QC_FUNCTION vec3 attitude_error(quat from, quat q) {
  const quat turn = quat_product(quat_conjugate(from), q);
  return v3(turn.x + turn.x, turn.y + turn.y, turn.z + turn.z);
}

QC_FUNCTION quat quat_with_error(quat from, vec3 error) {
  const vec3 half = v3_scale(error, REAL(0.5));
  const quat turn = {REAL(1), half.x, half.y, half.z};
  return quat_product(from, turn);
}

// The shortest turn from z to the unit vector `up`. From z to -z it is about x.
QC_FUNCTION quat quat_tilting_to(vec3 up) {
  const real w = REAL(1) + up.z;
  const mask is_opposite = (up.z < REAL(0)) & (real_abs(up.x) + real_abs(up.y) < REAL(0.001));
  const quat q = {w, choose(is_opposite, REAL(1), -up.y), up.x, REAL(0)};
  return quat_unit(q);
}

// q' = q (0, W) / 2
QC_INLINE quat quat_rate(quat q, vec3 body_rates) {
  const vec3 h = v3_scale(body_rates, REAL(0.5));
  const quat rate = {-(q.x * h.x + q.y * h.y + q.z * h.z), q.w * h.x + (q.y * h.z - q.z * h.y),
                     q.w * h.y + (q.z * h.x - q.x * h.z), q.w * h.z + (q.x * h.y - q.y * h.x)};
  return rate;
}

// The rotation matrix of a unit quaternion.
QC_INLINE mat3 quat_matrix(quat q) {
  const real x2 = q.x + q.x, y2 = q.y + q.y, z2 = q.z + q.z;
  const real xx = q.x * x2, yy = q.y * y2, zz = q.z * z2;
  const real xy = q.x * y2, xz = q.z * x2, yz = q.z * y2;
  const real wx = q.w * x2, wy = q.w * y2, wz = q.w * z2;
  const mat3 rotation = {{REAL(1) - (yy + zz), xy - wz, xz + wy},
                         {xy + wz, REAL(1) - (xx + zz), yz - wx},
                         {xz - wy, yz + wx, REAL(1) - (xx + yy)}};
  return rotation;
}

// The last column of `quat_matrix`, bit for bit: where body z points.
QC_INLINE vec3 quat_z_axis(quat q) {
  const real x2 = q.x + q.x, y2 = q.y + q.y;
  return v3(q.z * x2 + q.w * y2, q.z * y2 - q.w * x2, REAL(1) - (q.x * x2 + q.y * y2));
}

#endif
