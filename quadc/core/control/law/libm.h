/* Stands in for <math.h> in a law that is written in plain float. Each C library rounds these in
 * its own way, so a flight on them would differ from one target to the next. Here `real` is float.
 */
#ifndef QC_LAW_LIBM_H
#define QC_LAW_LIBM_H

#include "../../math/bits.h"
#include "../../math/trigonometry.h"

#define M_PI QC_PI
#define NAN __builtin_nanf("")
#define INFINITY __builtin_inff()
#define isnan(x) __builtin_isnan(x)
#define isfinite(x) __builtin_isfinite(x)

// These are exact everywhere.
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define copysignf __builtin_copysignf

QC_FUNCTION float qc_fminf(float a, float b) { return b < a || isnan(a) ? b : a; }
QC_FUNCTION float qc_fmaxf(float a, float b) { return b > a || isnan(a) ? b : a; }
QC_FUNCTION float qc_truncf(float x) { return fabsf(x) < 0x1p23f ? (float)(int32_t)x : x; }
QC_FUNCTION float qc_floorf(float x) { return qc_truncf(x) - (qc_truncf(x) > x ? 1.0f : 0.0f); }
QC_FUNCTION float qc_ceilf(float x) { return -qc_floorf(-x); }
QC_FUNCTION float qc_roundf(float x) { return qc_truncf(x + copysignf(0x1.fffffep-2f, x)); }
QC_FUNCTION float qc_fmodf(float x, float y) { return x - qc_truncf(x / y) * y; }

// The first part of 2 pi has 8 bits, so its multiples are exact.
QC_FUNCTION qc_phasor qc_phasorf(float angle) {
  const float turns = qc_roundf(angle * (float)(0.5 / QC_PI));
  const float left = (angle - turns * 6.28125f) - turns * (float)(2 * QC_PI - 6.28125);
  return doubled(phasor_of(0.5f * left));
}

QC_FUNCTION float qc_sinf(float x) { return qc_phasorf(x).sine; }
QC_FUNCTION float qc_cosf(float x) { return qc_phasorf(x).cosine; }
QC_FUNCTION float qc_tanf(float x) { return qc_sinf(x) / qc_cosf(x); }
QC_FUNCTION float qc_atanf(float x) { return arc_tangent(clamp(x, -1e30f, 1e30f), 1); }
QC_FUNCTION float qc_asinf(float x) { return arc_tangent(x, sqrtf((1 - x) * (1 + x))); }
QC_FUNCTION float qc_acosf(float x) { return arc_tangent(sqrtf((1 - x) * (1 + x)), x); }

// e^x = 2^k e^r, with |r| <= ln 2 / 2
QC_FUNCTION float qc_expf(float x) {
  if (!(x > -87 && x < 88)) return x < 0 ? 0 : x * INFINITY;
  const float k = qc_roundf(x * 1.442695f), r = (x - k * 0.693359375f) + k * 2.1219444e-4f;
  float sum = 1;
  for (int n = 7; n > 0; n--) sum = 1 + (r / (float)n) * sum;
  return sum * float_of_bits((uint32_t)((int32_t)k + 127) << 23);
}

// ln x = k ln 2 + 2 artanh((m - 1) / (m + 1)), with m near 1
QC_FUNCTION float qc_logf(float x) {
  if (!(x >= FLT_MIN && x < 1e38f)) return x > 1 ? INFINITY : x >= 0 ? -INFINITY : NAN;
  const uint32_t exponent = bits_of_float(x * 1.4142135f) >> 23;
  const float m = x / float_of_bits(exponent << 23), t = (m - 1) / (m + 1);
  float sum = 0;
  for (int n = 9; n > 0; n -= 2) sum = 1 / (float)n + (t * t) * sum;
  return ((float)exponent - 127) * 0.6931472f + 2 * t * sum;
}

QC_FUNCTION float qc_tanhf(float x) { return 1 - 2 / (qc_expf(x + x) + 1); }

QC_FUNCTION float qc_powf(float x, float y) {
  if (!(fabsf(y) <= 16) || fabsf(y - qc_truncf(y)) > 0) return qc_expf(y * qc_logf(x));
  float product = 1;
  for (int n = (int)fabsf(y); n > 0; n--) product *= x;
  return y < 0 ? 1 / product : product;
}

#define fminf qc_fminf
#define fmaxf qc_fmaxf
#define truncf qc_truncf
#define floorf qc_floorf
#define ceilf qc_ceilf
#define roundf qc_roundf
#define fmodf qc_fmodf
#define sinf qc_sinf
#define cosf qc_cosf
#define tanf qc_tanf
#define atanf qc_atanf
#define asinf qc_asinf
#define acosf qc_acosf
#define expf qc_expf
#define logf qc_logf
#define tanhf qc_tanhf
#define powf qc_powf
#define atan2f arc_tangent

#endif
