/* Scaling by powers of two, which rounds nothing; valid as C and as CUDA. */
#ifndef CELLWISE_CORE_UNIT_H
#define CELLWISE_CORE_UNIT_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/numeric.h"

/* The power of two that brings `size`, of some multiple of a right-hand side b, near 1. It is NaN
 * if `size` is not finite, or has underflowed although b is not zero. */
CW_INLINE double cw_unit_for(double size, double size_of_b) {
  if (size == 0 && size_of_b == 0) return 1;
  if (!(size >= 0x1p-1040 && size <= DBL_MAX)) return NAN;
  int64_t bits;
  memcpy(&bits, &size, sizeof bits);
  bits = (2045 - cw_min(bits >> 52, 2044)) << 52;
  double unit;
  memcpy(&unit, &bits, sizeof unit);
  return unit;
}

#endif
