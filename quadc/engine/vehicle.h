/* The float64 side of the core, over flat arrays, and its field lists as tables. */
#ifndef QC_ENGINE_VEHICLE_H
#define QC_ENGINE_VEHICLE_H

#include <stddef.h>

typedef struct {
  const char *name;        // null after the last field
  const char *components;  // or a parameter's range and key, or a setting's range
  const char *meaning;
  int count;  // or an effect's flag
} qc_field;

extern const qc_field qc_tables[];
extern const int qc_max_rotors, qc_remainder_gain;

int qc_vector_size(int rotors, unsigned effects);
int qc_memory_index(int rotors, unsigned effects);
int qc_stored_size(int rotors, unsigned effects);
int qc_delay_in_steps(double delay, double dt);
void qc_fit_queue(void *queue, int row_bytes, int held, double old_dt, int rows, double dt,
                  const void *speeds);
void qc_step_weights(double dt, int compensated, double *weights);  // four of them
double qc_cell_voltage(double spent);

// `parameters` are a qc_parameters that ends after its last rotor, then a qc_extra_parameters.
const char *qc_bad_parameter(const double *parameters, int rotors);
double qc_longest_prediction(const double *parameters, int rotors);  // a step, in s
double qc_speed_for_thrust(const double *parameters, int rotors, int rotor, double thrust);

typedef struct {
  unsigned effects, zero_terms;
  unsigned controllable;  // a bit each for the collective, roll, pitch and yaw
  double longest_timestep;
} qc_outline;

typedef struct {
  size_t parameters, constants, extras;
} qc_counts;

qc_counts qc_counts_for(int rotors);

/* Write the units of rotor speed, energy, moment and pulse width. */
void qc_choose_units(const double *parameters, int rotors, int scaled, double *units);

/* Write the constants, the extras, and what a stored 1 stands for in each entry of the state. */
qc_outline qc_prepare(const double *parameters, int rotors, const double *units, double *constants,
                      double *extras, double *state_units);

typedef struct {
  int settings, rate_gains, gains, times, onboard_loop, inputs, outputs;
} qc_stack_counts;

extern const qc_stack_counts qc_stack_sizes;

/* Derive each setting that is NaN, and write the gains and the times. */
void qc_tune(const double *parameters, int rotors, double *settings, double *gains, int *times);

extern const int qc_reference_bytes;

/* Write a reference's next points, along a route or, with none, to a halt. Returns how many ticks
 * the route had left, or more than `ticks`. */
int qc_preview(const double *gains, void *reference, const void *route, const void *segments,
               int joins, int ticks, double *points);

#endif
