/* A team factors a tile of cells: it forms A, eliminates, weighs the pivots and stores the factors.
 *
 * The includer supplies the lanes and the records first, and the functions declared here
 * afterwards. */
#ifndef CELLWISE_BATCH_FACTOR_TILE_H
#define CELLWISE_BATCH_FACTOR_TILE_H

#include "batch/tail.h"

#define CW_EACH_FIELD(k) \
  CW_UNROLL              \
  for (int32_t k = 0; (k) < CW_FIELDS; (k)++)

/* Puts the given values, times cw_factor_of, in their slots. */
CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile);
/* Applies the bundles, adding to `losses` as cw_apply does. It starts and ends with a barrier. */
CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *losses);
CW_TEAM void cw_store_factor(const cw_tile *tile, cw_lanes *to, cw_lanes value);
/* Reads a slot, where it matters in the order of the calls. */
CW_TEAM cw_lanes cw_read_in_turn(const cw_tile *tile, const cw_lanes *slot);

enum { CW_PIVOT_BATCH = 2 };

/* One instruction of a bundle, given its `fields`' slots. `held` carries a long sum to the next. */
CW_TEAM void cw_apply(const cw_tile *tile, cw_lanes *const *fields, int terms, int kind,
                      cw_lanes *held, cw_marks *losses) {
  cw_lanes factors[2][CW_TERMS];
  if (kind & CW_STARTS) *held = cw_read_in_turn(tile, fields[CW_TARGET]);
  CW_UNROLL
  for (int k = 0; k < 2 * terms; k++)
    factors[k % 2][k / 2] = cw_read_in_turn(tile, fields[CW_FACTORS + k]);
  const cw_lanes pivot = kind & CW_SCALES ? cw_read_in_turn(tile, fields[CW_PIVOT]) : cw_all(-1);
  *held = cw_subtract(*held, factors[0], factors[1], terms, losses);
  cw_lanes result = cw_scale(*held, pivot);
  if (kind & CW_INVERTS) result = cw_invert(*held);
  if (kind & CW_ENDS) *fields[CW_TARGET] = result;
}

/* For factors too large to have a program. */
CW_TEAM void cw_eliminate_pivot(const cw_structure *lu, const cw_tile *tile, int32_t k,
                                cw_marks *losses) {
  const int32_t *below = lu->below + lu->below_starts[k];
  const int32_t height = lu->below_starts[k + 1] - lu->below_starts[k];
  const int32_t right = lu->pivots[k] + 1;
  const int32_t width = lu->row_starts[k + 1] - right;
  const cw_lanes pivot = cw_invert(CW_SLOT(lu->slots[lu->pivots[k]]));
  CW_EACH_ITEM (at, 0, height) {
    cw_lanes *l = &CW_SLOT(cw_slot_at(lu, below[at], k));
    *l = cw_scale(*l, pivot);
  }
  cw_barrier();
  if (tile->rank == 0) CW_SLOT(lu->slots[lu->pivots[k]]) = pivot;
  const int32_t across = (int32_t)cw_min(tile->members, 8);
  for (int32_t at = tile->rank / across; at < height; at += tile->members / across) {
    const cw_lanes l = CW_SLOT(cw_slot_at(lu, below[at], k));
    for (int32_t u = right + tile->rank % across; u < right + width; u += across) {
      cw_lanes *target = &CW_SLOT(cw_slot_at(lu, below[at], lu->columns[u]));
      *target = cw_subtract(*target, &l, &CW_SLOT(lu->slots[u]), 1, losses);
    }
  }
  cw_barrier();
}

/* Starts and ends with a barrier. Gives the cancellation in this member's sums. */
CW_TEAM cw_marks cw_eliminate(const cw_lu_job *job, const cw_tile *tile) {
  cw_marks losses = cw_all_marks(0);
  if (tile->on_chip || job->bundles.count > 0) {
    cw_run_bundles(job, tile, &losses);
  } else {
    cw_barrier();
    for (int32_t k = 0; k < job->structure.species - job->tail.size; k++)
      cw_eliminate_pivot(&job->structure, tile, k, &losses);
  }
  cw_eliminate_tail(job->tail, tile, &losses);
  return losses;
}

/* The slots of this member's batch of pivots from `first` on. */
CW_TEAM void cw_find_pivots(const cw_lu_job *job, const cw_tile *tile, int32_t first,
                            int32_t slots[CW_PIVOT_BATCH]) {
  CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH)
    slots[k] = cw_constant(job->pivot_slots, CW_ITEM(first, k), job->pattern.species);
}

