/* cellwise qr: least squares, minimum-norm solutions and rank. */
#include <inttypes.h>
#include <math.h>

#include "cellwise/qr.h"
#include "cli/placement.h"

static struct {
  int solution;
  double tolerance;
  int64_t budget;
  int64_t repeats;
  const char *r_path;
  const char *permutation_path;
} settings;

static const cli_option options[] = {
    {"solution", "auto|basic|minimum-norm",
     "which x, if many fit equally well; auto is minimum-norm for a wide A",
     .choice = &settings.solution},
    {"tol", "T", "the rank tolerance, relative to the largest column norm",
     .positive = &settings.tolerance},
    {"budget", "BYTES", "the most device memory to hold (what is free)", .count = &settings.budget},
    {"save-r", "FILE", "write R, as .mtx", .text = &settings.r_path},
    {"save-permutation", "FILE", "write the column order, counting from 0, as .npy or .mtx",
     .text = &settings.permutation_path},
    {"repeat", "R", "report the median times of R runs", .count = &settings.repeats},
    {0}};

typedef struct {
  cw_sparse *matrix;
  cw_sparse *r;
  cw_qr *qr;
  cw_spmv *product;
  cw_csr a; /* for its sizes */
  cw_array b;
  cw_array x;
  double analysis_seconds;
} job;

static cw_status read_operands(cli_call *call, job *task) {
  const char *path = call->operands[1];
  CW_TRY(cw_read_sparse(call->context, call->operands[0], &task->matrix));
  cw_sparse_describe(task->matrix, &task->a);
  cw_array *b = &task->b;
  CW_TRY(cw_read_array(call->context, path, b));
  if (b->rows == 1 && b->columns == task->a.rows) *b = (cw_array){1, b->columns, 1, b->values};
  CW_REQUIRE(b->rows == task->a.rows && b->columns <= INT32_MAX,
             "%s is %" PRId64 " by %" PRId64 ", but it needs the matrix's %d rows", path, b->rows,
             b->columns, task->a.rows);
  task->x = (cw_array){b->dimensions, task->a.columns, b->columns,
                       CW_NEW(&call->arena, double, task->a.columns * b->columns)};
  return call->arena.status;
}

static cw_status analyze(job *task) {
  const cw_qr_options chosen = {settings.solution, settings.tolerance, settings.budget};
  const double start = cli_seconds();
  const cw_status status = cw_qr_analyze(task->matrix, &chosen, &task->qr);
  task->analysis_seconds = cli_seconds() - start;
  return status;
}

/* Only an analysis tells the work, and it belongs to one back end. So it is tried on the CPU if it
 * would be quick to repeat. */
static cw_status place_and_analyze(cli_call *call, job *task) {
  enum { FEW_ENTRIES = 500000 };
  const double flop_seconds = 2.5e-10;
  double work = INFINITY;
  if (call->context_options.backend == CW_BACKEND_AUTO && task->a.entries <= FEW_ENTRIES) {
    CW_TRY(analyze(task));
    cw_qr_info info;
    cw_qr_describe(task->qr, &info);
    work = flop_seconds * info.flops;
  }
  if (cli_wants_gpu(call, settings.repeats, work)) {
    cw_qr_destroy(task->qr);
    task->qr = NULL;
    CW_TRY(cli_move(call, &task->matrix, 1));
  }
  return task->qr ? CW_OK : analyze(task);
}

static cw_status factor(void *data) {
  return cw_qr_factor(((job *)data)->qr, NULL);
}

static cw_status solve(void *data) {
  const job *task = data;
  return cw_qr_solve(task->qr, (int32_t)task->b.columns, task->b.values, task->x.values);
}

/* Times a step that refuses values that are not finite, and names their file if it does. */
static cw_status time_step(cli_call *call, cw_status (*step)(void *), job *task, const char *path,
                           double *seconds) {
  const cw_status status = cli_time(call, settings.repeats, step, task, seconds);
  return status == CW_ERROR_ARGUMENT ? CW_FAIL(status, "%s: %s", path, cw_last_error()) : status;
}

