/* Contact by impulses, between the vehicle's spheres and the ground and boxes.
 *
 * Gaps and normals are taken where the step began, and no sphere may close more than its gap in the
 * step. Every box lies behind the plane through its nearest point, so no speed is enough to pass
 * through one. Impulses are divided by the mass, and all vectors are in the starting body frame. */
#ifndef QC_WORLD_IMPULSE_H
#define QC_WORLD_IMPULSE_H

#include "../physics/step.h"
#include "world.h"

enum { CONTACTS_A_SPHERE = 3, MAX_CONTACTS = CONTACTS_A_SPHERE * (QC_MAX_ROTORS + 1) };
enum { CLOSING_SWEEPS = 24, BOUNCING_SWEEPS = 16 };

#define NO_GAP REAL(1e6)  // m: marks an empty place

typedef struct {
  vec3 velocity, rates;
} qc_motion;

typedef struct {
  vec3 normal, arm;  // out of the obstacle; from the centre of mass to the touching point
  real gap;
  mask is_live;
  real approach, least_speed;      // along the normal: before contact, and what it allows
  real normal_mass, sliding_mass;  // impulse for a unit change of speed
  real pressure;                   // impulses so far
  vec3 friction;
} qc_contact;

typedef struct {
  qc_contact all[MAX_CONTACTS];
  int count;
  mat3 inverse_inertia;  // m / J
  real friction;
} qc_contacts;

QC_INLINE vec3 point_velocity(qc_motion motion, vec3 arm) {
  return v3_add(motion.velocity, v3_cross(motion.rates, arm));
}

// Put an obstacle among a sphere's nearest, which are kept with the nearest last.
QC_FUNCTION void consider(qc_contact *nearest, real gap, vec3 normal) {
  for (int i = CONTACTS_A_SPHERE - 1; i >= 0; i--) {
    const mask is_nearer = gap < nearest[i].gap;
    const real displaced_gap = choose(is_nearer, nearest[i].gap, gap);
    const vec3 displaced_normal = v3_choose(is_nearer, nearest[i].normal, normal);
    nearest[i].gap = choose(is_nearer, gap, nearest[i].gap);
    nearest[i].normal = v3_choose(is_nearer, normal, nearest[i].normal);
    gap = displaced_gap;
    normal = displaced_normal;
  }
}

/* Find each sphere's obstacles within `range` of the centre of mass, and return whether the free
 * motion would run into one. A sphere whose centre is inside a box is left to fly out. */
QC_FUNCTION mask find_contacts(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                               const qc_world *world, vec3 position, mat3 rotation,
                               qc_motion motion, real dt, real range, qc_contacts *contacts) {
  mask collides = mask_none();
  BOXES_NEAR(near, world, box, position, position, range);
  contacts->count = CONTACTS_A_SPHERE * (shape.rotors + 1);
  for (int i = 0; i <= shape.rotors; i++) {
    const qc_sphere sphere = sphere_of(shape, e, i);
    const vec3 center = v3_add(position, m3_apply(rotation, sphere.offset));
    const vec3 move = v3_scale(m3_apply(rotation, point_velocity(motion, sphere.offset)), dt);
    qc_contact *nearest = contacts->all + CONTACTS_A_SPHERE * i;
    for (int k = 0; k < CONTACTS_A_SPHERE; k++) {
      nearest[k].gap = NO_GAP;
      nearest[k].normal = rotation.z;
    }

    const real height = at_least((center.z - m->ground_z) - sphere.radius, REAL(0));
    consider(nearest, choose(position.z - m->ground_z < range, height, NO_GAP), rotation.z);
    collides = collides | (move.z < -height);

    for (int k = 0; k < near.count; k++) {
      const qc_box *box = world->boxes + nearby_number(&near, k);
      const mask is_near = is_in_line_with(box, position, range);
      if (!mask_any(is_near)) continue;
      const vec3 away = away_from_box(box, center);
      const real distance = v3_length(away), gap = at_least(distance - sphere.radius, REAL(0));
      const vec3 normal = v3_scale(away, REAL(1) / distance);
      const mask counts = is_near & (distance > REAL(1e-6)) & (distance < range);
      consider(nearest, choose(counts, gap, NO_GAP), m3_apply_transposed(rotation, normal));
      collides = collides | (counts & (v3_dot(move, normal) < -gap) &
                             path_meets(box, center, move, sphere.radius));
    }
    for (int k = 0; k < CONTACTS_A_SPHERE; k++) {
      nearest[k].arm = v3_sub(sphere.offset, v3_scale(nearest[k].normal, sphere.radius));
    }
  }
  return collides;
}

