/* Time is cut into legs. A leg ends where the conditions change, at a restart, or when its outputs
 * fill the buffer. Within it each group goes all the way on one CVODE, so that only the groups in
 * flight hold solver memory, whatever the size of the grid. */
#include "run/run.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/numeric.h"
#include "run/crew.h"
#include "run/defaults.h"
#include "run/grouping.h"

/* For outputs computed ahead; CVODE restarts when they are used up. */
static const int64_t BUFFER_BYTES = INT64_C(1) << 31;

/* A GPU takes a step about as fast as this many threads of the CPU back end. */
enum { THREADS_PER_GPU = 64, LEAST_PATIENCE = 3 };

struct cw_run {
  cw_run_info info;
  cw_grid grid;
  cw_problem problem;
  cw_crew large; /* on the GPU, or of a size that the user chose; else it has no workers */
  cw_crew small; /* on the CPU */
  cw_progress progress;
  cw_leg leg;       /* the latest; its stop is the grid's time */
  int64_t capacity; /* of its snapshots */
  double *times;
  int64_t first;       /* the output that its first snapshot is */
  int64_t next;        /* the output to give next */
  cw_cell_list sorted; /* all cells, alike ones together */
  cw_cell_list queue;  /* those that have yet to take the leg */
  cw_arena arena;
};

static double output_time(const cw_run *run, int64_t output) {
  const cw_run_options *options = &run->info.options;
  return output == run->info.outputs - 1 ? options->end
                                         : options->start + (double)output * options->every;
}

static cw_status check_options(cw_run_info *info) {
  cw_run_options *options = &info->options;
  CW_REQUIRE(options->end >= options->start, "the end, %g s, comes before the start, %g s",
             options->end, options->start);
  CW_REQUIRE(options->every > 0, "the time between outputs must be positive");
  const double intervals = ceil((options->end - options->start) / options->every * (1 - 1e-12));
  if (!(intervals < CW_MAX_OUTPUTS))
    return CW_FAIL(CW_ERROR_LIMIT, "a run can have at most %d output times", CW_MAX_OUTPUTS);
  CW_REQUIRE(options->every > 1e-14 * fmax(fabs(options->start), fabs(options->end)),
             "outputs %g s apart cannot be told apart at such late times", options->every);
  CW_REQUIRE(options->rtol == 0 || (options->rtol >= 1e-14 && options->rtol < 1),
             "the relative tolerance must be from 1e-14 to below 1, not %g", options->rtol);
  CW_REQUIRE(options->atol == 0 || (options->atol >= 1e-150 && isfinite(options->atol)),
             "the absolute tolerance must be 1e-150 or more, not %g", options->atol);
  info->outputs = (int64_t)intervals + 1;
  if (options->share.step == 0) options->share.step = 1;
  if (options->threads == 0) options->threads = omp_get_max_threads();
  if (options->tenants == 0) options->tenants = 1;
  return CW_OK;
}

/* Results may hold noise below zero and be read in again; a marker such as -999 is refused. */
static cw_status check_signs(const cw_grid *grid, double noise) {
  const int32_t species = grid->info.species;
  for (int64_t i = 0; i < grid->cells * species; i++)
    CW_REQUIRE(!(grid->y[i] < -noise), "%s is negative in cell %" PRId64 ": %g",
               grid->info.species_names[i % species], cw_grid_share_number(grid, i / species),
               grid->y[i]);
  return CW_OK;
}

static cw_status hire_crews(cw_run *run) {
  const cw_run_options *options = &run->info.options;
  const bool gpu = options->backend == CW_BACKEND_CUDA;
  const int64_t small = cw_small_group(&run->problem);
  const int32_t workers = gpu ? options->streams : options->group > small ? options->threads : 0;
  run->large =
      (cw_crew){.problem = &run->problem,
                .backend = options->backend,
                .device = options->device,
                .size = options->group,
                .patience = cw_max(LEAST_PATIENCE, gpu ? THREADS_PER_GPU / options->threads : 0),
                .workers = workers,
                .worker = CW_NEW(&run->arena, cw_worker, workers)};
  run->small = (cw_crew){.problem = &run->problem,
                         .backend = CW_BACKEND_CPU,
                         .size = workers ? small : options->group,
                         .workers = options->threads,
                         .worker = CW_NEW(&run->arena, cw_worker, options->threads)};
  return run->arena.status;
}

