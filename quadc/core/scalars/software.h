/* real = a bit pattern whose every operation is a call into plain C. Freestanding C++.
 *
 * The includer supplies `real_bits`, and SOFTWARE(name) to name its arithmetic. */
#ifndef QC_SCALARS_SOFTWARE_H
#define QC_SCALARS_SOFTWARE_H

#define REAL_IS_SOFTWARE 1
#ifndef REAL_MOVES_ORIGIN  // see `control/origin.h`
#define REAL_MOVES_ORIGIN 1
#endif

struct real {
  real_bits bits;
};
typedef int mask;

#define REAL(literal) (real{SOFTWARE(from_double)(literal)})
#define LANE(number) REAL((double)(number))
#define LANE_VALUE(value, index) real_to_double(value)

QC_INLINE double real_to_double(real x) { return SOFTWARE(to_double)(x.bits); }

// A type may have a shorter way than through a double.
#ifdef REAL_CONVERTS_FLOATS
QC_INLINE float real_to_float(real x) { return SOFTWARE(to_float)(x.bits); }
QC_INLINE real real_of_float(float x) { return {SOFTWARE(from_float)(x)}; }
#else
QC_INLINE float real_to_float(real x) { return (float)real_to_double(x); }
QC_INLINE real real_of_float(float x) { return REAL((double)x); }
#endif

QC_INLINE real operator+(real a, real b) { return {SOFTWARE(add)(a.bits, b.bits)}; }
QC_CONSTEXPR real operator-(real a) { return {SOFTWARE(negate)(a.bits)}; }
QC_INLINE real operator-(real a, real b) { return a + -b; }
QC_INLINE real operator*(real a, real b) { return {SOFTWARE(multiply)(a.bits, b.bits)}; }
QC_INLINE real operator/(real a, real b) { return {SOFTWARE(divide)(a.bits, b.bits)}; }

QC_INLINE real &operator+=(real &a, real b) { return a = a + b; }
QC_INLINE real &operator-=(real &a, real b) { return a = a - b; }
QC_INLINE real &operator*=(real &a, real b) { return a = a * b; }
QC_INLINE real &operator/=(real &a, real b) { return a = a / b; }

// A comparison with NaN or NaR is false, so that no clamp hides one.
QC_INLINE mask operator<(real a, real b) { return SOFTWARE(less)(a.bits, b.bits); }
QC_INLINE mask operator==(real a, real b) { return SOFTWARE(equal)(a.bits, b.bits); }
QC_INLINE mask operator!=(real a, real b) { return !(a == b); }
QC_INLINE mask operator<=(real a, real b) { return (a < b) | (a == b); }
QC_INLINE mask operator>(real a, real b) { return b < a; }
QC_INLINE mask operator>=(real a, real b) { return b <= a; }

QC_INLINE real choose(mask condition, real yes, real no) { return condition ? yes : no; }
QC_INLINE mask mask_not(mask condition) { return !condition; }
QC_INLINE int mask_any(mask condition) { return condition; }
QC_INLINE real real_sqrt(real x) { return {SOFTWARE(sqrt)(x.bits)}; }
QC_INLINE real real_abs(real x) { return {SOFTWARE(abs)(x.bits)}; }
QC_INLINE mask real_is_finite(real x) { return SOFTWARE(is_finite)(x.bits); }

#endif