// The speed that a unit impulse along `direction` gives its point of action, along itself.
QC_FUNCTION real mobility(const mat3 *inverse_inertia, vec3 arm, vec3 direction) {
  const vec3 moment = v3_cross(arm, direction);
  return REAL(1) + v3_dot(moment, m3_apply(*inverse_inertia, moment));
}

QC_FUNCTION void start_contacts(qc_contacts *contacts, mask collides, qc_motion motion, real dt) {
  const mat3 *inverse = &contacts->inverse_inertia;
  const real one = REAL(1), zero = REAL(0);
  for (qc_contact *c = contacts->all; c < contacts->all + contacts->count; c++) {
    c->is_live = collides & (c->gap < NO_GAP);
    c->pressure = zero;
    c->approach = -v3_dot(point_velocity(motion, c->arm), c->normal);
    if (!mask_any(c->is_live)) continue;
    const real along = mobility(inverse, c->arm, c->normal);
    const real in_all = mobility(inverse, c->arm, v3(one, zero, zero)) +
                        mobility(inverse, c->arm, v3(zero, one, zero)) +
                        mobility(inverse, c->arm, v3(zero, zero, one));
    c->normal_mass = one / along;
    c->sliding_mass = REAL(1.5) / at_least(in_all - along, REAL(2));  // stable below 2 / that sum
    c->least_speed = -c->gap / dt;
    c->friction = v3_zero();
  }
}

QC_INLINE qc_motion pushed(const qc_contacts *contacts, const qc_contact *c, qc_motion motion,
                           vec3 impulse) {
  const vec3 turn = m3_apply(contacts->inverse_inertia, v3_cross(c->arm, impulse));
  const qc_motion after = {v3_choose(c->is_live, v3_add(motion.velocity, impulse), motion.velocity),
                           v3_choose(c->is_live, v3_add(motion.rates, turn), motion.rates)};
  return after;
}

// Gauss-Seidel: each contact in turn opposes sliding, within Coulomb's cone, then pushes but never
// pulls.
QC_FUNCTION qc_motion solve_contacts(qc_contacts *contacts, qc_motion motion, int sweeps) {
  for (int sweep = 0; sweep < sweeps; sweep++) {
    for (qc_contact *c = contacts->all; c < contacts->all + contacts->count; c++) {
      if (!mask_any(c->is_live)) continue;
      const vec3 velocity = point_velocity(motion, c->arm);
      const vec3 slip = v3_sub(velocity, v3_scale(c->normal, v3_dot(velocity, c->normal)));
      const vec3 wanted = v3_sub(c->friction, v3_scale(slip, c->sliding_mass));
      const real size = v3_length(wanted), limit = contacts->friction * c->pressure;
      const vec3 friction = v3_scale(wanted, choose(size > limit, limit / size, REAL(1)));
      motion = pushed(contacts, c, motion, v3_sub(friction, c->friction));
      c->friction = friction;

      const real lacking = c->least_speed - v3_dot(point_velocity(motion, c->arm), c->normal);
      const real pressure = at_least(c->pressure + lacking * c->normal_mass, REAL(0));
      motion = pushed(contacts, c, motion, v3_scale(c->normal, pressure - c->pressure));
      c->pressure = choose(c->is_live, pressure, REAL(0));
    }
  }
  return motion;
}

