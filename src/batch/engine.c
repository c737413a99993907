/* Where a batch is stored, and how the caller's arrays reach the method. */
#include "batch/engine.h"

#include <inttypes.h>

#include "batch/packing.h"
#include "core/error.h"
#include "core/runtime.h"
#include "plan/plan.h"

static cw_space space_of(const cw_engine *engine) {
  return cw_context_space(&engine->context);
}

cw_status cw_engine_start(cw_engine *engine, const cw_context *context, cw_backend backend,
                          const cw_plan *plan, const cw_solver_options *options) {
  const cw_arena empty = {.context = &engine->context};
  *engine = (cw_engine){
      .context = *context,
      .backend = CW_PICK(backend, &cw_cpu_batch, &cw_cuda_batch),
      .method = options->method == CW_METHOD_LU ? &cw_direct_method : &cw_iterative_method,
      .plan = plan,
      .options = *options,
      .tables = empty,
      .storage = empty,
      .rescue = empty};
  engine->context.backend = backend;
  engine->signals = cw_arena_take(&engine->tables, CW_PINNED, 1, sizeof(cw_signals));
  CW_TRY(engine->tables.status);
  *engine->signals = (cw_signals){0};
  CW_TRY(engine->method->prepare(engine));
  return engine->tables.status;
}

static void free_storage(cw_engine *engine) {
  cw_pipeline_free(&engine->pipeline);
  cw_arena_free(&engine->rescue);
  cw_arena_free(&engine->storage);
  engine->capacity = 0;
}

void cw_engine_stop(cw_engine *engine) {
  free_storage(engine);
  cw_arena_free(&engine->tables);
  *engine = (cw_engine){0};
}

const void *cw_engine_table(cw_engine *engine, const void *table, int64_t count, size_t size) {
  return cw_arena_copy(&engine->tables, space_of(engine), table, count, size);
}

cw_outcome cw_engine_outcome(const cw_engine *engine, int64_t first) {
  return (cw_outcome){engine->solve_statuses + first, engine->signals, engine->call};
}

int64_t cw_engine_bytes(const cw_engine *engine) {
  const cw_space space = space_of(engine);
  return engine->tables.bytes[space] + engine->storage.bytes[space] + engine->rescue.bytes[space] +
         engine->pipeline.memory.bytes[space];
}

cw_status cw_engine_room(const cw_engine *engine, int64_t *bytes) {
  *bytes = INT64_MAX;
  if (engine->context.backend != CW_BACKEND_CUDA) return CW_OK;
  CW_TRY(cw_cuda_runtime->free_bytes(&engine->context, bytes));
  *bytes -= *bytes / 32;
  if (engine->options.device_bytes > 0)
    *bytes = cw_min(*bytes, engine->options.device_bytes - cw_engine_bytes(engine));
  return CW_OK;
}

static int64_t measure(const cw_engine *engine, int64_t cells, int64_t resident) {
  cw_engine trial = *engine;
  cw_carver carver = cw_measurer();
  engine->method->carve(&trial, cells, resident, &carver);
  return carver.used;
}

int64_t cw_engine_bytes_for(const cw_engine *engine, int64_t cells) {
  return engine->tables.bytes[space_of(engine)] + measure(engine, cells, cells);
}

/* Whether a GPU engine has been given any array in host memory. */
static bool needs_pipeline(const cw_engine *engine, const cw_systems *systems) {
  for (int a = 0; a < CW_ARRAYS && engine->context.backend == CW_BACKEND_CUDA; a++)
    if (cw_is_on_host(&systems->arrays[a])) return true;
  return false;
}

static cw_status refuse(int64_t cells, int64_t needed, int64_t room) {
  return CW_FAIL(CW_ERROR_MEMORY,
                 "a batch of %" PRId64 " cells needs %" PRId64
                 " bytes of device memory, and only %" PRId64 " are available",
                 cells, needed, cw_max(room, 0));
}

/* LU stores factors, and the iterative methods a copy of host matrices. If that does not fit, the
 * batch is streamed; LU, which may keep no pointer, then copies the matrices in host memory. */
static cw_status reserve(cw_engine *engine, int64_t cells, bool host_data) {
  const cw_pattern *pattern = &engine->plan->pattern;
  const bool direct = engine->method->factor;
  int64_t room = 0;
  CW_TRY(cw_engine_room(engine, &room));
  const int64_t stage = host_data ? cw_stage_length(pattern, cells, room) : 0;
  const int64_t mirror = host_data && !direct ? cells * (pattern->given + 1) : 0;
  const int64_t staging = cw_pipeline_bytes(stage);
  int64_t bytes = measure(engine, cells, cells);
  engine->streamed = host_data && bytes + staging + mirror * (int64_t)sizeof(double) > room;
  const int64_t resident =
      engine->streamed ? cw_min(cells, stage / cw_max(pattern->given, 1)) : cells;
  if (engine->streamed) bytes = measure(engine, cells, resident);
  if (bytes + staging > room) return refuse(cells, bytes + staging, room);

  cw_carver carver = {.block = cw_arena_take(&engine->storage, space_of(engine), bytes, 1)};
  const bool copied = host_data && direct == engine->streamed;
  const cw_space copies = direct ? CW_HOST : CW_DEVICE;
  engine->copies[CW_VALUES] =
      copied ? cw_arena_take(&engine->storage, copies, cells * pattern->given, sizeof(double))
             : NULL;
  engine->copies[CW_GAMMAS] =
      copied ? cw_arena_take(&engine->storage, copies, cells, sizeof(double)) : NULL;
  CW_TRY(engine->storage.status);
  engine->method->carve(engine, cells, resident, &carver);
  if (host_data) CW_TRY(cw_pipeline_make(&engine->pipeline, &engine->context, stage));
  engine->pipeline.most_cells = resident;
  engine->capacity = cells;
  engine->for_host_data = host_data;
  engine->fresh = true;
  return CW_OK;
}

