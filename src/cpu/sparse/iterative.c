/* The passes of CG and BiCGStab on the CPU. Each tile sums its own rows and the tiles are added in
 * order, so the bits do not depend on the number of threads. */
#include "sparse/iterative.h"

#include <string.h>

#include "core/error.h"
#include "cpu/sparse/threads.h"

/* The product with A, then each tile's sums. */
static size_t workspace_bytes(const cw_context *context, const cw_tiling *tiling) {
  (void)context;
  return (tiling->csr.rows + (size_t)tiling->tiles * CW_SUMS) * sizeof(double);
}

CW_INLINE void step_rows(cw_step step, cw_system system, cw_progress at, const cw_point *cuts,
                         const double *products, double *result) {
  double sums[CW_SUMS] = {0};
  for (int32_t i = cuts[0].row; i < cuts[1].row; i++) {
    const cw_row row = cw_load_row(&system, i);
    cw_step_row(step, &system, &at, i, &row, products[i], sums);
  }
  memcpy(result, sums, sizeof sums);
}

static void step_tile(const cw_system *system, const cw_progress *at, const cw_point *cuts,
                      const double *products, double *sums) {
  switch (at->step) {
#define CASE(step, count) \
  case step: step_rows(step, *system, *at, cuts, products, sums); break;
    CW_STEPS(CASE)
    case CW_DONE: break;
  }
}

static cw_status iterate(const cw_context *context, const cw_tiling *tiling,
                         const cw_system *system, void *workspace, cw_progress *at) {
  double *products = workspace, *parts = products + tiling->csr.rows;
  while (at->step != CW_DONE) {
    if (cw_multiplies(at->step))
      CW_TRY(cw_cpu_spmv.apply(context, tiling, 1, cw_multiplicand(system, at->step), 0, products));
#pragma omp parallel for num_threads(cw_threads_for(context, cw_path_length(&tiling->csr)))
    for (int32_t tile = 0; tile < tiling->tiles; tile++)
      step_tile(system, at, tiling->cuts + tile, products, parts + tile * CW_SUMS);
    double sums[CW_SUMS] = {0};
    for (int32_t k = 0; k < tiling->tiles * CW_SUMS; k++) sums[k % CW_SUMS] += parts[k];
    at->step = cw_advance(system, at, sums);
  }
  return CW_OK;
}

const cw_iterative_operations cw_cpu_iterative = {workspace_bytes, iterate};
