/* The bit patterns of floats and doubles. */
#ifndef QC_MATH_BITS_H
#define QC_MATH_BITS_H

#include <stdint.h>

#include "compiler.h"

#ifdef QC_HAS_CONSTEXPR
#define QC_REINTERPRET(name, to, from) \
  QC_CONSTEXPR to name(from given) { return __builtin_bit_cast(to, given); }
#else
#define QC_REINTERPRET(name, to, from)            \
  QC_INLINE to name(from given) {                 \
    to same;                                      \
    __builtin_memcpy(&same, &given, sizeof same); \
    return same;                                  \
  }
#endif
QC_REINTERPRET(bits_of_float, uint32_t, float)
QC_REINTERPRET(float_of_bits, float, uint32_t)
QC_REINTERPRET(bits_of, uint64_t, double)
QC_REINTERPRET(double_of, double, uint64_t)

// For a normal x, 2^scale_of(x) <= |x| < 2^(scale_of(x) + 1).
QC_CONSTEXPR int64_t scale_of(double x) { return (int64_t)(bits_of(x) >> 52 & 0x7FF) - 1023; }
QC_INLINE double power_of_two(int64_t scale) { return double_of((uint64_t)(scale + 1023) << 52); }

#endif
