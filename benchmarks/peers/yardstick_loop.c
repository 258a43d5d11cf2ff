/* Calls CasADi's generated step in place, so that each step feeds the next. */
int yardstick(const double **arguments, double **results, void *integers, double *work, int memory);

void loop(double *state, const double *command, double *jacobian, int steps) {
  const double *arguments[] = {state, command};
  double *results[] = {state, jacobian};
  for (int i = 0; i < steps; i++) yardstick(arguments, results, 0, 0, 0);
}
