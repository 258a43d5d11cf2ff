/* The law `mpc`: linear model-predictive control about the hover, down to the rotors.
 *
 * Each mode is a chain of integrators behind the rotors' lag. Lift leads to climb and height; roll
 * and pitch, through the tilt, to sideways and forward position; and yaw to the heading. A state is
 * taken from the reference as it would go on at its present acceleration, which keeps it small. */
#include "mpc_solver.h"

#define LAW_RATE MPC_RATE
#define LAW_IS_RELATIVE 1
#define LAW_SIGNALS(X) X(real, iterations, "")
#define LAW_MEMORY  \
  mpc_iterate last; \
  vec3 unlearnt;

#include "law.h"

enum { LIFT, ROLLING, PITCHING, YAWING };
enum { PLACE, SPEED, ACCELERATION, JERK, LAGGING };

typedef struct QC_MAY_ALIAS {
  mpc_matrices matrices;
  real to_modes[MPC_MODES][LAW_ROTORS];  // the first rows of T^-1
  real per_effect[MPC_MODES];            // of each mode, for 1 N or 1 rad/s^2
  real per_mass;                         // 1 / the mass that the matrices are for
  vec3 place_gain;                       // 1/s: the speed that the optimum seeks for a gap
  vec3 speed_gain, per_speed_gain;       // 1/s: the acceleration, likewise, for a lack of speed
  real tilt[2], yaw[2];                  // for closing_speed: likewise, and the braking
  real drag;                             // 1/s: the level deceleration for a speed, near the hover
  mat3 inertia, inverse_inertia;         // scaled to about 1, for a narrow type
} mpc_tables;

/* A roll moves the vehicle to its right, and a pitch forward. */
QC_INLINE void put(mpc_problem *p, int at, qc_phasor nose, vec3 world) {
  p->given[LIFT][at] = world.z;
  p->given[ROLLING][at] = world.x * nose.sine - world.y * nose.cosine;
  p->given[PITCHING][at] = world.x * nose.cosine + world.y * nose.sine;
}

/* The thrust over the mass that a climb may ask for. On a lopsided airframe, more would be had only
 * by giving up attitude, and the optimum would buy it with a spin. */
QC_FUNCTION real balanced_reach(const law_input *in, const mpc_tables *t) {
  real lift = REAL(100);
  for (int i = 0; i < LAW_ROTORS; i++) {
    lift = at_most(lift, in->rotors[i].most / at_least(t->matrices.to_rotors[i][LIFT], REAL(0.01)));
  }
  const real balanced = REAL(0.9) * lift / (t->per_effect[LIFT] * in->mass);
  return at_most(in->reach, at_least(balanced, REAL(1.2) * in->gravity));
}

/* The errors in position and velocity. The linear model knows no limit to speed or tilt, so they
 * are cut to those for which its optimum keeps within the stack's. Returns the acceleration that
 * the optimum then seeks, beyond the reference's. */
QC_FUNCTION vec3 put_errors(const law_input *in, const mpc_tables *t, qc_phasor nose,
                            mpc_problem *p) {
  const law_point *now = &in->reference;
  const vec3 whole = v3_sub(in->position, now->position);
  const real distance = at_least(distance_of(whole), REAL(0.001));
  const vec3 away = v3_scale(whole, REAL(1) / distance);
  const real gain = at_least(v3_length(v3_mul(t->place_gain, away)), REAL(0.01));
  const real speed = closing_speed(v3(gain, in->acceleration, in->max_speed), distance);
  const vec3 gap = v3_scale(away, speed / gain);
  const vec3 drift = v3_sub(in->velocity, now->velocity);

  const vec3 pull = v3_mul(t->speed_gain, v3_add(drift, v3_mul(t->place_gain, gap)));
  const vec3 acceleration = v3_sub(now->acceleration, pull);
  const vec3 asked = v3_sub(v3_add(acceleration, v3_upright(in->gravity)), in->disturbance);
  const vec3 given = within_reach(in->gravity, in->tilt_tangent, asked, balanced_reach(in, t));
  const vec3 beyond = v3_sub(asked, given);
  put(p, PLACE, nose, gap);
  put(p, SPEED, nose, v3_add(drift, v3_mul(beyond, t->per_speed_gain)));
  return v3_sub(v3_zero(), v3_add(pull, beyond));
}

/* The tilt and the body rates, as an acceleration and a jerk. The tilt is taken from that of the
 * `sought` thrust, where the linear model is exact however far that leans, and cut so that the
 * optimum keeps within the stack's rates. The thrust's direction n must turn at n x f' / |f|. */
