/* cellwise mxm: C<M> = op(A) op(B) over a semiring. */
#include <math.h>
#include <string.h>

#include "cli/placement.h"
#include "sparse/entries.h"
#include "sparse/matrix.h"

static struct {
  const char *mask;
  int semiring, type;
  cw_masked_options product;
  int64_t repeats;
} settings;

static const cli_option options[] = {
    {"mask", "M.mtx", "compute only where M has entries", .text = &settings.mask, .required = true},
    {"semiring", "plus-times|min-plus|max-plus|max-min|or-and|plus-pair",
     "the sum, then the product (plus-times)", .choice = &settings.semiring},
    {"type", "double|float|int64", "the type of A, B and C (double)", .choice = &settings.type},
    {"transpose-a", NULL, "use A'", .flag = &settings.product.transpose_a},
    {"transpose-b", NULL, "use B'", .flag = &settings.product.transpose_b},
    {"valued", NULL, "leave out the mask's stored zeros", .flag = &settings.product.valued_mask},
    {"repeat", "R", "report the median time of R products", .count = &settings.repeats},
    {0}};

enum { A, B, MASK, OPERANDS };

typedef struct {
  cw_sparse *operands[OPERANDS]; /* NULL for one that is A */
  cw_sparse *c;
} job;

static const cw_sparse *operand(const job *product, int which) {
  return product->operands[product->operands[which] ? which : A];
}

/* Files are read as doubles, which hold every whole number below 2^53. */
static bool fits(cw_type type, double value) {
  if (type == CW_INT64) return value == floor(value) && fabs(value) < 0x1p53;
  return !isfinite(value) || isfinite((float)value);
}

static cw_status convert(cli_call *call, const char *path, const cw_sparse *doubles,
                         cw_sparse **converted) {
  cw_csr csr = doubles->csr;
  const double *from = csr.values;
  csr.type = settings.type;
  void *to = from ? cw_arena_take(&call->arena, CW_HOST, csr.entries, sizeof *from) : NULL;
  CW_TRY(call->arena.status);
  for (int32_t k = 0; from && k < csr.entries; k++) {
    CW_REQUIRE(fits(csr.type, from[k]), "%s: --type %s takes %s, not %.17g", path,
               cw_type_name(csr.type),
               csr.type == CW_INT64 ? "whole numbers below 2^53" : "numbers below 3.4e38", from[k]);
    cw_store(csr.type, to, k,
             csr.type == CW_INT64 ? cw_integer((int64_t)from[k]) : cw_real(from[k]));
  }
  csr.values = to;
  return cw_sparse_create_csr(call->context, &csr, converted);
}

static cw_status read_operand(cli_call *call, const char *path, cw_sparse **matrix) {
  if (settings.type == CW_DOUBLE) return cw_read_sparse(call->context, path, matrix);
  cw_sparse *doubles = NULL;
  CW_TRY(cw_read_sparse(call->context, path, &doubles));
  const cw_status status = convert(call, path, doubles, matrix);
  cw_sparse_destroy(doubles);
  return status;
}

static cw_status multiply(void *data) {
  job *product = data;
  cw_sparse_destroy(product->c);
  return cw_masked_product(operand(product, A), operand(product, B), operand(product, MASK),
                           &settings.product, &product->c);
}

static cw_status report_sum(cli_call *call, const cw_sparse *c) {
  cw_scalar sum;
  CW_TRY(cw_sparse_reduce(c, CW_PLUS, &sum));
  float rounded;
  memcpy(&rounded, &sum, sizeof rounded);
  if (settings.type == CW_INT64)
    cli_report_integer(call, "sum", sum.integer);
  else
    cli_report_real(call, "sum", settings.type == CW_FLOAT ? rounded : sum.real);
  return CW_OK;
}

/* B and the mask are read only if they are other files than A. */
static cw_status read_operands(cli_call *call, job *product) {
  const char *a = call->operands[0], *b = call->operands[1];
  CW_TRY(read_operand(call, a, &product->operands[A]));
  if (strcmp(b, a) != 0) CW_TRY(read_operand(call, b, &product->operands[B]));
  if (strcmp(settings.mask, a) != 0 || settings.type == CW_FLOAT)
    CW_TRY(cw_read_sparse(call->context, settings.mask, &product->operands[MASK]));
  return CW_OK;
}

static cw_status compute(cli_call *call, job *product) {
  CW_TRY(cli_open_cpu(call));
  CW_TRY(read_operands(call, product));
  settings.product.semiring = settings.semiring;
  const double work = cli_product_seconds(operand(product, A), operand(product, B),
                                          operand(product, MASK), settings.product);
  if (cli_wants_gpu(call, settings.repeats, work))
    CW_TRY(cli_move(call, product->operands, OPERANDS));
  double seconds = 0;
  CW_TRY(cli_time(call, settings.repeats, multiply, product, &seconds));

  cli_report_text(call, "backend", cw_backend_name(cw_context_backend(call->context)));
  cli_report_text(call, "semiring", cw_semiring_name(settings.product.semiring));
  cli_report_integer(call, "rows", product->c->csr.rows);
  cli_report_integer(call, "columns", product->c->csr.columns);
  cli_report_integer(call, "entries", product->c->csr.entries);
  CW_TRY(report_sum(call, product->c));
  cli_report_real(call, "seconds", seconds);
  return call->output ? cw_write_sparse(call->output, product->c) : CW_OK;
}

static cw_status run_mxm(cli_call *call) {
  job product = {0};
  const cw_status status = compute(call, &product);
  for (int k = 0; k < OPERANDS; k++) cw_sparse_destroy(product.operands[k]);
  cw_sparse_destroy(product.c);
  return status;
}

const cli_command cli_mxm_command = {
    .name = "mxm",
    .operands = "A.mtx B.mtx",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Multiply two sparse matrices where a mask has entries",
    .details =
        "Computes C<M> = A B. An entry whose dot product has no terms is left out. It reports the\n"
        "number and the sum of C's entries; --output writes C.",
    .extensions = ".mtx",
    .options = options,
    .run = run_mxm,
};
