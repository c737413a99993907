/* An engine is a solver's state on one back end: a method's tables, and storage for a batch. */
#ifndef CELLWISE_BATCH_ENGINE_H
#define CELLWISE_BATCH_ENGINE_H

#include "batch/backend.h"
#include "batch/carver.h"
#include "batch/pipeline.h"
#include "core/context.h"

typedef struct cw_engine cw_engine;

/* `systems` are a part of the batch, from cell `first` on, in the back end's memory. */
typedef cw_status cw_engine_step(cw_engine *engine, const cw_systems *systems, int64_t first);

typedef struct {
  cw_status (*prepare)(cw_engine *engine);
  /* Cuts the storage for a batch, of which `resident` cells have their factors stored at once. */
  void (*carve)(cw_engine *engine, int64_t cells, int64_t resident, cw_carver *carver);
  /* A set-up is `begin`, `factor` for each part, and `end`. A method without factors has none. */
  cw_status (*begin)(cw_engine *engine, int64_t cells);
  cw_engine_step *factor;
  cw_status (*end)(cw_engine *engine);
  cw_engine_step *solve;
} cw_engine_method;

extern const cw_engine_method cw_direct_method;
extern const cw_engine_method cw_iterative_method;

struct cw_engine {
  cw_context context;
  const cw_batch_backend *backend;
  const cw_engine_method *method;
  const cw_plan *plan;
  cw_solver_options options;
  cw_arena tables;
  cw_signals *signals;
  union {
    cw_lu_job lu;
    cw_krylov_job krylov;
  };

  cw_arena storage;
  int64_t capacity;
  bool for_host_data;
  bool streamed;        /* the batch does not fit, so its matrices pass through at every solve */
  bool fresh;           /* the storage has seen no set-up */
  double *copies[CW_B]; /* of the values and the gammas, where the caller's cannot serve */
  uint8_t *setup_statuses;
  uint8_t *solve_statuses;
  cw_cell_progress *progress;
  cw_arena rescue;
  cw_pipeline pipeline;

  cw_systems systems; /* with the matrices of the latest set-up */
  int32_t call;
  bool solved; /* the latest call was a solve */
};

/* The engine may be all zeros, or the leavings of a start that failed. */
void cw_engine_stop(cw_engine *engine);
cw_status cw_engine_start(cw_engine *engine, const cw_context *context, cw_backend backend,
                          const cw_plan *plan, const cw_solver_options *options);

cw_status cw_engine_setup(cw_engine *engine, const cw_systems *systems);
/* `systems` are the engine's own, with the vectors added. */
cw_status cw_engine_solve(cw_engine *engine, const cw_systems *systems);

/* The back end's memory that the engine holds, and that a batch in that memory would take. */
int64_t cw_engine_bytes(const cw_engine *engine);
int64_t cw_engine_bytes_for(const cw_engine *engine, int64_t cells);

/* For the methods: a copy of a table in the back end's memory, and where statuses go. */
const void *cw_engine_table(cw_engine *engine, const void *table, int64_t count, size_t size);
cw_outcome cw_engine_outcome(const cw_engine *engine, int64_t first);
/* The bytes that the engine may still take. */
cw_status cw_engine_room(const cw_engine *engine, int64_t *bytes);

#define CW_KEEP_TABLE(engine, table, count) \
  ((table) = cw_engine_table(engine, table, count, sizeof *(table)))

#endif
