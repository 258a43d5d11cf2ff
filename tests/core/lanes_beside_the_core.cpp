/* Counts the operations in which a 16-bit type on lanes differs from the type's plain C.
 *
 * The build names the type's HEADER. The arguments are a first `b` and a stride: every `a` meets
 * each such `b`. */
#include HEADER
//
#include <stdio.h>
#include <stdlib.h>

static float values[65536];
static long wrong, tried;

// Any NaN may stand for any other, and a posit's zero has no sign.
static void check(real found, int index, uint16_t expected) {
  const double value = LANE_VALUE(found, index), wanted = (double)values[expected];
  wrong += wanted == wanted ? bits_of(value) != bits_of(wanted) : value == value;
  tried++;
}

int main(int, char **arguments) {
  for (int i = 0; i < 65536; i++) values[i] = (float)SOFTWARE(to_double)((uint16_t)i);
  for (int second = atoi(arguments[1]); second < 65536; second += atoi(arguments[2])) {
    const uint16_t b = (uint16_t)second;
    const real y = {SIMD(values[b])};
    for (int first = 0; first < 65536; first += LANES) {
      real x;
      __builtin_memcpy(&x, values + first, sizeof x);
      const real sum = x + y, difference = x - y, product = x * y, quotient = x / y;
      const real root = real_sqrt(x), greater = REAL_GREATER(x, y);
      for (int i = 0; i < LANES; i++) {
        const uint16_t a = (uint16_t)(first + i);
        check(sum, i, SOFTWARE(add)(a, b));
        check(difference, i, SOFTWARE(subtract)(a, b));
        check(product, i, SOFTWARE(multiply)(a, b));
        check(quotient, i, SOFTWARE(divide)(a, b));
        check(greater, i, SOFTWARE(less)(b, a) ? a : b);
        if (second == atoi(arguments[1])) check(root, i, SOFTWARE(sqrt)(a));
      }
    }
  }
  printf("%ld %ld\n", wrong, tried);
}
