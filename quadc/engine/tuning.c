#include "../core/control/tuning.h"

#include "../core/control/rate_loop.h"
#include "instruments/tape.h"
#include "vehicle.h"

const qc_stack_counts qc_stack_sizes = {sizeof(qc_settings) / sizeof(double),
                                        sizeof(qc_rate_gains) / sizeof(double),
                                        sizeof(qc_gains) / sizeof(double),
                                        sizeof(qc_times) / sizeof(int),
                                        sizeof(qc_onboard_loop) / sizeof(double),
                                        QC_INPUT_COUNT,
                                        QC_OUTPUT_COUNT};

void qc_tune(const double *parameters, int rotors, double *settings, double *gains, int *times) {
  const qc_parameters *p = (const qc_parameters *)parameters;
  tune(p, (const qc_extra_parameters *)(p->rotors + rotors), rotors, (qc_settings *)settings,
       (qc_gains *)gains, (qc_times *)times);
}

double qc_cell_voltage(double spent) { return cell_voltage(spent); }

double qc_exponential(double x) { return exponential(x); }

void qc_phasor_of(double angle, double *cosine, double *sine) {
  const qc_phasor phasor = phasor_of_any(angle);
  *cosine = phasor.cosine;
  *sine = phasor.sine;
}
