/* The pivot guard: is the fixed order safe for a cell?
 *
 * Elimination takes a diagonal entry a to the pivot u. Where |a - u| exceeds |a| there is growth,
 * and where it exceeds |u| there is cancellation. Neither depends on the species' units. Both are
 * added up over the pivots in fixed-point bits, so the order of the sum does not matter.
 * Digits lost off the diagonal can hide a zero pivot, so large losses in any sum count too.
 *
 * Growth is unsafe. Cancellation is only doubtful, since its sum is a loose bound: such a cell is
 * factored again with its entries shaken, and is unsafe if its pivots move much more.
 *
 * The includer supplies the lanes. */
#ifndef CELLWISE_BATCH_GUARD_H
#define CELLWISE_BATCH_GUARD_H

#include "batch/team.h"

/* A mark is the high word of |x|, which is close to (log2 |x| + 1023) * CW_MARK_BIT. */
enum {
  CW_MARK_BIT = 1 << 20,
  CW_MARK_OF_ONE = 1023 * CW_MARK_BIT,
  CW_TALLY_SHIFT = 12, /* from marks to tallies, which have room for a sum */
  CW_TALLY_BIT = CW_MARK_BIT >> CW_TALLY_SHIFT,
};

/* In bits. */
enum {
  CW_MOST_GROWTH = 3,
  CW_MOST_CANCELLATION = 23,
  CW_ORDINARY_LOSS = 8,     /* in one sum of L or U */
  CW_MOST_WITH_LOSSES = 36, /* the cancellation, plus all losses beyond that */
  CW_PIVOT_RANGE = 200,     /* beyond it, entries of L that matter could underflow */
  CW_SHAKE = 40,
  CW_MOST_AMPLIFICATION = 19,
  CW_MOST_TALLIED = 64,
};

typedef struct {
  int32_t growth;
  int32_t cancellation;
  int32_t losses;
  int32_t unsafe;
} cw_tally;

typedef enum { CW_SAFE, CW_DOUBTFUL, CW_UNSAFE } cw_safety;

CW_TEAM cw_marks cw_tally_of(cw_marks excess) {
  const cw_marks most = cw_all_marks(CW_MOST_TALLIED * CW_MARK_BIT);
  return cw_lesser(cw_greater(excess, cw_all_marks(0)), most) >> CW_TALLY_SHIFT;
}

/* Numbers of this `size` have added up to `sum`. */
CW_ANY_WIDTH
CW_TEAM void cw_weigh_sum(cw_lanes size, cw_lanes sum, cw_marks *losses) {
  const cw_marks zero = {0};
  const cw_marks loss =
      cw_greater(cw_marks_of(size) - cw_marks_of(sum), zero + CW_ORDINARY_LOSS * CW_MARK_BIT);
  *losses = cw_lesser(*losses + (loss >> CW_TALLY_SHIFT) - CW_ORDINARY_LOSS * CW_TALLY_BIT,
                      zero + CW_MOST_TALLIED * CW_TALLY_BIT);
}

/* `pivot` is -1 / u. */
CW_TEAM void cw_weigh_pivot(cw_lanes a, cw_lanes pivot, cw_marks *growth, cw_marks *cancellation) {
  const cw_marks change = cw_marks_of(cw_fma(a, pivot, cw_all(1))); /* |a - u| / |u| */
  const cw_marks size = cw_marks_of(pivot) - CW_MARK_OF_ONE;
  const cw_marks range = cw_greater(size, -size) - CW_PIVOT_RANGE * CW_MARK_BIT;
  *growth = *growth + cw_tally_of(cw_greater(change - cw_marks_of(a * pivot), range));
  *cancellation = *cancellation + cw_tally_of(change - CW_MARK_OF_ONE);
}

/* Positive if the shaken pivot is too far from the first. */
CW_TEAM cw_marks cw_excess_movement(cw_lanes pivot, cw_lanes shaken) {
  return cw_marks_of((shaken - pivot) / pivot) -
         (CW_MARK_OF_ONE + (CW_MOST_AMPLIFICATION - CW_SHAKE) * CW_MARK_BIT);
}

CW_TEAM cw_safety cw_judge(const cw_tally *tally) {
  if (tally->unsafe || tally->growth > CW_MOST_GROWTH * CW_TALLY_BIT) return CW_UNSAFE;
  const bool doubtful = tally->cancellation > CW_MOST_CANCELLATION * CW_TALLY_BIT ||
                        tally->cancellation + tally->losses > CW_MOST_WITH_LOSSES * CW_TALLY_BIT;
  return doubtful ? CW_DOUBTFUL : CW_SAFE;
}

#endif
