/* BiCGStab and CG: their tables and storage. */
#include "batch/engine.h"
#include "core/error.h"
#include "plan/plan.h"

static cw_status prepare(cw_engine *engine) {
  const cw_pattern *pattern = &engine->plan->pattern;
  const cw_krylov_shape shape = engine->backend->shape_krylov(&engine->context, pattern);
  cw_krylov_job *job = &engine->krylov;
  *job = (cw_krylov_job){.crowd = shape.crowd,
                         .kernel = shape.kernel,
                         .method = engine->options.method,
                         .jacobi = engine->options.preconditioner == CW_PRECONDITIONER_JACOBI,
                         .max_iterations = engine->options.max_iterations};
  cw_arena scratch = {0};
  const cw_status status = cw_cut_pieces(pattern, shape.pieces, &scratch, &job->pieces);
  if (status == CW_OK) {
    const int64_t threads = shape.pieces.threads;
    CW_KEEP_TABLE(engine, job->pieces.pieces, threads * shape.pieces.pieces);
    CW_KEEP_TABLE(engine, job->pieces.entries, threads * shape.pieces.pieces * CW_PIECE);
    CW_KEEP_TABLE(engine, job->pieces.columns, threads * shape.pieces.pieces * CW_PIECE / 2);
    CW_KEEP_TABLE(engine, job->pieces.rows, threads * shape.pieces.rows);
    CW_KEEP_TABLE(engine, job->pieces.extra_starts, threads + 1);
  }
  cw_arena_free(&scratch);
  return status;
}

static void carve(cw_engine *engine, int64_t cells, int64_t resident, cw_carver *carver) {
  cw_krylov_job *job = &engine->krylov;
  job->scratch = cw_carve(carver, cw_min(job->crowd.teams, resident), job->crowd.scratch_bytes);
  engine->progress = CW_CARVE(carver, cw_cell_progress, cells);
  engine->solve_statuses = CW_CARVE(carver, uint8_t, cells);
}

static cw_status solve(cw_engine *engine, const cw_systems *systems, int64_t first) {
  cw_krylov_job *job = &engine->krylov;
  job->systems = *systems;
  job->outcome = cw_engine_outcome(engine, first);
  job->progress = engine->progress + first;
  return engine->backend->iterate(&engine->context, job);
}

const cw_engine_method cw_iterative_method = {.prepare = prepare, .carve = carve, .solve = solve};
