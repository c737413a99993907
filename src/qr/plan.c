#include "qr/plan.h"

#include <inttypes.h>
#include <unistd.h>

#include "core/error.h"

enum {
  MOST_VECTORS = 32,
  CPU_STAGE_BYTES = 256 << 20, /* without a budget; larger stages only touch more memory */
  TILES_PER_WORKER = 4
};

static bool on_gpu(const cw_context *context) {
  return context->backend == CW_BACKEND_CUDA;
}

static int64_t host_memory(void) {
  return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static int64_t place_count(const cw_qr_tree *tree) {
  return tree->fronts[tree->front_count].columns;
}

/* The bytes that each vector of a solve takes. */
static int64_t vector_bytes(const cw_qr_tree *tree) {
  return ((int64_t)tree->rows + tree->columns + (tree->shares.items ? place_count(tree) : 0)) *
         sizeof(double);
}

/* Points the system at the tables of the solves. Without an arena it only adds up their bytes. */
static int64_t place_system(cw_qr_plan *plan, cw_arena *device) {
  const cw_qr_tree *tree = &plan->problem->tree;
  const int64_t shared = tree->shares.items != NULL;
  const struct {
    const int32_t **field;
    const int32_t *array;
    int64_t count;
  } tables[] = {
      {&plan->system.by_level, tree->levels.items, tree->front_count},
      {&plan->system.columns, tree->front_columns, place_count(tree)},
      {&plan->system.pivot_rows, plan->schedule.pivot_rows, tree->columns},
      {&plan->system.origins, plan->schedule.origins,
       plan->schedule.extents[tree->front_count].origins},
      {&plan->system.share_starts, tree->shares.starts, shared * (tree->columns + 1)},
      {&plan->system.shares, tree->shares.items, shared * (place_count(tree) - tree->columns)}};
  int64_t bytes = tree->front_count * sizeof(cw_qr_front);
  plan->system.fronts =
      device ? cw_arena_copy(device, CW_DEVICE, tree->fronts, bytes, 1) : tree->fronts;
  for (size_t k = 0; k < sizeof tables / sizeof *tables; k++) {
    const int64_t size = tables[k].count * sizeof(int32_t);
    *tables[k].field =
        device ? cw_arena_copy(device, CW_DEVICE, tables[k].array, size, 1) : tables[k].array;
    bytes += size;
  }
  return bytes;
}

/* A step takes a GPU about 50 microseconds however little is in it, so a long thin chain of fronts
 * is done sooner by one core. */
static bool suits_gpu(const cw_qr_schedule *schedule) {
  const double flops_per_step_of_one_core = 3e5;
  return schedule->flops > flops_per_step_of_one_core * (schedule->steps + 10);
}

/* Chooses where to factor and to solve, and the budget for one stage. */
static cw_status choose_homes(cw_qr_plan *plan, bool strict) {
  const cw_qr_problem *problem = plan->problem;
  const cw_context *context = problem->context;
  int64_t whole = 0;
  cw_qr_stages_measure(&problem->tree, &plan->schedule, &plan->least_bytes, &whole);
  plan->factoring = plan->solving = &problem->cpu;
  plan->budget = problem->budget ? problem->budget : cw_max(CPU_STAGE_BYTES, plan->least_bytes);
  if (on_gpu(context) && (!context->automatic || suits_gpu(&plan->schedule))) {
    cw_device_info card;
    CW_TRY(cw_device_describe(context->device, &card));
    const int64_t usable = card.free_bytes - card.free_bytes / 32; /* CUDA needs some too */
    plan->budget = problem->budget ? cw_min(problem->budget, usable) : usable;
    plan->factoring = context;
    if (whole + place_system(plan, NULL) + vector_bytes(&problem->tree) <= plan->budget)
      plan->solving = context;
  }
  if (plan->least_bytes <= plan->budget) return CW_OK;
  if (strict)
    return CW_FAIL(CW_ERROR_MEMORY,
                   "the largest front and its children need %" PRId64
                   " bytes, but the memory budget is %" PRId64,
                   plan->least_bytes, plan->budget);
  plan->factoring = &problem->cpu;
  plan->budget = plan->least_bytes;
  return CW_OK;
}

static cw_status take_memory(cw_qr_plan *plan) {
  const int64_t *bytes = plan->stages.bytes;
  const bool resident = on_gpu(plan->solving);
  const bool wanted[CW_QR_PARTS] = {[CW_QR_WORK] = !on_gpu(plan->factoring),
                                    [CW_QR_LIVE] = true,
                                    [CW_QR_BLOCKS] = !resident,
                                    [CW_QR_R] = !resident,
                                    [CW_QR_STASHED] = true};
  int64_t total = 0;
  for (int part = 0; part < CW_QR_PARTS; part++) total += wanted[part] ? bytes[part] : 0;
  if (total > host_memory())
    return CW_FAIL(CW_ERROR_MEMORY,
                   "the factorisation needs %" PRId64
                   " bytes of host memory, but there are %" PRId64,
                   total, host_memory());
  for (int part = 0; part < CW_QR_PARTS; part++)
    if (wanted[part]) plan->homes[part] = cw_arena_take(&plan->arena, CW_HOST, bytes[part], 1);
  plan->homes[CW_QR_MOVES] = (char *)plan->stages.moves;
  plan->homes[CW_QR_BUNDLES] = (char *)plan->schedule.bundles;
  plan->homes[CW_QR_TILES] = (char *)plan->stages.tiles;
  plan->homes[CW_QR_MAPS] = (char *)plan->problem->tree.maps;
  plan->homes[CW_QR_SLOTS] = (char *)plan->schedule.slots;
  plan->homes[CW_QR_VALUES] = (char *)plan->problem->values;
  plan->homes[CW_QR_FETCHED] = plan->homes[CW_QR_STASHED];
  if (on_gpu(plan->factoring))
    plan->window = cw_arena_take(&plan->arena, CW_DEVICE, plan->stages.largest_bytes, 1);
  place_system(plan, resident ? &plan->arena : NULL);
  CW_TRY(plan->arena.status);
  plan->system.r = cw_qr_plan_part(plan, plan->solving, plan->stages.stages, CW_QR_R);
  if (resident) CW_TRY(cw_qr_plan_ferry(plan, plan->stages.stages, CW_QR_MOVES, CW_QR_SLOTS));
  return cw_qr_plan_reserve(plan, 1);
}

cw_status cw_qr_plan_build(const cw_qr_problem *problem, const uint8_t *dead, bool strict,
                           cw_qr_plan *plan) {
  const cw_context *context = problem->context;
  *plan = (cw_qr_plan){.problem = problem, .arena.context = context};
  CW_TRY(cw_qr_schedule_build(&plan->arena, &problem->tree, dead,
                              host_memory() + context->card.total_bytes, &plan->schedule));
  CW_TRY(choose_homes(plan, strict));
  const int32_t workers =
      on_gpu(plan->factoring) ? context->card.multiprocessors : context->threads;
  CW_TRY(cw_qr_stages_build(&plan->arena, &problem->tree, &plan->schedule, plan->budget,
                            TILES_PER_WORKER * workers, &plan->stages));
  return take_memory(plan);
}

void cw_qr_plan_free(cw_qr_plan *plan) {
  cw_arena_free(&plan->arena);
  *plan = (cw_qr_plan){0};
}

int64_t cw_qr_plan_bytes(const cw_qr_plan *plan) {
  return on_gpu(plan->problem->context) ? plan->arena.bytes[CW_DEVICE] : plan->stages.largest_bytes;
}

static void release_vectors(cw_qr_plan *plan) {
  double *vectors[] = {plan->by_row, plan->by_column, plan->system.by_row, plan->system.by_column,
                       plan->system.by_place};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
    cw_arena_release(&plan->arena, vectors[k]);
  plan->capacity = 0;
}

cw_status cw_qr_plan_reserve(cw_qr_plan *plan, int32_t wanted) {
  const cw_qr_tree *tree = &plan->problem->tree;
  cw_qr_system *system = &plan->system;
  const bool resident = on_gpu(plan->solving);
  int64_t count = cw_min(wanted, MOST_VECTORS);
  if (resident)
    count = cw_min(count, plan->capacity + (plan->budget - plan->arena.bytes[CW_DEVICE]) /
                                               cw_max(1, vector_bytes(tree)));
  system->count = (int32_t)count;
  if (count <= plan->capacity) return CW_OK;
  release_vectors(plan);
  cw_arena *arena = &plan->arena;
  const cw_space space = cw_context_space(plan->solving);
  const size_t size = count * sizeof(double);
  plan->by_row = system->by_row = cw_arena_take(arena, space, tree->rows, size);
  plan->by_column = system->by_column = cw_arena_take(arena, space, tree->columns, size);
  system->by_place = cw_arena_take(arena, space, tree->shares.items ? place_count(tree) : 0, size);
  if (resident) {
    plan->by_row = cw_arena_take(arena, CW_PINNED, tree->rows, size);
    plan->by_column = cw_arena_take(arena, CW_PINNED, tree->columns, size);
  }
  const cw_status status = arena->status;
  arena->status = CW_OK; /* the factors are still good, so a later call may try again */
  if (status == CW_OK) plan->capacity = (int32_t)count;
  return status;
}

void *cw_qr_plan_part(const cw_qr_plan *plan, const cw_context *context, const cw_qr_stage *stage,
                      cw_qr_part part) {
  if (!on_gpu(context))
    return plan->homes[part] ? plan->homes[part] + stage->spans[part].offset : NULL;
  return plan->window + stage->spans[part].in_window;
}

cw_status cw_qr_plan_ferry(const cw_qr_plan *plan, const cw_qr_stage *stage, cw_qr_part first,
                           cw_qr_part last) {
  for (cw_qr_part part = first; plan->window && part <= last; part++) {
    void *host = cw_qr_plan_part(plan, &plan->problem->cpu, stage, part);
    void *device = cw_qr_plan_part(plan, plan->factoring, stage, part);
    CW_TRY(cw_copy(plan->factoring, part < CW_QR_WORK ? device : host,
                   part < CW_QR_WORK ? host : device, stage->spans[part].bytes));
  }
  return CW_OK;
}
