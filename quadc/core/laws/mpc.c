/* The law `mpc`: linear model-predictive control about the hover, down to the rotors.
 *
 * Each mode is a chain of integrators behind the rotors' lag. Lift leads to climb and height; roll
 * and pitch, through the tilt, to sideways and forward position; and yaw to the heading. A state is
 * taken from the reference as it would go on at its present acceleration, which keeps it small. */
#include "mpc_solver.h"

#define LAW_RATE MPC_RATE
#define LAW_SIGNALS(X) X(real, iterations, "")
#define LAW_MEMORY  \
  mpc_iterate last; \
  vec3 unlearnt;

#include "law.h"

enum { LIFT, ROLLING, PITCHING, YAWING };
enum { PLACE, SPEED, ACCELERATION, JERK, LAGGING };

typedef struct QC_MAY_ALIAS {
  mpc_matrices matrices;
  real step;                             // s
  real to_modes[MPC_MODES][LAW_ROTORS];  // the first rows of T^-1
  real per_effect[MPC_MODES];            // of each mode, for 1 N or 1 rad/s^2
  real per_mass;                         // 1 / the mass that the matrices are for
  real place_gain[MPC_MODES];            // 1/s: the speed that the optimum seeks for a gap
  real speed_gain[MPC_MODES];            // 1/s: the acceleration, likewise, for a lack of speed
  real drag;                             // 1/s: the level deceleration for a speed, near the hover
} mpc_tables;

/* A roll moves the vehicle to its right, and a pitch forward. */
QC_INLINE void put(mpc_problem *p, int at, qc_phasor nose, vec3 world) {
  p->given[LIFT][at] = world.z;
  p->given[ROLLING][at] = world.x * nose.sine - world.y * nose.cosine;
  p->given[PITCHING][at] = world.x * nose.cosine + world.y * nose.sine;
}

/* The errors in position and velocity. The linear model knows no limit to speed or tilt, so they
 * are cut to those for which its optimum keeps within the stack's. */
QC_FUNCTION void put_errors(const law_input *in, const mpc_tables *t, qc_phasor nose,
                            mpc_problem *p) {
  const law_point *now = &in->reference;
  const vec3 place_gain = v3(t->place_gain[ROLLING], t->place_gain[ROLLING], t->place_gain[LIFT]);
  const vec3 speed_gain = v3(t->speed_gain[ROLLING], t->speed_gain[ROLLING], t->speed_gain[LIFT]);
  const vec3 whole = v3_sub(in->position, now->position);
  const real distance = at_least(distance_of(whole), REAL(0.001));
  const real gain = at_least(place_gain.x, place_gain.z);
  const real speed = closing_speed(v3(gain, in->acceleration, in->max_speed), distance);
  const vec3 gap = v3_scale(whole, speed / (gain * distance));
  const vec3 drift = v3_sub(in->velocity, now->velocity);

  const vec3 pull = v3_mul(speed_gain, v3_add(drift, v3_mul(place_gain, gap)));
  const vec3 acceleration = v3_sub(now->acceleration, pull);
  const vec3 asked = v3_sub(v3_add(acceleration, v3_upright(in->gravity)), in->disturbance);
  const vec3 beyond = v3_sub(asked, law_thrust_for(in, acceleration));
  put(p, PLACE, nose, gap);
  put(p, SPEED, nose,
      v3_add(drift, v3(beyond.x / speed_gain.x, beyond.y / speed_gain.y, beyond.z / speed_gain.z)));
}

/* The tilt and the body rates, from those that the reference needs, as an acceleration and a jerk.
 * The thrust's direction n must turn at n x f' / |f|. */
QC_FUNCTION void put_attitude(const law_input *in, qc_phasor nose, vec3 thrust, vec3 slope,
                              mpc_problem *p) {
  const law_point *now = &in->reference;
  const vec3 turn = law_turn_to(in, thrust, now->yaw);
  const real per_size = REAL(1) / at_least(v3_length(thrust), REAL(0.001));
  const vec3 tilting = v3_scale(v3_cross(v3_scale(thrust, per_size), slope), per_size);
  const vec3 rates = v3_sub(in->body_rates, m3_apply_transposed(in->rotation, tilting));
  put(p, JERK, nose, now->jerk);
  p->given[LIFT][ACCELERATION] = p->given[YAWING][ACCELERATION] = p->given[YAWING][JERK] = REAL(0);
  p->given[ROLLING][ACCELERATION] = -in->gravity * turn.x;
  p->given[PITCHING][ACCELERATION] = -in->gravity * turn.y;
  p->given[ROLLING][JERK] = p->given[ROLLING][JERK] + in->gravity * rates.x;
  p->given[PITCHING][JERK] = p->given[PITCHING][JERK] + in->gravity * rates.y;
  p->given[YAWING][PLACE] = -clamp(turn.z, REAL(-0.5), REAL(0.5));
  p->given[YAWING][SPEED] = rates.z - now->yaw_rate;
}

QC_FUNCTION void put_reference(const law_input *in, real step, qc_phasor nose, mpc_problem *p) {
  const law_point *now = &in->reference;
  real count = REAL(0);
  for (int at = MPC_STATES; at < MPC_GIVEN; at += MPC_ORDERS) {
    const real t = step * (count = count + REAL(1));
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

/* The steady input cancels the disturbances. Lift counts for less when tilted, or heavier. */
QC_FUNCTION void put_rotors(const law_input *in, const mpc_tables *t, real upward, mpc_problem *p) {
  const real weight = in->mass / at_least(in->rotation.z.z, REAL(0.5));
  const vec3 unwanted = in->angular_disturbance;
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
  const real upward = at_least(thrust.z, REAL(0.2) * in->gravity);
  mpc_problem problem;
  put_errors(in, tables, nose, &problem);
  put_attitude(in, nose, v3(thrust.x, thrust.y, upward), slope, &problem);
  put_reference(in, tables->step, nose, &problem);
  put_rotors(in, tables, thrust.z, &problem);

  real plan[LAW_ROTORS][MPC_HORIZON], first[LAW_ROTORS];
  const int taken = mpc_solve(&tables->matrices, &problem, MPC_ITERATIONS, &memory->last, plan);
  signals->iterations = taken ? REAL(MPC_ITERATIONS) : REAL(0);
  for (int i = 0; i < LAW_ROTORS; i++) first[i] = plan[i][0];
  (void)settings;
  return law_rotors(first);
}
