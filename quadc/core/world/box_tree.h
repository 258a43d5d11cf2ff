/* Finds the few boxes of many that can matter, in their own order, so that no bit changes.
 *
 * The tree is a heap of bounds in float64, which `binding/scenery.py` builds: node i has the
 * children 2 i and 2 i + 1. Its bounds allow for the rounding of any number type. */
#ifndef QC_WORLD_BOX_TREE_H
#define QC_WORLD_BOX_TREE_H

#include "../math/compiler.h"

typedef struct QC_MAY_ALIAS {
  double low[3], high[3];
  double box;  // its number at a leaf, or else -1
} qc_box_node;

enum { QC_MOST_NEARBY = 256 };

// With no tree, or too many to list, it is all of them.
typedef struct {
  int count, is_listed;
  int listed[QC_MOST_NEARBY];
} qc_nearby;

QC_INLINE int nearby_number(const qc_nearby *near, int k) {
  return near->is_listed ? near->listed[k] : k;
}

// A path from `origin`, up to `reach` times its direction. One that is no ray is a column, from
// `origin` to `other` in x and y.
typedef struct {
  int is_ray;
  double origin[3], other[3];  // for a ray, `other` is 1 / its direction
  double reach;
} qc_region;

// A NaN comes from a ray that runs along a face, and rules nothing out.
QC_INLINE int meets_node(const qc_region *region, const qc_box_node *node) {
  if (!region->is_ray) {
    return (region->origin[0] <= node->high[0]) & (region->other[0] >= node->low[0]) &
           (region->origin[1] <= node->high[1]) & (region->other[1] >= node->low[1]);
  }
  double enters = 0, leaves = region->reach;
  for (int k = 0; k < 3; k++) {
    const double slowness = region->other[k];
    const double first =
        ((slowness < 0 ? node->high : node->low)[k] - region->origin[k]) * slowness;
    const double last = ((slowness < 0 ? node->low : node->high)[k] - region->origin[k]) * slowness;
    enters = first > enters ? first : enters;
    leaves = last < leaves ? last : leaves;
  }
  return enters <= leaves;
}

/* Add the boxes that the region may meet. Returns whether they all fit. */
QC_INLINE int list_boxes_in(const qc_box_node *tree, const qc_region *region, qc_nearby *near) {
  for (unsigned at = 1;;) {
    const int meets = meets_node(region, tree + at), box = (int)tree[at].box;
    if (meets && box < 0) {
      at *= 2;
      continue;
    }
    int place = near->count;
    while (meets && place > 0 && near->listed[place - 1] > box) place--;
    if (meets && (place == 0 || near->listed[place - 1] != box)) {
      if (near->count == QC_MOST_NEARBY) return 0;
      for (int k = near->count++; k > place; k--) near->listed[k] = near->listed[k - 1];
      near->listed[place] = box;
    }
    while (at & 1) at /= 2;
    if (at++ == 0) return 1;
  }
}

#endif
