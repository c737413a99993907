#include "workload.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"
#include "core/order.h"
#include "reference/reference.h"
#include "reference/synthetic.h"

enum {
  SAMPLES = 5,
  MOST_CALLS = 200,
  SYNTHETIC_CELLS = 32,
  CHECKED_CELLS = 8,
  PROBE_BYTES = 1 << 29,
  PROBE_AHEAD = 1024, /* without prefetching, threads may read at half the memory's rate */
};
static const double least_sample_seconds = 2e-3;

void require(cw_status status) {
  if (status == CW_OK) return;
  fprintf(stderr, "bench_batch: %s\n", cw_last_error());
  exit(EXIT_FAILURE);
}

void open_workload(const char *source, workload *work) {
  const char *slash = strrchr(source, '/');
  *work = (workload){.name = slash && slash[1] ? slash + 1 : source};
  cw_batch_folder *batch = &work->batch;
  char *rest = NULL;
  const int32_t species = (int32_t)strtol(source, &rest, 10);
  if (species > 0 && *rest == 'x') {
    const cw_synthetic_recipe recipe = {species, (int32_t)strtol(rest + 1, NULL, 10),
                                        SYNTHETIC_CELLS, 1};
    require(cw_synthesise_batch(recipe, &work->arena, batch));
  } else {
    require(cw_read_batch(NULL, source, batch));
  }
  const double start = omp_get_wtime();
  require(cw_plan_create_coo(batch->species, batch->entries, batch->rows, batch->columns, 0,
                             &work->plan));
  work->analysis_seconds = omp_get_wtime() - start;
  cw_plan_describe(work->plan, &work->info);
  double *solution = CW_NEW(&work->arena, double, batch->cells * batch->species);
  require(work->arena.status);
  require(cw_reference_solve(&work->info, batch->cells, batch->values, batch->rhs, 0, solution));
  work->solution = solution;
}

void close_workload(workload *work) {
  if (work->batch.storage) cw_batch_folder_free(&work->batch);
  cw_plan_destroy(work->plan);
  cw_arena_free(&work->arena);
}

static double mean_seconds(const cw_context *context, void (*call)(const void *),
                           const void *argument, int calls) {
  require(cw_context_synchronize(context));
  const double start = omp_get_wtime();
  for (int k = 0; k < calls; k++) call(argument);
  require(cw_context_synchronize(context));
  return (omp_get_wtime() - start) / calls;
}

double median_seconds(const cw_context *context, void (*call)(const void *), const void *argument) {
  const int calls =
      (int)fmin(MOST_CALLS, ceil(least_sample_seconds / mean_seconds(context, call, argument, 1)));
  double times[SAMPLES];
  for (int k = 0; k < SAMPLES; k++) times[k] = mean_seconds(context, call, argument, calls);
  return cw_median(times, SAMPLES);
}

static void repeat_run(const cw_context *context, double *to, const double *few, int64_t given,
                       int64_t wanted) {
  int64_t filled = cw_min(given, wanted);
  require(cw_copy(context, to, few, filled * sizeof *to));
  for (; filled < wanted; filled *= 2)
    require(cw_copy(context, to + filled, to, cw_min(filled, wanted - filled) * sizeof *to));
}

double *repeat_cells(const workload *work, const trial *how, const double *few, int64_t length,
                     cw_arena *arena) {
  const int64_t given = work->batch.cells;
  double *all = cw_arena_take(arena, how->space, how->cells * length, sizeof *all);
  double *column = CW_NEW(arena, double, given);
  require(arena->status);
  if (how->space != CW_DEVICE) {
#pragma omp parallel for if (how->cells > given)
    for (int64_t cell = 0; cell < how->cells; cell++)
      for (int64_t k = 0; k < length; k++)
        all[how->species_major ? k * how->cells + cell : cell * length + k] =
            few[cell % given * length + k];
  } else if (how->species_major) {
    for (int64_t k = 0; k < length; k++) {
      for (int64_t cell = 0; cell < given; cell++) column[cell] = few[cell * length + k];
      repeat_run(how->context, all + k * how->cells, column, given, how->cells);
    }
  } else {
    repeat_run(how->context, all, few, given * length, how->cells * length);
  }
  return all;
}

static double *make_values(const workload *work, const trial *how, cw_arena *arena) {
  const cw_batch_folder *batch = &work->batch;
  double *few = CW_NEW(arena, double, batch->cells * batch->entries);
  require(arena->status);
  for (int64_t at = 0; at < batch->cells * batch->entries; at++) {
    const bool diagonal = batch->rows[at % batch->entries] == batch->columns[at % batch->entries];
    few[at] = how->from_jacobian ? diagonal - batch->values[at] : batch->values[at];
  }
  double *all = repeat_cells(work, how, few, batch->entries, arena);
  for (int32_t e = 0, shrunk = 0; e < batch->entries && how->one_bad_cell; e++)
    if (batch->rows[e] == batch->columns[e] && shrunk++ % 8 == 0) few[e] *= 1e-12;
  if (how->one_bad_cell) require(cw_copy(how->context, all, few, batch->entries * sizeof *few));
  return all;
}

