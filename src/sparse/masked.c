/* C<M> = op(A) op(B), brought to the form A B' of dot products between stored rows; the reduction
 * to a scalar; and the triangle count that the two make. */
#include "sparse/masked.h"

#include "core/context.h"
#include "core/error.h"

const char *cw_semiring_name(cw_semiring semiring) {
  static const char *const names[] = {"plus-times", "min-plus", "max-plus",
                                      "max-min",    "or-and",   "plus-pair"};
  return (unsigned)semiring <= CW_PLUS_PAIR ? names[semiring] : "unknown";
}

static const cw_masked_operations *operations(const cw_context *context) {
  return CW_PICK(context->backend, &cw_cpu_masked, &cw_cuda_masked);
}

static cw_status check_operands(const cw_csr *a, const cw_csr *b, const cw_csr *mask,
                                cw_masked_options options) {
  CW_REQUIRE((unsigned)options.semiring <= CW_PLUS_PAIR, "unknown semiring %d", options.semiring);
  CW_REQUIRE(a->type == b->type, "A holds %s values and B %s; they must be of one type",
             cw_type_name(a->type), cw_type_name(b->type));
  const int32_t rows = options.transpose_a ? a->columns : a->rows;
  const int32_t a_inner = options.transpose_a ? a->rows : a->columns;
  const int32_t b_inner = options.transpose_b ? b->columns : b->rows;
  const int32_t columns = options.transpose_b ? b->rows : b->columns;
  const char *a_name = options.transpose_a ? "A'" : "A", *b_name = options.transpose_b ? "B'" : "B";
  CW_REQUIRE(a_inner == b_inner, "%s is %d x %d and %s is %d x %d, so they cannot be multiplied",
             a_name, rows, a_inner, b_name, b_inner, columns);
  CW_REQUIRE(mask->rows == rows && mask->columns == columns,
             "%s %s is %d x %d, but the mask is %d x %d", a_name, b_name, rows, columns, mask->rows,
             mask->columns);
  return CW_OK;
}

static cw_status multiply_rows(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                               cw_masked_options options, cw_sparse **c) {
  cw_product product = {a->csr, b->csr, mask->csr, options.semiring, a->csr.type};
  if (!options.valued_mask) product.mask.values = NULL;
  cw_arena arena = {.context = a->context};
  cw_csr csr;
  cw_status status = operations(a->context)->multiply(&arena, &product, &csr);
  if (status == CW_OK) status = cw_sparse_adopt(&arena, &csr, c);
  cw_arena_free(&arena);
  return status;
}

cw_status cw_masked_product(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                            const cw_masked_options *options, cw_sparse **c) {
  CW_REQUIRE(a && b && mask && c, "cw_masked_product: an argument is NULL");
  *c = NULL;
  CW_REQUIRE(a->context == b->context && a->context == mask->context,
             "A, B and the mask must share one context");
  const cw_masked_options chosen = options ? *options : (cw_masked_options){0};
  CW_TRY(check_operands(&a->csr, &b->csr, &mask->csr, chosen));

  cw_sparse *a_copy = NULL, *b_copy = NULL;
  cw_status status = chosen.transpose_a ? cw_sparse_transpose(a, &a_copy) : CW_OK;
  const cw_sparse *right = b;
  if (status == CW_OK && !chosen.transpose_b) {
    const bool have_it = a_copy && a == b;
    if (!have_it) status = cw_sparse_transpose(b, &b_copy);
    right = have_it ? a_copy : b_copy;
  }
  if (status == CW_OK) status = multiply_rows(a_copy ? a_copy : a, right, mask, chosen, c);
  cw_sparse_destroy(a_copy);
  cw_sparse_destroy(b_copy);
  return status;
}

cw_status cw_sparse_reduce(const cw_sparse *matrix, cw_monoid monoid, void *result) {
  CW_REQUIRE(matrix && result, "cw_sparse_reduce: an argument is NULL");
  CW_REQUIRE((unsigned)monoid <= CW_OR, "unknown monoid %d", monoid);
  const cw_type type = matrix->csr.type;
  enum { MOST_PARTS = 1024, LEAST_PER_PART = 1024 };
  cw_scalar parts[MOST_PARTS];
  const int32_t count = (int32_t)cw_min(MOST_PARTS, 1 + matrix->csr.entries / LEAST_PER_PART);
  CW_TRY(operations(matrix->context)->reduce(matrix->context, &matrix->csr, monoid, parts, count));
  cw_scalar sum = cw_neutral(monoid, type);
  for (int k = 0; k < count; k++) sum = cw_combine(monoid, type, sum, parts[k]);
  if (matrix->csr.entries == 0 && type != CW_INT64 && isnan(sum.real))
    sum.real = monoid == CW_MIN ? INFINITY : -INFINITY;
  cw_store(type, result, 0, sum);
  return CW_OK;
}

cw_status cw_count_triangles(const cw_sparse *matrix, bool valued, int64_t *triangles) {
  CW_REQUIRE(matrix && triangles, "cw_count_triangles: an argument is NULL");
  const cw_masked_options options = {.semiring = CW_PLUS_PAIR, .transpose_b = true};
  cw_sparse *edges = NULL, *counts = NULL;
  cw_status status = cw_sparse_orient(matrix, valued, &edges);
  if (status == CW_OK) status = cw_masked_product(edges, edges, edges, &options, &counts);
  if (status == CW_OK) status = cw_sparse_reduce(counts, CW_PLUS, triangles);
  cw_sparse_destroy(counts);
  cw_sparse_destroy(edges);
  return status;
}
