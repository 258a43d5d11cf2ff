/* A vehicle in a simulation: an engine's step in any number type, between float64 signals. */
#ifndef QC_RUNNER_PLANT_H
#define QC_RUNNER_PLANT_H

#include "plant_inputs.h"

QC_INLINE void read_next(qc_plant *plant) {
  plant->engine->single->decode(plant->fleet.rotors, plant->fleet.effects, AT(plant, stored),
                                AT(plant, state_units), AT(plant, next));
}

QC_INLINE void remember_state(qc_plant *plant) {
  __builtin_memcpy(AT(plant, before), AT(plant, stored),
                   scalar_bytes(plant, stored_size(plant_shape(plant))));
}

static void take_back_step(qc_plant *plant) {
  __builtin_memcpy(AT(plant, stored), AT(plant, before),
                   scalar_bytes(plant, stored_size(plant_shape(plant))));
}

QC_INLINE char *crash_of(qc_plant *plant) {
  return (char *)AT(plant, stored) + scalar_bytes(plant, memory_index(plant_shape(plant)) + CRASH);
}

// Store `count` values from entry `first` on, in their stored units and with no remainders.
static void overwrite(qc_plant *plant, int first, const double *values, int count) {
  const qc_shape shape = plant_shape(plant);
  char *stored = (char *)AT(plant, stored) + scalar_bytes(plant, first);
  plant->engine->single->narrow(values, stored, (size_t)count);
  char *remainders = stored + scalar_bytes(plant, vector_size(shape));
  if (has(shape, QC_COMPENSATED)) __builtin_memset(remainders, 0, scalar_bytes(plant, count));
  if (has(shape, QC_CARRIES_SUMS) && first == POSITION) {
    __builtin_memset(remainders, 0, scalar_bytes(plant, 3));
  }
  read_next(plant);
}

/* Take up changed parameters. A rotor above its new limit slows to it. */
static void change_plant(qc_plant *plant) {
  refit(plant);
  const double unit = AT(plant, state_units)[ROTOR_SPEEDS];
  qc_constants constants;
  plant->engine->single->widen(AT(plant, constants), (double *)&constants,
                               qc_counts_for(plant->fleet.rotors).constants);
  for (int i = 0; i < plant->fleet.rotors; i++) {
    const double *limit = &constants.rotors[i].max_speed;
    if (AT(plant, state)[ROTOR_SPEEDS + i] <= *limit * unit) continue;
    overwrite(plant, ROTOR_SPEEDS + i, limit, 1);
    AT(plant, state)[ROTOR_SPEEDS + i] = *limit * unit;
  }
}

// Means over the step, so that contact shows in them. The specific force, R^T (v' + g z), is taken
// in the attitude halfway through.
QC_INLINE void find_accelerations(qc_plant *plant, double dt) {
  const double *x = AT(plant, state), *next = AT(plant, next), rate = 1 / dt;
  double middle[4];
  for (int i = 0; i < 4; i++) middle[i] = x[ATTITUDE + i] + next[ATTITUDE + i];
  const quat q = quat_load(middle);
  const vec3 linear = v3_scale(v3_sub(v3_load(next + VELOCITY), v3_load(x + VELOCITY)), rate);
  const vec3 angular = v3_scale(v3_sub(v3_load(next + BODY_RATES), v3_load(x + BODY_RATES)), rate);
  const vec3 felt = v3(linear.x, linear.y, linear.z + parameters_of(plant)->gravity);
  v3_store(AT(plant, acceleration), linear);
  v3_store(AT(plant, angular_acceleration), angular);
  v3_store(AT(plant, specific_force),
           m3_apply_transposed(quat_matrix(quat_scale(q, quat_inverse_norm(q))), felt));
}