/* A barrier must follow. */
CW_TEAM void cw_form_matrices(const cw_lu_job *job, const cw_tile *tile, bool keep_diagonal) {
  const int32_t n = job->pattern.species;
  int32_t slots[CW_PIVOT_BATCH];
  cw_find_pivots(job, tile, tile->rank, slots);
  CW_ROLLED
  CW_EACH_ITEM (slot, job->given_slots, job->slots)
    CW_SLOT(slot) = cw_all(slot == job->constants + CW_MINUS_ONE_SLOT ? -1 : 0);
  cw_barrier();
  cw_load_values(job, tile);
  cw_barrier();
  CW_ROLLED
  CW_EACH_BATCH (first, CW_PIVOT_BATCH, n) {
    if (first != tile->rank) cw_find_pivots(job, tile, first, slots);
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH) {
      if (k > 0 && CW_ITEM(first, k) >= n) break;
      const cw_lanes a = CW_SLOT(slots[k]) = CW_SLOT(slots[k]) + cw_all(cw_shift_of(&job->systems));
      if (keep_diagonal) tile->diagonal[CW_ITEM(first, k) * tile->pitch] = a;
    }
  }
}

CW_TEAM void cw_weigh_pivots(const cw_lu_job *job, const cw_tile *tile, cw_marks losses) {
  cw_marks growth = cw_all_marks(0);
  cw_marks cancellation = cw_all_marks(0);
  const int32_t n = job->pattern.species;
  CW_ROLLED
  CW_EACH_BATCH (first, CW_PIVOT_BATCH, n) {
    int32_t slots[CW_PIVOT_BATCH];
    cw_lanes diagonal[CW_PIVOT_BATCH];
    cw_find_pivots(job, tile, first, slots);
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH)
      diagonal[k] =
          tile->diagonal[(CW_ITEM(first, k) < n ? CW_ITEM(first, k) : first) * tile->pitch];
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH) { /* no branch, so that the loads stay together */
      const bool real = k == 0 || CW_ITEM(first, k) < n;
      const cw_lanes pivot = CW_SLOT(slots[k]);
      cw_weigh_pivot(real ? diagonal[k] : cw_all(1), real ? pivot : cw_all(-1), &growth,
                     &cancellation);
    }
  }
  CW_EACH_LANE (k) { /* most members have nothing to say */
    cw_tally *tally = &tile->tallies[k];
    if (cw_mark(growth, k) > 0) cw_increase(&tally->growth, cw_mark(growth, k));
    if (cw_mark(cancellation, k) > 0) cw_increase(&tally->cancellation, cw_mark(cancellation, k));
    if (cw_mark(losses, k) > 0) cw_increase(&tally->losses, cw_mark(losses, k));
  }
}

/* Takes this member's first record of the stores. Gives zero in the lanes that are finite. */
CW_TEAM cw_lanes cw_store_factors(const cw_lu_job *job, const cw_tile *tile,
                                  cw_record_of_slots record) {
  cw_lanes zero_if_finite = cw_all(0);
  cw_lanes *to = tile->factors + tile->rank * tile->pitch;
  int32_t left = job->stream.length - tile->rank;
  CW_ROLLED
  for (int32_t at = tile->rank; left > 0;) {
    cw_lanes values[CW_FIELDS];
    CW_EACH_FIELD (k) values[k] = *cw_slot_in(tile, &record, k);
    if (left > CW_FIELDS * tile->members)
      record = cw_fetch_slots(tile, job->stores, at += tile->members);
    CW_EACH_FIELD (k) {
      zero_if_finite = cw_fma(values[k], cw_all(0), zero_if_finite);
      if (left > 0) cw_store_factor(tile, to, values[k]);
      to += tile->members * tile->pitch;
      left -= tile->members;
    }
  }
  return zero_if_finite;
}

CW_TEAM bool cw_any_lane_is(const cw_safety safety[CW_LANES], cw_safety wanted) {
  bool found = false;
  CW_EACH_LANE (k) found |= safety[k] == wanted;
  return found;
}

CW_TEAM void cw_judge_lanes(const cw_lu_job *job, const cw_tile *tile, cw_safety safety[CW_LANES]) {
  CW_EACH_LANE (k)
    safety[k] = tile->cell + k < job->systems.cells ? cw_judge(&tile->tallies[k]) : CW_SAFE;
}

/* Says whether cw_settle_tile must follow. */
CW_TEAM bool cw_factor_tile(const cw_lu_job *job, const cw_tile *tile) {
  const cw_tally empty = {0, 0, 0, 0};
  cw_form_matrices(job, tile, true);
  if (tile->rank == 0) {
    CW_EACH_LANE (k) {
      tile->tallies[k] = empty;
      if (tile->cell + k < job->systems.cells)
        job->verdicts[job->first + tile->cell + k] = CW_CELL_SOLVED;
    }
  }
  const cw_marks losses = cw_eliminate(job, tile);
  cw_record_of_slots first_stores = cw_fetch_slots(tile, job->stores, tile->rank);
  cw_weigh_pivots(job, tile, losses);
  const cw_lanes zero_if_finite = cw_store_factors(job, tile, first_stores);
  CW_EACH_LANE (k)
    if (zero_if_finite[k] != 0) cw_raise(&tile->tallies[k].unsafe, 1);
  cw_barrier();
  cw_safety safety[CW_LANES];
  cw_judge_lanes(job, tile, safety);
  return cw_any_cell(cw_any_lane_is(safety, CW_DOUBTFUL) || cw_any_lane_is(safety, CW_UNSAFE));
}

#endif
