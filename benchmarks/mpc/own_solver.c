/* quadc's solver by itself. The build includes the number type's header first. */
#include "math/algebra.h"
//
#include "laws/mpc_solver.h"
#include "solver.h"

static const mpc_matrices *matrices;
static mpc_iterate last;
static real plan[LAW_ROTORS][MPC_HORIZON];

void set_up(const real *tables) { matrices = (const mpc_matrices *)tables; }

void forget(void) {
  static const mpc_iterate cold;
  last = cold;
}

const real *solve_one(const real *problem, int iterations) {
  mpc_solve(matrices, (const mpc_problem *)problem, iterations, &last, plan);
  return plan[0];
}
