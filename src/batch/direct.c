/* The LU method: its tables, its storage, and the pool for rescued cells. */
#include "batch/berth.h"
#include "batch/engine.h"
#include "core/error.h"
#include "plan/plan.h"

enum {
  SPARE_SHARE = 64,            /* a GPU keeps this part of the factors' size ready for rescues */
  LARGEST_SPARE = 256 << 20,   /* if one rescue needs more, each set-up waits to see if it must */
  LARGEST_HOST_POOL = 1 << 30, /* unless the factors are larger, or one rescue needs more */
};

static void keep_pattern(cw_engine *engine, cw_lu_job *job) {
  cw_pattern *pattern = &job->pattern;
  *pattern = engine->plan->pattern;
  job->order = engine->plan->order;
  CW_KEEP_TABLE(engine, pattern->rows, pattern->entries);
  CW_KEEP_TABLE(engine, pattern->columns, pattern->entries);
  CW_KEEP_TABLE(engine, pattern->by_row, pattern->entries);
  CW_KEEP_TABLE(engine, pattern->row_starts, pattern->species + 1);
  CW_KEEP_TABLE(engine, job->order, pattern->species);
}

static void keep_structure(cw_engine *engine, cw_structure *lu) {
  const int32_t n = lu->species;
  CW_KEEP_TABLE(engine, lu->below, lu->below_starts[n]);
  CW_KEEP_TABLE(engine, lu->below_starts, n + 1);
  CW_KEEP_TABLE(engine, lu->row_starts, n + 1);
  CW_KEEP_TABLE(engine, lu->pivots, n);
  CW_KEEP_TABLE(engine, lu->columns, lu->entries);
  CW_KEEP_TABLE(engine, lu->slots, lu->entries);
  CW_KEEP_TABLE(engine, lu->bits, n * cw_words_for(n));
  CW_KEEP_TABLE(engine, lu->word_starts, n * cw_words_for(n));
}

static cw_status keep_slots(cw_engine *engine, const cw_structure *lu, cw_arena *scratch) {
  cw_lu_job *job = &engine->lu;
  int32_t *pivot_slots = CW_NEW(scratch, int32_t, lu->species);
  CW_TRY(scratch->status);
  for (int32_t i = 0; i < lu->species; i++)
    pivot_slots[i] = lu->entry_slots[engine->plan->pattern.diagonal[i]];
  job->tail = lu->tail;
  job->given_slots = lu->given_slots;
  job->entry_slots = lu->entry_slots;
  job->pivot_slots = pivot_slots;
  CW_KEEP_TABLE(engine, job->entry_slots, engine->plan->pattern.entries);
  CW_KEEP_TABLE(engine, job->pivot_slots, lu->species);
  return CW_OK;
}

static cw_status keep_dealt(cw_engine *engine, const int32_t *slots, int32_t count,
                            cw_arena *scratch, const char **records) {
  const cw_lu_shape *shape = &engine->lu.shape;
  CW_TRY(cw_deal_slots(slots, count, shape->members, shape->bundles, scratch, records));
  CW_KEEP_TABLE(engine, *records,
                cw_count_records(count, shape->members) * cw_record_bytes(shape->bundles));
  return CW_OK;
}

static cw_status make_tables(cw_engine *engine, cw_arena *scratch) {
  const cw_plan *plan = engine->plan;
  cw_lu_job *job = &engine->lu;
  cw_structure lu;
  CW_TRY(cw_find_structure(plan, scratch, &lu));
  cw_program program = {.slots = lu.slot_count};
  const bool programmed = cw_fits_program(&lu);
  if (programmed) CW_TRY(cw_write_program(&lu, scratch, &program));
  job->slots = program.slots;
  job->constants = lu.constants;
  job->shape = engine->backend->shape_lu(&engine->context, plan, program.slots);
  CW_TRY(keep_slots(engine, &lu, scratch));

  if (programmed) {
    cw_bundles *bundles = &job->bundles;
    const cw_bundle_shape shape = job->shape.bundles;
    CW_TRY(cw_deal_bundles(&program, shape, scratch, bundles));
    const int64_t count = (int64_t)bundles->count * shape.workers;
    CW_KEEP_TABLE(engine, bundles->bundles, count);
    CW_KEEP_TABLE(engine, bundles->instructions, count * shape.size * cw_record_bytes(shape));
  } else {
    job->structure = lu;
    keep_structure(engine, &job->structure);
  }
  CW_TRY(cw_order_stream(plan, &lu, job->shape.solve_width, scratch, &job->stream));
  CW_KEEP_TABLE(engine, job->stream.updates, job->stream.length);
  CW_TRY(keep_dealt(engine, lu.entry_slots, plan->pattern.given, scratch, &job->loads));
  CW_TRY(keep_dealt(engine, job->stream.slots, job->stream.length, scratch, &job->stores));
  CW_KEEP_TABLE(engine, job->stream.pivots, lu.species);
  keep_pattern(engine, job);
  return CW_OK;
}

static cw_status prepare(cw_engine *engine) {
  cw_arena scratch = {0};
  const cw_status status = make_tables(engine, &scratch);
  cw_arena_free(&scratch);
  return status;
}

