/* A shape says which terms a vehicle has. Where it is a compile-time constant, the compiler drops
 * the others. A term whose constants are zero changes no bit, so a wider shape flies the same;
 * but a -0 that a caller put in the state may become 0. */
#ifndef QC_PHYSICS_SHAPE_H
#define QC_PHYSICS_SHAPE_H

#include "../math/compiler.h"

// An export sets its own most. Only the general build may meet a flapper, which has none.
#ifdef QC_MAX_ROTORS
#define QC_LEAST_ROTORS 1
#else
#define QC_MAX_ROTORS 16
#define QC_LEAST_ROTORS 0
#endif

#define QC_MAX_DT 0.01  // s

// Past this multiple of the advance ratio of zero thrust, a propeller's blades have stalled.
#define QC_MOST_ADVANCE 1.25

// Remainders are held multiplied by this, since a posit keeps few bits of a small number. Times a
// dt such as 0.5, 1 or 5 ms it gives a weight that even bfloat16 holds exactly.
#define QC_REMAINDER_GAIN 250

enum {
  QC_TILTED_ROTORS = 1 << 0,  // some axis is not body z
  QC_FULL_INERTIA = 1 << 1,   // the body axes are not the principal axes
  QC_UNEQUAL_LAGS = 1 << 2,   // the motors' time constants differ
  QC_DRAG = 1 << 3,
  QC_SIDEWAYS_DRAG = 1 << 4,  // drag along body x or y has more than the part alike on all axes
  QC_QUADRATIC_DRAG = 1 << 5,
  QC_WIND = 1 << 6,
  QC_BATTERY = 1 << 7,  // energy is used

  // What follows the state vector. A shape has at most one of the first two.
  QC_COMPENSATED = 1 << 8,    // the rounding remainder of every entry
  QC_CARRIES_SUMS = 1 << 21,  // those of position and energy alone, which grow without bound
  QC_KEEPS_CRASH = 1 << 22,   // why it first crashed, and whether it has diverged
  QC_BASE_EFFECTS = ((1 << 9) - 1) | QC_CARRIES_SUMS | QC_KEEPS_CRASH,

  // Terms of an effect whose constants are known to be zero. Only the host's step reads these.
  QC_NO_SAG = 1 << 23,
  QC_NO_LEAST_DRAG = 1 << 24,
  QC_NO_EXCESS_DRAG = 1 << 25,
  QC_NO_HUB_LIFT = 1 << 26,
  QC_NO_HUB_TILTING = 1 << 27,
  QC_NO_HUB_HEIGHT = 1 << 28,  // every hub is level with the centre of mass
  QC_ZERO_TERMS = (1 << 29) - (1 << 23),

  // These read the extras.
  QC_HUB_AIR = 1 << 9,  // rotor drag, translational lift and flapping
  QC_ROTOR_INERTIA = 1 << 10,
  QC_GROUND_EFFECT = 1 << 11,
  QC_TWO_LAGS = 1 << 12,
  QC_CURVES = 1 << 13,  // thrust and torque are full quadratics in speed
  QC_DC_MOTOR = 1 << 14,
  QC_AVIONICS = 1 << 15,
  QC_PACK = 1 << 16,     // the one effect that no choice of constants switches off
  QC_ADVANCE = 1 << 29,  // thrust and torque follow the advance ratio
  QC_WITH_EXTRAS = QC_HUB_AIR | QC_ROTOR_INERTIA | QC_GROUND_EFFECT | QC_TWO_LAGS | QC_CURVES |
      QC_DC_MOTOR | QC_AVIONICS | QC_PACK | QC_ADVANCE,

  // These act around the step, and not in the equations of motion.
  QC_DELAY = 1 << 17,
  QC_WORLD = 1 << 18,  // boxes, water, gusts, turbulence or impulses; the state ends in a memory
  QC_IMPULSE = 1 << 19,
  QC_AROUND_THE_STEP = QC_DELAY | QC_WORLD | QC_IMPULSE,

  QC_PUSHED = 1 << 20,  // by an external wrench

  // These may be known only at run time, in a shape that is otherwise constant.
  QC_AFTER_THE_MOTION = QC_CARRIES_SUMS | QC_KEEPS_CRASH | QC_IMPULSE,

  // Without these, the attitude matters only through the direction of body z.
  QC_SIDEWAYS = QC_TILTED_ROTORS | QC_SIDEWAYS_DRAG | QC_QUADRATIC_DRAG | QC_HUB_AIR |
      QC_GROUND_EFFECT | QC_PUSHED | QC_ADVANCE
};

// A build may rule effects out, and so leave out their code.
#ifndef QC_POSSIBLE_EFFECTS
#define QC_POSSIBLE_EFFECTS (~(unsigned)QC_ZERO_TERMS)
#endif

typedef struct {
  int rotors;
  unsigned effects;
} qc_shape;

// Tells the compiler that the loops over rotors stay within their arrays.
QC_INLINE void assume_possible(qc_shape shape) {
  QC_ASSUME(shape.rotors >= QC_LEAST_ROTORS && shape.rotors <= QC_MAX_ROTORS);
  (void)shape;
}

QC_INLINE int has(qc_shape shape, unsigned effects) {
  return (shape.effects & effects & QC_POSSIBLE_EFFECTS) != 0;
}

// Where each of QC_STATE_FIELDS starts in the state vector.
enum {
  POSITION = 0,
  HEIGHT = 2,
  VELOCITY = 3,
  CLIMB = 5,
  ATTITUDE = 6,
  BODY_RATES = 10,
  ROTOR_SPEEDS = 13
};

#define QC_MAX_STATE (ROTOR_SPEEDS + QC_MAX_ROTORS + 1)

QC_INLINE int energy_index(qc_shape shape) { return ROTOR_SPEEDS + shape.rotors; }
QC_INLINE int vector_size(qc_shape shape) { return energy_index(shape) + 1; }

// The remainders of QC_CARRIES_SUMS: the position's, then the energy's.
enum { CARRIED_ENERGY = 3, QC_CARRIED_SIZE = 4 };

QC_INLINE int remainder_count(qc_shape shape) {
  if (has(shape, QC_COMPENSATED)) return vector_size(shape);
  return has(shape, QC_CARRIES_SUMS) ? QC_CARRIED_SIZE : 0;
}

// What a state remembers: why it crashed, and in a world the turbulence filters too.
enum { CRASH = 0, TURBULENCE = 1, QC_MEMORY_SIZE = 6 };

// The crash is one of the first four, plus DIVERGED once a step has been unstable.
enum { NO_CRASH, CRASH_BY_IMPACT, CRASH_INVERTED, CRASH_IN_WATER, DIVERGED };

QC_INLINE int memory_index(qc_shape shape) { return vector_size(shape) + remainder_count(shape); }

// How many numbers a state stores.
QC_INLINE int stored_size(qc_shape shape) {
  return memory_index(shape) + (has(shape, QC_WORLD) ? QC_MEMORY_SIZE : has(shape, QC_KEEPS_CRASH));
}

#endif
