/* A team factors a tile of cells: it forms A, eliminates, weighs the pivots and stores the factors.
 *
 * The includer supplies the lanes first, and the functions declared here afterwards. */
#ifndef CELLWISE_BATCH_FACTOR_TILE_H
#define CELLWISE_BATCH_FACTOR_TILE_H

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

/* An instruction's slots, found. */
typedef struct {
  cw_lanes *target;
  const cw_lanes *pivot;
  const cw_lanes *terms[CW_TERMS][2];
  bool used[CW_TERMS];
  bool scales;
  bool inverts;
} cw_operands;

/* Puts the given values, times cw_factor_of, in their slots. */
CW_TEAM void cw_load_values(const cw_lu_job *job, const cw_tile *tile);
/* Applies the bundles, adding to `losses` as cw_apply does, and ends with a barrier. */
CW_TEAM void cw_run_bundles(const cw_lu_job *job, const cw_tile *tile, cw_marks *losses);
/* Reads a slot, where it matters in the order of the calls. */
CW_TEAM cw_lanes cw_read_in_turn(const cw_tile *tile, const cw_lanes *slot);
/* -1 / u, correctly rounded within the guard's range of pivots, and out of that range otherwise. */
CW_TEAM cw_lanes cw_invert(cw_lanes u);
CW_TEAM void cw_store_factor(const cw_tile *tile, cw_lanes *to, cw_lanes value);

#define CW_EACH_ITEM(k, from, to) \
  for (int32_t k = (from) + tile->rank; (k) < (to); (k) += tile->members)
#define CW_SLOT(slot) tile->slots[(slot)*tile->pitch]

/* The same loop in batches. */
#define CW_EACH_BATCH(first, size, to) \
  for (int32_t first = tile->rank; (first) < (to); (first) += CW_AT_ONCE(size) * tile->members)
#define CW_ITEM(first, k) ((first) + (k)*tile->members)
enum { CW_PIVOT_BATCH = 2, CW_STORE_BATCH = 14 };

/* Only the first `terms` may be used. The load that the sum needs first comes last, so that all of
 * them are under way before any is waited for. */
CW_TEAM void cw_apply(const cw_tile *tile, const cw_operands *operands, int terms,
                      cw_marks *losses) {
  cw_lanes factors[CW_TERMS][2];
  CW_UNROLL
  for (int k = 0; k < 2 * terms; k++)
    factors[k / 2][k % 2] =
        operands->used[k / 2] ? cw_read_in_turn(tile, operands->terms[k / 2][k % 2]) : cw_all(0);
  const cw_lanes pivot = operands->scales ? cw_read_in_turn(tile, operands->pivot) : cw_all(-1);
  const cw_lanes before = cw_read_in_turn(tile, operands->target);
  cw_lanes sum = before;
  cw_lanes size = before; /* of the sum on its way, since terms may cancel each other too */
  CW_UNROLL
  for (int t = 0; t < terms; t++) {
    if (t > 0) size = cw_abs(size) + cw_abs(sum);
    sum = cw_fma(-factors[t][0], factors[t][1], sum);
  }
  cw_lanes result = cw_fma(-sum, pivot, cw_all(-0.0));
  if (operands->inverts) result = cw_invert(sum);
  *operands->target = result;
  if (terms > 0) cw_weigh_sum(size, sum, losses);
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
    *l = -*l * pivot;
  }
  cw_barrier();
  if (tile->rank == 0) CW_SLOT(lu->slots[lu->pivots[k]]) = pivot;
  const int32_t across = (int32_t)cw_min(tile->members, 8);
  for (int32_t at = tile->rank / across; at < height; at += tile->members / across) {
    const cw_lanes l = CW_SLOT(cw_slot_at(lu, below[at], k));
    for (int32_t u = right + tile->rank % across; u < right + width; u += across) {
      cw_lanes *target = &CW_SLOT(cw_slot_at(lu, below[at], lu->columns[u]));
      const cw_lanes sum = cw_fma(-l, CW_SLOT(lu->slots[u]), *target);
      cw_weigh_sum(*target, sum, losses);
      *target = sum;
    }
  }
  cw_barrier();
}

