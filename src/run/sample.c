#include "run/sample.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"

static bool share_a_factor(int64_t a, int64_t b) {
  while (b != 0) {
    const int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a > 1;
}

/* The nearest step, by ratio, that cannot keep to one column of a regular grid. */
static int64_t step_near(const cw_grid *grid, int64_t ideal) {
  int64_t below = ideal;
  int64_t above = ideal;
  while (share_a_factor(grid->total, below) || share_a_factor(grid->sources, below)) below--;
  while (share_a_factor(grid->total, above) || share_a_factor(grid->sources, above)) above++;
  return (double)ideal / (double)below <= (double)above / (double)ideal ? below : above;
}

cw_status cw_sample_create(const cw_run_info *run, int64_t wanted, cw_arena *arena,
                           cw_sample *sample) {
  const cw_grid *grid = run->grid;
  const int64_t step = step_near(grid, cw_max(grid->total / wanted, 1));
  return cw_sample_like(&(cw_sample){.step = step,
                                     .cells = cw_share_size((cw_share){0, step}, grid->total),
                                     .species = grid->info.species,
                                     .outputs = run->outputs},
                        arena, sample);
}

cw_status cw_sample_like(const cw_sample *model, cw_arena *arena, cw_sample *sample) {
  *sample = *model;
  sample->kept = 0;
  sample->values =
      cw_arena_take(arena, CW_HOST, model->outputs * model->cells, model->species * sizeof(double));
  return arena->status;
}

static void add_cells(cw_sample *sample, const double *y, int64_t step) {
  double *values = sample->values + sample->kept++ * sample->cells * sample->species;
  for (int64_t cell = 0; cell < sample->cells; cell++)
    memcpy(values + cell * sample->species, y + cell * step * sample->species,
           sample->species * sizeof(double));
}

void cw_sample_add(cw_sample *sample, const double *y) {
  add_cells(sample, y, sample->step);
}

cw_status cw_sample_run(const cw_tables *tables, cw_run_options options, bool whole,
                        cw_sample *sample, cw_sample_cost *cost) {
  options.ranks = NULL;
  options.share = (cw_share){0, whole ? 1 : sample->step};
  cw_run *run = NULL;
  CW_TRY(cw_run_create(tables, &options, &run));
  const cw_run_info *info = cw_run_describe(run);
  cw_status status = CW_OK;
  while (status == CW_OK && sample->kept < sample->outputs) {
    double time = 0;
    const double *y = NULL;
    status = cw_run_next(run, &time, &y);
    if (status == CW_OK) add_cells(sample, y, whole ? sample->step : 1);
  }
  *cost =
      (cw_sample_cost){info->grid->cells, info->seconds, info->seconds_on_leftovers, info->effort};
  cw_run_destroy(run);
  return status;
}

double cw_sample_error(const cw_sample *sample, const cw_sample *reference, double trace) {
  double worst = 0;
  for (int64_t i = 0; i < sample->outputs * sample->cells * sample->species; i++) {
    const double exact = reference->values[i];
    if (!isnan(exact) != !isnan(sample->values[i])) return INFINITY;
    worst = fmax(worst, fabs(sample->values[i] - exact) / (fabs(exact) + trace));
  }
  return worst;
}
