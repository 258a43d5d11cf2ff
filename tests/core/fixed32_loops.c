/* Fixed point as loops that ctypes can call. */
#include "arithmetic/fixed32.h"

#define OVER_ARRAYS(name, expression)                                             \
  void each_##name(const fixed32 *a, const fixed32 *b, fixed32 *out, int count) { \
    for (int i = 0; i < count; i++) out[i] = (fixed32)(expression);               \
  }

OVER_ARRAYS(add, fixed32_add(a[i], b[i]))
OVER_ARRAYS(subtract, fixed32_subtract(a[i], b[i]))
OVER_ARRAYS(multiply, fixed32_multiply(a[i], b[i]))
OVER_ARRAYS(divide, fixed32_divide(a[i], b[i]))
OVER_ARRAYS(less, fixed32_less(a[i], b[i]))
OVER_ARRAYS(equal, fixed32_equal(a[i], b[i]))
OVER_ARRAYS(sqrt, fixed32_sqrt(a[i]))
