/* A vehicle's constants in `real`, and the weights of a time step. */
#ifndef QC_PHYSICS_MODEL_H
#define QC_PHYSICS_MODEL_H

#include "../math/algebra.h"
#include "fields.h"
#include "shape.h"
#include "timestep.h"

#define QC_REAL_NUMBER(name) real name;
#define QC_REAL_VECTOR(name) vec3 name;
#define QC_REAL_MATRIX(name) mat3 name;
#define QC_REAL_FIELD(kind, name, meaning) QC_REAL_##kind(name)

typedef struct QC_MAY_ALIAS {
  QC_ROTOR_CONSTANTS(QC_REAL_FIELD)
} qc_rotor;

// Laid out as a flat array of `real`, which may end after the last rotor in use.
typedef struct QC_MAY_ALIAS {
  QC_BODY_CONSTANTS(QC_REAL_FIELD)
  qc_rotor rotors[QC_MAX_ROTORS];
} qc_model;

typedef struct QC_MAY_ALIAS {
  QC_ROTOR_EXTRA_CONSTANTS(QC_REAL_FIELD)
} qc_rotor_extras;

typedef struct QC_MAY_ALIAS {
  QC_BODY_EXTRA_CONSTANTS(QC_REAL_FIELD)
  qc_rotor_extras rotors[QC_MAX_ROTORS];
} qc_effect_constants;

// `air` is what a step holds of its surroundings: the wind, then, only for a shape with extras,
// the height of the surface below each rotor, and an external force and moment in each frame.
enum { WIND = 0, SURFACES = 3, WORLD_PUSH = SURFACES + QC_MAX_ROTORS, BODY_PUSH = WORLD_PUSH + 6 };
enum { QC_PUSH_SIZE = 12, QC_MAX_AIR = WORLD_PUSH + QC_PUSH_SIZE };

// QC_STEP_WEIGHTS. Only a compensated model reads the last.
typedef struct {
  real whole, half, sixth, gained;
} qc_timestep;

#endif
