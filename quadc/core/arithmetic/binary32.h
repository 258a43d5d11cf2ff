/* The operations of a 16-bit float. Each is done in binary32 and rounded again: for p <= 11
 * significant bits, 24 >= 2 p + 2, so the two roundings equal one for +, *, / and the square root.
 *
 * A type includes this once, after HALF(name), which names its functions, HALF_OPERATION, which
 * says how they are declared, HALF_RESULT, which rounds their results, HALF_INFINITY, HALF_NAN, and
 * its `to_float` and `round`. */

QC_CONSTEXPR uint16_t HALF(negate)(uint16_t a) { return (uint16_t)(a ^ 0x8000u); }
QC_INLINE uint16_t HALF(abs)(uint16_t a) { return (uint16_t)(a & 0x7FFFu); }
QC_INLINE int HALF(is_finite)(uint16_t a) { return HALF(abs)(a) < HALF_INFINITY; }
QC_INLINE double HALF(to_double)(uint16_t a) { return (double)HALF(to_float)(a); }

// Rounding to odd first keeps the side of a tie that x lies on.
QC_CONSTEXPR uint16_t HALF(from_double)(double x) {
  const float nearest = (float)x;
  const uint32_t rounded_away = __builtin_fabs((double)nearest) > __builtin_fabs(x);
  const uint32_t inexact = (double)nearest != x;
  return x != x ? HALF_NAN : HALF(round)((bits_of_float(nearest) - rounded_away) | inexact);
}

QC_INLINE uint16_t HALF(from_float)(float x) {
  return x != x ? HALF_NAN : HALF(round)(bits_of_float(x));
}

HALF_OPERATION uint16_t HALF(add)(uint16_t a, uint16_t b) {
  return HALF_RESULT(bits_of_float(HALF(to_float)(a) + HALF(to_float)(b)));
}

HALF_OPERATION uint16_t HALF(subtract)(uint16_t a, uint16_t b) {
  return HALF_RESULT(bits_of_float(HALF(to_float)(a) - HALF(to_float)(b)));
}

HALF_OPERATION uint16_t HALF(multiply)(uint16_t a, uint16_t b) {
  return HALF_RESULT(bits_of_float(HALF(to_float)(a) * HALF(to_float)(b)));
}

HALF_OPERATION uint16_t HALF(divide)(uint16_t a, uint16_t b) {
  return HALF_RESULT(bits_of_float(HALF(to_float)(a) / HALF(to_float)(b)));
}

HALF_OPERATION uint16_t HALF(sqrt)(uint16_t a) {
  return HALF_RESULT(bits_of_float(__builtin_sqrtf(HALF(to_float)(a))));
}

HALF_OPERATION int HALF(less)(uint16_t a, uint16_t b) {
  return HALF(to_float)(a) < HALF(to_float)(b);
}

HALF_OPERATION int HALF(equal)(uint16_t a, uint16_t b) {
  return HALF(to_float)(a) == HALF(to_float)(b);
}

#undef HALF
#undef HALF_OPERATION
#undef HALF_RESULT
#undef HALF_INFINITY
#undef HALF_NAN
