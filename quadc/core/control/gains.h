/* The flight stack's constants in `real`. */
#ifndef QC_CONTROL_GAINS_H
#define QC_CONTROL_GAINS_H

#include "../physics/model.h"
#include "fields.h"

// Small increments are held multiplied by this, since a posit keeps few bits of a small number.
#define QC_SUM_GAIN 256

// Each is laid out as a flat array of `real`.
typedef struct QC_MAY_ALIAS {
  QC_RATE_GAINS(QC_REAL_FIELD)
} qc_rate_gains;

typedef struct QC_MAY_ALIAS {
  qc_rate_gains loop;
  QC_CASCADE_GAINS(QC_REAL_FIELD)
} qc_gains;

#define QC_TICKS_FIELD(name) int name;
typedef struct QC_MAY_ALIAS {
  QC_STACK_TIMES(QC_TICKS_FIELD)
} qc_times;

#endif
