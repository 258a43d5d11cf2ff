/* real = the place of a node on this thread's tape. An operation adds a node, and computes nothing.
 */
#ifndef QC_INSTRUMENTS_RECORDING_H
#define QC_INSTRUMENTS_RECORDING_H

#include "recorder.h"

struct real {
  int node;
};

struct mask {
  int node;
};

#define REAL(literal) (real{append({QC_TAPE_LITERAL, {}, nullptr, (double)(literal)})})
#define REAL_EPSILON (recorder.subject->epsilon)
#define REAL_IS_TAPERED (recorder.subject->is_tapered)
#define REAL_HOLDS(literal) ((literal) <= recorder.subject->largest)
#define LANE(number) REAL(number)
#define WHERE_NEEDED(condition, divisor) choose(condition, divisor, REAL(1))

QC_INLINE real operator+(real a, real b) { return {record(QC_TAPE_add, a.node, b.node)}; }
QC_INLINE real operator-(real a) { return {record(QC_TAPE_negate, a.node)}; }
QC_INLINE real operator-(real a, real b) { return {record(QC_TAPE_subtract, a.node, b.node)}; }
QC_INLINE real operator*(real a, real b) { return {record(QC_TAPE_multiply, a.node, b.node)}; }
QC_INLINE real operator/(real a, real b) { return {record(QC_TAPE_divide, a.node, b.node)}; }
QC_INLINE real real_sqrt(real x) { return {record(QC_TAPE_sqrt, x.node)}; }
QC_INLINE real real_abs(real x) { return {record(QC_TAPE_abs, x.node)}; }

QC_INLINE mask operator<(real a, real b) { return {record(QC_TAPE_less, a.node, b.node)}; }
QC_INLINE mask operator==(real a, real b) { return {record(QC_TAPE_equal, a.node, b.node)}; }
QC_INLINE mask operator<=(real a, real b) { return {record(QC_TAPE_less_equal, a.node, b.node)}; }
QC_INLINE mask operator>(real a, real b) { return b < a; }
QC_INLINE mask operator>=(real a, real b) { return b <= a; }
QC_INLINE mask real_is_finite(real x) { return {record(QC_TAPE_is_finite, x.node)}; }

QC_INLINE mask operator&(mask a, mask b) { return {record(QC_TAPE_both, a.node, b.node)}; }
QC_INLINE mask operator|(mask a, mask b) { return {record(QC_TAPE_either, a.node, b.node)}; }
QC_INLINE mask mask_not(mask condition) { return {record(QC_TAPE_opposite, condition.node)}; }

QC_INLINE real choose(mask condition, real yes, real no) {
  return {record(QC_TAPE_select, condition.node, yes.node, no.node)};
}

// A tape serves every value, so it skips nothing.
QC_INLINE int mask_any(mask) { return 1; }

#endif
