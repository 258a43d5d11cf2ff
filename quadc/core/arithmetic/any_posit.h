/* The bit patterns of posit<n,es>, for n up to 32.
 *
 * After the sign come a run of equal bits (the regime k), its end bit, es exponent bits e and the
 * fraction f: the value is 2^(k 2^es + e) (1 + f). A negative number is the two's complement. */
#ifndef QC_ARITHMETIC_ANY_POSIT_H
#define QC_ARITHMETIC_ANY_POSIT_H

#include "../math/bits.h"

#define POSIT_TOP_BIT ((uint64_t)1 << 63)

typedef struct {
  int n, es;
} posit_layout;

// A magnitude, 2^scale * significand / 2^63. The top bit is set; the lowest may mean "and more".
typedef struct {
  int32_t scale;
  uint64_t significand;
} posit_parts;

QC_CONSTEXPR int32_t posit_max_scale(posit_layout layout) { return (layout.n - 2) << layout.es; }

// The regime with its end bit.
QC_CONSTEXPR int32_t posit_regime_length(int32_t regime) {
  return regime < 0 ? 1 - regime : regime + 2;
}

// Requires a positive pattern.
QC_INLINE posit_parts posit_decode(posit_layout layout, uint32_t magnitude) {
  const uint64_t bits = (uint64_t)magnitude << (65 - layout.n);
  const uint64_t ones = 0u - (bits >> 63);
  const int32_t run = __builtin_clzll(bits ^ ones), regime = ones ? run - 1 : -run;
  const uint64_t tail = bits << (run + 1) >> 1;
  const posit_parts parts = {regime * (1 << layout.es) + (int32_t)(tail >> (63 - layout.es)),
                             tail << layout.es | POSIT_TOP_BIT};
  return parts;
}

/* The nearest positive pattern, with ties to even. */
QC_CONSTEXPR uint32_t posit_encode(posit_layout layout, posit_parts parts) {
  if (parts.scale >= posit_max_scale(layout)) return 0xFFFFFFFFu >> (33 - layout.n);
  if (parts.scale < -posit_max_scale(layout)) return 1;
  const int32_t regime = parts.scale >> layout.es, length = posit_regime_length(regime);
  const uint64_t head = regime < 0 ? POSIT_TOP_BIT >> -regime : ~(uint64_t)0 << (63 - regime);
  const uint64_t exponent = (uint64_t)parts.scale << (63 - layout.es) << 1;
  const uint64_t fraction = parts.significand << 1;
  const uint64_t bits = head | (exponent | fraction >> layout.es) >> length;

  const uint32_t kept = (uint32_t)(bits >> (65 - layout.n));
  const uint64_t dropped = bits << (layout.n - 1) | (fraction << (64 - layout.es - length) != 0);
  return kept + ((dropped | (kept & 1u)) > POSIT_TOP_BIT);
}

// Requires a finite x other than 0. A subnormal is far below any posit, and stays so.
QC_CONSTEXPR posit_parts posit_parts_of(double x) {
  const posit_parts parts = {(int32_t)scale_of(x), bits_of(x) << 11 | POSIT_TOP_BIT};
  return parts;
}

QC_INLINE double posit_parts_to_double(posit_parts parts) {
  return double_of((uint64_t)(parts.scale + 1023) << 52 | parts.significand << 1 >> 12);
}

#endif
