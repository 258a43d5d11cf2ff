/* The ticks of a stack whose estimator and rate loop are in files and types of their own. */
#ifdef __cplusplus
extern "C" {
#endif
void quadc_stack_estimator_run(const qc_part *part, void *call);
void quadc_stack_rate_loop_run(const qc_part *part, void *call);
#ifdef __cplusplus
}
#endif

QC_INLINE qc_part rate_loop_of(quadc_stack *stack) {
  const qc_part part = {quadc_stack_rate_loop_run, QUADC_ROTORS,           rate_loop_constants,
                        rate_loop_extras,          stack->gains.rate_loop, stack->rate_loop};
  return part;
}

void quadc_stack_tick(quadc_stack *stack, const quadc_stack_input *input, const quadc_path *path,
                      quadc_stack_output *output) {
  const char *inputs = (const char *)input + offsetof(quadc_stack_input, gyro);
  char *outputs = (char *)output + offsetof(quadc_stack_output, estimate_position);
  qc_parts parts = {
      {quadc_stack_estimator_run, QUADC_ROTORS, 0, 0, stack->gains.estimator, stack->estimator},
      rate_loop_of(stack),
      (const float *)(const void *)inputs,
      (float *)(void *)outputs};
  qc_design design = design_of(stack);
  QC_ADD_THE_LAW(design, stack);
  design.parts = &parts;
  const qc_path own = path_of(path);
  qc_stack *s = (qc_stack *)stack->words;
  qc_output found;
  tick_mixed_stack(&design, s, input->fresh, input->request, &own, &found);
#define QC_COPY_STATUS(type, name, meaning) output->name = found.name;
  QC_STACK_STATUS(QC_COPY_STATUS)
#if QUADC_STACK_HAS_LAW
  to_floats(s->slot.signals, 1 + QC_MAX_LAW_SIGNALS, (float *)(void *)&output->law);
#endif
}

void quadc_stack_rate_loop(quadc_stack *stack, const float gyro[3], const float wanted[4],
                           const float battery[2], float throttles[QUADC_ROTORS]) {
  const qc_design design = design_of(stack);
  const qc_part part = rate_loop_of(stack);
  qc_stack *s = (qc_stack *)stack->words;
  real pack[2];
  from_floats(battery ? battery : gyro, 2, pack);
  if (battery && read_battery(&design, s, pack)) s->health.seen |= FROM_BATTERY;
  qc_drive_call call = {{LAW_RATES, design.g->loop.air_mode > REAL(0), 0, 0, -1},
                        gyro,
                        {real_to_float(s->voltage_drop), real_to_float(s->spent), 0, wanted[0],
                         wanted[1], wanted[2], wanted[3]},
                        0,
                        {0},
                        throttles};
  part.run(&part, &call);
}