/* A GPU's large groups do best if the cells in twilight are set apart anew at each output. */
static bool regroups(const cw_run *run) {
  const cw_grid *grid = &run->grid;
  if (run->info.options.backend != CW_BACKEND_CUDA || !grid->info.depends_on_time) return false;
  const double *offsets = grid->conditions + CW_TIME_OFFSET;
  for (int64_t cell = 0; cell < grid->cells; cell++)
    if (offsets[cell * grid->info.conditions] != *offsets) return true;
  return false;
}

static cw_status make_buffers(cw_run *run) {
  const cw_run_options *options = &run->info.options;
  const int64_t numbers = run->grid.cells * run->grid.info.species;
  const int64_t fitting = BUFFER_BYTES / (int64_t)sizeof(double) / (numbers + 1);
  run->capacity =
      options->restart || regroups(run) ? 0 : cw_max(0, cw_min(fitting, run->info.outputs - 2));
  run->times = cw_arena_take(&run->arena, CW_HOST, run->capacity, sizeof(double));
  run->sorted.cells = cw_arena_take(&run->arena, CW_HOST, run->grid.cells, sizeof(int64_t));
  run->queue.cells = cw_arena_take(&run->arena, CW_HOST, run->grid.cells, sizeof(int64_t));
  run->leg = (cw_leg){
      .grid = &run->grid,
      .stop = options->start,
      .times = run->times,
      .snapshots = cw_arena_take(&run->arena, CW_HOST, run->capacity * numbers, sizeof(double)),
      .effort = &run->info.effort,
      .progress = &run->progress,
      .ranks = options->ranks};
  CW_TRY(run->arena.status);
  for (int64_t cell = 0; cell < run->grid.cells; cell++)
    run->sorted.cells[run->sorted.count++] = cell;
  return CW_OK;
}

static cw_status prepare(cw_run *run, const cw_tables *tables) {
  cw_run_options *options = &run->info.options;
  cw_grid *grid = &run->grid;
  const cw_mechanism_info *info = &grid->info;
  CW_TRY(check_options(&run->info));
  CW_TRY(cw_grid_create(tables, options->cells, options->share, grid));
  CW_TRY(cw_grid_apply(grid, options->start));
  CW_TRY(cw_grid_check_complete(grid));
  cw_choose_tolerances(grid, options);
  CW_TRY(check_signs(grid, options->atol / options->rtol));
  run->problem =
      (cw_problem){tables->mechanism, *info, NULL, options->solver, options->rtol, options->atol,
                   options->max_steps};
  if (options->solver != CW_RUN_KLU)
    CW_TRY(
        cw_plan_create_csr(info->species, info->row_starts, info->columns, 0, &run->problem.plan));
  CW_TRY(cw_choose_groups(&run->problem, grid->cells, options));
  CW_TRY(hire_crews(run));
  run->progress =
      cw_progress_start(options->progress, (double)grid->cells * (options->end - options->start));
  return make_buffers(run);
}

