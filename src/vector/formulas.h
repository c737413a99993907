/* The element-wise formulas and the terms of the reductions, valid as C and as CUDA.
 *
 * Every reduction is a sum or a maximum of terms: a minimum is the negated maximum of the negated
 * terms. */
#ifndef CELLWISE_VECTOR_FORMULAS_H
#define CELLWISE_VECTOR_FORMULAS_H

#include <math.h>
#include <stdbool.h>

#include "cellwise/vector.h"
#include "core/numeric.h"

/* Each formula and reduction with the number of arrays that it reads: x, then y. */
#define CW_EACH_FORMULA(DO)    \
  DO(CW_FORMULA_CONSTANT, 0)   \
  DO(CW_FORMULA_SCALE, 1)      \
  DO(CW_FORMULA_SHIFT, 1)      \
  DO(CW_FORMULA_ABSOLUTE, 1)   \
  DO(CW_FORMULA_INVERSE, 1)    \
  DO(CW_FORMULA_COMPARE, 1)    \
  DO(CW_FORMULA_SUM, 2)        \
  DO(CW_FORMULA_PRODUCT, 2)    \
  DO(CW_FORMULA_QUOTIENT, 2)   \
  DO(CW_FORMULA_INVERSE_OR, 2) \
  DO(CW_FORMULA_VIOLATION, 2)

#define CW_EACH_REDUCTION(DO)   \
  DO(CW_REDUCE_DOT, 2)          \
  DO(CW_REDUCE_SQUARES, 2)      \
  DO(CW_REDUCE_ABSOLUTE_SUM, 1) \
  DO(CW_REDUCE_ABSOLUTE_MAX, 1) \
  DO(CW_REDUCE_ZEROS, 1)        \
  DO(CW_REDUCE_MIN, 1)          \
  DO(CW_REDUCE_MIN_QUOTIENT, 2) \
  DO(CW_REDUCE_WORST_CELL_RMS, 2)

CW_INLINE bool cw_keeps_constraint(double x, double constraint) {
  const double strength = fabs(constraint);
  return strength > 1.5 ? x * constraint > 0 : strength < 0.5 || x * constraint >= 0;
}

CW_INLINE double cw_evaluate(cw_formula formula, double a, double x, double b, double y) {
  switch (formula) {
    case CW_FORMULA_CONSTANT: return a;
    case CW_FORMULA_SCALE: return a * x;
    case CW_FORMULA_SHIFT: return x + a;
    case CW_FORMULA_ABSOLUTE: return fabs(x);
    case CW_FORMULA_INVERSE: return 1 / x;
    case CW_FORMULA_COMPARE: return fabs(x) >= a ? 1 : 0;
    case CW_FORMULA_SUM: return a * x + b * y;
    case CW_FORMULA_PRODUCT: return x * y;
    case CW_FORMULA_QUOTIENT: return x / y;
    case CW_FORMULA_INVERSE_OR: return x != 0 ? 1 / x : y;
    default: return cw_keeps_constraint(x, y) ? 0 : 1;
  }
}

CW_INLINE bool cw_is_minimum(cw_reduction_kind kind) {
  return kind == CW_REDUCE_MIN || kind == CW_REDUCE_MIN_QUOTIENT;
}

/* Whether terms are added; those of the worst cell's norm are, within each cell. */
CW_INLINE bool cw_adds_terms(cw_reduction_kind kind) {
  return kind != CW_REDUCE_ABSOLUTE_MAX && !cw_is_minimum(kind);
}

/* The term that changes nothing. */
CW_INLINE double cw_no_term(cw_reduction_kind kind) {
  return cw_is_minimum(kind) ? -INFINITY : 0;
}

CW_INLINE double cw_term(cw_reduction_kind kind, double x, double y) {
  switch (kind) {
    case CW_REDUCE_DOT: return x * y;
    case CW_REDUCE_ABSOLUTE_SUM:
    case CW_REDUCE_ABSOLUTE_MAX: return fabs(x);
    case CW_REDUCE_ZEROS: return x == 0 ? 1 : isnan(x) ? x : 0;
    case CW_REDUCE_MIN: return -x;
    case CW_REDUCE_MIN_QUOTIENT: return y != 0 ? -x / y : -INFINITY;
    default: return (x * y) * (x * y);
  }
}

/* Unlike fmax, this keeps a NaN. */
CW_INLINE double cw_gather_term(cw_reduction_kind kind, double gathered, double term) {
  if (cw_adds_terms(kind)) return gathered + term;
  return term > gathered || isnan(term) ? term : gathered;
}

/* Joins the results of two parts of a batch. Of equally bad cells the first wins, and a NaN is
 * worse than any number. */
CW_INLINE cw_reduced cw_join(cw_reduction_kind kind, cw_reduced a, cw_reduced b) {
  if (kind != CW_REDUCE_WORST_CELL_RMS) {
    a.value = cw_gather_term(kind, a.value, b.value);
    return a;
  }
  const bool equal = a.value == b.value || (isnan(a.value) && isnan(b.value));
  return (equal ? b.cell < a.cell : b.value > a.value || isnan(b.value)) ? b : a;
}

/* The result of an empty part. */
CW_INLINE cw_reduced cw_nothing_reduced(cw_reduction_kind kind) {
  const cw_reduced nothing = {cw_no_term(kind), INT64_MAX};
  return nothing;
}

#endif
