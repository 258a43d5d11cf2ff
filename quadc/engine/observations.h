/* Many vehicles' targets as seen from on board, in float32, for a learned policy. */
#ifndef QC_ENGINE_OBSERVATIONS_H
#define QC_ENGINE_OBSERVATIONS_H

#include <stddef.h>

typedef struct {
  size_t count, lanes, stored_size;  // the states are blocks of (stored_size, lanes)
  int rotors, target_moves;
  const float *states;
  const float *targets;    // (9, count): position, velocity and acceleration
  const float *per_hover;  // 1 / each rotor's hover speed
  float bound;             // of every number in a row
} qc_sighting;

/* Write a row for each vehicle, all in its body frame: the target's position and velocity less its
 * own, the way up, its rates, and its rotor speeds over the hover's, less 1; then, for a target
 * that moves, its velocity and acceleration. NaN becomes the bound. `sizes` (2, count) takes the
 * distance to the target, and the rate of turn. */
void qc_view_from_on_board(const qc_sighting *sighting, float *rows, float *sizes);

#endif
