#include "run/grouping.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "core/numeric.h"

enum { BLOCK = 64, FEATURES = 4 };

typedef struct {
  float feature[FEATURES];
  float key;
  int32_t cell;
} portrait;

struct cw_grouping {
  const cw_problem *problem;
  int32_t threads;
  cw_context *context;
  cw_kinetics **kinetics; /* one per thread */
  double *tendencies;     /* a block per thread */
  portrait *portraits;
  cw_arena arena;
};

static cw_status create_parts(cw_grouping *made, int64_t cells) {
  made->kinetics = CW_NEW(&made->arena, cw_kinetics *, made->threads);
  made->tendencies = cw_arena_take(&made->arena, CW_HOST, made->threads * BLOCK,
                                   made->problem->info.species * sizeof(double));
  made->portraits = cw_arena_take(&made->arena, CW_HOST, cells, sizeof(portrait));
  CW_TRY(made->arena.status);
  CW_TRY(cw_context_create(&(cw_context_options){.backend = CW_BACKEND_CPU, .threads = 1},
                           &made->context));
  for (int32_t thread = 0; thread < made->threads; thread++)
    CW_TRY(cw_kinetics_create(made->context, made->problem->mechanism, &made->kinetics[thread]));
  return CW_OK;
}

cw_status cw_grouping_create(const cw_problem *problem, int64_t cells, int32_t threads,
                             cw_grouping **grouping) {
  *grouping = calloc(1, sizeof **grouping);
  if (!*grouping) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory");
  (*grouping)->problem = problem;
  (*grouping)->threads = (int32_t)cw_min(threads, cells / BLOCK + 1);
  return create_parts(*grouping, cells);
}

void cw_grouping_destroy(cw_grouping *grouping) {
  if (!grouping) return;
  for (int32_t thread = 0; grouping->kinetics && thread < grouping->threads; thread++)
    cw_kinetics_destroy(grouping->kinetics[thread]);
  cw_context_destroy(grouping->context);
  cw_arena_free(&grouping->arena);
  free(grouping);
}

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
  const double hour =
      info->depends_on_time ? fmod(time + conditions[CW_TIME_OFFSET], 86400) / 3600 : 0;
  portrait made = {
      .feature = {(float)(1 * hour), (float)(0.5 * log(haste)), (float)(1 * load / info->species),
                  (float)(0 * conditions[CW_TEMPERATURE])},
      .cell = (int32_t)cell};
  return made;
}

static cw_status portray_block(cw_grouping *grouping, cw_grid *grid, double time, int64_t first) {
  const cw_mechanism_info *info = &grid->info;
  const int64_t cells = cw_min(BLOCK, grid->cells - first);
  cw_kinetics *kinetics = grouping->kinetics[omp_get_thread_num()];
  double *f = grouping->tendencies + omp_get_thread_num() * BLOCK * info->species;
  CW_TRY(cw_kinetics_set_conditions(kinetics, cells, grid->conditions + first * info->conditions,
                                    (cw_strides){0}));
  CW_TRY(cw_kinetics_rhs(kinetics, &(cw_state){.time = time, .y = grid->y + first * info->species},
                         f, (cw_strides){0}));
  for (int64_t cell = first; cell < first + cells; cell++, f += info->species) {
    grouping->portraits[cell] = portray(grouping->problem, grid, cell, f, time);
    for (int32_t i = 0; i < info->species && !grid->fates[cell].cause; i++)
      if (!isfinite(f[i])) cw_grid_fail(grid, cell, (cw_fate){CW_BAD_RATES, 0, time});
  }
  return CW_OK;
}

static int compare_keys(const void *a, const void *b) {
  const portrait *left = a;
  const portrait *right = b;
  if (left->key != right->key) return left->key < right->key ? -1 : 1;
  return left->cell - right->cell;
}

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
  split(portraits, half, per_group);
  split(portraits + half, count - half, per_group);
}

cw_status cw_grouping_order(cw_grouping *grouping, cw_grid *grid, double time, int64_t per_group,
                            int64_t *order, int64_t *count) {
  bool failed = false;
#pragma omp parallel for num_threads(grouping->threads) reduction(|| : failed)
  for (int64_t first = 0; first < grid->cells; first += BLOCK)
    failed = failed || portray_block(grouping, grid, time, first) != CW_OK;
  if (failed) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for the rates of some cells");
  portrait *portraits = grouping->portraits;
  *count = 0;
  for (int64_t cell = 0; cell < grid->cells; cell++)
    if (!grid->fates[cell].cause) portraits[(*count)++] = portraits[cell];
  if (per_group > 1) split(portraits, *count, per_group);
  for (int64_t i = 0; i < *count; i++) order[i] = portraits[i].cell;
  return CW_OK;
}
