/* Running a plan's tables on its back end. */
#include "core/error.h"
#include "qr/plan.h"

static const cw_qr_operations *operations_of(const cw_context *context) {
  return CW_PICK(context->backend, &cw_qr_cpu, &cw_qr_cuda);
}

static cw_qr_view view_of(const cw_qr_plan *plan, const cw_context *context,
                          const cw_qr_stage *stage) {
  return (cw_qr_view){.bundles = cw_qr_plan_part(plan, context, stage, CW_QR_BUNDLES),
                      .tiles = cw_qr_plan_part(plan, context, stage, CW_QR_TILES),
                      .slots = cw_qr_plan_part(plan, context, stage, CW_QR_SLOTS),
                      .work = cw_qr_plan_part(plan, context, stage, CW_QR_WORK),
                      .blocks = cw_qr_plan_part(plan, context, stage, CW_QR_BLOCKS),
                      .live = cw_qr_plan_part(plan, context, stage, CW_QR_LIVE)};
}

static cw_status clear(const cw_qr_plan *plan, const cw_qr_stage *stage, cw_qr_part part) {
  const cw_context *context = plan->factoring;
  return operations_of(context)->zero(context, cw_qr_plan_part(plan, context, stage, part),
                                      stage->spans[part].bytes);
}

static cw_status move(const cw_qr_plan *plan, const cw_qr_stage *stage, cw_qr_range moves,
                      cw_qr_part from, cw_qr_part to) {
  const cw_context *context = plan->factoring;
  return operations_of(context)->move(context, cw_qr_plan_part(plan, context, stage, CW_QR_MOVES),
                                      moves, cw_qr_plan_part(plan, context, stage, CW_QR_MAPS),
                                      cw_qr_plan_part(plan, context, stage, from),
                                      cw_qr_plan_part(plan, context, stage, to));
}

static cw_status factor_stage(const cw_qr_plan *plan, const cw_qr_stage *stage, cw_qr_cuts cuts) {
  const cw_context *context = plan->factoring;
  const bool resident = plan->solving == context;
  const cw_qr_view view = view_of(plan, context, stage);
  CW_TRY(cw_qr_plan_ferry(plan, stage, resident ? CW_QR_VALUES : CW_QR_MOVES, CW_QR_FETCHED));
  CW_TRY(clear(plan, stage, CW_QR_WORK));
  CW_TRY(clear(plan, stage, CW_QR_LIVE));
  CW_TRY(clear(plan, stage, CW_QR_R));
  CW_TRY(move(plan, stage, stage->traffic[CW_QR_VALUES], CW_QR_VALUES, CW_QR_WORK));
  CW_TRY(move(plan, stage, stage->traffic[CW_QR_FETCHED], CW_QR_FETCHED, CW_QR_WORK));
  for (int32_t k = 0; k < stage->step_count; k++) {
    const cw_qr_step *step = &plan->stages.steps[stage->first_step + k];
    CW_TRY(move(plan, stage, step->moves, CW_QR_WORK, CW_QR_WORK));
    CW_TRY(operations_of(context)->factor(context, &view, step->bundles, cuts));
    CW_TRY(operations_of(context)->update(context, &view, step->tiles));
  }
  CW_TRY(move(plan, stage, stage->traffic[CW_QR_R], CW_QR_WORK, CW_QR_R));
  CW_TRY(move(plan, stage, stage->traffic[CW_QR_STASHED], CW_QR_WORK, CW_QR_STASHED));
  return cw_qr_plan_ferry(plan, stage, CW_QR_LIVE, resident ? CW_QR_LIVE : CW_QR_STASHED);
}

cw_status cw_qr_run_factor(const cw_qr_plan *plan, cw_qr_cuts cuts) {
  cw_status status = CW_OK;
  cw_qr_cpu_begin();
  for (int32_t k = 0; k < plan->stages.count && status == CW_OK; k++)
    status = factor_stage(plan, &plan->stages.stages[k], cuts);
  cw_qr_cpu_end();
  return status;
}

/* The k-th of `count` things, going up or down. */
static int32_t nth(int32_t k, int32_t count, bool up) {
  return up ? k : count - 1 - k;
}

static cw_status reflect(const cw_qr_plan *plan, bool transpose) {
  const cw_context *context = plan->solving;
  for (int32_t s = 0; s < plan->stages.count; s++) {
    const cw_qr_stage *stage = &plan->stages.stages[nth(s, plan->stages.count, transpose)];
    const cw_qr_step *steps = plan->stages.steps + stage->first_step;
    const cw_qr_view view = view_of(plan, context, stage);
    for (int32_t k = 0; k < stage->step_count; k++)
      CW_TRY(operations_of(context)->reflect(context, &view,
                                             steps[nth(k, stage->step_count, transpose)].bundles,
                                             &plan->system, transpose));
  }
  return CW_OK;
}

static cw_status substitute(const cw_qr_plan *plan, bool transpose) {
  const cw_context *context = plan->solving;
  const cw_qr_tree *tree = &plan->problem->tree;
  for (int32_t k = 0; k < tree->level_count; k++) {
    const int32_t *start = &tree->levels.starts[nth(k, tree->level_count, transpose)];
    CW_TRY(operations_of(context)->substitute(context, &plan->system,
                                              (cw_qr_range){start[0], start[1]}, transpose));
  }
  return CW_OK;
}

static cw_status copy_vectors(const cw_qr_plan *plan, double *to, const double *from,
                              int64_t length) {
  if (to == from) return CW_OK;
  return cw_copy(plan->solving, to, from, length * plan->system.count * sizeof(double));
}

static cw_status run_vectors(const cw_qr_plan *plan, cw_qr_action action) {
  const cw_qr_tree *tree = &plan->problem->tree;
  const cw_qr_system *system = &plan->system;
  if (action == CW_QR_SOLVE_TRANSPOSE) {
    CW_TRY(copy_vectors(plan, system->by_column, plan->by_column, tree->columns));
    CW_TRY(cw_zero(plan->solving, system->by_row, sizeof(double) * tree->rows * system->count));
    CW_TRY(substitute(plan, true));
  } else {
    CW_TRY(copy_vectors(plan, system->by_row, plan->by_row, tree->rows));
  }
  const bool solving = action == CW_QR_SUBSTITUTE || action == CW_QR_SOLVE;
  if (action != CW_QR_SUBSTITUTE) CW_TRY(reflect(plan, solving || action == CW_QR_APPLY_TRANSPOSE));
  if (!solving) return copy_vectors(plan, plan->by_row, system->by_row, tree->rows);
  CW_TRY(substitute(plan, false));
  return copy_vectors(plan, plan->by_column, system->by_column, tree->columns);
}

cw_status cw_qr_run_vectors(const cw_qr_plan *plan, cw_qr_action action) {
  cw_qr_cpu_begin();
  const cw_status status = run_vectors(plan, action);
  cw_qr_cpu_end();
  return status;
}
