/* Which rows are reflected together, and at which step. */
#ifndef CELLWISE_QR_SCHEDULE_H
#define CELLWISE_QR_SCHEDULE_H

#include "core/numeric.h"
#include "qr/tree.h"

/* A row of a front that is zero before `column`, and that step `ready` may use. */
typedef struct {
  int32_t row;
  int32_t column;
  int32_t ready;
} cw_qr_row;

/* Where a front's part of each array starts. The next front's says where it ends. */
typedef struct {
  int64_t origins; /* one for each row: those of the matrix, then each child's in turn */
  int64_t slots;
  int64_t blocks;
  int64_t bundles;
  int64_t results;
  int64_t passed; /* where its results turn from rows of R to rows for its parent */
} cw_qr_extent;

typedef struct {
  cw_qr_extent *extents;
  int32_t *origins;
  int32_t *slots;
  cw_qr_bundle *bundles; /* `panel` counts from the start of the front */
  cw_qr_row *results;    /* each front's final triangle */
  int32_t *pivot_rows;
  int32_t steps;
  double flops;
} cw_qr_schedule;

/* Schedules a factorisation in which the columns that `dead` marks get no row of R. It stops with
 * an error as soon as the factors would exceed `memory` bytes. */
cw_status cw_qr_schedule_build(cw_arena *arena, const cw_qr_tree *tree, const uint8_t *dead,
                               int64_t memory, cw_qr_schedule *schedule);

static inline int32_t cw_qr_stride(const cw_qr_front *front) {
  return cw_round_up(front->width, CW_QR_ALIGN);
}

#endif
