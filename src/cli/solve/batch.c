/* Solving a batch, a chunk of cells at a time, so that any number of cells fits in memory. */
#include <unistd.h>

#include "cli/solve/job.h"
#include "core/numeric.h"

/* A chunk that stays in the cache is cheaper than one for which memory must be mapped. */
enum { CACHED_BYTES_PER_THREAD = 2 << 20, CELLS_PER_THREAD = 16 };

/* Where one of the input's arrays is staged when it cannot be used in place. */
typedef struct {
  double *buffer;
  int64_t first; /* the input's cell with which it starts */
} stage;

typedef struct {
  solve_job *job;
  cw_solver *solver;
  cw_space space;
  int64_t capacity; /* in cells */
  stage values, rhs, weights;
  double *x; /* NULL if the answers go straight to the job's */
  cw_cell_report *reports;
  cw_matrices matrices;
  cw_vectors vectors;
} chunk;

static cw_status find_budget(const chunk *part, int64_t *bytes) {
  const cli_call *call = part->job->call;
  if (part->space == CW_DEVICE) {
    cw_device_info card;
    CW_TRY(cw_device_describe(call->context_options.device, &card));
    *bytes = card.free_bytes / 4 * 3;
  } else if (part->job->settings.repeats > 0) {
    *bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
  } else {
    *bytes = (int64_t)CACHED_BYTES_PER_THREAD * cw_context_threads(call->context);
  }
  return CW_OK;
}

static cw_status size_chunk(chunk *part) {
  const solve_job *job = part->job;
  const int64_t least = (int64_t)CELLS_PER_THREAD * cw_context_threads(job->call->context);
  int64_t budget = 0;
  int64_t bytes = 0;
  CW_TRY(find_budget(part, &budget));
  CW_TRY(cw_solver_memory(part->solver, least, &bytes));
  bytes += least * (job->batch.entries + 3 * job->batch.species) * sizeof(double);
  const int64_t fitting = least * cw_max(budget / bytes, 1);
  const int64_t period = job->batch.cells; /* whole periods need staging only once */
  part->capacity = fitting > period ? fitting / period * period : fitting;
  if (fitting >= job->cells) part->capacity = job->cells;
  return CW_OK;
}

static cw_status stage_cells(chunk *part, stage *staged, const double *array, int64_t length,
                             int64_t first, const double **cells) {
  const solve_job *job = part->job;
  const int64_t count = part->matrices.cells;
  const int64_t start = first % job->batch.cells;
  if (part->space == CW_HOST && start + count <= job->batch.cells) {
    *cells = array + start * length;
    return CW_OK;
  }
  const bool ready = staged->buffer && staged->first == start;
  if (!staged->buffer)
    staged->buffer =
        cw_arena_take(&job->call->arena, part->space, part->capacity, length * sizeof(double));
  CW_TRY(job->call->arena.status);
  staged->first = start;
  *cells = staged->buffer;
  return ready ? CW_OK : solve_repeat_cells(job, array, length, start, count, staged->buffer);
}

static cw_status set_up(void *data) {
  chunk *part = data;
  return cw_solver_setup(part->solver, &part->matrices);
}

static cw_status solve(void *data) {
  chunk *part = data;
  return cw_solver_solve(part->solver, &part->vectors);
}

static cw_status solve_chunk(chunk *part, int64_t first) {
  solve_job *job = part->job;
  const cw_batch_folder *batch = &job->batch;
  const int64_t species = batch->species;
  const int64_t count = part->matrices.cells = cw_min(part->capacity, job->cells - first);
  CW_TRY(stage_cells(part, &part->values, batch->values, batch->entries, first, &part->matrices.a));
  CW_TRY(stage_cells(part, &part->rhs, batch->rhs, species, first, &part->vectors.b));
  if (batch->weights && job->method != CW_METHOD_LU)
    CW_TRY(
        stage_cells(part, &part->weights, batch->weights, species, first, &part->vectors.weights));
  part->vectors.x = part->x ? part->x : job->x + first * species;

  double seconds[2];
  CW_TRY(cli_time(job->call, job->settings.repeats, set_up, part, &seconds[0]));
  CW_TRY(cli_time(job->call, job->settings.repeats, solve, part, &seconds[1]));
  job->setup_seconds += seconds[0];
  job->solve_seconds += seconds[1];

  CW_TRY(cw_solver_report(part->solver, 0, count, part->reports));
  solve_record(job, first, count, part->reports);
  if (!job->x || !part->x) return CW_OK;
  return cw_copy(job->call->context, job->x + first * species, part->x,
                 count * species * sizeof(double));
}

static cw_status solve_chunks(chunk *part) {
  solve_job *job = part->job;
  cw_arena *arena = &job->call->arena;
  cw_solver_info info;
  cw_solver_describe(part->solver, &info);
  job->method = info.method;
  CW_TRY(size_chunk(part));
  part->reports = CW_NEW(arena, cw_cell_report, part->capacity);
  if (!job->x || part->space == CW_DEVICE)
    part->x =
        cw_arena_take(arena, part->space, part->capacity, job->batch.species * sizeof(double));
  CW_TRY(arena->status);
  for (int64_t first = 0; first < job->cells; first += part->capacity)
    CW_TRY(solve_chunk(part, first));
  cw_solver_describe(part->solver, &info);
  job->backend = info.backend;
  return CW_OK;
}

cw_status solve_batch(solve_job *job) {
  chunk part = {.job = job,
                .space = cw_context_space(job->call->context),
                .vectors = {.tolerance = job->settings.tolerance}};
  CW_TRY(cw_solver_create(job->call->context, job->plan, &job->settings.options, &part.solver));
  const cw_status status = solve_chunks(&part);
  cw_solver_destroy(part.solver);
  return status;
}
