#include "batch/pipeline.h"

#include "batch/backend.h"
#include "batch/packing.h"
#include "core/error.h"
#include "core/runtime.h"

enum {
  SHORTEST_STAGE = 1 << 19,
  LONGEST_STAGE = 1 << 22,
  STAGES_PER_BATCH = 48, /* so that the stages add little to the factors' memory */
  FEWEST_PARTS = 12,     /* so that filling and draining the pipeline cost little */
  SHORTEST_PART = 1 << 18,
};

int64_t cw_stage_length(const cw_pattern *pattern, int64_t cells, int64_t room) {
  const int64_t per_cell = pattern->given + 1 + 3 * (int64_t)pattern->species;
  int64_t length =
      cw_max(cells * per_cell / STAGES_PER_BATCH, cw_min(cells * per_cell, SHORTEST_STAGE));
  length = cw_min(length, cw_min(LONGEST_STAGE, room / cw_pipeline_bytes(4)));
  return cw_max(length, per_cell * cw_min(cells, CW_WIDEST_TILE));
}

int64_t cw_pipeline_bytes(int64_t length) {
  return CW_STAGES * length * (int64_t)sizeof(double);
}

static cw_status open_stream(const cw_context *model, cw_context *context) {
  *context = *model;
  context->stream = NULL;
  return cw_cuda_runtime->create_stream(context, &context->stream);
}

