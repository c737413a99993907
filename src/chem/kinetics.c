/* The kinetics of a batch: checks each call, and reruns only the programs whose inputs have moved.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "chem/backend.h"
#include "core/context.h"
#include "core/error.h"

/* Conditions in host memory reach the device through buffers of at most this many values. */
enum { STAGED_VALUES = 1 << 22 };

struct cw_kinetics {
  const cw_kinetics_backend *backend;
  cw_kinetics_engine engine;
  cw_arena tables, batch;
  int64_t capacity;
  cw_kinetics_job job;
  double time; /* for which the slots of CW_PROGRAM_TIME hold, or NaN */
  int64_t staged_cells;
  double *staged[2]; /* on the host and on the device */
};

cw_status cw_kinetics_create(const cw_context *context, const cw_mechanism *mechanism,
                             cw_kinetics **kinetics) {
  CW_REQUIRE(kinetics, "cw_kinetics_create: kinetics is NULL");
  *kinetics = NULL;
  CW_REQUIRE(context && mechanism, "cw_kinetics_create: the context or the mechanism is NULL");
  cw_kinetics *made = malloc(sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for kinetics");
  *made = (cw_kinetics){.backend = CW_PICK(context->backend, &cw_cpu_kinetics, &cw_cuda_kinetics),
                        .engine = {.context = context, .mechanism = mechanism},
                        .tables.context = context,
                        .batch.context = context,
                        .job = {.cells = -1, .slot_count = mechanism->slots}};
  const cw_status status =
      made->backend->prepare ? made->backend->prepare(&made->engine, &made->tables) : CW_OK;
  if (status == CW_OK)
    *kinetics = made;
  else
    cw_kinetics_destroy(made);
  return status;
}

void cw_kinetics_destroy(cw_kinetics *kinetics) {
  if (!kinetics) return;
  cw_arena_free(&kinetics->batch);
  cw_arena_free(&kinetics->tables);
  free(kinetics);
}

int64_t cw_kinetics_bytes_per_cell(const cw_mechanism *mechanism) {
  return mechanism->slots * (int64_t)sizeof(double);
}

static bool on_device(const cw_kinetics *kinetics) {
  return kinetics->engine.context->backend == CW_BACKEND_CUDA;
}

static cw_status reserve(cw_kinetics *kinetics, int64_t cells) {
  if (cells <= kinetics->capacity) return CW_OK;
  if (cells > INT32_MAX)
    return CW_FAIL(CW_ERROR_LIMIT, "a batch may have %d cells, not %" PRId64, INT32_MAX, cells);
  cw_kinetics_engine *engine = &kinetics->engine;
  cw_arena *arena = &kinetics->batch;
  cw_arena_free(arena);
  kinetics->capacity = 0;
  const cw_space space = cw_context_space(engine->context);
  const int64_t padded = cw_round_up(cells, CW_KINETICS_PADDING);
  const int64_t slots = padded * engine->mechanism->slots;
  kinetics->job.slots = cw_arena_take(arena, space, slots, sizeof(double));
  engine->workspace = cw_arena_take(
      arena, space, kinetics->backend->layout(engine, cells).workspace, sizeof(double));
  if (on_device(kinetics)) {
    const int32_t conditions = engine->mechanism->info.conditions;
    const int64_t most = cw_round_up(STAGED_VALUES / conditions + 1, CW_KINETICS_PADDING);
    kinetics->staged_cells = cw_min(padded, most);
    for (int32_t i = 0; i < 2; i++)
      kinetics->staged[i] = cw_arena_take(arena, i ? CW_DEVICE : CW_HOST,
                                          kinetics->staged_cells * conditions, sizeof(double));
  }
  CW_TRY(arena->status);
  /* A GPU tile loads the slots that it then works out itself. */
  if (on_device(kinetics))
    CW_TRY(cw_zero(engine->context, kinetics->job.slots, slots * sizeof(double)));
  kinetics->capacity = cells;
  return CW_OK;
}

/* Spells out the packed layout. An output's elements may not share a place. */
static cw_status resolve(cw_strides *strides, int64_t cells, int64_t entries, bool output) {
  if (strides->cell == 0 && strides->entry == 0) *strides = (cw_strides){entries, 1};
  const int64_t cell = strides->cell;
  const int64_t entry = strides->entry;
  CW_REQUIRE(cell >= 0 && entry >= 0, "strides may not be negative");
  const bool by_cell = (entries == 1 || entry > 0) && (cells <= 1 || cell > (entries - 1) * entry);
  CW_REQUIRE(!output || by_cell || (cell > 0 && entry > (cells - 1) * cell),
             "with strides of %" PRId64 " and %" PRId64 ", the outputs of %" PRId64
             " cells of %" PRId64 " values overlap",
             cell, entry, cells, entries);
  return CW_OK;
}

static cw_status run(const cw_kinetics *kinetics, cw_program_kind kind,
                     const cw_kinetics_job *job) {
  if (kinetics->engine.mechanism->programs[kind].length == 0 || job->cells == 0) return CW_OK;
  return kinetics->backend->run(&kinetics->engine, kind, job);
}

static cw_status run_staged(const cw_kinetics *kinetics, const cw_kinetics_job *whole) {
  const int32_t count = kinetics->engine.mechanism->info.conditions;
  const cw_state from = whole->state;
  cw_kinetics_job part = *whole;
  part.state = (cw_state){.y = kinetics->staged[1], .strides = {count, 1}};
  for (int64_t first = 0; first < whole->cells; first += kinetics->staged_cells) {
    part.cells = cw_min(kinetics->staged_cells, whole->cells - first);
    part.slots = whole->slots + first * whole->slot_count;
    for (int64_t c = 0; c < part.cells; c++)
      for (int32_t k = 0; k < count; k++)
        kinetics->staged[0][c * count + k] =
            from.y[(first + c) * from.strides.cell + k * from.strides.entry];
    CW_TRY(cw_copy(kinetics->engine.context, kinetics->staged[1], kinetics->staged[0],
                   part.cells * count * sizeof(double)));
    CW_TRY(run(kinetics, CW_PROGRAM_CONDITIONS, &part));
  }
  return CW_OK;
}

cw_status cw_kinetics_set_conditions(cw_kinetics *kinetics, int64_t cells, const double *conditions,
                                     cw_strides strides) {
  CW_REQUIRE(kinetics, "cw_kinetics_set_conditions: kinetics is NULL");
  CW_REQUIRE(cells >= 0, "the number of cells may not be %" PRId64, cells);
  CW_REQUIRE(conditions || cells == 0, "cw_kinetics_set_conditions: conditions is NULL");
  const cw_kinetics_engine *engine = &kinetics->engine;
  CW_TRY(resolve(&strides, cells, engine->mechanism->info.conditions, false));
  kinetics->job.cells = -1;
  CW_TRY(reserve(kinetics, cells));
  cw_kinetics_job job = kinetics->job;
  job.cells = cells;
  job.group = kinetics->backend->layout(engine, cells).group;
  job.state = (cw_state){.y = conditions, .strides = strides};
  const bool staged = on_device(kinetics) && cw_locate(engine->context, conditions) != CW_DEVICE;
  CW_TRY(staged ? run_staged(kinetics, &job) : run(kinetics, CW_PROGRAM_CONDITIONS, &job));
  kinetics->job = job;
  kinetics->time = NAN;
  return CW_OK;
}

/* Puts a call's arrays into the job. */
static cw_status begin(cw_kinetics *kinetics, const cw_state *state, double *output,
                       cw_strides strides, int32_t outputs) {
  cw_kinetics_job *job = &kinetics->job;
  const cw_context *context = kinetics->engine.context;
  CW_REQUIRE(job->cells >= 0, "cw_kinetics_set_conditions must succeed first");
  if (job->cells == 0) return CW_OK;
  CW_REQUIRE(state && state->y && output, "the state, its y or the output is NULL");
  CW_REQUIRE(state->y != output, "the output may not overlap the state");
  CW_REQUIRE(
      !on_device(kinetics) ||
          (cw_locate(context, state->y) != CW_HOST && cw_locate(context, output) != CW_HOST &&
           (!state->paces || cw_locate(context, state->paces) != CW_HOST)),
      "kinetics on a GPU need device or pinned arrays; for host arrays use a CPU context");
  if (state->paces != job->state.paces) kinetics->time = NAN;
  job->state = *state;
  job->output = output;
  job->output_strides = strides;
  CW_TRY(resolve(&job->state.strides, job->cells, kinetics->engine.mechanism->info.species, false));
  return resolve(&job->output_strides, job->cells, outputs, true);
}

/* Brings the slots up to date with the job's state, but for the programs that are `skipped`. */
static cw_status refresh(cw_kinetics *kinetics, const bool *skipped) {
  const cw_kinetics_job *job = &kinetics->job;
  if (!skipped[CW_PROGRAM_TIME] && job->state.time != kinetics->time) {
    kinetics->time = NAN;
    CW_TRY(run(kinetics, CW_PROGRAM_TIME, job));
    kinetics->time = job->state.time;
  }
  return skipped[CW_PROGRAM_SPECIES] ? CW_OK : run(kinetics, CW_PROGRAM_SPECIES, job);
}

static cw_status evaluate(cw_kinetics *kinetics, cw_target target, const cw_state *state,
                          double *output, cw_strides strides) {
  CW_REQUIRE(kinetics, "the kinetics are NULL");
  const cw_kinetics_engine *engine = &kinetics->engine;
  CW_TRY(begin(kinetics, state, output, strides, engine->mechanism->polynomials[target].outputs));
  CW_TRY(refresh(kinetics, engine->within_schedule));
  return kinetics->job.cells ? kinetics->backend->evaluate(engine, target, &kinetics->job) : CW_OK;
}

cw_status cw_kinetics_rhs(cw_kinetics *kinetics, const cw_state *state, double *f,
                          cw_strides strides) {
  return evaluate(kinetics, CW_RHS, state, f, strides);
}

cw_status cw_kinetics_jacobian(cw_kinetics *kinetics, const cw_state *state, double *jacobian,
                               cw_strides strides) {
  return evaluate(kinetics, CW_JACOBIAN, state, jacobian, strides);
}

cw_status cw_kinetics_rate_constants(cw_kinetics *kinetics, const cw_state *state, double *k,
                                     cw_strides strides) {
  CW_REQUIRE(kinetics, "the kinetics are NULL");
  CW_TRY(begin(kinetics, state, k, strides, kinetics->engine.mechanism->info.reactions));
  CW_TRY(refresh(kinetics, (const bool[CW_PROGRAMS]){false}));
  return run(kinetics, CW_PROGRAM_CONSTANTS, &kinetics->job);
}
