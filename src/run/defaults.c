#include "run/defaults.h"

#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "run/crew.h"

enum {
  DEFAULT_MAX_STEPS = 100000,
  /* Concentrations in a GPU's group: enough that its kernels outlast their launches. */
  GPU_GROUP_NUMBERS = 250000,
  /* Each stream has a thread that waits for it. */
  FEWEST_STREAMS = 2,
  MOST_STREAMS = 16
};

static const double DEFAULT_RTOL = 1e-4;
static const double TRACE_MOLECULES = 1e4; /* per cm3 */
static const double TRACE_SHARE = 1e-8;    /* of a cell's largest concentration */

static double largest_concentration(const cw_grid *grid, int64_t cell) {
  const cw_mechanism_info *info = &grid->info;
  double largest = 0;
  for (int32_t i = 0; i < info->species; i++) {
    const double value = grid->y[cell * info->species + i];
    if (value > largest) largest = value;
  }
  if (largest > 0) return largest;
  for (int32_t i = 0; i < info->conditions; i++)
    if (info->condition[i].kind == CW_CONDITION_FIXED_SPECIES)
      largest = fmax(largest, grid->conditions[cell * info->conditions + i]);
  return largest;
}

/* The concentration down to which the relative tolerance holds. The share of the largest matters
 * for mechanisms whose numbers are not in their format's unit, such as Robertson's. */
static double trace_concentration(const cw_grid *grid) {
  double scale = INFINITY;
  for (int64_t cell = 0; cell < grid->cells; cell++) {
    const double largest = largest_concentration(grid, cell);
    if (largest > 0 && largest < scale) scale = largest;
  }
  return fmin(TRACE_MOLECULES / cw_mechanism_unit_size(grid->mechanism, 288.15, 101325),
              TRACE_SHARE * (isfinite(scale) ? fmax(scale, 1e-100) : 1));
}

void cw_choose_tolerances(const cw_grid *grid, cw_run_options *options) {
  if (options->rtol == 0) options->rtol = DEFAULT_RTOL;
  if (options->atol == 0) options->atol = options->rtol * trace_concentration(grid);
  if (options->max_steps == 0) options->max_steps = DEFAULT_MAX_STEPS;
}

/* Equal groups, as many as keep every stream busy to the end, that fit the device together. */
static cw_status size_gpu_groups(const cw_problem *problem, const cw_context *context,
                                 int64_t cells, cw_run_options *options) {
  cw_device_info card;
  int64_t bytes_per_cell = 0;
  CW_TRY(cw_device_describe(options->device, &card));
  CW_TRY(cw_batch_bytes_per_cell(problem, context, &bytes_per_cell));
  const int64_t room = card.free_bytes / 10 * 8 / options->tenants / bytes_per_cell;
  if (room == 0)
    return CW_FAIL(CW_ERROR_MEMORY, "the GPU has only %" PRId64 " bytes free", card.free_bytes);
  const int64_t wanted =
      options->group ? options->group : cw_divide_up(GPU_GROUP_NUMBERS, problem->info.species);
  const int64_t streams =
      cw_min(options->streams ? options->streams
                              : cw_max(FEWEST_STREAMS, cw_min(options->threads, MOST_STREAMS)),
             cw_min(cw_divide_up(cells, wanted), room));
  int64_t groups = cw_divide_up(cells, cw_min(wanted, room / streams));
  if (!options->group) groups = cw_round_up(groups, streams);
  options->group = cw_divide_up(cells, groups);
  options->streams = (int32_t)streams;
  return CW_OK;
}

/* Each step must outlast the GPU's launches, and the run its start. The first hour or output
 * takes about ten times the steps of a later one. */
static bool repays_gpu(const cw_problem *problem, int64_t cells, const cw_run_options *options) {
  const double entries_per_thread = (double)cells * problem->info.entries / options->threads;
  const double legs = (options->end - options->start) / fmin(options->every, 3600);
  return entries_per_thread > 1e5 && entries_per_thread * (10 + legs) > 2e7;
}

cw_status cw_choose_groups(const cw_problem *problem, int64_t cells, cw_run_options *options) {
  const bool klu = problem->solver == CW_RUN_KLU;
  CW_REQUIRE(!klu || options->backend != CW_BACKEND_CUDA, "KLU runs only on the CPU back end");
  const bool small = !repays_gpu(problem, cells, options);
  const cw_context_options wanted = {
      .backend =
          options->backend == CW_BACKEND_AUTO && (klu || small) ? CW_BACKEND_CPU : options->backend,
      .device = options->device};
  cw_context *context = NULL;
  CW_TRY(cw_context_create(&wanted, &context));
  options->backend = cw_context_backend(context);
  cells = cw_max(cells, 1);
  cw_status status = CW_OK;
  if (options->backend == CW_BACKEND_CUDA) {
    status = size_gpu_groups(problem, context, cells, options);
  } else {
    options->group =
        klu ? 1 : cw_min(options->group ? options->group : cw_small_group(problem), cells);
    options->streams = 0;
  }
  cw_context_destroy(context);
  return status;
}