/* Gives the cancellation in this member's sums. */
CW_TEAM cw_marks cw_eliminate(const cw_lu_job *job, const cw_tile *tile) {
  cw_marks losses = cw_all_marks(0);
  if (job->bundles.count > 0) cw_run_bundles(job, tile, &losses);
  for (int32_t k = 0; k < job->structure.species; k++)
    cw_eliminate_pivot(&job->structure, tile, k, &losses);
  return losses;
}

CW_TEAM void cw_form_matrices(const cw_lu_job *job, const cw_tile *tile, bool keep_diagonal) {
  const int32_t n = job->pattern.species;
  CW_ROLLED
  CW_EACH_ITEM (slot, job->pattern.given, job->slots)
    CW_SLOT(slot) = cw_all(slot == job->zero + CW_MINUS_ONE_SLOT ? -1 : 0);
  cw_load_values(job, tile);
  cw_barrier();
  CW_EACH_BATCH (first, CW_PIVOT_BATCH, n) {
    int32_t slots[CW_PIVOT_BATCH];
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH)
      slots[k] = cw_constant(job->pattern.diagonal, CW_ITEM(first, k), n);
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH) {
      if (CW_ITEM(first, k) >= n) break;
      const cw_lanes a = CW_SLOT(slots[k]) = CW_SLOT(slots[k]) + cw_all(cw_shift_of(&job->systems));
      if (keep_diagonal) tile->diagonal[CW_ITEM(first, k) * tile->pitch] = a;
    }
  }
  cw_barrier();
}

CW_TEAM void cw_weigh_pivots(const cw_lu_job *job, const cw_tile *tile, cw_marks losses) {
  cw_marks growth = cw_all_marks(0);
  cw_marks cancellation = cw_all_marks(0);
  const int32_t n = job->pattern.species;
  CW_EACH_BATCH (first, CW_PIVOT_BATCH, n) {
    int32_t slots[CW_PIVOT_BATCH];
    cw_lanes diagonal[CW_PIVOT_BATCH];
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH) {
      slots[k] = cw_constant(job->pattern.diagonal, CW_ITEM(first, k), n);
      diagonal[k] =
          CW_ITEM(first, k) < n ? tile->diagonal[CW_ITEM(first, k) * tile->pitch] : cw_all(1);
    }
    CW_EACH_IN_BATCH (k, CW_PIVOT_BATCH)
      if (CW_ITEM(first, k) < n)
        cw_weigh_pivot(diagonal[k], CW_SLOT(slots[k]), &growth, &cancellation);
  }
  CW_EACH_LANE (k) { /* most members have nothing to say */
    cw_tally *tally = &tile->tallies[k];
    if (cw_mark(growth, k) > 0) cw_increase(&tally->growth, cw_mark(growth, k));
    if (cw_mark(cancellation, k) > 0) cw_increase(&tally->cancellation, cw_mark(cancellation, k));
    if (cw_mark(losses, k) > 0) cw_increase(&tally->losses, cw_mark(losses, k));
  }
  cw_barrier();
}

CW_TEAM void cw_store_factors(const cw_lu_job *job, const cw_tile *tile) {
  cw_lanes zero_if_finite = cw_all(0);
  const int32_t length = job->stream.length;
  CW_EACH_BATCH (first, CW_STORE_BATCH, length) {
    int32_t slots[CW_STORE_BATCH];
    CW_EACH_IN_BATCH (k, CW_STORE_BATCH)
      slots[k] = cw_constant(job->stream.slots, CW_ITEM(first, k), length);
    CW_EACH_IN_BATCH (k, CW_STORE_BATCH) {
      const cw_lanes value = CW_SLOT(slots[k]);
      zero_if_finite = cw_fma(value, cw_all(0), zero_if_finite);
      if (CW_ITEM(first, k) < length)
        cw_store_factor(tile, &tile->factors[CW_ITEM(first, k) * tile->pitch], value);
    }
  }
  CW_EACH_LANE (k)
    if (zero_if_finite[k] != 0) cw_raise(&tile->tallies[k].unsafe, 1);
  cw_barrier();
}