// Contacts that closed now part at `restitution` times their approach, unless that was a mere
// settling. So do those that nearly closed, or a level drop would trip over its first sphere.
// A hard or inverted touch is a crash. `up` is the world's z.
QC_FUNCTION void start_bounce(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                              real restitution, real settling, real dt, vec3 up,
                              qc_contacts *contacts, real *x) {
  for (qc_contact *c = contacts->all; c < contacts->all + contacts->count; c++) {
    const real nearly = c->approach * dt + REAL(0.02) * e->reach;
    const mask nearly_closed = (c->approach > settling) & (c->gap < nearly);
    c->is_live = c->is_live & ((c->pressure > REAL(0)) | nearly_closed);
    c->least_speed = choose(c->approach > settling, restitution * c->approach, REAL(0));
    const mask is_landing = c->is_live & (v3_dot(c->normal, up) > REAL(0.7));
    report_crash(shape, c->is_live & (c->approach > m->crash_speed), REAL(CRASH_BY_IMPACT), x);
    report_crash(shape, is_landing & (up.z < REAL(0)), REAL(CRASH_INVERTED), x);
  }
}

// Twice the kinetic energy, divided by the mass.
QC_FUNCTION real twice_kinetic_energy(const qc_effect_constants *e, qc_motion motion) {
  return v3_dot(motion.velocity, motion.velocity) +
         v3_dot(motion.rates, m3_apply(e->inertia, motion.rates));
}

QC_INLINE qc_motion scaled_motion(qc_motion motion, real factor) {
  const mask is_still = factor <= REAL(0);
  const qc_motion scaled = {v3_choose(is_still, v3_zero(), v3_scale(motion.velocity, factor)),
                            v3_choose(is_still, v3_zero(), v3_scale(motion.rates, factor))};
  return scaled;
}

// What the sweeps leave of the motion that they were to stop would add up to a creep.
QC_FUNCTION mask is_residue(const qc_effect_constants *e, qc_motion left, qc_motion before) {
  const real gain = REAL(256);  // keeps small squares within a posit's reach
  const real share = REAL((0.01 + 4 * (double)REAL_EPSILON) * (0.01 + 4 * (double)REAL_EPSILON));
  return twice_kinetic_energy(e, scaled_motion(left, gain)) <
         share * at_most(twice_kinetic_energy(e, scaled_motion(before, gain)), REAL(65536));
}

// What contact needs to know of the state before a free step.
typedef struct {
  qc_pose pose;
  real climb, crash;
  real carried[2];  // the remainders of x and y, with QC_CARRIES_SUMS
} qc_departure;

QC_INLINE qc_departure departure_of(qc_shape shape, const real *x) {
  qc_departure from = {pose_of(x), x[VELOCITY + 2], REAL(0), {REAL(0), REAL(0)}};
  if (has(shape, QC_WORLD)) from.crash = x[memory_index(shape) + CRASH];
  for (int i = 0; has(shape, QC_CARRIES_SUMS) && i < 2; i++) {
    from.carried[i] = x[vector_size(shape) + i];
  }
  return from;
}

// A slide goes on carrying the level position's remainders, or far out it would stall.
QC_INLINE void carry_slide(qc_shape shape, mask slides, const qc_departure *from, vec3 move,
                           real *x) {
  real level[2] = {from->pose.position.x, from->pose.position.y};
  real *remainder = x + vector_size(shape);
  for (int i = 0; i < 2; i++) {
    real carried = from->carried[i];
    add_compensated(level + i, &carried, i == 0 ? move.x : move.y, QC_GAIN(1));
    x[POSITION + i] = choose(slides, level[i], x[POSITION + i]);
    remainder[i] = choose(slides, carried, remainder[i]);
  }
}

