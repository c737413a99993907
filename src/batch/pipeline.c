#include "batch/pipeline.h"

#include <string.h>

#include "batch/backend.h"
#include "core/context.h"
#include "core/error.h"
#include "core/runtime.h"

enum {
  SHORTEST_STAGE = 1 << 19,
  LONGEST_STAGE = 1 << 22,
  STAGES_PER_BATCH = 48, /* so that the stages add little to the factors' memory */
  FEWEST_PARTS = 12,     /* so that filling and draining the pipeline cost little */
  SHORTEST_PART = 1 << 18,
  BLOCK = 16, /* cells that are repacked together */
  VALUES_PER_THREAD = 1 << 13,
};

void cw_repack(const cw_view *to, const cw_view *from, int64_t cells, int32_t threads) {
  const int32_t length = from->length;
  const bool by_cells = from->strides.entry == 1 && to->strides.entry == 1;
  const bool whole = by_cells && from->strides.cell == length && to->strides.cell == length;
  const int64_t block = cw_round_up(cw_divide_up(VALUES_PER_THREAD, cw_max(length, 1)), BLOCK);
#pragma omp parallel for num_threads(threads) schedule(static) if (cells > 4 * block)
  for (int64_t first = 0; first < cells; first += block) {
    const int64_t end = cw_min(first + block, cells);
    if (whole) {
      memcpy(cw_at(to, first, 0), cw_at(from, first, 0), (end - first) * length * sizeof(double));
    } else if (by_cells) {
      for (int64_t cell = first; cell < end; cell++)
        memcpy(cw_at(to, cell, 0), cw_at(from, cell, 0), length * sizeof(double));
    } else {
      for (int32_t k = 0; k < length; k++)
        for (int64_t cell = first; cell < end; cell++) *cw_at(to, cell, k) = *cw_at(from, cell, k);
    }
  }
}

int64_t cw_stage_length(const cw_pattern *pattern, int64_t cells, int64_t room) {
  const int64_t per_cell = pattern->given + 1 + 3 * (int64_t)pattern->species;
  int64_t length =
      cw_max(cells * per_cell / STAGES_PER_BATCH, cw_min(cells * per_cell, SHORTEST_STAGE));
  length = cw_min(length, cw_min(LONGEST_STAGE, room / cw_pipeline_bytes(4)));
  return cw_max(length, per_cell * cw_min(cells, CW_WIDEST_TILE));
}

int64_t cw_pipeline_bytes(int64_t length) {
  return CW_DEVICE_STAGES * length * (int64_t)sizeof(double);
}

static cw_status make(cw_pipeline *pipeline, int64_t length) {
  const cw_context_options options = {
      .backend = CW_BACKEND_CUDA, .device = pipeline->context->device, .own_stream = true};
  CW_TRY(cw_context_create(&options, &pipeline->up));
  CW_TRY(cw_context_create(&options, &pipeline->down));
  double *device =
      cw_arena_take(&pipeline->memory, CW_DEVICE, CW_DEVICE_STAGES * length, sizeof(double));
  double *pinned =
      cw_arena_take(&pipeline->memory, CW_PINNED, 2 * length * CW_PINNED_STAGES, sizeof(double));
  CW_TRY(pipeline->memory.status);
  for (int k = 0; k < CW_DEVICE_STAGES; k++) pipeline->device[k] = device + k * length;
  for (int k = 0; k < CW_PINNED_STAGES; k++) {
    pipeline->inbound[k] = pinned + 2 * length * k;
    pipeline->outbound[k] = pipeline->inbound[k] + length;
  }
  pipeline->length = length;
  return CW_OK;
}

cw_status cw_pipeline_make(cw_pipeline *pipeline, const cw_context *context, int64_t length) {
  *pipeline = (cw_pipeline){.context = context, .memory = {.context = context}};
  const cw_status status = make(pipeline, length);
  if (status != CW_OK) cw_pipeline_free(pipeline);
  return status;
}

void cw_pipeline_free(cw_pipeline *pipeline) {
  cw_context_destroy(pipeline->up);
  cw_context_destroy(pipeline->down);
  cw_arena_free(&pipeline->memory);
  *pipeline = (cw_pipeline){0};
}

/* One run. Each host array has the same place in every stage. */
typedef struct {
  const cw_pipeline *pipeline;
  const cw_systems *systems;
  int64_t size; /* cells per part */
  int64_t parts;
  int64_t places[CW_ARRAYS];
} passage;

typedef enum { PACK, UPLOAD, DOWNLOAD, UNPACK } leg;

