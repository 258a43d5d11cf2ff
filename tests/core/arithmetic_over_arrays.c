/* The software arithmetic as loops that ctypes can call. */
#include "arithmetic/bfloat16.h"
#include "arithmetic/float16.h"
#include "arithmetic/posit16.h"
#include "arithmetic/posit32.h"

#define OVER_ARRAYS(type, name, expression)                                       \
  void each_##type##_##name(const type *a, const type *b, type *out, int count) { \
    for (int i = 0; i < count; i++) out[i] = (type)(expression);                  \
  }

#define UNARY(type, name) OVER_ARRAYS(type, name, type##_##name(a[i]))
#define BINARY(type, name) OVER_ARRAYS(type, name, type##_##name(a[i], b[i]))

// clang-format off
#define OPERATIONS(type)                                                        \
  UNARY(type, sqrt) UNARY(type, negate) UNARY(type, abs) UNARY(type, is_finite) \
  BINARY(type, add) BINARY(type, multiply) BINARY(type, divide)                 \
  BINARY(type, less) BINARY(type, equal) BINARY(type, subtract)

OPERATIONS(posit16)
OPERATIONS(posit32)
OPERATIONS(float16)
OPERATIONS(bfloat16)
// clang-format on
