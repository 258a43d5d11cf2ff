/* Runs a simulation's components in order, step after step, until the host is needed. */
#ifndef QC_RUNNER_RUNNER_H
#define QC_RUNNER_RUNNER_H

#include "../engine.h"

// The host sets the first three, and the fleet's count, rotors, wind and scenery.
typedef struct {
  const qc_engine *engine;
  double *memory;
  void *record;
  qc_fleet fleet;
  int delay;
  qc_step_blocks *exact;  // null, or the step for just these effects and this kind of command
  unsigned exact_effects;
  int exact_kind;
} qc_plant;

enum { QC_MAX_ENGINES = 16 };

// `memory` starts with the record named "run". `block` takes the recorded rows.
typedef struct {
  double *memory, *block;
  qc_plant *plants;
  int plant_count;
  const qc_engine *engines[QC_MAX_ENGINES];  // for flight stacks
  const qc_compiled_law *const *laws;
} qc_runner;

// Why `qc_run` returned. A result of 0 or more is the host's own component of that number.
enum { QC_PAUSED = -1, QC_FULL = -2, QC_DIVERGED = -3, QC_BAD_INPUT = -4 };

typedef struct {
  const char *kind, *name;  // the kind "RECORD" begins a record, and null ends the list
} qc_record_field;

extern const qc_record_field qc_record_fields[];
extern const char *const qc_task_names[];  // null after the last

/* Call once the host has laid out `memory`, or has copied that layout back. */
void qc_start(qc_runner *);

/* How many steps it has taken, and a plant's kind of command. */
int64_t qc_step_of(const qc_runner *);
int qc_kind_of(const qc_plant *);

/* Go on to the moment when the sensors have read step `last`, and the controllers have not. */
int qc_run(qc_runner *, int64_t last);

/* Bring every signal up to date, during a pause. */
void qc_observe(qc_runner *);

/* Take up a plant's changed parameters. */
void qc_refit(qc_runner *, int plant);

/* Write rows `first` to `end` of the pictures of the camera whose record is at this place. */
void qc_cast_picture(const double *memory, size_t camera, int first, int end, unsigned char *rgba,
                     float *depth);

/* Write the 7 means of `mean_wing_load`, for a wing's record and its chords. */
void qc_mean_wing_load(const double *wing, double amplitude, double pace, const double *motion,
                       double *means);

/* Write each state vector's bits but the crash's, for a flight that the runner did not fly. */
void qc_rollout_bits(const double *limits, int rotors, double dt, const double *vectors,
                     const double *winds, size_t count, int64_t *bits);

#endif
