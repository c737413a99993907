#include "run/recorder.h"

#include "core/error.h"

/* Where rank 0 collects the whole grid, if there are several ranks. */
typedef struct {
  double *y;
  cw_fate *fates;
} collection;

static cw_status prepare(cw_recorder *recorder, const cw_run_info *run, collection *whole) {
  const cw_grid *grid = run->grid;
  cw_arena *arena = &recorder->arena;
  if (grid->share.step > 1) {
    whole->y = cw_arena_take(arena, CW_HOST, grid->total * grid->info.species, sizeof(double));
    whole->fates = cw_arena_take(arena, CW_HOST, grid->total, sizeof(cw_fate));
    CW_TRY(arena->status);
  }
  if (recorder->sampled) CW_TRY(cw_sample_create(run, recorder->sampled, arena, &recorder->sample));
  recorder->plot = (cw_plot){.path = recorder->plot_path,
                             .grid = grid,
                             .panels = recorder->species,
                             .threads = cw_context_threads(recorder->context)};
  if (recorder->plot_path) CW_TRY(cw_plot_start(&recorder->plot, run->outputs));
  recorder->results =
      (cw_results){.context = recorder->context, .grid = grid, .columns = recorder->species};
  return recorder->writes ? cw_results_open(&recorder->results, recorder->path) : CW_OK;
}

static cw_status keep(cw_recorder *recorder, double time, const double *y) {
  if (recorder->sampled) cw_sample_add(&recorder->sample, y);
  if (recorder->plot_path) cw_plot_add(&recorder->plot, time, y);
  return recorder->writes ? cw_results_write(&recorder->results, time, y) : CW_OK;
}

static cw_status keep_all(cw_recorder *recorder, cw_ranks *ranks, cw_run *run) {
  const cw_run_info *info = cw_run_describe(run);
  const cw_grid *grid = info->grid;
  collection whole = {0};
  cw_status status = ranks->rank == 0 ? prepare(recorder, info, &whole) : CW_OK;
  for (int64_t output = 0; output < info->outputs; output++) {
    double time = 0;
    const double *y = NULL;
    if (status == CW_OK) status = cw_run_next(run, &time, &y);
    CW_TRY(cw_ranks_share_status(ranks, status));
    y = cw_ranks_gather(ranks, y, grid->total, grid->info.species * sizeof(double), whole.y);
    if (ranks->rank == 0) status = keep(recorder, time, y);
  }
  recorder->fates = cw_ranks_gather(ranks, grid->fates, grid->total, sizeof(cw_fate), whole.fates);
  return cw_ranks_share_status(ranks, status);
}

cw_status cw_record(cw_recorder *recorder, cw_ranks *ranks, cw_run *run) {
  const cw_status kept = keep_all(recorder, ranks, run);
  cw_status status = cw_results_close(&recorder->results, kept);
  CW_TRY(kept);
  if (status == CW_OK && recorder->plot.path) status = cw_plot_draw(&recorder->plot);
  return cw_ranks_share_status(ranks, status);
}

void cw_recorder_free(cw_recorder *recorder) {
  cw_arena_free(&recorder->plot.arena);
  cw_arena_free(&recorder->arena);
}
