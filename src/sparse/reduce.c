/* Combining the values of a matrix into one. */
#include "sparse/reduce.h"

#include "core/context.h"
#include "core/error.h"
#include "sparse/matrix.h"

cw_status cw_sparse_reduce(const cw_sparse *matrix, cw_monoid monoid, void *result) {
  CW_REQUIRE(matrix && result, "cw_sparse_reduce: an argument is NULL");
  CW_REQUIRE((unsigned)monoid <= CW_OR, "unknown monoid %d", monoid);
  const cw_type type = matrix->csr.type;
  enum { MOST_PARTS = 1024, LEAST_PER_PART = 1024 };
  cw_scalar parts[MOST_PARTS];
  const int32_t count = (int32_t)cw_min(MOST_PARTS, 1 + matrix->csr.entries / LEAST_PER_PART);
  cw_reduction *reduce = CW_PICK(matrix->context->backend, cw_cpu_reduce, cw_cuda_reduce);
  CW_TRY(reduce(matrix->context, &matrix->csr, monoid, parts, count));
  cw_scalar sum = cw_neutral(monoid, type);
  for (int k = 0; k < count; k++) sum = cw_combine(monoid, type, sum, parts[k]);
  if (matrix->csr.entries == 0 && type != CW_INT64 && isnan(sum.real))
    sum.real = monoid == CW_MIN ? INFINITY : -INFINITY;
  cw_store(type, result, 0, sum);
  return CW_OK;
}
