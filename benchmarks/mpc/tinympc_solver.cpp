// Runs TinyMPC's own iteration, on a workspace that is filled in as its generated code does it.
#include "admm.cpp"
#include "solver.h"

enum { NX = STATES, NU = LAW_ROTORS, N = MPC_HORIZON + 1 };

static TinySolver solver;

// Its rho stays fixed.
void benchmark_rho_adaptation(RhoAdapter *, const tinyMatrix &, const tinyMatrix &,
                              const tinyMatrix &, const tinyMatrix &, const tinyMatrix &,
                              const tinyMatrix &, TinyCache *, TinyWorkspace *, int,
                              RhoBenchmarkResult *) {}
void update_matrices_with_derivatives(TinyCache *, tinytype) {}

#ifdef __arm__  // where no C++ library is linked
void *operator new(size_t bytes) { return malloc(bytes); }
#endif

static Map<const tinyMatrix> next(const float *&numbers, int rows, int columns) {
  numbers += rows * columns;
  return Map<const tinyMatrix>(numbers - rows * columns, rows, columns);
}

void set_up(const float *tables) {
  if (!solver.work) {
    solver = {new TinySolution(), new TinySettings(), new TinyCache(), new TinyWorkspace()};
  }
  TinyWorkspace &w = *solver.work;
  TinyCache &c = *solver.cache;
  w.nx = NX, w.nu = NU, w.N = N;
  c.rho = *tables++;
  c.Kinf = next(tables, NU, NX);
  c.Pinf = next(tables, NX, NX);
  c.Quu_inv = next(tables, NU, NU);
  c.AmBKt = next(tables, NX, NX);
  w.Adyn = next(tables, NX, NX);
  w.Bdyn = next(tables, NX, NU);
  w.Q = next(tables, NX, 1);
  w.R.setOnes(NU);
  solver.settings->en_input_bound = 1;
  solver.settings->check_termination = 1 << 30;  // so it spends nothing on residuals
}

void forget(void) {
  TinyWorkspace &w = *solver.work;
  for (tinyMatrix *each : {&w.x, &w.q, &w.p, &w.v, &w.vnew, &w.g}) each->setZero(NX, N);
  for (tinyMatrix *each : {&w.u, &w.r, &w.d, &w.z, &w.znew, &w.y}) each->setZero(NU, N - 1);
}

const float *solve_one(const float *problem, int iterations) {
  TinyWorkspace &w = *solver.work;
  w.Xref = next(problem, NX, N);
  w.x.col(0) = w.Xref.col(0);
  w.Uref = next(problem, NU, N - 1);
  w.u_min = next(problem, NU, N - 1);
  w.u_max = next(problem, NU, N - 1);
  solver.settings->max_iter = iterations;
  solve(&solver);
  return solver.solution->u.data();
}