static int64_t rescue_bytes(const cw_lu_job *job, int64_t berths) {
  return berths * cw_berth_bytes(&job->pattern) +
         cw_min(berths, job->shape.rescue_teams) * cw_bench_bytes(&job->pattern);
}

static int64_t factor_bytes(const cw_lu_job *job, int64_t cells) {
  return cw_round_up(cells, job->shape.tile) * job->stream.length * (int64_t)sizeof(double);
}

static void carve_pool(cw_lu_job *job, int64_t berths, cw_carver *carver) {
  cw_rescue_pool *pool = &job->rescue;
  pool->berths = (int32_t)berths;
  pool->teams = (int32_t)cw_min(berths, job->shape.rescue_teams);
  pool->berth_memory = cw_carve(carver, berths, cw_berth_bytes(&job->pattern));
  pool->bench_memory = cw_carve(carver, pool->teams, cw_bench_bytes(&job->pattern));
}

/* A GPU's set-up does not wait to learn how many cells it flags, so it starts with a few berths. */
static int64_t spare_berths(const cw_engine *engine, int64_t cells) {
  const int64_t one = rescue_bytes(&engine->lu, 1);
  if (engine->context.backend != CW_BACKEND_CUDA || one > LARGEST_SPARE) return 0;
  const int64_t share = factor_bytes(&engine->lu, cells) / SPARE_SHARE / one;
  return cw_max(1, cw_min(share, engine->context.card.multiprocessors));
}

static void carve(cw_engine *engine, int64_t cells, int64_t resident, cw_carver *carver) {
  cw_lu_job *job = &engine->lu;
  const int64_t teams =
      cw_min(job->shape.crowd.teams, cw_divide_up(resident, engine->backend->tile_for(job, 1)));
  job->factors = cw_carve(carver, factor_bytes(job, resident), 1);
  job->scratch = cw_carve(carver, teams, job->shape.crowd.scratch_bytes);
  job->rescue.count = CW_CARVE(carver, int32_t, 1);
  job->rescue.cells = CW_CARVE(carver, int32_t, resident);
  engine->setup_statuses = CW_CARVE(carver, uint8_t, cells);
  engine->solve_statuses = CW_CARVE(carver, uint8_t, cells);
  carve_pool(job, spare_berths(engine, resident), carver);
}

/* Gives the pool a berth for each cell that was flagged last, as far as memory allows. */
static cw_status grow_pool(cw_engine *engine) {
  cw_lu_job *job = &engine->lu;
  const int64_t flagged = cw_min(*(volatile int32_t *)&engine->signals->flagged, engine->capacity);
  if (flagged <= job->rescue.berths) return CW_OK;
  const cw_space space = cw_context_space(&engine->context);
  int64_t room = cw_max(LARGEST_HOST_POOL, factor_bytes(job, engine->capacity));
  if (space == CW_DEVICE) {
    CW_TRY(cw_engine_room(engine, &room));
    room = (room + engine->rescue.bytes[space]) / 2;
  }
  int64_t berths = cw_min(flagged + flagged / 4, engine->capacity);
  while (berths > 1 && rescue_bytes(job, berths) > room) berths -= cw_divide_up(berths, 8);
  if (berths <= job->rescue.berths) return CW_OK;
  if (berths < flagged && job->rescue.teams >= cw_min(berths, job->shape.rescue_teams) / 2 + 1)
    return CW_OK; /* they would serve only as benches, and there are enough of those */

  cw_arena_free(&engine->rescue);
  job->rescue.berths = job->rescue.teams = 0;
  cw_carver carver = {.block = cw_arena_take(&engine->rescue, space, rescue_bytes(job, berths), 1)};
  CW_TRY(engine->rescue.status);
  carve_pool(job, berths, &carver);
  return CW_OK;
}

static cw_status begin(cw_engine *engine, int64_t cells) {
  cw_lu_job *job = &engine->lu;
  job->solves = 0;
  job->tile = engine->backend->tile_for(job, cells);
  return cw_zero(&engine->context, job->rescue.count, sizeof *job->rescue.count);
}

static const cw_lu_job *aim(cw_engine *engine, const cw_systems *systems, int64_t first) {
  cw_lu_job *job = &engine->lu;
  job->systems = *systems;
  job->first = engine->streamed ? 0 : first;
  job->verdicts = engine->setup_statuses + first - job->first;
  job->outcome = cw_engine_outcome(engine, first);
  return job;
}

static cw_status factor(cw_engine *engine, const cw_systems *systems, int64_t first) {
  return engine->backend->factor(&engine->context, aim(engine, systems, first));
}

static cw_status end(cw_engine *engine) {
  cw_lu_job *job = &engine->lu;
  if (engine->context.backend == CW_BACKEND_CPU || engine->fresh || job->rescue.berths == 0)
    CW_TRY(
        cw_copy(&engine->context, &engine->signals->flagged, job->rescue.count, sizeof(int32_t)));
  engine->fresh = false;
  if (!engine->solved || job->rescue.berths == 0) CW_TRY(grow_pool(engine));
  return engine->backend->rescue(&engine->context, job);
}

static cw_status solve(cw_engine *engine, const cw_systems *systems, int64_t first) {
  engine->lu.solves++;
  return engine->backend->solve(&engine->context, aim(engine, systems, first));
}

const cw_engine_method cw_direct_method = {prepare, carve, begin, factor, end, solve};
