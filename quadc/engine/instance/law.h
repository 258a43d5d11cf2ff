/* Ends a control law that `quadc.control.laws` builds for the host, and tells the host of it. */
#include "../engine.h"

#ifndef LAW_LEADS
#define LAW_LEADS 0
#endif
#ifndef LAW_RATE
#define LAW_RATE 0
#endif

static void qc_adopt_probe(void *qc_given) {
#ifdef QC_THREADS_PROBE
  QC_THREADS_PROBE = (qc_probe *)qc_given;
#endif
  (void)qc_given;
}

// A default is a double, however it is written.
#undef REAL
#define REAL(literal) (literal)

#define QC_NONE __builtin_nan("")
#define QC_SETTING_ROW(type, name, ...) {#name, #type, "", {__VA_ARGS__, QC_NONE}},
#define QC_SIGNAL_ROW(type, name, unit) {#name, #type, unit, {QC_NONE}},
static const qc_law_field qc_settings[] = {LAW_SETTINGS(QC_SETTING_ROW){0, 0, 0, {0}}};
static const qc_law_field qc_signals[] = {LAW_SIGNALS(QC_SIGNAL_ROW){0, 0, 0, {0}}};

QC_EXTERN __attribute__((visibility("default"))) const qc_compiled_law qc_this_law;
const qc_compiled_law qc_this_law = {QC_LAW_ENTRY,
                                     qc_adopt_probe,
                                     sizeof(qc_guarded_memory),
                                     QC_NUMBERS_IN(law_signals) - 1,
                                     LAW_LEADS,
                                     LAW_RATE,
                                     qc_settings,
                                     qc_signals};
