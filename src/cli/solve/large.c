/* Solving one system that is too large for a CUDA block, on the whole GPU or all threads. */
#include "cli/solve/job.h"
#include "sparse/matrix.h"

typedef struct {
  const solve_job *job;
  cw_sparse *matrix; /* on the back end */
  cw_iterative *solver;
  cw_vectors vectors;
  cw_cell_report report;
} large_system;

static cw_status set_up(void *data) {
  large_system *system = data;
  cw_iterative_destroy(system->solver);
  return cw_iterative_create(system->matrix, &system->job->settings.options, &system->solver);
}

static cw_status solve(void *data) {
  large_system *system = data;
  return cw_iterative_solve(system->solver, &system->vectors, system->job->batch.species,
                            &system->report);
}

static cw_status stage_matrix(const solve_job *job, cw_sparse **matrix) {
  cw_csr host;
  cw_csr staged;
  cw_sparse_describe(job->matrix, &host);
  host.values = job->batch.values;
  cw_arena arena = {.context = job->call->context};
  cw_status status = cw_csr_stage(&arena, cw_context_space(arena.context), &host, &staged);
  if (status == CW_OK) status = cw_sparse_adopt(&arena, &staged, matrix);
  cw_arena_free(&arena);
  return status;
}

static cw_status solve_system(solve_job *job, large_system *system) {
  cli_call *call = job->call;
  const cw_space space = cw_context_space(call->context);
  const int32_t rows = job->batch.species;
  system->vectors =
      (cw_vectors){.b = cw_stage(&call->arena, space, job->batch.rhs, rows, sizeof(double)),
                   .tolerance = job->settings.tolerance};
  system->vectors.x = cw_arena_take(&call->arena, space, rows, sizeof(double));
  CW_TRY(call->arena.status);
  CW_TRY(stage_matrix(job, &system->matrix));
  CW_TRY(cli_time(call, job->settings.repeats, set_up, system, &job->setup_seconds));
  CW_TRY(cli_time(call, job->settings.repeats, solve, system, &job->solve_seconds));
  solve_record(job, 0, 1, &system->report);
  return cw_copy(call->context, job->x, system->vectors.x, rows * sizeof(double));
}

cw_status solve_large(solve_job *job) {
  job->method = job->settings.options.method == CW_METHOD_CG ? CW_METHOD_CG : CW_METHOD_BICGSTAB;
  job->backend = cw_context_backend(job->call->context);
  large_system system = {.job = job};
  const cw_status status = solve_system(job, &system);
  cw_iterative_destroy(system.solver);
  cw_sparse_destroy(system.matrix);
  return status;
}
