/* What surrounds a vehicle besides the ground and the steady wind, and the geometry of boxes. */
#ifndef QC_WORLD_WORLD_H
#define QC_WORLD_WORLD_H

#include "../physics/model.h"
#include "../math/noise.h"
#ifdef QC_BOX_TREES
#include "box_tree.h"
#endif

// Upright, and turned about the vertical by the angle whose cosine and sine it holds.
typedef struct QC_MAY_ALIAS {
  vec3 center, half_size;
  real cosine, sine;
} qc_box;

typedef struct QC_MAY_ALIAS {
  qc_u64 start, end;  // ns
  lane velocity[3];   // at its peak
} qc_gust;

typedef struct QC_MAY_ALIAS {
  real restitution, friction;
  vec3 intensity, length_scale;  // of turbulence: along the wind, across it, and vertically
} qc_world_numbers;

typedef struct qc_world {
  const qc_world_numbers *numbers;
  const qc_box *boxes, *water;
  const qc_gust *gusts;
  int box_count, water_count, gust_count, is_turbulent;
  qc_u64 seed;
#ifdef QC_BOX_TREES
  const qc_box_node *box_tree, *water_tree;  // null for a few
#endif
} qc_world;

/* BOXES_NEAR declares `near`: at least those of a world's boxes, or its water, that are in line
 * with some part of the path between two points, to within `margin`, in any lane. */
#ifdef QC_BOX_TREES
QC_OUT_OF_LINE int list_boxes_near(const qc_box_node *tree, vec3 from, vec3 to, real margin,
                                   qc_nearby *near) {
  near->count = 0;
  for (int index = 0; index < LANES; index++) {
    const double start[2] = {LANE_VALUE(from.x, index), LANE_VALUE(from.y, index)};
    const double end[2] = {LANE_VALUE(to.x, index), LANE_VALUE(to.y, index)};
    const double length = __builtin_fabs(end[0] - start[0]) + __builtin_fabs(end[1] - start[1]);
    const double slack = 2 * LANE_VALUE(margin, index) + length / 8;
    if (slack > 1000) return 0;  // where a posit has few bits
    qc_region column = {0, {0, 0, 0}, {0, 0, 0}, 0};
    for (int k = 0; k < 2; k++) {
      column.origin[k] = (start[k] < end[k] ? start[k] : end[k]) - slack;
      column.other[k] = (start[k] < end[k] ? end[k] : start[k]) + slack;
    }
    if (!list_boxes_in(tree, &column, near)) return 0;
  }
  return 1;
}

#define BOXES_NEAR(near, world, kind, from, to, margin)                                       \
  qc_nearby near;                                                                             \
  near.is_listed =                                                                            \
      (world)->kind##_tree && list_boxes_near((world)->kind##_tree, from, to, margin, &near); \
  if (!near.is_listed) near.count = (world)->kind##_count
#else
typedef struct {
  int count;
} qc_every_box;

#define nearby_number(near, k) (k)
#define BOXES_NEAR(near, world, kind, from, to, margin) \
  const qc_every_box near = {(world)->kind##_count}
#endif

// One a vehicle. Time is an integer, so that it is exact in every number type and for any dt.
typedef struct QC_MAY_ALIAS {
  qc_u64 nanoseconds;
  qc_u64 stream;  // which of the seed's turbulences this vehicle meets
} qc_clock;

QC_INLINE real box_top(const qc_box *box) { return box->center.z + box->half_size.z; }

QC_INLINE vec3 turned_into_box(const qc_box *box, vec3 v) {
  return v3(box->cosine * v.x + box->sine * v.y, box->cosine * v.y - box->sine * v.x, v.z);
}

QC_INLINE vec3 turned_out_of_box(const qc_box *box, vec3 v) {
  return v3(box->cosine * v.x - box->sine * v.y, box->cosine * v.y + box->sine * v.x, v.z);
}

QC_INLINE vec3 place_in_box(const qc_box *box, vec3 point) {
  return turned_into_box(box, v3_sub(point, box->center));
}

// Whether a point is above, in or below the box, made larger by `margin`.
QC_INLINE mask is_in_line_with(const qc_box *box, vec3 point, real margin) {
  const vec3 place = v3_abs(place_in_box(box, point));
  return (place.x <= box->half_size.x + margin) & (place.y <= box->half_size.y + margin);
}

// From the box's nearest point to `point`; zero inside it.
QC_INLINE vec3 away_from_box(const qc_box *box, vec3 point) {
  const vec3 place = place_in_box(box, point), half = box->half_size;
  const vec3 nearest = v3(clamp(place.x, -half.x, half.x), clamp(place.y, -half.y, half.y),
                          clamp(place.z, -half.z, half.z));
  return turned_out_of_box(box, v3_sub(place, nearest));
}

// Whether the path from `point` by `move` meets the box, made larger by `margin`: that is, whether
// none of the box's axes separates them, nor any cross product of one with the path.
QC_FUNCTION mask path_meets(const qc_box *box, vec3 point, vec3 move, real margin) {
  const vec3 half_move = v3_scale(turned_into_box(box, move), REAL(0.5)), span = v3_abs(half_move);
  const vec3 middle = v3_add(place_in_box(box, point), half_move);
  const vec3 half = v3_add(box->half_size, v3(margin, margin, margin));
  const vec3 apart = v3_abs(middle), across = v3_abs(v3_cross(middle, half_move));
  return (apart.x <= half.x + span.x) & (apart.y <= half.y + span.y) &
         (apart.z <= half.z + span.z) & (across.x <= half.y * span.z + half.z * span.y) &
         (across.y <= half.z * span.x + half.x * span.z) &
         (across.z <= half.x * span.y + half.y * span.x);
}

// For contact a vehicle is spheres: one at each rotor and, last, one at the centre of mass.
typedef struct {
  vec3 offset;
  real radius;
} qc_sphere;

QC_INLINE qc_sphere sphere_of(qc_shape shape, const qc_effect_constants *e, int i) {
  const qc_sphere body = {v3_zero(), e->body_radius};
  if (i == shape.rotors) return body;
  const qc_sphere propeller = {e->rotors[i].offset, e->rotors[i].radius};
  return propeller;
}

#endif
