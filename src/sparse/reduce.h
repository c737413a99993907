/* What a back end does to reduce a matrix to a scalar. */
#ifndef CELLWISE_SPARSE_REDUCE_H
#define CELLWISE_SPARSE_REDUCE_H

#include "sparse/semiring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reduces the values to `count` parts in host memory, always in the same order. */
typedef cw_status cw_reduction(const cw_context *context, const cw_csr *csr, cw_monoid monoid,
                               cw_scalar *parts, int32_t count);

cw_reduction cw_cpu_reduce, cw_cuda_reduce;

#ifdef __cplusplus
}
#endif

#endif
