/* The meaning of the zeros in a caller's strides. */
#ifndef CELLWISE_CORE_STRIDES_H
#define CELLWISE_CORE_STRIDES_H

#include "cellwise/solver.h"

/* The strides in full, for cells of `length` elements. */
static inline cw_strides cw_full_strides(cw_strides strides, int64_t length) {
  if (strides.cell == 0 && strides.entry == 0) strides.cell = length;
  if (strides.entry == 0) strides.entry = 1;
  return strides;
}

#endif
