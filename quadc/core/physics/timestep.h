/* The weights of a Runge-Kutta step, each rounded once from dt by ROUND. Working them out in a
 * narrow type multiplies its drift. `gain` is that of a compensated model's remainders, or 1. */
#ifndef QC_PHYSICS_TIMESTEP_H
#define QC_PHYSICS_TIMESTEP_H

#define QC_STEP_WEIGHTS(ROUND, dt, gain) \
  ROUND(dt), ROUND((dt) / 2), ROUND((gain) * (dt) / 6), ROUND((gain) * (dt))

#define QC_STEP_NANOSECONDS(dt) (((dt) * 2000000000 + 1) / 2)

#endif
