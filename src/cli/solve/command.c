/* cellwise solve: its options, the order of its stages, and its report. */
#include <inttypes.h>

#include "cli/solve/job.h"
#include "core/numeric.h"
#include "io/input.h"

enum { SHOWN_SPECIES = 20, PAGE_VALUES = 512, MAX_CELLS = 1000000000 };

static solve_settings settings = {.tolerance = 1e-10};
static int method;
static int preconditioner;
static int64_t max_iterations;

static const cli_option options[] = {
    {"method", "auto|lu|bicgstab|cg", "how to solve (auto)", .choice = &method},
    {"tol", "T", "relative tolerance of bicgstab and cg (1e-10)", .positive = &settings.tolerance},
    {"max-iterations", "N", "their limit in each cell (twice the species, at least 1000)",
     .count = &max_iterations},
    {"preconditioner", "jacobi|none", "theirs too (jacobi)", .choice = &preconditioner},
    {"cells", "N", "repeat the cells, or cut them, to N", .count = &settings.cells},
    {"repeat", "R", "report the median of R runs on resident data", .count = &settings.repeats},
    {"check", NULL, "compare the answers and the times with KLU's", .flag = &settings.check},
    {"save-failed", "DIR", "write the failed cells as a batch folder",
     .text = &settings.save_failed},
    {0}};

void solve_record(solve_job *job, int64_t first, int64_t count, const cw_cell_report *reports) {
  for (int64_t k = 0; k < count; k++) {
    job->statuses[first + k] = reports[k].status;
    job->iterations += reports[k].iterations;
    job->most_iterations = cw_max(job->most_iterations, reports[k].iterations);
  }
}

/* The cells whose status lies from `low` to `high`. */
static json_t *list_cells(const solve_job *job, cw_cell_status low, cw_cell_status high) {
  json_t *cells = json_array();
  for (int64_t cell = 0; cell < job->cells; cell++)
    if (job->statuses[cell] >= low && job->statuses[cell] <= high)
      cli_append(&cells, json_integer(cell));
  return cells;
}

static void report_statuses(const solve_job *job) {
  cli_call *call = job->call;
  int64_t counts[CW_CELL_STAGNATED + 1] = {0};
  for (int64_t cell = 0; cell < job->cells; cell++) counts[job->statuses[cell]]++;
  if (job->method == CW_METHOD_LU) {
    cli_report_integer(call, "rescued", counts[CW_CELL_RESCUED]);
  } else {
    cli_report_real(call, "mean_iterations", (double)job->iterations / job->cells);
    cli_report_integer(call, "most_iterations", job->most_iterations);
  }
  cli_report(call, "failed_cells", list_cells(job, CW_CELL_NOT_FINITE, CW_CELL_STAGNATED));
  json_t *failures = json_array();
  for (cw_cell_status status = CW_CELL_NOT_FINITE; status <= CW_CELL_STAGNATED; status++) {
    if (counts[status] == 0) continue;
    call->failed = true;
    cli_append(&failures, json_pack("{ss so}", "reason", cw_cell_status_name(status), "cells",
                                    list_cells(job, status, status)));
    cli_warn("%" PRId64 " of %" PRId64 " cells failed: %s%s", counts[status], job->cells,
             cw_cell_status_name(status),
             job->plan && status > CW_CELL_SINGULAR ? "; try --method lu" : "");
  }
  if (call->failed || call->json)
    cli_report(call, "failures", failures);
  else
    json_decref(failures);
}

static void report(const solve_job *job) {
  cli_call *call = job->call;
  cli_report_text(call, "backend", cw_backend_name(job->backend));
  cli_report_text(call, "method", cw_method_name(job->method));
  if (job->backend == CW_BACKEND_CPU)
    cli_report_integer(call, "threads", cw_context_threads(call->context));
  cli_report_integer(call, "cells", job->cells);
  cli_report_integer(call, "species", job->batch.species);
  cli_report_integer(call, "entries", job->batch.entries);
  if (job->matrix && call->operand_count == 1) cli_report_text(call, "b", "ones");
  report_statuses(job);
  if (job->cells == 1 && job->batch.species <= SHOWN_SPECIES && !call->failed) {
    json_t *x = json_array();
    for (int32_t i = 0; i < job->batch.species; i++) cli_append(&x, json_real(job->x[i]));
    cli_report(call, "x", x);
  }
  cli_report_real(call, "setup_ns_per_cell", 1e9 * job->setup_seconds / job->cells);
  cli_report_real(call, "solve_ns_per_cell", 1e9 * job->solve_seconds / job->cells);
}

