/* The order in which a solve reads the factors, which is also the order in which they are stored.
 *
 * Each stored value v comes with an update: x[row] -= v x[column] off the diagonal, and
 * x[row] = -v x[row] on it. The `width` updates of a step are independent. The order of each row's
 * sum depends on the pattern alone, so every width gives the same bits. */
#ifndef CELLWISE_PLAN_STREAM_H
#define CELLWISE_PLAN_STREAM_H

#include "plan/structure.h"

enum { CW_NO_ROW = 0xFFFF };

/* In the caller's numbering. A step's idle places have CW_NO_ROW. */
typedef struct __attribute__((aligned(4))) {
  uint16_t row;
  uint16_t column;
} cw_update;

typedef struct {
  int32_t width;
  int32_t length; /* steps times width */
  int32_t rows;   /* of x: the species, and then partial sums that start from zero */
  const cw_update *updates;
  const int32_t *slots;  /* where the factorisation leaves each value */
  const int32_t *pivots; /* the place of each species' diagonal value */
} cw_stream;

/* Takes the first of `widest`, half that, and so on, whose idle places stay under a tenth. A
 * `widest` of 0 is for one processor: the width is 1, and updates that depend on each other are
 * kept apart. */
cw_status cw_order_stream(const cw_plan *plan, const cw_structure *lu, int32_t widest,
                          cw_arena *arena, cw_stream *stream);

#endif
