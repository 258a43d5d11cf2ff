/* The exported Jacobians, in a wind and at a time step that ctypes can give. */
#include "quadc_jacobians.h"

int linearize(const quadc_real *wind, const quadc_real *state, const quadc_real *command, double dt,
              quadc_real *value, quadc_real (*jacobian)[QUADC_COLUMNS]) {
  const quadc_timestep h = QUADC_TIMESTEP(dt);
  quadc_model model = quadc_vehicle;
  quadc_set_wind(&model, wind);
  return dt > 0 ? quadc_linearize_step(&model, state, command, &h, value, jacobian)
                : quadc_linearize(&model, state, command, value, jacobian);
}

int linearizes_with_drag(void) {
  quadc_real state[QUADC_STATE_SIZE] = {0}, command[QUADC_ROTORS] = {0};
  quadc_real jacobian[QUADC_STATE_SIZE][QUADC_COLUMNS];
  quadc_model model = quadc_vehicle;
  quadc_parameters parameters = quadc_vehicle_parameters;
  parameters.drag_linear[0] = 1;
  parameters.rotors[1].motor_time_constant = 1;
  quadc_set_parameters(&model, &parameters);
  return quadc_linearize(&model, state, command, state, jacobian);
}
