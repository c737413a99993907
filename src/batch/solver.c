/* The solver's public calls: they check their arguments and pass them to an engine. */
#include "batch/solver.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "batch/choice.h"
#include "core/error.h"
#include "core/strides.h"
#include "plan/plan.h"

static const double default_tolerance = 1e-10;
enum { DEFAULT_ITERATIONS = 1000 };

static cw_status complete_options(const cw_plan *plan, cw_solver_options *options) {
  CW_REQUIRE((unsigned)options->method <= CW_METHOD_CG, "unknown method %d", options->method);
  CW_REQUIRE((unsigned)options->preconditioner <= CW_PRECONDITIONER_NONE,
             "unknown preconditioner %d", options->preconditioner);
  CW_REQUIRE(options->max_iterations >= 0, "max_iterations must not be negative");
  CW_REQUIRE(options->device_bytes >= 0, "device_bytes must not be negative");
  if (options->method == CW_METHOD_AUTO) options->method = cw_choose_method(plan);
  if (options->max_iterations == 0)
    options->max_iterations = (int32_t)cw_max(DEFAULT_ITERATIONS, 2 * plan->pattern.species);
  if (options->method == CW_METHOD_LU && plan->factor_entries > CW_MAX_FACTOR_ENTRIES)
    return CW_FAIL(CW_ERROR_LIMIT,
                   "L and U would have %d entries per cell, over the limit of %d; use BiCGStab",
                   plan->factor_entries, CW_MAX_FACTOR_ENTRIES);
  return CW_OK;
}

cw_status cw_solver_create(const cw_context *context, const cw_plan *plan,
                           const cw_solver_options *options, cw_solver **solver) {
  CW_REQUIRE(solver, "the pointer that is to receive the solver is NULL");
  *solver = NULL;
  CW_REQUIRE(context && plan, "a solver needs a context and a plan");
  cw_solver_options chosen = options ? *options : (cw_solver_options){0};
  CW_TRY(complete_options(plan, &chosen));
  *solver = malloc(sizeof **solver);
  if (!*solver) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a solver");
  **solver = (cw_solver){.context = context, .plan = cw_plan_retain(plan), .options = chosen};
  return CW_OK;
}

void cw_solver_destroy(cw_solver *solver) {
  if (!solver) return;
  cw_engine_stop(&solver->engines[0]);
  cw_engine_stop(&solver->engines[1]);
  cw_plan_destroy(solver->plan);
  free(solver);
}

static cw_status find_engine(cw_solver *solver, cw_backend backend, cw_engine **found) {
  cw_engine *engine = *found = &solver->engines[backend == CW_BACKEND_CUDA];
  if (engine->plan) return CW_OK;
  const cw_status status =
      cw_engine_start(engine, solver->context, backend, solver->plan, &solver->options);
  if (status != CW_OK) cw_engine_stop(engine);
  return status;
}

static cw_status check_cells(int64_t cells) {
  CW_REQUIRE(cells >= 0, "a batch cannot have %" PRId64 " cells", cells);
  if (cells <= CW_MAX_CELLS) return CW_OK;
  return CW_FAIL(CW_ERROR_LIMIT, "a batch of %" PRId64 " cells is over the limit of %d", cells,
                 CW_MAX_CELLS);
}

/* Fills in the packed layout, and checks that no two elements share a place. */
static cw_status complete_strides(int64_t cells, int32_t length, cw_strides *strides) {
  *strides = cw_full_strides(*strides, length);
  const int64_t cell = strides->cell;
  const int64_t entry = strides->entry;
  const bool by_cells =
      (entry > 0 || length <= 1) && (cells <= 1 || length == 0 || cell / length >= entry);
  const bool by_entries = cell > 0 && (length <= 1 || entry / cw_max(cells, 1) >= cell);
  CW_REQUIRE(cell >= 0 && entry >= 0 && (cell > 0 || cells <= 1 || length == 0) &&
                 (by_cells || by_entries),
             "strides of %" PRId64 " between cells and %" PRId64 " between entries make %" PRId64
             " cells of %d entries overlap",
             cell, entry, cells, length);
  CW_REQUIRE((double)cell * (double)cells + (double)entry * length < 0x1p56,
             "strides of %" PRId64 " and %" PRId64 " reach past any memory", cell, entry);
  return CW_OK;
}

static cw_view view_of(const cw_solver *solver, const double *data, cw_strides strides,
                       int32_t length) {
  return (cw_view){(double *)data, strides, length, cw_locate(solver->context, data)};
}

static cw_status read_matrices(const cw_solver *solver, const cw_matrices *given,
                               cw_systems *systems) {
  CW_REQUIRE(given, "the matrices are NULL");
  const int32_t entries = solver->plan->pattern.given;
  cw_strides strides = given->strides;
  CW_TRY(check_cells(given->cells));
  CW_TRY(complete_strides(given->cells, entries, &strides));
  CW_REQUIRE(!given->a || !given->jacobian, "give either `a` or `jacobian`, not both");
  CW_REQUIRE(given->a || given->jacobian || given->cells == 0 || entries == 0,
             "give either `a` or `jacobian`; both are NULL");
  CW_REQUIRE(!given->a || (given->gamma == 0 && !given->gammas),
             "gamma goes with `jacobian`, not with `a`");
  *systems = (cw_systems){.cells = given->cells, .gamma = given->gamma, .shifted = !given->a};
  systems->arrays[CW_VALUES] =
      view_of(solver, given->a ? given->a : given->jacobian, strides, entries);
  systems->arrays[CW_GAMMAS] = view_of(solver, given->gammas, (cw_strides){1, 1}, 1);
  return CW_OK;
}

