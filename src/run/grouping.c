#include "run/grouping.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"
#include "run/twilight.h"

enum { BLOCK = 64, FEATURES = 3 };

typedef struct {
  float feature[FEATURES];
  float key;
  int32_t cell;
} portrait;

/* The features are the time of day, how fast the cell changes, and how polluted it is. One unit of
 * each makes about the same difference to its steps. */
static portrait portray(const cw_problem *problem, const cw_grid *grid, int64_t cell,
                        const double *f, double time) {
  const cw_mechanism_info *info = &problem->info;
  const double *y = grid->y + cell * info->species;
  const double *conditions = grid->conditions + cell * info->conditions;
  double haste = 1e-60;
  double load = 0;
  for (int32_t i = 0; i < info->species; i++) {
    const double rate = f[i] / (fabs(y[i]) + problem->atol / problem->rtol);
    haste += rate * rate;
    load += log(fabs(y[i]) + problem->atol / problem->rtol);
  }
  const double hour = info->depends_on_time ? (time + conditions[CW_TIME_OFFSET]) / 3600 : 0;
  return (portrait){.feature = {(float)(hour - 24 * floor(hour / 24)) / 2, (float)log(haste) / 2,
                                (float)(load / info->species)},
                    .cell = (int32_t)cell};
}

/* One thread's means to find the rates of change in a block of cells. */
typedef struct {
  cw_kinetics *kinetics;
  double *y, *conditions, *f;
} studio;

static cw_status portray_block(const cw_problem *problem, const studio *tools, cw_grid *grid,
                               double time, portrait *portraits, int64_t count) {
  const int64_t species = grid->info.species;
  const int64_t conditions = grid->info.conditions;
  for (int64_t i = 0; i < count; i++) {
    const int64_t cell = portraits[i].cell;
    memcpy(tools->y + i * species, grid->y + cell * species, species * sizeof(double));
    memcpy(tools->conditions + i * conditions, grid->conditions + cell * conditions,
           conditions * sizeof(double));
  }
  CW_TRY(cw_kinetics_set_conditions(tools->kinetics, count, tools->conditions, (cw_strides){0}));
  CW_TRY(cw_kinetics_rhs(tools->kinetics, &(cw_state){.time = time, .y = tools->y}, tools->f,
                         (cw_strides){0}));
  for (int64_t i = 0; i < count; i++) {
    const int64_t cell = portraits[i].cell;
    const double *f = tools->f + i * species;
    for (int64_t k = 0; k < species && !grid->fates[cell].cause; k++)
      if (!isfinite(f[k])) cw_grid_fail(grid, cell, (cw_fate){CW_BAD_RATES, 0, time});
    if (!grid->fates[cell].cause) portraits[i] = portray(problem, grid, cell, f, time);
  }
  return CW_OK;
}

/* Fills in the features of this thread's part of the portraits. */
static cw_status portray_part(const cw_problem *problem, cw_grid *grid, double time,
                              portrait *portraits, int64_t count) {
  cw_arena arena = {0};
  cw_context *context = NULL;
  studio tools = {.y = CW_NEW(&arena, double, BLOCK *(int64_t)grid->info.species)};
  tools.conditions = CW_NEW(&arena, double, BLOCK *(int64_t)grid->info.conditions);
  tools.f = CW_NEW(&arena, double, BLOCK *(int64_t)grid->info.species);
  cw_status status = arena.status;
  if (status == CW_OK)
    status =
        cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU, .threads = 1}, &context);
  if (status == CW_OK) status = cw_kinetics_create(context, problem->mechanism, &tools.kinetics);
#pragma omp for
  for (int64_t first = 0; first < count; first += BLOCK)
    if (status == CW_OK)
      status = portray_block(problem, &tools, grid, time, portraits + first,
                             cw_min(BLOCK, count - first));
  cw_kinetics_destroy(tools.kinetics);
  cw_context_destroy(context);
  cw_arena_free(&arena);
  return status;
}

static int compare_keys(const void *a, const void *b) {
  const portrait *left = a;
  const portrait *right = b;
  if (left->key != right->key) return left->key < right->key ? -1 : 1;
  return left->cell - right->cell;
}

/* Halves the cells by the feature in which they differ most, down to single groups. */
static void split(portrait *portraits, int64_t count, int64_t per_group) {
  if (count <= per_group) return;
  int widest = 0;
  double most = 0;
  for (int feature = 0; feature < FEATURES; feature++) {
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
      const double value = portraits[i].feature[feature] - portraits[0].feature[feature];
      sum += value;
      squares += value * value;
    }
    const double spread = squares - sum * sum / (double)count;
    if (spread > most) most = spread, widest = feature;
  }
  if (most == 0) return;
  for (int64_t i = 0; i < count; i++) portraits[i].key = portraits[i].feature[widest];
  qsort(portraits, count, sizeof *portraits, compare_keys);
  const int64_t half = cw_divide_up(count, per_group) / 2 * per_group;
#pragma omp task if (count > 1000)
  split(portraits, half, per_group);
  split(portraits + half, count - half, per_group);
}

cw_status cw_sort_cells(const cw_problem *problem, cw_grid *grid, double time, int64_t per_group,
                        int32_t threads, cw_cell_list *list) {
  cw_arena arena = {0};
  portrait *portraits = cw_arena_take(&arena, CW_HOST, list->count, sizeof(portrait));
  CW_TRY(arena.status);
  const int64_t count = list->count;
  for (int64_t i = 0; i < count; i++) portraits[i] = (portrait){.cell = (int32_t)list->cells[i]};
  _Atomic bool failed = false;
#pragma omp parallel num_threads(threads) if (count > BLOCK)
  {
    if (portray_part(problem, grid, time, portraits, count) != CW_OK) failed = true;
#pragma omp barrier
#pragma omp single
    if (!failed && per_group > 1) split(portraits, count, per_group);
  }
  list->count = 0;
  for (int64_t i = 0; i < count; i++)
    if (!grid->fates[portraits[i].cell].cause) list->cells[list->count++] = portraits[i].cell;
  cw_arena_free(&arena);
  return failed ? CW_FAIL(CW_ERROR_MEMORY, "out of host memory for the rates of some cells")
                : CW_OK;
}

void cw_queue_cells(const cw_grid *grid, cw_cell_list sorted, double from, double to,
                    cw_cell_list *queue) {
  queue->count = 0;
  for (int twilight = 1; twilight >= 0; twilight--)
    for (int64_t i = 0; i < sorted.count; i++) {
      const int64_t cell = sorted.cells[i];
      const double offset = grid->conditions[cell * grid->info.conditions + CW_TIME_OFFSET];
      if (!grid->fates[cell].cause &&
          twilight == (grid->info.depends_on_time && cw_has_twilight(offset, from, to)))
        queue->cells[queue->count++] = cell;
    }
}
