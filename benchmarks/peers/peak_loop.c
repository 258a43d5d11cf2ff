/* As many chains of products and of sums as sixteen registers hold. */
#if LANES == 1
typedef LANE real;
#else
typedef LANE real __attribute__((vector_size(LANES * sizeof(LANE))));
#endif

enum { CHAINS = 7 };

volatile real start, result;

// Returns how many operations it did.
long operate(int rounds) {
  const real one = start + 1;
  real products[CHAINS], sums[CHAINS];
  for (int i = 0; i < CHAINS; i++) {
    products[i] = start + 1;
    sums[i] = start;
  }
#pragma GCC unroll 8
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < CHAINS; i++) {
      products[i] *= one;
      sums[i] += one;
    }
  }
  for (int i = 0; i < CHAINS; i++) result = products[i] + sums[i];
  return 2L * CHAINS * LANES * rounds;
}
