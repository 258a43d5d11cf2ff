/* Flies a network of two tanh layers in closed loop, LANES vehicles at a time, and takes the cost's
 * gradient back through the flight to its weights.
 *
 * `backends/rollouts.py` writes the source that includes this. It has `observe`, `act` and `step`,
 * their reverses, and the widths X, Z, C, E, OBSERVED, HIDDEN and U. The last of x sums the cost.
 * Each vehicle's sums are its own until the end, so the bits do not depend on LANES. */
#include <stddef.h>

#include "../../core/math/tanh.h"

typedef struct {
  lane *x, *z;          // a row for each entry, and a column for each vehicle; these advance
  const lane *c, *e;    // likewise; `e` has such a table for each action
  const lane *weights;  // each layer's rows, with the bias last
  lane *gradient;       // to add to, or null
  lane *sizes;          // each vehicle's: of the gradient by its actions
  real *room;           // for a `qc_turn` an action
  ptrdiff_t count, actions;
  lane discount, largest;  // of the gradient at each action, and of a vehicle's size
} qc_rollout;

// Each layer's input ends with a 1.
typedef struct {
  real x[SUBSTEPS + 1][X], z[Z + 1], u[U];
  real observed[OBSERVED + 1], first[HIDDEN + 1], second[HIDDEN + 1];
  real by_first[HIDDEN], by_second[HIDDEN], by_u[U];
} qc_turn;

enum { SECOND = HIDDEN * (OBSERVED + 1), THIRD = SECOND + HIDDEN * (HIDDEN + 1), AT_ONCE = 4 };

#define EACH(k, count) _Pragma("GCC unroll 8") for (int k = 0; k < count; k++)

__attribute__((visibility("default"))) const size_t qc_turn_size = sizeof(qc_turn) / sizeof(real);

QC_INLINE void load(const lane *rows, ptrdiff_t stride, int count, real *values) {
  for (int i = 0; i < count; i++) __builtin_memcpy(values + i, rows + i * stride, sizeof(real));
}

QC_INLINE void store(const real *values, int count, lane *rows, ptrdiff_t stride) {
  for (int i = 0; i < count; i++) __builtin_memcpy(rows + i * stride, values + i, sizeof(real));
}

// out[i] = the sum over j of w[i across + j along] in[j], for a multiple of `together` outputs.
QC_INLINE void multiply(int together, const lane *w, int across, int along, const real *in,
                        int inputs, real *out, int outputs) {
  for (int i = 0; i < outputs; i += together) {
    real sums[8];
    EACH(k, together) sums[k] = REAL(0);
    for (int j = 0; j < inputs; j++) {
      EACH(k, together) sums[k] += REAL(w[(i + k) * across + j * along]) * in[j];
    }
    EACH(k, together) out[i + k] = sums[k];
  }
}

QC_OUT_OF_LINE void forward(const lane *w, qc_turn *turn) {
  turn->observed[OBSERVED] = turn->first[HIDDEN] = turn->second[HIDDEN] = REAL(1);
  multiply(8, w, OBSERVED + 1, 1, turn->observed, OBSERVED + 1, turn->first, HIDDEN);
  for (int i = 0; i < HIDDEN; i++) turn->first[i] = real_tanh(turn->first[i]);
  multiply(8, w + SECOND, HIDDEN + 1, 1, turn->first, HIDDEN + 1, turn->second, HIDDEN);
  for (int i = 0; i < HIDDEN; i++) turn->second[i] = real_tanh(turn->second[i]);
  multiply(U, w + THIRD, HIDDEN + 1, 1, turn->second, HIDDEN + 1, turn->u, U);
}

// From `by_u` to the gradient by each layer's sums, and by the observation.
QC_OUT_OF_LINE void backward(const lane *w, qc_turn *turn, real *by_observed) {
  multiply(8, w + THIRD, 1, HIDDEN + 1, turn->by_u, U, turn->by_second, HIDDEN);
  for (int i = 0; i < HIDDEN; i++)
    turn->by_second[i] *= REAL(1) - turn->second[i] * turn->second[i];
  multiply(8, w + SECOND, 1, HIDDEN + 1, turn->by_second, HIDDEN, turn->by_first, HIDDEN);
  for (int i = 0; i < HIDDEN; i++) turn->by_first[i] *= REAL(1) - turn->first[i] * turn->first[i];
  multiply(8, w, 1, OBSERVED + 1, turn->by_first, HIDDEN, by_observed, OBSERVED);  // and a few more
}

