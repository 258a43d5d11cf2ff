/* The step, compiled once for any shape and again for the few shapes that pay. */
#ifndef QC_INSTANCE_SHAPES_H
#define QC_INSTANCE_SHAPES_H

#include "../../core/physics/step.h"
#include "../engine.h"

#define STEP_PARAMETERS \
  const qc_context *QC_RESTRICT c, real *QC_RESTRICT x, const real *QC_RESTRICT command

// Many steps under one command. What depends on no state is worked out once.
typedef void qc_steps(STEP_PARAMETERS, int64_t steps);

#ifdef PACKED_STEPS
extern "C" qc_packed_steps PACKED_STEPS;

QC_OUT_OF_LINE void steps_any(STEP_PARAMETERS, int64_t steps) {
  const qc_packed_inputs in = {c->m, c->e, c->air, command, c->h};
  PACKED_STEPS(c->shape.rotors, c->shape.effects, &in, x, steps);
}

QC_OUT_OF_LINE void step_any(STEP_PARAMETERS) { steps_any(c, x, command, 1); }
#define STEPS_ANY steps_any
#else
QC_OUT_OF_LINE void step_any(STEP_PARAMETERS) { step(c, 0, x, command); }
#define STEPS_ANY NULL
#endif

enum {
  BODY_AIR = QC_DRAG | QC_SIDEWAYS_DRAG | QC_QUADRATIC_DRAG | QC_WIND,
  SAGGING = BODY_AIR | QC_UNEQUAL_LAGS | QC_BATTERY,
  ALL_AIR = BODY_AIR | QC_UNEQUAL_LAGS | QC_HUB_AIR | QC_ROTOR_INERTIA | QC_GROUND_EFFECT |
      QC_TWO_LAGS,
  ELECTRIC = QC_BATTERY | QC_DC_MOTOR | QC_AVIONICS | QC_PACK
};

// Planar quads, leanest first: X(name, how it is compiled, effects that it covers, effects of which
// a vehicle must have one, if any). A software type gains little from them.
// clang-format off
#ifdef REAL_IS_SOFTWARE
#define QUAD_SHAPES(X)
#else
#define QUAD_SHAPES(X)                                            \
  X(step_quad,          LOOPED, 0,                          0)    \
  X(step_quad_drag,     LOOPED, QC_DRAG,                    0)    \
  X(step_quad_wind,     INLINE, QC_DRAG | QC_WIND,          0)    \
  X(step_quad_sideways, INLINE, QC_DRAG | QC_SIDEWAYS_DRAG, 0)    \
  X(step_quad_air,      INLINE, BODY_AIR,                   0)    \
  X(step_quad_battery,  CALLED, SAGGING,                    0)    \
  X(step_quad_all_air,  CALLED, ALL_AIR,                    0)    \
  X(step_quad_pack,     CALLED, ALL_AIR | ELECTRIC,         QC_PACK)
#endif
// clang-format on

// Each compiled shape serves states with and without these. Only float32 carries its sums.
enum { OPTIONAL = QC_KEEPS_CRASH | (sizeof(lane) == sizeof(float) ? QC_CARRIES_SUMS : 0) };

#define DEFINE_STEP(name, covered, copy)                                                  \
  QC_OUT_OF_LINE void name(STEP_PARAMETERS) {                                             \
    const qc_shape shape = {4, (covered) | (c->shape.effects & (OPTIONAL | QC_IMPULSE))}; \
    const qc_context fixed = with_shape(c, shape);                                        \
    step(&fixed, copy, x, command);                                                       \
  }

#define DEFINE_INLINE(name, covered) DEFINE_STEP(name, covered, 0)
#define INLINE_STEPS(name) NULL

// The loop is a second copy, since readying it would slow a single step. It is for the default
// states, which have all that is OPTIONAL.
#define DEFINE_LOOPED(name, covered)                                  \
  DEFINE_INLINE(name, covered)                                        \
  QC_OUT_OF_LINE void name##_looped(STEP_PARAMETERS, int64_t steps) { \
    const qc_shape shape = {4, (covered) | OPTIONAL};                 \
    const qc_context fixed = with_shape(c, shape);                    \
    for (; steps > 0; steps--) step(&fixed, 0, x, command);           \
  }
#define LOOPED_STEPS(name) ((shape.effects & OPTIONAL) == OPTIONAL ? name##_looped : NULL)

// Four copies of a long derivative would cost more in cache than they save in calls.
#define DEFINE_CALLED(name, covered)                                                      \
  QC_OUT_OF_LINE void name##_dynamics(qc_shape shape, const qc_model *m,                  \
                                      const qc_effect_constants *e, const real *air,      \
                                      const real *x, const qc_drive *drive, real *rate) { \
    const qc_shape fixed = {4, covered};                                                  \
    (void)shape;                                                                          \
    dynamics(fixed, m, e, air, x, drive, rate);                                           \
  }                                                                                       \
  DEFINE_STEP(name, covered, name##_dynamics)
#define CALLED_STEPS(name) NULL

#define DEFINE_QUAD_STEP(name, how, covered, needed) DEFINE_##how(name, covered)
QUAD_SHAPES(DEFINE_QUAD_STEP)

typedef struct {
  qc_step *one;
  qc_steps *many;  // or null; only for a shape with nothing around the step
} qc_compiled;

#define RETURN_IF_IT_COVERS(name, how, covered, needed)                                           \
  if (shape.rotors == 4 && !has(shape, ~((unsigned)(covered) | QC_AROUND_THE_STEP | OPTIONAL)) && \
      ((needed) == 0 || has(shape, needed))) {                                                    \
    const qc_compiled quad = {name, how##_STEPS(name)};                                           \
    return quad;                                                                                  \
  }

QC_INLINE qc_compiled fastest_step(qc_shape shape) {
  const qc_compiled any = {step_any, STEPS_ANY};
  QUAD_SHAPES(RETURN_IF_IT_COVERS)
  (void)shape;
  return any;
}

#endif