cw_status cw_run_create(const cw_tables *tables, const cw_run_options *options, cw_run **run) {
  *run = NULL;
  cw_run *made = calloc(1, sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a run");
  made->info = (cw_run_info){.options = *options, .grid = &made->grid};
  const cw_status status = prepare(made, tables);
  if (status == CW_OK)
    *run = made;
  else
    cw_run_destroy(made);
  return status;
}

void cw_run_destroy(cw_run *run) {
  if (!run) return;
  cw_progress_clear(&run->progress);
  cw_crew_dismiss(&run->large);
  cw_crew_dismiss(&run->small);
  cw_plan_destroy(run->problem.plan);
  cw_arena_free(&run->grid.arena);
  cw_arena_free(&run->arena);
  free(run);
}

static void plan_leg(cw_run *run) {
  cw_leg *leg = &run->leg;
  const int64_t last = cw_min(run->next + run->capacity, run->info.outputs - 1);
  leg->start = leg->stop;
  leg->stop = fmin(output_time(run, last), cw_grid_next_change(&run->grid));
  run->first = run->next;
  for (leg->outputs = 0; output_time(run, run->first + leg->outputs) < leg->stop; leg->outputs++)
    run->times[leg->outputs] = output_time(run, run->first + leg->outputs);
}

/* A failed cell keeps the outputs that it reached. */
static void blank_failures(const cw_leg *leg) {
  const cw_grid *grid = leg->grid;
  const int32_t species = grid->info.species;
  for (int64_t cell = 0; cell < grid->cells; cell++) {
    if (!grid->fates[cell].cause) continue;
    for (int64_t output = 0; output < leg->outputs; output++)
      for (int32_t i = 0; i < species && leg->times[output] > grid->fates[cell].time; i++)
        leg->snapshots[(output * grid->cells + cell) * species + i] = NAN;
  }
}

static cw_status sort_cells(cw_run *run, int64_t per_group, cw_cell_list *list) {
  return cw_sort_cells(&run->problem, &run->grid, run->leg.start, per_group,
                       run->info.options.threads, list);
}

/* The cells of a group that fails go alone. */
static cw_status sweep_in_small_groups(cw_run *run) {
  CW_TRY(cw_crew_sweep(&run->small, &run->leg, run->small.size, &run->queue));
  return cw_crew_sweep(&run->small, &run->leg, 1, &run->queue);
}

/* The cells of a group that fails or is given up go in small groups. */
static cw_status sweep_in_large_groups(cw_run *run) {
  CW_TRY(cw_crew_sweep(&run->large, &run->leg, run->large.size, &run->queue));
  if (run->queue.count == 0) return CW_OK;
  const double began = omp_get_wtime();
  CW_TRY(sort_cells(run, run->small.size, &run->queue));
  CW_TRY(sweep_in_small_groups(run));
  run->info.seconds_on_leftovers += omp_get_wtime() - began;
  return CW_OK;
}

static cw_status take_leg(cw_run *run) {
  const cw_leg *leg = &run->leg;
  plan_leg(run);
  const cw_run_options *options = &run->info.options;
  if (leg->start == options->start) CW_TRY(sort_cells(run, options->group, &run->sorted));
  cw_queue_cells(&run->grid, run->sorted, leg->start, leg->stop, &run->queue);
  CW_TRY(run->large.workers ? sweep_in_large_groups(run) : sweep_in_small_groups(run));
  blank_failures(leg);
  return cw_grid_apply(&run->grid, leg->stop);
}

cw_status cw_run_next(cw_run *run, double *time, const double **y) {
  CW_REQUIRE(run->next < run->info.outputs, "the run has ended");
  const double began = omp_get_wtime();
  *time = output_time(run, run->next);
  while (run->leg.stop < *time) CW_TRY(take_leg(run));
  const int64_t numbers = run->grid.cells * run->grid.info.species;
  *y =
      *time < run->leg.stop ? run->leg.snapshots + (run->next - run->first) * numbers : run->grid.y;
  run->next++;
  run->info.seconds += omp_get_wtime() - began;
  cw_progress_clear(&run->progress);
  return CW_OK;
}

const cw_run_info *cw_run_describe(const cw_run *run) {
  return &run->info;
}

const char *cw_run_solver_name(cw_run_solver solver) {
  static const char *const names[] = {"lu", "bicgstab", "klu"};
  return names[solver];
}