/* A cell that --cells repeats fails every time, and is saved once. */
static cw_status save_failed(const solve_job *job) {
  const cw_batch_folder *batch = &job->batch;
  const int64_t distinct = cw_min(job->cells, batch->cells);
  int64_t *cells = CW_NEW(&job->call->arena, int64_t, distinct);
  CW_TRY(job->call->arena.status);
  int64_t count = 0;
  for (int64_t cell = 0; cell < distinct; cell++)
    if (job->statuses[cell] >= CW_CELL_NOT_FINITE) cells[count++] = cell;
  if (count == 0) return CW_OK;
  return cw_write_cells(job->host, job->plan,
                        &(cw_matrices){.cells = batch->cells, .a = batch->values},
                        &(cw_vectors){.b = batch->rhs, .weights = batch->weights}, count, cells,
                        job->settings.save_failed);
}

static cw_status write_answers(const solve_job *job) {
  const int32_t species = job->batch.species;
  if (job->matrix && job->settings.cells == 0)
    return cw_write_vector(job->host, job->call->output, species, job->x);
  return cw_write_array(job->host, job->call->output, &(cw_array){2, job->cells, species, job->x});
}

/* All threads map the pages of x at once. Left to the solves, each page would hold up a chunk. */
static cw_status allocate_results(solve_job *job) {
  cli_call *call = job->call;
  const bool kept = call->output || job->settings.check || job->cells == 1;
  const int64_t length = kept ? job->cells * job->batch.species : 0;
  job->statuses = cw_arena_take(&call->arena, CW_HOST, job->cells, 1);
  if (kept) job->x = cw_arena_take(&call->arena, CW_HOST, length, sizeof *job->x);
  CW_TRY(call->arena.status);
#pragma omp parallel for num_threads(cw_io_threads(job->host, length))
  for (int64_t k = 0; k < length; k += PAGE_VALUES) job->x[k] = 0;
  return CW_OK;
}

static cw_status run_stages(solve_job *job) {
  cli_call *call = job->call;
  CW_REQUIRE(job->settings.cells <= MAX_CELLS, "--cells is limited to 1e9");
  CW_REQUIRE(job->settings.tolerance < 1, "--tol is relative, so it must be below 1");
  CW_TRY(solve_read(job));
  CW_REQUIRE(!job->settings.save_failed || !job->matrix, "--save-failed needs a batch folder");
  CW_TRY(solve_choose(job));
  CW_TRY(allocate_results(job));
  CW_TRY(job->plan ? solve_batch(job) : solve_large(job));
  report(job);
  if (job->settings.check) CW_TRY(solve_check(job));
  CW_TRY(cli_report_status(call));
  if (job->settings.save_failed) CW_TRY(save_failed(job));
  return call->output ? write_answers(job) : CW_OK;
}

static cw_status run_solve(cli_call *call) {
  solve_job job = {.call = call, .settings = settings};
  job.settings.options = (cw_solver_options){.method = method,
                                             .preconditioner = preconditioner,
                                             .max_iterations = cw_min(max_iterations, INT32_MAX)};
  const cw_status status = run_stages(&job);
  cw_plan_destroy(job.plan);
  cw_array_free(&job.b);
  cw_sparse_destroy(job.matrix);
  cw_batch_folder_free(&job.batch);
  cw_context_destroy(job.host);
  return status;
}

const cli_command cli_solve_command = {
    .name = "solve",
    .operands = "BATCH_DIR | A.mtx [b]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Solve A x = b in each cell of a batch, or for one matrix",
    .details =
        "A batch folder holds pattern.mtx, values.npy [cells, entries] and rhs.npy [cells, "
        "species],\n"
        "and may hold weights.npy. b is a .npy or .mtx vector, and is ones if left out. A cell "
        "that\n"
        "cannot be solved is listed with its reason, and its x is NaN.",
    .extensions = ".npy|.mtx",
    .options = options,
    .run = run_solve,
};