/* Correct `x`, the outcome of a free step of `dt`. */
QC_OUT_OF_LINE void collide(qc_shape shape, const qc_model *m, const qc_effect_constants *e,
                            const qc_world *world, const qc_departure *from, real dt, real *x) {
  const qc_pose start = from->pose;
  const vec3 velocity = v3_load(x + VELOCITY), rates = v3_load(x + BODY_RATES);
  const real range =
      e->reach + REAL(2) * dt * (v3_length(velocity) + e->reach * v3_length(rates)) + REAL(0.01);
  mask is_near = start.position.z - m->ground_z < range;
  BOXES_NEAR(near, world, box, start.position, start.position, range);
  for (int k = 0; k < near.count; k++) {
    const qc_box *box = world->boxes + nearby_number(&near, k);
    is_near = is_near | is_in_line_with(box, start.position, range);
  }
  if (!mask_any(is_near)) return;

  const mat3 rotation = quat_matrix(start.attitude);
  const qc_motion free_motion = {m3_apply_transposed(rotation, velocity), rates};
  qc_contacts contacts;
  const mask collides = is_near & find_contacts(shape, m, e, world, start.position, rotation,
                                                free_motion, dt, range, &contacts);
  if (!mask_any(collides)) return;

  const mat3 inverse = m->inverse_inertia;
  contacts.inverse_inertia.x = v3_scale(inverse.x, e->per_moment_unit);
  contacts.inverse_inertia.y = v3_scale(inverse.y, e->per_moment_unit);
  contacts.inverse_inertia.z = v3_scale(inverse.z, e->per_moment_unit);
  contacts.friction = world->numbers->friction;
  start_contacts(&contacts, collides, free_motion, dt);
  qc_motion closing = solve_contacts(&contacts, free_motion, CLOSING_SWEEPS);

  const real settling = REAL(0.2) + REAL(2) * m->gravity * dt;
  start_bounce(shape, m, e, world->numbers->restitution, settling, dt, rotation.z, &contacts, x);
  qc_motion parting = solve_contacts(&contacts, closing, BOUNCING_SWEEPS);

  const mask stays = is_residue(e, closing, free_motion);
  closing = scaled_motion(closing, choose(stays, REAL(0), REAL(1)));
  const vec3 move = v3_scale(m3_apply(rotation, closing.velocity), dt);

  // Newton's restitution with friction can create energy. Allow no more than the free step had.
  const real free_rise = REAL(0.5) * dt * (from->climb + velocity.z);
  const real before =
      twice_kinetic_energy(e, free_motion) + REAL(2) * m->gravity * (free_rise - move.z);
  const real allowed = at_least(before, twice_kinetic_energy(e, closing)),
             found = twice_kinetic_energy(e, parting);
  const real factor = choose(found > allowed, real_sqrt(allowed / found), REAL(1));
  parting = scaled_motion(parting, choose(is_residue(e, parting, free_motion), REAL(0), factor));

  real after[RIGID_BODY_SIZE], turn[4], held[4];
  v3_store(after + POSITION, v3_add(start.position, move));
  v3_store(after + VELOCITY, m3_apply(rotation, parting.velocity));
  v3_store(after + BODY_RATES, parting.rates);
  quat_store(held, start.attitude);
  quat_store(turn, quat_rate(start.attitude, closing.rates));
  for (int i = 0; i < 4; i++) turn[i] = held[i] + dt * turn[i];
  const quat turned = quat_within_range(quat_load(turn));
  quat_store(turn, quat_scale(turned, quat_inverse_norm(turned)));
  for (int i = 0; i < 4; i++) after[ATTITUDE + i] = choose(stays, held[i], turn[i]);
  apply_contact(shape, collides, after, x);
  if (has(shape, QC_CARRIES_SUMS)) {
    carry_slide(shape, collides & mask_not(stays) & all_finite(x, RIGID_BODY_SIZE), from, move, x);
  }
}

#endif
