/* Where a ray first meets the ground or a box. This is for float64, with QC_BOX_TREES. */
#ifndef QC_WORLD_RAY_H
#define QC_WORLD_RAY_H

#include "world.h"

typedef struct {
  real distance;
  vec3 normal;  // out of the surface
} qc_hit;

QC_INLINE qc_hit nearer_hit(mask happens, qc_hit candidate, qc_hit so_far) {
  const mask is_nearer = happens & (candidate.distance <= so_far.distance);
  const qc_hit hit = {choose(is_nearer, candidate.distance, so_far.distance),
                      v3_choose(is_nearer, candidate.normal, so_far.normal)};
  return hit;
}

/* The nearer of `so_far` and the ground. A ray from below it meets it at once. */
QC_FUNCTION qc_hit cast_at_ground(real ground_z, vec3 origin, vec3 direction, qc_hit so_far) {
  const real height = at_least(origin.z - ground_z, REAL(0));
  const qc_hit hit = {height / -direction.z, v3(REAL(0), REAL(0), REAL(1))};
  return nearer_hit(direction.z < REAL(0), hit, so_far);
}

/* The nearer of `so_far` and the box: the ray is in the box while it is between each pair of faces.
 * A ray from inside meets it at once. */
QC_FUNCTION qc_hit cast_at_box(const qc_box *box, vec3 origin, vec3 direction, qc_hit so_far) {
  real from[3], along[3], half[3];
  v3_store(from, place_in_box(box, origin));
  v3_store(along, turned_into_box(box, direction));
  v3_store(half, box->half_size);

  qc_hit entry = {REAL(0), v3(-along[0], -along[1], -along[2])};
  real leaves = so_far.distance + REAL(1);
  mask misses = mask_none();
  for (int axis = 0; axis < 3; axis++) {
    const mask crosses = real_abs(along[axis]) > REAL(0);
    real face[3] = {REAL(0), REAL(0), REAL(0)};
    face[axis] = choose(along[axis] < REAL(0), REAL(1), REAL(-1));
    const real enters = (face[axis] * half[axis] - from[axis]) / along[axis];
    const mask is_later = crosses & (enters >= entry.distance);
    entry.distance = choose(is_later, enters, entry.distance);
    entry.normal = v3_choose(is_later, v3_load(face), entry.normal);
    const real far_face = (-face[axis] * half[axis] - from[axis]) / along[axis];
    leaves = choose(crosses, at_most(leaves, far_face), leaves);
    misses = misses | (mask_not(crosses) & (real_abs(from[axis]) > half[axis]));
  }
  entry.normal = turned_out_of_box(box, entry.normal);
  return nearer_hit(mask_not(misses) & (entry.distance < leaves), entry, so_far);
}

/* The boxes that a ray may meet within `reach` times its direction. `tree` may be null. */
QC_FUNCTION void find_boxes_on_ray(const qc_box_node *tree, int count, vec3 origin, vec3 direction,
                                   real reach, qc_nearby *near) {
  const qc_region ray = {1,
                         {origin.x, origin.y, origin.z},
                         {1 / direction.x, 1 / direction.y, 1 / direction.z},
                         reach};
  near->count = 0;
  near->is_listed =
      tree && real_is_finite(v3_dot(origin, direction)) && list_boxes_in(tree, &ray, near);
  if (!near->is_listed) near->count = count;
}

#endif
