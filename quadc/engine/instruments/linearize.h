/* The Jacobians of a float64 model's derivative or step, at many points. */
#ifndef QC_INSTRUMENTS_LINEARIZE_H
#define QC_INSTRUMENTS_LINEARIZE_H

#include "../engine.h"

// Each array has one row a point.
typedef struct {
  size_t count;
  const double *states;  // as a model with no remainders stores them
  const uint64_t *clocks;
  const int64_t *steps;   // null for the derivative
  int attitude_as_error;  // three rows and columns in place of the quaternion's four
  int has_contact;
  double *values, *by_state, *by_command;
} qc_points;

/* `order` has a command for each point. The delay is left out. Returns 0 if memory ran out. */
QC_EXTERN int qc_linearize(const qc_fleet *fleet, const qc_order *order, const qc_points *points);

#endif
