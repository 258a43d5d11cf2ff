/* Turns the caller's rows, one a vehicle, into the lanes of a block. */
#ifndef QC_INSTANCE_GATHERING_H
#define QC_INSTANCE_GATHERING_H

#include <stddef.h>

// Lanes past the last of `rows` repeat it.
QC_INLINE void gather_rows(const void *values, int are_float, size_t first, size_t rows,
                           size_t width, real *gathered) {
  for (size_t column = 0; column < width; column++) {
    real one = REAL(0);
    for (size_t index = 0; index < LANES; index++) {
      const size_t at = (first + (index < rows ? index : rows - 1)) * width + column;
      LANE_OF(one, index) =
          are_float ? LANE(((const float *)values)[at]) : LANE(((const double *)values)[at]);
    }
    gathered[column] = one;
  }
}

#if LANES > 1 && !REAL_IS_SOFTWARE && (defined(__clang__) || __GNUC__ >= 12)

#define EVERY_OTHER_2(i) i, i + 2
#define EVERY_OTHER_4(i) EVERY_OTHER_2(i), EVERY_OTHER_2(i + 4)
#define EVERY_OTHER_8(i) EVERY_OTHER_4(i), EVERY_OTHER_4(i + 8)
#define EVERY_OTHER_16(i) EVERY_OTHER_8(i), EVERY_OTHER_8(i + 16)

// Every other lane of a and then of b, from lane `first`.
#if LANES == 2
#define ALTERNATE(a, b, first) __builtin_shufflevector(a, b, EVERY_OTHER_2(first))
#elif LANES == 4
#define ALTERNATE(a, b, first) __builtin_shufflevector(a, b, EVERY_OTHER_4(first))
#elif LANES == 8
#define ALTERNATE(a, b, first) __builtin_shufflevector(a, b, EVERY_OTHER_8(first))
#else
#define ALTERNATE(a, b, first) __builtin_shufflevector(a, b, EVERY_OTHER_16(first))
#endif

typedef float unaligned_floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef double unaligned_doubles __attribute__((vector_size(8 * LANES), aligned(4), may_alias));

/* `gather_rows` for a full block of rows of four, by whole vectors. */
QC_INLINE void gather_fours(const void *values, int are_float, size_t first, real *gathered) {
  real read[4];
  for (size_t i = 0, at = first / LANES * 4; i < 4; i++, at++) {
    read[i] = are_float ? __builtin_convertvector(((const unaligned_floats *)values)[at], real)
                        : __builtin_convertvector(((const unaligned_doubles *)values)[at], real);
  }
  const real even[2] = {ALTERNATE(read[0], read[1], 0), ALTERNATE(read[2], read[3], 0)};
  const real odd[2] = {ALTERNATE(read[0], read[1], 1), ALTERNATE(read[2], read[3], 1)};
  gathered[0] = ALTERNATE(even[0], even[1], 0);
  gathered[1] = ALTERNATE(odd[0], odd[1], 0);
  gathered[2] = ALTERNATE(even[0], even[1], 1);
  gathered[3] = ALTERNATE(odd[0], odd[1], 1);
}

#else

QC_INLINE void gather_fours(const void *values, int are_float, size_t first, real *gathered) {
  gather_rows(values, are_float, first, LANES, 4, gathered);
}

#endif
#endif
