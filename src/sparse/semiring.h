/* The arithmetic of the monoids and semirings, valid as C and as CUDA. */
#ifndef CELLWISE_SPARSE_SEMIRING_H
#define CELLWISE_SPARSE_SEMIRING_H

#include <math.h>

#include "cellwise/masked.h"
#include "sparse/entries.h"

CW_INLINE cw_monoid cw_sum_of(cw_semiring semiring) {
  if (semiring == CW_MIN_PLUS) return CW_MIN;
  if (semiring == CW_MAX_PLUS || semiring == CW_MAX_MIN) return CW_MAX;
  return semiring == CW_OR_AND ? CW_OR : CW_PLUS;
}

/* The value that cw_combine passes over. For real MIN and MAX that is NaN: an infinity would hide
 * that all terms were NaN. */
CW_INLINE cw_scalar cw_neutral(cw_monoid monoid, cw_type type) {
  if (monoid == CW_PLUS || monoid == CW_OR) return cw_whole(type, 0);
  if (type != CW_INT64) return cw_real(NAN);
  return cw_integer(monoid == CW_MIN ? INT64_MAX : INT64_MIN);
}

CW_INLINE cw_scalar cw_combine(cw_monoid monoid, cw_type type, cw_scalar a, cw_scalar b) {
  if (monoid == CW_PLUS) return cw_plus(type, a, b);
  if (monoid == CW_OR) return cw_whole(type, cw_nonzero(type, a) || cw_nonzero(type, b));
  if (type == CW_INT64)
    return cw_integer(monoid == CW_MIN ? cw_min(a.integer, b.integer)
                                       : cw_max(a.integer, b.integer));
  return cw_real(monoid == CW_MIN ? fmin(a.real, b.real) : fmax(a.real, b.real));
}

/* The product of any semiring but PLUS_PAIR, whose terms are only counted. */
CW_INLINE cw_scalar cw_multiply(cw_semiring semiring, cw_type type, cw_scalar a, cw_scalar b) {
  if (semiring == CW_PLUS_TIMES)
    return type == CW_INT64 ? cw_integer((int64_t)((uint64_t)a.integer * (uint64_t)b.integer))
                            : cw_real(a.real * b.real);
  if (semiring == CW_MAX_MIN) return cw_combine(CW_MIN, type, a, b);
  if (semiring == CW_OR_AND) return cw_whole(type, cw_nonzero(type, a) && cw_nonzero(type, b));
  return cw_plus(type, a, b);
}

/* Combines values[first], values[first + step], ... up to `end`. */
CW_INLINE cw_scalar cw_fold(cw_monoid monoid, cw_type type, const void *values, int64_t first,
                            int64_t end, int64_t step) {
  cw_scalar sum = cw_neutral(monoid, type);
  for (int64_t k = first; k < end; k += step)
    sum = cw_combine(monoid, type, sum, cw_load(type, values, k));
  return sum;
}

#endif
