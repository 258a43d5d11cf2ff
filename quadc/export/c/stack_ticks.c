/* The ticks of a stack in one number type. */
QC_REQUIRE_THAT(the_inputs_match, sizeof(qc_input) == sizeof(quadc_stack_input));
QC_REQUIRE_THAT(the_outputs_match,
                offsetof(qc_output, throttles) == offsetof(quadc_stack_output, throttles));

void quadc_stack_tick(quadc_stack *stack, const quadc_stack_input *input, const quadc_path *path,
                      quadc_stack_output *output) {
  qc_design design = design_of(stack);
  QC_ADD_THE_LAW(design, stack);
  const qc_path own = path_of(path);
  qc_stack *s = (qc_stack *)stack->words;
  tick_stack(&design, s, (const qc_input *)input, &own, (qc_output *)output);
#if QUADC_STACK_HAS_LAW
  copy_numbers(&output->law, s->slot.signals, 1 + QC_MAX_LAW_SIGNALS);
#endif
#if QUADC_STACK_HAS_ORIGIN
  for (int k = 0; k < 3; k++) output->origin[k] = s->estimator.origin.at[k];
#endif
}

void quadc_stack_rate_loop(quadc_stack *stack, const quadc_real gyro[3], const quadc_real wanted[4],
                           const quadc_real battery[2], quadc_real throttles[QUADC_ROTORS]) {
  const qc_design design = design_of(stack);
  qc_stack *s = (qc_stack *)stack->words;
  qc_supply supply;
  real speeds[QC_MAX_ROTORS];
#ifdef REAL_IS_SOFTWARE
  real rates[3], asked[4], pack[2], given[QC_MAX_ROTORS];
  copy_numbers(rates, gyro, 3);
  copy_numbers(asked, wanted, 4);
  copy_numbers(pack, battery, battery ? 2 : 0);
#else
  const real *rates = gyro, *asked = wanted, *pack = battery;
  real *given = throttles;
#endif
  QUADC_ASSERT(all_within_of_zero(rates, 3, REAL(1e6)) && all_within_of_zero(asked, 4, REAL(1e6)));
  if (battery && read_battery(&design, s, pack)) s->health.seen |= FROM_BATTERY;
  read_supply(&design, s->voltage_drop, s->spent, &supply);
  drive_motors(&design, &s->loop, &supply, v3_load(rates), asked, design.g->loop.air_mode > REAL(0),
               speeds, given);
#ifdef REAL_IS_SOFTWARE
  copy_numbers(throttles, given, QUADC_ROTORS);
#endif
}
