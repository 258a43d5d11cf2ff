/* What the kernels ask of a compiler: strict floating point, and a few hints. */
#ifndef QC_MATH_COMPILER_H
#define QC_MATH_COMPILER_H

#include <float.h>

#define QC_PI 3.14159265358979323846

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "quadc refuses fast-math, which changes results: build this file with -fno-fast-math"
#endif

// 16 is 0 with half precision as well.
#if defined(FLT_EVAL_METHOD) && FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "quadc needs each operation rounded to its own type: on x86 use -msse2 -mfpmath=sse"
#endif

// A fused multiply-add rounds once where the source rounds twice. GCC ignores the standard
// pragma, and its vectoriser can fuse even with contraction off (it also slows the step).
#if defined(__clang__)
#pragma clang fp contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-tree-slp-vectorize", "no-tree-loop-vectorize")
#pragma GCC optimize("no-tree-loop-distribute-patterns")  // which turns loops into calls of libc
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

#if defined(__GNUC__)
#define QC_ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define QC_LIKELY(condition) __builtin_expect(condition, 1)
#define QC_RESTRICT __restrict__
#define QC_MAY_ALIAS __attribute__((may_alias))
#define QC_OUT_OF_LINE static __attribute__((noinline, unused))
#define QC_FUNCTION static inline __attribute__((unused))
#define QC_RARELY_RUN __attribute__((cold))  // and so kept small
#else
#define QC_ASSUME(condition) ((void)0)
#define QC_LIKELY(condition) (condition)
#define QC_RESTRICT
#define QC_MAY_ALIAS
#define QC_OUT_OF_LINE static
#define QC_FUNCTION static inline
#define QC_RARELY_RUN
#endif

#ifdef __cplusplus
#define QC_ZEROED \
  {               \
  }
#else
#define QC_ZEROED {0}
#endif

#ifndef QC_SETUP
#define QC_SETUP QC_OUT_OF_LINE QC_RARELY_RUN
#endif

// Inlining and unrolling let a constant shape remove what is absent and keep the state in
// registers. A build for size or for debugging does without, as does one that defines QC_SMALL.
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && !defined(QC_SMALL)
#define QC_UNROLLS
#endif

#ifdef QC_UNROLLS
#define QC_INLINE static inline __attribute__((always_inline, unused))
#define QC_IS_CONSTANT(x) __builtin_constant_p(x)
#else
#define QC_INLINE QC_FUNCTION
#define QC_IS_CONSTANT(x) 0
#endif

// On the way from a literal to its bits, so that a control law's `static const real` needs no code.
#if defined(QC_CONSTANT_LITERALS) && defined(__cplusplus) && defined(__has_builtin)
#if __has_builtin(__builtin_bit_cast)
#define QC_HAS_CONSTEXPR
#endif
#endif
#ifdef QC_HAS_CONSTEXPR
#define QC_CONSTEXPR QC_INLINE constexpr
#else
#define QC_CONSTEXPR QC_INLINE
#endif

#if defined(QC_UNROLLS) && !defined(__clang__) && __GNUC__ >= 8
#pragma GCC optimize("peel-loops")
#endif

// Preconditions. -DQUADC_DEBUG traps on a broken one; -DQUADC_ASSERT=assert picks the reaction.
#if !defined(QUADC_ASSERT) && defined(QUADC_DEBUG)
#define QUADC_ASSERT(condition) ((condition) ? (void)0 : __builtin_trap())
#elif !defined(QUADC_ASSERT)
#define QUADC_ASSERT(condition) ((void)0)
#endif

#endif
