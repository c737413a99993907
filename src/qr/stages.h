/* Cutting the fronts into stages that fit a budget, and the tables of each. */
#ifndef CELLWISE_QR_STAGES_H
#define CELLWISE_QR_STAGES_H

#include "qr/schedule.h"

/* The arrays of a stage. Those before WORK go to the device, and those after it come back. */
typedef enum {
  CW_QR_MOVES,
  CW_QR_BUNDLES,
  CW_QR_TILES,
  CW_QR_MAPS,
  CW_QR_SLOTS,
  CW_QR_VALUES,
  CW_QR_FETCHED, /* rows that earlier stages left on the stash, a stack in host memory */
  CW_QR_WORK,
  CW_QR_LIVE,
  CW_QR_BLOCKS,
  CW_QR_R,
  CW_QR_STASHED,
  CW_QR_PARTS
} cw_qr_part;

/* A stage's share of one array of the whole job, and its place among the stage's other parts. */
typedef struct {
  int64_t offset;
  int64_t bytes;
  int64_t in_window;
} cw_qr_span;

typedef struct {
  cw_qr_range moves;
  cw_qr_range bundles;
  cw_qr_range tiles;
} cw_qr_step;

/* A run of fronts in postorder. Offsets in its tables count from the start of its own spans. */
typedef struct {
  cw_qr_range fronts;
  cw_qr_span spans[CW_QR_PARTS];
  cw_qr_range traffic[CW_QR_PARTS]; /* the moves between the fronts and each array of values */
  int64_t first_step;
  int32_t step_count;
} cw_qr_stage;

typedef struct {
  int32_t count;
  cw_qr_stage *stages;
  cw_qr_step *steps;
  int64_t step_count;
  cw_qr_move *moves;
  cw_qr_tile *tiles;
  int64_t largest_bytes;      /* of a stage */
  int64_t bytes[CW_QR_PARTS]; /* of each array of the whole job */
} cw_qr_stages;

/* Bounds the bytes of the largest front with its children's rows, and of all fronts as one stage.
 */
void cw_qr_stages_measure(const cw_qr_tree *tree, const cw_qr_schedule *schedule, int64_t *least,
                          int64_t *whole);

/* `budget` is at least `least`. A step's updates are cut into about `tiles` tiles. This sorts each
 * stage's bundles by step, and makes their offsets its own. */
cw_status cw_qr_stages_build(cw_arena *arena, const cw_qr_tree *tree, cw_qr_schedule *schedule,
                             int64_t budget, int32_t tiles, cw_qr_stages *stages);

#endif
