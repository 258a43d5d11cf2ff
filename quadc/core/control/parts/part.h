/* In a mixed stack the estimator and the rate loop each have a number type of their own, and the
 * rest has the law's. Each part is compiled by itself. Nothing here depends on a type. */
#ifndef QC_PARTS_PART_H
#define QC_PARTS_PART_H

// `constants`, `extras` and `gains` are in its type. `memory` starts as zeros.
typedef struct qc_part {
  void (*run)(const struct qc_part *, void *call);
  int rotors;
  const void *constants, *extras, *gains;
  void *memory;
} qc_part;

// Numbers cross as floats. Readings and throttles never pass through the law's type.
typedef struct {
  qc_part estimator, rate_loop;
  const float *inputs;  // QC_STACK_INPUTS
  float *outputs;       // QC_STACK_OUTPUTS, and then the throttles
} qc_parts;

// What the rate loop is told beside numbers. `kind` is that of a law's command.
typedef struct {
  int kind, may_lift, clears_integral, starts_afresh;
  int weak_rotor;  // or -1
} qc_drive_switches;

#endif
