/* The functions of quadc.h, for every number type. The vehicle's numbers and the kernels come
 * first. Only the core's own source has other commands, a world and run-time parameters. */

// Assigning a struct may call memcpy, and volatile keeps Clang from turning the loop back into it.
QC_SETUP void copy_values(volatile quadc_real *to, const quadc_real *from, int count) {
  for (int i = 0; i < count; i++) to[i] = from ? from[i] : 0;
}

void quadc_rest(const quadc_model *model, quadc_state *state) {
  copy_values((quadc_real *)state, 0, STORED_SIZE);
  state->position[2] = model->constants[GROUND_Z];
  state->attitude[0] = ONE;
#if QUADC_HAS_DELAY
  copy_values(state->queue, 0, QUADC_MAX_DELAY_STEPS * QUADC_ROTORS);
  state->queued = 0;
  state->queue_dt = 0;
#endif
#if QUADC_HAS_WORLD
  if (model->effects & QC_IMPULSE) state->position[2] += extras_of(model)->rest_height;
  copy_values(state->memory, 0, QC_MEMORY_SIZE);
  state->clock[0] = state->clock[1] = 0;
#endif
}

int quadc_hover(const quadc_model *model, const quadc_real position[3], quadc_state *state) {
  const quadc_real place[3] = {position[0], position[1], position[2]};  // it may be the state's own
  quadc_rest(model, state);
  for (int i = 0; i < 3; i++) state->position[i] = place[i];
  for (int i = 0; i < QUADC_ROTORS; i++) state->rotor_speeds[i] = model->constants[HOVER_SPEED(i)];
  return quadc_check(model, state);
}

void quadc_hover_command(const quadc_model *model, const quadc_state *state,
                         quadc_real command[QUADC_ROTORS]) {
  kernel_hover_command(model, (const quadc_real *)state, command);
}

QC_RARELY_RUN int quadc_check(const quadc_model *model, const quadc_state *state) {
  return kernel_check(model, (const quadc_real *)state);
}

void quadc_derivative(const quadc_model *model, const quadc_state *state,
                      const quadc_real command[QUADC_ROTORS], quadc_state *rate) {
  QUADC_ASSERT(rate != state && quadc_check(model, state) != 4);
  QUADC_ASSERT(all_finite(command, QUADC_ROTORS));
  kernel_derivative(model, state, command, (quadc_real *)rate);
}

#if QUADC_HAS_DELAY
int quadc_delay_steps(const quadc_model *model, const quadc_timestep *h) {
  return delay_in_steps(COMMAND_DELAY(model), h->seconds);
}

// Makes the state's queue suit steps of `h`. Returns 0, and changes nothing, if it has no room.
QC_FUNCTION int ready_queue(const quadc_model *model, quadc_state *state, const quadc_timestep *h) {
  const int rows = quadc_delay_steps(model, h);
  if (rows > QUADC_MAX_DELAY_STEPS) return 0;
  if (rows != state->queued || h->seconds < state->queue_dt || h->seconds > state->queue_dt) {
    fit_queue(state->queue, (int)sizeof state->rotor_speeds, state->queued, state->queue_dt, rows,
              h->seconds, state->rotor_speeds);
    state->queued = rows;
    state->queue_dt = h->seconds;
  }
  return 1;
}
#endif

void quadc_step(const quadc_model *model, quadc_state *state,
                const quadc_real command[QUADC_ROTORS], const quadc_timestep *h) {
#if QUADC_HAS_DELAY
  QUADC_ASSERT(quadc_delay_steps(model, h) <= QUADC_MAX_DELAY_STEPS);
  if (!ready_queue(model, state, h)) {
    volatile quadc_real zero = 0;
    state->position[0] = state->position[1] = state->position[2] = divided(zero, zero);
    return;
  }
#endif
  kernel_step(model, state, command, h);
}

void quadc_set_wind(quadc_model *model, const quadc_real wind[3]) {
  QUADC_ASSERT(all_finite(wind, 3));
  for (int i = 0; i < 3; i++) model->wind[i] = wind[i];
#ifndef QUADC_TAPED
  model->effects |= QC_WIND;
#endif
}

int quadc_self_test(void) {
  quadc_state state;
  const quadc_real *found = (const quadc_real *)&state;
  quadc_rest(&quadc_vehicle, &state);
  copy_values((quadc_real *)&state, known_start, STORED_SIZE);
  for (int i = 0; i < KNOWN_STEPS; i++) {
    quadc_step(&quadc_vehicle, &state, known_command, &quadc_default_timestep);
  }
  for (int i = 0; i < STORED_SIZE; i++) {
    if (!(found[i] <= known_end[i] && found[i] >= known_end[i])) return 0;
  }
  return 1;
}

#if QUADC_HAS_COMMANDS
QC_FUNCTION const char *refusal(const quadc_model *model, quadc_command_kind kind,
                                const real *command, const real *voltage) {
  const qc_effect_constants *e = extras_of(model);
  if ((unsigned)kind > QUADC_WRENCH) return "the kind is unknown";
  if (!all_finite(command, kind == QUADC_WRENCH ? WRENCH_SIZE : QUADC_ROTORS))
    return "the command is not finite";
  if (kind == QUADC_WRENCH && model->controllable != 15) return "an axis cannot be controlled";
  if (voltage && (kind != QUADC_THROTTLE || e->volts <= 0)) return "no voltage is taken here";
  if (voltage && !(*voltage >= 0 && real_is_finite(*voltage))) return "the voltage is out of range";
  for (int i = 0; i < QUADC_ROTORS; i++) {
    const qc_rotor_extras *rotor = &e->rotors[i];
    if (kind == QUADC_THROTTLE && (command[i] < 0 || command[i] > 1))
      return "a throttle is outside 0 to 1";
    if (kind == QUADC_PULSE && (rotor->pulse_high <= 0 || command[i] < rotor->pulse_low ||
                                command[i] > rotor->pulse_high)) {
      return "a pulse is outside its band";
    }
  }
  return 0;
}

