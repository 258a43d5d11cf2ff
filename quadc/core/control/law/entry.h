/* Follows a law's own text, and makes of it the function QC_LAW_ENTRY, which the stack calls. */
#include <stddef.h>
#include <stdint.h>

// An index that runs off either end of the law's memory meets a guard before it meets the stack.
enum { QC_GUARD_WORDS = 10, QC_GUARD_PATTERN = 0x7fa5c3e1 };
typedef struct QC_MAY_ALIAS {
  volatile uint32_t qc_before[QC_GUARD_WORDS];
  law_memory qc_own;
  volatile uint32_t qc_after[QC_GUARD_WORDS];
} qc_guarded_memory;

// Whether the type still tells this place from one that is 1/8 m further out.
QC_FUNCTION int qc_can_resolve(vec3 place) {
  const real out = at_least(at_least(real_abs(place.x), real_abs(place.y)), real_abs(place.z));
  const real step = (out + REAL(0.125)) - out;
  return step > REAL(0.0625) && step < REAL(0.1875);
}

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
  qc_in.position = qc_for_the_law(qc_in.call, qc_in.position);
  qc_in.reference.position = qc_for_the_law(qc_in.call, qc_in.reference.position);
  if (!LAW_IS_RELATIVE && !qc_can_resolve(qc_in.position)) return QC_LAW_IS_TOO_FAR;
  for (unsigned qc_i = 0; qc_i < sizeof qc_signals; qc_i++) ((char *)&qc_signals)[qc_i] = 0;
  qc_guarded_memory *const qc_memory = (qc_guarded_memory *)qc_in.call->memory;
  for (int qc_i = 0; qc_i < QC_GUARD_WORDS; qc_i++) {
    qc_memory->qc_before[qc_i] = QC_GUARD_PATTERN;
    qc_memory->qc_after[qc_i] = QC_GUARD_PATTERN;
  }
  const law_command qc_command =
      control(&qc_in, (const law_settings *)qc_in.call->settings, &qc_memory->qc_own, &qc_signals);
  for (int qc_i = 0; qc_i < QC_GUARD_WORDS; qc_i++) {
    if (qc_memory->qc_before[qc_i] != QC_GUARD_PATTERN) return QC_LAW_OVERRAN;
    if (qc_memory->qc_after[qc_i] != QC_GUARD_PATTERN) return QC_LAW_OVERRAN;
  }
  send_numbers(qc_command.values, QC_LAW_VALUES, qc_in.call->values);
  send_numbers(&qc_signals, QC_SIGNAL_COUNT, qc_in.call->signals);
  return qc_command.kind;
}

#ifdef __cplusplus
}
#endif
