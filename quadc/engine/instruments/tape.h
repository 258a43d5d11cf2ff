/* The tape: every operation that a kernel makes, in order. */
#ifndef QC_INSTRUMENTS_TAPE_H
#define QC_INSTRUMENTS_TAPE_H

#include "../engine.h"

// clang-format off

/* X(name, result), as an engine's `operate` works it out. compiler/operations.py has the rest of
 * what is known of each. The test vectors number them by this order. */
#define QC_TAPE_OPERATIONS(X)                                                          \
  X(add, to_pattern(a + b)) X(subtract, to_pattern(a - b))                             \
  X(multiply, to_pattern(a * b)) X(divide, to_pattern(a / b))                          \
  X(sqrt, to_pattern(real_sqrt(a))) X(negate, to_pattern(-a))                          \
  X(abs, to_pattern(real_abs(a))) X(less, (a < b) != 0) X(less_equal, (a <= b) != 0)   \
  X(equal, (a == b) != 0) X(is_finite, real_is_finite(a) != 0)                         \
  X(both, first && second) X(either, first || second) X(opposite, !first)              \
  X(select, first ? second : third)

// clang-format on

#define QC_TAPE_CODE(name, result) QC_TAPE_##name,
enum { QC_TAPE_OPERATIONS(QC_TAPE_CODE) QC_TAPE_LITERAL, QC_TAPE_INPUT, QC_TAPE_OUTPUT };

typedef struct {
  int operation;
  int operands[3];    // the places of earlier nodes
  const char *array;  // that an input or an output is the next entry of
  double literal;     // before rounding
} qc_node;

// What a tape depends on.
typedef struct {
  int rotors;
  unsigned effects;
  int is_tapered;  // REAL_IS_TAPERED, REAL_EPSILON and the range of the type that will run it
  double epsilon, largest;
} qc_tape_subject;

QC_EXTERN const char *const qc_tape_operations[];  // null after the last

/* Write the first `room` nodes of a function. Returns how many it has, or -1 for an unknown name.
 * Requires a shape with no world and no push. */
QC_EXTERN int qc_record(const char *function, const qc_tape_subject *subject, qc_node *nodes,
                        int room);

// A vehicle's parameters and then dt, each with a flag that makes it an input.
typedef struct {
  int rotors, is_compensated, has_rate_loop;
  const double *values;
  const unsigned char *varies;
} qc_preparation;

/* As `qc_record`, for how the constants follow from the parameters. */
QC_EXTERN int qc_record_preparation(const qc_preparation *, qc_node *nodes, int room);

// The core's own, which that needs for numbers that do not vary.
QC_EXTERN double qc_exponential(double x);
QC_EXTERN void qc_phasor_of(double angle, double *cosine, double *sine);

#endif
