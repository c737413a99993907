/* C<M> = op(A) op(B), and the triangle count that it gives. */
#include "sparse/masked.h"

#include "core/context.h"
#include "core/error.h"

const char *cw_semiring_name(cw_semiring semiring) {
  static const char *const names[] = {"plus-times", "min-plus", "max-plus",
                                      "max-min",    "or-and",   "plus-pair"};
  return (unsigned)semiring <= CW_PLUS_PAIR ? names[semiring] : "unknown";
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

/* Takes the arrays of C from `arena`, and the sums from `scratch`. */
static cw_status multiply(cw_arena *arena, cw_arena *scratch, const cw_product *product,
                          int32_t panel_entries, cw_sparse **c) {
  const cw_context *context = arena->context;
  const int32_t entries = product->mask.entries;
  cw_sums sums;
  sums.kept = cw_arena_take(scratch, cw_context_space(context), entries + 1, sizeof *sums.kept);
  sums.values = cw_arena_take(scratch, cw_context_space(context), entries, sizeof *sums.values);
  CW_TRY(scratch->status);
  CW_TRY(cw_zero(context, sums.kept, entries * sizeof *sums.kept));
  CW_TRY(cw_add_panels(context, product, panel_entries, sums));
  cw_csr csr;
  CW_TRY(CW_PICK(context->backend, &cw_cpu_masked, &cw_cuda_masked)
             ->compact(arena, product, sums, &csr));
  return cw_sparse_adopt(arena, &csr, c);
}

cw_status cw_masked_product_in_panels(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                                      cw_masked_options options, int32_t panel_entries,
                                      cw_sparse **c) {
  CW_REQUIRE(a && b && mask && c, "cw_masked_product: an argument is NULL");
  *c = NULL;
  CW_REQUIRE(a->context == b->context && a->context == mask->context,
             "A, B and the mask must share one context");
  CW_TRY(check_operands(&a->csr, &b->csr, &mask->csr, options));
  cw_product product = {.a = {a->csr, .by_columns = options.transpose_a},
                        .b = {b->csr, .by_columns = !options.transpose_b},
                        .mask = mask->csr,
                        .semiring = options.semiring,
                        .type = a->csr.type};
  if (!options.valued_mask) product.mask.values = NULL;
  if (options.semiring == CW_PLUS_PAIR) product.a.csr.values = product.b.csr.values = NULL;
  cw_arena arena = {.context = a->context}, scratch = {.context = a->context};
  const cw_status status = multiply(&arena, &scratch, &product, panel_entries, c);
  cw_arena_free(&scratch);
  cw_arena_free(&arena);
  return status;
}

cw_status cw_masked_product(const cw_sparse *a, const cw_sparse *b, const cw_sparse *mask,
                            const cw_masked_options *options, cw_sparse **c) {
  return cw_masked_product_in_panels(a, b, mask, options ? *options : (cw_masked_options){0}, 0, c);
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
