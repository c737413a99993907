/* Cuts arrays from one block of memory. Or it only measures. */
#ifndef CELLWISE_BATCH_CARVER_H
#define CELLWISE_BATCH_CARVER_H

#include <stdbool.h>
#include <stddef.h>

#include "core/numeric.h"

/* Arrays go to `fast`, such as shared memory, as long as they fit there. */
typedef struct {
  char *block;
  int64_t used;
  char *fast;
  int64_t fast_bytes;
  bool measuring;
} cw_carver;

CW_INLINE cw_carver cw_carver_of(void *block, void *fast, int64_t fast_bytes) {
  const cw_carver carver = {(char *)block, 0, (char *)fast, fast_bytes, false};
  return carver;
}

CW_INLINE cw_carver cw_measurer(void) {
  const cw_carver carver = {NULL, 0, NULL, 0, true};
  return carver;
}

CW_INLINE void *cw_carve(cw_carver *carver, int64_t count, size_t size) {
  const int64_t bytes = cw_round_up(count * (int64_t)size, 16);
  if (carver->fast && bytes <= carver->fast_bytes)
    return carver->fast + (carver->fast_bytes -= bytes);
  carver->used += bytes;
  return carver->measuring ? NULL : carver->block + carver->used - bytes;
}

#define CW_CARVE(carver, type, count) ((type *)cw_carve(carver, count, sizeof(type)))

#endif
