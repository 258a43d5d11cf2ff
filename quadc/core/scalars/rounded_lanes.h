/* real = SIMD lanes of floats that each hold a 16-bit number. Freestanding C++.
 *
 * The processor does each operation, and the result is rounded to the type at once. The includer
 * supplies SOFTWARE(name) and the four operations that round. */
#ifndef QC_SCALARS_ROUNDED_LANES_H
#define QC_SCALARS_ROUNDED_LANES_H

#define REAL_IS_SOFTWARE 1

struct real {
  simd lanes;
};

// However the rest is compiled, a literal is rounded by the compiler.
static inline __attribute__((always_inline, flatten)) lane rounded_literal(double x) {
  return (lane)SOFTWARE(to_double)(SOFTWARE(from_double)(x));
}

QC_OUT_OF_LINE lane rounded_lane(double x) { return rounded_literal(x); }

QC_INLINE simd &lanes_of(real &x) { return x.lanes; }
QC_INLINE simd lanes_of(const real &x) { return x.lanes; }
QC_INLINE mask lanes_of(mask condition) { return condition; }

#define REAL(literal) (real{SIMD(rounded_literal(literal))})
#define REAL_GREATER(a, b) (real{simd_greater((a).lanes, (b).lanes)})
#define REAL_LESSER(a, b) (real{simd_lesser((a).lanes, (b).lanes)})
#define LANE(number) rounded_lane((double)(number))
#define LANE_OF(value, index) (lanes_of(value)[index])
#ifdef REAL_IS_TAPERED
#define LANE_VALUE(value, index) ((double)(value).lanes[index] + 0.0)  // a posit has one zero
#else
#define LANE_VALUE(value, index) ((double)(value).lanes[index])
#endif

QC_INLINE real operator+(real a, real b) { return {rounded_sum(a.lanes, b.lanes)}; }
QC_INLINE real operator-(real a) { return {-a.lanes}; }
QC_INLINE real operator-(real a, real b) { return {rounded_sum(a.lanes, -b.lanes)}; }
QC_INLINE real operator*(real a, real b) { return {rounded_product(a.lanes, b.lanes)}; }
QC_INLINE real operator/(real a, real b) { return {rounded_quotient(a.lanes, b.lanes)}; }
QC_INLINE real real_sqrt(real x) { return {rounded_root(x.lanes)}; }
QC_INLINE real real_abs(real x) { return {simd_abs(x.lanes)}; }

QC_INLINE mask operator<(real a, real b) { return a.lanes < b.lanes; }
QC_INLINE mask operator<=(real a, real b) { return a.lanes <= b.lanes; }
QC_INLINE mask operator>(real a, real b) { return b < a; }
QC_INLINE mask operator>=(real a, real b) { return b <= a; }
QC_INLINE mask real_is_finite(real x) { return simd_abs(x.lanes) <= SIMD(FLT_MAX); }

QC_INLINE real choose(mask condition, real yes, real no) {
  return {simd_choose(condition, yes.lanes, no.lanes)};
}

#endif
