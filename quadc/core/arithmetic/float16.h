/* float16: IEEE binary16, with subnormals, rounded to nearest with ties to even. */
#ifndef QC_ARITHMETIC_FLOAT16_H
#define QC_ARITHMETIC_FLOAT16_H

#include "../math/bits.h"

typedef uint16_t float16;

#define FLOAT16_EPSILON (1.0 / 1024)
#define FLOAT16_SIGN 0x8000u
#define HALF_INFINITY 0x7C00u
#define HALF_NAN 0x7E00u
#define FLOAT16_LEAST_NORMAL 0x0400u
#define FLOAT16_REBIAS ((127u - 15u) << 23)

// The processor's own conversions.
#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP) && defined(__ARM_FEATURE_FMA)
#define FLOAT16_WIDEN "vcvtb.f32.f16 %0, %1"
#define FLOAT16_NARROW "vcvtb.f16.f32 %0, %1"
#define FLOAT16_REGISTER "t"
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_FP)
#define FLOAT16_WIDEN "fcvt %s0, %h1"
#define FLOAT16_NARROW "fcvt %h0, %s1"
#define FLOAT16_REGISTER "w"
#elif defined(__GNUC__) && defined(__F16C__)
#define FLOAT16_WIDEN "vcvtph2ps %1, %0"
#define FLOAT16_NARROW "vcvtps2ph $0, %1, %0"
#define FLOAT16_REGISTER "x"
#endif

// What such a register can hold. With 16 bits, GCC leaves a result there for the next operation.
#if defined(__arm__) && !defined(__clang__)
typedef uint16_t float16_held;
#else
typedef uint32_t float16_held;
#endif

#ifdef FLOAT16_REGISTER
QC_INLINE float float16_to_float(float16 a) {
  float value;
  __asm__(FLOAT16_WIDEN : "=" FLOAT16_REGISTER(value) : FLOAT16_REGISTER((float16_held)a));
  return value;
}

QC_INLINE float16 float16_round_in_hardware(uint32_t bits) {
  float16_held held;
  __asm__(FLOAT16_NARROW : "=" FLOAT16_REGISTER(held) : FLOAT16_REGISTER(float_of_bits(bits)));
  return (float16)held;
}
#else
QC_INLINE float float16_to_float(float16 a) {
  const uint32_t size = a & ~FLOAT16_SIGN;
  const uint32_t bits = size < FLOAT16_LEAST_NORMAL ? bits_of_float((float)size * 0x1p-24f)
                        : size < HALF_INFINITY      ? (size << 13) + FLOAT16_REBIAS
                                                    : size << 13 | 0x7F800000u;
  return float_of_bits(bits | (a & FLOAT16_SIGN) << 16);
}
#endif

// Floats near 0.5 are as far apart as the subnormals, so adding 0.5 rounds to one of those.
QC_CONSTEXPR float16 float16_round(uint32_t bits) {
#ifdef FLOAT16_REGISTER
  if (!__builtin_constant_p(bits)) return float16_round_in_hardware(bits);
#endif
  const uint32_t sign = bits >> 16 & FLOAT16_SIGN, size = bits & 0x7FFFFFFFu;
  if (size < bits_of_float(0x1p-14f)) {
    return (float16)(sign | (bits_of_float(float_of_bits(size) + 0.5f) - bits_of_float(0.5f)));
  }
  if (size >= bits_of_float(65536.0f)) {
    return (float16)(size > 0x7F800000u ? HALF_NAN : sign | HALF_INFINITY);
  }
  return (float16)(sign | (size - FLOAT16_REBIAS + 0xFFFu + (size >> 13 & 1u)) >> 13);
}

#define HALF(name) float16_##name
#ifdef FLOAT16_REGISTER
#define HALF_OPERATION QC_INLINE
#define HALF_RESULT \
  float16_round_in_hardware  // with no case for constants, it compiles twice as fast
#else
#define HALF_OPERATION QC_OUT_OF_LINE
#define HALF_RESULT float16_round
#endif
#include "binary32.h"

#endif
