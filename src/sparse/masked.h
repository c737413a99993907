/* What a back end does for the masked product and the reduction. */
#ifndef CELLWISE_SPARSE_MASKED_H
#define CELLWISE_SPARSE_MASKED_H

#include "sparse/dot.h"
#include "sparse/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  /* Takes the arrays of C from `arena`. */
  cw_status (*multiply)(cw_arena *arena, const cw_product *product, cw_csr *c);
  /* Reduces the values to `count` parts in host memory, always in the same order. */
  cw_status (*reduce)(const cw_context *context, const cw_csr *csr, cw_monoid monoid,
                      cw_scalar *parts, int32_t count);
} cw_masked_operations;

extern const cw_masked_operations cw_cpu_masked, cw_cuda_masked;

#ifdef __cplusplus
}
#endif

#endif
