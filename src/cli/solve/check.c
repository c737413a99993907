/* --check: the answers against the scaled and refined KLU, and the times against plain KLU. */
#include <inttypes.h>
#include <math.h>

#include "cli/solve/job.h"
#include "core/numeric.h"
#include "reference/reference.h"

/* KLU keeps factors for each cell, so it is timed on no more values than these. */
enum { TIMED_VALUES = 1 << 25 };

typedef struct {
  cw_klu *klu;
  double *values;
  double *b;
  double *x;
} baseline;

static cw_status refactor(void *data) {
  baseline *plain = data;
  return cw_klu_setup(plain->klu, plain->values);
}

static cw_status solve(void *data) {
  baseline *plain = data;
  return cw_klu_solve(plain->klu, plain->b, plain->x);
}

static cw_status time_klu(const solve_job *job, const cw_plan_info *pattern) {
  cli_call *call = job->call;
  const int64_t size = pattern->entries + 4 * (int64_t)pattern->species + 64;
  const int64_t cells = cw_min(job->cells, cw_divide_up(TIMED_VALUES, size));
  baseline plain = {0};
  plain.values = CW_NEW(&call->arena, double, cells * pattern->entries);
  plain.b = CW_NEW(&call->arena, double, cells * pattern->species);
  plain.x = CW_NEW(&call->arena, double, cells * pattern->species);
  CW_TRY(call->arena.status);
  CW_TRY(solve_repeat_cells(job, job->batch.values, pattern->entries, 0, cells, plain.values));
  CW_TRY(solve_repeat_cells(job, job->batch.rhs, pattern->species, 0, cells, plain.b));
  CW_TRY(cw_klu_create(pattern, cells, cw_context_threads(call->context), &plain.klu));
  const int64_t repeats = cw_max(job->settings.repeats, 1); /* the untimed run picks the pivots */
  double seconds[2] = {0};
  cw_status status = cli_time(call, repeats, refactor, &plain, &seconds[0]);
  if (status == CW_OK) status = cli_time(call, repeats, solve, &plain, &seconds[1]);
  cw_klu_destroy(plain.klu);
  cli_report_real(call, "klu_setup_ns_per_cell", 1e9 * seconds[0] / cells);
  cli_report_real(call, "klu_solve_ns_per_cell", 1e9 * seconds[1] / cells);
  return status;
}

/* Each cell's difference from `expected`, and the worst. A failed cell has no answer to compare. */
static double compare(const solve_job *job, const double *expected, double *differences) {
  const int64_t species = job->batch.species;
  const double *weights = job->batch.weights;
  double worst = 0;
#pragma omp parallel for num_threads(cw_context_threads(job->host)) reduction(max : worst)
  for (int64_t cell = 0; cell < job->cells; cell++) {
    const int64_t place = cell % job->batch.cells * species;
    differences[cell] =
        job->statuses[cell] >= CW_CELL_NOT_FINITE
            ? 0
            : cw_weighted_difference(species, job->x + cell * species, expected + place,
                                     weights ? weights + place : NULL);
    worst = fmax(worst, differences[cell]);
  }
  return worst;
}

static void report_verdict(const solve_job *job, const double *differences) {
  const double limit = job->method == CW_METHOD_LU ? 1e-9 : 1e-6;
  json_t *cells = json_array();
  int64_t count = 0;
  for (int64_t cell = 0; cell < job->cells; cell++) {
    if (differences[cell] <= limit) continue;
    cli_append(&cells, json_integer(cell));
    count++;
  }
  const char *agreement = job->call->failed ? "agrees on the solved cells" : "agrees";
  cli_report_text(job->call, "check", count ? "disagrees" : agreement);
  cli_report(job->call, "disagreeing_cells", cells);
  if (count == 0) return;
  job->call->failed = true;
  cli_warn("KLU differs by more than %g in %" PRId64 " of %" PRId64 " cells%s", limit, count,
           job->cells, job->method == CW_METHOD_LU ? "" : "; a smaller --tol may help");
}

cw_status solve_check(solve_job *job) {
  cli_call *call = job->call;
  const cw_batch_folder *batch = &job->batch;
  const cw_plan_info pattern = {.species = batch->species,
                                .entries = batch->entries,
                                .rows = batch->rows,
                                .columns = batch->columns};
  const int64_t distinct = cw_min(job->cells, batch->cells);
  double *expected = CW_NEW(&call->arena, double, distinct * batch->species);
  double *differences = CW_NEW(&call->arena, double, job->cells);
  CW_TRY(call->arena.status);
  CW_TRY(cw_reference_solve(&pattern, distinct, batch->values, batch->rhs,
                            cw_context_threads(job->host), expected));
  CW_TRY(time_klu(job, &pattern));
  if (batch->solution)
    cli_report_real(call, "solution_worst_difference", compare(job, batch->solution, differences));
  cli_report_real(call, "klu_worst_difference", compare(job, expected, differences));
  report_verdict(job, differences);
  return CW_OK;
}
