/* A pinhole camera. Its turn only takes its pose; since the world stands still, the picture can be
 * cast from that when somebody asks for it. It looks along its x, with y to the left and z up. */
#ifndef QC_COMPONENTS_CAMERA_H
#define QC_COMPONENTS_CAMERA_H

#include "record.h"
//
#include "../world/ray.h"

// `turn` is the place of the camera's attitude on the body, and `pose` of a position and attitude.
// clang-format off
#define QC_CAMERA_FIELDS(X)                                                                 \
  X(PLACE, state) X(PLACE, center) X(VECTOR, mount) X(COUNT, is_offset) X(PLACE, turn)      \
  X(PLACE, pose) X(PLACE, intrinsics) X(COUNT, width) X(COUNT, height) X(NUMBER, reach)     \
  X(NUMBER, ground_z) X(PLACE, boxes) X(COUNT, solid_count) X(COUNT, box_count) \
  X(PLACE, box_tree)
// clang-format on

QC_RECORD(camera, QC_CAMERA_FIELDS);

QC_FUNCTION void run_camera(qc_camera *camera, const qc_moment *now) {
  const double *x = now->memory + camera->state;
  const quat attitude = quat_load(x + ATTITUDE);
  const vec3 arm = v3_sub(camera->mount, v3_load(now->memory + camera->center));
  const vec3 offset = camera->is_offset ? m3_apply(quat_matrix(attitude), arm) : v3_zero();
  double *pose = now->memory + camera->pose;
  v3_store(pose, v3_add(v3_load(x + POSITION), offset));
  quat_store(pose + 3, quat_unit(quat_product(attitude, quat_load(now->memory + camera->turn))));
}

// Squares of 1 m give a tracker something to follow. Sizes beyond an integer's range have none.
QC_INLINE double chequer(vec3 point) {
  const vec3 p = v3_add(point, v3(1e6 + 0.25, 1e6 + 0.25, 1e6 + 0.25));
  if (!(v3_length(point) < 1e6)) return 1;
  return ((qc_i64)p.x + (qc_i64)p.y + (qc_i64)p.z) & 1 ? 0.82 : 1;
}

/* `which` is a box's number, or -1 for the ground. */
QC_FUNCTION vec3 colour_at(const qc_camera *camera, qc_i64 which, vec3 point, vec3 normal) {
  const vec3 solids[] = {{0.85, 0.45, 0.3}, {0.85, 0.78, 0.6}, {0.55, 0.6, 0.75}, {0.7, 0.5, 0.7}};
  const double light = 0.7 + 0.3 * v3_dot(normal, v3(-0.48, -0.36, 0.8));
  if (which >= camera->solid_count) return v3_scale(v3(0.15, 0.4, 0.7), light);
  return v3_scale(which < 0 ? v3(0.4, 0.6, 0.3) : solids[which % 4], light * chequer(point));
}

/* Write rows `first` to `end` of the picture. Depth is along the camera's axis, and infinite where
 * nothing is within reach. */
QC_FUNCTION void cast_picture(const qc_camera *camera, const double *memory, int first, int end,
                              unsigned char *rgba, float *depth) {
  const double *k = memory + camera->intrinsics;  // fx, fy, cx, cy
  const vec3 origin = v3_load(memory + camera->pose);
  const mat3 rotation = quat_matrix(quat_load(memory + camera->pose + 3));
  const qc_box *boxes = (const qc_box *)(memory + camera->boxes);
  for (qc_i64 pixel = first * camera->width; pixel < end * camera->width; pixel++) {
    const double u = (double)(pixel % camera->width), v = (double)(pixel / camera->width);
    // With a forward part of 1, a hit's distance is its depth.
    const vec3 ray = m3_apply(rotation, v3(1, (k[2] - u) / k[0], (k[3] - v) / k[1]));
    const qc_hit nothing = {camera->reach, v3_zero()};
    qc_hit hit = cast_at_ground(camera->ground_z, origin, ray, nothing);
    qc_i64 which = -1;
    qc_nearby near;
    BOXES_ON_RAY(camera, memory, origin, ray, hit.distance, &near);
    for (int n = 0; n < near.count; n++) {
      const int i = nearby_number(&near, n);
      // A nanometre's margin shows a pond that is level with the ground.
      const qc_hit behind = {hit.distance + 1e-9, v3_zero()};
      const qc_hit on_box = cast_at_box(boxes + i, origin, ray, behind);
      if (on_box.distance >= behind.distance) continue;
      hit = on_box;
      which = i;
    }

    const int has_hit = hit.distance < camera->reach;
    const double height = clamp(2 * ray.z / v3_length(ray), 0, 1);
    double colour[3];
    v3_store(colour, has_hit ? colour_at(camera, which, v3_add_scaled(origin, ray, hit.distance),
                                         hit.normal)
                             : v3_toward(v3(0.8, 0.88, 0.95), v3(0.35, 0.55, 0.9), height));
    for (int i = 0; i < 3; i++) rgba[4 * pixel + i] = (unsigned char)(255 * clamp(colour[i], 0, 1));
    rgba[4 * pixel + 3] = 255;
    depth[pixel] = has_hit ? (float)hit.distance : __builtin_inff();
  }
}

#endif