cw_status cw_solver_setup(cw_solver *solver, const cw_matrices *matrices) {
  CW_REQUIRE(solver, "the solver is NULL");
  solver->engine = NULL;
  cw_systems systems;
  CW_TRY(read_matrices(solver, matrices, &systems));
  const cw_backend backend =
      cw_choose_backend(solver->context, solver->plan, solver->options.method, &systems);
  cw_engine *engine = NULL;
  CW_TRY(find_engine(solver, backend, &engine));
  if (backend != solver->context->backend && systems.arrays[CW_VALUES].space == CW_PINNED)
    CW_TRY(cw_context_synchronize(solver->context));
  CW_TRY(cw_engine_setup(engine, &systems));
  solver->engine = engine;
  return CW_OK;
}

static cw_status read_vectors(const cw_solver *solver, const cw_vectors *given,
                              cw_systems *systems) {
  CW_REQUIRE(given, "the vectors are NULL");
  const int32_t n = solver->plan->pattern.species;
  cw_strides strides = given->strides;
  CW_TRY(complete_strides(systems->cells, n, &strides));
  CW_REQUIRE((given->b && given->x) || systems->cells == 0, "%s is NULL", given->b ? "x" : "b");
  CW_REQUIRE(given->tolerance >= 0 && given->tolerance < 1,
             "the tolerance must be at least 0 and under 1, not %g", given->tolerance);
  CW_REQUIRE(given->absolute_tolerance >= 0 && isfinite(given->absolute_tolerance),
             "the absolute tolerance must be finite and at least 0, not %g",
             given->absolute_tolerance);
  systems->arrays[CW_B] = view_of(solver, given->b, strides, n);
  systems->arrays[CW_X] = view_of(solver, given->x, strides, n);
  if (solver->options.method == CW_METHOD_LU) return CW_OK;
  systems->arrays[CW_WEIGHTS] = view_of(solver, given->weights, strides, n);
  const bool stated = given->tolerance > 0 || given->absolute_tolerance > 0;
  systems->tolerance = stated ? given->tolerance : default_tolerance;
  systems->absolute_tolerance = given->absolute_tolerance;
  systems->guess = given->guess;
  return CW_OK;
}

static int64_t span_of(const cw_view *view, int64_t cells) {
  return cw_at(view, cells - 1, view->length - 1) - view->data + 1;
}

/* `auto` chose the CPU for host matrices, though there is a GPU that may hold the vectors. */
static cw_status solve_beside_gpu(const cw_solver *solver, cw_systems *systems, cw_arena *copies) {
  const cw_view x = systems->arrays[CW_X];
  for (int a = CW_B; a < CW_ARRAYS && systems->cells > 0; a++) {
    cw_view *view = &systems->arrays[a];
    if (view->space == CW_PINNED) CW_TRY(cw_context_synchronize(solver->context));
    if (view->space == CW_DEVICE)
      view->data =
          cw_arena_copy(copies, CW_HOST, view->data, span_of(view, systems->cells), sizeof(double));
  }
  CW_TRY(copies->status);
  CW_TRY(cw_engine_solve(solver->engine, systems));
  if (systems->arrays[CW_X].data == x.data) return CW_OK;
  return cw_copy(solver->context, x.data, systems->arrays[CW_X].data,
                 span_of(&x, systems->cells) * sizeof(double));
}

cw_status cw_solver_solve(cw_solver *solver, const cw_vectors *vectors) {
  CW_REQUIRE(solver, "the solver is NULL");
  CW_REQUIRE(solver->engine, "a solve needs a successful set-up before it");
  cw_systems systems = solver->engine->systems;
  CW_TRY(read_vectors(solver, vectors, &systems));
  if (solver->engine->context.backend == solver->context->backend)
    return cw_engine_solve(solver->engine, &systems);
  cw_arena copies = {.context = solver->context};
  const cw_status status = solve_beside_gpu(solver, &systems, &copies);
  cw_arena_free(&copies);
  return status;
}

cw_status cw_solver_memory(cw_solver *solver, int64_t cells, int64_t *bytes) {
  CW_REQUIRE(solver && bytes, "the solver, or the pointer that is to receive the bytes, is NULL");
  CW_TRY(check_cells(cells));
  cw_engine *engine = NULL;
  CW_TRY(find_engine(solver, solver->context->backend, &engine));
  *bytes = cw_engine_bytes_for(engine, cells);
  return CW_OK;
}

void cw_solver_describe(const cw_solver *solver, cw_solver_info *info) {
  const cw_engine *engine = solver->engine;
  *info = (cw_solver_info){.method = solver->options.method};
  if (!engine) return;
  info->backend = engine->context.backend;
  info->cells = engine->systems.cells;
  info->bytes = cw_engine_bytes(engine);
}

const char *cw_method_name(cw_method method) {
  static const char *const names[] = {"auto", "lu", "bicgstab", "cg"};
  return (unsigned)method <= CW_METHOD_CG ? names[method] : "unknown";
}
