/* Between a batch and a learned policy, in float32: its observations, its actions, and the chance
 * events of its episodes. `core/control/observation.h` has the formulas. */
#ifndef QC_ENGINE_OBSERVATIONS_H
#define QC_ENGINE_OBSERVATIONS_H

#include <stddef.h>
#include <stdint.h>

// Rows of the targets: position, velocity, acceleration, jerk, heading, and two gates.
enum { QC_TARGET_ROWS = 27, QC_KICK_SIZE = 6 };

// An episode's noise and pushes depend only on its key, and on how many steps it has taken.
typedef struct {
  size_t count;
  const uint64_t *keys;
  const int32_t *steps;
} qc_episodes;

typedef struct {
  qc_episodes episodes;
  size_t lanes, stored_size;  // the states are blocks of (stored_size, lanes)
  size_t crash_index;         // or 0, if the states have none
  int rotors, actions, name_count;
  const int *names;  // places in QC_OBSERVATIONS, none twice
  const float *states;
  const float *targets;    // (QC_TARGET_ROWS, count)
  const float *past;       // (3, count, actions)
  const float *per_hover;  // 1 / each rotor's hover speed
  const float *noise;      // a standard deviation for each number observed, or null
  float bound;             // of every number observed
} qc_sighting;

/* How many numbers are observed, or 0 if a name is unknown or comes twice. */
size_t qc_observed_width(const qc_sighting *sighting);

/* Write each vehicle's observation, `stride` floats after the last. NaN becomes the bound.
 * `sizes` (3, count) takes the true distance to the target, the true rate of turn, and the crash.
 */
void qc_view_from_on_board(const qc_sighting *sighting, float *rows, size_t stride, float *sizes);

/* Turn `actions` (count, width) into `commands`, and note them in `past` (ages, count, width).
 * `ages` is 3, or 1 to keep only these actions, which is quicker.
 * `ranges` is (width, 3). Returns 0, with nothing done, if an action is NaN. */
int qc_commands_for_actions(size_t count, size_t width, const float *actions, const float *ranges,
                            size_t ages, float *past, float *commands);

/* Choose each vehicle with this chance. Write its row, and QC_KICK_SIZE numbers from -1 to 1.
 * Returns how many were chosen. */
size_t qc_choose_kicks(const qc_episodes *episodes, double chance, ptrdiff_t *rows, double *kicks);

#endif