// Returns whether the outcome, in `next`, is finite.
QC_INLINE int take_step(qc_plant *plant, int kind, const double *command, double dt) {
  const int rotors = plant->fleet.rotors;
  const int is_exact =
      plant->exact && plant->exact_effects == plant->fleet.effects && plant->exact_kind == kind;
  qc_order order = {kind, command, 0, NULL, dt, 1, NULL};
  double *applied = AT(plant, applied);
  plant->engine->single->advance(is_exact ? plant->exact : plant->engine->step_blocks,
                                 &plant->fleet, &order, applied);
  for (int i = 0; i < rotors; i++) applied[i] *= AT(plant, state_units)[ROTOR_SPEEDS];
  if (RECORD(plant)->is_fixed) {  // on a stand nothing crashes, whichever way up
    __builtin_memset(crash_of(plant), 0, scalar_bytes(plant, 1));
    overwrite(plant, POSITION, AT(plant, state), ROTOR_SPEEDS);
  } else {
    read_next(plant);
  }
  double spoilt = 0;  // NaN if any value is not finite
  for (int i = 0; i < vector_size(plant_shape(plant)); i++) spoilt += AT(plant, next)[i] * 0;
  return real_is_finite(spoilt);
}

// A little under the limit, so that rounding to the engine's type stays within it.
static void guard_rates(qc_plant *plant) {
  const vec3 rates = v3_load(AT(plant, next) + BODY_RATES);
  const double size = v3_length(rates), limit = RECORD(plant)->max_rate;
  if (size <= limit) return;
  double clamped[3];
  v3_store(clamped, v3_scale(rates, limit / size * (1 - 4 * plant->engine->epsilon())));
  overwrite(plant, BODY_RATES, clamped, 3);
  RECORD(plant)->guard_bits = RATES_CLAMPED;
}

QC_INLINE int crash_code(qc_plant *plant) {
  double code;
  plant->engine->single->widen(crash_of(plant), &code, 1);
  return (int)code;
}

// Guards let the flight go on, so the state forgets that it diverged.
static void guard_step(qc_plant *plant) {
  guard_rates(plant);
  if (RECORD(plant)->crash < DIVERGED) return;
  const double code = (double)(RECORD(plant)->crash -= DIVERGED);
  plant->engine->single->narrow(&code, crash_of(plant), 1);
  if (!RECORD(plant)->guard_bits) RECORD(plant)->guard_bits = INSTABILITY_PASSED;
}

/* Take one step under inputs that `bad_input` has passed, unless `is_spoilt`. Returns whether the
 * flight can go on: with guards it always can. */
QC_INLINE int step_plant(qc_plant *plant, int is_spoilt, double dt) {
  qc_plant_record *r = RECORD(plant);
  double command[QC_MAX_ROTORS];
  for (qc_i64 i = 0; i < r->command_size; i++) command[i] = AT(plant, command)[i] * r->per_unit;
  if (r->tilt_count > 0 && plant->fleet.rotors > 0 && !is_spoilt) follow_tilts(plant);
  if (r->push_count > 0 && !is_spoilt) sum_pushes(plant);
  remember_state(plant);
  r->guard_bits = 0;
  if (is_spoilt || !take_step(plant, (int)r->kind, command, dt)) {
    if (r->max_rate <= 0) return 0;
    take_back_step(plant);
    read_next(plant);
    r->guard_bits = STATE_KEPT;
  } else {
    r->crash = crash_code(plant);
    if (r->max_rate > 0) guard_step(plant);
    if (r->crash >= DIVERGED) return 0;
    if (r->may_stall && !r->has_stalled) {
      r->has_stalled = position_stalls(AT(plant, missed), AT(plant, state), AT(plant, next), dt);
    }
  }
  find_accelerations(plant, dt);
  return 1;
}

