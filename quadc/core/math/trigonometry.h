/* Sines and arc tangents by Taylor's series, to float64's accuracy. libm's differ by target. */
#ifndef QC_MATH_TRIGONOMETRY_H
#define QC_MATH_TRIGONOMETRY_H

#include "quaternion.h"

typedef struct {
  real cosine, sine;
} qc_phasor;

QC_INLINE qc_phasor doubled(qc_phasor half) {
  const real twice = half.sine + half.sine;
  const qc_phasor whole = {REAL(1) - twice * half.sine, twice * half.cosine};
  return whole;
}

/* Requires |angle| <= pi / 2. The series is summed for half of it, where it is short. */
QC_FUNCTION qc_phasor phasor_of(real angle) {
  const real half = REAL(0.5) * angle, s = half * half;
  real sine = REAL(1) - s * REAL(1.0 / 210), cosine = REAL(1) - s * REAL(1.0 / 240);
#define QC_TAYLOR_TERM(n)                                      \
  sine = REAL(1) - (s * REAL(1.0 / ((n) * ((n) - 1)))) * sine; \
  cosine = REAL(1) - (s * REAL(1.0 / ((n) * ((n) + 1)))) * cosine;
  QC_TAYLOR_TERM(13)
  QC_TAYLOR_TERM(11)
  QC_TAYLOR_TERM(9)
  QC_TAYLOR_TERM(7)
  QC_TAYLOR_TERM(5)
  QC_TAYLOR_TERM(3) const qc_phasor at_half = {REAL(1) - (s * REAL(0.5)) * cosine, half * sine};
  return doubled(at_half);
}

/* The angle of (x, y), in [-pi, pi]; 0 at the origin. */
QC_FUNCTION real arc_tangent(real y, real x) {
  const real low = at_most(real_abs(x), real_abs(y)), high = at_least(real_abs(y), real_abs(x));

  // Turn back by the nearest of 0, pi / 8 and pi / 4, which leaves a tangent under 0.2.
  const mask is_small = low <= REAL(0.1989) * high, is_large = low > REAL(0.6682) * high;
  const real slope =
      choose(is_small, REAL(0), choose(is_large, REAL(1), REAL(0.41421356237309505)));
  const real turned = choose(is_small, REAL(0), choose(is_large, REAL(QC_PI / 4), REAL(QC_PI / 8)));
  const real t = choose(high <= REAL(0), REAL(0), (low - slope * high) / (high + slope * low));
  const real s = t * t, f = s * s;
  const real even = quadratic(v3(quadratic(v3(REAL(1.0 / 21), REAL(1.0 / 17), REAL(1.0 / 13)), f),
                                 REAL(1.0 / 9), REAL(1.0 / 5)),
                              f);
  const real odd = quadratic(v3(quadratic(v3(REAL(1.0 / 19), REAL(1.0 / 15), REAL(1.0 / 11)), f),
                                REAL(1.0 / 7), REAL(1.0 / 3)),
                             f);
  const real eighth = turned + (t + t * (f * even - s * odd));

  const real quarter = choose(real_abs(y) > real_abs(x), REAL(QC_PI / 2) - eighth, eighth);
  const real half = choose(x < REAL(0), REAL(QC_PI) - quarter, quarter);
  return choose(y < REAL(0), -half, half);
}

// Requires |angle| <= 3 pi.
QC_INLINE real within_half_turn(real angle) {
  const real turn = choose(angle > REAL(0), REAL(2 * QC_PI), REAL(-2 * QC_PI));
  return choose(real_abs(angle) > REAL(QC_PI), angle - turn, angle);
}

/* Roll, pitch and yaw, for turns in the order yaw, pitch, roll. `q` may have any length.
 * Half sums and differences stay accurate at a pitch of 90 degrees (Bernardes and Viollet). */
QC_FUNCTION vec3 euler_angles(quat q) {
  const real a = q.w - q.y, b = q.z + q.x, c = q.w + q.y, d = q.z - q.x;
  const real half_sum = arc_tangent(b, a), half_difference = arc_tangent(d, c);
  const real rising = real_sqrt(c * c + d * d), falling = real_sqrt(a * a + b * b);
  return v3(within_half_turn(half_sum - half_difference),
            REAL(2) * arc_tangent(rising - falling, rising + falling),
            within_half_turn(half_sum + half_difference));
}

/* A turn about z. Requires |yaw| <= 3 pi. */
QC_FUNCTION quat quat_yawing(real yaw) {
  const qc_phasor half = phasor_of(REAL(0.5) * within_half_turn(yaw));
  const quat q = {half.cosine, REAL(0), REAL(0), half.sine};
  return q;
}

/* The turn about z that is left of `q` once its tilt is taken out. */
QC_FUNCTION real yaw_of(quat q) { return within_half_turn(REAL(2) * arc_tangent(q.z, q.w)); }

/* The inverse of `euler_angles`. Requires angles within half a turn. */
QC_FUNCTION quat quat_from_euler(vec3 angles) {
  const qc_phasor r = phasor_of(REAL(0.5) * angles.x), p = phasor_of(REAL(0.5) * angles.y),
                  y = phasor_of(REAL(0.5) * angles.z);
  const real cc = p.cosine * y.cosine, cs = p.cosine * y.sine;
  const real sc = p.sine * y.cosine, ss = p.sine * y.sine;
  const quat q = {r.cosine * cc + r.sine * ss, r.sine * cc - r.cosine * ss,
                  r.cosine * sc + r.sine * cs, r.cosine * cs - r.sine * sc};
  return q;
}

#endif