QC_FUNCTION void put_attitude(const law_input *in, const mpc_tables *t, qc_phasor nose, vec3 sought,
                              vec3 thrust, vec3 slope, mpc_problem *p) {
  const law_point *now = &in->reference;
  const vec3 turn = law_turn_to(in, thrust, now->yaw);
  const real angle = at_least(v3_length(v3_level(turn)), REAL(0.001));
  const vec3 tilting_approach = v3(t->tilt[0], t->tilt[1], in->max_tilt_rate);
  const real per_angle =
      in->gravity * (closing_speed(tilting_approach, angle) / (t->tilt[0] * angle));
  const real yaw =
      closing_speed(v3(t->yaw[0], t->yaw[1], in->max_yaw_rate), real_abs(turn.z)) / t->yaw[0];
  const real per_size = REAL(1) / at_least(v3_length(thrust), in->gravity);
  const vec3 tilting = v3_scale(v3_cross(v3_scale(thrust, per_size), slope), per_size);
  const vec3 rates = v3_sub(in->body_rates, m3_apply_transposed(in->rotation, tilting));
  put(p, ACCELERATION, nose, sought);
  put(p, JERK, nose, now->jerk);
  real *roll = p->given[ROLLING], *pitch = p->given[PITCHING], *heading = p->given[YAWING];
  roll[ACCELERATION] = roll[ACCELERATION] - per_angle * turn.x;
  pitch[ACCELERATION] = pitch[ACCELERATION] - per_angle * turn.y;
  roll[JERK] = roll[JERK] + in->gravity * rates.x;
  pitch[JERK] = pitch[JERK] + in->gravity * rates.y;
  heading[PLACE] = turn.z < REAL(0) ? yaw : -yaw;
  heading[SPEED] = rates.z - now->yaw_rate;
  heading[ACCELERATION] = heading[JERK] = REAL(0);
}

QC_FUNCTION void put_reference(const law_input *in, qc_phasor nose, mpc_problem *p) {
  const law_point *now = &in->reference;
  real count = REAL(0);
  for (int at = MPC_STATES; at < MPC_GIVEN; at += MPC_ORDERS) {
    const real t = REAL(MPC_STEP) * (count = count + REAL(1));
    const law_point then = law_ahead(in, t);
    const vec3 gained = v3_scale(now->acceleration, t);
    const vec3 coasted = v3_scale(v3_add_scaled(now->velocity, gained, REAL(0.5)), t);
    put(p, at + PLACE, nose, v3_sub(v3_sub(then.position, now->position), coasted));
    put(p, at + SPEED, nose, v3_sub(v3_sub(then.velocity, now->velocity), gained));
    put(p, at + ACCELERATION, nose, v3_sub(then.acceleration, now->acceleration));
    put(p, at + JERK, nose, then.jerk);
    real *yaw = p->given[YAWING] + at;
    yaw[PLACE] =
        within_half_turn(then.yaw - now->yaw - clamp(now->yaw_rate * t, REAL(-3), REAL(3)));
    yaw[SPEED] = then.yaw_rate - now->yaw_rate;
    yaw[ACCELERATION] = yaw[JERK] = REAL(0);
  }
}

/* The steady input cancels the disturbances and w x J w. Lift counts for less when tilted, or
 * heavier. */
QC_FUNCTION void put_rotors(const law_input *in, const mpc_tables *t, real upward, mpc_problem *p) {
  const real weight = in->mass / at_least(in->rotation.z.z, REAL(0.5));
  const vec3 gyroscopic = v3_cross(in->body_rates, m3_apply(t->inertia, in->body_rates));
  const vec3 unwanted = v3_sub(in->angular_disturbance, m3_apply(t->inverse_inertia, gyroscopic));
  const real needed[MPC_MODES] = {weight * upward, -unwanted.x, -unwanted.y, -unwanted.z};
  for (int at = 0; at < MPC_GIVEN; at++) {
    if (at != LAGGING) p->given[LIFT][at] = p->given[LIFT][at] * (weight * t->per_mass);
  }
  for (int c = 0; c < MPC_MODES; c++) {
    real present = REAL(0);
    for (int i = 0; i < LAW_ROTORS; i++)
      present = present + t->to_modes[c][i] * in->rotors[i].share;
    p->steady[c] = needed[c] * t->per_effect[c];
    p->given[c][LAGGING] = present - p->steady[c];
  }
  for (int i = 0; i < LAW_ROTORS; i++) {
    p->least[i] = in->rotors[i].least;
    p->most[i] = in->rotors[i].most;
  }
}

static law_command control(const law_input *in, const law_settings *settings, law_memory *memory,
                           law_signals *signals) {
  const mpc_tables *tables = (const mpc_tables *)in->call->tables;
  const qc_phasor nose = qc_phasor_at(yaw_of(in->attitude));
  const law_point *now = &in->reference;

  // The stack learns the drag late. `unlearnt` is the part of the velocity that it has yet to see.
  const real kept = REAL(1) / (REAL(1) + in->disturbance_bandwidth * in->dt);
  memory->unlearnt =
      v3_scale(v3_add_scaled(memory->unlearnt, v3_level(now->acceleration), in->dt), kept);
  const vec3 disturbance = v3_add_scaled(in->disturbance, memory->unlearnt, -tables->drag);
  const vec3 thrust = v3_sub(v3_add(now->acceleration, v3_upright(in->gravity)), disturbance);
  const vec3 slope = v3_add_scaled(now->jerk, v3_level(now->acceleration), tables->drag);
  mpc_problem problem;
  const vec3 sought = put_errors(in, tables, nose, &problem);
  put_attitude(in, tables, nose, sought, v3_add(thrust, sought), slope, &problem);
  put_reference(in, nose, &problem);
  put_rotors(in, tables, thrust.z, &problem);

  real plan[LAW_ROTORS][MPC_HORIZON], first[LAW_ROTORS];
  const int taken = mpc_solve(&tables->matrices, &problem, MPC_ITERATIONS, &memory->last, plan);
  signals->iterations = taken ? REAL(MPC_ITERATIONS) : REAL(0);
  for (int i = 0; i < LAW_ROTORS; i++) first[i] = plan[i][0];
  (void)settings;
  return law_rotors(first);
}
