/* A multilayer perceptron's layers. `quadc/control/laws/policy.py` lays out their numbers. */
#ifndef QC_LAWS_NETWORK_H
#define QC_LAWS_NETWORK_H

#include "../math/tanh.h"

enum { NONE, RELU, LEAKY_RELU, TANH, SIGMOID, ELU, CLIP };
enum { WIDE = 16, NARROW = 4 };  // outputs that are summed at once

#if defined(QC_UNROLLS) && !defined(REAL_IS_SOFTWARE)
#define EACH_OF(k, count) _Pragma("GCC unroll 16") for (int k = 0; k < count; k++)
#else
#define EACH_OF(k, count) for (int k = 0; k < count; k++)
#endif

#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP) && defined(REAL_IS_BINARY32)
// A Cortex-M4F loads eight with one instruction, in half the cycles. GCC does not find that.
#define LOADS_EIGHT
QC_INLINE const real *add_eight(const real *weights, real x, real *sums) {
  register float a __asm__("s8"), b __asm__("s9"), c __asm__("s10"), d __asm__("s11");
  register float e __asm__("s12"), f __asm__("s13"), g __asm__("s14"), h __asm__("s15");
  __asm__("vldmia %8!, {s8-s15}"
          : "=t"(a), "=t"(b), "=t"(c), "=t"(d), "=t"(e), "=t"(f), "=t"(g), "=t"(h), "+r"(weights)
          : "m"(*(const float (*)[8])weights));
  const float loaded[8] = {a, b, c, d, e, f, g, h};
  EACH_OF(k, 8) sums[k] = sums[k] + loaded[k] * x;
  return weights;
}
#endif

/* sums += weights x, and returns the weights that follow. */
QC_INLINE const real *add_products(int count, const real *weights, real x, real *sums) {
#ifdef LOADS_EIGHT
  if (count == 16) return add_eight(add_eight(weights, x, sums), x, sums + 8);
#endif
  EACH_OF(k, count) sums[k] = sums[k] + weights[k] * x;
  return weights + count;
}

// `numbers` has these outputs' biases, and then their weights for each input in turn.
QC_INLINE const real *sum_block(int count, const real *numbers, const real *in, int inputs,
                                real *out) {
  real sums[WIDE];
  EACH_OF(k, count) sums[k] = numbers[k];
  numbers += count;
  for (int j = 0; j < inputs; j++) numbers = add_products(count, numbers, in[j], sums);
  EACH_OF(k, count) out[k] = sums[k];
  return numbers;
}

/* `out` needs room up to a multiple of NARROW. Returns the numbers that follow. */
QC_OUT_OF_LINE const real *dense(const real *numbers, const real *in, int inputs, real *out,
                                 int outputs) {
  int done = 0;
  for (; done + WIDE <= outputs; done += WIDE)
    numbers = sum_block(WIDE, numbers, in, inputs, out + done);
  for (; done < outputs; done += NARROW)
    numbers = sum_block(NARROW, numbers, in, inputs, out + done);
  return numbers;
}

// With t = tanh(x / 2):  1 / (1 + e^-x) = (1 + t) / 2,  and  e^x - 1 = 2 t / (1 - t).
QC_INLINE real activated(int kind, real a, real b, real x) {
  if (kind == RELU) return at_least(x, REAL(0));
  if (kind == LEAKY_RELU) return x < REAL(0) ? a * x : x;
  if (kind == CLIP) return clamp(x, a, b);
  if (kind == TANH) return real_tanh(x);
  if (kind == NONE || (kind == ELU && x >= REAL(0))) return x;
  const real t = real_tanh(REAL(0.5) * x);
  return kind == SIGMOID ? REAL(0.5) + REAL(0.5) * t : a * (t + t) / (REAL(1) - t);
}

/* A layer's numbers end with its activation's two. */
QC_INLINE const real *layer(const real *numbers, const real *in, int inputs, real *out, int outputs,
                            int kind) {
  numbers = dense(numbers, in, inputs, out, outputs);
  const real a = numbers[0], b = numbers[1];
  for (int k = 0; kind != NONE && k < outputs; k++) out[k] = activated(kind, a, b, out[k]);
  return numbers + 2;
}

#endif