/* The residuals are those of the matrix itself, not of its factors. */
static cw_status report_norms(cli_call *call, job *task) {
  const int64_t count = task->b.columns;
  double *x = CW_NEW(&call->arena, double, task->a.columns);
  double *y = CW_NEW(&call->arena, double, task->a.rows);
  CW_TRY(call->arena.status);
  CW_TRY(cw_spmv_create(task->matrix, false, &task->product));
  long double residual = 0;
  long double solution = 0;
  for (int64_t k = 0; k < count; k++) {
    for (int64_t j = 0; j < task->a.columns; j++) x[j] = task->x.values[j * count + k];
    for (int64_t i = 0; i < task->a.rows; i++) y[i] = task->b.values[i * count + k];
    CW_TRY(cw_spmv_apply(task->product, 1, x, task->a.columns, -1, y, task->a.rows));
    for (int64_t j = 0; j < task->a.columns; j++) solution += (long double)x[j] * x[j];
    for (int64_t i = 0; i < task->a.rows; i++) residual += (long double)y[i] * y[i];
  }
  cli_report_real(call, "residual_norm", (double)sqrtl(residual));
  cli_report_real(call, "solution_norm", (double)sqrtl(solution));
  return CW_OK;
}

static cw_status save_permutation(cli_call *call, const job *task, int32_t count) {
  int32_t *columns = CW_NEW(&call->arena, int32_t, count);
  double *numbers = CW_NEW(&call->arena, double, count);
  CW_TRY(call->arena.status);
  CW_TRY(cw_qr_permutation(task->qr, columns));
  for (int32_t j = 0; j < count; j++) numbers[j] = columns[j];
  return cw_write_vector(call->context, settings.permutation_path, count, numbers);
}

static cw_status compute(cli_call *call, job *task) {
  CW_TRY(cli_open_cpu(call));
  CW_TRY(read_operands(call, task));
  CW_TRY(place_and_analyze(call, task));
  double factor_seconds = 0;
  double solve_seconds = 0;
  CW_TRY(time_step(call, factor, task, call->operands[0], &factor_seconds));
  CW_TRY(time_step(call, solve, task, call->operands[1], &solve_seconds));

  cw_qr_info info;
  cw_qr_describe(task->qr, &info);
  cli_report_text(call, "backend", cw_backend_name(info.backend));
  cli_report_integer(call, "rows", task->a.rows);
  cli_report_integer(call, "columns", task->a.columns);
  cli_report_text(call, "factored", info.transposed ? "A'" : "A");
  cli_report_integer(call, "rank", info.rank);
  CW_TRY(report_norms(call, task));
  cli_report_integer(call, "fronts", info.fronts);
  cli_report_integer(call, "stages", info.stages);
  cli_report_integer(call, "peak_bytes", info.peak_bytes);
  cli_report_real(call, "analysis_seconds", task->analysis_seconds);
  cli_report_real(call, "factor_seconds", factor_seconds);
  cli_report_real(call, "solve_seconds", solve_seconds);

  if (call->output) CW_TRY(cw_write_array(call->context, call->output, &task->x));
  if (settings.permutation_path) CW_TRY(save_permutation(call, task, info.columns));
  if (!settings.r_path) return CW_OK;
  CW_TRY(cw_qr_r(task->qr, &task->r));
  return cw_write_sparse(settings.r_path, task->r);
}

static cw_status run_qr(cli_call *call) {
  job task = {0};
  const cw_status status = compute(call, &task);
  cw_spmv_destroy(task.product);
  cw_qr_destroy(task.qr);
  cw_sparse_destroy(task.r);
  cw_sparse_destroy(task.matrix);
  cw_array_free(&task.b);
  return status;
}

const cli_command cli_qr_command = {
    .name = "qr",
    .operands = "A.mtx b",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Solve a least-squares problem by sparse QR",
    .details =
        "Minimises |A x - b| for each column of b. It reports the rank of A, and the 2-norms of\n"
        "all the residuals and solutions together; --output writes x.",
    .extensions = ".npy|.mtx",
    .options = options,
    .run = run_qr,
};
