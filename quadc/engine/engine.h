/* An engine is the kernels instantiated for one number type on one instruction set.
 * This is all that the Cython module sees of them: values in the type are opaque bytes. */
#ifndef QC_ENGINE_ENGINE_H
#define QC_ENGINE_ENGINE_H

#include <stddef.h>
#include <stdint.h>

#include "../core/control/parts/part.h"

#ifdef __cplusplus
#define QC_EXTERN extern "C"
#else
#define QC_EXTERN extern
#endif

// qc_world, which all the vehicles share.
typedef struct {
  const void *numbers, *boxes, *water, *gusts;
  int box_count, water_count, gust_count, is_turbulent;
  uint64_t seed;
  const void *box_tree, *water_tree;  // or null
} qc_scenery;

// Values for each block of `lanes` vehicles. The stride is in bytes, and 0 where all share.
typedef struct {
  const void *first;
  size_t stride;
} qc_strided;

// One vehicle or many. What a shape does not use may be null.
typedef struct {
  size_t count;
  int rotors;
  unsigned effects;
  qc_strided constants, extras, wind;
  const void *push;  // for a fleet of one
  qc_scenery scenery;
  void *states;
  uint64_t *clocks;  // two numbers a vehicle
  void *queues;
  int queue_rows;
  const int *delays;  // in steps, one a vehicle
  qc_strided rate_gains;
  void *rate_loops;

  // One block of the vehicle that every rate loop takes its own to be. Where units of speed may
  // differ, each vehicle has that one's unit over its own. If null, each loop knows its vehicle.
  const void *nominal_constants, *nominal_extras;
  qc_strided speed_ratios;
} qc_fleet;

typedef struct {
  int kind;
  const void *commands;  // one row a vehicle, in the model's units
  int commands_are_float;
  const double *voltages;  // one a vehicle, or null
  double dt;
  int64_t steps;
  void *applied;  // null, or for the speeds that a fleet of one last made for
} qc_order;

typedef void qc_step_blocks(const qc_fleet *, const qc_order *, size_t first, size_t end);

// Entries `start` up to `stop` of each state vector, in SI. They are floats for float32, and
// otherwise doubles.
typedef struct {
  size_t start, stop;
  qc_strided units;  // doubles, for each vehicle and not each block
  void *rows;        // one a vehicle
} qc_reading;

// Commands that follow each other, with a reading after each. The strides are in bytes.
typedef struct {
  size_t length, command_stride, reading_stride;
  qc_reading reading;
} qc_sequence;

// A software type may take its steps in a file of its own, where `real` is a quicker form of it.
typedef struct {
  const void *constants, *extras, *air, *command, *timestep;
} qc_packed_inputs;

typedef void qc_packed_steps(int rotors, unsigned effects, const qc_packed_inputs *, void *state,
                             int64_t steps);

// A setting or a signal of a control law. A NaN ends its default values, and a null name the list.
typedef struct {
  const char *name, *type, *unit;
  double values[5];
} qc_law_field;

// A control law, which is compiled at run time.
typedef struct {
  int (*run)(const void *call);
  void (*adopt_probe)(void *);
  int memory_bytes, signal_count, leads;
  double rate;  // or 0
  const qc_law_field *settings, *signals;
} qc_compiled_law;

// A flight stack. `memory` starts as zeros. `route` may be null, and so may `law`.
typedef struct {
  int rotors;
  const void *constants, *extras, *gains, *times;
  void *memory;
  const void *route, *segments;
  const qc_compiled_law *law;
  const void *law_settings, *law_tables;
  void *law_memory;
  qc_part estimator, rate_loop;  // whose `run` is null unless the stack is mixed
} qc_controller;

// For a fleet of one.
typedef struct {
  void (*narrow)(const double *values, void *stored, size_t count);
  void (*widen)(const void *stored, double *values, size_t count);
  void (*mark_finite)(const void *stored, unsigned char *finite, size_t count);
  uint64_t (*operate)(int operation, uint64_t a, uint64_t b, uint64_t c);
  double (*trim)(const double *constants, int rotors);
  void (*refine)(double *constants);
  void (*decode)(int rotors, unsigned effects, const void *stored, const double *units,
                 double *vector);
  void (*advance)(qc_step_blocks *, const qc_fleet *, qc_order *, double *applied_speeds);
  void (*thrusts)(const qc_fleet *, double *thrusts);
  void (*derivative)(const qc_fleet *, const qc_order *, double *rate);
  void (*hover_command)(const qc_fleet *, double *command);
  unsigned (*mix)(const qc_fleet *, const double *wrench, double *speeds, double *achieved);
  int (*broken_invariant)(const qc_fleet *);
  void (*start_in_flight)(const qc_controller *);
  // `status` takes QC_STACK_STATUS. The outputs end with the throttles, and then a law's signals.
  void (*tick)(const qc_controller *, unsigned fresh, int request, const double *inputs,
               int64_t *status, double *outputs);
  void (*run_estimator)(const qc_part *, void *call);
  void (*run_rate_loop)(const qc_part *, void *call);
  int (*moves_origin)(void);
  size_t stack_bytes, estimator_bytes, route_bytes, segment_bytes;
} qc_single;

typedef struct {
  const char *scalar, *instruction_set;
  int lanes, scalar_bytes, is_software;
  double (*epsilon)(void);
  qc_step_blocks *step_blocks;  // for any shape
  void (*read_vectors)(const qc_fleet *, const qc_reading *, size_t first, size_t end);
  void (*mark_valid)(const qc_fleet *, unsigned char *valid);
  void (*observe)(const qc_fleet *, void *observations);
  int (*commands_are_finite)(const qc_order *, size_t count);
  const qc_single *single;  // null unless lanes is 1
} qc_engine;

extern const char qc_recipes[];  // the build writes it

// An observation is the wind, then the core's `electrics`: these, and a current for each motor.
enum { QC_OBSERVED_BEFORE_MOTORS = 7 };

/* Step every block, on up to `threads` threads. The result does not depend on how many. The order
 * is the first of the sequence, unless that is null. */
void qc_step_fleet(const qc_engine *, qc_step_blocks *, const qc_fleet *, const qc_order *,
                   const qc_sequence *, int threads);

#endif
