/* Runs a recorded step forward and backward over the caller's rows, LANES at a time.
 *
 * `backends/lanes.py` writes the source that includes this. It has `step` and its reverse,
 * `step_back`, and the widths X, U, VARYING, FIXED and RESULT, which is X unless there is one step.
 */
#include <stddef.h>

typedef struct {
  lane *first;
  ptrdiff_t stride;  // in lanes' values
} qc_rows;

typedef struct {
  qc_rows x, u, varying, result;  // going backward, `result` holds the gradient by it
  qc_rows by_x, by_u, by_varying;
  const lane *fixed;
  real *states;  // room for one before each step
  ptrdiff_t count, steps;
} qc_pass;

typedef struct {
  real u[U + 1], varying[VARYING + 1], fixed[FIXED + 1];
} qc_held;

enum { WIDEST = X > RESULT ? X : RESULT };

// Lanes past the last row repeat it.
QC_OUT_OF_LINE void gather(qc_rows rows, ptrdiff_t first, ptrdiff_t count, int width,
                           real *values) {
  const lane *row[LANES];
  for (ptrdiff_t index = 0; index < LANES; index++)
    row[index] = rows.first + (first + index < count ? first + index : count - 1) * rows.stride;
  for (int i = 0; i < width; i++) {
    real column = REAL(0);  // built in a register: a vector read just after scalar writes stalls
#pragma GCC unroll 16
    for (int index = 0; index < LANES; index++) LANE_OF(column, index) = row[index][i];
    values[i] = column;
  }
}

QC_OUT_OF_LINE void scatter(qc_rows rows, ptrdiff_t first, ptrdiff_t count, int width,
                            const real *values) {
  for (ptrdiff_t index = 0; index < LANES && first + index < count; index++) {
    lane *row = rows.first + (first + index) * rows.stride;
    for (int i = 0; i < width; i++) row[i] = LANE_OF(values[i], index);
  }
}

QC_INLINE void hold(const qc_pass *pass, ptrdiff_t first, qc_held *held) {
  for (int i = 0; first == 0 && i < FIXED; i++) held->fixed[i] = REAL(pass->fixed[i]);
  gather(pass->u, first, pass->count, U, held->u);
  if (first == 0 || pass->varying.stride)
    gather(pass->varying, first, pass->count, VARYING, held->varying);
}

__attribute__((visibility("default"))) void qc_forward(const qc_pass *pass) {
  qc_held held;
  real x[2][WIDEST];
  for (ptrdiff_t first = 0; first < pass->count; first += LANES) {
    hold(pass, first, &held);
    gather(pass->x, first, pass->count, X, x[0]);
    for (ptrdiff_t i = 0; i < pass->steps; i++)
      step(x[i & 1], held.u, held.varying, held.fixed, x[~i & 1]);
    scatter(pass->result, first, pass->count, RESULT, x[pass->steps & 1]);
  }
}

// It flies each block again, since its states then stay in the cache.
__attribute__((visibility("default"))) void qc_backward(const qc_pass *pass) {
  qc_held held;
  real gradient[2][WIDEST], parts[U + VARYING + 1], sums[U + VARYING + 1];
  for (ptrdiff_t first = 0; first < pass->count; first += LANES) {
    hold(pass, first, &held);
    gather(pass->x, first, pass->count, X, pass->states);
    for (ptrdiff_t i = 1; i < pass->steps; i++) {
      step(pass->states + (i - 1) * X, held.u, held.varying, held.fixed, pass->states + i * X);
    }
    gather(pass->result, first, pass->count, RESULT, gradient[pass->steps & 1]);
    for (int k = 0; k < U + VARYING; k++) sums[k] = REAL(0);
    for (ptrdiff_t i = pass->steps - 1; i >= 0; i--) {
      step_back(pass->states + i * X, held.u, held.varying, held.fixed, gradient[~i & 1],
                gradient[i & 1], parts, parts + U);
      for (int k = 0; k < U + VARYING; k++) sums[k] += parts[k];
    }
    scatter(pass->by_x, first, pass->count, X, gradient[0]);
    scatter(pass->by_u, first, pass->count, U, sums);
    scatter(pass->by_varying, first, pass->count, VARYING, sums + U);
  }
}
