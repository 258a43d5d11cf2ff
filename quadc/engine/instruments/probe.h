/* The probe: a number format that is chosen at run time, and what it saw. Each thread has its own.
 * `quadc/precision/formats.py` lays out the same words. */
#ifndef QC_INSTRUMENTS_PROBE_H
#define QC_INSTRUMENTS_PROBE_H

#include "../engine.h"

enum { QC_FLOATS, QC_POSITS, QC_FIXED_POINT };
enum { QC_PROBE_BINADES = 256, QC_PROBE_STATES = 32, QC_PROBE_EXPONENTS = 2048 };

typedef struct {
  // A float has `width` significant bits, from 2 to 25. A posit is posit<width, exponent_bits>.
  // Fixed point has `width` bits, of which `exponent_bits` come before the point, with the sign.
  int64_t family, width, exponent_bits;
  int64_t rounds_inputs;   // constants, literals, commands, readings and starts
  int64_t rounds_results;  // of operations
  int64_t is_stochastic, counts;
  uint64_t steps;
  // Of results: too large for a float; beyond the range of a posit, either way, or of fixed point;
  // rounded to 0.
  int64_t operations, overflows, saturations, underflows;
  int64_t binades[QC_PROBE_BINADES];  // by floor(log2 |result|) + QC_PROBE_BINADES / 2
  int64_t updates[QC_PROBE_STATES], stalls[QC_PROBE_STATES];
  // By a double's exponent: the bits that rounding drops, or 0 where it has more to do.
  uint64_t dropped[QC_PROBE_EXPONENTS];
} qc_probe;

/* This thread's probe engine works with `probe`, which must outlive that. Null rounds nothing.
 * Call it again after changing a setting. */
QC_EXTERN void qc_use_probe(qc_probe *probe);

#endif