/* Factors the tile again with its entries shaken, and settles the doubtful cells. */
CW_TEAM void cw_shake(const cw_lu_job *job, const cw_tile *tile, cw_safety safety[CW_LANES]) {
  cw_form_matrices(job, tile, false);
  CW_EACH_ITEM (e, 0, job->pattern.entries) {
    const double shake = cw_noise(e) / (double)(INT64_C(1) << CW_SHAKE);
    CW_SLOT(e) = cw_fma(CW_SLOT(e), cw_all(shake), CW_SLOT(e));
  }
  cw_barrier();
  cw_eliminate(job, tile);
  cw_marks excess = cw_all_marks(0);
  CW_EACH_ITEM (i, 0, job->pattern.species)
    excess =
        cw_greater(excess, cw_excess_movement(tile->factors[job->stream.pivots[i] * tile->pitch],
                                              CW_SLOT(job->pattern.diagonal[i])));
  CW_EACH_LANE (k)
    if (cw_mark(excess, k) > 0) cw_raise(&tile->tallies[k].unsafe, 1);
  cw_barrier();
  CW_EACH_LANE (k)
    if (safety[k] == CW_DOUBTFUL) safety[k] = tile->tallies[k].unsafe ? CW_UNSAFE : CW_SAFE;
}

/* Lists the unsafe cells for rescue, and stores their matrices in place of their factors. */
CW_TEAM void cw_flag(const cw_lu_job *job, const cw_tile *tile, const cw_safety safety[CW_LANES]) {
  cw_form_matrices(job, tile, false);
  CW_EACH_LANE (k) {
    if (safety[k] != CW_UNSAFE) continue;
    CW_EACH_ITEM (e, 0, job->pattern.entries)
      ((double *)&tile->factors[e * tile->pitch])[k] = ((const double *)&CW_SLOT(e))[k];
    if (tile->rank == 0)
      job->rescue.cells[cw_draw(job->rescue.count)] = (int32_t)(job->first + tile->cell + k);
  }
  cw_barrier();
}

CW_TEAM bool cw_any_lane_is(const cw_safety safety[CW_LANES], cw_safety wanted) {
  bool found = false;
  CW_EACH_LANE (k) found |= safety[k] == wanted;
  return found;
}

CW_TEAM void cw_factor_tile(const cw_lu_job *job, const cw_tile *tile) {
  const cw_tally empty = {0, 0, 0, 0};
  if (tile->rank == 0)
    CW_EACH_LANE (k) tile->tallies[k] = empty;
  cw_form_matrices(job, tile, true);
  cw_weigh_pivots(job, tile, cw_eliminate(job, tile));
  cw_store_factors(job, tile);

  cw_safety safety[CW_LANES];
  CW_EACH_LANE (k) {
    const bool real = tile->cell + k < job->systems.cells;
    safety[k] = real ? cw_judge(&tile->tallies[k]) : CW_SAFE;
    if (real && tile->rank == 0) job->verdicts[job->first + tile->cell + k] = CW_CELL_SOLVED;
  }
  if (!cw_anyone(cw_any_lane_is(safety, CW_DOUBTFUL) || cw_any_lane_is(safety, CW_UNSAFE))) return;
  if (cw_anyone(cw_any_lane_is(safety, CW_DOUBTFUL))) cw_shake(job, tile, safety);
  if (cw_anyone(cw_any_lane_is(safety, CW_UNSAFE))) cw_flag(job, tile, safety);
}

#endif