/* gradient[i][j] += the sum over vehicles and turns of share by[i] in[j]. */
QC_OUT_OF_LINE void add_outer_products(const qc_rollout *r, real shares, const real *by,
                                       int outputs, const real *in, int inputs, lane *gradient) {
  for (int i = 0; i < outputs; i += AT_ONCE) {
    for (int j = 0; j < inputs; j += 3) {
      real sums[AT_ONCE][3];
      EACH(k, AT_ONCE) EACH(l, 3) sums[k][l] = REAL(0);
      for (size_t at = 0; at < (size_t)r->actions * qc_turn_size; at += qc_turn_size) {
        EACH(k, AT_ONCE) EACH(l, 3) sums[k][l] += by[at + i + k] * in[at + j + l];
      }
      real shared[AT_ONCE][3];
      EACH(k, AT_ONCE)
      EACH(l, 3) shared[k][l] = choose(shares > REAL(0), shares * sums[k][l], REAL(0));
      for (int index = 0; index < LANES; index++) {
        EACH(k, AT_ONCE) EACH(l, 3) {
          if (j + l < inputs) gradient[(i + k) * inputs + j + l] += LANE_OF(shared[k][l], index);
        }
      }
    }
  }
}

// A flight whose gradient has blown up counts only as much as `largest`, or not at all.
static void go_back(const qc_rollout *r, ptrdiff_t first, const real *c) {
  qc_turn *turns = (qc_turn *)r->room;
  real by_x[X], earlier[X], by_observed[OBSERVED + 8], e[E + 1], squares = REAL(0);
  for (int i = 0; i < X; i++) by_x[i] = REAL(0);
  for (ptrdiff_t t = r->actions - 1; t >= 0; t--) {
    qc_turn *turn = turns + t;
    load(r->e + t * E * r->count + first, r->count, E, e);
    by_x[X - 1] = REAL(1);
    for (int s = SUBSTEPS; s > 0; s--) {
      step_back(turn->x[s], c, by_x, earlier);
      for (int i = 0; i < X; i++) by_x[i] = earlier[i];
    }
    act_back(turn->x[0], turn->u, turn->z, c, e, by_x, earlier, turn->by_u);
    backward(r->weights, turn, by_observed);
    observe_back(turn->x[0], turn->z, c, e, by_observed, by_x);
    for (int i = 0; i < X; i++) by_x[i] = REAL(r->discount) * (by_x[i] + earlier[i]);
    for (int i = 0; i < U; i++) squares += turn->by_u[i] * turn->by_u[i];
  }
  const real size = real_sqrt(squares), largest = REAL(r->largest);
  const real shares = choose(real_is_finite(size), largest / at_least(size, largest), REAL(0));
  store(&size, 1, r->sizes + first, 0);
  add_outer_products(r, shares, turns->by_first, HIDDEN, turns->observed, OBSERVED + 1,
                     r->gradient);
  add_outer_products(r, shares, turns->by_second, HIDDEN, turns->first, HIDDEN + 1,
                     r->gradient + SECOND);
  add_outer_products(r, shares, turns->by_u, U, turns->second, HIDDEN + 1, r->gradient + THIRD);
}

/* Requires a count that is a multiple of LANES. The cost starts from 0. */
__attribute__((visibility("default"))) void qc_roll_out(const qc_rollout *r) {
  qc_turn *turns = (qc_turn *)r->room;  // and one more, for the end
  real c[C + 1], e[E + 1];
  for (ptrdiff_t first = 0; first < r->count; first += LANES) {
    load(r->c + first, r->count, C, c);
    load(r->x + first, r->count, X, turns->x[0]);
    load(r->z + first, r->count, Z, turns->z);
    turns->x[0][X - 1] = REAL(0);
    for (qc_turn *turn = turns; turn < turns + r->actions; turn++) {
      load(r->e + (turn - turns) * E * r->count + first, r->count, E, e);
      observe(turn->x[0], turn->z, c, e, turn->observed);
      forward(r->weights, turn);
      act(turn->x[0], turn->u, turn->z, c, e, turn->x[1], turn[1].z);
      for (int s = 1; s <= SUBSTEPS; s++)
        step(turn->x[s], c, s < SUBSTEPS ? turn->x[s + 1] : turn[1].x[0]);
    }
    store(turns[r->actions].x[0], X, r->x + first, r->count);
    store(turns[r->actions].z, Z, r->z + first, r->count);
    if (r->gradient) go_back(r, first, c);
  }
}
