/* y = alpha op(A) x + beta y: checking the arguments and bringing the vectors to the back end. */
#include "sparse/spmv.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/context.h"
#include "core/error.h"

static cw_status prepare(cw_spmv *plan, const cw_sparse *matrix, bool transpose) {
  if (transpose) CW_TRY(cw_sparse_transpose(matrix, &plan->transposed));
  const cw_csr *csr = transpose ? &plan->transposed->csr : &matrix->csr;
  return plan->operations->plan(&plan->arena, csr, &plan->tiling);
}

cw_status cw_spmv_create(const cw_sparse *matrix, bool transpose, cw_spmv **plan) {
  CW_REQUIRE(matrix && plan, "cw_spmv_create: an argument is NULL");
  *plan = NULL;
  CW_REQUIRE(matrix->csr.type == CW_DOUBLE || !matrix->csr.values,
             "a product with a vector needs a matrix of double values, not %s",
             cw_type_name(matrix->csr.type));
  cw_spmv *made = malloc(sizeof *made);
  if (!made) return CW_FAIL(CW_ERROR_MEMORY, "out of host memory for a plan");
  *made = (cw_spmv){.arena = {.context = matrix->context},
                    .operations = CW_PICK(matrix->context->backend, &cw_cpu_spmv, &cw_cuda_spmv)};
  const cw_status status = prepare(made, matrix, transpose);
  if (status == CW_OK)
    *plan = made;
  else
    cw_spmv_destroy(made);
  return status;
}

void cw_spmv_destroy(cw_spmv *plan) {
  if (!plan) return;
  cw_arena_free(&plan->arena);
  cw_sparse_destroy(plan->transposed);
  free(plan);
}

static bool needs_staging(const cw_context *context, const double *vector) {
  return cw_locate(context, vector) != cw_context_space(context);
}

/* Takes `*buffer` if this is its first use. After a failure the plan may be used again. */
static cw_status reserve(cw_arena *arena, double **buffer, int64_t length) {
  arena->status = CW_OK;
  if (!*buffer) *buffer = cw_arena_take(arena, CW_DEVICE, length, sizeof(double));
  return arena->status;
}

static bool overlap(const double *x, int64_t x_length, const double *y, int64_t y_length) {
  return x_length > 0 && y_length > 0 && (uintptr_t)x < (uintptr_t)(y + y_length) &&
         (uintptr_t)y < (uintptr_t)(x + x_length);
}

cw_status cw_spmv_apply(cw_spmv *plan, double alpha, const double *x, int64_t x_length, double beta,
                        double *y, int64_t y_length) {
  CW_REQUIRE(plan && (x || x_length == 0) && (y || y_length == 0),
             "cw_spmv_apply: an argument is NULL");
  const cw_context *context = plan->arena.context;
  const cw_csr *csr = &plan->tiling.csr;
  const char *name = plan->transposed ? "A'" : "A";
  CW_REQUIRE(x_length == csr->columns, "%s is %d x %d, so x must have %d elements, not %" PRId64,
             name, csr->rows, csr->columns, csr->columns, x_length);
  CW_REQUIRE(y_length == csr->rows, "%s is %d x %d, so y must have %d elements, not %" PRId64, name,
             csr->rows, csr->columns, csr->rows, y_length);
  CW_REQUIRE(!overlap(x, x_length, y, y_length), "x and y overlap");

  if (needs_staging(context, x)) {
    CW_TRY(reserve(&plan->arena, &plan->staged_x, x_length));
    CW_TRY(cw_copy(context, plan->staged_x, x, x_length * sizeof *x));
    x = plan->staged_x;
  }
  if (!needs_staging(context, y))
    return plan->operations->apply(context, &plan->tiling, alpha, x, beta, y);
  CW_TRY(reserve(&plan->arena, &plan->staged_y, y_length));
  if (beta != 0) CW_TRY(cw_copy(context, plan->staged_y, y, y_length * sizeof *y));
  CW_TRY(plan->operations->apply(context, &plan->tiling, alpha, x, beta, plan->staged_y));
  return cw_copy(context, y, plan->staged_y, y_length * sizeof *y);
}
