/* What a team does about the cells of a tile that the guard did not find plainly safe. */
#ifndef CELLWISE_BATCH_SETTLE_H
#define CELLWISE_BATCH_SETTLE_H

#include "batch/factor_tile.h"

/* Factors the tile again with its entries shaken, and settles the doubtful cells. */
CW_TEAM void cw_shake(const cw_lu_job *job, const cw_tile *tile, cw_safety safety[CW_LANES]) {
  cw_form_matrices(job, tile, false);
  cw_barrier();
  CW_EACH_ITEM (e, 0, job->pattern.entries) {
    const double shake = cw_noise(e) / (double)(INT64_C(1) << CW_SHAKE);
    cw_lanes *entry = &CW_SLOT(job->entry_slots[e]);
    *entry = cw_fma(*entry, cw_all(shake), *entry);
  }
  cw_eliminate(job, tile);
  cw_marks excess = cw_all_marks(0);
  CW_EACH_ITEM (i, 0, job->pattern.species)
    excess =
        cw_greater(excess, cw_excess_movement(tile->factors[job->stream.pivots[i] * tile->pitch],
                                              CW_SLOT(job->pivot_slots[i])));
  CW_EACH_LANE (k)
    if (cw_mark(excess, k) > 0) cw_raise(&tile->tallies[k].unsafe, 1);
  cw_barrier();
  CW_EACH_LANE (k)
    if (safety[k] == CW_DOUBTFUL) safety[k] = tile->tallies[k].unsafe ? CW_UNSAFE : CW_SAFE;
}

/* Lists the unsafe cells for rescue, and stores their matrices in place of their factors. */
CW_TEAM void cw_flag(const cw_lu_job *job, const cw_tile *tile, const cw_safety safety[CW_LANES]) {
  cw_form_matrices(job, tile, false);
  cw_barrier();
  CW_EACH_LANE (k) {
    if (safety[k] != CW_UNSAFE) continue;
    CW_EACH_ITEM (e, 0, job->pattern.entries)
      ((double *)&tile->factors[e * tile->pitch])[k] =
          ((const double *)&CW_SLOT(job->entry_slots[e]))[k];
    if (tile->rank == 0)
      job->rescue.cells[cw_draw(job->rescue.count)] = (int32_t)(job->first + tile->cell + k);
  }
  cw_barrier();
}

CW_TEAM void cw_settle_tile(const cw_lu_job *job, const cw_tile *tile) {
  cw_safety safety[CW_LANES];
  cw_judge_lanes(job, tile, safety);
  if (cw_anyone(cw_any_lane_is(safety, CW_DOUBTFUL))) cw_shake(job, tile, safety);
  if (cw_anyone(cw_any_lane_is(safety, CW_UNSAFE))) cw_flag(job, tile, safety);
}

#endif
