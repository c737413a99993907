/* A tile of cells while a team factors it, and the arithmetic that every stage shares.
 *
 * The includer supplies the lanes first. */
#ifndef CELLWISE_BATCH_TILE_H
#define CELLWISE_BATCH_TILE_H

#include "batch/backend.h"
#include "batch/guard.h"

/* One member's view of a tile. Item k of its own lanes is at k * pitch in each array. */
typedef struct {
  cw_lanes *slots;
  cw_lanes *factors;
  cw_lanes *diagonal; /* room for A's, until the factors are stored */
  int32_t pitch;
  cw_tally *tallies; /* one for each lane */
  int64_t cell;      /* of the first lane */
  int32_t rank;      /* among the members that hold the same cells */
  int32_t members;
  bool bypass;      /* on the CPU: the factors will have left the cache before they are read */
  bool on_chip;     /* on the GPU: the slots are in shared memory, */
  uint32_t address; /* at this address */
} cw_tile;

#define CW_EACH_ITEM(k, from, to) \
  for (int32_t k = (from) + tile->rank; (k) < (to); (k) += tile->members)
#define CW_SLOT(slot) tile->slots[(slot)*tile->pitch]

/* The same loop in batches. */
#define CW_EACH_BATCH(first, size, to) \
  for (int32_t first = tile->rank; (first) < (to); (first) += CW_AT_ONCE(size) * tile->members)
#define CW_ITEM(first, k) ((first) + (k)*tile->members)

/* -sum * pivot, in one instruction. */
CW_ANY_WIDTH
CW_TEAM cw_lanes cw_scale(cw_lanes sum, cw_lanes pivot) {
  const cw_lanes zero = {0};
  return cw_fma(-sum, pivot, -zero);
}

/* sum - left[0] right[0] - ..., with the digits that this loses added to `losses`. */
CW_ANY_WIDTH
CW_TEAM cw_lanes cw_subtract(cw_lanes sum, const cw_lanes *left, const cw_lanes *right, int terms,
                             cw_marks *losses) {
  cw_lanes size = sum; /* of the sum on its way, since terms may cancel each other too */
  CW_UNROLL
  for (int t = 0; t < terms; t++) {
    if (t > 0) size = cw_abs(size) + cw_abs(sum);
    sum = cw_fma(-left[t], right[t], sum);
  }
  if (terms > 0) cw_weigh_sum(size, sum, losses);
  return sum;
}

#endif
