/* y = alpha A x + beta y on the CPU. Each stretch of the merge path is a tile, so the order of the
 * sums does not depend on the number of threads. */
#include "sparse/spmv.h"

#include "core/error.h"
#include "cpu/sparse/threads.h"

static cw_status plan(cw_arena *arena, const cw_csr *csr, cw_tiling *tiling) {
  const int32_t tiles = cw_count_stretches(csr);
  cw_point *cuts = CW_NEW(arena, cw_point, tiles + 1);
  cw_split *splits = CW_NEW(arena, cw_split, tiles);
  *tiling = (cw_tiling){.csr = *csr,
                        .tiles = tiles,
                        .cuts = cuts,
                        .splits = splits,
                        .heads = CW_NEW(arena, double, tiles),
                        .tails = CW_NEW(arena, double, tiles)};
  CW_TRY(arena->status);
  for (int32_t tile = 0; tile <= tiles; tile++) cuts[tile] = cw_stretch_start(csr, tile);
  for (int32_t tile = 0; tile < tiles; tile++)
    if (cw_ends_split(csr, cuts, tile))
      splits[tiling->split_count++] = cw_split_ended_by(cuts, tile);
  return CW_OK;
}

/* Two partial sums, so that a long row does not wait on one chain of additions. */
CW_INLINE double sum_entries(const int32_t *columns, const double *values, const double *x,
                             int32_t k, int32_t end) {
  double even = 0, odd = 0;
  if (!values) {
    for (; k < end; k++) even += x[columns[k]];
    return even;
  }
  for (; k + 1 < end; k += 2) {
    even += values[k] * x[columns[k]];
    odd += values[k + 1] * x[columns[k + 1]];
  }
  if (k < end) even += values[k] * x[columns[k]];
  return even + odd;
}

static void multiply_tile(const cw_tiling *tiling, int32_t tile, double alpha, const double *x,
                          double beta, double *y) {
  const int32_t *starts = tiling->csr.row_starts, *columns = tiling->csr.column_indices;
  const double *values = tiling->csr.values;
  cw_point at = tiling->cuts[tile];
  const cw_point to = tiling->cuts[tile + 1];
  if (cw_ends_split(&tiling->csr, tiling->cuts, tile)) {
    tiling->heads[tile] = sum_entries(columns, values, x, at.entry, starts[at.row + 1]);
    at.entry = starts[++at.row];
  }
  for (; at.row < to.row; at.entry = starts[++at.row])
    cw_blend(alpha, sum_entries(columns, values, x, at.entry, starts[at.row + 1]), beta,
             y + at.row);
  tiling->tails[tile] = sum_entries(columns, values, x, at.entry, to.entry);
}

static cw_status apply(const cw_context *context, const cw_tiling *tiling, double alpha,
                       const double *x, double beta, double *y) {
#pragma omp parallel for num_threads(cw_threads_for(context, cw_path_length(&tiling->csr)))
  for (int32_t tile = 0; tile < tiling->tiles; tile++)
    multiply_tile(tiling, tile, alpha, x, beta, y);
  for (int32_t k = 0; k < tiling->split_count; k++) {
    const cw_split split = tiling->splits[k];
    double sum = tiling->heads[split.last];
    for (int32_t tile = split.first; tile < split.last; tile++) sum += tiling->tails[tile];
    cw_blend(alpha, sum, beta, y + split.row);
  }
  return CW_OK;
}

const cw_spmv_operations cw_cpu_spmv = {plan, apply};