static passage plan_passage(const cw_pipeline *pipeline, const cw_systems *systems) {
  passage p = {.pipeline = pipeline, .systems = systems};
  int64_t per_cell = 0;
  for (int a = 0; a < CW_ARRAYS; a++) {
    p.places[a] = per_cell;
    if (cw_is_on_host(&systems->arrays[a])) per_cell += systems->arrays[a].length;
  }
  per_cell = cw_max(per_cell, 1);
  const int64_t wanted = cw_max(systems->cells / FEWEST_PARTS, SHORTEST_PART / per_cell);
  p.size = cw_min(cw_max(wanted, CW_WIDEST_TILE), pipeline->length / per_cell);
  if (pipeline->most_cells) p.size = cw_min(p.size, pipeline->most_cells);
  p.size = p.size >= systems->cells ? systems->cells : p.size / CW_WIDEST_TILE * CW_WIDEST_TILE;
  p.parts = cw_divide_up(systems->cells, p.size);
  for (int a = 0; a < CW_ARRAYS; a++) p.places[a] *= p.size;
  return p;
}

static int64_t cells_in(const passage *p, int64_t part) {
  return cw_min(p->size, p->systems->cells - part * p->size);
}

static cw_systems callers_part(const passage *p, int64_t part) {
  return cw_part_of(p->systems, part * p->size, cells_in(p, part));
}

static cw_status move_array(const passage *p, int array, int64_t part, leg which) {
  const cw_pipeline *pipeline = p->pipeline;
  const cw_view caller = callers_part(p, part).arrays[array];
  const bool ready = caller.space == CW_PINNED && caller.strides.cell == caller.length &&
                     (caller.strides.entry == 1 || caller.length == 1);
  double *const *stages = which <= UPLOAD ? pipeline->inbound : pipeline->outbound;
  const cw_view pinned = ready ? caller
                               : cw_packed(stages[part % CW_PINNED_STAGES] + p->places[array],
                                           caller.length, CW_PINNED);
  double *device = pipeline->device[part % CW_DEVICE_STAGES] + p->places[array];
  const int64_t cells = cells_in(p, part);
  const size_t bytes = cells * caller.length * sizeof(double);
  if (which == UPLOAD) return cw_cuda_runtime->copy(pipeline->up, device, pinned.data, bytes);
  if (which == DOWNLOAD) return cw_cuda_runtime->copy(pipeline->down, pinned.data, device, bytes);
  if (!ready)
    cw_repack(which == PACK ? &pinned : &caller, which == PACK ? &caller : &pinned, cells,
              pipeline->context->threads);
  return CW_OK;
}

static cw_status move(const passage *p, int64_t part, leg which) {
  for (int a = 0; a < CW_ARRAYS && part >= 0 && part < p->parts; a++) {
    const bool travels = which <= UPLOAD ? a != CW_X || p->systems->guess : a == CW_X;
    if (travels && cw_is_on_host(&p->systems->arrays[a])) CW_TRY(move_array(p, a, part, which));
  }
  return CW_OK;
}

static cw_systems device_part(const passage *p, int64_t part) {
  cw_systems systems = callers_part(p, part);
  double *stage = p->pipeline->device[part % CW_DEVICE_STAGES];
  for (int a = 0; a < CW_ARRAYS; a++) {
    cw_view *view = &systems.arrays[a];
    if (cw_is_on_host(view)) *view = cw_packed(stage + p->places[a], view->length, CW_DEVICE);
  }
  return systems;
}

/* Waits for all three streams, even after an error, so that none is left using the arrays. */
static cw_status settle(const cw_pipeline *pipeline, cw_status status) {
  const cw_context *const contexts[] = {pipeline->context, pipeline->down, pipeline->up};
  for (int k = 0; k < 3; k++) {
    const cw_status waited = cw_context_synchronize(contexts[k]);
    if (status == CW_OK) status = waited;
  }
  return status;
}

cw_status cw_pipeline_run(const cw_pipeline *pipeline, const cw_systems *systems,
                          cw_status (*step)(struct cw_engine *, const cw_systems *, int64_t),
                          struct cw_engine *engine) {
  const passage p = plan_passage(pipeline, systems);
  cw_status status = cw_context_synchronize(pipeline->context);
  for (int64_t part = -2; part < p.parts + 2 && status == CW_OK; part++) {
    status = move(&p, part + 1, UPLOAD);
    if (status == CW_OK) status = move(&p, part - 1, DOWNLOAD);
    if (status == CW_OK && part >= 0 && part < p.parts) {
      const cw_systems on_device = device_part(&p, part);
      status = step(engine, &on_device, part * p.size);
    }
    if (status == CW_OK) status = move(&p, part + 2, PACK);
    if (status == CW_OK) status = move(&p, part - 2, UNPACK);
    status = settle(pipeline, status);
  }
  return status;
}
