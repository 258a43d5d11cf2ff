/* What float and double share. The includer supplies `real` and REAL_SQRT. */
#ifndef QC_SCALARS_NATIVE_H
#define QC_SCALARS_NATIVE_H

#define REAL_IS_NATIVE 1

typedef int mask;

#define REAL(literal) ((real)(literal))
#define LANE(number) REAL(number)
#define LANE_VALUE(value, index) real_to_double(value)

QC_INLINE double real_to_double(real x) { return (double)x; }
QC_INLINE float real_to_float(real x) { return (float)x; }
QC_INLINE real real_of_float(float x) { return (real)x; }
QC_INLINE real choose(mask condition, real yes, real no) { return condition ? yes : no; }
QC_INLINE mask mask_not(mask condition) { return !condition; }
QC_INLINE int mask_any(mask condition) { return condition; }
QC_INLINE real real_sqrt(real x) { return REAL_SQRT(x); }
QC_INLINE real real_abs(real x) { return REAL_ABS(x); }
QC_INLINE mask real_is_finite(real x) { return REAL_ABS(x) <= REAL_LARGEST; }

#endif
