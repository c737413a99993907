#include "run/pacer.h"

#include "core/error.h"
#include "core/numeric.h"

static cw_status allocate(cw_pacer *pacer, N_Vector model) {
  pacer->arena.context = pacer->context;
  pacer->entry_paces = cw_arena_take(&pacer->arena, cw_context_space(pacer->context),
                                     pacer->cells * pacer->info->entries, sizeof(double));
  CW_TRY(pacer->arena.status);
  pacer->species_paces = N_VClone(model);
  pacer->times = N_VClone(model);
  if (!pacer->species_paces || !pacer->times) return CW_ERROR_MEMORY;
  return cw_queue_create(pacer->context, pacer->cells, pacer->info->entries, CW_SPECIES_MAJOR,
                         &pacer->queue);
}

cw_status cw_pacer_set(cw_pacer *pacer, const double *paces, N_Vector model) {
  if (!pacer->queue) CW_TRY(allocate(pacer, model));
  const size_t bytes = pacer->cells * sizeof(double);
  const int64_t entries = pacer->info->entries;
  CW_TRY(cw_copy(pacer->context, pacer->entry_paces, paces, bytes));
  for (int64_t filled = 1; filled < entries; filled *= 2)
    CW_TRY(cw_copy(pacer->context, pacer->entry_paces + filled * pacer->cells, pacer->entry_paces,
                   cw_min(filled, entries - filled) * bytes));
  return cw_copy(pacer->context, N_VCellwise_Data(pacer->species_paces), pacer->entry_paces,
                 pacer->info->species * bytes);
}

void cw_pacer_free(cw_pacer *pacer) {
  cw_queue_destroy(pacer->queue);
  if (pacer->species_paces) N_VDestroy(pacer->species_paces);
  if (pacer->times) N_VDestroy(pacer->times);
  cw_arena_free(&pacer->arena);
}

/* A whole vector is more than is needed, but it joins CVODE's own operations in one launch. */
const double *cw_pacer_times(cw_pacer *pacer, double clock) {
  N_VScale(clock, pacer->species_paces, pacer->times);
  return N_VCellwise_Data(pacer->times);
}

void cw_pacer_scale_rhs(cw_pacer *pacer, N_Vector f) {
  N_VProd(f, pacer->species_paces, f);
}

cw_status cw_pacer_scale_jacobian(cw_pacer *pacer, double *entries) {
  CW_TRY(cw_queue_push(pacer->queue, &(cw_operation){CW_FORMULA_PRODUCT, entries, .x = entries,
                                                     .y = pacer->entry_paces}));
  return cw_queue_flush(pacer->queue);
}
