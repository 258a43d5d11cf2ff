/* The onboard MPC's quadratic program, for MPC_HORIZON steps and LAW_ROTORS rotors:
 *
 *   minimise  (v - v*)' H (v - v*) / 2   such that  least <= T v <= most  at each step.
 *
 * T v are the rotors' shares. The first four of v are the modes: lift, roll, pitch and yaw. Any
 * others move nothing. H does not couple the modes, so the host can invert it one small block at a
 * time, and only the limits tie them together. v* is the optimum with no limits.
 *
 * The method is ADMM on the split z = T v, linearised so that T need not be orthogonal. It works
 * on w = v - v*, where every matrix has a norm of at most 1, which suits a narrow type. */
#ifndef QC_LAWS_MPC_SOLVER_H
#define QC_LAWS_MPC_SOLVER_H

enum { MPC_MODES = 4, MPC_ORDERS = 4, MPC_STATES = MPC_ORDERS + 1 };
enum { MPC_GIVEN = MPC_STATES + MPC_ORDERS * MPC_HORIZON };

// `quadc/control/laws/onboard_mpc.py` derives these. A matrix is held column by column.
typedef struct QC_MAY_ALIAS {
  real optimum[MPC_MODES][MPC_GIVEN][MPC_HORIZON];      // v* for the state and the reference
  real smoothing[MPC_MODES][MPC_HORIZON][MPC_HORIZON];  // rho (H + rho I)^-1
  real idle_smoothing;                                  // likewise, for what moves nothing
  real to_rotors[LAW_ROTORS][LAW_ROTORS];               // T, row by row
  real descent[LAW_ROTORS][LAW_ROTORS];                 // T' / |T|^2, row by row
} mpc_matrices;

typedef struct QC_MAY_ALIAS {
  real given[MPC_MODES][MPC_GIVEN];  // each mode's state, and then its reference at each step
  real steady[MPC_MODES];            // the input that would keep each state at 0
  real least[LAW_ROTORS], most[LAW_ROTORS];
} mpc_problem;

// The last solve's, from which the next starts.
typedef struct {
  real change[LAW_ROTORS][MPC_HORIZON];  // w
  real dual[LAW_ROTORS][MPC_HORIZON];    // y, scaled by 1 / rho
} mpc_iterate;

// The sums stay in registers, which on a Cortex-M4F leaves three instructions for each product.
#if defined(QC_UNROLLS) && !defined(REAL_IS_SOFTWARE)
#define MPC_EACH_STEP(k) _Pragma("GCC unroll 32") for (int k = 0; k < MPC_HORIZON; k++)
#else
#define MPC_EACH_STEP(k) for (int k = 0; k < MPC_HORIZON; k++)
#endif

/* The sum of `count` columns, each times its weight. */
QC_OUT_OF_LINE void combine(const real *columns, const real *weights, int count, real *result) {
  real sums[MPC_HORIZON];
  MPC_EACH_STEP(k) sums[k] = columns[k] * weights[0];
  for (int j = 1; j < count; j++) {
    columns += MPC_HORIZON;
    MPC_EACH_STEP(k) sums[k] = sums[k] + columns[k] * weights[j];
  }
  MPC_EACH_STEP(k) result[k] = sums[k];
}

/* The shares T v*. Returns whether they are within the limits. */
QC_FUNCTION int plan_without_limits(const mpc_matrices *m, const mpc_problem *p,
                                    real plan[][MPC_HORIZON]) {
  real modes[MPC_MODES][MPC_HORIZON];
  for (int c = 0; c < MPC_MODES; c++) {
    combine((const real *)m->optimum[c], p->given[c], MPC_GIVEN, modes[c]);
    for (int k = 0; k < MPC_HORIZON; k++) modes[c][k] = modes[c][k] + p->steady[c];
  }
  int fits = 1;
  for (int i = 0; i < LAW_ROTORS; i++) {
    combine((const real *)modes, m->to_rotors[i], MPC_MODES, plan[i]);
    for (int k = 0; k < MPC_HORIZON; k++)
      fits &= plan[i][k] >= p->least[i] && plan[i][k] <= p->most[i];
  }
  return fits;
}

/* One rotor's slack z and dual y, for its shares `optimum + change`. Writes  T v - z + y. */
QC_INLINE void update_slack_and_dual(const real *optimum, const real *change, real least, real most,
                                     real *QC_RESTRICT slack, real *QC_RESTRICT dual,
                                     real *QC_RESTRICT excess) {
  for (int k = 0; k < MPC_HORIZON; k++) {
    const real share = optimum[k] + change[k];
    const real relaxed = slack[k] + REAL(MPC_RELAXATION) * (share - slack[k]) + dual[k];
    slack[k] = clamp(relaxed, least, most);
    dual[k] = relaxed - slack[k];
    excess[k] = (share - slack[k]) + dual[k];
  }
}

// w = rho (H + rho I)^-1 (w - T' excess / |T|^2)
QC_INLINE void update_primal(const mpc_matrices *m, const real *excess,
                             real change[][MPC_HORIZON]) {
  for (int c = 0; c < LAW_ROTORS; c++) {
    real target[MPC_HORIZON];
    combine(excess, m->descent[c], LAW_ROTORS, target);
    MPC_EACH_STEP(k) target[k] = change[c][k] - target[k];
    if (c < MPC_MODES) {
      combine((const real *)m->smoothing[c], target, MPC_HORIZON, change[c]);
    } else {
      MPC_EACH_STEP(k) change[c][k] = m->idle_smoothing * target[k];
    }
  }
}

/* Write each rotor's share at each step, always within its limits. Returns the iterations taken:
 * none if no limit binds, when the plan is exact, and otherwise all `iterations`. */
QC_FUNCTION int mpc_solve(const mpc_matrices *m, const mpc_problem *p, int iterations,
                          mpc_iterate *last, real plan[][MPC_HORIZON]) {
  real optimum[LAW_ROTORS][MPC_HORIZON], excess[LAW_ROTORS][MPC_HORIZON], change[MPC_HORIZON];
  const int fits = plan_without_limits(m, p, optimum);
  for (int i = 0; i < LAW_ROTORS; i++) {
    if (fits) {
      for (int k = 0; k < MPC_HORIZON; k++) {
        plan[i][k] = optimum[i][k];
        last->change[i][k] = last->dual[i][k] = REAL(0);
      }
      continue;
    }
    combine((const real *)last->change, m->to_rotors[i], LAW_ROTORS, change);
    for (int k = 0; k < MPC_HORIZON; k++) {
      const real share = optimum[i][k] + change[k], pushed = share + last->dual[i][k];
      plan[i][k] = clamp(pushed, p->least[i], p->most[i]);
      last->dual[i][k] = pushed - plan[i][k];
      excess[i][k] = (share - plan[i][k]) + last->dual[i][k];
    }
  }
  if (fits) return 0;
  for (int n = 0; n < iterations; n++) {
    update_primal(m, (const real *)excess, last->change);
    for (int i = 0; i < LAW_ROTORS; i++) {
      combine((const real *)last->change, m->to_rotors[i], LAW_ROTORS, change);
      update_slack_and_dual(optimum[i], change, p->least[i], p->most[i], plan[i], last->dual[i],
                            excess[i]);
    }
  }
  return iterations;
}

#endif
