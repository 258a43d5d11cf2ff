/* The extension's unpacked posit16 as loops that ctypes can call. */
#include "../engine/instance/unpacked_posit16.h"

// A result that no posit equals comes out as a neighbour, which the tests then catch.
static posit16 packed(real x) {
  const posit16 nearest = posit16_from_double(x.bits);
  return (posit16)(nearest + (nearest != POSIT16_NAR && posit16_to_double(nearest) != x.bits));
}

#define OVER_ARRAYS(name, expression)                                                    \
  extern "C" void each_unpacked_##name(const posit16 *a, const posit16 *b, posit16 *out, \
                                       int count) {                                      \
    for (int i = 0; i < count; i++) {                                                    \
      const real x = {posit16_to_double(a[i])}, y = {posit16_to_double(b[i])};           \
      out[i] = (posit16)(expression);                                                    \
    }                                                                                    \
  }

OVER_ARRAYS(add, packed(x + y))
OVER_ARRAYS(subtract, packed(x - y))
OVER_ARRAYS(multiply, packed(x *y))
OVER_ARRAYS(divide, packed(x / y))
OVER_ARRAYS(sqrt, packed(real_sqrt(x)))
OVER_ARRAYS(less, x < y)
OVER_ARRAYS(equal, x == y)
OVER_ARRAYS(is_finite, real_is_finite(x / y))
