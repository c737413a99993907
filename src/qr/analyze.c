/* Making, describing and destroying a cw_qr. */
#include <stdlib.h>

#include "qr/qr.h"

static cw_status build_tree(cw_qr *qr, cw_csr csr) {
  cw_arena scratch = {0};
  int32_t *starts = CW_NEW(&scratch, int32_t, csr.rows + 1);
  int32_t *columns = CW_NEW(&scratch, int32_t, csr.entries);
  csr.row_starts = starts;
  csr.column_indices = columns;
  cw_status status = scratch.status;
  if (status == CW_OK) status = cw_sparse_export(qr->matrix, starts, columns, NULL);
  if (status == CW_OK)
    status = cw_qr_tree_build(&qr->arena, &csr, qr->transposed, &qr->problem.tree);
  cw_arena_free(&scratch);
  return status;
}

static cw_status analyze(cw_qr *qr, const cw_qr_options *options) {
  cw_csr csr;
  cw_sparse_describe(qr->matrix, &csr);
  const cw_context *context = cw_sparse_context(qr->matrix);
  qr->arena.context = qr->problem.context = context;
  qr->problem.cpu = (cw_context){.backend = CW_BACKEND_CPU, .threads = context->threads};
  qr->problem.budget = options->budget;
  qr->transposed = csr.rows < csr.columns && options->solution != CW_QR_BASIC;
  qr->minimum_norm = qr->transposed || options->solution == CW_QR_MINIMUM_NORM;
  qr->tolerance = options->tolerance;
  CW_TRY(build_tree(qr, csr));
  cw_qr_tree *tree = &qr->problem.tree;
  if (qr->minimum_norm) CW_TRY(cw_qr_tree_find_shares(&qr->arena, tree));
  qr->problem.values = cw_arena_take(&qr->arena, CW_PINNED, csr.entries, sizeof(double));
  qr->dead = CW_NEW(&qr->arena, uint8_t, tree->columns);
  qr->norms = CW_NEW(&qr->arena, double, tree->columns);
  qr->column_order = CW_NEW(&qr->arena, int32_t, tree->columns);
  qr->row_order = CW_NEW(&qr->arena, int32_t, tree->rows);
  CW_TRY(qr->arena.status);
  CW_TRY(cw_qr_plan_build(&qr->problem, qr->dead, true, &qr->plan));
  qr->planned = true;
  cw_qr_note_peak(qr);
  return CW_OK;
}

cw_status cw_qr_analyze(const cw_sparse *matrix, const cw_qr_options *options, cw_qr **qr) {
  CW_REQUIRE(matrix && qr, "cw_qr_analyze: an argument is NULL");
  *qr = NULL;
  const cw_qr_options chosen = options ? *options : (cw_qr_options){0};
  CW_REQUIRE((unsigned)chosen.solution <= CW_QR_MINIMUM_NORM, "unknown kind of solution %d",
             chosen.solution);
  CW_REQUIRE(chosen.tolerance >= 0 && chosen.tolerance < 1,
             "the rank tolerance must be at least 0 and below 1, not %g", chosen.tolerance);
  CW_REQUIRE(chosen.budget >= 0, "the memory budget cannot be negative");
  cw_qr *made = malloc(sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a QR factorisation");
  *made = (cw_qr){.matrix = matrix, .rank = -1};
  const cw_status status = analyze(made, &chosen);
  if (status == CW_OK)
    *qr = made;
  else
    cw_qr_destroy(made);
  return status;
}

void cw_qr_destroy(cw_qr *qr) {
  if (!qr) return;
  cw_qr_second_free(&qr->second);
  cw_qr_plan_free(&qr->plan);
  cw_arena_free(&qr->arena);
  free(qr);
}

cw_status cw_qr_reserve_landing(cw_qr *qr, int64_t values) {
  if (values <= qr->landing_room) return CW_OK;
  cw_arena_release(&qr->arena, qr->landing);
  qr->arena.status = CW_OK; /* an earlier call may have run out of memory here */
  qr->landing = cw_arena_take(&qr->arena, CW_PINNED, values, sizeof(double));
  qr->landing_room = qr->landing ? values : 0;
  return qr->arena.status;
}

void cw_qr_describe(const cw_qr *qr, cw_qr_info *info) {
  const cw_qr_plan *plan = &qr->plan;
  *info =
      (cw_qr_info){.rows = qr->problem.tree.rows,
                   .columns = qr->problem.tree.columns,
                   .transposed = qr->transposed,
                   .rank = qr->rank,
                   .backend = (qr->planned ? plan->factoring : qr->problem.context)->backend,
                   .fronts = qr->problem.tree.front_count,
                   .stages = plan->stages.count,
                   .steps = plan->stages.step_count,
                   .flops = plan->schedule.flops,
                   .factor_bytes = plan->stages.bytes[CW_QR_BLOCKS] + plan->stages.bytes[CW_QR_R],
                   .least_bytes = plan->least_bytes,
                   .peak_bytes = qr->peak_bytes};
}
