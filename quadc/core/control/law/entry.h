/* Follows a law's own text, and makes of it the function QC_LAW_ENTRY, which the stack calls. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

qc_law_function QC_LAW_ENTRY;

int QC_LAW_ENTRY(const void *qc_call) {
  enum { QC_SIGNAL_COUNT = QC_NUMBERS_IN(law_signals) - 1 };
  law_input qc_in;
  law_signals qc_signals;
  qc_in.call = (const qc_law_call *)qc_call;
  receive_numbers(qc_in.call->inputs, QC_NUMBERS_IN(qc_law_inputs),
                  (char *)&qc_in + offsetof(law_input, dt));
  for (unsigned qc_i = 0; qc_i < sizeof qc_signals; qc_i++) ((char *)&qc_signals)[qc_i] = 0;
  const law_command qc_command = control(&qc_in, (const law_settings *)qc_in.call->settings,
                                         (law_memory *)qc_in.call->memory, &qc_signals);
  send_numbers(qc_command.values, QC_LAW_VALUES, qc_in.call->values);
  send_numbers(&qc_signals, QC_SIGNAL_COUNT, qc_in.call->signals);
  return qc_command.kind;
}

#ifdef __cplusplus
}
#endif
