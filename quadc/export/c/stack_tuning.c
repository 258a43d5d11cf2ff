/* quadc_stack_tune. The export puts the vehicle's numbers before this. */
#include "../../core/control/tuning.h"

typedef char tuning_layouts_match[sizeof(qc_settings) + LAW_SETTING_COUNT * sizeof(double) ==
                                              sizeof(double) + sizeof(quadc_stack_settings) &&
                                          sizeof(qc_times) == sizeof((quadc_stack_gains *)0)->ticks
                                      ? 1
                                      : -1];

#define QC_IS_POSITIVE(x) (x >= 1e-6 && x <= 1e6)
#define QC_IS_NOT_NEGATIVE(x) (x >= 0 && x <= 1e6)
#define QC_IS_FRACTION(x) (x >= 0 && x < 1)
#define QC_IS_SHARE(x) (x >= 0 && x <= 1)
#define QC_IS_FLAG(x) (wide_is_zero(x) || wide_is_zero(x - 1))
#define QC_IS_TILT(x) (x > 0 && x <= 1.4)
#define QC_IS_ANGLE(x) (real_abs(x) <= QC_PI)

// The square of QUADC_DERIVED is not finite, which is how `tune` knows what to derive.
#define QC_CHECK_SETTING(kind, name, range, meaning)   \
  for (int k = 0; k < QC_COUNT_##kind; k++, value++) { \
    if (wide_is_zero(*value - QUADC_DERIVED)) {        \
      *value *= *value;                                \
    } else if (!QC_IS_##range(*value)) {               \
      return #name;                                    \
    }                                                  \
  }

#if QUADC_STACK_IS_MIXED
int quadc_stack_estimator_round(const double *exact, void *gains);
int quadc_stack_rate_loop_round(const double *exact, void *gains);
#endif

const char *quadc_stack_tune(const quadc_stack_settings *settings, quadc_stack_gains *gains) {
  union {
    qc_settings named;
    struct {
      double rate;
      quadc_stack_settings others;
    } parts;
    double all[sizeof(qc_settings) / sizeof(double)];
  } s;
  s.parts.rate = stack_rate;
  s.parts.others = *settings;
  double *value = s.all;
  QC_RATE_SETTINGS(QC_CHECK_SETTING)
  QC_CASCADE_SETTINGS(QC_CHECK_SETTING)

  union {
    qc_gains named;
    double all[sizeof(qc_gains) / sizeof(double)];
  } g;
  qc_times times;
  const qc_parameters *p = (const qc_parameters *)vehicle_parameters;
  tune(p, (const qc_extra_parameters *)(p->rotors + QUADC_ROTORS), QUADC_ROTORS, &s.named, &g.named,
       &times);
  if (s.named.notch >= stack_rate / 2) return "notch";
  if (s.named.notch > 0 && s.named.notch_width >= stack_rate / 2) return "notch_width";
  if (s.named.law_rate > stack_rate) return "law_rate";
  for (unsigned i = 0; i < sizeof g.all / sizeof(double); i++) {
    if (!IS_IN_RANGE(g.all[i])) return "a gain that is derived from the settings";
  }
#if QUADC_STACK_IS_MIXED
  if (!quadc_stack_estimator_round(g.all, 0) || !quadc_stack_rate_loop_round(g.all, 0))
    return "a gain that is derived from the settings";
#endif
#if QUADC_STACK_HAS_LAW
#define QC_CHECK_LAW_SETTING(name, member) \
  if (!IS_IN_THE_LAWS_RANGE(settings->law.member)) return #name;
#define QC_SET_LAW_SETTING(name, member) \
  gains->law[count++] = ROUNDED_FOR_THE_LAW(settings->law.member);
  int count = 0;
  QUADC_LAW_SETTINGS(QC_CHECK_LAW_SETTING)
  QUADC_LAW_SETTINGS(QC_SET_LAW_SETTING)
  gains->law[count] = 0;
#endif
  for (unsigned i = 0; i < sizeof g.all / sizeof(double); i++)
    gains->numbers[i] = ROUNDED(g.all[i]);
#if QUADC_STACK_IS_MIXED
  quadc_stack_estimator_round(g.all, gains->estimator);
  quadc_stack_rate_loop_round(g.all, gains->rate_loop);
#endif
  *(qc_times *)gains->ticks = times;
  return 0;
}
