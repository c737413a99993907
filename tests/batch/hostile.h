/* Batches of A = D1 B D2 that are meant to break a fixed pivot order, with known answers. */
#ifndef CELLWISE_TESTS_BATCH_HOSTILE_H
#define CELLWISE_TESTS_BATCH_HOSTILE_H

#include "cellwise/solver.h"

CW_BEGIN_API

typedef struct {
  uint64_t seed;
  int32_t cells;
  double decades; /* D1 and D2 lie within 10^-decades to 10^decades */
  bool singular;  /* otherwise cond(B) is at most 1000 */
} hostile_recipe;

typedef struct {
  int64_t cells, rescued, failed;
  int64_t wrong; /* not reported, and singular or with max|D2 (x - x*)| > 1e-9 max|D2 x*| */
  double worst;
} hostile_score;

/* Draws a pattern of up to 60 species and its cells, solves them with the default settings, and
 * adds to the score. */
cw_status try_hostile_batch(const cw_context *context, hostile_recipe recipe, hostile_score *score);

CW_END_API

#endif