static double error_of(const workload *work, const trial *how, const double *x, cw_arena *arena) {
  const int32_t n = work->batch.species;
  double *found = CW_NEW(arena, double, n);
  require(arena->status);
  double worst = 0;
  for (int64_t cell = cw_max(0, how->cells - CHECKED_CELLS); cell < how->cells; cell++) {
    if (!how->species_major) require(cw_copy(how->context, found, x + cell * n, n * sizeof *x));
    for (int32_t i = 0; i < n && how->species_major; i++)
      require(cw_copy(how->context, found + i, x + i * how->cells + cell, sizeof *x));
    const int64_t at = cell % work->batch.cells * n;
    const double *weights = work->batch.weights ? work->batch.weights + at : NULL;
    worst = fmax(worst, cw_weighted_difference(n, found, work->solution + at, weights));
  }
  return worst;
}

typedef struct {
  cw_solver *solver;
  cw_klu *klu;
  cw_matrices matrices;
  cw_vectors vectors;
} calls;

static void set_up(const void *argument) {
  const calls *c = argument;
  require(c->klu ? cw_klu_setup(c->klu, c->matrices.a) : cw_solver_setup(c->solver, &c->matrices));
}

static void solve(const void *argument) {
  const calls *c = argument;
  require(c->klu ? cw_klu_solve(c->klu, c->vectors.b, c->vectors.x)
                 : cw_solver_solve(c->solver, &c->vectors));
}

static timing time_calls(const workload *work, const trial *how, calls *c) {
  const cw_batch_folder *batch = &work->batch;
  cw_arena arena = {.context = how->context};
  const cw_strides strides = {how->species_major, how->species_major ? how->cells : 0};
  c->matrices = (cw_matrices){.cells = how->cells, .gamma = how->from_jacobian, .strides = strides};
  *(how->from_jacobian ? &c->matrices.jacobian : &c->matrices.a) = make_values(work, how, &arena);
  c->vectors = (cw_vectors){.b = repeat_cells(work, how, batch->rhs, batch->species, &arena),
                            .strides = strides};
  c->vectors.x = repeat_cells(work, how, batch->rhs, batch->species, &arena);
  if (batch->weights && how->method > CW_METHOD_LU)
    c->vectors.weights = repeat_cells(work, how, batch->weights, batch->species, &arena);
  set_up(c);
  timing result = {.setup = median_seconds(how->context, set_up, c) * 1e9 / (double)how->cells};
  result.solve = median_seconds(how->context, solve, c) * 1e9 / (double)how->cells;
  result.error = error_of(work, how, c->vectors.x, &arena);
  cw_arena_free(&arena);
  return result;
}

timing time_cellwise(const workload *work, trial how) {
  calls c = {0};
  int64_t bytes = 0;
  const double start = omp_get_wtime();
  require(cw_solver_create(how.context, work->plan, &(cw_solver_options){.method = how.method},
                           &c.solver));
  require(cw_solver_memory(c.solver, how.cells, &bytes));
  const double first_seconds = omp_get_wtime() - start;
  timing result = time_calls(work, &how, &c);
  cw_solver_info info;
  cw_solver_describe(c.solver, &info);
  result.backend = info.backend;
  result.first_seconds = first_seconds;
  cw_solver_destroy(c.solver);
  return result;
}

timing time_klu(const workload *work, const cw_context *cpu, int64_t cells) {
  calls c = {0};
  require(
      cw_klu_create(&work->info, cells, (int32_t)cw_min(cw_context_threads(cpu), cells), &c.klu));
  const timing result = time_calls(work, &(trial){.context = cpu, .cells = cells}, &c);
  cw_klu_destroy(c.klu);
  return result;
}

typedef struct {
  const cw_context *context;
  int64_t *to, *from;
} probe;

static void copy_all(const void *argument) {
  const probe *p = argument;
  require(cw_copy(p->context, p->to, p->from, PROBE_BYTES));
}

static void read_all(const void *argument) {
  const probe *p = argument;
  int64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int64_t at = 0; at < PROBE_BYTES / 8; at += 8) {
    __builtin_prefetch(p->from + (at + PROBE_AHEAD) % (PROBE_BYTES / 8), 0, 2);
    sum += p->from[at];
  }
  *p->to = sum;
}

static double rate_of(const cw_context *context, cw_space to, cw_space from,
                      void (*call)(const void *)) {
  cw_arena arena = {.context = context};
  const probe p = {context, cw_arena_take(&arena, to, PROBE_BYTES, 1),
                   cw_arena_take(&arena, from, PROBE_BYTES, 1)};
  require(arena.status);
  require(cw_zero(context, p.from, PROBE_BYTES));
  const double rate = PROBE_BYTES / median_seconds(context, call, &p) / 1e9;
  cw_arena_free(&arena);
  return rate;
}

double copy_rate(const cw_context *context, cw_space to, cw_space from) {
  return rate_of(context, to, from, copy_all);
}

double read_rate(const cw_context *cpu) {
  return rate_of(cpu, CW_HOST, CW_HOST, read_all);
}
