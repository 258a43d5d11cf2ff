/* Counter-based noise: a number depends only on its seed, stream, channel and counter. */
#ifndef QC_MATH_NOISE_H
#define QC_MATH_NOISE_H

#include "compiler.h"

typedef unsigned long long qc_u64;

// SplitMix64's output function (Steele, Lea and Flood, with Stafford's constants).
QC_INLINE qc_u64 scramble(qc_u64 bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
  return bits ^ (bits >> 31);
}

QC_INLINE qc_u64 derive_key(qc_u64 key, qc_u64 part) {
  return scramble(key + (part + 1) * 0x9E3779B97F4A7C15u);
}

// Mean 0 and variance 1, as the sum of four uniform numbers. It ends at 3.5, so it is Gaussian only
// after a filter has summed many.
QC_INLINE float unit_noise(qc_u64 key) {
  const qc_u64 pairs = (key & 0x0000FFFF0000FFFFu) + (key >> 16 & 0x0000FFFF0000FFFFu);
  const long sum = (long)((pairs + (pairs >> 32)) & 0xFFFFFu);
  return (float)(sum - 2 * 65535L) * 2.6428997e-5f;
}

#endif
