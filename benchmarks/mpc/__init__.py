"""The onboard MPC's quadratic programs, and the solvers that its tests and benchmark compare."""
