/* Numbers, vectors and matrices over `real`. The grouping of each sum fixes its rounding. */
#ifndef QC_MATH_ALGEBRA_H
#define QC_MATH_ALGEBRA_H

#ifndef LANES  // without SIMD, one vehicle is one lane
typedef real lane;
#define LANES 1
#define LANE_OF(value, index) (value)
#endif

typedef struct {
  real x, y, z;
} vec3;

typedef struct {
  vec3 x, y, z;  // rows
} mat3;

#ifndef REAL_GREATER  // a type may have an instruction for each
#define REAL_GREATER(a, b) choose(a > b, a, b)
#define REAL_LESSER(a, b) choose(a < b, a, b)
#endif

// Both return a NaN in `value` unchanged.
QC_INLINE real at_least(real value, real low) { return REAL_GREATER(low, value); }
QC_INLINE real at_most(real value, real high) { return REAL_LESSER(high, value); }

QC_INLINE real clamp(real value, real low, real high) {
  return at_most(at_least(value, low), high);
}

QC_INLINE mask mask_none(void) { return REAL(1) < REAL(0); }

// terms.x t^2 + terms.y t + terms.z
QC_INLINE real quadratic(vec3 terms, real t) { return (terms.x * t + terms.y) * t + terms.z; }

QC_INLINE vec3 v3(real x, real y, real z) {
  const vec3 v = {x, y, z};
  return v;
}

QC_INLINE vec3 v3_zero(void) { return v3(REAL(0), REAL(0), REAL(0)); }
QC_INLINE vec3 v3_upright(real z) { return v3(REAL(0), REAL(0), z); }
QC_INLINE vec3 v3_load(const real *from) { return v3(from[0], from[1], from[2]); }

QC_INLINE void v3_store(real *to, vec3 v) {
  to[0] = v.x;
  to[1] = v.y;
  to[2] = v.z;
}

QC_INLINE vec3 v3_add(vec3 a, vec3 b) { return v3(a.x + b.x, a.y + b.y, a.z + b.z); }
QC_INLINE vec3 v3_sub(vec3 a, vec3 b) { return v3(a.x - b.x, a.y - b.y, a.z - b.z); }
QC_INLINE vec3 v3_mul(vec3 a, vec3 b) { return v3(a.x * b.x, a.y * b.y, a.z * b.z); }
QC_INLINE vec3 v3_scale(vec3 a, real k) { return v3(a.x * k, a.y * k, a.z * k); }
QC_INLINE vec3 v3_level(vec3 a) { return v3(a.x, a.y, REAL(0)); }
QC_INLINE vec3 v3_abs(vec3 a) { return v3(real_abs(a.x), real_abs(a.y), real_abs(a.z)); }
QC_INLINE real v3_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// In fixed point the square of a long vector saturates, and that of a short one has few bits.
QC_INLINE real v3_length(vec3 a) {
#ifdef REAL_IS_FIXED
  if (REAL_IS_FIXED) {
    const real size = real_abs(a.x) + real_abs(a.y) + real_abs(a.z);
    const real up = REAL(64), down = REAL(1.0 / 64);
    if (size > REAL(32) || size < REAL(0.25)) {
      const vec3 scaled = v3_scale(a, size > REAL(32) ? down : up);
      return real_sqrt(v3_dot(scaled, scaled)) * (size > REAL(32) ? up : down);
    }
  }
#endif
  return real_sqrt(v3_dot(a, a));
}

// `a`, shortened if it is longer than `limit`.
QC_INLINE vec3 v3_within(vec3 a, real limit) {
  const real length = v3_length(a);
  return v3_scale(a, choose(length > limit, limit / length, REAL(1)));
}

QC_INLINE vec3 v3_cross(vec3 a, vec3 b) {
  return v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

// a + k b
QC_INLINE vec3 v3_add_scaled(vec3 a, vec3 b, real k) { return v3_add(a, v3_scale(b, k)); }

// `share` of the way from a to b
QC_INLINE vec3 v3_toward(vec3 a, vec3 b, real share) {
  return v3_add_scaled(a, v3_sub(b, a), share);
}

QC_INLINE vec3 v3_choose(mask condition, vec3 yes, vec3 no) {
  return v3(choose(condition, yes.x, no.x), choose(condition, yes.y, no.y),
            choose(condition, yes.z, no.z));
}

QC_INLINE vec3 m3_diagonal(mat3 m) { return v3(m.x.x, m.y.y, m.z.z); }
QC_INLINE vec3 m3_column_z(mat3 m) { return v3(m.x.z, m.y.z, m.z.z); }

QC_INLINE mat3 m3_of_column_z(vec3 z) {
  const mat3 m = {v3_upright(z.x), v3_upright(z.y), v3_upright(z.z)};
  return m;
}

// M v
QC_INLINE vec3 m3_apply(mat3 m, vec3 v) {
  return v3(v3_dot(m.x, v), v3_dot(m.y, v), v3_dot(m.z, v));
}

// M^T v
QC_INLINE vec3 m3_apply_transposed(mat3 m, vec3 v) {
  return v3_add(v3_add(v3_scale(m.x, v.x), v3_scale(m.y, v.y)), v3_scale(m.z, v.z));
}

#endif
