/* The operations of `binary32.h` on SIMD lanes. The includer supplies `rounded`. */
#ifndef QC_ARITHMETIC_BINARY32_LANES_H
#define QC_ARITHMETIC_BINARY32_LANES_H

QC_INLINE simd rounded_sum(simd a, simd b) { return rounded(a + b); }
QC_INLINE simd rounded_product(simd a, simd b) { return rounded(a * b); }
QC_INLINE simd rounded_quotient(simd a, simd b) { return rounded(a / b); }
QC_INLINE simd rounded_root(simd a) { return rounded(simd_sqrt(a)); }

#endif
