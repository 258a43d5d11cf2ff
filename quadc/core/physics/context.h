/* What a step reads and does not change. */
#ifndef QC_PHYSICS_CONTEXT_H
#define QC_PHYSICS_CONTEXT_H

#include "model.h"

// `e` is read only by a shape with further effects, `world` with QC_WORLD, and `push` with
// QC_PUSHED. A caller of `fly` gives just the steady wind as `air`.
// Without `restrict` here and on the context itself, GCC reads `m` and `h` again after each store.
typedef struct {
  qc_shape shape;
  const qc_model *QC_RESTRICT m;
  const qc_effect_constants *e;
  const struct qc_world *world;
  const real *air, *push;
  const qc_timestep *QC_RESTRICT h;
} qc_context;

QC_INLINE qc_context with_shape(const qc_context *c, qc_shape shape) {
  const qc_context copy = {shape, c->m, c->e, c->world, c->air, c->push, c->h};
  return copy;
}

#endif