/* Publish the wind, the electrics and the thrusts, unless this step has. */
static void observe_plant(qc_plant *plant, qc_i64 step) {
  if (RECORD(plant)->observed_at == step) return;
  RECORD(plant)->observed_at = step;
  const qc_single *single = plant->engine->single;
  const int rotors = plant->fleet.rotors;
  double stored[2 * (QC_OBSERVED_BEFORE_MOTORS + QC_MAX_ROTORS)];  // no type takes more
  plant->engine->observe(&plant->fleet, stored);
  single->widen(stored, AT(plant, observed), (size_t)(QC_OBSERVED_BEFORE_MOTORS + rotors));
  single->thrusts(&plant->fleet, AT(plant, thrusts));
  for (int i = 0; i < rotors; i++) AT(plant, thrusts)[i] *= parameters_of(plant)->mass;
}

// The stand takes what would have accelerated the vehicle: m R^T v' and J W'.
static void find_load(qc_plant *plant) {
  const qc_parameters *p = parameters_of(plant);
  double speeds[QC_MAX_ROTORS], rate[QC_MAX_STATE];
  for (int i = 0; i < plant->fleet.rotors; i++) {
    speeds[i] = AT(plant, applied)[i] / AT(plant, state_units)[ROTOR_SPEEDS];
  }
  const qc_order order = {0, speeds, 0, NULL, 0, 0, NULL};
  plant->engine->single->derivative(&plant->fleet, &order, rate);
  const mat3 rotation = quat_matrix(quat_load(AT(plant, state) + ATTITUDE));
  const vec3 force = v3_scale(m3_apply_transposed(rotation, v3_load(rate + VELOCITY)), p->mass);
  v3_store(AT(plant, load), force);
  for (int k = 0; k < 3; k++) AT(plant, load)[3 + k] = wide_dot(p->inertia[k], rate + BODY_RATES);
}

/* Make `next` the state, and return the bits that it shows. */
QC_INLINE int publish_plant(qc_plant *plant, qc_i64 step) {
  const qc_shape shape = plant_shape(plant);
  __builtin_memcpy(AT(plant, state), AT(plant, next), (size_t)vector_size(shape) * sizeof(double));
  if (RECORD(plant)->is_fixed) find_load(plant);
  if (RECORD(plant)->has_unsteady_air) observe_plant(plant, step);
  return envelope_bits(AT(plant, envelope), shape.rotors, AT(plant, state), AT(plant, observed)) |
         (int)RECORD(plant)->guard_bits | (int)RECORD(plant)->crash << CRASH_SHIFT |
         (RECORD(plant)->has_stalled ? POSITION_STALLED : 0);
}

/* Point the fleet at the record's words, and find the first accelerations by a trial step. */
static void start_plant(qc_plant *plant, double dt) {
  qc_fleet *fleet = &plant->fleet;
  fleet->constants.first = AT(plant, constants);
  fleet->extras.first = AT(plant, extras);
  fleet->states = AT(plant, stored);
  fleet->push = AT(plant, push);
  fleet->queues = AT(plant, queue);
  fleet->delays = &plant->delay;
  refit(plant);
  read_next(plant);
  __builtin_memcpy(AT(plant, state), AT(plant, next),
                   (size_t)vector_size(plant_shape(plant)) * sizeof(double));

  uint64_t trial_clock[2];
  double speeds[QC_MAX_ROTORS];
  __builtin_memcpy(trial_clock, AT(plant, clock), sizeof trial_clock);
  for (int i = 0; i < fleet->rotors; i++) {
    speeds[i] = AT(plant, state)[ROTOR_SPEEDS + i] / AT(plant, state_units)[ROTOR_SPEEDS];
  }
  fleet->clocks = trial_clock;
  fleet->queue_rows = 0;
  remember_state(plant);
  if (take_step(plant, 0, speeds, dt)) find_accelerations(plant, dt);
  take_back_step(plant);
  read_next(plant);

  fleet->clocks = (uint64_t *)AT(plant, clock);
  fleet->queue_rows = plant->delay = (int)RECORD(plant)->delay;
  observe_plant(plant, 0);
}

#endif