const char *quadc_step_with(const quadc_model *model, quadc_state *state, quadc_command_kind kind,
                            const quadc_real *command, const quadc_real *voltage,
                            const quadc_timestep *h) {
  const char *reason = refusal(model, kind, command, voltage);
  if (reason) return reason;
  if (!ready_queue(model, state, h)) return "the delay exceeds QUADC_MAX_DELAY_STEPS";
  const qc_command given = {(qc_command_kind)kind, command, voltage};
  advance_state(model, state, given, h);
  return 0;
}

unsigned quadc_mix(const quadc_model *model, const quadc_state *state, const quadc_real wrench[4],
                   quadc_real speeds[QUADC_ROTORS], quadc_real achieved[4]) {
  QUADC_ASSERT(all_finite(wrench, WRENCH_SIZE));
  const qc_mix result =
      mix_in_state(shape_with(model->effects), constants_of(model), extras_of(model),
                   (const real *)state, (const real *)model->wind, wrench, speeds);
  unsigned gave_up = ~model->controllable & 15;
  for (int k = 0; k < WRENCH_SIZE; k++) {
    achieved[k] = result.achieved[k];
    gave_up |= result.gave_up[k] ? 1u << k : 0;
  }
  return gave_up;
}

void quadc_get_electrics(const quadc_model *model, const quadc_state *state, quadc_electrics *out) {
  qc_world world;
  real air[QC_MAX_AIR], filters[QC_MEMORY_SIZE];
  const qc_context c = context_of(model, &world, 0);
  meet_air(&c, (const real *)state, (const qc_clock *)state->clock, 0, air, filters);
  electrics(c.shape, c.m, c.e, (const real *)state, air + WIND, (real *)out);
}
#endif

#if QUADC_HAS_WORLD
void quadc_set_world(quadc_model *model, const quadc_world *world) {
  model->world = world;
  model->effects &= ~(unsigned)(QC_WORLD | QC_IMPULSE);
  if (world) model->effects |= QC_WORLD | QC_WIND;
  if (world && world->impulse_contact) model->effects |= QC_IMPULSE;
}

int quadc_crash(const quadc_state *state) {
  const int code = (int)state->memory[CRASH];
  return code > DIVERGED ? code - DIVERGED : code;
}
#endif

#if QUADC_HAS_PARAMETERS
typedef char
    parameters_match[sizeof(quadc_parameters) ==
                             sizeof(qc_parameters) + QUADC_HAS_EFFECTS * sizeof(qc_extra_parameters)
                         ? 1
                         : -1];

// Returns whether every value fits `real`. With no `to`, it only checks.
QC_SETUP int round_values(volatile real *to, const void *values, int count) {
  const wide *from = (const wide *)values;
  for (int i = 0; i < count; i++) {
    if (!real_is_finite((real)from[i])) return 0;
    if (to) to[i] = (real)from[i];
  }
  return 1;
}

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(real)))

const char *quadc_set_parameters(quadc_model *model, const quadc_parameters *parameters) {
  const qc_parameters *given = (const qc_parameters *)parameters;
  const qc_extra_parameters *extra = 0;
  const char *bad = bad_parameter(given, QUADC_ROTORS), *overflow = "a derived constant overflows";
  wide stiffness = 0;
  if (bad) return bad;
#if QUADC_HAS_EFFECTS
  extra = (const qc_extra_parameters *)&parameters->extras;
  if ((bad = bad_extra_parameter(extra, QUADC_ROTORS)) != 0) return bad;
  stiffness = rotor_stiffness(given, extra, QUADC_ROTORS);
#endif
  // The margin is for the rounding of the exported vehicle's own parameters.
  if (longest_stable_step(given, QUADC_ROTORS, stiffness, WIDE(QC_MAX_DT)) <
      WIDE(0.999 * QUADC_MAX_DT))
    return "drag, at QUADC_MAX_DT";

  const qc_units si = {1, 1, 1, 1};
  qc_constants derived;
  unsigned effects = model->effects & (QC_WIND | QC_WORLD | QC_IMPULSE) & QC_POSSIBLE_EFFECTS;
  prepare(given, extra, QUADC_ROTORS, si, &derived);
  if (!round_values(0, &derived, COUNT_OF(model->constants))) return overflow;
#if QUADC_HAS_EFFECTS
  qc_extra_constants more;
  const unsigned controllable = prepare_extras(given, extra, QUADC_ROTORS, si, &more);
  if (!round_values(0, &more, COUNT_OF(model->extras))) return overflow;
  round_values(model->extras, &more, COUNT_OF(model->extras));
  model->controllable = controllable;
  effects |= extra_effects_in_use(extra, QUADC_ROTORS);
#endif
  round_values(model->constants, &derived, COUNT_OF(model->constants));
  model->effects = effects | effects_in_use(given, QUADC_ROTORS);
  return 0;
}
#endif
