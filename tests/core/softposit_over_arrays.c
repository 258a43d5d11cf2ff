/* Loops over a function of softposit's C library, which ctypes can call. */
#include <stdbool.h>
#include <stdint.h>

#define OVER_ARRAYS(posit, name, result, parameters, expression)                        \
  void each_soft##posit##_##name(const posit *a, const posit *b, posit *out, int count, \
                                 result(*function) parameters) {                        \
    for (int i = 0; i < count; i++) out[i].v = (expression);                            \
  }

#define LOOPS(posit, bits)                                                  \
  typedef struct {                                                          \
    bits v;                                                                 \
  } posit;                                                                  \
  OVER_ARRAYS(posit, unary, posit, (posit), function(a[i]).v)               \
  OVER_ARRAYS(posit, binary, posit, (posit, posit), function(a[i], b[i]).v) \
  OVER_ARRAYS(posit, comparison, bool, (posit, posit), function(a[i], b[i]))

LOOPS(posit16, uint16_t)
LOOPS(posit32, uint32_t)