static cw_status make(cw_pipeline *pipeline, int64_t length) {
  CW_TRY(open_stream(pipeline->context, &pipeline->up));
  CW_TRY(open_stream(pipeline->context, &pipeline->down));
  double *device = cw_arena_take(&pipeline->memory, CW_DEVICE, CW_STAGES * length, sizeof(double));
  double *pinned = cw_arena_take(&pipeline->memory, CW_PINNED, CW_STAGES * length, sizeof(double));
  CW_TRY(pipeline->memory.status);
  for (int k = 0; k < CW_STAGES; k++) {
    cw_stage_room *stage = &pipeline->stages[k];
    stage->device = device + k * length;
    stage->pinned = pinned + k * length;
    for (int m = 0; m < CW_MILESTONES; m++)
      CW_TRY(cw_cuda_runtime->create_event(pipeline->context, &stage->events[m]));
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
  for (int k = 0; k < CW_STAGES; k++)
    for (int m = 0; m < CW_MILESTONES && pipeline->stages[k].events[m]; m++)
      cw_cuda_runtime->destroy_event(pipeline->context, pipeline->stages[k].events[m]);
  if (pipeline->up.stream) cw_cuda_runtime->destroy_stream(&pipeline->up);
  if (pipeline->down.stream) cw_cuda_runtime->destroy_stream(&pipeline->down);
  cw_arena_free(&pipeline->memory);
  *pipeline = (cw_pipeline){0};
}

/* One run. Part k has stage k % CW_STAGES, once the part before it there has come back. */
typedef struct {
  const cw_pipeline *pipeline;
  const cw_systems *systems;
  cw_status (*step)(struct cw_engine *, const cw_systems *, int64_t);
  struct cw_engine *engine;
  int64_t size; /* cells per part */
  int64_t parts;
  int64_t places[CW_ARRAYS]; /* in a stage */
  bool repacks;              /* some array passes through the pinned stages */
} passage;

typedef enum { PACK, UPLOAD, DOWNLOAD, UNPACK } leg;

static bool needs_repacking(const cw_view *view) {
  return cw_is_on_host(view) && !(view->space == CW_PINNED && cw_is_packed(view));
}

static void plan_passage(passage *p) {
  const cw_systems *systems = p->systems;
  int64_t per_cell = 0;
  for (int a = 0; a < CW_ARRAYS; a++) {
    p->places[a] = per_cell;
    if (cw_is_on_host(&systems->arrays[a])) per_cell += systems->arrays[a].length;
    p->repacks |= needs_repacking(&systems->arrays[a]);
  }
  per_cell = cw_max(per_cell, 1);
  const int64_t wanted = cw_max(systems->cells / FEWEST_PARTS, SHORTEST_PART / per_cell);
  p->size = cw_min(cw_max(wanted, CW_WIDEST_TILE), p->pipeline->length / per_cell);
  if (p->pipeline->most_cells) p->size = cw_min(p->size, p->pipeline->most_cells);
  p->size = p->size >= systems->cells ? systems->cells : p->size / CW_WIDEST_TILE * CW_WIDEST_TILE;
  p->parts = cw_divide_up(systems->cells, p->size);
  for (int a = 0; a < CW_ARRAYS; a++) p->places[a] *= p->size;
}

static const cw_stage_room *stage_of(const passage *p, int64_t part) {
  return &p->pipeline->stages[part % CW_STAGES];
}

static cw_systems callers_part(const passage *p, int64_t part) {
  return cw_part_of(p->systems, part * p->size,
                    cw_min(p->size, p->systems->cells - part * p->size));
}

static cw_view staged(const passage *p, int64_t part, int array, cw_space space) {
  const cw_stage_room *stage = stage_of(p, part);
  double *block = space == CW_DEVICE ? stage->device : stage->pinned;
  return cw_packed_like(&p->systems->arrays[array], block + p->places[array], p->size, space);
}

static cw_status move(const passage *p, int64_t part, leg which, const cw_context *context) {
  const cw_systems systems = callers_part(p, part);
  for (int a = 0; a < CW_ARRAYS; a++) {
    const cw_view *caller = &systems.arrays[a];
    const bool travels = which <= UPLOAD ? a != CW_X || systems.guess : a == CW_X;
    if (!travels || !cw_is_on_host(caller)) continue;
    const bool repacked = needs_repacking(caller);
    const cw_view pinned = repacked ? staged(p, part, a, CW_PINNED) : *caller;
    const cw_view device = staged(p, part, a, CW_DEVICE);
    if (which == PACK && repacked) cw_repack(&pinned, caller, systems.cells, context->threads);
    if (which == UPLOAD) CW_TRY(cw_queue_copy(context, &device, &pinned, systems.cells));
    if (which == DOWNLOAD) CW_TRY(cw_queue_copy(context, &pinned, &device, systems.cells));
    if (which == UNPACK && repacked) cw_repack(caller, &pinned, systems.cells, context->threads);
  }
  return CW_OK;
}

static cw_status compute(const passage *p, int64_t part) {
  cw_systems systems = callers_part(p, part);
  for (int a = 0; a < CW_ARRAYS; a++)
    if (cw_is_on_host(&systems.arrays[a])) systems.arrays[a] = staged(p, part, a, CW_DEVICE);
  return p->step(p->engine, &systems, part * p->size);
}

/* Makes later work on one stream wait for the work that is now on another. */
static cw_status hand_over(const cw_context *from, void *event, const cw_context *to) {
  if (from == to) return CW_OK;
  CW_TRY(cw_cuda_runtime->record_event(from, event));
  return cw_cuda_runtime->follow_event(to, event);
}

/* Queues a part's whole journey. A lone part has nothing to overlap with, and takes one stream. */
static cw_status send(const passage *p, int64_t part) {
  const cw_context *work = p->pipeline->context;
  const cw_context *up = p->parts > 1 ? &p->pipeline->up : work;
  const cw_context *down = p->parts > 1 ? &p->pipeline->down : work;
  void *const *events = stage_of(p, part)->events;
  CW_TRY(move(p, part, PACK, work));
  if (part >= CW_STAGES) CW_TRY(cw_cuda_runtime->follow_event(up, events[CW_DOWNLOADED]));
  CW_TRY(move(p, part, UPLOAD, up));
  CW_TRY(hand_over(up, events[CW_UPLOADED], work));
  CW_TRY(compute(p, part));
  CW_TRY(hand_over(work, events[CW_COMPUTED], down));
  CW_TRY(move(p, part, DOWNLOAD, down));
  return cw_cuda_runtime->record_event(down, events[CW_DOWNLOADED]);
}

/* Parts come back in order, so with nothing to unpack only the last is waited for. */
static cw_status receive(const passage *p, int64_t part) {
  const cw_context *work = p->pipeline->context;
  if (!p->repacks && part + 1 < p->parts) return CW_OK;
  CW_TRY(cw_cuda_runtime->await_event(work, stage_of(p, part)->events[CW_DOWNLOADED]));
  return move(p, part, UNPACK, work);
}

static cw_status pass(const passage *p) {
  CW_TRY(cw_context_synchronize(p->pipeline->context));
  const int lag = CW_STAGES - 1;
  for (int64_t part = 0; part < p->parts + lag; part++) {
    if (part < p->parts) CW_TRY(send(p, part));
    if (part >= lag) CW_TRY(receive(p, part - lag));
  }
  return CW_OK;
}

cw_status cw_pipeline_run(const cw_pipeline *pipeline, const cw_systems *systems,
                          cw_status (*step)(struct cw_engine *, const cw_systems *, int64_t),
                          struct cw_engine *engine) {
  passage p = {.pipeline = pipeline, .systems = systems, .step = step, .engine = engine};
  plan_passage(&p);
  const cw_status status = pass(&p);
  if (status == CW_OK) return CW_OK;
  /* No stream may be left using the caller's arrays. */
  const cw_context *const contexts[] = {&pipeline->up, pipeline->context, &pipeline->down};
  for (int k = 0; k < 3; k++) (void)cw_context_synchronize(contexts[k]);
  return status;
}