static bool storage_serves(const cw_engine *engine, int64_t cells, bool host_data) {
  return cells <= engine->capacity && (host_data ? engine->for_host_data : !engine->streamed);
}

static cw_status run(cw_engine *engine, const cw_systems *systems, cw_engine_step *step) {
  if (!needs_pipeline(engine, systems)) return step(engine, systems, 0);
  if (!engine->pipeline.length) {
    int64_t room = 0;
    CW_TRY(cw_engine_room(engine, &room));
    CW_TRY(cw_pipeline_make(&engine->pipeline, &engine->context,
                            cw_stage_length(&engine->plan->pattern, engine->capacity, room)));
  }
  return cw_pipeline_run(&engine->pipeline, systems, step, engine);
}

static cw_status factor_whole(cw_engine *engine, const cw_systems *systems) {
  CW_TRY(engine->method->begin(engine, systems->cells));
  CW_TRY(run(engine, systems, engine->method->factor));
  return engine->method->end(engine);
}

/* A streamed batch is factored part by part, each in the place of the one before. */
static cw_status factor_part(cw_engine *engine, const cw_systems *systems, int64_t first) {
  CW_TRY(engine->method->begin(engine, systems->cells));
  CW_TRY(engine->method->factor(engine, systems, first));
  return engine->method->end(engine);
}

static cw_status factor_and_solve_part(cw_engine *engine, const cw_systems *systems,
                                       int64_t first) {
  CW_TRY(factor_part(engine, systems, first));
  return engine->method->solve(engine, systems, first);
}

static cw_view copy_of(const cw_engine *engine, int array) {
  return cw_packed_like(&engine->systems.arrays[array], engine->copies[array],
                        engine->systems.cells, engine->streamed ? CW_HOST : CW_DEVICE);
}

static cw_status mirror_part(cw_engine *engine, const cw_systems *systems, int64_t first) {
  for (int a = 0; a < CW_B; a++) {
    const cw_view *view = &systems->arrays[a];
    if (!cw_is_on_host(&engine->systems.arrays[a])) continue;
    cw_view copy = copy_of(engine, a);
    copy.data = cw_at(&copy, first, 0);
    CW_TRY(cw_queue_copy(&engine->context, &copy, view, systems->cells));
  }
  return CW_OK;
}

/* Points the engine's systems at its own copies of the host matrices. */
static cw_status take_copies(cw_engine *engine) {
  cw_systems *systems = &engine->systems;
  if (!engine->streamed) CW_TRY(run(engine, systems, mirror_part));
  for (int a = 0; a < CW_B; a++) {
    cw_view *view = &systems->arrays[a];
    if (!cw_is_on_host(view) && !(engine->streamed && view->data)) continue;
    const cw_view copy = copy_of(engine, a);
    if (engine->streamed) {
      CW_REQUIRE(cw_is_on_host(view),
                 "a batch that is too large for the device needs its "
                 "matrices and gammas both in host memory");
      CW_TRY(cw_context_synchronize(&engine->context));
      cw_repack(&copy, view, systems->cells, engine->context.threads);
    }
    *view = copy;
  }
  return CW_OK;
}

cw_status cw_engine_setup(cw_engine *engine, const cw_systems *systems) {
  const bool host_data = needs_pipeline(engine, systems);
  engine->systems = *systems;
  engine->call = engine->call % INT32_MAX + 1;
  engine->solved = false;
  if (systems->cells == 0) return CW_OK;
  if (!storage_serves(engine, systems->cells, host_data)) {
    free_storage(engine);
    CW_TRY(reserve(engine, systems->cells, host_data));
  }
  if (host_data && engine->copies[CW_VALUES]) CW_TRY(take_copies(engine));
  if (!engine->method->factor) return CW_OK;
  if (engine->streamed) return run(engine, &engine->systems, factor_part);
  engine->systems.arrays[CW_VALUES] = engine->systems.arrays[CW_GAMMAS] = (cw_view){0};
  return factor_whole(engine, systems);
}

cw_status cw_engine_solve(cw_engine *engine, const cw_systems *systems) {
  engine->call = engine->call % INT32_MAX + 1;
  engine->solved = true;
  if (systems->cells == 0) return CW_OK;
  const bool refactor = engine->streamed && engine->method->factor;
  return run(engine, systems, refactor ? factor_and_solve_part : engine->method->solve);
}
