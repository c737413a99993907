/* cellwise spmv: y = alpha op(A) x + beta y. */
#include <math.h>

#include "cli/placement.h"
#include "sparse/matrix.h"

static struct {
  bool transpose;
  double alpha, beta;
  const char *addend;
  int64_t repeats;
} settings = {.alpha = 1, .beta = NAN};

static const cli_option options[] = {
    {"transpose", NULL, "multiply by A'", .flag = &settings.transpose},
    {"alpha", "A", "the factor of the product (1)", .real = &settings.alpha},
    {"add", "Y", "add beta times this vector", .text = &settings.addend},
    {"beta", "B", "the factor of that vector (1)", .real = &settings.beta},
    {"repeat", "R", "report the median time of R products", .count = &settings.repeats},
    {0}};

typedef struct {
  cw_sparse *matrix;
  cw_spmv *plan;
  cw_array x, addend;
  int64_t rows, columns; /* of op(A) */
  double *resident_x, *resident_y;
} job;

static cw_status read_operands(const cli_call *call, job *product) {
  CW_REQUIRE(settings.addend || isnan(settings.beta), "--beta needs a vector from --add");
  if (isnan(settings.beta)) settings.beta = settings.addend != NULL;
  CW_TRY(cw_read_sparse(call->context, call->operands[0], &product->matrix));
  const cw_csr a = product->matrix->csr;
  product->rows = settings.transpose ? a.columns : a.rows;
  product->columns = settings.transpose ? a.rows : a.columns;
  CW_TRY(cw_read_vector(call->context, call->operands[1], product->columns, &product->x));
  if (!settings.addend) return CW_OK;
  return cw_read_vector(call->context, settings.addend, product->rows, &product->addend);
}

/* One product takes less time than copying the matrix to a GPU. */
static cw_status place(cli_call *call, job *product) {
  const double entry_seconds = settings.repeats > 0 ? 1.5e-9 : 0;
  if (!cli_wants_gpu(call, settings.repeats, entry_seconds * product->matrix->csr.entries))
    return CW_OK;
  return cli_move(call, &product->matrix, 1);
}

static cw_status multiply(void *data) {
  const job *product = data;
  return cw_spmv_apply(product->plan, settings.alpha, product->resident_x, product->columns,
                       settings.beta, product->resident_y, product->rows);
}

static cw_status compute(cli_call *call, job *product) {
  CW_TRY(cli_open_cpu(call));
  CW_TRY(read_operands(call, product));
  CW_TRY(place(call, product));
  CW_TRY(cw_spmv_create(product->matrix, settings.transpose, &product->plan));
  const cw_space space = cw_context_space(call->context);
  double *y = CW_NEW(&call->arena, double, product->rows);
  product->resident_x =
      cw_arena_copy(&call->arena, space, product->x.values, product->columns, sizeof *y);
  product->resident_y = cw_arena_copy(
      &call->arena, space, settings.addend ? product->addend.values : y, product->rows, sizeof *y);
  CW_TRY(call->arena.status);

  /* Only the first product is the result: repeats go on adding to y. */
  double seconds = 0;
  CW_TRY(cli_time(call, 0, multiply, product, &seconds));
  CW_TRY(cw_copy(call->context, y, product->resident_y, product->rows * sizeof *y));
  if (settings.repeats > 0) CW_TRY(cli_time(call, settings.repeats, multiply, product, &seconds));

  long double squares = 0;
  for (int64_t i = 0; i < product->rows; i++) squares += (long double)y[i] * y[i];
  cli_report_text(call, "backend", cw_backend_name(cw_context_backend(call->context)));
  cli_report_integer(call, "rows", product->rows);
  cli_report_real(call, "norm", (double)sqrtl(squares));
  cli_report_real(call, "seconds", seconds);
  return call->output ? cw_write_vector(call->context, call->output, product->rows, y) : CW_OK;
}

static cw_status run_spmv(cli_call *call) {
  job product = {0};
  const cw_status status = compute(call, &product);
  cw_spmv_destroy(product.plan);
  cw_sparse_destroy(product.matrix);
  cw_array_free(&product.x);
  cw_array_free(&product.addend);
  return status;
}

const cli_command cli_spmv_command = {
    .name = "spmv",
    .operands = "A.mtx x",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Multiply a sparse matrix by a vector",
    .details = "Computes y = alpha A x + beta Y. It reports the 2-norm of y; --output writes y.",
    .extensions = ".npy|.mtx",
    .options = options,
    .run = run_spmv,
};
