/* The functions of quadc_stack.h. The export puts the vehicle's numbers before this, and the ticks
 * after it. */
#include <stddef.h>

#include "../../core/control/stack.h"

#define QC_REQUIRE_THAT(name, condition) typedef char name[(condition) ? 1 : -1]
QC_REQUIRE_THAT(the_memory_fits, sizeof(qc_stack) <= sizeof((quadc_stack *)0)->words);
QC_REQUIRE_THAT(the_paths_match, sizeof(qc_route) == sizeof(quadc_route) &&
                                     sizeof(qc_segment) == sizeof(quadc_segment));
QC_REQUIRE_THAT(the_numbers_match, sizeof(qc_gains) == sizeof stack_gains.numbers &&
                                       sizeof(qc_effect_constants) == sizeof vehicle_extras);

#if QUADC_STACK_HAS_LAW && defined(__cplusplus)
extern "C" qc_law_function quadc_stack_law;
#elif QUADC_STACK_HAS_LAW
qc_law_function quadc_stack_law;
#endif

// In a software type, the header's numbers are the bit patterns that a `real` holds.
QC_FUNCTION void copy_numbers(void *to, const void *from, int count) {
  for (int i = 0; i < count; i++) ((qc_any_real *)to)[i] = ((const qc_any_real *)from)[i];
}

QC_INLINE qc_design design_of(const quadc_stack *stack) {
  const qc_design design = {QUADC_ROTORS,
                            (const qc_model *)vehicle_constants,
                            (const qc_effect_constants *)vehicle_extras,
                            (const qc_gains *)stack->gains.numbers,
                            (const qc_times *)stack->gains.ticks,
                            0,
                            0};
  return design;
}

void quadc_stack_change(quadc_stack *stack, const quadc_stack_gains *gains) {
  stack->gains = *gains;
}

void quadc_stack_start(quadc_stack *stack, int in_flight) {
  const qc_design design = design_of(stack);
  for (unsigned i = 0; i < sizeof *stack; i++) ((unsigned char *)stack)[i] = 0;
  quadc_stack_change(stack, &stack_gains);
  if (in_flight) start_in_flight(&design, (qc_stack *)stack->words);
}

// The law and the path, in the core's own form.
#if QUADC_STACK_HAS_LAW
#define QC_ADD_THE_LAW(design, stack)                                                     \
  const qc_law law = {quadc_stack_law,     (stack)->gains.law,        law_tables,         \
                      (stack)->law_memory, sizeof(stack)->law_memory, QC_MAX_LAW_SIGNALS, \
                      THE_LAW_LEADS};                                                     \
  (design).law = &law
#else
#define QC_ADD_THE_LAW(design, stack) (void)0
#endif

QC_INLINE qc_path path_of(const quadc_path *path) {
  const qc_path own = {path ? (const qc_route *)path->route : 0,
                       path ? (const qc_segment *)path->segments : 0};
  return own;
}

int quadc_stack_is_finite(quadc_real number) {
  real same;
  copy_numbers(&same, &number, 1);
  return real_is_finite(same);
}

#define QC_REFUSAL_TEXT(name, text) text,

const char *quadc_stack_refusal(int refusal) {
  static const char *const texts[] = {QC_REFUSALS(QC_REFUSAL_TEXT)};
  return refusal > 0 && refusal < REFUSAL_COUNT ? texts[refusal] : "";
}

// A tick's 16-bit words are added up, so that their order within a number does not matter.
int quadc_stack_self_test(quadc_stack *stack) {
  union {
    quadc_stack_output output;
    unsigned short words[sizeof(quadc_stack_output) / sizeof(short)];
  } found;
  unsigned digest = 0;
  quadc_stack_start(stack, 1);
  for (int tick = 0; tick < KNOWN_TICKS; tick++) {
    quadc_stack_tick(stack, &known_input, 0, &found.output);
    digest *= 31u;
    for (unsigned i = 0; i < KNOWN_WORDS; i++) digest += found.words[i];
  }
  return digest == known_digest;
}
